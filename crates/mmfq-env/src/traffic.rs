//! The pairs' queues: packets arrive, wait their turn, and are delivered or dropped.
//!
//! In a slot, a pair first sends its oldest packets. Those whose deadline has come are then dropped, and last the
//! slot's arrivals join the queue as far as there is room. So a pair sees its queue before it chooses, and a packet
//! waits at least one slot.

use std::collections::VecDeque;

use mmfq_keys::IdleKeys;
use mmfq_simd::Column;
use serde::{Deserialize, Serialize};

use crate::arrivals::{ArrivalLaw, Sources};
use crate::scenario::TrafficKind;
use crate::{ScenarioSettings, Stream};

/// What became of each pair's packets in one slot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Packets {
    /// Those that reached it, including any that found its queue full.
    pub arrived: Column,
    /// Those that got through.
    pub delivered: Column,
    /// Those that passed their deadline, or found the queue full.
    pub dropped: Column,
    /// The slots that the delivered ones had waited, summed.
    pub waited_slots: Column,
}

impl Packets {
    pub(crate) fn zeros(n_pairs: usize) -> Self {
        let zeros = || Column::zeros(n_pairs);
        Self { arrived: zeros(), delivered: zeros(), dropped: zeros(), waited_slots: zeros() }
    }
}

/// Each pair's queue between two slots.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Backlog {
    /// The packets in it.
    pub queued: Column,
    /// Those of them that are dropped unless the coming slot delivers them.
    pub due: Column,
}

impl Backlog {
    pub(crate) fn zeros(n_pairs: usize) -> Self {
        Self { queued: Column::zeros(n_pairs), due: Column::zeros(n_pairs) }
    }
}

/// The packets that reached one pair in one slot, and are still queued.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Batch {
    slot: u32,
    n_packets: u32,
}

/// All that changes in the traffic during an episode.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Traffic {
    sources: Sources,
    /// Each pair's batches, the oldest first.
    queues: Vec<VecDeque<Batch>>,
    pub backlog: Backlog,
    /// The backlog that the last slot began with.
    pub last_backlog: Backlog,
}

impl Traffic {
    /// An episode starts with empty queues.
    pub fn start(law: &ArrivalLaw, n_pairs: usize, rng: Stream) -> Self {
        Self {
            sources: Sources::start(law, n_pairs, rng),
            queues: vec![VecDeque::new(); n_pairs],
            backlog: Backlog::zeros(n_pairs),
            last_backlog: Backlog::zeros(n_pairs),
        }
    }

    /// Begins a slot, and draws its arrivals, on which the reward depends. The unscored opening slot has none.
    pub fn begin_slot(&mut self, law: &ArrivalLaw, slot: usize, arrived: &mut Column) {
        std::mem::swap(&mut self.backlog, &mut self.last_backlog);
        match slot {
            0 => arrived.fill(0.0),
            _ => self.sources.draw(law, arrived),
        }
    }

    /// Ends a slot in which the pairs delivered at `rate_bit_s`, and in which `packets.arrived` came.
    pub fn end_slot(&mut self, scenario: &ScenarioSettings, slot: usize, rate_bit_s: &[f32], packets: &mut Packets) {
        let keys = &scenario.traffic;
        let slot = slot as u32;
        let packets_per_bit_s = (scenario.episode.slot_s / keys.packet_bits as f64) as f32;
        let deadline_slots = keys.deadline_slots.unwrap_or(u32::MAX);
        let [arrived, delivered, dropped, waited_slots, queued, due] = [
            &mut packets.arrived,
            &mut packets.delivered,
            &mut packets.dropped,
            &mut packets.waited_slots,
            &mut self.backlog.queued,
            &mut self.backlog.due,
        ]
        .map(|column| &mut column[..rate_bit_s.len()]);
        let queued_before = &self.last_backlog.queued[..rate_bit_s.len()];
        for (pair, queue) in self.queues.iter_mut().enumerate() {
            // The reward has cut the rate to whole packets, so rounding gives their number back.
            let n_delivered = (rate_bit_s[pair] * packets_per_bit_s + 0.5) as u32;
            waited_slots[pair] = deliver(queue, n_delivered, slot) as f32;
            let expired = queue.pop_front_if(|oldest| slot - oldest.slot >= deadline_slots);
            let n_expired = expired.map_or(0, |batch| batch.n_packets);
            let n_left = queued_before[pair] as u32 - n_delivered - n_expired;
            let n_arrived = arrived[pair] as u32;
            let n_admitted = n_arrived.min(keys.queue_packets - n_left);
            if n_admitted > 0 {
                queue.push_back(Batch { slot, n_packets: n_admitted });
            }
            delivered[pair] = n_delivered as f32;
            dropped[pair] = (n_expired + n_arrived - n_admitted) as f32;
            queued[pair] = (n_left + n_admitted) as f32;
            let next_to_expire = queue.front().filter(|oldest| slot + 1 - oldest.slot >= deadline_slots);
            due[pair] = next_to_expire.map_or(0, |batch| batch.n_packets) as f32;
        }
    }
}

/// Takes the oldest packets off a queue, and gives the sum of the slots that they waited.
#[inline(always)]
fn deliver(queue: &mut VecDeque<Batch>, mut n_packets: u32, slot: u32) -> u64 {
    let mut waited_slots = 0;
    while n_packets > 0
        && let Some(oldest) = queue.front_mut()
    {
        let n_taken = n_packets.min(oldest.n_packets);
        waited_slots += u64::from(n_taken) * u64::from(slot - oldest.slot);
        n_packets -= n_taken;
        oldest.n_packets -= n_taken;
        queue.pop_front_if(|oldest| oldest.n_packets == 0);
    }
    waited_slots
}

/// The keys about traffic that have no effect.
pub(crate) fn add_idle_keys(scenario: &ScenarioSettings, idle: &mut IdleKeys) {
    if !scenario.traffic.has_queues() {
        let reason = "pairs always have more to send, and no queues; set `traffic.kind` to \"poisson\" or \"on-off\"";
        idle.all_but("traffic", &["traffic.kind"], reason);
        idle.all_but("reward.drop_cost", &[], reason);
    }
    idle.when(
        scenario.traffic.kind == TrafficKind::Poisson,
        ["traffic.on_slots", "traffic.off_slots"],
        "Poisson traffic never pauses; set `traffic.kind` to \"on-off\"",
    );
}
