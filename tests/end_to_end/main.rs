//! Drives the `mmfq` command as a user would.

mod figures;
mod golden;
mod keys;
mod programs;
mod refusals;
mod runs;
mod sandbox;
mod scoring;
mod slurm;
mod stored;
mod sweep_folders;
mod sweep_keys;
mod sweeps;
