//! Boltzmann choice with inertia.

use std::f32::consts::LOG2_E;

use mmfq_env::{Rng, Stream};
use mmfq_simd::math::exp2;
use mmfq_simd::{Column, dispatch, noise, prelude::*};

/// The probabilities `exp(Q / temperature)`, normalised: the higher the score, the likelier the action.
pub fn boltzmann(scores: &[f32], temperature: f32) -> Vec<f32> {
    let mut odds = Column::filled(scores.len(), f32::NEG_INFINITY);
    odds.copy_from_slice(scores);
    let total = dispatch!(simd => to_odds(simd, odds.blocks_mut(), temperature));
    odds.iter().map(|odds| odds / total).collect()
}

/// The highest score.
#[inline(always)]
pub(crate) fn highest<S: Simd>(simd: S, scores: &[Block]) -> f32 {
    let mut best = splat(simd, f32::NEG_INFINITY);
    for block in scores {
        best = best.max(load(simd, block));
    }
    best.reduce_max()
}

/// Turns scores into odds against the best, and returns their sum. Padding must be −∞, and becomes 0.
#[inline(always)]
fn to_odds<S: Simd>(simd: S, scores: &mut [Block], temperature: f32) -> f32 {
    let (best, zero) = (highest(simd, scores), splat(simd, 0.0));
    // Greedy choice is the limit of a tiny temperature: the best actions share all the odds.
    let per_score = LOG2_E / temperature.max(1e-30);
    let mut total = zero;
    for block in scores {
        let exponent = (load(simd, block) - best) * per_score;
        let odds = exponent.simd_gt(-100.0).select(exp2(exponent), zero);
        *block = odds.to_array();
        total += odds;
    }
    total.reduce_sum()
}

/// Picks an action with a `draw` between 0 and 1, and spoils `scores`.
#[inline(always)]
pub(crate) fn pick<S: Simd>(simd: S, scores: &mut [Block], temperature: f32, draw: f32) -> usize {
    let quantile = draw * to_odds(simd, scores, temperature);
    // Any fixed order of actions gives the same law. Lane by lane needs one running sum across lanes, not one a block.
    let mut in_lane = splat(simd, 0.0);
    for block in &*scores {
        in_lane += load(simd, block);
    }
    let mut through = in_lane + in_lane.shift_elements_right::<1>(0.0);
    through += through.shift_elements_right::<2>(0.0);
    through += through.shift_elements_right::<4>(0.0);
    through += through.shift_elements_right::<8>(0.0);
    // Rounding may leave the quantile past the end; the last action with any odds then takes it.
    let possible = in_lane.simd_gt(0.0).to_bitmask().max(1);
    let lane = (through.simd_gt(quantile).to_bitmask() & possible).trailing_zeros().min(possible.ilog2()) as usize;
    // In every lane at once: the last block with any odds that starts at or before the quantile.
    let left = (splat(simd, quantile) - (through - in_lane)).max(0.0);
    let (mut before, mut chosen) = (splat(simd, 0.0), Words::splat(simd, 0));
    for (block, odds) in scores.iter().enumerate() {
        let odds = load(simd, odds);
        chosen = (odds.simd_gt(0.0) & before.simd_le(left)).select(Words::splat(simd, block as u32), chosen);
        before += odds;
    }
    chosen.to_array()[lane % LANES] as usize * LANES + lane
}

/// The agents that choose again in one slot. The others keep their last action, which is their inertia.
#[derive(Clone, Default)]
pub struct Deciders {
    /// The agents, in rising order.
    pub agents: Vec<u32>,
    /// For every agent, a uniform draw to pick its action with.
    pub draws: Column,
}

impl Deciders {
    /// Lets each of some agents choose again with a probability.
    pub fn draw(&mut self, n_agents: usize, probability: f32, rng: &mut Stream) {
        let key = rng.next_u64();
        self.agents.clear();
        self.draws.resize(n_agents);
        dispatch!(simd => for (block, draws) in self.draws.blocks_mut().iter_mut().enumerate() {
            let agents = count_from(simd, block * LANES);
            let bits = noise::bits(key, agents);
            let decides = noise::uniform(bits).simd_lt(probability) & agents.simd_lt(n_agents as u32);
            *draws = noise::uniform(noise::next(bits)).to_array();
            let length = self.agents.len() + decides.to_bitmask().count_ones() as usize;
            self.agents.extend_from_slice(agents.compress(decides).as_array());
            self.agents.truncate(length);
        });
    }

    /// Each one's Boltzmann pick from its row of `scores`, which is (deciders, actions).
    pub fn pick(&self, scores: &[f32], n_actions: usize, temperature: f32) -> Vec<u32> {
        let (mut padded, mut chosen) = (Column::zeros(n_actions), Vec::new());
        dispatch!(simd => for (scores, &agent) in scores.chunks_exact(n_actions).zip(&self.agents) {
            padded.blocks_mut().fill([f32::NEG_INFINITY; LANES]);
            padded.copy_from_slice(scores);
            chosen.push(pick(simd, padded.blocks_mut(), temperature, self.draws[agent as usize]) as u32);
        });
        chosen
    }
}

#[cfg(test)]
mod tests {
    use mmfq_env::{Episode, Purpose, stream};

    use super::*;

    fn frequencies(scores: &[f32], temperature: f32) -> Vec<f64> {
        let (mut deciders, mut counts) = (Deciders::default(), vec![0.0; scores.len()]);
        deciders.draw(200_000, 1.0, &mut stream(0, Purpose::Policy, Episode::training(0)));
        for &draw in deciders.draws.iter() {
            let mut padded = Column::filled(scores.len(), f32::NEG_INFINITY);
            padded.copy_from_slice(scores);
            counts[dispatch!(simd => pick(simd, padded.blocks_mut(), temperature, draw))] += 1.0 / 200_000.0;
        }
        counts
    }

    #[test]
    fn the_better_action_is_picked_more_often() {
        // e / (1 + e), and e² / (1 + e²) at half the temperature. The standard error is 0.001.
        assert!((frequencies(&[0.0, 1.0], 1.0)[1] - 0.731).abs() < 0.004);
        assert!((frequencies(&[0.0, 1.0], 0.5)[1] - 0.881).abs() < 0.004);
    }

    #[test]
    fn picks_follow_the_probabilities_over_several_blocks() {
        let scores: Vec<f32> = (0..37).map(|action| (action * 7 % 11) as f32 / 4.0).collect();
        let total: f64 = scores.iter().map(|&score| f64::from(score).exp()).sum();
        for (got, &score) in frequencies(&scores, 1.0).into_iter().zip(&scores) {
            assert!((got - f64::from(score).exp() / total).abs() < 0.0025);
        }
    }

    #[test]
    fn huge_scores_at_a_tiny_temperature_stay_finite() {
        assert_eq!(boltzmann(&[-1e6, 1e6, 0.0, 1e6], 1e-6), [0.0, 0.5, 0.0, 0.5]);
        assert!(frequencies(&[-1e6, 1e6, 0.0], 1e-6)[1] > 0.999_999);
    }

    #[test]
    fn temperature_0_is_greedy_and_shares_ties() {
        assert_eq!(boltzmann(&[0.5, 0.500_001, -1.0, 0.500_001], 0.0), [0.0, 0.5, 0.0, 0.5]);
    }

    #[test]
    fn pairs_reconsider_at_the_set_rate() {
        let mut deciders = Deciders::default();
        deciders.draw(100_003, 0.2, &mut stream(0, Purpose::Policy, Episode::training(0)));
        assert!(deciders.agents.is_sorted_by(|a, b| a < b) && deciders.agents.iter().all(|&pair| pair < 100_003));
        assert!((deciders.agents.len() as f64 / 100_003.0 - 0.2).abs() < 0.005);
    }
}
