//! Q-learning for radio pairs: some features, a Q-function and a training reward around [`QLearning`].

use mmfq_env::{
    Action, Differentiable, Exploration, Learner, Needs, Observation, Outcome, Policy, PolicyError, Sizes, Stream,
    WeightPart, Weights,
};

use crate::features::Numbering;
use crate::perception::Perception;
use crate::q_learning::QLearning;

/// Every pair's Q-learning. [`crate::BuiltIn`] puts one together from its keys.
pub struct QLearner {
    learning: QLearning,
    perception: Perception,
    numbering: Numbering,
    sizes: Sizes,
    numbers: Vec<u32>,
}

impl QLearner {
    pub(crate) fn new(learning: QLearning, perception: Perception, numbering: Numbering, sizes: Sizes) -> Self {
        Self { learning, perception, numbering, sizes, numbers: Vec::new() }
    }

    /// The learning itself.
    pub fn learning(&self) -> &QLearning {
        &self.learning
    }

    /// Works out the training rewards, and the rows of `next` if it ends the episode.
    fn take_in(&mut self, outcome: &Outcome, next: &Observation) -> Result<(), PolicyError> {
        self.perception.take_in(outcome)?;
        if next.is_last() {
            self.perception.observe(next)?;
        }
        Ok(())
    }
}

impl Policy for QLearner {
    fn act(&mut self, observation: &Observation, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        let moment = self.perception.observe(observation)?;
        self.numbers.clear();
        self.numbers.extend(actions.iter().map(|&action| self.numbering.number(action)));
        self.learning.act(self.perception.rows(), moment, rng, &mut self.numbers)?;
        actions.iter_mut().zip(&self.numbers).for_each(|(action, &number)| *action = self.numbering.action(number));
        Ok(())
    }

    fn needs(&self) -> Needs {
        self.perception.needs(!self.learning.is_frozen())
    }

    fn reads_neighbours(&self) -> bool {
        self.perception.reads_neighbours()
    }

    fn exploration(&self) -> Option<Exploration> {
        Some(self.learning.exploration())
    }

    fn scores(&mut self, observation: &Observation) -> Result<Vec<f32>, PolicyError> {
        let moment = self.perception.observe(observation)?;
        let (function, rows) = (self.learning.function_mut(), self.perception.rows());
        let scores = function.observe(rows, moment).and_then(|()| function.scores(rows)).map_err(PolicyError::other)?;
        Ok(self.numbering.without_padding(&scores, self.sizes.channels))
    }
}

impl Learner for QLearner {
    fn learn(&mut self, outcome: &Outcome, next: &Observation) -> Result<(), PolicyError> {
        self.take_in(outcome, next)?;
        self.learning.learn(self.perception.rewards(), next.is_last().then(|| self.perception.rows()))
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
        self.learning.remember(self.perception.rewards(), next.is_last().then(|| self.perception.rows()))
    }

    fn forget(&mut self) -> Result<(), PolicyError> {
        self.learning.forget()
    }

    fn restrict_to_adapted(&self, gradient: &mut [f32]) {
        self.learning.adapted().restrict(gradient);
    }

    fn gradient(&mut self, gradient: &mut [f32]) -> Result<(), PolicyError> {
        self.learning.find_gradient()?;
        gradient.copy_from_slice(&self.learning.function().gradient().map_err(PolicyError::other)?);
        Ok(())
    }
}
