//! Sweeps: many scenarios, policies and seeds from one TOML file.
//!
//! A [`Plan`] expands the file into cells, each one policy in one scenario under one seed. [`run`] does those that are
//! missing from a folder, and [`crate::report`] reads them from there.

mod best_response;
mod cases;
mod cell;
mod expand;
mod file;
mod layout;
mod learning;
mod plan;
mod runner;
mod slurm;

pub use cell::{Finished, Outcome};
pub use file::{Claim, Direction, Published};
pub use layout::{Case, Experiment, Layout};
pub use learning::Learning;
pub use plan::{Options, Plan};
pub use runner::{Progress, Shard, load_cell, run};
pub use slurm::{Invocation, write_slurm_scripts};
