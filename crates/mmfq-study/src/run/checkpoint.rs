//! The one file from which all else in a run folder follows.

use std::path::Path;

use mmfq_env::{Experience, LearnError, Metrics, PolicyError, Split, WeightPart, Weights, codec};
use mmfq_eval::{HeldOutScore, Training, Unfinished};
use mmfq_keys::Layers;
use mmfq_qnet::{Algorithm, BuiltIn, Parts};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Error, LearnerSettings, Registry, store};

pub(super) const CHECKPOINT: &str = "checkpoint.bin";

/// The run that an adapted run began from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parent {
    /// The SHA-256 of its weights.
    pub weights_sha256: String,
    /// The slots that it and its own parents simulated.
    pub slots: u64,
}

/// A run as its checkpoint holds it. The fields that serde sees are stored by name, so one with a default may be added.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// The format of the file that it was read from, or will be written to.
    #[serde(skip)]
    pub format_version: u32,
    /// The release that wrote it.
    pub mmfq_version: String,
    /// The [model version](mmfq_env::ScenarioSettings::model_version) that it learned under.
    pub model_version: u32,
    /// Each [`crate::METHOD_VERSION`] that it has learned under, in order.
    pub method_versions: Vec<u32>,
    /// Likewise each version of the user's own code: a learner, a network, features or models.
    pub learner_versions: Vec<String>,
    /// The vector instructions that it has run on. Only a single one promises the same bytes again.
    pub instruction_sets: Vec<String>,
    /// The seed.
    pub seed: u64,
    /// Every key, as TOML.
    pub settings: String,
    /// Absent if it learned from scratch.
    pub parent: Option<Parent>,
    /// Whether it learned from scratch on the episodes of adaptation, as a sweep's cell does beside pre-trained ones.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_on_adaptation_episodes: bool,
    /// The slots in each episode.
    pub episode_slots: u64,
    /// How learning diverged after this checkpoint, if it did.
    pub divergence: Option<String>,
    /// The tensors in each set of its weights; empty in format 1.
    pub weight_parts: Vec<WeightPart>,
    /// Whether it was saved without the learner's state, and so cannot be resumed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lacks_state: bool,
    /// The frozen policy's scores along the way, if `train.held_out_every_episodes` asked for them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub held_out: Vec<HeldOutScore>,
    /// Each finished episode's means, taken while learning.
    #[serde(skip)]
    pub history: Vec<Metrics>,
    /// What evaluation and adaptation use.
    #[serde(skip)]
    pub weights: Weights,
    /// What resuming needs besides. It is held only while a checkpoint is read or written.
    #[serde(skip)]
    pub(super) state: Vec<u8>,
}

/// The SHA-256 of some bytes, in hexadecimal.
pub(crate) fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// What a learner saves; nothing if it has no way to.
pub(crate) fn state_of(training: &Training) -> Result<Option<Vec<u8>>, PolicyError> {
    match training.save() {
        Err(PolicyError::Learn(LearnError::Unable(_))) => Ok(None),
        state => state.map(Some),
    }
}

impl Run {
    /// Whether a folder holds a run.
    pub fn is_in(folder: &Path) -> bool {
        folder.join(CHECKPOINT).exists()
    }

    /// Reads a run folder, even one that is still being written, diverged or has no episode yet.
    ///
    /// # Errors
    ///
    /// If it holds no checkpoint, or a damaged or newer one.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with_state(folder.as_ref()).map(|run| Self { state: Vec::new(), ..run })
    }

    pub(super) fn open_with_state(folder: &Path) -> Result<Self, Error> {
        if !Self::is_in(folder) {
            let problem = format!("holds no {CHECKPOINT}; name a folder that `mmfq train` or `mmfq adapt` wrote");
            return Err(Error::folder(folder, problem));
        }
        let path = folder.join(CHECKPOINT);
        Self::from_file(store::read(&path)?).map_err(|cause| Error::Checkpoint { path, cause })
    }

    /// Reads a run whose weights are to be scored or adapted.
    ///
    /// # Errors
    ///
    /// As [`Self::open`], or if it diverged or never finished an episode.
    pub fn open_trained(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let run = Self::open(&folder)?;
        let problem = match (&run.divergence, run.history.len()) {
            (Some(divergence), 0) => format!("holds no usable weights: {divergence}, and train into another folder"),
            (Some(divergence), episodes) => format!(
                "holds a run that failed: {divergence}, and train into another folder; \
                 or end it at its last checkpoint, with --resume and `train.episodes` = {episodes}"
            ),
            (None, 0) => {
                "holds a run that stopped or diverged before it finished an episode; go on with --resume".into()
            }
            (None, _) => return Ok(run),
        };
        Err(Error::folder(folder.as_ref(), problem))
    }

    /// The keys that it was made with.
    ///
    /// # Errors
    ///
    /// If they are not TOML.
    pub fn layers(&self) -> Result<Layers, Error> {
        Ok(Layers::parse(&self.settings, CHECKPOINT)?)
    }

    /// Its learner.
    ///
    /// # Errors
    ///
    /// If the registry lacks it.
    pub fn learner(&self, registry: &Registry) -> Result<LearnerSettings, Error> {
        Ok(LearnerSettings::recorded(registry, &self.layers()?)?)
    }

    /// The named tensors in each set of its weights, in a run of any format.
    ///
    /// # Errors
    ///
    /// If its keys cannot be read.
    pub fn named_parts(&self) -> Result<Vec<WeightPart>, Error> {
        if self.format_version > 1 {
            return Ok(self.weight_parts.clone());
        }
        // Only built-in learners wrote format 1, and their keys give the layout.
        let keys = self.layers()?;
        let algorithm = keys.resolve("train", BuiltIn::defaults(Algorithm::Mfq).train())?.algorithm;
        Ok(BuiltIn::resolve(algorithm, &keys, &Parts::default())?.weight_parts(self.weights.sizes))
    }

    /// How far it has come, if that is short of its `train.episodes`.
    pub fn unfinished(&self) -> Option<Unfinished> {
        let episodes_planned = self.layers().ok()?.get("train.episodes")?.as_integer()? as u64;
        let episodes_done = self.history.len() as u64;
        (episodes_done < episodes_planned).then_some(Unfinished { episodes_done, episodes_planned })
    }

    /// How far its schedules have come.
    pub fn experience(&self) -> Experience {
        Experience { slots: self.history.len() as u64 * self.episode_slots, is_adapted: self.parent.is_some() }
    }

    /// The episodes that it learns on.
    pub(super) fn split(&self) -> Split {
        if self.parent.is_some() || self.is_on_adaptation_episodes { Split::Adaptation } else { Split::Training }
    }

    /// Takes what resuming needs from a learner. One that cannot be saved still gets a run folder, which says so.
    pub(crate) fn take_state_of(&mut self, training: &Training) -> Result<(), Error> {
        let state = state_of(training)?;
        self.lacks_state = state.is_none();
        self.state = state.unwrap_or_default();
        Ok(())
    }

    pub(super) fn as_parent(&self) -> Parent {
        let slots = self.experience().slots + self.parent.as_ref().map_or(0, |parent| parent.slots);
        Parent { weights_sha256: sha256(&codec::encode(&self.weights)), slots }
    }
}
