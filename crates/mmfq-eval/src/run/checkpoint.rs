//! The one file from which all else in a run folder follows.

use std::fs;
use std::path::Path;

use mmfq_env::{Document, Metrics};
use mmfq_qnet::{BuiltIn, Weights, codec};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Contender, Error, Settings};

pub(super) const CHECKPOINT: &str = "checkpoint.bin";

/// The run that an adapted run began from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parent {
    /// The SHA-256 of its weights.
    pub weights_sha256: String,
    /// The slots that it and its own parents simulated.
    pub slots: u64,
}

/// A run as its checkpoint holds it. The order and types of the fields are the file's format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// The release that wrote it.
    pub mmfq_version: String,
    /// The [`mmfq_env::MODEL_VERSION`] that it learned under.
    pub model_version: u32,
    /// The vector instructions that it has run on. Only a single one promises the same bytes again.
    pub instruction_sets: Vec<String>,
    /// The seed.
    pub seed: u64,
    /// Every key, as TOML.
    pub settings: String,
    /// Absent if it learned from scratch.
    pub parent: Option<Parent>,
    /// The slots in each episode.
    pub episode_slots: u64,
    /// Each finished episode's means, taken while learning.
    pub history: Vec<Metrics>,
    /// What evaluation and adaptation use.
    pub weights: Weights,
    /// What resuming needs besides.
    #[serde(with = "serde_bytes")]
    pub(super) state: Vec<u8>,
}

/// The SHA-256 of some bytes, in hexadecimal.
pub(crate) fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Run {
    /// Whether a folder holds a run.
    pub fn is_in(folder: &Path) -> bool {
        folder.join(CHECKPOINT).exists()
    }

    /// Reads a run folder, even one that is still being written.
    ///
    /// # Errors
    ///
    /// If it holds no checkpoint, or a damaged or newer one.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let (folder, path) = (folder.as_ref(), folder.as_ref().join(CHECKPOINT));
        if !Self::is_in(folder) {
            return Err(Error::folder(
                folder,
                format!("holds no {CHECKPOINT}; name a folder that `mmfq train` or `mmfq adapt` wrote"),
            ));
        }
        let bytes = fs::read(&path).map_err(Error::io("read", &path))?;
        codec::unseal(&bytes).map_err(|cause| Error::Checkpoint { path, cause })
    }

    /// The settings that it was made with.
    ///
    /// # Errors
    ///
    /// If they are not TOML.
    pub fn document(&self) -> Result<Document, Error> {
        Ok(Document::parse(&self.settings, CHECKPOINT)?.over_base()?)
    }

    /// Its `[train]` and `[adapt]` settings.
    ///
    /// # Errors
    ///
    /// If a later release wrote keys that this one lacks.
    pub fn recipe(&self) -> Result<BuiltIn, Error> {
        Ok(Settings::saved_recipe(self.document()?)?)
    }

    /// Its frozen policy.
    ///
    /// # Errors
    ///
    /// As [`Self::recipe`].
    pub fn into_contender(self) -> Result<Contender, Error> {
        Ok(Contender::Trained(Box::new(self.recipe()?), self.weights))
    }

    pub(super) fn as_parent(&self) -> Parent {
        let slots =
            self.history.len() as u64 * self.episode_slots + self.parent.as_ref().map_or(0, |parent| parent.slots);
        Parent { weights_sha256: sha256(&codec::encode(&self.weights)), slots }
    }
}
