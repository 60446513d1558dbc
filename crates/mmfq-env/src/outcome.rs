//! What each pair gained and risked in one slot.

use std::ops::Range;

use mmfq_channel::{Kernel, Reception};
use mmfq_simd::{Column, dispatch, prelude::*, share_out};
use serde::{Deserialize, Serialize};

use crate::reward::{Lanes, RewardLaw, SlotReward};
use crate::switching::Switching;
use crate::{Backlog, Packets, Scenario};

/// Blocks of pairs that are worth handing to another thread.
const GRAIN_BLOCKS: usize = 256;

/// The true result of a slot, with one value for each pair.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// Throughput − λ × risk, less any costs.
    pub reward: Column,
    /// The rate over the link's rate at full power, mean gain and noise alone. Lucky fading can lift it past 1.
    pub throughput: Column,
    /// The mean rate over the slot, of which retuning may take a share. With queues it counts the delivered packets.
    pub rate_bit_s: Column,
    /// 1 if the packet was decoded, or else 0.
    pub success: Column,
    /// From 0 to 1; 0 without listeners.
    pub risk: Column,
    /// The SINR at the listener that hears the pair best, if there are listeners; −370 dB for an idle pair.
    pub listener_sinr_db: Option<Column>,
    /// 1 if the pair changed channel for this slot, or else 0, if `reward.switch_cost` or `swarm.retune_share` is set.
    pub switched: Option<Column>,
    /// The other pairs' rewards less what they would have been had this pair kept silent, if [`crate::Needs::effect`].
    pub effect: Option<Column>,
    /// 1 if the pair sent, or 0 if it was idle, if `swarm.may_idle` is set or there are queues.
    pub sent: Option<Column>,
    /// 1 if the pair sent on a channel that an incumbent was using, or else 0, if there are incumbents.
    pub collided: Option<Column>,
    /// What became of the packets, if there are queues.
    pub packets: Option<Packets>,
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
            sent: scenario.can_idle().then(zeros),
            collided: (!scenario.incumbents.is_empty()).then(zeros),
            packets: scenario.traffic.has_queues().then(|| Packets::zeros(scenario.swarm.pairs)),
        }
    }

    /// Marks who sends, and who does so on an `occupied` channel.
    pub(crate) fn mark_senders(&mut self, power_w: &[f32], channels: &[u32], occupied: &[f32]) {
        if let Some(sent) = &mut self.sent {
            sent.iter_mut().zip(power_w).for_each(|(sent, &power_w)| *sent = f32::from(power_w > 0.0));
        }
        if let Some(collided) = &mut self.collided {
            for ((collided, &power_w), &channel) in collided.iter_mut().zip(power_w).zip(channels) {
                *collided = f32::from(power_w > 0.0) * occupied[channel as usize];
            }
        }
    }

    /// The reward of this outcome's slot, which began with `backlog` and was sent at `power_w`.
    pub(crate) fn slot_reward<'a>(
        &'a self,
        law: &'a RewardLaw,
        power_w: &'a Column,
        backlog: Option<&'a Backlog>,
    ) -> SlotReward<'a> {
        SlotReward {
            law,
            switched: self.switched.as_ref(),
            power_w,
            collided: self.collided.as_ref(),
            backlog_and_arrivals: backlog.zip(self.packets.as_ref().map(|packets| &packets.arrived)),
        }
    }

    /// Fills in the reward and its terms from the kernel's last slot, and from the switches, collisions and arrivals.
    pub(crate) fn record(&mut self, law: &RewardLaw, power_w: &Column, backlog: Option<&Backlog>, kernel: &Kernel) {
        let mut terms = self.terms().map(std::mem::take);
        let slot_reward = self.slot_reward(law, power_w, backlog);
        let columns = terms.each_mut().map(Column::blocks_mut);
        share_out(columns[0].len(), GRAIN_BLOCKS, columns, |blocks, columns| {
            dispatch!(simd => record_blocks(simd, slot_reward, kernel, blocks, columns));
        });
        self.terms().into_iter().zip(terms).for_each(|(place, term)| *place = term);
        if let (Some(copy), Some(sinr_db)) = (&mut self.listener_sinr_db, kernel.listener_sinr_db()) {
            copy.blocks_mut().copy_from_slice(sinr_db.blocks());
        }
    }

    fn terms(&mut self) -> [&mut Column; 5] {
        [&mut self.reward, &mut self.throughput, &mut self.rate_bit_s, &mut self.success, &mut self.risk]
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
