//! Interference from every pair on the same channel, or on one that leaks into it, however far away.
//!
//! Pairs are sorted by channel. A block of receivers then meets the transmitters 1, 2, 3… places to either side until
//! no lane finds such a channel there, so the work follows the number of interfering links and needs no gathers.

use std::ops::Range;

use mmfq_simd::{Column, dispatch, prelude::*, share_out};

use crate::buckets::Buckets;
use crate::slot::{GRAIN_BLOCKS, Slot};

const NO_CHANNEL: u32 = u32::MAX;

/// The transmitters in channel order, between two blocks that are on no channel.
#[derive(Clone, Default)]
pub(crate) struct CoChannel {
    buckets: Buckets,
    /// x, y, z and power.
    floats: [Column; 4],
    channel: Column<u32>,
    tag: Column<u32>,
    /// The interference at each receiver, in channel order.
    sorted_w: Column,
}

impl CoChannel {
    /// Writes the interference at each pair's receiver.
    pub fn interfere(&mut self, slot: &Slot, interference_w: &mut [f32]) {
        let n_pairs = slot.scene.n_pairs();
        let n_blocks = slot.n_blocks();
        self.sort(slot);
        let mut sorted_w = std::mem::take(&mut self.sorted_w);
        sorted_w.resize(n_pairs);
        // A block's work grows with the pairs on a channel, so crowded bands are shared out in smaller pieces.
        let grain = 16 * GRAIN_BLOCKS / (1 + (2 * slot.leakage.reach() + 1) * n_pairs / slot.scene.n_channels);
        share_out(n_blocks, grain.max(8), sorted_w.blocks_mut(), |blocks, sums| {
            dispatch!(slot.set, simd => match (slot.level, slot.has_parts()) {
                (true, false) => self.sum_blocks::<_, true, false>(simd, slot, blocks, sums),
                (true, true) => self.sum_blocks::<_, true, true>(simd, slot, blocks, sums),
                (false, false) => self.sum_blocks::<_, false, false>(simd, slot, blocks, sums),
                (false, true) => self.sum_blocks::<_, false, true>(simd, slot, blocks, sums),
            });
        });
        for (&pair, &power_w) in self.buckets.order.iter().zip(sorted_w.iter()) {
            interference_w[pair as usize] = power_w;
        }
        self.sorted_w = sorted_w;
    }

    fn sort(&mut self, slot: &Slot) {
        let scene = slot.scene;
        let n_blocks = slot.n_blocks();
        self.buckets.sort(scene.channel, scene.n_channels);
        let order = &self.buckets.order.blocks()[..n_blocks];
        let padded = (n_blocks + 2) * LANES;
        for (sorted, values) in self.floats.iter_mut().zip([&scene.tx.x, &scene.tx.y, &scene.tx.z, scene.power_w]) {
            sorted.resize(padded);
            for (block, pairs) in sorted.blocks_mut()[1..].iter_mut().zip(order) {
                *block = gather(values, pairs);
            }
        }
        self.channel.resize(padded);
        self.tag.resize(padded);
        let channels = &mut self.channel.blocks_mut()[1..];
        let tags = &mut self.tag.blocks_mut()[1..];
        dispatch!(slot.set, simd => for ((channel, tag), pairs) in channels.iter_mut().zip(tags).zip(order) {
            *channel = gather(scene.channel, pairs);
            *tag = slot.pair_tags(load_words(simd, pairs), load_words(simd, channel)).to_array();
        });
        self.channel[..LANES].fill(NO_CHANNEL);
        self.channel[LANES + scene.n_pairs()..].fill(NO_CHANNEL);
    }

    /// `interference = Σ gain × power × leaked share` over the other pairs, for each block of sorted receivers.
    #[inline(always)]
    fn sum_blocks<S: Simd, const LEVEL: bool, const PARTS: bool>(
        &self,
        simd: S,
        slot: &Slot,
        blocks: Range<usize>,
        sums: &mut [Block],
    ) {
        let channels = &*self.channel;
        let tags = &*self.tag;
        let [x, y, z, power_w] = self.floats.each_ref().map(|column| &column[..channels.len()]);
        for (block, sum) in blocks.zip(sums) {
            let pairs = &self.buckets.order.blocks()[block];
            let to = slot.scene.rx.gather(simd, pairs);
            let hearer = slot.scene.hearer_tags(load_words(simd, pairs));
            let home = (block + 1) * LANES;
            let own = Words::from_slice(simd, &channels[home..][..LANES]);
            let is_pair = own.simd_ne(NO_CHANNEL);
            let mut total = splat(simd, 0.0);
            for step in [-1, 1] {
                let mut at = home;
                loop {
                    at = at.wrapping_add_signed(step);
                    let lanes = at..at + LANES;
                    let channel = Words::from_slice(simd, &channels[lanes.clone()]);
                    let is_near = if PARTS { slot.leakage.are_near(channel, own) } else { channel.simd_eq(own) };
                    let interferes = is_near & is_pair;
                    if interferes.all_false() {
                        break;
                    }
                    let from = [
                        Floats::from_slice(simd, &x[lanes.clone()]),
                        Floats::from_slice(simd, &y[lanes.clone()]),
                        Floats::from_slice(simd, &z[lanes.clone()]),
                    ];
                    let tag = Words::from_slice(simd, &tags[lanes.clone()]) + hearer;
                    let mut gain = slot.gain::<_, PARTS>(from, to, LEVEL, tag);
                    if PARTS {
                        gain *= slot.leakage.lanes(channel, own);
                    }
                    total = interferes.select(gain.mul_add(Floats::from_slice(simd, &power_w[lanes]), total), total);
                }
            }
            *sum = total.to_array();
        }
    }
}
