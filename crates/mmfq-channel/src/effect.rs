//! What each pair's transmission did to the others on its channel, and on those that it leaks into.
//!
//! `effect(i) = Σ over j ≠ i of [payoff(j) − payoff(j, had i kept silent)]`, under the slot's own fading. This file
//! finds the SINRs of both cases, and the caller says what they are worth.

use mmfq_simd::math::decibels;
use mmfq_simd::{Points, prelude::*};

use crate::buckets::Buckets;
use crate::listening::Hearing;
use crate::medium::range_squared;
use crate::slot::Slot;

/// How well one pair is heard, with one case in each lane.
#[derive(Clone, Copy)]
pub struct Reception<S: Simd> {
    /// Its SINR at its own receiver.
    pub sinr: Floats<S>,
    /// Its mean SNR for one watt sent: no fading, jamming or interference.
    pub snr_per_watt: Floats<S>,
    /// Its SINR at the listener that hears it best, if there are listeners.
    pub listener_sinr_db: Option<Floats<S>>,
}

/// What a reception is worth to a pair, for [`crate::Kernel::find_effects`].
///
/// It is a trait because a closure cannot be generic over the instruction set.
pub trait Payoff {
    /// The worth of each lane's case. Mark it `#[inline(always)]`, so that it gets the kernel's instruction set.
    fn of<S: Simd>(&self, pair: usize, reception: Reception<S>) -> Floats<S>;
}

/// The kernel's results for the slot.
pub(crate) struct Received<'a> {
    /// A transmitter interferes up to this squared distance from a receiver.
    pub reach_squared: f32,
    pub signal_w: &'a [f32],
    /// Noise and jamming at each receiver.
    pub floor_w: &'a [f32],
    pub snr_per_watt: &'a [f32],
    pub hearings: &'a [Hearing],
}

/// In each lane, a pair that keeps silent.
#[derive(Clone, Copy)]
struct Silent<'a, S: Simd> {
    pairs: &'a Block<u32>,
    /// The share of its power that was on the victim's channel.
    shares: Floats<S>,
}

impl Received<'_> {
    /// A pair's reception on its channel under some interference, with or without some pairs at the listeners.
    #[inline(always)]
    fn reception<S: Simd>(
        &self,
        pair: usize,
        channel: usize,
        interference_w: Floats<S>,
        silent: Option<Silent<S>>,
    ) -> Reception<S> {
        let simd = interference_w.simd;
        let mut highest = splat(simd, 0.0);
        for hearing in self.hearings {
            let mut cover_w = splat(simd, hearing.cover_w[pair]);
            if let Some(Silent { pairs, shares }) = silent {
                let lost_w = load(simd, &gather(&hearing.heard_w, pairs)) * shares;
                cover_w = (cover_w - lost_w).max(hearing.floor_w[channel]);
            }
            highest = highest.max(splat(simd, hearing.heard_w[pair]) / cover_w);
        }
        Reception {
            sinr: splat(simd, self.signal_w[pair]) / (interference_w + self.floor_w[pair]),
            snr_per_watt: splat(simd, self.snr_per_watt[pair]),
            listener_sinr_db: if self.hearings.is_empty() { None } else { Some(decibels(highest)) },
        }
    }
}

/// Storage that is kept from slot to slot.
#[derive(Clone, Default)]
pub(crate) struct Effects {
    by_channel: Buckets,
    /// The share of each member's power that falls on the current channel.
    shares: Vec<Block>,
    /// The interference that each member causes the current victim.
    caused_w: Vec<Block>,
}

impl Effects {
    /// Each pair is the victim in turn. The lanes hold the members, which are the pairs that reach its channel, and
    /// in each lane that one is silent.
    #[inline(always)]
    pub fn find<S: Simd>(
        &mut self,
        simd: S,
        slot: &Slot,
        received: &Received,
        payoff: &impl Payoff,
        effect: &mut [f32],
    ) {
        let scene = slot.scene;
        self.by_channel.sort(scene.channel, scene.n_channels);
        effect.fill(0.0);
        let order = self.by_channel.order.blocks().as_flattened();
        for channel in 0..scene.n_channels {
            let victims = &order[self.by_channel.span(channel..channel + 1)];
            let span = self.by_channel.span(slot.leakage.near(channel, scene.n_channels));
            if victims.is_empty() || span.len() < 2 {
                continue;
            }
            let blocks = order[span.start..][..span.len().next_multiple_of(LANES)].as_chunks::<LANES>().0;
            self.caused_w.resize(blocks.len(), [0.0; LANES]);
            self.shares.resize(blocks.len(), [1.0; LANES]);
            if slot.leakage.reach() > 0 {
                for (shares, pairs) in self.shares.iter_mut().zip(blocks) {
                    let channels = load_words(simd, &gather(scene.channel, pairs));
                    *shares = slot.leakage.lanes(channels, Words::splat(simd, channel as u32)).to_array();
                }
            }
            let members = Members { pairs: &order[span], blocks, shares: &self.shares };
            for victim in victims.iter().map(|&victim| victim as usize) {
                let total_w = interfere(simd, slot, received, victim, members, &mut self.caused_w);
                let with_all = payoff.of(victim, received.reception(victim, channel, total_w, None));
                for (at, pairs) in members.pairs.chunks(LANES).enumerate() {
                    let rest_w = (total_w - load(simd, &self.caused_w[at])).max(0.0);
                    let silent = Silent { pairs: &blocks[at], shares: load(simd, &self.shares[at]) };
                    let without = payoff.of(victim, received.reception(victim, channel, rest_w, Some(silent)));
                    for (&pair, change) in pairs.iter().zip((with_all - without).as_array()) {
                        effect[pair as usize] += if pair as usize == victim { 0.0 } else { *change };
                    }
                }
            }
        }
    }
}

/// The pairs that reach one channel.
#[derive(Clone, Copy)]
struct Members<'a> {
    pairs: &'a [u32],
    /// The same, padded with other pairs to whole blocks.
    blocks: &'a [Block<u32>],
    /// The share of each one's power that falls on the channel.
    shares: &'a [Block],
}

/// Writes the power of each member at the victim's receiver, and gives the sum in every lane.
#[inline(always)]
fn interfere<S: Simd>(
    simd: S,
    slot: &Slot,
    received: &Received,
    victim: usize,
    members: Members,
    caused_w: &mut [Block],
) -> Floats<S> {
    let scene = slot.scene;
    let to = Points::splat(simd, scene.rx.get(victim));
    let hearer = scene.hearer_tags(Words::splat(simd, victim as u32));
    let mut total_w = splat(simd, 0.0);
    for (at, (pairs, caused_w)) in members.blocks.iter().zip(caused_w).enumerate() {
        let senders = load_words(simd, pairs);
        let from = scene.tx.gather(simd, pairs);
        let is_other =
            count_from(simd, at * LANES).simd_lt(members.pairs.len() as u32) & senders.simd_ne(victim as u32);
        let tag = slot.pair_tags(senders, load_words(simd, &gather(scene.channel, pairs))) + hearer;
        let gain = match slot.has_parts() {
            true => slot.gain::<_, true>(from, to, slot.level, tag) * load(simd, &members.shares[at]),
            false => slot.gain::<_, false>(from, to, slot.level, tag),
        };
        let is_heard = is_other & range_squared(from, to).simd_le(received.reach_squared);
        let power_w = is_heard.select(gain * load(simd, &gather(scene.power_w, pairs)), splat(simd, 0.0));
        *caused_w = power_w.to_array();
        total_w += power_w;
    }
    splat(simd, total_w.reduce_sum())
}
