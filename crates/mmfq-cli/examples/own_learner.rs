//! From a new learner to a LaTeX table. This program is the whole `mmfq` command, with the learner `linear` added:
//!
//! ```sh
//! cargo run --release --example own_learner -- sweep crates/mmfq-cli/examples/own_learner.toml --out results/own
//! cat results/own/tables/results.tex
//! ```

use mmfq_cli::Registry;
use mmfq_env::{Action, Episode, Observation, Outcome, Policy, PolicyError, RngExt, Scenario, Stream};
use mmfq_qnet::{Differentiable, Learner, Recipe, Sizes, Start, Weights};
use serde::{Deserialize, Serialize};

/// The learner's settings, which a sweep sets as `options.rate`.
#[derive(Serialize, Deserialize)]
#[serde(default)]
struct Settings {
    rate: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { rate: 0.1 }
    }
}

impl Recipe for Settings {
    fn learner(
        &self,
        scenario: &Scenario,
        start: Start,
        _seed: u64,
        _first: Episode,
    ) -> Result<Box<dyn Learner>, PolicyError> {
        let values = if let Start::Adapt(weights) = start { weights.values.clone() } else { vec![0.0; 4] };
        let weights = Weights { sizes: Sizes::of(scenario), sets: 1, values };
        Ok(Box::new(Linear { rate: self.rate, weights, taken: Vec::new(), gradient: [0.0; 4] }))
    }
}

/// Predicts a channel's reward as a weighted sum, and now and then moves to one that promises more.
struct Linear {
    rate: f32,
    weights: Weights,
    taken: Vec<[f32; 4]>,
    gradient: [f32; 4],
}

impl Linear {
    fn predict(&self, inputs: [f32; 4]) -> f32 {
        inputs.iter().zip(&self.weights.values).map(|(input, weight)| input * weight).sum()
    }
}

impl Policy for Linear {
    fn act(&mut self, seen: &Observation, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        self.taken.clear();
        for (pair, action) in actions.iter_mut().enumerate() {
            let inputs = |channel: usize| {
                let is_taken = seen.neighbours().of(pair)[channel] > 0;
                [1.0, is_taken.into(), seen.jammed(pair)[channel].into(), channel as f32 / seen.n_channels() as f32]
            };
            let other = rng.random_range(0..seen.n_channels());
            if rng.random_bool(0.3) && self.predict(inputs(other)) > self.predict(inputs(action.channel)) {
                action.channel = other;
            }
            self.taken.push(inputs(action.channel));
        }
        Ok(())
    }
}

impl Learner for Linear {
    fn learn(&mut self, outcome: &Outcome, next: &Observation) -> Result<(), PolicyError> {
        self.remember(outcome, next)?;
        self.weights.values.iter_mut().zip(self.gradient).for_each(|(weight, slope)| *weight -= self.rate * slope);
        Ok(())
    }

    // The rest is needed only for pre-training and the meta loop.

    fn weights(&self) -> Result<Weights, PolicyError> {
        Ok(self.weights.clone())
    }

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
        let slope = |at: usize| {
            self.taken
                .iter()
                .zip(outcome.reward.iter())
                .map(|(&inputs, reward)| (self.predict(inputs) - reward) * inputs[at])
                .sum::<f32>()
        };
        self.gradient = std::array::from_fn(|at| slope(at) / self.taken.len() as f32);
        Ok(true)
    }

    fn gradient(&mut self, gradient: &mut [f32]) -> Result<(), PolicyError> {
        gradient.copy_from_slice(&self.gradient);
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    mmfq_cli::main(Registry::default().learner::<Settings>("linear", "1"))
}

#[test]
fn the_learner_goes_through_a_sweep_and_the_meta_loop_into_latex() {
    let (folder, sweep) =
        (tempfile::tempdir().unwrap(), concat!(env!("CARGO_MANIFEST_DIR"), "/examples/own_learner.toml"));
    let program =
        mmfq_cli::Program { registry: Registry::default().learner::<Settings>("linear", "1"), invocation: Vec::new() };
    assert_eq!(program.run(["sweep", sweep, "--quick", "--out", folder.path().to_str().unwrap()].map(Into::into)), 0);
    let table = std::fs::read_to_string(folder.path().join("tables/results.tex")).unwrap();
    let reward = |label: &str| table.split(&format!("    {label} & ")).nth(1).unwrap()[..5].parse::<f64>().unwrap();
    assert!(
        reward("linear") > 0.65 && reward("linear, meta{-}learned") > 0.65 && reward("linear, still") < 0.55,
        "{table}"
    );
}
