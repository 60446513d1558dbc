//! What each pair's transmission did to the others on its channel, and on those that it leaks into.
//!
//! `effect(i) = Σ over j ≠ i of [payoff(j) − payoff(j, had i kept silent)]`, under the slot's own fading. This file
//! finds the SINRs of both cases, and the caller says what they are worth.

use std::ops::Range;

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

/// A block of the pairs that reach one channel, gathered once for all its victims.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Members {
    /// Other pairs fill the last block, and have no power here.
    pairs: Block<u32>,
    tags: Block<u32>,
    position: [Block; 3],
    /// The part of each one's power that falls on the channel.
    power_w: Block,
    /// The interference that each causes the current victim.
    caused_w: Block,
    /// The sum over the victims so far.
    effect: Block,
}

impl Received<'_> {
    /// A pair's reception on its channel under some interference. `lost_w` is what each listener no longer hears.
    #[inline(always)]
    fn reception<S: Simd>(
        &self,
        pair: usize,
        channel: usize,
        interference_w: Floats<S>,
        lost_w: Option<&[Block]>,
    ) -> Reception<S> {
        let simd = interference_w.simd;
        let mut highest = splat(simd, 0.0);
        for (listener_idx, hearing) in self.hearings.iter().enumerate() {
            let mut cover_w = splat(simd, hearing.cover_w[pair]);
            if let Some(lost_w) = lost_w {
                cover_w = (cover_w - load(simd, &lost_w[listener_idx])).max(hearing.floor_w[channel]);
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
    members: Vec<Members>,
    /// What each listener hears of the members on the current channel: (blocks of members, listeners).
    heard_w: Vec<Block>,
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
        let n_listeners = received.hearings.len();
        self.by_channel.sort(scene.channel, scene.n_channels);
        effect.fill(0.0);
        for channel in 0..scene.n_channels {
            let victims = self.by_channel.span(channel..channel + 1);
            let reaching = self.by_channel.span(slot.leakage.near(channel, scene.n_channels));
            if victims.is_empty() || reaching.len() < 2 {
                continue;
            }
            self.gather_members(simd, slot, received, channel, reaching.clone());
            for victim in self.by_channel.order[victims].iter().map(|&victim| victim as usize) {
                let total_w = interfere(simd, slot, received, victim, &mut self.members);
                let with_all = payoff.of(victim, received.reception(victim, channel, total_w, None));
                for (at, members) in self.members.iter_mut().enumerate() {
                    let rest_w = (total_w - load(simd, &members.caused_w)).max(0.0);
                    let lost_w = &self.heard_w[at * n_listeners..][..n_listeners];
                    let without = payoff.of(victim, received.reception(victim, channel, rest_w, Some(lost_w)));
                    let is_victim = load_words(simd, &members.pairs).simd_eq(victim as u32);
                    let change = is_victim.select(splat(simd, 0.0), with_all - without);
                    members.effect = (load(simd, &members.effect) + change).to_array();
                }
            }
            for (pairs, members) in self.by_channel.order[reaching].chunks(LANES).zip(&self.members) {
                pairs.iter().zip(&members.effect).for_each(|(&pair, change)| effect[pair as usize] += change);
            }
        }
    }

    /// `reaching` are the members' places in the order by channel.
    #[inline(always)]
    fn gather_members<S: Simd>(
        &mut self,
        simd: S,
        slot: &Slot,
        received: &Received,
        channel: usize,
        reaching: Range<usize>,
    ) {
        let scene = slot.scene;
        let order = &self.by_channel.order.blocks().as_flattened()[reaching.start..];
        self.members.clear();
        self.heard_w.clear();
        for (at, pairs) in order.as_chunks().0[..reaching.len().div_ceil(LANES)].iter().enumerate() {
            let senders = load_words(simd, pairs);
            let is_member = count_from(simd, at * LANES).simd_lt(reaching.len() as u32);
            let channels = load_words(simd, &gather(scene.channel, pairs));
            let shares = slot.leakage.lanes(channels, Words::splat(simd, channel as u32));
            let shares = is_member.select(shares, splat(simd, 0.0));
            self.members.push(Members {
                pairs: senders.to_array(),
                tags: slot.pair_tags(senders, channels).to_array(),
                position: [gather(&scene.tx.x, pairs), gather(&scene.tx.y, pairs), gather(&scene.tx.z, pairs)],
                power_w: (load(simd, &gather(scene.power_w, pairs)) * shares).to_array(),
                ..Members::default()
            });
            for hearing in received.hearings {
                self.heard_w.push((load(simd, &gather(&hearing.heard_w, pairs)) * shares).to_array());
            }
        }
    }
}

/// Writes the power of each member at the victim's receiver, and gives the sum in every lane.
#[inline(always)]
fn interfere<S: Simd>(simd: S, slot: &Slot, received: &Received, victim: usize, members: &mut [Members]) -> Floats<S> {
    let scene = slot.scene;
    let to = Points::splat(simd, scene.rx.get(victim));
    let hearer = scene.hearer_tags(Words::splat(simd, victim as u32));
    let mut total_w = splat(simd, 0.0);
    for Members { pairs, tags, position: [x, y, z], power_w, caused_w, .. } in members {
        let from = [load(simd, x), load(simd, y), load(simd, z)];
        let is_other = load_words(simd, pairs).simd_ne(victim as u32);
        let is_heard = is_other & range_squared(from, to).simd_le(received.reach_squared);
        *caused_w = [0.0; LANES];
        if is_heard.any_true() {
            let tag = load_words(simd, tags) + hearer;
            let gain = match slot.has_parts() {
                true => slot.gain::<_, true>(from, to, slot.level, tag),
                false => slot.gain::<_, false>(from, to, slot.level, tag),
            };
            *caused_w = is_heard.select(gain * load(simd, power_w), splat(simd, 0.0)).to_array();
            total_w += load(simd, caused_w);
        }
    }
    splat(simd, total_w.reduce_sum())
}
