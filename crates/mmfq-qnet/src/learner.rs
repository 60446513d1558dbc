//! What every learner offers, and the loop that trains one.

use mmfq_env::{Episode, Observation, Outcome, Policy, PolicyError, Scenario, ScenarioSettings, Tally, World};
use serde::{Deserialize, Serialize};

use crate::LearnError;

/// The sizes of a scenario that weights can depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sizes {
    /// `swarm.pairs`.
    pub pairs: usize,
    /// `spectrum.channels`.
    pub channels: usize,
    /// `jammers.count`.
    pub jammers: usize,
    /// The length of `swarm.power_levels_db`.
    pub power_levels: usize,
}

impl Sizes {
    /// A scenario's sizes.
    pub fn of(scenario: &ScenarioSettings) -> Self {
        let (pairs, channels, jammers) = (scenario.swarm.pairs, scenario.spectrum.channels, scenario.jammers.count);
        Self { pairs, channels, jammers, power_levels: scenario.swarm.power_levels_db.len() }
    }
}

/// What a learner has learned, as plain numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Weights {
    /// The scenario that they were learned in.
    pub sizes: Sizes,
    /// 1, or the number of pairs if each has its own.
    pub sets: usize,
    /// The sets, one after another.
    pub values: Vec<f32>,
}

/// Where a learner begins.
#[derive(Clone, Copy, Debug)]
pub enum Start<'a> {
    /// From nothing.
    Fresh,
    /// From trained weights, at the rate of adaptation. A single set is copied to every pair that keeps its own.
    Adapt(&'a Weights),
    /// As one task of the meta loop, which sets the weights. Schedules begin this many slots in.
    Task {
        /// Slots that earlier tasks have simulated.
        slots_before: u64,
    },
}

/// A policy that learns from what happens to it.
pub trait Learner: Policy {
    /// Learns from the slot that followed the last [`Policy::act`]. `next` is the observation that the slot ended with.
    ///
    /// # Errors
    ///
    /// If learning diverged.
    fn learn(&mut self, outcome: &Outcome, next: &Observation) -> Result<(), PolicyError>;

    /// Becomes the fixed policy that is evaluated. [`Self::learn`] is not called again.
    fn freeze(&mut self) {}

    /// What [`Self::freeze`] would use. Needed for adaptation and the meta loop.
    ///
    /// # Errors
    ///
    /// By default, always.
    fn weights(&self) -> Result<Weights, PolicyError> {
        Err(LearnError::Unable("hand over its weights").into())
    }

    /// The learner's gradients, if the meta loop can use it.
    fn differentiable(&mut self) -> Option<&mut dyn Differentiable> {
        None
    }

    /// All that [`Self::restore`] needs to go on bit for bit. Called between episodes.
    ///
    /// # Errors
    ///
    /// By default, always.
    fn save(&self) -> Result<Vec<u8>, PolicyError> {
        Err(LearnError::Unable("be saved").into())
    }

    /// Takes up what a learner of the same settings saved.
    ///
    /// # Errors
    ///
    /// If the state does not fit. By default, always.
    fn restore(&mut self, _saved: &[u8]) -> Result<(), PolicyError> {
        Err(LearnError::Unable("be restored").into())
    }
}

/// [`Learner::learn`] taken apart, so that the meta loop can make the updates.
pub trait Differentiable {
    /// Acts with these weights from now on. They are laid out as in [`Learner::weights`].
    ///
    /// # Errors
    ///
    /// If their number is wrong.
    fn set_weights(&mut self, weights: &[f32]) -> Result<(), PolicyError>;

    /// Stores the slot, and says whether an update is due.
    ///
    /// # Errors
    ///
    /// If the slot cannot be stored.
    fn remember(&mut self, outcome: &Outcome, next: &Observation) -> Result<bool, PolicyError>;

    /// Writes the gradient of the loss on a fresh batch, at the current weights.
    ///
    /// # Errors
    ///
    /// If learning diverged.
    fn gradient(&mut self, gradient: &mut [f32]) -> Result<(), PolicyError>;
}

/// An algorithm with its settings: makes learners.
pub trait Recipe: Send + Sync {
    /// A learner whose first episode will be `first`. Its random numbers should come from
    /// [`mmfq_env::stream`]`(seed, Purpose::Learner, first)`.
    ///
    /// # Errors
    ///
    /// If the scenario is too large, or the weights do not fit it.
    fn learner(
        &self,
        scenario: &Scenario,
        start: Start,
        seed: u64,
        first: Episode,
    ) -> Result<Box<dyn Learner>, PolicyError>;
}

/// Plays one episode while learning, and calls `after_slot` after each slot.
///
/// # Errors
///
/// Whatever the learner or `after_slot` returns.
pub fn learn_episode(
    world: &mut World,
    learner: &mut dyn Learner,
    seed: u64,
    episode: Episode,
    mut after_slot: impl FnMut() -> Result<(), PolicyError>,
) -> Result<Tally, PolicyError> {
    world.reset_for(learner.needs(), seed, episode);
    let mut tally = Tally::default();
    while !world.observation().is_last() {
        tally.add(world.step_with(learner)?);
        learner.learn(world.outcome(), world.observation())?;
        after_slot()?;
    }
    Ok(tally)
}
