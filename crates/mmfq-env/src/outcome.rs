//! What each pair gained and risked in one slot.

use std::ops::Range;

use mmfq_channel::{Kernel, Reception};
use mmfq_simd::{Column, dispatch, prelude::*, share_out};
use serde::{Deserialize, Serialize};

use crate::Scenario;
use crate::reward::{Lanes, RewardLaw, SlotReward};
use crate::switching::Switching;

/// Blocks of pairs that are worth handing to another thread.
const GRAIN_BLOCKS: usize = 256;

/// The true result of a slot, with one value for each pair.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// Throughput − λ × risk, less any costs of switching and energy.
    pub reward: Column,
    /// The rate over the link's rate at full power, mean gain and noise alone. Lucky fading can lift it past 1.
    pub throughput: Column,
    /// The mean rate over the slot, of which retuning may take a share.
    pub rate_bit_s: Column,
    /// 1 if the packet was decoded, or else 0.
    pub success: Column,
    /// From 0 to 1; 0 without listeners.
    pub risk: Column,
    /// The SINR at the listener that hears the pair best, if there are listeners.
    pub listener_sinr_db: Option<Column>,
    /// 1 if the pair changed channel for this slot, or else 0, if `reward.switch_cost` or `swarm.retune_share` is set.
    pub switched: Option<Column>,
    /// The other pairs' rewards less what they would have been had this pair kept silent, if [`crate::Needs::effect`].
    pub effect: Option<Column>,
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
            switched: Switching::of(scenario).map(|_| zeros()),
            effect: None,
        }
    }

    /// Fills in all but the switches, which it reads, and the effect. The kernel's last slot was sent at `power_w`.
    pub(crate) fn record(&mut self, law: &RewardLaw, power_w: &Column, kernel: &Kernel) {
        let Self { reward, throughput, rate_bit_s, success, risk, listener_sinr_db, switched, .. } = self;
        let slot_reward = SlotReward { law, switched: switched.as_ref(), power_w };
        let columns = [reward, throughput, rate_bit_s, success, risk].map(Column::blocks_mut);
        share_out(columns[0].len(), GRAIN_BLOCKS, columns, |blocks, columns| {
            dispatch!(simd => record_blocks(simd, slot_reward, kernel, blocks, columns));
        });
        if let (Some(copy), Some(sinr_db)) = (listener_sinr_db, kernel.listener_sinr_db()) {
            copy.blocks_mut().copy_from_slice(sinr_db.blocks());
        }
    }
}

#[inline(always)]
#[allow(clippy::manual_map, reason = "a closure may miss the kernel's instruction set")]
fn record_blocks<S: Simd>(
    simd: S,
    slot_reward: SlotReward,
    kernel: &Kernel,
    blocks: Range<usize>,
    columns: [&mut [Block]; 5],
) {
    let [reward, throughput, rate_bit_s, success, risk] = columns;
    for (at, lanes) in blocks.map(Lanes::Block).enumerate() {
        let reception = Reception {
            sinr: lanes.read(simd, kernel.sinr()),
            snr_per_watt: lanes.read(simd, kernel.snr_per_watt()),
            listener_sinr_db: match kernel.listener_sinr_db() {
                Some(sinr_db) => Some(lanes.read(simd, sinr_db)),
                None => None,
            },
        };
        let terms = slot_reward.of_reception(lanes, reception);
        reward[at] = terms.reward.to_array();
        throughput[at] = terms.throughput.to_array();
        rate_bit_s[at] = terms.rate_bit_s.to_array();
        success[at] = terms.success.to_array();
        risk[at] = terms.risk.to_array();
    }
}
