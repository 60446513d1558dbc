//! The inputs of `cooperative`. All are sensed by the pair itself, and none depends on the size of the band or swarm.

use mmfq_env::Observation;
use mmfq_simd::math::{log2, sum};
use mmfq_simd::{Column, dispatch, prelude::*};

use crate::inputs::ActionInputs;

/// Sensing every other pair costs pairs² in each slot.
pub(crate) const MAX_PAIRS: usize = 20_000;
pub(crate) const N_PAIR_INPUTS: usize = 16;
pub(crate) const N_CHANNEL_INPUTS: usize = 8;
/// Levels in dB are divided by this.
const DB_UNIT: f32 = 20.0;
/// The weight of the newest slot in a smoothed value.
const SMOOTHING: f32 = 0.05;
/// Where the pair's own SNR is among its inputs.
const OWN_SNR: usize = 3;

/// What each pair remembers of its risk, since one slot's is mostly fading.
#[derive(Clone, Default)]
pub(crate) struct Memory {
    risk: Column,
    /// The log-odds of the risk, which still move where the risk itself is flat.
    odds: Column,
    /// The same two since the pair came to its channel, and the slots that it has spent there.
    risk_here: Column,
    odds_here: Column,
    slots_here: Column,
    channel: Column<u32>,
}

impl Memory {
    pub fn update(&mut self, seen: &Observation) {
        if seen.slot() == 0 || self.risk.len() != seen.n_pairs() {
            let zeros = || Column::zeros(seen.n_pairs());
            *self = Self {
                risk: zeros(),
                odds: zeros(),
                risk_here: zeros(),
                odds_here: zeros(),
                slots_here: zeros(),
                channel: seen.channels().clone(),
            };
        }
        dispatch!(simd => for (block, (risk, channel)) in seen.risks().blocks().iter().zip(seen.channels().blocks()).enumerate() {
            let (risk, one) = (load(simd, risk), splat(simd, 1.0));
            let odds = log2((risk + 1e-6) / (one - risk + 1e-6)) * 0.1;
            let has_stayed = load_words(simd, channel).simd_eq(load_words(simd, &self.channel.blocks()[block]));
            let slots_here = has_stayed.select(load(simd, &self.slots_here.blocks()[block]) + 1.0, one);
            (self.channel.blocks_mut()[block], self.slots_here.blocks_mut()[block]) = (*channel, slots_here.to_array());
            let (ever, here) = (splat(simd, SMOOTHING.max(1.0 / (seen.slot() + 1) as f32)), (one / slots_here).max(2.0 * SMOOTHING));
            for (column, now, weight) in [(&mut self.risk, risk, ever), (&mut self.odds, odds, ever), (&mut self.risk_here, risk, here), (&mut self.odds_here, odds, here)] {
                let before = load(simd, &column.blocks()[block]);
                column.blocks_mut()[block] = (now - before).mul_add(weight, before).to_array();
            }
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
            2.0 * self.risk_here[pair],
            self.odds_here[pair],
            self.slots_here[pair].recip(),
            3.0 * seen.neighbours().of(pair).iter().map(|&count| u32::from(count > 0)).sum::<u32>() as f32
                * per_channel
                - 1.0,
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
