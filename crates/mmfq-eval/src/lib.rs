//! Held-out scores, learning curves, best responses and statistics.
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

pub mod best_response;
mod evaluation;
mod held_out;
mod learning;
pub mod stats;
mod trace;
mod training;

pub use evaluation::{Evaluation, MakePolicy, Unfinished, evaluate, evaluate_one, evaluate_within};
pub use held_out::{HeldOutScore, HeldOutSettings};
pub use learning::{Learning, Recorder};
pub use mmfq_env::{PolicyError as Error, Score, Unwatched, Watch};
pub use mmfq_rules::{Planner, Rule};
pub use trace::EpisodeTrace;
pub use training::Training;
