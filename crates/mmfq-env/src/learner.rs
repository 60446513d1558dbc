//! What every learner offers.

use crate::{
    Action, Episode, Footprint, LearnError, Needs, Observation, Outcome, Policy, PolicyError, Scenario, Stream,
    WeightPart, Weights,
};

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

    /// What [`Self::freeze`] would use. Needed for run folders, adaptation and the meta loop.
    ///
    /// # Errors
    ///
    /// By default, always.
    fn weights(&self) -> Result<Weights, PolicyError> {
        Err(LearnError::Unable("hand over its weights; give it the method `weights`").into())
    }

    /// The named tensors that a set of its weights consists of. If there are none, a set is one tensor, `weights`.
    fn weight_parts(&self) -> Vec<WeightPart> {
        Vec::new()
    }

    /// Its way to train on several worlds at once, if it has one.
    fn batched(&mut self) -> Option<&mut dyn Batched> {
        None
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
        Err(LearnError::Unable("be saved; give it the methods `save` and `restore`").into())
    }

    /// Takes up what a learner of the same settings saved.
    ///
    /// # Errors
    ///
    /// If the state does not fit. By default, always.
    fn restore(&mut self, _saved: &[u8]) -> Result<(), PolicyError> {
        Err(LearnError::Unable("be resumed; give it the methods `save` and `restore`").into())
    }
}

/// A learner that trains on several worlds side by side, each playing an episode of its own. It is still scored, and
/// meta-trained, one world at a time through [`Policy::act`].
pub trait Batched {
    /// How many worlds it wants. The last round of a run may have fewer.
    fn n_worlds(&self) -> usize;

    /// [`Policy::act`] in every world. `actions` holds those of one world after another.
    ///
    /// # Errors
    ///
    /// As [`Policy::act`].
    fn act_in_all(
        &mut self,
        observations: &[&Observation],
        rng: &mut Stream,
        actions: &mut [Action],
    ) -> Result<(), PolicyError>;

    /// [`Learner::learn`] from every world.
    ///
    /// # Errors
    ///
    /// As [`Learner::learn`].
    fn learn_from_all(&mut self, outcomes: &[&Outcome], next: &[&Observation]) -> Result<(), PolicyError>;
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

    /// Drops what it has stored, so that its next gradients are on later slots alone. One that keeps no replay has
    /// nothing to do. If no slot follows, [`Self::gradient`] must still work.
    ///
    /// # Errors
    ///
    /// If the learner fails.
    fn forget(&mut self) -> Result<(), PolicyError> {
        Ok(())
    }

    /// Sets the gradient of the weights that adaptation leaves alone to 0. By default it leaves none alone.
    fn restrict_to_adapted(&self, _gradient: &mut [f32]) {}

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
    /// [`crate::stream()`]`(seed, Purpose::Learner, first)`.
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

    /// The most memory that a [frozen](Self::frozen) policy and its world hold.
    fn frozen_footprint(&self, scenario: &Scenario, _: &Weights) -> Footprint {
        self.footprint(scenario)
    }
}
