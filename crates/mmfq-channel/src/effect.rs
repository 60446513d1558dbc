//! What each pair's transmission did to the others on its channel.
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

impl Received<'_> {
    /// A pair's reception under some interference. `silent` names a channel, and in each lane a pair on it that the
    /// listeners do not hear.
    #[inline(always)]
    fn reception<S: Simd>(
        &self,
        pair: usize,
        interference_w: Floats<S>,
        silent: Option<(usize, &Block<u32>)>,
    ) -> Reception<S> {
        let simd = interference_w.simd;
        let mut highest = splat(simd, 0.0);
        for hearing in self.hearings {
            let mut cover_w = splat(simd, hearing.cover_w[pair]);
            if let Some((channel, pairs)) = silent {
                cover_w = (cover_w - load(simd, &gather(&hearing.heard_w, pairs))).max(hearing.floor_w[channel]);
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
    /// The interference that each pair on a channel causes the current victim.
    caused_w: Vec<Block>,
}

impl Effects {
    /// Each pair is the victim in turn. The lanes hold the others on its channel, and in each lane that one is silent.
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
            let span = self.by_channel.span(channel..channel + 1);
            if span.len() < 2 {
                continue;
            }
            let members = &order[span.clone()];
            let blocks = order[span.start..][..span.len().next_multiple_of(LANES)].as_chunks::<LANES>().0;
            self.caused_w.resize(blocks.len(), [0.0; LANES]);
            for victim in members.iter().map(|&victim| victim as usize) {
                let total_w = interfere(simd, slot, received, victim, blocks, members.len(), &mut self.caused_w);
                let with_all = payoff.of(victim, received.reception(victim, total_w, None));
                for ((pairs, caused_w), members) in blocks.iter().zip(&self.caused_w).zip(members.chunks(LANES)) {
                    let rest_w = (total_w - load(simd, caused_w)).max(0.0);
                    let without = payoff.of(victim, received.reception(victim, rest_w, Some((channel, pairs))));
                    for (&pair, change) in members.iter().zip((with_all - without).as_array()) {
                        effect[pair as usize] += if pair as usize == victim { 0.0 } else { *change };
                    }
                }
            }
        }
    }
}

/// Writes the power at the victim's receiver of each of the first `n_members` in `blocks`, and gives the sum in every
/// lane.
#[inline(always)]
fn interfere<S: Simd>(
    simd: S,
    slot: &Slot,
    received: &Received,
    victim: usize,
    blocks: &[Block<u32>],
    n_members: usize,
    caused_w: &mut [Block],
) -> Floats<S> {
    let scene = slot.scene;
    let to = Points::splat(simd, scene.rx.get(victim));
    let hearer = scene.hearer_tags(Words::splat(simd, victim as u32));
    let mut total_w = splat(simd, 0.0);
    for (at, (pairs, caused_w)) in blocks.iter().zip(caused_w).enumerate() {
        let senders = load_words(simd, pairs);
        let from = scene.tx.gather(simd, pairs);
        let is_other = count_from(simd, at * LANES).simd_lt(n_members as u32) & senders.simd_ne(victim as u32);
        let gain = slot.medium.link(from, to, slot.level).faded(scene.sender_tags(senders) + hearer);
        let is_heard = is_other & range_squared(from, to).simd_le(received.reach_squared);
        let power_w = is_heard.select(gain * load(simd, &gather(scene.power_w, pairs)), splat(simd, 0.0));
        *caused_w = power_w.to_array();
        total_w += power_w;
    }
    splat(simd, total_w.reduce_sum())
}
