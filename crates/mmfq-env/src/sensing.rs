//! Builds the observation from the true state, with the scenario's misses, delays and noise.

use std::collections::VecDeque;

use mmfq_channel::{Kernel, NeighbourCounts};
use mmfq_simd::fearless_simd::u16x32;
use mmfq_simd::math::decibels;
use mmfq_simd::{Column, Points, dispatch, noise, prelude::*};
use rand::Rng;
use serde::{Deserialize, Serialize};

use crate::jamming::Jamming;
use crate::scenario::SensingSettings;
use crate::swarm::Swarm;
use crate::{Observation, Outcome, Stream};

/// Hands values back some slots late. Until the episode is that old, it repeats the first.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Delay<T>(VecDeque<T>);

impl<T: Clone> Delay<T> {
    fn pass(&mut self, value: &mut T, slots: usize, is_first: bool) {
        if is_first {
            self.0.clear();
            self.0.resize_with(slots, || value.clone());
        } else if let Some(oldest) = self.0.pop_front() {
            self.0.push_back(std::mem::replace(value, oldest));
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Sensors {
    risk: Delay<Column>,
    jammer_distance_m: Delay<Vec<Column>>,
    neighbours: Delay<NeighbourCounts>,
    sensed_power_db: Delay<Column>,
}

/// The true state that is sensed.
pub(crate) struct Truth<'a> {
    pub swarm: &'a Swarm,
    pub jamming: &'a Jamming,
    pub outcome: &'a Outcome,
    pub kernel: &'a mut Kernel,
}

impl Sensors {
    /// Hidden parts are never written, so they keep the zeros that they started with.
    pub fn sense(&mut self, keys: &SensingSettings, truth: Truth, rng: &mut Stream, seen: &mut Observation) {
        let is_first = seen.slot == 0;
        seen.channel.copy_from_slice(&truth.swarm.channel);
        seen.power_level.copy_from_slice(&truth.swarm.power_level);
        seen.success.copy_from_slice(&truth.outcome.success);
        sense_jamming(keys, truth.jamming, rng, seen);
        if !keys.risk_hidden {
            seen.risk.copy_from_slice(&truth.outcome.risk);
            add_noise(&mut seen.risk, keys.risk_noise, 1.0, rng);
            self.risk.pass(&mut seen.risk, keys.risk_delay_slots, is_first);
        }
        if !keys.jammer_distance_hidden {
            for (jammer, distance_m) in truth.jamming.now.iter().zip(&mut seen.jammer_distance_m) {
                dispatch!(simd => for (block, distance_m) in distance_m.blocks_mut().iter_mut().enumerate() {
                    let (from, to) = (Points::splat(simd, jammer.position), truth.swarm.rx.load(simd, block));
                    *distance_m = mmfq_channel::range_squared(from, to).max(1.0).sqrt().to_array();
                });
                add_noise(distance_m, keys.jammer_distance_noise_m, f32::INFINITY, rng);
            }
            self.jammer_distance_m.pass(&mut seen.jammer_distance_m, keys.jammer_distance_delay_slots, is_first);
        }
        if !keys.mean_action_hidden {
            std::mem::swap(&mut seen.neighbours, truth.kernel.neighbours_mut());
            if keys.mean_action_noise_pairs > 0.0 {
                miscount(seen, keys.mean_action_noise_pairs as f32, rng.next_u64());
            }
            self.neighbours.pass(&mut seen.neighbours, keys.mean_action_delay_slots, is_first);
        }
    }

    /// The part of the observation that only some policies need. It has a stream of its own, so that asking for it
    /// changes no other draw.
    pub fn sense_power(&mut self, keys: &SensingSettings, truth: Truth, rng: &mut Stream, seen: &mut Observation) {
        let (swarm, n_channels) = (truth.swarm, seen.n_channels());
        seen.own_snr_db.resize(seen.n_pairs());
        let snrs = truth.kernel.snr_per_watt().blocks().iter().zip(swarm.full_power_w.blocks());
        dispatch!(simd => for (snr_db, (snr_per_watt, power_w)) in seen.own_snr_db.blocks_mut().iter_mut().zip(snrs) {
            *snr_db = decibels(load(simd, snr_per_watt) * load(simd, power_w)).to_array();
        });
        if keys.mean_action_hidden {
            return seen.sensed_power_db.resize(seen.n_pairs() * n_channels.next_multiple_of(LANES));
        }
        truth.kernel.sense_power(&swarm.scene(n_channels, &[], &[], 0), &mut seen.sensed_power_db);
        add_noise(&mut seen.sensed_power_db, keys.sensed_power_noise_db, f32::INFINITY, rng);
        self.sensed_power_db.pass(&mut seen.sensed_power_db, keys.mean_action_delay_slots, seen.slot == 0);
    }

    /// Empties what [`Self::sense_power`] wrote, so that an episode without it never shows an earlier one's.
    pub fn forget_power(&mut self, seen: &mut Observation) {
        seen.sensed_power_db.resize(0);
        seen.own_snr_db.resize(0);
        self.sensed_power_db.0.clear();
    }
}

/// Adds normal noise, and holds the values between 0 and `most`.
fn add_noise(values: &mut Column, deviation: f64, most: f32, rng: &mut Stream) {
    if deviation > 0.0 {
        let key = rng.next_u64();
        dispatch!(simd => for (block, values) in values.blocks_mut().iter_mut().enumerate() {
            let normal = noise::normals(noise::bits(key, count_from(simd, block * LANES))).0;
            *values = normal.mul_add(deviation as f32, load(simd, values)).max(0.0).min(most).to_array();
        });
    }
}

fn miscount(seen: &mut Observation, deviation: f32, key: u64) {
    let (n_channels, mut drawn) = (seen.n_channels() as u32, 0);
    dispatch!(simd => for pair in 0..seen.n_pairs() {
        for (at, two) in seen.neighbours.padded_mut(pair).as_chunks_mut::<{ 2 * LANES }>().0.iter_mut().enumerate() {
            let (counts, normals) = (u16x32::load_array_ref(simd, two).widen(), noise::normals(noise::bits(key, count_from(simd, drawn))));
            let mut noisy = [counts.0, counts.1];
            for (half, normal) in [normals.0, normals.1].iter().enumerate() {
                let count = to_words(normal.mul_add(deviation, to_floats(noisy[half]) + 0.5).max(0.0).min(65535.0));
                noisy[half] = count_from(simd, (2 * at + half) * LANES).simd_lt(n_channels).select(count, Words::splat(simd, 0));
            }
            noisy[0].narrow(noisy[1]).store_array(two);
            drawn += LANES;
        }
    });
}

fn sense_jamming(keys: &SensingSettings, jamming: &Jamming, rng: &mut Stream, seen: &mut Observation) {
    let n_channels = seen.n_channels();
    let (truth, others) = seen.jammed.split_at_mut(n_channels.next_multiple_of(LANES));
    truth.fill(0);
    jamming.covered().for_each(|channel| truth[channel] = 1);
    if keys.miss_probability == 0.0 && keys.false_alarm_probability == 0.0 {
        return;
    }
    others.chunks_exact_mut(truth.len()).for_each(|view| view.copy_from_slice(truth));
    let (key, n_blocks) = (rng.next_u64(), n_channels.div_ceil(LANES));
    let (if_jammed, if_clear) = (1.0 - keys.miss_probability as f32, keys.false_alarm_probability as f32);
    dispatch!(simd => for (pair, view) in seen.jammed.blocks_mut().chunks_exact_mut(n_blocks).enumerate() {
        for (block, flags) in view.iter_mut().enumerate() {
            let is_jammed = load_words(simd, &flags.map(u32::from)).simd_ne(0);
            let draw = noise::uniform(noise::bits(key, count_from(simd, (pair * n_blocks + block) * LANES)));
            let in_band = count_from(simd, block * LANES).simd_lt(n_channels as u32);
            let reported = draw.simd_lt(is_jammed.select(splat(simd, if_jammed), splat(simd, if_clear))) & in_band;
            *flags = reported.select(Words::splat(simd, 1), Words::splat(simd, 0)).to_array().map(|flag| flag as u8);
        }
    });
}
