//! A world's state between two slots, from which another world goes on bit for bit.

use serde::{Deserialize, Serialize};

use super::{Streams, World};
use crate::incumbents::Incumbents;
use crate::jamming::JammerState;
use crate::partial_sensing::Scan;
use crate::sensing::Sensors;
use crate::swarm::SwarmState;
use crate::traffic::Traffic;
use crate::{Column, Episode, Needs, Observation, Outcome, Scenario, Split};

/// Why a world could not be saved or restored.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SnapshotError {
    /// A model of the user's own keeps its state to itself. This holds the name of its trait.
    #[error("a model of your own cannot be saved; implement `{0}::save` and `{0}::restore` for it")]
    OwnModel(&'static str),
    /// The settings, the flights or the use of own models differ.
    #[error(
        "the snapshot is of another scenario; restore it with the settings, flights and models that it was made on"
    )]
    OtherScenario,
}

/// All that a [`World`] holds beyond its scenario. Only its queues grow as the episode goes on.
///
/// ```
/// use mmfq_env::{Action, Episode, Scenario, World};
///
/// let scenario = Scenario::load("contested", &["swarm.pairs=3"])?;
/// let actions = [Action::default(); 3];
/// let mut world = World::new(&scenario);
/// world.reset(0, Episode::training(0));
/// world.step(&actions)?;
/// let mut twin = World::restore(&scenario, world.snapshot()?)?;
/// assert_eq!(twin.step(&actions)?, world.step(&actions)?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Serialize, Deserialize)]
pub struct Snapshot {
    pub(super) scenario_checksum: u32,
    /// Absent before the world's first reset.
    pub(super) episode: Option<EpisodeState>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct EpisodeState {
    pub world: WorldState,
    pub outcome: Outcome,
    pub observation: Observation,
    pub parts: PartsState,
}

/// The state of the optional parts that have any.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct PartsState {
    incumbents: Option<Incumbents>,
    /// Each incumbent's channels in the last slot and in the next.
    incumbent_shares: Vec<[Column; 2]>,
    traffic: Option<Traffic>,
    scan: Option<Scan>,
}

/// An episode's name, and what has changed since its start. What is drawn only at the start, such as the jammers'
/// paths, is drawn again from the name.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct WorldState {
    seed: u64,
    #[serde(with = "SavedSplit")]
    split: Split,
    index: u64,
    #[serde(with = "SavedNeeds")]
    needs: Needs,
    streams: Streams,
    swarm: SwarmState,
    jammers: Vec<JammerState>,
    fading_key: u64,
    sensors: Sensors,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Split")]
enum SavedSplit {
    Training,
    Adaptation,
    Evaluation,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Needs")]
struct SavedNeeds {
    true_state: bool,
    sensed_power: bool,
    /// The saved observation shows it.
    #[serde(skip)]
    beacons: bool,
    effect: bool,
}

impl World {
    /// The world's state now.
    ///
    /// # Errors
    ///
    /// If a mobility or jammer model of your own does not implement `save`.
    pub fn snapshot(&self) -> Result<Snapshot, SnapshotError> {
        let state = |(seed, episode): (u64, Episode)| {
            let world = WorldState {
                seed,
                split: episode.split,
                index: episode.index,
                needs: self.needs,
                streams: self.streams.clone(),
                swarm: self.swarm.save().ok_or(SnapshotError::OwnModel("Mobility"))?,
                jammers: self.jamming.save().ok_or(SnapshotError::OwnModel("JammerModel"))?,
                fading_key: self.fading_key,
                sensors: self.sensors.clone(),
            };
            let incumbents = self.jamming.now.iter().zip(&self.jamming.coming).skip(self.jammers().len());
            let parts = PartsState {
                incumbents: self.incumbents.clone(),
                incumbent_shares: incumbents.map(|(now, coming)| [now.share.clone(), coming.share.clone()]).collect(),
                traffic: self.traffic.clone(),
                scan: self.scan.clone(),
            };
            Ok(EpisodeState { world, outcome: self.outcome.clone(), observation: self.observation.clone(), parts })
        };
        Ok(Snapshot { scenario_checksum: self.scenario.checksum(), episode: self.begun.map(state).transpose()? })
    }

    /// A world that goes on from a snapshot, as the one that it was taken of would. It costs about two slots.
    ///
    /// # Errors
    ///
    /// If the snapshot was taken on another scenario.
    pub fn restore(scenario: &Scenario, snapshot: Snapshot) -> Result<Self, SnapshotError> {
        if snapshot.scenario_checksum != scenario.checksum() {
            return Err(SnapshotError::OtherScenario);
        }
        let mut world = Self::new(scenario);
        let Some(EpisodeState { world: state, outcome, observation, parts }) = snapshot.episode else {
            return Ok(world);
        };
        let needs = Needs { beacons: observation.heard(0).is_some(), ..state.needs };
        world.reset_for(needs, state.seed, Episode { split: state.split, index: state.index });
        world.streams = state.streams;
        world.swarm.restore(scenario, state.swarm);
        world.jamming.restore(state.jammers);
        world.fading_key = state.fading_key;
        world.sensors = state.sensors;
        world.outcome = outcome;
        world.observation = observation;
        world.incumbents = parts.incumbents;
        for (at, [now, coming]) in (scenario.jammers.count..).zip(parts.incumbent_shares) {
            world.jamming.now[at].share = now;
            world.jamming.coming[at].share = coming;
        }
        world.traffic = parts.traffic;
        world.scan = parts.scan;
        world.kernel.medium_mut().set_slot(world.observation.slot);
        world.listeners.place(scenario, world.observation.slot);
        // The kernel carries nothing from slot to slot, but callers read the last slot's SINRs from it.
        let scene =
            world.swarm.scene(scenario.spectrum.channels, &world.jamming.now, &world.listeners.now, world.fading_key);
        world.kernel.transmit(&scene);
        *world.kernel.neighbours_mut() = Default::default();
        Ok(world)
    }
}
