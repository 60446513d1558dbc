//! Samples of the fading between drones, one in each lane.

use mmfq_env::Stream;
use mmfq_env::channel::Medium;
use mmfq_simd::{dispatch, prelude::*};
use rand::seq::SliceRandom;

/// Orders of the quantiles that links choose from. It is prime, so that nearby links seldom get the same one.
const N_ORDERS: usize = 61;
/// Draws in each of the sixteen shares from which the quantiles are read.
const DRAWS_PER_SHARE: usize = 256;

/// Sixteen quantiles of the fading, at a mean of 1, in several orders. Links in different orders fade independently.
pub(super) struct FadingSamples([Block; N_ORDERS]);

impl FadingSamples {
    /// Takes the middles of sixteen equal shares of the law of fading on a level link.
    pub fn new(medium: &Medium) -> Self {
        let mut draws = dispatch!(simd => draw(simd, medium));
        draws.sort_unstable_by(f32::total_cmp);
        let quantiles = std::array::from_fn(|share| draws[share * DRAWS_PER_SHARE + DRAWS_PER_SHARE / 2]);
        Self([quantiles; N_ORDERS])
    }

    /// Draws new orders.
    pub fn shuffle(&mut self, rng: &mut Stream) {
        for quantiles in &mut self.0 {
            // Sorting first makes each slot's plan depend on that slot's draws alone.
            quantiles.sort_unstable_by(f32::total_cmp);
            quantiles.shuffle(rng);
        }
    }

    /// The samples for the link from one pair's transmitter to another's receiver.
    #[inline(always)]
    pub fn of_link<S: Simd>(&self, simd: S, from: usize, to: usize) -> Floats<S> {
        load(simd, &self.0[(7 * from + to) % N_ORDERS])
    }
}

/// Faded gains of a level link, over its mean gain.
#[inline(always)]
fn draw<S: Simd>(simd: S, medium: &Medium) -> Vec<f32> {
    let link = medium.link([splat(simd, 0.0); 3], [splat(simd, 1.0); 3], true);
    let mut draws = Vec::new();
    for block in 0..DRAWS_PER_SHARE {
        draws.extend((link.faded(count_from(simd, block * LANES)) / link.mean()).to_array());
    }
    draws
}
