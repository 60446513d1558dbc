//! The feature set `extended`: all of `sensing`, and what the optional parts of a scenario let a pair observe.
//!
//! It has the same inputs in every scenario, so that weights carry over. Those of a part that is off are constant.

use mmfq_env::{Observation, ScenarioSettings};
use mmfq_simd::math::log2;
use mmfq_simd::prelude::*;

use super::action_inputs::InputSink;

/// The inputs that it adds to those of `sensing`.
pub(super) const N_PAIR_INPUTS: usize = 6;
pub(super) const N_CHANNEL_INPUTS: usize = 2;
/// Where the flag that the last power level is silence lies among the pair's added inputs.
const MAY_IDLE: usize = 5;

/// What the inputs are measured against.
#[derive(Clone, Copy)]
pub(super) struct Scales {
    /// A slot's packets at the rate cap, or at 8 bit/s/Hz if that is less.
    packets_per_slot: f32,
    queue_packets: f32,
    may_idle: bool,
}

impl Scales {
    pub fn of(scenario: &ScenarioSettings) -> Self {
        let spectrum = &scenario.spectrum;
        let bits_per_slot = spectrum.rate_cap_bit_s_hz.min(8.0) * spectrum.bandwidth_hz * scenario.episode.slot_s;
        Self {
            packets_per_slot: (bits_per_slot / scenario.traffic.packet_bits as f64) as f32,
            queue_packets: scenario.traffic.queue_packets as f32,
            may_idle: scenario.swarm.may_idle,
        }
    }

    /// Writes a pair's added inputs, and how stale its reading of each channel is.
    #[inline(always)]
    pub fn describe<S: Simd>(
        &self,
        simd: S,
        observation: &Observation,
        pair: usize,
        of_pair: &mut [f32],
        staleness: &mut [f32],
    ) {
        let in_slots = |n_packets: f32| (n_packets / self.packets_per_slot).min(2.0);
        // A saturated pair has more than it can send, and loses none of it.
        let [queued_slots, due_slots, queue_share] = observation.backlog().map_or([2.0, 0.0, 0.0], |backlog| {
            [in_slots(backlog.queued[pair]), in_slots(backlog.due[pair]), backlog.queued[pair] / self.queue_packets]
        });
        of_pair.copy_from_slice(&[
            observation.throughputs()[pair].min(2.0),
            observation.sent().map_or(0.0, |sent| 1.0 - sent[pair]),
            queued_slots - 1.0,
            due_slots,
            queue_share,
            f32::from(self.may_idle),
        ]);
        // staleness = min(log₂(1 + age) / 4, 2), which tells ages apart up to 255 slots.
        let ages = observation.age_slots(pair).unwrap_or_default();
        staleness.iter_mut().zip(ages).for_each(|(staleness, &age)| *staleness = f32::from(age));
        for block in &mut staleness.as_chunks_mut::<LANES>().0[..ages.len().div_ceil(LANES)] {
            *block = (log2(load(simd, block) + 1.0) * 0.25).min(2.0).to_array();
        }
    }
}

/// Adds an action's inputs from number `first` on: how stale its channel's reading is, and whether it is silence.
#[inline(always)]
pub(super) fn of_actions<S: Simd>(
    of_pair: &[f32],
    staleness: Floats<S>,
    is_last_level: bool,
    first: usize,
    out: &mut impl InputSink<S>,
) {
    let is_silence = is_last_level && of_pair[MAY_IDLE] > 0.0;
    out.push(first, staleness.simd_gt(0.0).any_true(), staleness);
    out.push(first + 1, is_silence, splat(staleness.simd, f32::from(is_silence)));
}
