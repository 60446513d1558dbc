//! Builds the observation from the true state, with the scenario's misses, delays and noise.

use std::collections::VecDeque;

use mmfq_channel::{Beacons, Kernel, NeighbourCounts, range_squared};
use mmfq_keys::IdleKeys;
use mmfq_simd::math::decibels;
use mmfq_simd::{Column, Points, dispatch, noise, prelude::*};
use nalgebra::Point3;
use rand::Rng;
use serde::{Deserialize, Serialize};

use crate::jamming::Jamming;
use crate::miscounting::Miscounting;
use crate::partial_sensing::Scan;
use crate::scenario::{NO_JAMMERS, NOBODY_LISTENS, SensingSettings};
use crate::swarm::Swarm;
use crate::{Backlog, Needs, Observation, Outcome, Scenario, Stream};

/// Hands values back some slots late. Until the episode is that old, it repeats the first.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Delay<T>(VecDeque<T>);

impl<T: Clone> Delay<T> {
    /// Takes in this slot's value, and leaves the delayed one in its place.
    fn pass(&mut self, value: &mut T, slots: usize, is_first: bool) {
        if is_first {
            self.0.clear();
            self.0.resize_with(slots, || value.clone());
        } else if let Some(oldest) = self.0.pop_front() {
            self.0.push_back(std::mem::replace(value, oldest));
        }
    }
}

/// The readings that are still on their way to the pairs.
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
    pub fading_key: u64,
    pub backlog: Option<&'a Backlog>,
    /// The channels that each pair gets to sense, if not all.
    pub scan: Option<&'a mut Scan>,
    pub miscounting: Option<&'a Miscounting>,
}

impl Sensors {
    /// Hidden parts are never written, so they keep the zeros that they started with.
    pub fn sense(&mut self, scenario: &Scenario, mut truth: Truth, rng: &mut Stream, observation: &mut Observation) {
        let keys = &scenario.sensing;
        let is_first = observation.slot == 0;
        recall_own_slot(&truth, observation);
        sense_jamming(scenario, truth.jamming, rng, observation);
        if let Some(scan) = &mut truth.scan {
            scan.recall_jamming(observation);
        }
        if !keys.risk_hidden {
            observation.risk.copy_from_slice(&truth.outcome.risk);
            add_noise(observation.risk.blocks_mut(), keys.risk_noise, 1.0, rng);
            self.risk.pass(&mut observation.risk, keys.risk_delay_slots, is_first);
        }
        if !keys.jammer_distance_hidden {
            for (jammer, distance_m) in truth.jamming.now.iter().zip(&mut observation.jammer_distance_m) {
                dispatch!(simd => measure_distances(simd, jammer.position, &truth.swarm.rx, distance_m));
                add_noise(distance_m.blocks_mut(), keys.jammer_distance_noise_m, f32::INFINITY, rng);
            }
            self.jammer_distance_m.pass(&mut observation.jammer_distance_m, keys.jammer_distance_delay_slots, is_first);
        }
        // The key is drawn even if nobody reads the counts, so that the later draws stay the same.
        let miscounting = truth.miscounting.map(|law| (law, rng.next_u64()));
        if truth.kernel.counts_neighbours() {
            std::mem::swap(&mut observation.neighbours, truth.kernel.neighbours_mut());
            if let Some((law, key)) = miscounting {
                law.apply(key, observation);
            }
            if let Some(scan) = truth.scan {
                scan.recall_neighbours(observation);
            }
            self.neighbours.pass(&mut observation.neighbours, keys.mean_action_delay_slots, is_first);
        }
    }

    /// The part of the observation that only some policies need, which follows [`Self::sense`]. It has a stream of its
    /// own, so that asking for it changes no other draw.
    pub fn sense_power(
        &mut self,
        scenario: &Scenario,
        needs: Needs,
        truth: Truth,
        rng: &mut Stream,
        observation: &mut Observation,
    ) {
        let (keys, swarm, plane_len) = (&scenario.sensing, truth.swarm, observation.plane_len());
        observation.own_snr_db.resize(observation.n_pairs());
        let snr_per_watt = truth.kernel.snr_per_watt();
        dispatch!(simd => own_snrs_db(simd, snr_per_watt, &swarm.full_power_w, &mut observation.own_snr_db));
        if keys.mean_action_hidden {
            return observation.sensed_power_db.resize(if needs.beacons { 3 } else { 1 } * plane_len);
        }
        let scene = swarm.scene(observation.n_channels(), &[], &[], 0);
        let planes = &mut observation.sensed_power_db;
        if needs.beacons {
            let least_snr = 10f32.powf(scenario.spectrum.decoding_threshold_db as f32 / 10.0);
            truth.kernel.sense_power_and_beacons(&scene, Beacons { reports: &observation.risk, least_snr }, planes);
            // The key follows from the slot's, so that hearing the beacons changes no draw either.
            let key = !truth.fading_key ^ observation.slot as u64;
            miscount_beacons(keys.mean_action_noise_pairs as f32, key, &mut planes[plane_len..2 * plane_len]);
        } else {
            truth.kernel.sense_power(&scene, planes);
        }
        add_noise(&mut planes.blocks_mut()[..plane_len / LANES], keys.sensed_power_noise_db, f32::INFINITY, rng);
        if let Some(scan) = truth.scan {
            scan.recall_power(observation);
        }
        self.sensed_power_db.pass(
            &mut observation.sensed_power_db,
            keys.mean_action_delay_slots,
            observation.slot == 0,
        );
    }

    /// Empties what [`Self::sense_power`] wrote, so that an episode without it never shows an earlier one's.
    pub fn forget_power(&mut self, observation: &mut Observation) {
        observation.sensed_power_db.resize(0);
        observation.own_snr_db.resize(0);
        self.sensed_power_db.0.clear();
    }
}

/// Copies what a pair knows of itself, which no fault of sensing touches.
fn recall_own_slot(truth: &Truth, observation: &mut Observation) {
    observation.channel.copy_from_slice(&truth.swarm.channel);
    observation.power_level.copy_from_slice(&truth.swarm.power_level);
    observation.success.copy_from_slice(&truth.outcome.success);
    observation.throughput.copy_from_slice(&truth.outcome.throughput);
    if let (Some(known), Some(sent)) = (&mut observation.sent, &truth.outcome.sent) {
        known.copy_from_slice(sent);
    }
    if let (Some(known), Some(backlog)) = (&mut observation.backlog, truth.backlog) {
        known.queued.copy_from_slice(&backlog.queued);
        known.due.copy_from_slice(&backlog.due);
    }
}

/// Writes each receiver's distance from a point, as no less than 1 m.
#[inline(always)]
fn measure_distances<S: Simd>(simd: S, from: Point3<f32>, receivers: &Points, distance_m: &mut Column) {
    for (block, distance_m) in distance_m.blocks_mut().iter_mut().enumerate() {
        *distance_m = range_squared(Points::splat(simd, from), receivers.load(simd, block)).max(1.0).sqrt().to_array();
    }
}

/// Writes each pair's mean SNR at full power.
#[inline(always)]
fn own_snrs_db<S: Simd>(simd: S, snr_per_watt: &Column, full_power_w: &Column, snr_db: &mut Column) {
    let inputs = snr_per_watt.blocks().iter().zip(full_power_w.blocks());
    for (snr_db, (snr_per_watt, power_w)) in snr_db.blocks_mut().iter_mut().zip(inputs) {
        *snr_db = decibels(load(simd, snr_per_watt) * load(simd, power_w)).to_array();
    }
}

/// Adds normal noise, and holds the values between 0 and `most`. Without noise, nothing is drawn from `rng`.
fn add_noise(values: &mut [Block], deviation: f64, most: f32, rng: &mut Stream) {
    if deviation > 0.0 {
        let key = rng.next_u64();
        dispatch!(simd => add_normals(simd, deviation as f32, most, key, values));
    }
}

#[inline(always)]
fn add_normals<S: Simd>(simd: S, deviation: f32, most: f32, key: u64, values: &mut [Block]) {
    for (block, values) in values.iter_mut().enumerate() {
        let (normal, _) = noise::normals(noise::bits(key, count_from(simd, block * LANES)));
        *values = normal.mul_add(deviation, load(simd, values)).max(0.0).min(most).to_array();
    }
}

/// `count ← round(count + deviation × N(0, 1))` for each count of beacons.
fn miscount_beacons(deviation: f32, key: u64, counts: &mut [f32]) {
    if deviation > 0.0 {
        dispatch!(simd => add_normals(simd, deviation, f32::INFINITY, key, counts.as_chunks_mut().0));
        counts.iter_mut().for_each(|count| *count = count.round());
    }
}

/// Marks the channels that are jammed, or used by an incumbent that is not hidden, in every view.
fn sense_jamming(scenario: &Scenario, jamming: &Jamming, rng: &mut Stream, observation: &mut Observation) {
    let keys = &scenario.sensing;
    let n_channels = observation.n_channels();
    let (truth, others) = observation.jammed.split_at_mut(n_channels.next_multiple_of(LANES));
    truth.fill(0);
    jamming.covered().for_each(|channel| truth[channel] = 1);
    let incumbents = scenario.incumbents.iter().zip(&jamming.now[scenario.jammers.count..]);
    for (_, incumbent) in incumbents.filter(|(keys, _)| !keys.hidden) {
        truth.iter_mut().zip(incumbent.share.iter()).for_each(|(flag, &share)| *flag |= u8::from(share > 0.0));
    }
    if keys.has_own_views() {
        others.chunks_exact_mut(truth.len()).for_each(|view| view.copy_from_slice(truth));
    }
    if keys.can_err() {
        let key = rng.next_u64();
        dispatch!(simd => misreport_jamming(simd, keys, n_channels, key, observation.jammed.blocks_mut()));
    }
}

/// Reports a jammed channel with chance `1 − miss_probability`, and a clear one with `false_alarm_probability`.
#[inline(always)]
fn misreport_jamming<S: Simd>(simd: S, keys: &SensingSettings, n_channels: usize, key: u64, views: &mut [Block<u8>]) {
    let n_blocks = n_channels.div_ceil(LANES);
    let chance_if_jammed = splat(simd, 1.0 - keys.miss_probability as f32);
    let chance_if_clear = splat(simd, keys.false_alarm_probability as f32);
    for (pair, view) in views.chunks_exact_mut(n_blocks).enumerate() {
        for (block, flags) in view.iter_mut().enumerate() {
            let is_jammed = load_words(simd, &flags.map(u32::from)).simd_ne(0);
            let draw = noise::uniform(noise::bits(key, count_from(simd, (pair * n_blocks + block) * LANES)));
            let is_in_band = count_from(simd, block * LANES).simd_lt(n_channels as u32);
            let is_reported = draw.simd_lt(is_jammed.select(chance_if_jammed, chance_if_clear)) & is_in_band;
            *flags = is_reported.select(Words::splat(simd, 1), Words::splat(simd, 0)).to_array().map(|flag| flag as u8);
        }
    }
}

/// The keys of `[sensing]` that have no effect.
pub(crate) fn add_idle_keys(scenario: &Scenario, idle: &mut IdleKeys) {
    let keys = &scenario.sensing;
    let has_no_jammers = scenario.jammers.count == 0;
    let of_distances = ["jammer_distance_hidden", "jammer_distance_delay_slots", "jammer_distance_noise_m"];
    idle.when(has_no_jammers, of_distances.map(|name| format!("sensing.{name}")), NO_JAMMERS);
    let senses_no_incumbent = scenario.incumbents.iter().all(|incumbent| incumbent.hidden);
    idle.when(has_no_jammers && senses_no_incumbent, ["sensing.miss_probability"], NO_JAMMERS);
    idle.when(
        scenario.listeners.is_empty() && keys.risk_noise == 0.0,
        ["sensing.risk_hidden", "sensing.risk_delay_slots"],
        NOBODY_LISTENS,
    );
    idle.when(
        keys.risk_hidden,
        ["sensing.risk_delay_slots", "sensing.risk_noise"],
        "`sensing.risk_hidden` hides the risk altogether",
    );
    idle.when(
        keys.jammer_distance_hidden,
        ["sensing.jammer_distance_delay_slots", "sensing.jammer_distance_noise_m"],
        "`sensing.jammer_distance_hidden` hides the distances altogether",
    );
    idle.when(
        keys.mean_action_hidden,
        ["sensing.mean_action_delay_slots", "sensing.mean_action_noise_pairs", "sensing.sensed_power_noise_db"],
        "`sensing.mean_action_hidden` hides the other pairs altogether",
    );
}
