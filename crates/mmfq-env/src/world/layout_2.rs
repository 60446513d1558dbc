//! Reads a snapshot in the layout that had no traffic, incumbents, idling or partial sensing.

use mmfq_channel::NeighbourCounts;
use mmfq_simd::Column;
use serde::Deserialize;

use super::snapshot::{EpisodeState, PartsState, Snapshot, WorldState};
use crate::{Observation, Outcome, Scenario};

/// A [`Snapshot`] as Python's pickles of layout 2 hold it.
#[derive(Deserialize)]
pub struct Layout2Snapshot {
    _scenario_checksum: u32,
    episode: Option<(WorldState, OldOutcome, OldObservation)>,
}

#[derive(Deserialize)]
struct OldOutcome {
    reward: Column,
    throughput: Column,
    rate_bit_s: Column,
    success: Column,
    risk: Column,
    listener_sinr_db: Option<Column>,
    switched: Option<Column>,
    effect: Option<Column>,
}

#[derive(Deserialize)]
struct OldObservation {
    slot: usize,
    _sizes: [usize; 3],
    channel: Column<u32>,
    power_level: Column<u32>,
    success: Column,
    risk: Column,
    jammer_distance_m: Vec<Column>,
    jammed: Column<u8>,
    neighbours: NeighbourCounts,
    sensed_power_db: Column,
    own_snr_db: Column,
    _covertness_weight: Column,
}

impl Layout2Snapshot {
    /// The snapshot in today's layout. `scenario` must be the one that was saved with it.
    pub fn upgrade(self, scenario: &Scenario) -> Snapshot {
        let upgrade = |(world, outcome, old): (WorldState, OldOutcome, OldObservation)| {
            let OldOutcome { reward, throughput, rate_bit_s, success, risk, listener_sinr_db, switched, effect } =
                outcome;
            let mut observation = Observation::new(scenario);
            observation.slot = old.slot;
            observation.channel = old.channel;
            observation.power_level = old.power_level;
            observation.success = old.success;
            observation.throughput = throughput.clone();
            observation.risk = old.risk;
            observation.jammer_distance_m = old.jammer_distance_m;
            observation.jammed = old.jammed;
            observation.neighbours = old.neighbours;
            observation.sensed_power_db = old.sensed_power_db;
            observation.own_snr_db = old.own_snr_db;
            let unset = Outcome::new(scenario);
            let outcome =
                Outcome { reward, throughput, rate_bit_s, success, risk, listener_sinr_db, switched, effect, ..unset };
            EpisodeState { world, outcome, observation, parts: PartsState::default() }
        };
        Snapshot { scenario_checksum: scenario.checksum(), episode: self.episode.map(upgrade) }
    }
}
