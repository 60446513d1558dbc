//! What every learner offers, and the loop that trains one.

use mmfq_env::{
    Episode, Footprint, Needs, Observation, Outcome, Policy, PolicyError, Scenario, ScenarioSettings, Tally, Watch,
    World,
};
use serde::{Deserialize, Serialize};

use crate::LearnError;

/// The sizes of a scenario that weights can depend on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Weights {
    /// The scenario that they were learned in.
    pub sizes: Sizes,
    /// 1, or the number of pairs if each has its own.
    pub sets: usize,
    /// The sets, one after another.
    pub values: Vec<f32>,
}

impl Weights {
    /// One part's values from every set, one set after another.
    pub fn of_part(&self, part: &WeightPart) -> Vec<f32> {
        let span = part.offset..part.offset + part.shape.iter().product::<usize>();
        let sets = self.values.chunks((self.values.len() / self.sets.max(1)).max(1));
        sets.filter_map(|set| set.get(span.clone())).collect::<Vec<_>>().concat()
    }
}

/// Where a learner begins.
#[derive(Clone, Copy, Debug)]
pub enum Start<'a> {
    /// From nothing.
    Fresh,
    /// From trained weights, at the rate of adaptation. A single set is copied to every pair that keeps its own.
    Adapt(&'a Weights),
    /// As one task of the meta loop, which sets the weights. Schedules count the slots of all tasks.
    Task {
        /// Slots that earlier rounds have simulated.
        slots_before: u64,
        /// The tasks of this round, each of which simulates a slot whenever this one does.
        side_by_side: u64,
    },
}

/// How far learning had come when it gave some weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Experience {
    /// The slots simulated since its start.
    pub slots: u64,
    /// Whether that start was [`Start::Adapt`].
    pub is_adapted: bool,
}

/// A named tensor within each set of [`Weights`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WeightPart {
    /// Its name in `weights.safetensors`.
    pub name: String,
    /// Where its values begin in a set.
    pub offset: usize,
    /// Its shape in one set, the last axis varying fastest.
    pub shape: Vec<usize>,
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

    /// The fixed policy of some weights, as it acted when learning stopped.
    ///
    /// # Errors
    ///
    /// If the weights do not fit the scenario.
    fn frozen(
        &self,
        scenario: &Scenario,
        weights: &Weights,
        _: Experience,
        seed: u64,
    ) -> Result<Box<dyn Learner>, PolicyError> {
        let mut learner = self.learner(scenario, Start::Adapt(weights), seed, Episode::training(0))?;
        learner.freeze();
        Ok(learner)
    }

    /// The most memory that one learner and its world hold, checkpoints included.
    fn footprint(&self, scenario: &Scenario) -> Footprint {
        scenario.footprint(Needs::default())
    }

    /// The same for [`Self::frozen`].
    fn frozen_footprint(&self, scenario: &Scenario, _: &Weights) -> Footprint {
        self.footprint(scenario)
    }

    /// The tensors that a set of its weights consists of.
    fn weight_parts(&self, weights: &Weights) -> Vec<WeightPart> {
        vec![WeightPart { name: "weights".into(), offset: 0, shape: vec![weights.values.len() / weights.sets] }]
    }
}

/// Plays one episode while learning.
///
/// # Errors
///
/// Whatever the learner returns, or [`mmfq_env::Stopped`].
pub fn learn_episode(
    world: &mut World,
    learner: &mut dyn Learner,
    seed: u64,
    episode: Episode,
    watch: &dyn Watch,
) -> Result<Tally, PolicyError> {
    world.play_watched(learner, seed, episode, watch, |learner, world| {
        learner.learn(world.outcome(), world.observation())
    })
}
