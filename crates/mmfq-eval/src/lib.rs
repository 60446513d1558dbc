//! Baselines, evaluation, run folders, sweeps, statistics and reports for mmfq.
//!
//! ```
//! use mmfq_env::Scenario;
//! use mmfq_eval::{Rule, Unwatched, evaluate};
//!
//! let scenario = Scenario::load("paper", &["episode.slots=200"])?;
//! let score = evaluate(&|| Ok(Box::new(Rule::FirstFit)), &scenario, 0, 4, &Unwatched)?;
//! assert!(score.mean.reward > 0.7 && score.interval.is_some());
//! # Ok::<(), mmfq_eval::Error>(())
//! ```

mod contender;
mod error;
mod evaluation;
mod family;
mod figure;
mod learner_settings;
mod planner;
mod registry;
pub mod replay;
pub mod report;
mod rules;
pub mod run;
mod score;
mod settings;
pub mod stats;
mod store;
pub mod sweep;
mod target_sir;
mod training;

pub use contender::Contender;
pub use error::Error;
pub use evaluation::{Evaluation, MakePolicy, Unfinished, evaluate, evaluate_one};
pub use learner_settings::LearnerSettings;
pub use mmfq_env::{Unwatched, Watch};
pub use planner::Planner;
pub use registry::Registry;
pub use rules::{Rule, RuleOptions};
pub use score::Score;
pub use settings::Settings;
pub use target_sir::{TargetSir, TargetSirOptions};
pub use training::Training;

/// This release.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Rises when a built-in policy or a measure changes, so that results of different methods are never mixed.
pub const METHOD_VERSION: u32 = 2;
