//! The `[run]` section, by which a run's `settings.toml` either repeats the run or is refused.

use std::path::Path;

use mmfq_env::Split;
use mmfq_keys::{Layers, SettingsError, invalid};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::checkpoint::{Parent, Run};
use crate::error::Error;
use crate::versions::METHOD_VERSION;

pub(super) const SETTINGS: &str = "settings.toml";

/// `[run]`: what a run depended on besides its keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Record {
    /// The seed. TOML has no numbers of 2⁶³ or more, so those are written less 2⁶⁴.
    pub seed: Option<i64>,
    /// The version of the model.
    pub model_version: Option<u32>,
    /// The version of the method that the run began under.
    pub method_version: Option<u32>,
    /// The versions that the user's own learner and models began under.
    pub learner_version: Option<String>,
    /// The SHA-256 of the weights that an adapted run began from.
    pub adapted_from: Option<String>,
    /// True if it learned from scratch on the episodes of adaptation, as a sweep's cell does beside pre-trained ones.
    pub on_adaptation_episodes: Option<bool>,
}

impl Record {
    pub(super) fn of_run(run: &Run) -> Self {
        Self {
            seed: Some(run.seed.cast_signed()),
            model_version: Some(run.model_version),
            method_version: run.method_versions.first().copied(),
            learner_version: run.learner_versions.first().cloned(),
            adapted_from: run.parent.as_ref().map(|parent| parent.weights_sha256.clone()),
            on_adaptation_episodes: run.is_on_adaptation_episodes.then_some(true),
        }
    }

    /// The episodes that the recorded run learned on, if this is the record of a run.
    pub(super) fn split(&self) -> Option<Split> {
        if self.adapted_from.is_some() || self.on_adaptation_episodes == Some(true) {
            return Some(Split::Adaptation);
        }
        (*self != Self::default()).then_some(Split::Training)
    }

    /// The record in the user's file. A run of format 1 wrote none, but its checkpoint lies beside the file.
    pub(crate) fn of_file(given: &Layers) -> Result<Self, Error> {
        let mut origins = given.entries().iter().map(|entry| &entry.origin);
        let of_a_run = origins.find(|origin| Path::new(&origin.name).ends_with(SETTINGS) && Run::is_in(&origin.folder));
        let beside = of_a_run.filter(|_| !given.is_given("run")).map(|origin| Run::open(&origin.folder)).transpose()?;
        match beside.filter(|run| run.format_version == 1) {
            Some(run) => Ok(Self::of_run(&run)),
            None => Ok(given.resolve("run", &Self::default())?),
        }
    }

    /// The record, if the file is that of a run with this parent. A trained run's file may serve any adaptation.
    pub(super) fn for_parent(self, parent: Option<&Parent>) -> Result<Self, SettingsError> {
        let problem = match (&self.adapted_from, parent) {
            (None, None) => return Ok(self),
            (None, Some(_)) => return Ok(Self::default()),
            (Some(recorded), Some(parent)) if *recorded == parent.weights_sha256 => return Ok(self),
            (Some(_), None) => "says that this run was adapted, not trained from scratch; repeat it with `mmfq adapt`",
            (Some(_), Some(_)) => "names other weights than these; adapt the run that it began from, as it was then",
        };
        Err(refusal("run.adapted_from", problem))
    }

    /// Refuses a file whose run would not be repeated under a model version, today's method, and the user's own code at
    /// `own_version`.
    pub(super) fn check_versions(&self, model_version: u32, own_version: Option<String>) -> Result<(), SettingsError> {
        let versions = [
            ("run.model_version", self.model_version.is_none_or(|version| version == model_version)),
            ("run.method_version", self.method_version.is_none_or(|version| version == METHOD_VERSION)),
            ("run.learner_version", self.learner_version.is_none() || self.learner_version == own_version),
        ];
        let problem = "is that of other code, which learned differently; only that code repeats the run";
        versions.iter().find(|(_, is_same)| !is_same).map_or(Ok(()), |(key, _)| Err(refusal(key, problem)))
    }
}

fn refusal(key: &str, problem: &str) -> SettingsError {
    invalid(key, format!("{problem}. To use just its keys, print them into a new file with `mmfq scenario`"))
}
