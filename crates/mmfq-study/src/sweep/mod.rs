//! Sweeps: many scenarios, policies and seeds from one TOML file.
//!
//! A [`Plan`] expands the file into cells, each one policy in one scenario under one seed. [`run`] does those that are
//! missing from a folder, and [`Results`] reads them from there.

mod cases;
mod cell;
mod claims;
mod expand;
pub mod exports;
mod file;
mod folder;
mod layout;
mod measure;
mod overrides;
mod plan;
mod results;
mod runner;
mod slurm;

pub use cell::{Finished, Outcome};
pub use claims::{Judgement, RULE, Verdict, judge};
pub use file::{Claim, Direction, Published};
pub use folder::load_cell;
pub use layout::{Case, Experiment, Layout};
pub use measure::{Measure, Reading};
pub use overrides::Options;
pub use plan::Plan;
pub use results::{Estimate, Place, Results, Summary, plus_minus, status};
pub use runner::{Progress, Shard, run};
pub use slurm::{Invocation, write_slurm_scripts};
