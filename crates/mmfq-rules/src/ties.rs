//! A fair draw among the choices that tie for best.

use mmfq_env::{RngExt, Stream};

/// The place of one of the least of some costs, of which there must be at least one.
#[inline(always)]
pub(crate) fn draw_least(costs: impl Iterator<Item = u32> + Clone, rng: &mut Stream) -> usize {
    let least = costs.clone().fold(u32::MAX, u32::min);
    let n_ties: u32 = costs.clone().map(|cost| u32::from(cost == least)).sum();
    // Each tie counts this down, with no branch to mispredict, and it reaches 0 at the tie that was drawn.
    let mut ties_to_go = rng.random_range(0..n_ties) + 1;
    let is_before_drawn = |cost: &u32| {
        ties_to_go -= u32::from(*cost == least);
        ties_to_go != 0
    };
    costs.take_while(is_before_drawn).count()
}
