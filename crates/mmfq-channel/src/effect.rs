//! What each pair's transmission did to the rewards of the others on its channel.

use mmfq_simd::math::decibels;
use mmfq_simd::{Points, prelude::*};

use crate::buckets::Buckets;
use crate::kernel::Slot;
use crate::listening::Hearing;
use crate::medium::range_squared;
use crate::{Rate, Risk};

/// How each pair's reward follows from its SINRs.
#[derive(Clone, Copy)]
pub struct Rewards<'a> {
    /// From SINR to rate.
    pub rate: &'a Rate,
    /// From the listener's SINR to risk.
    pub risk: &'a Risk,
    /// Each pair's full power, at which its throughput is normalised.
    pub full_power_w: &'a [f32],
    /// Each pair's λ.
    pub covertness_weight: &'a [f32],
}

/// The kernel's results for the slot.
pub(crate) struct Played<'a> {
    pub reach_squared: f32,
    pub signal_w: &'a [f32],
    pub floor_w: &'a [f32],
    pub snr_per_watt: &'a [f32],
    pub hearings: &'a [Hearing],
}

#[derive(Clone, Default)]
pub(crate) struct Effects {
    buckets: Buckets,
    /// The interference that each pair of a channel causes one of them.
    caused_w: Vec<Block>,
}

impl Effects {
    /// For each victim, the lanes hold the others on its channel, each taken away in turn under the slot's own fading.
    #[inline(always)]
    pub fn find<S: Simd>(&mut self, simd: S, slot: &Slot, played: &Played, rewards: &Rewards, effect: &mut [f32]) {
        let (scene, zero) = (slot.scene, splat(simd, 0.0));
        self.buckets.sort(scene.channel, scene.n_channels);
        effect.fill(0.0);
        let order = self.buckets.order.blocks().as_flattened();
        for span in
            (0..scene.n_channels).map(|channel| self.buckets.span(channel..channel + 1)).filter(|span| span.len() > 1)
        {
            let blocks = order[span.start..][..span.len().next_multiple_of(LANES)].as_chunks::<LANES>().0;
            self.caused_w.resize(blocks.len(), [0.0; LANES]);
            for victim in order[span.clone()].iter().map(|&victim| victim as usize) {
                let (to, hearer) =
                    (Points::splat(simd, scene.rx.get(victim)), scene.hearer_tags(Words::splat(simd, victim as u32)));
                let mut total_w = zero;
                for (at, (pairs, caused_w)) in blocks.iter().zip(&mut self.caused_w).enumerate() {
                    let (senders, from) = (load_words(simd, pairs), scene.tx.gather(simd, pairs));
                    let is_other =
                        count_from(simd, at * LANES).simd_lt(span.len() as u32) & senders.simd_ne(victim as u32);
                    let gain = slot.medium.link(from, to, slot.level).faded(scene.sender_tags(senders) + hearer);
                    let is_heard = is_other & range_squared(from, to).simd_le(played.reach_squared);
                    let power_w = is_heard.select(gain * load(simd, &gather(scene.power_w, pairs)), zero);
                    (*caused_w, total_w) = (power_w.to_array(), total_w + power_w);
                }
                let total_w = splat(simd, total_w.reduce_sum());
                let with_all = reward(played, rewards, victim, total_w, None);
                for ((pairs, caused_w), members) in
                    blocks.iter().zip(&self.caused_w).zip(order[span.clone()].chunks(LANES))
                {
                    let without = reward(
                        played,
                        rewards,
                        victim,
                        (total_w - load(simd, caused_w)).max(0.0),
                        Some((pairs, scene.channel[victim])),
                    );
                    for (&pair, change) in members.iter().zip((with_all - without).as_array()) {
                        effect[pair as usize] += if pair as usize == victim { 0.0 } else { *change };
                    }
                }
            }
        }
    }
}

/// A pair's reward under some interference, with one pair of its channel silent in each lane if `silent` says so.
#[inline(always)]
fn reward<S: Simd>(
    played: &Played,
    rewards: &Rewards,
    pair: usize,
    interference_w: Floats<S>,
    silent: Option<(&Block<u32>, u32)>,
) -> Floats<S> {
    let simd = interference_w.simd;
    let best_rate = rewards.rate.capacity(splat(simd, played.snr_per_watt[pair] * rewards.full_power_w[pair]));
    let throughput =
        rewards.rate.decoded(splat(simd, played.signal_w[pair]) / (interference_w + played.floor_w[pair])) / best_rate;
    let mut worst = splat(simd, 0.0);
    for hearing in played.hearings {
        let mut cover_w = splat(simd, hearing.cover_w[pair]);
        if let Some((pairs, channel)) = silent {
            cover_w = (cover_w - load(simd, &gather(&hearing.heard_w, pairs))).max(hearing.floor_w[channel as usize]);
        }
        worst = worst.max(splat(simd, hearing.heard_w[pair]) / cover_w);
    }
    throughput - rewards.risk.lanes(decibels(worst)) * rewards.covertness_weight[pair]
}
