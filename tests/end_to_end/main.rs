//! Drives the `mmfq` command as a user would.

mod adaptation;
mod baselines;
mod costs;
mod figures;
mod golden;
mod held_out;
mod jammers;
mod kept;
mod keys;
mod logging;
mod metrics;
mod own_code;
mod parts;
mod programs;
mod refusals;
mod report;
mod runs;
mod sandbox;
mod scoring;
mod slurm;
mod stored;
mod sweep_folders;
mod sweep_keys;
mod sweeps;
mod tuning;
