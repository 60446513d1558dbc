//! Mean-field Q-learning on candle for channel selection.
//!
//! A [`Recipe`] makes a [`Learner`] for a scenario, [`learn_episode`] trains it, and [`Learner::freeze`] turns it into
//! a fixed policy. [`BuiltIn`] is the recipe for the paper's learners.
//!
//! Such a learner is some [`Features`] and a [`QFunction`] around [`QLearning`], which knows nothing of radios. The
//! function is any `candle_nn` module under [`Autograd`], or [`Fused`] ops for the shapes that they cover.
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
mod adapted;
mod algorithm;
mod architecture;
mod baseline;
mod boltzmann;
mod built_in;
mod dense;
mod features;
mod fused;
mod given;
mod networks;
mod parts;
mod perception;
mod q_function;
mod q_learner;
mod q_learning;
mod replay;
mod schedule;
mod settings;
mod storage;
mod table;

pub use adam::Adam;
pub use adapted::AdaptedWeights;
pub use algorithm::Algorithm;
pub use architecture::{Architecture, check_set_len, recording_stride};
pub use baseline::{RewardBaseline, reward_scale};
pub use boltzmann::{Deciders, boltzmann};
pub use built_in::BuiltIn;
pub use dense::Dense;
pub use features::{Encode, Encoder, Features, Numbering, PackedFormat};
pub use fused::{Fused, Layout};
pub use mmfq_env::{
    Differentiable, Experience, LearnError, Learner, Recipe, Sizes, Start, WeightPart, Weights, codec, learn_episode,
};
pub use networks::{
    Autograd, ChannelWise, Flat, Gru, Inputs, Model, NetworkRecipe, Perceptron, Summary, Variables, team_states,
};
pub use parts::Parts;
pub use perception::Perception;
pub use q_function::{InputShape, Moment, QFunction, RowFormat};
pub use q_learner::QLearner;
pub use q_learning::{Agents, QLearning};
pub use replay::{Batch, record};
pub use schedule::{LearningSchedule, Schedule};
pub use settings::{AdaptSettings, Memory, Mixer, Sharing, TrainSettings, TrainingReward};
pub use storage::with_floats;
pub use {candle_core as candle, candle_nn as nn};
