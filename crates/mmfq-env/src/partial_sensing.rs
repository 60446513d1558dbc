//! Pairs that sense only a few channels in each slot, and remember the rest.

use mmfq_simd::{Column, dispatch, prelude::*};
use serde::{Deserialize, Serialize};

use crate::{Observation, ScenarioSettings};

/// Each pair senses its own channel, and the next few others in a round of the band that it never breaks off.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Scan {
    n_channels: usize,
    per_slot: usize,
    /// The other channel that each pair sensed last.
    cursors: Vec<u32>,
    /// The channels that are sensed in this slot: (pairs, channels for each slot).
    sensed: Vec<u32>,
    /// The last readings, in rows of whole blocks. A channel that has not been sensed yet reads as empty.
    jammed: Column<u8>,
    neighbours: Column<u16>,
    power_db: Column,
}

impl Scan {
    /// Nothing if pairs sense the whole band. A round starts at the pair's opening channel, so pairs are out of step.
    pub fn start(scenario: &ScenarioSettings, opening_channels: &[u32], observation: &mut Observation) -> Option<Self> {
        let n_channels = scenario.spectrum.channels;
        let per_slot = scenario.sensing.channels_per_slot?.min(n_channels);
        let n_cells = opening_channels.len() * n_channels.next_multiple_of(LANES);
        observation.age_slots.fill(Observation::NEVER_SENSED);
        Some(Self {
            n_channels,
            per_slot,
            cursors: opening_channels.to_vec(),
            sensed: vec![0; opening_channels.len() * per_slot],
            jammed: Column::zeros(n_cells),
            neighbours: Column::zeros(n_cells),
            power_db: Column::default(),
        })
    }

    fn row_len(&self) -> usize {
        self.n_channels.next_multiple_of(LANES)
    }

    /// Picks this slot's channels for pairs that are on `own_channels`, and ages the readings of all others.
    pub fn advance(&mut self, own_channels: &[u32], age_slots: &mut [u16]) {
        dispatch!(_simd => age_slots.iter_mut().for_each(|age| *age = age.saturating_add(1)));
        let last_channel = self.n_channels as u32 - 1;
        let after = |channel: u32| if channel == last_channel { 0 } else { channel + 1 };
        let ages = age_slots.chunks_exact_mut(self.row_len());
        let pairs = self.sensed.chunks_exact_mut(self.per_slot).zip(&mut self.cursors).zip(own_channels).zip(ages);
        for (((sensed, cursor), &own), ages) in pairs {
            sensed[0] = own;
            for channel in &mut sensed[1..] {
                let next = after(*cursor);
                *cursor = if next == own { after(next) } else { next };
                *channel = *cursor;
            }
            sensed.iter().for_each(|&channel| ages[channel as usize] = 0);
        }
    }

    /// Of an observation's fresh jamming, leaves only what the pairs sensed, and their last readings for the rest.
    pub fn recall_jamming(&mut self, observation: &mut Observation) {
        recall_all(&self.sensed, self.per_slot, &mut observation.jammed, &mut self.jammed);
    }

    /// Likewise for the neighbour counts, whose rows are in no fixed order.
    pub fn recall_neighbours(&mut self, observation: &mut Observation) {
        let row_len = self.row_len();
        let rows = self.sensed.chunks_exact(self.per_slot).zip(self.neighbours.chunks_exact_mut(row_len));
        for (pair, (sensed, memory)) in rows.enumerate() {
            let fresh = &mut observation.neighbours.padded_mut(pair)[..row_len];
            note(sensed, fresh, memory);
            fresh.copy_from_slice(memory);
        }
    }

    /// Likewise for the sensed power and the beacons, of which only a policy that asks for them keeps a memory.
    pub fn recall_power(&mut self, observation: &mut Observation) {
        let (plane_len, n_cells) = (observation.plane_len(), self.jammed.len());
        self.power_db.resize(observation.sensed_power_db.len() / plane_len * n_cells);
        let planes = observation.sensed_power_db.chunks_exact_mut(plane_len);
        for (fresh, memory) in planes.zip(self.power_db.chunks_exact_mut(n_cells)) {
            recall_all(&self.sensed, self.per_slot, fresh, memory);
        }
    }
}

/// Copies one pair's sensed channels into its memory.
#[inline(always)]
fn note<T: Copy>(sensed: &[u32], fresh: &[T], memory: &mut [T]) {
    sensed.iter().for_each(|&channel| memory[channel as usize] = fresh[channel as usize]);
}

/// Notes every pair's sensed channels, and puts the memory in the place of the fresh readings.
fn recall_all<T: Copy>(sensed: &[u32], per_slot: usize, fresh: &mut [T], memory: &mut [T]) {
    let row_len = memory.len() / (sensed.len() / per_slot);
    let rows = fresh.chunks_exact(row_len).zip(memory.chunks_exact_mut(row_len));
    sensed.chunks_exact(per_slot).zip(rows).for_each(|(sensed, (fresh, memory))| note(sensed, fresh, memory));
    fresh[..memory.len()].copy_from_slice(memory);
}
