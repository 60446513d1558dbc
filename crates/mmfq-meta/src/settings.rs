//! The `[meta]` section.

use mmfq_keys::IdleKeys;
use mmfq_qnet::{AdaptSettings, Algorithm, Sharing, TrainSettings};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::family::Family;

/// How the start is learned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MetaSettings {
    /// How the start is learned.
    pub method: Method,
    /// Tasks that are played side by side, one episode each.
    #[schemars(range(min = 1, max = 64))]
    pub tasks_per_round: u64,
    /// Gradient steps from the start before each outer step.
    #[schemars(range(min = 1, max = 1000))]
    pub inner_steps: usize,
    /// Adam's rate in the inner steps; `adapt.learning_rate` unless that is 0.
    #[schemars(range(min = 0.0, max = 1e6))]
    pub inner_rate: f64,
    /// α: Adam's rate in the outer loop.
    #[schemars(range(min = 0.0, max = 1e7))]
    pub outer_rate: f64,
    /// The saved start averages the weights over about this many outer steps; 0 keeps the last.
    #[schemars(range(min = 0, max = 1_000_000_000))]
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
            inner_rate: AdaptSettings::defaults(train).learning_rate,
            outer_rate: scale * if train.weights == Sharing::Shared { 3e-3 } else { 1e-2 },
            averaging_steps: 200,
            family: Family::default(),
        }
    }

    /// The steps of a fresh Adam that each task takes from the start.
    pub fn steps_of_inner_loop(&self) -> usize {
        match self.method {
            Method::FirstOrderMaml => self.inner_steps,
            // Reptile holds nothing back: it adapts on both parts of the data, for as many batches as MAML takes.
            Method::Reptile => self.inner_steps + 1,
            Method::Joint | Method::None => 0,
        }
    }

    /// The gradients that each task gives toward one outer step.
    pub(crate) fn gradients_in_a_step(&self) -> usize {
        1 + if self.method == Method::Joint { 0 } else { self.inner_steps }
    }

    /// The keys under `meta.` that the method leaves without effect.
    pub fn idle_keys(&self) -> IdleKeys {
        let mut idle = IdleKeys::default();
        if self.method == Method::None {
            idle.all_but("meta", &["meta.method"], "there is no meta loop; set `meta.method`, or choose `mmfq`");
        }
        idle.when(
            self.method == Method::Joint,
            ["meta.inner_steps", "meta.inner_rate"],
            "joint pre-training has no inner loop; set `meta.outer_rate`, or another `meta.method`",
        );
        idle
    }
}

impl Default for MetaSettings {
    /// Those of `mmfq`.
    fn default() -> Self {
        Self::defaults(&TrainSettings::defaults(Algorithm::Mmfq, Sharing::Shared))
    }
}
