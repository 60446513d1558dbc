//! What the pairs make of their observations and rewards, whichever way they then learn.

use std::sync::Arc;

use mmfq_env::{Footprint, Needs, Observation, Outcome, PolicyError, Scenario};

use crate::features::Encode;
use crate::q_function::{Moment, RowFormat};
use crate::settings::TrainingReward;

/// Turns observations into rows of features, and outcomes into training rewards. It must see every slot, in order.
pub struct Perception {
    encoder: Box<dyn Encode>,
    format: Arc<dyn RowFormat>,
    training_reward: TrainingReward,
    /// The slot whose observation was encoded last.
    last_slot: Option<usize>,
    rewards: Vec<f32>,
}

impl Perception {
    pub(crate) fn new(encoder: Box<dyn Encode>, format: Arc<dyn RowFormat>, training_reward: TrainingReward) -> Self {
        Self { encoder, format, training_reward, last_slot: None, rewards: Vec::new() }
    }

    /// How its rows are read.
    pub fn format(&self) -> &Arc<dyn RowFormat> {
        &self.format
    }

    /// What the world must work out for it, while learning or once frozen.
    pub fn needs(&self, is_learning: bool) -> Needs {
        Needs { effect: is_learning && self.training_reward == TrainingReward::WithEffect, ..self.encoder.needs() }
    }

    /// Whether the neighbour counts may change its rows.
    pub fn reads_neighbours(&self) -> bool {
        self.encoder.reads_neighbours()
    }

    /// The memory that it and its world hold.
    pub fn footprint(&self, scenario: &Scenario) -> Footprint {
        let of_rows = scenario.swarm.pairs as f64 * (4.0 * self.format.row_len() as f64 + 8.0);
        scenario.footprint(self.encoder.needs()).with("swarm.pairs", of_rows + self.encoder.bytes_beside_rows())
    }

    /// Makes the [rows](Self::rows) of an observation, and says where it lies in its episode.
    ///
    /// # Errors
    ///
    /// If the world was not reset with [`Self::needs`].
    pub fn observe(&mut self, observation: &Observation) -> Result<Moment, PolicyError> {
        let Needs { sensed_power, beacons, .. } = self.encoder.needs();
        if (sensed_power && observation.own_snr_db().is_empty()) || (beacons && observation.heard(0).is_none()) {
            return Err("this learner senses power; reset the world with its `needs()`".into());
        }
        let moment = match self.last_slot.replace(observation.slot()) {
            _ if observation.slot() == 0 => Moment::First,
            None => Moment::First,
            Some(slot) if slot == observation.slot() => Moment::Again,
            Some(_) => Moment::Next,
        };
        self.encoder.encode(observation, moment);
        Ok(moment)
    }

    /// Every pair's features in the last observation, one row after another.
    pub fn rows(&self) -> &[u32] {
        self.encoder.rows()
    }

    /// Makes the [rewards](Self::rewards) of an outcome.
    ///
    /// # Errors
    ///
    /// As [`Self::observe`].
    pub fn take_in(&mut self, outcome: &Outcome) -> Result<(), PolicyError> {
        self.rewards.clear();
        self.rewards.extend_from_slice(&outcome.reward);
        if self.training_reward == TrainingReward::WithEffect {
            let effect = outcome
                .effect
                .as_ref()
                .ok_or("this learner trains on its effect; reset the world with its `needs()`")?;
            self.rewards.iter_mut().zip(effect.iter()).for_each(|(reward, effect)| *reward += effect);
        }
        Ok(())
    }

    /// What each pair is to learn from the last outcome.
    pub fn rewards(&self) -> &[f32] {
        &self.rewards
    }
}
