//! The built-in learners' keys as the user gave them: resolving them, and which of them act.

use mmfq_keys::{IdleKeys, Layers, Schema, SettingsError};

use crate::algorithm::Algorithm;
use crate::built_in::BuiltIn;
use crate::parts::Parts;
use crate::settings::{AdaptSettings, Memory, Sharing, TrainSettings};

impl BuiltIn {
    /// An algorithm with the given keys. Each default follows from the keys that were resolved before it.
    ///
    /// # Errors
    ///
    /// Names the key that cannot be used.
    pub fn resolve(algorithm: Algorithm, given: &Layers, parts: &Parts) -> Result<Self, SettingsError> {
        // A file may say who owns a network's weights and still serve `pql`, which has no choice.
        let is_for_a_network = algorithm == Algorithm::Pql && !given.is_changed("train.weights");
        let given = given.filter(|entry| match entry.key.as_str() {
            "train.algorithm" => false,
            "train.weights" => !is_for_a_network,
            _ => true,
        });
        let usual = TrainSettings::defaults(algorithm, Sharing::default());
        let weights = given.filter(|entry| entry.key == "train.weights").resolve("train", &usual)?.weights;
        let train = given.resolve("train", &TrainSettings::defaults(algorithm, weights))?;
        let adapt = given.resolve("adapt", &AdaptSettings::defaults(&train))?;
        Self::with_parts(train, adapt, parts).map_err(|error| given.blame(error))
    }

    /// The keys under `train.` and `adapt.` that the others leave without effect.
    pub fn idle_keys(&self) -> IdleKeys {
        let (train, mut idle) = (self.train(), IdleKeys::default());
        let no_network = "`pql` keeps tables and no network; set `train.learning_rate`, or choose `mfq`";
        let keys = Schema::of::<TrainSettings>().keys().into_iter().map(|(name, _)| format!("train.{name}"));
        idle.when(self.is_table(), keys.filter(|key| !TrainSettings::KEYS_OF_TABLES.contains(&&**key)), no_network);
        idle.when(self.is_table(), ["adapt.only"], no_network);
        idle.when(
            train.memory == Memory::None,
            ["train.sequence_slots"],
            "the network has no memory; set `train.memory` to \"gru\"",
        );
        let mut idle = idle.and(self.architecture().idle_keys());
        idle.when(
            train.discount == 0.0,
            ["train.target_sync_slots"],
            "no target network is asked while `train.discount` is 0",
        );
        idle.when(
            train.anneal_slots == 0,
            ["train.temperature_start", "train.reconsider_start"],
            "`train.anneal_slots` is 0; set `train.temperature_end` or `train.reconsider_end`",
        );
        idle.when(
            self.adapt().anneal_slots == 0,
            ["adapt.temperature_start"],
            "`adapt.anneal_slots` is 0; set `train.temperature_end`",
        );
        idle
    }

    /// The keys that only learning from scratch uses, each with the one that takes its place in adaptation.
    pub fn idle_in_adaptation() -> IdleKeys {
        let mut idle = IdleKeys::default();
        for (key, instead) in [
            ("train.learning_rate", "adapt.learning_rate"),
            ("train.temperature_start", "adapt.temperature_start"),
            ("train.anneal_slots", "adapt.anneal_slots"),
            ("train.reconsider_start", "train.reconsider_end"),
        ] {
            idle.all_but(key, &[], &format!("it is for learning from scratch; in adaptation set `{instead}`"));
        }
        idle.for_another_command()
    }
}
