//! `ucb`: the discounted upper confidence bound (Garivier and Moulines, 2011).

use mmfq_env::Stream;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::bandit::Arms;
use crate::ties::draw_least;

/// The `options.…` keys of `ucb`. The defaults were tuned on `open-air`.
#[derive(Clone, Copy, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct UcbOptions {
    /// γ: a reward that is s plays old counts γ^s times. At 1, nothing is forgotten.
    #[default(0.9976)]
    #[schemars(range(min = 0.0, max = 1.0))]
    pub discount: f64,
    /// c: the weight of an arm's uncertainty. UCB1 (Auer et al., 2002) has √2, for rewards from 0 to 1.
    #[default(0.028)]
    #[schemars(range(min = 1e-6, max = 1000.0))]
    pub exploration: f64,
}

/// One pair's discounted record of each arm.
pub struct Ucb {
    /// N(a): the discounted number of plays.
    plays: Vec<f32>,
    /// X(a): the discounted mean of the rewards.
    mean_rewards: Vec<f32>,
    /// n = Σ N(a).
    all_plays: f32,
}

impl Ucb {
    /// bound(a) = X(a) + c × √(ln n / N(a)), which is infinite for an arm that has not been played.
    #[inline(always)]
    fn bounds(&self, options: &UcbOptions) -> impl Iterator<Item = f32> + Clone {
        // Under two plays, the logarithm would leave no uncertainty.
        let width = options.exploration as f32 * self.all_plays.max(2.0).ln().sqrt();
        self.mean_rewards.iter().zip(&self.plays).map(move |(mean, plays)| mean + width / plays.sqrt())
    }
}

impl Arms for Ucb {
    type Options = UcbOptions;
    const BYTES_PER_ARM: usize = 2 * size_of::<f32>();

    fn new(n_arms: usize) -> Self {
        Self { plays: vec![0.0; n_arms], mean_rewards: vec![0.0; n_arms], all_plays: 0.0 }
    }

    #[inline(always)]
    fn choose(&self, options: &UcbOptions, rng: &mut Stream) -> usize {
        draw_least(self.bounds(options).map(rank_from_highest), rng)
    }

    /// N ← γ N for every arm; then for the one played, N(a) ← N(a) + 1 and X(a) ← X(a) + (r − X(a)) / N(a).
    #[inline(always)]
    fn learn(&mut self, options: &UcbOptions, arm: usize, reward: f32) {
        let discount = options.discount as f32;
        self.plays.iter_mut().for_each(|plays| *plays *= discount);
        self.all_plays = discount * self.all_plays + 1.0;
        self.plays[arm] += 1.0;
        self.mean_rewards[arm] += (reward - self.mean_rewards[arm]) / self.plays[arm];
    }

    fn scores(&self, options: &UcbOptions) -> impl Iterator<Item = f32> {
        self.bounds(options)
    }
}

/// A whole number that falls as a bound rises. A search among whole numbers is vectorised, and one among floats is not.
#[inline(always)]
fn rank_from_highest(bound: f32) -> u32 {
    let bits = bound.to_bits();
    if bound.is_sign_negative() { bits } else { !bits & (u32::MAX >> 1) }
}
