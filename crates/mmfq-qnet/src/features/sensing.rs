//! The feature set `sensing`. A pair senses all of it itself, and none of it depends on the size of the band or swarm.

use mmfq_env::Observation;
use mmfq_simd::math::{log2, sum};
use mmfq_simd::{Column, dispatch, prelude::*};

use super::action_inputs::InputSink;

/// Unless the swarm is level, sensing every other pair costs pairs² in each slot.
pub(crate) const MAX_SENSING_PAIRS: usize = 20_000;
pub(super) const N_PAIR_INPUTS: usize = 16;
pub(super) const N_CHANNEL_INPUTS: usize = 8;
/// Levels in dB are divided by this.
const DB_UNIT: f32 = 20.0;
/// The weight of the newest slot in a smoothed value.
const SMOOTHING: f32 = 0.05;
/// Where the pair's own SNR is among its inputs.
const OWN_SNR: usize = 3;

/// What each pair remembers of its risk, since one slot's is mostly fading.
#[derive(Clone, Default)]
pub(super) struct RiskMemory {
    /// The risk, smoothed over the episode.
    risk: Column,
    /// Its log-odds, smoothed likewise. They still move where the risk itself is flat.
    odds: Column,
    /// The risk, smoothed over the pair's stay on its channel.
    risk_here: Column,
    /// The log-odds over that stay.
    odds_here: Column,
    /// The length of that stay.
    slots_here: Column,
    channel: Column<u32>,
}

impl RiskMemory {
    /// Its six columns, and the learner's few numbers for each pair.
    pub const BYTES_PER_PAIR: usize = 64;

    pub fn update(&mut self, observation: &Observation, is_first: bool) {
        if is_first {
            let zeros = || Column::zeros(observation.n_pairs());
            *self = Self {
                risk: zeros(),
                odds: zeros(),
                risk_here: zeros(),
                odds_here: zeros(),
                slots_here: zeros(),
                channel: observation.channels().clone(),
            };
        }
        dispatch!(simd => for block in 0..observation.risks().blocks().len() {
            self.update_block(simd, observation, block);
        });
    }

    /// m ← m + w (x − m), where w is that of a plain mean until it has fallen to the smoothing.
    #[inline(always)]
    fn update_block<S: Simd>(&mut self, simd: S, observation: &Observation, block: usize) {
        let one = splat(simd, 1.0);
        let risk = load(simd, &observation.risks().blocks()[block]);
        let odds = log2((risk + 1e-6) / (one - risk + 1e-6)) * 0.1;
        let channel = observation.channels().blocks()[block];
        let has_stayed = load_words(simd, &channel).simd_eq(load_words(simd, &self.channel.blocks()[block]));
        let slots_here = has_stayed.select(load(simd, &self.slots_here.blocks()[block]) + 1.0, one);
        self.channel.blocks_mut()[block] = channel;
        self.slots_here.blocks_mut()[block] = slots_here.to_array();

        let over_episode = splat(simd, SMOOTHING.max(1.0 / (observation.slot() + 1) as f32));
        let over_stay = (one / slots_here).max(2.0 * SMOOTHING);
        for (column, now, weight) in [
            (&mut self.risk, risk, over_episode),
            (&mut self.odds, odds, over_episode),
            (&mut self.risk_here, risk, over_stay),
            (&mut self.odds_here, odds, over_stay),
        ] {
            let before = load(simd, &column.blocks()[block]);
            column.blocks_mut()[block] = (now - before).mul_add(weight, before).to_array();
        }
    }

    /// Completes a pair's inputs after the three that all built-in sets have, and writes its sensed power on each
    /// channel. The constants only centre each input and bring it to a size of about 1.
    #[inline(always)]
    pub fn describe<S: Simd>(
        &self,
        simd: S,
        observation: &Observation,
        pair: usize,
        hears_neighbours: bool,
        of_pair: &mut [f32],
        sensed: &mut [f32],
    ) {
        let sensed_db = observation.sensed_power_db(pair);
        sensed.iter_mut().zip(sensed_db).for_each(|(sensed, db)| *sensed = db / DB_UNIT);
        let per_channel = 1.0 / sensed_db.len() as f32;
        let empty_share = sensed_db.iter().map(|&db| u32::from(db == 0.0)).sum::<u32>() as f32 * per_channel;
        let jammed_share =
            observation.jammed(pair).iter().map(|&flag| u32::from(flag)).sum::<u32>() as f32 * per_channel;
        let n_with_neighbours =
            observation.neighbours().of(pair).iter().map(|&count| u32::from(count > 0)).sum::<u32>();
        let own_snr = observation.own_snr_db()[pair] / DB_UNIT;
        let on_own_channel = sensed[observation.last_action(pair).channel];
        let on_a_used_channel = sum(simd, sensed) as f32 * per_channel / (1.0 - empty_share).max(0.01);
        let distances_m = observation.jammer_distances_m().iter().map(|distances_m| distances_m[pair]);
        let nearest_jammer_m = distances_m.fold(f32::INFINITY, f32::min);
        of_pair[OWN_SNR..].copy_from_slice(&[
            own_snr - 3.0,
            (own_snr - on_own_channel - 1.0).clamp(-1.5, 1.5),
            2.0 * self.risk[pair],
            self.odds[pair],
            2.0 * self.risk_here[pair],
            self.odds_here[pair],
            self.slots_here[pair].recip(),
            3.0 * (n_with_neighbours * u32::from(hears_neighbours)) as f32 * per_channel - 1.0,
            empty_share,
            own_snr - on_a_used_channel - 1.0,
            100.0 / (100.0 + nearest_jammer_m),
            2.0 * jammed_share,
            observation.covertness_weights()[pair].min(4.0),
        ]);
    }
}

/// Adds a channel's inputs after the four that it shares with `paper`: whether it has neighbours, whether a jammer is
/// due there, its SIR over 20 dB, and whether it is empty.
#[inline(always)]
pub(super) fn of_channels<S: Simd>(of_pair: &[f32], flags: u32, sensed: Floats<S>, out: &mut impl InputSink<S>) {
    let simd = sensed.simd;
    out.push_flags(simd, 4, flags);
    out.push_flags(simd, 5, flags >> 16);
    out.push(6, true, (splat(simd, of_pair[OWN_SNR] + 2.0) - sensed).max(-1.5).min(1.5) * 2.0);
    out.push_flags(simd, 7, sensed.simd_eq(0.0).to_bitmask() as u32);
}
