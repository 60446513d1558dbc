//! The running mean that is taken off rewards.

use mmfq_simd::{dispatch, math::sum};
use serde::{Deserialize, Serialize};

/// The plain mean at first, then a moving one over about a hundred slots. Without it Q would have to climb to
/// reward / (1 − γ) before its small differences meant anything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RewardBaseline {
    slots: u64,
    /// The mean so far.
    pub mean: f32,
}

impl RewardBaseline {
    /// Takes in one slot's rewards.
    pub fn update(&mut self, rewards: &[f32]) {
        self.slots += 1;
        let mean = (dispatch!(simd => sum(simd, rewards)) / rewards.len() as f64) as f32;
        self.mean += (mean - self.mean) * (1.0 / self.slots as f32).max(0.01);
    }
}

/// About the greatest size of a reward: a throughput of 1, or the greatest λ with every cost.
pub fn reward_scale(scenario: &mmfq_env::ScenarioSettings) -> f64 {
    let greatest_weight = scenario.kinds().iter().map(|kind| kind.covertness_weight).fold(0.0, f64::max);
    1.0 + greatest_weight + scenario.greatest_cost()
}
