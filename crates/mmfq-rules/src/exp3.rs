//! `exp3`: exponential weights for rewards that an adversary may choose (Auer et al., 2002).

use mmfq_env::{RngExt, Stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::bandit::Arms;

/// No weight falls under this share of all, so that single precision never loses an arm for good.
const MIN_WEIGHT: f32 = 1e-20;
/// One step changes a weight by at most e to this power, for the same reason.
const MAX_EXPONENT: f32 = 30.0;

/// The `options.…` keys of `exp3`. The defaults were tuned on `open-air`.
#[derive(Clone, Copy, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct Exp3Options {
    /// γ: the chance to play any arm at all.
    #[default(0.0061)]
    #[schemars(range(min = 0.0, max = 1.0))]
    pub exploration: f64,
    /// η, the rate of learning. Auer et al. take γ over the number of arms.
    #[default(2.2)]
    #[schemars(range(min = 0.0, max = 100.0))]
    pub rate: f64,
    /// b: the reward that leaves an arm's weight as it is. Auer et al. take 0, and the version with losses takes 1.
    #[default(0.49)]
    #[schemars(range(min = -1000.0, max = 1000.0))]
    pub baseline: f64,
}

/// One pair's weight on each arm.
pub struct Exp3 {
    /// w(a), which sum to 1.
    weights: Vec<f32>,
}

impl Exp3 {
    /// p(a) = (1 − γ) w(a) + γ / K, for K arms.
    fn chance(&self, options: &Exp3Options, arm: usize) -> f32 {
        let exploration = options.exploration as f32;
        (1.0 - exploration) * self.weights[arm] + exploration / self.weights.len() as f32
    }
}

impl Arms for Exp3 {
    type Options = Exp3Options;
    const BYTES_PER_ARM: usize = size_of::<f32>();

    fn new(n_arms: usize) -> Self {
        Self { weights: vec![1.0 / n_arms as f32; n_arms] }
    }

    #[inline(always)]
    fn choose(&self, options: &Exp3Options, rng: &mut Stream) -> usize {
        if !rng.random_bool(options.exploration) {
            let mut to_go = rng.random::<f32>();
            let is_reached = |weight: &f32| {
                to_go -= weight;
                to_go < 0.0
            };
            // Rounding may leave the weights a little short of 1.
            if let Some(arm) = self.weights.iter().position(is_reached) {
                return arm;
            }
        }
        rng.random_range(0..self.weights.len())
    }

    /// w(a) ← w(a) × exp(η (r − b) / p(a)) for the arm played; then the weights are scaled to a sum of 1.
    #[inline(always)]
    fn learn(&mut self, options: &Exp3Options, arm: usize, reward: f32) {
        let exponent = options.rate as f32 * (reward - options.baseline as f32) / self.chance(options, arm);
        self.weights[arm] *= exponent.clamp(-MAX_EXPONENT, MAX_EXPONENT).exp();
        let scale = self.weights.iter().sum::<f32>().recip();
        self.weights.iter_mut().for_each(|weight| *weight = (*weight * scale).max(MIN_WEIGHT));
    }

    fn scores(&self, options: &Exp3Options) -> impl Iterator<Item = f32> {
        (0..self.weights.len()).map(|arm| self.chance(options, arm))
    }
}
