//! The inputs of `cooperative`. All are sensed by the pair itself, and none depends on the size of the band or swarm.

use mmfq_env::Observation;
use mmfq_simd::math::{log2, sum};
use mmfq_simd::{Column, dispatch, prelude::*};

use crate::inputs::ActionInputs;

/// Sensing every other pair costs pairs² in each slot.
pub(crate) const MAX_PAIRS: usize = 20_000;
pub(crate) const N_PAIR_INPUTS: usize = 12;
pub(crate) const N_CHANNEL_INPUTS: usize = 8;
/// Levels in dB are divided by this.
const DB_UNIT: f32 = 20.0;
/// The weight of the newest slot in a smoothed value.
const SMOOTHING: f32 = 0.15;
/// Where the pair's own SNR is among its inputs.
const OWN_SNR: usize = 3;

/// What each pair remembers of its risk, since one slot's is mostly fading.
#[derive(Clone, Default)]
pub(crate) struct Memory {
    risk: Column,
    /// The log-odds of the risk, which still move where the risk itself is flat.
    odds: Column,
}

impl Memory {
    pub fn update(&mut self, seen: &Observation) {
        self.risk.resize(seen.n_pairs());
        self.odds.resize(seen.n_pairs());
        let weight = SMOOTHING.max(1.0 / (seen.slot() + 1) as f32);
        let smoothed = self.risk.blocks_mut().iter_mut().zip(self.odds.blocks_mut());
        dispatch!(simd => for ((risk, odds), now) in smoothed.zip(seen.risks().blocks()) {
            let now = load(simd, now);
            let now_odds = log2((now + 1e-6) / (splat(simd, 1.0) - now + 1e-6)) * 0.1;
            *risk = now.mul_add(weight, load(simd, risk) * (1.0 - weight)).to_array();
            *odds = now_odds.mul_add(weight, load(simd, odds) * (1.0 - weight)).to_array();
        });
    }

    /// Completes a pair's inputs after the three that all learners have, and writes its sensed power on each channel.
    #[inline(always)]
    pub fn describe<S: Simd>(&self, simd: S, seen: &Observation, pair: usize, of_pair: &mut [f32], sensed: &mut [f32]) {
        let sensed_db = seen.sensed_power_db(pair);
        sensed.iter_mut().zip(sensed_db).for_each(|(sensed, db)| *sensed = db / DB_UNIT);
        let per_channel = 1.0 / sensed_db.len() as f32;
        let empty_share = sensed_db.iter().map(|&db| u32::from(db == 0.0)).sum::<u32>() as f32 * per_channel;
        let (own_snr, on_own) = (seen.own_snr_db()[pair] / DB_UNIT, sensed[seen.last_action(pair).channel]);
        let nearest_jammer_m =
            seen.jammer_distances_m().iter().map(|distances_m| distances_m[pair]).fold(f32::INFINITY, f32::min);
        let jammed_share = seen.jammed(pair).iter().map(|&flag| u32::from(flag)).sum::<u32>() as f32 * per_channel;
        of_pair[OWN_SNR..].copy_from_slice(&[
            own_snr - 3.0,
            (own_snr - on_own - 1.0).clamp(-1.5, 1.5),
            2.0 * self.risk[pair],
            self.odds[pair],
            empty_share,
            own_snr - sum(simd, sensed) as f32 * per_channel / (1.0 - empty_share).max(0.01) - 1.0,
            100.0 / (100.0 + nearest_jammer_m),
            2.0 * jammed_share,
            seen.covertness_weights()[pair].min(4.0),
        ]);
    }
}

/// Adds the inputs that follow the four which all channel-wise networks have.
#[inline(always)]
pub(crate) fn of_channels<S: Simd>(of_pair: &[f32], flags: u32, sensed: Floats<S>, out: &mut ActionInputs) {
    let simd = sensed.simd;
    out.push_flags(simd, 4, flags);
    out.push_flags(simd, 5, flags >> 16);
    out.push(6, true, (splat(simd, of_pair[OWN_SNR] + 2.0) - sensed).max(-1.5).min(1.5) * 2.0);
    out.push_flags(simd, 7, sensed.simd_eq(0.0).to_bitmask() as u32);
}
