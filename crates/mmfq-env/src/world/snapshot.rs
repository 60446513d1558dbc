//! A world's state between two slots, from which another world goes on bit for bit.

use serde::{Deserialize, Serialize};

use super::{Streams, World};
use crate::jamming::JammerState;
use crate::sensing::Sensors;
use crate::swarm::SwarmState;
use crate::{Episode, Needs, Observation, Outcome, Scenario, Split};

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

/// All that a [`World`] holds beyond its scenario. Its size does not grow as the episode goes on.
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
    scenario_checksum: u32,
    /// Absent before the world's first reset.
    episode: Option<EpisodeState>,
}

/// An episode's name, and what has changed since its start. What is drawn only at the start, such as the jammers'
/// paths, is drawn again from the name.
#[derive(Clone, Serialize, Deserialize)]
struct EpisodeState {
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
    outcome: Outcome,
    observation: Observation,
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
            Ok(EpisodeState {
                seed,
                split: episode.split,
                index: episode.index,
                needs: self.needs,
                streams: self.streams.clone(),
                swarm: self.swarm.save().ok_or(SnapshotError::OwnModel("Mobility"))?,
                jammers: self.jamming.save().ok_or(SnapshotError::OwnModel("JammerModel"))?,
                fading_key: self.fading_key,
                sensors: self.sensors.clone(),
                outcome: self.outcome.clone(),
                observation: self.observation.clone(),
            })
        };
        Ok(Snapshot { scenario_checksum: checksum(&self.scenario), episode: self.begun.map(state).transpose()? })
    }

    /// A world that goes on from a snapshot, as the one that it was taken of would. It costs about two slots.
    ///
    /// # Errors
    ///
    /// If the snapshot was taken on another scenario.
    pub fn restore(scenario: &Scenario, snapshot: Snapshot) -> Result<Self, SnapshotError> {
        if snapshot.scenario_checksum != checksum(scenario) {
            return Err(SnapshotError::OtherScenario);
        }
        let mut world = Self::new(scenario);
        let Some(state) = snapshot.episode else { return Ok(world) };
        world.reset_for(state.needs, state.seed, Episode { split: state.split, index: state.index });
        world.streams = state.streams;
        world.swarm.restore(scenario, state.swarm);
        world.jamming.restore(state.jammers);
        world.fading_key = state.fading_key;
        world.sensors = state.sensors;
        world.outcome = state.outcome;
        world.observation = state.observation;
        world.listeners.place(scenario, world.observation.slot);
        // The kernel carries nothing from slot to slot, but callers read the last slot's SINRs from it.
        let scene =
            world.swarm.scene(scenario.spectrum.channels, &world.jamming.now, &world.listeners.now, world.fading_key);
        world.kernel.transmit(&scene);
        Ok(world)
    }
}

/// Tells scenarios apart. The settings hold the flights' checksum; of a user's own models only their presence is known.
fn checksum(scenario: &Scenario) -> u32 {
    let has_own_models =
        [scenario.mobility.is_some(), scenario.jammer_model.is_some(), scenario.propagation_laws().custom.is_some()];
    crc32fast::hash(format!("{:?}{has_own_models:?}", scenario.settings()).as_bytes())
}
