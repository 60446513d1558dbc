//! The `[meta]` section.

use mmfq_env::{SettingsError, Template, within};
use mmfq_qnet::{Algorithm, Sharing, TrainSettings};
use serde::{Deserialize, Serialize};

use crate::Family;

/// How the start is learned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// No meta loop: one learner trains on the scenario itself.
    None,
    /// Follows the gradient on fresh data at the adapted weights (Finn, Abbeel and Levine).
    #[serde(alias = "fomaml")]
    FirstOrderMaml,
    /// Moves toward the adapted weights (Nichol, Achiam and Schulman).
    Reptile,
    /// The control: follows the gradient of all tasks at the start itself, with no inner loop.
    Joint,
}

/// `[meta]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MetaSettings {
    /// How the start is learned.
    pub method: Method,
    /// Tasks that are played side by side, one episode each.
    pub tasks_per_round: u64,
    /// Gradient steps from the start before each outer step.
    pub inner_steps: usize,
    /// α: Adam's rate in those steps.
    pub inner_rate: f64,
    /// Adam's rate in the outer loop.
    pub outer_rate: f64,
    /// The saved start averages the weights over about this many outer steps; 0 keeps the last.
    pub averaging_steps: u64,
    /// What differs between tasks, besides the flights.
    pub family: Family,
}

impl MetaSettings {
    /// The defaults for an algorithm: only `mmfq` uses the loop. Both rates move with `train.learning_rate`.
    pub fn defaults(train: &TrainSettings) -> Self {
        let scale = train.learning_rate / TrainSettings::defaults(train.algorithm, train.weights).learning_rate;
        Self {
            method: if train.algorithm == Algorithm::Mmfq { Method::FirstOrderMaml } else { Method::None },
            tasks_per_round: 2,
            inner_steps: 1,
            inner_rate: 5e-4 * scale,
            outer_rate: scale * if train.weights == Sharing::Shared { 3e-3 } else { 1e-2 },
            averaging_steps: 200,
            family: Family::default(),
        }
    }

    /// Checks the ranges.
    ///
    /// # Errors
    ///
    /// Names the first key whose value is out of range.
    pub fn check(&self) -> Result<(), SettingsError> {
        within("meta.tasks_per_round", self.tasks_per_round, 1..=64)?;
        within("meta.inner_steps", self.inner_steps, 1..=1000)?;
        within("meta.inner_rate", self.inner_rate, 0.0..=1e6)?;
        within("meta.outer_rate", self.outer_rate, 0.0..=1e7)?;
        within("meta.averaging_steps", self.averaging_steps, 0..=1_000_000_000)
    }
}

impl Template for MetaSettings {
    fn template() -> Self {
        Self {
            family: Family::template(),
            ..Self::defaults(&TrainSettings::defaults(Algorithm::Mmfq, Sharing::Shared))
        }
    }
}
