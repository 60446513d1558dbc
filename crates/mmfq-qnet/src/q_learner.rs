//! Q-learning for radio pairs: some features, a Q-function and a training reward around [`QLearning`].

use mmfq_env::{
    Action, Differentiable, Exploration, Learner, Needs, Observation, Outcome, Policy, PolicyError, Sizes, Stream,
    WeightPart, Weights,
};

use crate::features::{Encode, Numbering};
use crate::q_function::Moment;
use crate::q_learning::QLearning;
use crate::settings::TrainingReward;

/// Every pair's Q-learning. [`crate::BuiltIn`] puts one together from its keys.
pub struct QLearner {
    learning: QLearning,
    encoder: Box<dyn Encode>,
    numbering: Numbering,
    training_reward: TrainingReward,
    sizes: Sizes,
    /// The slot whose observation was encoded last.
    last_slot: Option<usize>,
    numbers: Vec<u32>,
    rewards: Vec<f32>,
}

impl QLearner {
    pub(crate) fn new(
        learning: QLearning,
        encoder: Box<dyn Encode>,
        numbering: Numbering,
        training_reward: TrainingReward,
        sizes: Sizes,
    ) -> Self {
        Self {
            learning,
            encoder,
            numbering,
            training_reward,
            sizes,
            last_slot: None,
            numbers: Vec::new(),
            rewards: Vec::new(),
        }
    }

    /// The learning itself.
    pub fn learning(&self) -> &QLearning {
        &self.learning
    }

    /// Encodes an observation, and says where it lies in its episode.
    fn encode(&mut self, observation: &Observation) -> Result<Moment, PolicyError> {
        if self.encoder.needs().sensed_power && observation.own_snr_db().is_empty() {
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

    /// Fills `self.rewards` with what training makes of an outcome, and encodes `next` if it ends the episode.
    fn take_in(&mut self, outcome: &Outcome, next: &Observation) -> Result<(), PolicyError> {
        self.rewards.clear();
        self.rewards.extend_from_slice(&outcome.reward);
        if self.training_reward == TrainingReward::WithEffect {
            let effect = outcome
                .effect
                .as_ref()
                .ok_or("this learner trains on its effect; reset the world with its `needs()`")?;
            self.rewards.iter_mut().zip(effect.iter()).for_each(|(reward, effect)| *reward += effect);
        }
        if next.is_last() {
            self.encode(next)?;
        }
        Ok(())
    }
}

impl Policy for QLearner {
    fn act(&mut self, observation: &Observation, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        let moment = self.encode(observation)?;
        self.numbers.clear();
        self.numbers.extend(actions.iter().map(|&action| self.numbering.number(action)));
        self.learning.act(self.encoder.rows(), moment, rng, &mut self.numbers)?;
        actions.iter_mut().zip(&self.numbers).for_each(|(action, &number)| *action = self.numbering.action(number));
        Ok(())
    }

    fn needs(&self) -> Needs {
        let effect = self.training_reward == TrainingReward::WithEffect && !self.learning.is_frozen();
        Needs { effect, ..self.encoder.needs() }
    }

    fn exploration(&self) -> Option<Exploration> {
        Some(self.learning.exploration())
    }

    fn scores(&mut self, observation: &Observation) -> Result<Vec<f32>, PolicyError> {
        let moment = self.encode(observation)?;
        let (function, rows) = (self.learning.function_mut(), self.encoder.rows());
        let scores = function.observe(rows, moment).and_then(|()| function.scores(rows)).map_err(PolicyError::other)?;
        Ok(self.numbering.without_padding(&scores, self.sizes.channels))
    }
}

impl Learner for QLearner {
    fn learn(&mut self, outcome: &Outcome, next: &Observation) -> Result<(), PolicyError> {
        self.take_in(outcome, next)?;
        self.learning.learn(&self.rewards, next.is_last().then(|| self.encoder.rows()))
    }

    fn freeze(&mut self) {
        self.learning.freeze();
    }

    fn weights(&self) -> Result<Weights, PolicyError> {
        let sets = self.learning.function().n_networks();
        Ok(Weights { sizes: self.sizes, sets, values: self.learning.averaged_weights()? })
    }

    fn weight_parts(&self) -> Vec<WeightPart> {
        self.learning.function().weight_parts()
    }

    fn differentiable(&mut self) -> Option<&mut dyn Differentiable> {
        Some(self)
    }

    fn save(&self) -> Result<Vec<u8>, PolicyError> {
        self.learning.save()
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), PolicyError> {
        self.learning.restore(saved)
    }
}

impl Differentiable for QLearner {
    fn set_weights(&mut self, weights: &[f32]) -> Result<(), PolicyError> {
        self.learning.function_mut().set_weights(weights).map_err(PolicyError::other)
    }

    fn remember(&mut self, outcome: &Outcome, next: &Observation) -> Result<bool, PolicyError> {
        self.take_in(outcome, next)?;
        self.learning.remember(&self.rewards, next.is_last().then(|| self.encoder.rows()))
    }

    fn gradient(&mut self, gradient: &mut [f32]) -> Result<(), PolicyError> {
        self.learning.find_gradient()?;
        gradient.copy_from_slice(&self.learning.function().gradient().map_err(PolicyError::other)?);
        Ok(())
    }
}
