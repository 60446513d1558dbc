//! Power that spills into the channels beside the one that it is sent on.

use std::ops::Range;

use mmfq_simd::prelude::*;

use crate::propagation::db_to_ratio;
use crate::scene::Jammer;

/// The share of a sender's power that is heard 0, 1, 2… channels away. The band does not wrap around.
#[derive(Clone, Debug, PartialEq)]
pub struct Leakage {
    shares: Vec<f32>,
}

impl Default for Leakage {
    /// No leakage.
    fn default() -> Self {
        Self::new(&[])
    }
}

impl Leakage {
    /// From the shares one, two, … channels away. The sender's own channel keeps all its power.
    pub fn new(shares_db: &[f64]) -> Self {
        Self { shares: [0.0].iter().chain(shares_db).map(|&db| db_to_ratio(db) as f32).collect() }
    }

    /// The farthest that power leaks, in channels.
    #[inline(always)]
    pub fn reach(&self) -> usize {
        self.shares.len() - 1
    }

    /// The channels that exchange power with one, which is among them.
    #[inline(always)]
    pub fn near(&self, channel: usize, n_channels: usize) -> Range<usize> {
        channel.saturating_sub(self.reach())..(channel + self.reach() + 1).min(n_channels)
    }

    /// The share between two channels that are [near](Self::near) each other.
    #[inline(always)]
    pub fn between(&self, channel: usize, other: usize) -> f32 {
        self.shares[channel.abs_diff(other)]
    }

    /// The lanes whose two channels exchange power.
    #[inline(always)]
    pub(crate) fn are_near<S: Simd>(&self, channels: Words<S>, others: Words<S>) -> Mask<S> {
        gap(channels, others).simd_le(self.reach() as u32)
    }

    /// [`Self::between`] in each lane, and 0 where the channels are not near.
    #[inline(always)]
    pub(crate) fn lanes<S: Simd>(&self, channels: Words<S>, others: Words<S>) -> Floats<S> {
        let gaps = gap(channels, others);
        let mut shares = splat(gaps.simd, 0.0);
        for (gap, &share) in self.shares.iter().enumerate() {
            shares = gaps.simd_eq(gap as u32).select(splat(gaps.simd, share), shares);
        }
        shares
    }

    /// Adds to each channel what leaks into it from the others' `powers`. A channel has `width` values in a row.
    #[inline(always)]
    pub(crate) fn add_leaked(&self, powers: &[f32], width: usize, totals: &mut [f32]) {
        for (gap, &share) in self.shares.iter().enumerate().skip(1) {
            let shift = (gap * width).min(powers.len());
            totals[shift..].iter_mut().zip(powers).for_each(|(total, below)| *total += share * below);
            totals.iter_mut().zip(&powers[shift..]).for_each(|(total, above)| *total += share * above);
        }
    }

    /// The jammers as they are heard: each one's share of a channel includes what it leaks there.
    ///
    /// `storage` holds the copies, and is best kept from slot to slot.
    pub fn spread<'a>(&self, jammers: &'a [Jammer], storage: &'a mut Vec<Jammer>) -> &'a [Jammer] {
        if self.reach() == 0 {
            return jammers;
        }
        if storage.len() != jammers.len() {
            *storage = jammers.to_vec();
        }
        for (heard, jammer) in storage.iter_mut().zip(jammers) {
            heard.position = jammer.position;
            heard.power_w = jammer.power_w;
            heard.share.resize(jammer.share.len());
            heard.share.blocks_mut().copy_from_slice(jammer.share.blocks());
            self.add_leaked(&jammer.share, 1, &mut heard.share);
        }
        storage
    }
}

#[inline(always)]
fn gap<S: Simd>(channels: Words<S>, others: Words<S>) -> Words<S> {
    channels.max(others) - channels.min(others)
}
