//! Drives the `mmfq` command as a user would.

mod figures;
mod refusals;
mod runs;
mod sandbox;
mod stored;
mod sweeps;
