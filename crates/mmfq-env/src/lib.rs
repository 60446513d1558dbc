//! A game of drone pairs that share channels under jamming and eavesdropping.
//!
//! A [`Scenario`] holds checked settings, a [`World`] plays episodes of it, and a [`Policy`] picks each pair's channel
//! from an [`Observation`].
//!
//! ```
//! use mmfq_env::{Action, Episode, Observation, Policy, PolicyError, RngExt, Scenario, Stream, World};
//!
//! /// Hops after a failure.
//! struct Hop;
//!
//! impl Policy for Hop {
//!     fn act(
//!         &mut self,
//!         observation: &Observation,
//!         rng: &mut Stream,
//!         actions: &mut [Action],
//!     ) -> Result<(), PolicyError> {
//!         for (pair, action) in actions.iter_mut().enumerate() {
//!             if !observation.succeeded(pair) {
//!                 action.channel = rng.random_range(0..observation.n_channels());
//!             }
//!         }
//!         Ok(())
//!     }
//! }
//!
//! let scenario = Scenario::load("paper", &["episode.slots=200"])?;
//! let metrics = World::new(&scenario).play(&mut Hop, 0, Episode::evaluation(0), |_| Ok(()))?;
//! assert!(metrics.reward > 0.5);
//! # Ok::<(), mmfq_env::PolicyError>(())
//! ```

mod accumulation;
mod action;
mod arrivals;
mod bounds;
pub mod codec;
mod error;
mod footprint;
mod incumbents;
mod jammer_kinds;
mod jammer_model;
mod jamming;
mod learner;
mod lessons;
mod listeners;
mod metric_row;
mod metrics;
mod miscounting;
mod needs;
mod observation;
mod observation_arrays;
mod on_off;
mod outcome;
mod partial_sensing;
mod paths;
mod policy;
pub mod reward;
pub mod scenario;
mod sensing;
mod stream;
mod swarm;
mod sweep_guess;
mod switching;
mod tally;
mod traffic;
mod watch;
mod weights;
mod world;

pub use action::Action;
pub use bounds::{Bounds, Extent};
pub use error::{LearnError, PolicyError, StepError};
pub use footprint::Footprint;
pub use incumbents::mark_occupied;
pub use jammer_model::JammerModel;
pub use learner::{Batched, Differentiable, Experience, Learner, Recipe, Start};
pub use lessons::{learn_episode, learn_episodes, learn_observed};
pub use metric_row::Metric;
pub use metrics::{Metrics, Score};
pub use mmfq_channel::{self as channel, Column, InstructionSet, Points};
pub use mmfq_keys::{self as keys, SettingsError, invalid, within};
pub use mmfq_mobility as mobility;
pub use needs::Needs;
pub use observation::{Heard, Observation, mean_action};
pub use observation_arrays::{ObservationArrays, ObservationError};
pub use outcome::Outcome;
pub use policy::{Exploration, Policy};
pub use rand::{Rng, RngExt};
pub use scenario::{Preset, Scenario, ScenarioSettings};
pub use stream::{Episode, Purpose, Split, Stream, stream};
pub use sweep_guess::SweepGuess;
pub use tally::{HeldOutTally, Tally};
pub use traffic::{Backlog, Packets};
pub use watch::{Stopped, Unwatched, Watch};
pub use weights::{Sizes, WeightPart, Weights};
pub use world::{Layout2Snapshot, Snapshot, SnapshotError, World};

/// Rises whenever dynamics, observations or rewards change, so that results of different models are never mixed.
///
/// A result names its own [`ScenarioSettings::model_version`], which is lower if the later changes passed it by.
pub const MODEL_VERSION: u32 = 2;
