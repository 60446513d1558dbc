//! What each pair gained and risked in one slot.

use std::ops::Range;

use mmfq_channel::{Kernel, Rate, Risk};
use mmfq_simd::{Column, dispatch, prelude::*, share_out};
use serde::{Deserialize, Serialize};

use crate::Scenario;

const GRAIN_BLOCKS: usize = 256;

/// The true result of a slot, with one value for each pair.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// Throughput − λ × risk.
    pub reward: Column,
    /// The rate over the link's rate at full power, mean gain and noise alone. Lucky fading can lift it past 1.
    pub throughput: Column,
    /// The rate.
    pub rate_bit_s: Column,
    /// 1 if the packet was decoded, or else 0.
    pub success: Column,
    /// From 0 to 1; 0 without listeners.
    pub risk: Column,
    /// The SINR at the listener that hears the pair best, if there are listeners.
    pub listener_sinr_db: Option<Column>,
    /// The other pairs' rewards less what they would have been had this pair kept silent, if [`crate::Needs::effect`].
    pub effect: Option<Column>,
}

/// Turns SINRs into an [`Outcome`].
pub(crate) struct Scorer {
    pub rate: Rate,
    pub risk: Risk,
    bandwidth_hz: f32,
    pub covertness_weight: Column,
}

impl Outcome {
    pub(crate) fn new(scenario: &Scenario) -> Self {
        let zeros = || Column::zeros(scenario.swarm.pairs);
        let listener_sinr_db = (!scenario.listeners.is_empty()).then(zeros);
        Self {
            reward: zeros(),
            throughput: zeros(),
            rate_bit_s: zeros(),
            success: zeros(),
            risk: zeros(),
            listener_sinr_db,
            effect: None,
        }
    }
}

impl Scorer {
    pub fn new(scenario: &Scenario) -> Self {
        Self {
            rate: scenario.rate_law(),
            risk: scenario.risk_law(),
            bandwidth_hz: scenario.spectrum.bandwidth_hz as f32,
            covertness_weight: scenario.per_pair(|kind| kind.covertness_weight),
        }
    }

    pub fn score(&self, kernel: &Kernel, full_power_w: &Column, outcome: &mut Outcome) {
        let Outcome { reward, throughput, rate_bit_s, success, risk, listener_sinr_db, .. } = outcome;
        let columns = [reward, throughput, rate_bit_s, success, risk].map(Column::blocks_mut);
        share_out(columns[0].len(), GRAIN_BLOCKS, columns, |blocks, columns| {
            dispatch!(simd => self.score_blocks(simd, kernel, full_power_w, blocks, columns));
        });
        if let (Some(copy), Some(heard_db)) = (listener_sinr_db, kernel.listener_sinr_db()) {
            copy.blocks_mut().copy_from_slice(heard_db.blocks());
        }
    }

    #[inline(always)]
    fn score_blocks<S: Simd>(
        &self,
        simd: S,
        kernel: &Kernel,
        full_power_w: &Column,
        blocks: Range<usize>,
        out: [&mut [Block]; 5],
    ) {
        let [reward, throughput, rate_bit_s, success, risk] = out;
        let (zero, one) = (splat(simd, 0.0), splat(simd, 1.0));
        for (at, block) in blocks.enumerate() {
            let sinr = load(simd, &kernel.sinr().blocks()[block]);
            let best_snr =
                load(simd, &kernel.snr_per_watt().blocks()[block]) * load(simd, &full_power_w.blocks()[block]);
            let efficiency = self.rate.decoded(sinr);
            let share = efficiency / self.rate.capacity(best_snr);
            let exposure = match kernel.listener_sinr_db() {
                Some(heard_db) => self.risk.lanes(load(simd, &heard_db.blocks()[block])),
                None => zero,
            };
            reward[at] = (share - exposure * load(simd, &self.covertness_weight.blocks()[block])).to_array();
            (throughput[at], risk[at]) = (share.to_array(), exposure.to_array());
            rate_bit_s[at] = (efficiency * self.bandwidth_hz).to_array();
            success[at] = sinr.simd_ge(self.rate.threshold).select(one, zero).to_array();
        }
    }
}
