//! From a new learner to a LaTeX table. This program is the whole `mmfq` command, with the learner `linear` added:
//!
//! ```sh
//! cargo run --release --example own_learner -- sweep crates/mmfq-cli/examples/own_learner.toml --out results/own
//! cat results/own/tables/results.tex
//! cargo run --release --example own_learner -- train paper --algorithm linear --out runs/linear
//! ```

use mmfq_cli::Registry;
use mmfq_env::{Action, Episode, Observation, Outcome, Policy, PolicyError, RngExt, Scenario, Stream};
use mmfq_env::{Differentiable, Learner, Recipe, Sizes, Start, Weights, codec};
use serde::{Deserialize, Serialize};

/// The learner's settings, which `--set` or a sweep sets as `options.rate`.
#[derive(Serialize, Deserialize)]
#[serde(default)]
struct LinearSettings {
    rate: f32,
}

impl Default for LinearSettings {
    fn default() -> Self {
        Self { rate: 0.1 }
    }
}

impl Recipe for LinearSettings {
    fn learner(
        &self,
        scenario: &Scenario,
        start: Start,
        _seed: u64,
        _first: Episode,
    ) -> Result<Box<dyn Learner>, PolicyError> {
        let values = if let Start::Adapt(weights) = start { weights.values.clone() } else { vec![0.0; 4] };
        let weights = Weights { sizes: Sizes::of(scenario), sets: 1, values };
        Ok(Box::new(Linear { rate: self.rate, weights, chosen_features: Vec::new(), gradient: [0.0; 4] }))
    }
}

/// Predicts a channel's reward as a weighted sum, and now and then moves to one that promises more.
struct Linear {
    rate: f32,
    weights: Weights,
    /// The features of the channel that each pair chose in this slot.
    chosen_features: Vec<[f32; 4]>,
    /// The gradient of half the mean squared error of its predictions in the last slot.
    gradient: [f32; 4],
}

impl Linear {
    fn predict(&self, features: [f32; 4]) -> f32 {
        features.iter().zip(&self.weights.values).map(|(feature, weight)| feature * weight).sum()
    }
}

impl Policy for Linear {
    fn act(&mut self, observation: &Observation, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        self.chosen_features.clear();
        for (pair, action) in actions.iter_mut().enumerate() {
            let features = |channel: usize| {
                let is_taken = observation.neighbours().of(pair)[channel] > 0;
                let is_jammed = observation.jammed(pair)[channel];
                [1.0, is_taken.into(), is_jammed.into(), channel as f32 / observation.n_channels() as f32]
            };
            let other = rng.random_range(0..observation.n_channels());
            if rng.random_bool(0.3) && self.predict(features(other)) > self.predict(features(action.channel)) {
                action.channel = other;
            }
            self.chosen_features.push(features(action.channel));
        }
        Ok(())
    }
}

impl Learner for Linear {
    fn learn(&mut self, outcome: &Outcome, next: &Observation) -> Result<(), PolicyError> {
        self.remember(outcome, next)?;
        for (weight, derivative) in self.weights.values.iter_mut().zip(self.gradient) {
            *weight -= self.rate * derivative;
        }
        Ok(())
    }

    // A run folder, `adapt`, pre-training and the meta loop need the weights.
    fn weights(&self) -> Result<Weights, PolicyError> {
        Ok(self.weights.clone())
    }

    // `--resume` needs all that lasts from one episode to the next. Here that is the weights alone; an optimiser's
    // moments, a replay memory or a random stream of the learner's own would belong in it too.
    fn save(&self) -> Result<Vec<u8>, PolicyError> {
        Ok(codec::encode(&self.weights))
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), PolicyError> {
        self.weights = codec::decode(saved)?;
        Ok(())
    }

    // The meta loop needs gradients.
    fn differentiable(&mut self) -> Option<&mut dyn Differentiable> {
        Some(self)
    }
}

impl Differentiable for Linear {
    fn set_weights(&mut self, weights: &[f32]) -> Result<(), PolicyError> {
        self.weights.values = weights.to_vec();
        Ok(())
    }

    fn remember(&mut self, outcome: &Outcome, _next: &Observation) -> Result<bool, PolicyError> {
        let derivative = |at: usize| {
            self.chosen_features
                .iter()
                .zip(outcome.reward.iter())
                .map(|(&features, reward)| (self.predict(features) - reward) * features[at])
                .sum::<f32>()
        };
        self.gradient = std::array::from_fn(|at| derivative(at) / self.chosen_features.len() as f32);
        Ok(true)
    }

    fn gradient(&mut self, gradient: &mut [f32]) -> Result<(), PolicyError> {
        gradient.copy_from_slice(&self.gradient);
        Ok(())
    }
}

/// Raise the version when the learner's code changes, so that old cells are not reused.
pub fn registry() -> Registry {
    Registry::default().learner::<LinearSettings>("linear", "1")
}

fn main() -> std::process::ExitCode {
    mmfq_cli::main(registry())
}
