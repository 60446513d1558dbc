//! Changes of channel: which pairs made one, and what one costs.

use mmfq_simd::{Column, dispatch, prelude::*};

use crate::Scenario;

/// What a pair gives up in a slot in which it changes channel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Switching {
    /// Taken off the reward.
    pub cost: f32,
    /// The share of the slot's throughput that is lost.
    pub retune_share: f32,
}

impl Switching {
    /// Nothing if neither key is set, or if the band has no second channel. Switches are then not counted.
    pub fn of(scenario: &Scenario) -> Option<Self> {
        let cost = scenario.reward.switch_cost;
        let retune_share = scenario.swarm.retune_share;
        let is_on = (cost.is_some() || retune_share.is_some()) && scenario.spectrum.channels > 1;
        is_on.then(|| Self { cost: cost.unwrap_or(0.0) as f32, retune_share: retune_share.unwrap_or(0.0) as f32 })
    }
}

/// Writes 1 for each pair whose channel differs from its last, and 0 for the others.
pub(crate) fn mark_switches(last_channels: &Column<u32>, channels: &Column<u32>, switched: &mut Column) {
    let blocks = last_channels.blocks().iter().zip(channels.blocks());
    dispatch!(simd => for (switched, (last_channels, channels)) in switched.blocks_mut().iter_mut().zip(blocks) {
        let differs = load_words(simd, channels).simd_ne(load_words(simd, last_channels));
        *switched = differs.select(splat(simd, 1.0), splat(simd, 0.0)).to_array();
    });
}
