//! What the pairs know when a slot ends.

use mmfq_channel::NeighbourCounts;
use mmfq_simd::{Column, prelude::*};
use serde::{Deserialize, Serialize};

use crate::{Action, Backlog, Scenario};

/// Every pair's own view of the last slot, after any faults of sensing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Observation {
    pub(crate) slot: usize,
    n_slots: usize,
    n_channels: usize,
    n_power_levels: usize,
    pub(crate) channel: Column<u32>,
    pub(crate) power_level: Column<u32>,
    pub(crate) success: Column,
    pub(crate) risk: Column,
    pub(crate) jammer_distance_m: Vec<Column>,
    /// Rows of whole blocks: one for each pair, or a single one that all pairs share.
    pub(crate) jammed: Column<u8>,
    pub(crate) neighbours: NeighbourCounts,
    /// A plane with a row of whole blocks for each pair; empty unless the policy needs the sensed power. If it needs the
    /// beacons too, their counts and their risks follow as two more planes.
    pub(crate) sensed_power_db: Column,
    /// Empty unless the policy needs the sensed power.
    pub(crate) own_snr_db: Column,
    covertness_weight: Column,
    pub(crate) throughput: Column,
    rows_hold_throughput: bool,
    pub(crate) sent: Option<Column>,
    pub(crate) backlog: Option<Backlog>,
    /// A row of whole blocks for each pair; empty unless sensing is partial.
    pub(crate) age_slots: Column<u16>,
}

/// The beacons that one pair heard, on each channel.
#[derive(Clone, Copy, Debug)]
pub struct Heard<'a> {
    /// How many there were.
    pub pairs: &'a [f32],
    /// The mean of the risks that they told, or 0.
    pub risk: &'a [f32],
}

impl Observation {
    /// The [age](Self::age_slots) of a channel that a pair has not sensed yet, and the most that any reaches.
    pub const NEVER_SENSED: u16 = u16::MAX;

    pub(crate) fn new(scenario: &Scenario) -> Self {
        let n_pairs = scenario.swarm.pairs;
        let n_channels = scenario.spectrum.channels;
        let sensing = &scenario.sensing;
        let n_views = if sensing.has_own_views() { n_pairs } else { 1 };
        let n_rows_of_ages = if sensing.channels_per_slot.is_some() { n_pairs } else { 0 };
        Self {
            slot: 0,
            n_slots: scenario.episode.slots,
            n_channels,
            n_power_levels: scenario.n_power_levels(),
            channel: Column::zeros(n_pairs),
            power_level: Column::zeros(n_pairs),
            success: Column::zeros(n_pairs),
            risk: Column::zeros(n_pairs),
            jammer_distance_m: vec![Column::zeros(n_pairs); scenario.jammers.count],
            jammed: Column::zeros(n_views * n_channels.next_multiple_of(LANES)),
            neighbours: NeighbourCounts::zeros(n_pairs, n_channels),
            sensed_power_db: Column::default(),
            own_snr_db: Column::default(),
            covertness_weight: scenario.per_pair(|kind| kind.covertness_weight),
            throughput: Column::zeros(n_pairs),
            rows_hold_throughput: scenario.rows_hold_throughput(),
            sent: scenario.can_idle().then(|| Column::zeros(n_pairs)),
            backlog: scenario.traffic.has_queues().then(|| Backlog::zeros(n_pairs)),
            age_slots: Column::zeros(n_rows_of_ages * n_channels.next_multiple_of(LANES)),
        }
    }

    /// Scored slots played so far in this episode; 0 at its start.
    #[inline]
    pub fn slot(&self) -> usize {
        self.slot
    }

    /// Whether the episode's time is up. That is truncation: the world itself has no end.
    #[inline]
    pub fn is_last(&self) -> bool {
        self.slot == self.n_slots
    }

    /// The number of pairs.
    #[inline]
    pub fn n_pairs(&self) -> usize {
        self.channel.len()
    }

    /// The number of channels.
    #[inline]
    pub fn n_channels(&self) -> usize {
        self.n_channels
    }

    /// The number of power levels; 1 without power control. With `swarm.may_idle` the last is silence.
    #[inline]
    pub fn n_power_levels(&self) -> usize {
        self.n_power_levels
    }

    /// What a pair last chose.
    #[inline]
    pub fn last_action(&self, pair: usize) -> Action {
        Action { channel: self.channel[pair] as usize, power_level: self.power_level[pair] as usize }
    }

    /// Each pair's last channel.
    #[inline]
    pub fn channels(&self) -> &Column<u32> {
        &self.channel
    }

    /// Each pair's last power level.
    #[inline]
    pub fn power_levels(&self) -> &Column<u32> {
        &self.power_level
    }

    /// Whether a pair's last packet was decoded.
    #[inline]
    pub fn succeeded(&self, pair: usize) -> bool {
        self.success[pair] > 0.0
    }

    /// For each pair, 1 if its last packet was decoded, or else 0.
    #[inline]
    pub fn successes(&self) -> &Column {
        &self.success
    }

    /// Whether a pair sent in the last slot and was not decoded. An idle pair neither succeeds nor fails.
    #[inline]
    pub fn failed(&self, pair: usize) -> bool {
        !self.succeeded(pair) && self.sent.as_ref().is_none_or(|sent| sent[pair] > 0.0)
    }

    /// For each pair, 1 if it sent in the last slot, or 0 if it was idle; absent where no pair ever is.
    #[inline]
    pub fn sent(&self) -> Option<&Column> {
        self.sent.as_ref()
    }

    /// Each pair's last throughput.
    #[inline]
    pub fn throughputs(&self) -> &Column {
        &self.throughput
    }

    /// Whether flat rows of this observation, such as Python's, hold the throughput.
    pub fn rows_hold_throughput(&self) -> bool {
        self.rows_hold_throughput
    }

    /// What each pair has to send in the coming slot; absent under saturated traffic.
    #[inline]
    pub fn backlog(&self) -> Option<&Backlog> {
        self.backlog.as_ref()
    }

    /// Whether a pair has anything to send in the coming slot.
    #[inline]
    pub fn has_packets(&self, pair: usize) -> bool {
        self.backlog.as_ref().is_none_or(|backlog| backlog.queued[pair] > 0.0)
    }

    /// For each channel, the slots since the pair sensed it; absent unless sensing is partial.
    ///
    /// The jamming, neighbours and power that it observes on a channel are that old, before any delay.
    #[inline]
    pub fn age_slots(&self, pair: usize) -> Option<&[u16]> {
        let start = pair * self.n_channels.next_multiple_of(LANES);
        self.age_slots.get(start..start + self.n_channels)
    }

    /// Each pair's last risk. That a pair knows this is the paper's assumption.
    #[inline]
    pub fn risks(&self) -> &Column {
        &self.risk
    }

    /// For each jammer, its distance from each pair's receiver.
    #[inline]
    pub fn jammer_distances_m(&self) -> &[Column] {
        &self.jammer_distance_m
    }

    /// Whether all pairs sense the same jamming, as they do without misses, false alarms and partial sensing.
    #[inline]
    pub fn is_jamming_common(&self) -> bool {
        self.jammed.len() < self.n_channels + LANES
    }

    /// For each channel, 1 if the pair sensed jamming or an incumbent as the slot ended, or else 0.
    #[inline]
    pub fn jammed(&self, pair: usize) -> &[u8] {
        &self.jammed_blocks(pair).as_flattened()[..self.n_channels]
    }

    /// [`Self::jammed`] as whole blocks, padded with zeros.
    #[inline]
    pub fn jammed_blocks(&self, pair: usize) -> &[Block<u8>] {
        let n_blocks = self.n_channels.div_ceil(LANES);
        &self.jammed.blocks()[if self.is_jamming_common() { 0 } else { pair * n_blocks }..][..n_blocks]
    }

    /// For each pair, how many of its neighbours used each channel.
    #[inline]
    pub fn neighbours(&self) -> &NeighbourCounts {
        &self.neighbours
    }

    /// For each channel, the mean power of all other pairs at a pair's receiver, without fading or jammers, in dB over
    /// the noise: 0 on a channel that nobody else used. It is hidden or delayed along with the mean action.
    ///
    /// # Panics
    ///
    /// Unless the episode began with [`crate::Needs::sensed_power`].
    #[inline]
    pub fn sensed_power_db(&self, pair: usize) -> &[f32] {
        &self.sensed_power_db[pair * self.n_channels.next_multiple_of(LANES)..][..self.n_channels]
    }

    /// What a pair heard of the others' beacons; absent unless the episode began with [`crate::Needs::beacons`].
    ///
    /// Each pair that sends tells the risk that it observes. That is heard wherever its mean power lies the decoding
    /// threshold over the noise, whoever else sends or jams. It is hidden, delayed and miscounted with the mean action.
    #[inline]
    pub fn heard(&self, pair: usize) -> Option<Heard<'_>> {
        let [pairs, risk] = self.heard_blocks(pair)?.map(|row| &row.as_flattened()[..self.n_channels]);
        Some(Heard { pairs, risk })
    }

    /// The two rows of [`Self::heard`] as whole blocks.
    #[inline]
    pub fn heard_blocks(&self, pair: usize) -> Option<[&[Block]; 2]> {
        let n_blocks = self.n_channels.div_ceil(LANES);
        let start = |plane: usize| plane * self.plane_len() / LANES + pair * n_blocks;
        let row = |plane: usize| self.sensed_power_db.blocks().get(start(plane)..start(plane) + n_blocks);
        Some([row(1)?, row(2)?])
    }

    /// The values in one plane of `sensed_power_db`.
    #[inline]
    pub(crate) fn plane_len(&self) -> usize {
        self.n_pairs().next_multiple_of(LANES) * self.n_channels.next_multiple_of(LANES)
    }

    /// Each pair's mean SNR on its own link at full power; empty without [`crate::Needs::sensed_power`].
    #[inline]
    pub fn own_snr_db(&self) -> &Column {
        &self.own_snr_db
    }

    /// Each pair's own λ.
    #[inline]
    pub fn covertness_weights(&self) -> &Column {
        &self.covertness_weight
    }

    /// The paper's mean action: the share of a pair's neighbours on each channel, or all zeros if it has none.
    #[inline]
    pub fn mean_action(&self, pair: usize) -> impl Iterator<Item = f32> {
        mean_action(self.neighbours.of(pair))
    }
}

/// Counts of neighbours over their sum, or all zeros if there are none.
#[inline]
pub fn mean_action(counts: &[u16]) -> impl Iterator<Item = f32> {
    let total = counts.iter().map(|&count| u32::from(count)).sum::<u32>().max(1) as f32;
    counts.iter().map(move |&count| f32::from(count) / total)
}
