//! Sweeps: many scenarios, policies and seeds from one TOML file.
//!
//! A [`Plan`] expands the file into cells, each one policy in one scenario under one seed. [`run`] does those that are
//! missing from a folder, and [`crate::report`] reads them from there.

mod best_response;
mod cases;
mod cell;
mod expand;
mod file;
mod folder;
mod layout;
mod learning;
mod overrides;
mod plan;
mod runner;
mod slurm;

pub use cell::{Finished, Outcome};
pub use file::{Claim, Direction, Published};
pub use folder::load_cell;
pub use layout::{Case, Experiment, Layout};
pub use learning::Learning;
pub use overrides::Options;
pub use plan::Plan;
pub use runner::{Progress, Shard, run};
pub use slurm::{Invocation, write_slurm_scripts};
