//! Drives the `mmfq` command as a user would.

mod figures;
mod golden;
mod refusals;
mod runs;
mod sandbox;
mod stored;
mod sweeps;
