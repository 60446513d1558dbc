//! Sweeps: many scenarios, policies and seeds from one TOML file.
//!
//! A [`Plan`] expands the file into cells, each one policy in one scenario under one seed. [`run`] does those that are
//! missing from a folder, and [`Results`] reads them from there.

mod added;
mod cases;
mod cell;
mod claims;
mod comparison;
mod demands;
mod ending;
mod expand;
pub mod exports;
mod factor;
mod file;
mod folder;
mod kept;
mod lay_out;
mod layout;
mod leaderboard;
mod learning_measures;
mod lists;
mod measure;
mod overrides;
mod paired;
mod plan;
mod planning;
mod results;
mod runner;
mod seeds;
mod shipped;
mod slurm;
mod space;
mod tuner;
mod tuning;
mod unused;

pub use claims::{Evidence, Judgement, RULE, Verdict, judge};
pub use demands::{Demands, Sense};
pub use ending::{CellEnding, CellScores, Curve, status};
pub use factor::{Factor, Level};
pub(crate) use file::SweepFile;
pub use file::{Best, Claim, Direction, Published};
pub use folder::load_cell;
pub use kept::{KeptRun, KeptStatus};
pub use layout::{Case, Experiment, Gap, Layout, Place};
pub use leaderboard::Contestant;
pub use learning_measures::Reading;
pub use measure::Measure;
pub use overrides::Options;
pub use paired::{Difference, Rank};
pub use plan::Plan;
pub use results::{Estimate, Results, SeedStatistics, plus_minus};
pub use runner::{CellsDone, Shard, run};
pub use slurm::{Invocation, write_slurm_scripts};
pub use tuning::{Search, Standing, Trial, Tuning};
