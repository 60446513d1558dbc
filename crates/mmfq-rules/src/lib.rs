//! Channel-selection policies that need no training: local rules and a central planner.
//!
//! ```
//! use mmfq_env::{Episode, Scenario, World};
//! use mmfq_rules::Rule;
//!
//! let scenario = Scenario::load("paper", &["episode.slots=200"])?;
//! let metrics = World::new(&scenario).play(&mut Rule::FirstFit, 0, Episode::evaluation(0), |_| Ok(()))?;
//! assert!(metrics.reward > 0.7);
//! # Ok::<(), mmfq_env::PolicyError>(())
//! ```

mod planner;
mod rules;
mod target_sir;

pub use planner::Planner;
pub use rules::{Rule, RuleOptions};
pub use target_sir::{TargetSir, TargetSirOptions};
