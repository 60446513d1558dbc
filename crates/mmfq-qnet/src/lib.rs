//! Mean-field Q-learning on candle for channel selection.
//!
//! A [`Recipe`] makes a [`Learner`] for a scenario, [`learn_episode`] trains it, and [`Learner::freeze`] turns it into a
//! fixed policy. [`BuiltIn`] is the recipe for the paper's learners.
//!
//! ```
//! use mmfq_env::{Episode, Scenario, Unwatched, World};
//! use mmfq_qnet::{Algorithm, BuiltIn, Recipe, Start, learn_episode};
//!
//! let scenario = Scenario::load("paper", &["episode.slots=100"])?;
//! let mut world = World::new(&scenario);
//! let mut learner = BuiltIn::defaults(Algorithm::Mfq).learner(&scenario, Start::Fresh, 0, Episode::training(0))?;
//! learn_episode(&mut world, &mut *learner, 0, Episode::training(0), &Unwatched)?;
//! learner.freeze();
//! let metrics = world.play(&mut *learner, 0, Episode::evaluation(0), |_| Ok(()))?;
//! assert!(metrics.success > 0.5);
//! # Ok::<(), mmfq_env::PolicyError>(())
//! ```

mod adam;
mod boltzmann;
mod built_in;
mod centre;
mod channel_wise;
mod composed;
mod cooperative;
mod encoder;
mod flat;
mod fused;
mod given;
mod inputs;
mod network;
mod q_learner;
mod replay;
mod schedule;
mod settings;
mod sweep_guess;
mod table;

pub use adam::Adam;
pub use boltzmann::boltzmann;
pub use built_in::BuiltIn;
pub use candle_core as candle;
pub use encoder::Encoder;
pub use inputs::Inputs;
pub use mmfq_env::{
    Differentiable, Experience, LearnError, Learner, Recipe, Sizes, Start, WeightPart, Weights, codec, learn_episode,
};
pub use network::Network;
pub use q_learner::QLearner;
pub use replay::Batch;
pub use schedule::Schedule;
pub use settings::{AdaptSettings, Algorithm, Architecture, Sharing, TrainSettings};
