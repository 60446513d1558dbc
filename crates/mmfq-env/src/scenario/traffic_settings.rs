//! The keys of the pairs' traffic, with their defaults and their ranges.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

/// The longest mean spell of anything that goes on and off.
pub(super) const MAX_SPELL_SLOTS: f64 = 1e7;

/// `[traffic]`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct TrafficSettings {
    /// How packets arrive.
    #[default(TrafficKind::Saturated)]
    pub kind: TrafficKind,
    /// The mean rate at which packets reach one pair; for `on-off`, while it is on.
    #[default(400.0)]
    #[schemars(range(min = 1e-6, max = 1e9))]
    pub rate_packets_s: f64,
    /// The size of a packet.
    #[default(10_000)]
    #[schemars(range(min = 1, max = 1_000_000_000))]
    pub packet_bits: u64,
    /// The most packets that a pair can hold. More are dropped as they arrive.
    #[default(256)]
    #[schemars(range(min = 1, max = 100_000))]
    pub queue_packets: u32,
    /// The slots in which a packet may be sent before it is dropped; any number if not set.
    #[schemars(range(min = 1, max = 10_000_000))]
    pub deadline_slots: Option<u32>,
    /// The mean length of a spell with arrivals.
    #[default(20.0)]
    #[schemars(range(min = 1.0, max = MAX_SPELL_SLOTS))]
    pub on_slots: f64,
    /// The mean length of a spell without.
    #[default(20.0)]
    #[schemars(range(min = 1.0, max = MAX_SPELL_SLOTS))]
    pub off_slots: f64,
}

impl TrafficSettings {
    /// Whether pairs have queues, and so may run out of packets.
    pub fn has_queues(&self) -> bool {
        self.kind != TrafficKind::Saturated
    }
}

/// Ways for packets to arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TrafficKind {
    /// Every pair always has more to send.
    Saturated,
    /// A Poisson number in each slot.
    Poisson,
    /// The same in spells, with pauses between them.
    OnOff,
}
