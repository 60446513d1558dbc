//! What one listener hears of each pair.

use std::ops::Range;

use mmfq_simd::{Column, Points, dispatch, prelude::*, share_out};

use crate::slot::{GRAIN_BLOCKS, Slot};

/// One listener's slot.
#[derive(Clone, Default)]
pub(crate) struct Hearing {
    /// The power heard from each pair.
    pub heard_w: Column,
    /// For each pair, all else on its channel: other pairs, their leakage, jamming and noise.
    pub cover_w: Column,
    /// Jamming and noise on each channel.
    pub floor_w: Column,
    /// The power of all pairs on each channel. Double precision lets one pair be taken out again even where it dwarfs
    /// the rest.
    pub total_w: Vec<f64>,
    /// Jamming, noise and what pairs on other channels leak, on each channel; empty without leakage.
    leaky_floor_w: Column,
    /// `total_w` in single precision, to be spread over the channels.
    leaking_w: Vec<f32>,
}

impl Hearing {
    /// All that is heard on each channel but its own pairs.
    #[inline(always)]
    pub fn background_w(&self) -> &[f32] {
        if self.leaky_floor_w.is_empty() { &self.floor_w } else { &self.leaky_floor_w }
    }

    pub fn listen(&mut self, slot: &Slot, listener_idx: usize) {
        let scene = slot.scene;
        let listener = scene.listeners[listener_idx];
        let n_pairs = scene.n_pairs();
        self.heard_w.resize(n_pairs);
        self.cover_w.resize(n_pairs);
        self.floor_w.resize(scene.n_channels);
        self.floor_w.blocks_mut().fill([listener.noise_w; LANES]);

        share_out(slot.n_blocks(), GRAIN_BLOCKS, self.heard_w.blocks_mut(), |blocks, heard_w| {
            dispatch!(slot.set, simd => hear_pairs(simd, slot, listener_idx, blocks, heard_w));
        });
        dispatch!(slot.set, simd => self.hear_jammers(simd, slot, listener_idx));

        self.total_w.clear();
        self.total_w.resize(scene.n_channels, 0.0);
        let total_w = &mut self.total_w[..];
        for (&channel, &heard_w) in scene.channel.iter().zip(self.heard_w.iter()) {
            total_w[channel as usize] += f64::from(heard_w);
        }
        if slot.leakage.reach() > 0 {
            self.add_leakage(slot);
        }
        // cover = the channel's total − the pair's own power + leakage + jamming + noise
        let mut cover_w = std::mem::take(&mut self.cover_w);
        let total_w = &self.total_w[..];
        let background_w = &self.background_w()[..total_w.len()];
        for ((&channel, &heard_w), cover_w) in scene.channel.iter().zip(self.heard_w.iter()).zip(cover_w.iter_mut()) {
            *cover_w = (total_w[channel as usize] - f64::from(heard_w)) as f32 + background_w[channel as usize];
        }
        self.cover_w = cover_w;
    }

    fn add_leakage(&mut self, slot: &Slot) {
        self.leaking_w.clear();
        self.leaking_w.extend(self.total_w.iter().map(|&total_w| total_w as f32));
        self.leaky_floor_w.resize(self.floor_w.len());
        self.leaky_floor_w.copy_from_slice(&self.floor_w);
        slot.leakage.add_leaked(&self.leaking_w, 1, &mut self.leaky_floor_w);
    }

    #[inline(always)]
    fn hear_jammers<S: Simd>(&mut self, simd: S, slot: &Slot, listener_idx: usize) {
        let scene = slot.scene;
        let to = Points::splat(simd, scene.listeners[listener_idx].position);
        let hearer = scene.hearer_tags(Words::splat(simd, (scene.n_pairs() + listener_idx) as u32));
        for (jammer_idx, jammer) in scene.jammers.iter().enumerate() {
            let link_tag = scene.sender_tags(Words::splat(simd, (scene.n_pairs() + jammer_idx) as u32)) + hearer;
            let link = slot.medium.jammer_to_listener(jammer.position, to, link_tag);
            for (block, (floor_w, share)) in self.floor_w.blocks_mut().iter_mut().zip(jammer.share.blocks()).enumerate()
            {
                let share = load(simd, share);
                if share.simd_gt(0.0).any_true() {
                    // Each channel fades by itself.
                    let tag = link_tag + count_from(simd, block * LANES);
                    let gain = slot.medium.faded(link, tag);
                    *floor_w = (gain * share).mul_add(jammer.power_w, load(simd, floor_w)).to_array();
                }
            }
        }
    }
}

/// Writes the faded power of each pair at a listener.
#[inline(always)]
fn hear_pairs<S: Simd>(simd: S, slot: &Slot, listener_idx: usize, blocks: Range<usize>, heard_w: &mut [Block]) {
    let scene = slot.scene;
    let to = Points::splat(simd, scene.listeners[listener_idx].position);
    let hearer = scene.hearer_tags(Words::splat(simd, (scene.n_pairs() + listener_idx) as u32));
    for (block, heard_w) in blocks.zip(heard_w) {
        let channels = load_words(simd, &scene.channel.blocks()[block]);
        let tag = slot.pair_tags(count_from(simd, block * LANES), channels) + hearer;
        let gain = slot.medium.to_listener(scene.tx.load(simd, block), to, tag);
        *heard_w = (gain * load(simd, &scene.power_w.blocks()[block])).to_array();
    }
}
