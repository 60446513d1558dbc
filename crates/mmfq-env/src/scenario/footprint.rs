//! The memory of one world. A test holds these counts to what the allocator sees.

use mmfq_simd::LANES;

use super::jammer_settings::JammerKind;
use super::settings::ScenarioSettings;
use crate::{Footprint, Needs};

/// Flight, the kernel's sorted copies, the outcome, the observation, the actions and an evaluation's totals.
const BYTES_PER_PAIR: f64 = 600.0;
/// The lists of senders and receivers while a large swarm senses power.
const SENSING_BYTES_PER_PAIR: f64 = 400.0;
/// A thread's tallies for one block of receivers, and an evaluation's values for each channel.
const BYTES_PER_CHANNEL: f64 = 192.0;
/// A column keeps a little room to grow.
const SLACK: f64 = 1.1;
/// What a vector costs beyond its values.
const VECTOR_BYTES: f64 = 48.0;

impl ScenarioSettings {
    /// The most memory that one world holds while a policy with `needs` plays in it.
    ///
    /// `own_model_listens` is given if a user's own model stands in for the jammers' kinds.
    pub(super) fn footprint_with(&self, needs: Needs, own_model_listens: Option<bool>) -> Footprint {
        let jammers = &self.jammers;
        let sensing = &self.sensing;
        let pairs = self.swarm.pairs.next_multiple_of(LANES) as f64;
        let channels = self.spectrum.channels.next_multiple_of(LANES) as f64;
        let n_jammers = jammers.count as f64;

        let column = 4.0 * pairs + VECTOR_BYTES;
        let neighbour_counts = 2.0 * pairs * self.spectrum.channels.next_multiple_of(2 * LANES) as f64 + column;
        let n_planes = if needs.beacons { 3.0 } else { 1.0 };
        let sensed_power = if needs.sensed_power { 4.0 * n_planes * pairs * channels } else { 0.0 };
        let views_of_jamming = if sensing.has_own_views() { pairs * channels } else { 0.0 };
        let sensing_lists = if needs.sensed_power { SENSING_BYTES_PER_PAIR * pairs } else { 0.0 };
        // Growing the counts briefly takes a second copy.
        let of_pairs =
            BYTES_PER_PAIR * pairs + sensing_lists + SLACK * (2.0 * neighbour_counts + sensed_power + views_of_jamming);
        // A pair remembers each channel's age, jamming, neighbours and power, and lists the channels that it senses.
        let scan_bytes =
            |per_slot: usize| pairs * (5.0 * channels + 4.0 * channels.min(per_slot as f64)) + sensed_power;
        // Each sender that is no pair has shares of the channels for this slot and the next, and with leakage a third.
        let share_bytes = 4.0 * channels + 2.0 * VECTOR_BYTES;
        Footprint::default()
            .with("swarm.pairs", of_pairs + SLACK * sensing.channels_per_slot.map_or(0.0, scan_bytes))
            .with("traffic.queue_packets", pairs * self.queue_bytes())
            .with("incumbents", self.incumbents.len() as f64 * SLACK * 3.0 * share_bytes)
            .with("spectrum.channels", BYTES_PER_CHANNEL * channels)
            .with("episode.slots", 8.0 * self.episode.slots as f64)
            .with("listeners", self.listeners.len() as f64 * (2.0 * column + 20.0 * channels))
            .with("jammers.count", n_jammers * (column + 24.0 * channels + 1000.0))
            .and(self.footprint_of_hopping(own_model_listens))
            .with("sensing.risk_delay_slots", sensing.risk_delay_slots as f64 * column)
            .with(
                "sensing.jammer_distance_delay_slots",
                sensing.jammer_distance_delay_slots as f64 * n_jammers * column,
            )
            .with(
                "sensing.mean_action_delay_slots",
                sensing.mean_action_delay_slots as f64 * SLACK * (neighbour_counts + sensed_power),
            )
    }

    /// One pair's queue: its columns, and an entry for each slot whose packets can still be in it, with room to grow.
    fn queue_bytes(&self) -> f64 {
        let keys = &self.traffic;
        let n_batches = keys.queue_packets.min(keys.deadline_slots.unwrap_or(u32::MAX)).min(self.episode.slots as u32);
        if keys.has_queues() { 2.0 * VECTOR_BYTES + 8.0 * f64::from(n_batches.max(4).next_power_of_two()) } else { 0.0 }
    }

    /// What the jammers that listen have heard, and the cycles of those that follow a pattern.
    fn footprint_of_hopping(&self, own_model_listens: Option<bool>) -> Footprint {
        let n_channels = self.spectrum.channels;
        let bytes_per_slot_heard = 4.0 * n_channels.next_multiple_of(LANES) as f64 + VECTOR_BYTES;
        self.jammers.by_group().iter().enumerate().fold(Footprint::default(), |footprint, (group_idx, group)| {
            let listens = own_model_listens.unwrap_or(group.kind.listens());
            let slots_heard = if listens { group.count * group.delay_slots } else { 0 };
            let is_inherited = self.jammers.inherits(group_idx, "delay_slots");
            let delay_key = if is_inherited { "jammers.delay_slots" } else { "jammers.groups.N.delay_slots" };
            let draws_cycle = group.kind == JammerKind::Pattern && group.pattern_channels.is_empty();
            let hops_drawn = if draws_cycle { group.count * n_channels.div_ceil(group.width_channels) } else { 0 };
            footprint
                .with(delay_key, slots_heard as f64 * bytes_per_slot_heard)
                .with("jammers.count", 8.0 * hops_drawn as f64)
                .with("jammers.pattern_channels", 8.0 * group.pattern_channels.len() as f64)
        })
    }
}
