//! An actor-critic for radio pairs: some features and a training reward around [`PolicyGradient`].

use mmfq_env::{
    Action, Differentiable, Exploration, Learner, Needs, Observation, Outcome, Policy, PolicyError, Sizes, Stream,
    WeightPart, Weights,
};
use mmfq_qnet::{Numbering, Perception};

use crate::policy_gradient::PolicyGradient;

pub(crate) struct ActorCriticLearner {
    pub learning: PolicyGradient,
    pub perception: Perception,
    pub sizes: Sizes,
}

impl ActorCriticLearner {
    /// ā (pairs, actions) in the slot that led to `next`, as each pair then hears it. It has the scale that the
    /// features `paper` give the last slot's: min(neighbours on the action's channel, 3) / 2.
    fn mean_actions(&self, next: &Observation) -> Vec<f32> {
        let mut mean_actions = Vec::with_capacity(self.sizes.pairs * self.sizes.power_levels * self.sizes.channels);
        for pair in 0..self.sizes.pairs {
            for _ in 0..self.sizes.power_levels {
                mean_actions.extend(next.neighbours().of(pair).iter().map(|&count| f32::from(count.min(3)) / 2.0));
            }
        }
        mean_actions
    }
}

impl Policy for ActorCriticLearner {
    fn act(&mut self, observation: &Observation, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        let moment = self.perception.observe(observation)?;
        let numbering = Numbering::dense(self.sizes.channels);
        let mut numbers: Vec<_> = actions.iter().map(|&action| numbering.number(action)).collect();
        self.learning.act(self.perception.rows(), moment, rng, &mut numbers)?;
        actions.iter_mut().zip(numbers).for_each(|(action, number)| *action = numbering.action(number));
        Ok(())
    }

    fn needs(&self) -> Needs {
        self.perception.needs(!self.learning.is_frozen())
    }

    /// A critic may read them, whatever the features.
    fn reads_neighbours(&self) -> bool {
        self.perception.reads_neighbours() || !self.learning.is_frozen()
    }

    fn exploration(&self) -> Option<Exploration> {
        Some(self.learning.exploration())
    }

    fn scores(&mut self, observation: &Observation) -> Result<Vec<f32>, PolicyError> {
        self.perception.observe(observation)?;
        self.learning.logits(self.perception.rows())
    }
}

impl Learner for ActorCriticLearner {
    fn learn(&mut self, outcome: &Outcome, next: &Observation) -> Result<(), PolicyError> {
        if self.remember(outcome, next)? { self.learning.update() } else { Ok(()) }
    }

    fn freeze(&mut self) {
        self.learning.freeze();
    }

    fn weights(&self) -> Result<Weights, PolicyError> {
        Ok(Weights { sizes: self.sizes, sets: 1, values: self.learning.averaged_weights().to_vec() })
    }

    fn weight_parts(&self) -> Vec<WeightPart> {
        self.learning.weight_parts()
    }

    fn differentiable(&mut self) -> Option<&mut dyn Differentiable> {
        Some(self)
    }

    fn save(&self) -> Result<Vec<u8>, PolicyError> {
        Ok(self.learning.save())
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), PolicyError> {
        self.learning.restore(saved)
    }
}

impl Differentiable for ActorCriticLearner {
    fn set_weights(&mut self, weights: &[f32]) -> Result<(), PolicyError> {
        self.learning.set_weights(weights)
    }

    fn remember(&mut self, outcome: &Outcome, next: &Observation) -> Result<bool, PolicyError> {
        self.perception.take_in(outcome)?;
        let mean_actions = if self.learning.needs_mean_actions() { self.mean_actions(next) } else { Vec::new() };
        let is_due = self.learning.reward(self.perception.rewards(), &mean_actions)? || next.is_last();
        if is_due {
            self.perception.observe(next)?;
            self.learning.end_rollout(self.perception.rows())?;
        }
        Ok(is_due)
    }

    fn restrict_to_adapted(&self, gradient: &mut [f32]) {
        self.learning.adapted().restrict(gradient);
    }

    fn gradient(&mut self, gradient: &mut [f32]) -> Result<(), PolicyError> {
        self.learning.gradient(gradient)
    }
}
