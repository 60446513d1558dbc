//! Features × network: the part of a learner that Q-learning and the actor-critic have in common.

use std::sync::Arc;

use mmfq_env::{LearnError, PolicyError, Scenario, SettingsError, Sizes, Weights};
use mmfq_keys::{IdleKeys, fold_name, invalid};

use crate::algorithm::Algorithm;
use crate::features::{Encode, Encoder, MAX_SENSING_PAIRS, OwnEncoder, PackedFormat};
use crate::networks::NetworkRecipe;
use crate::parts::{FeatureSource, Named, Parts};
use crate::perception::Perception;
use crate::q_function::RowFormat;
use crate::settings::{CHANNEL_WISE, COORDINATED, FLAT, Memory, Mixer, PAPER, TrainSettings};

/// A shared network draws so few samples that recording more pairs than this would only cost memory.
const MAX_RECORDED_PAIRS: usize = 2048;

const PER_PAIR: &str = "each pair has weights of its own; keep the number, or train a network with shared weights";
const PER_ACTION: &str =
    "it has weights for each action; keep the number, or train a channel-wise network without `train.action_bias`";
const POWER: &str =
    "power control adds inputs to the network, as does `swarm.may_idle`; train with it if it is to be used";
const PER_JAMMER: &str = "each jammer's distance is an input of the network; keep the number, or train again";

/// A shared network learns from one pair in this many.
pub fn recording_stride(n_pairs: usize) -> usize {
    n_pairs.div_ceil(MAX_RECORDED_PAIRS)
}

/// Checked `[train]` settings, with the feature set and the network that they name.
#[derive(Clone)]
pub struct Architecture {
    pub(crate) train: TrainSettings,
    network: Named<NetworkRecipe>,
    features: Named<FeatureSource>,
}

impl Architecture {
    /// # Errors
    ///
    /// Names the first key whose value cannot be used.
    pub fn new(mut train: TrainSettings, parts: &Parts) -> Result<Self, SettingsError> {
        train.network = fold_name(&train.network);
        train.features = fold_name(&train.features);
        train.action_bias &= train.network != FLAT;
        train.check()?;
        Ok(Self { network: parts.network(&train.network)?, features: parts.features(&train.features)?, train })
    }

    /// The `[train]` section.
    pub fn train(&self) -> &TrainSettings {
        &self.train
    }

    /// The network that it names.
    pub fn network(&self) -> &NetworkRecipe {
        &self.network.part
    }

    /// The versions of the user's own network and features, if it has either.
    pub fn own_version(&self) -> Option<String> {
        let named = [(&self.train.network, &self.network.version), (&self.train.features, &self.features.version)];
        let versions: Vec<_> =
            named.iter().filter_map(|(name, version)| Some(format!("{name} {}", version.as_ref()?))).collect();
        (!versions.is_empty() && !self.is_table()).then(|| versions.join(", "))
    }

    pub(crate) fn is_table(&self) -> bool {
        self.train.algorithm == Algorithm::Pql
    }

    fn has_own_features(&self) -> bool {
        self.features.version.is_some()
    }

    /// Whether the fused ops of Q-learning cover it.
    pub(crate) fn is_fused(&self) -> bool {
        let train = &self.train;
        let is_built_in = self.network.version.is_none() && !self.has_own_features();
        let has_kernels = train.network == CHANNEL_WISE || (train.network == FLAT && train.features == PAPER);
        let is_plain = train.hidden_layers == 1 && train.memory == Memory::None && train.mixer == Mixer::None;
        is_built_in && has_kernels && is_plain
    }

    /// What the pairs of a scenario make of their observations and rewards.
    ///
    /// # Errors
    ///
    /// If the user's features cannot be made, or the swarm is too large to sense.
    pub fn perception(&self, scenario: &Scenario) -> Result<Perception, PolicyError> {
        let sizes = Sizes::of(scenario);
        let (encoder, format): (Box<dyn Encode>, Arc<dyn RowFormat>) = match &self.features.part {
            FeatureSource::Packed => {
                let format = PackedFormat::new(&self.train, sizes);
                (Box::new(Encoder::new(format, scenario)), Arc::new(format))
            }
            FeatureSource::Own(make) => {
                let encoder = OwnEncoder::new(make(scenario)?, sizes);
                let shape = encoder.shape();
                (Box::new(encoder), Arc::new(shape))
            }
        };
        if encoder.needs().sensed_power && sizes.pairs > MAX_SENSING_PAIRS && !scenario.is_level() {
            let problem = format!(
                "is {}, but `train.features` senses power, which costs pairs² unless all fly at one height under the built-in laws, without shadowing; keep to {MAX_SENSING_PAIRS}",
                sizes.pairs
            );
            return Err(invalid("swarm.pairs", problem).into());
        }
        Ok(Perception::new(encoder, format, self.train.training_reward))
    }

    /// The keys that the features and the network leave without effect.
    pub fn idle_keys(&self) -> IdleKeys {
        let mut idle = IdleKeys::default();
        idle.when(
            self.has_own_features(),
            ["train.mean_action", "train.own_channel", "train.channel_index"],
            "it switches an input of the built-in feature sets, and `train.features` names your own",
        );
        idle.when(
            self.train.network == FLAT && self.train.features == PAPER,
            ["train.channel_index"],
            "a flat network has weights for each channel; set `train.network` to \"channel-wise\"",
        );
        idle.when(self.train.network == FLAT, ["train.action_bias"], "a flat network's last layer has such a bias");
        idle.when(
            self.train.features != COORDINATED || self.has_own_features(),
            ["train.shared_map", "train.heard_pairs", "train.heard_risk"],
            "it switches an input of the features `coordinated`; set `train.features` to that",
        );
        idle.when(
            !self.train.mean_action,
            ["train.heard_pairs"],
            "`train.mean_action` is off, which hides that count too",
        );
        idle
    }

    /// Checks that weights learned with these settings can be used in a scenario.
    ///
    /// # Errors
    ///
    /// Names the key that stands in the way.
    pub fn check_fit(&self, weights: &Weights, wanted: Sizes) -> Result<(), LearnError> {
        const LEVELS: &str = "swarm.power_levels_db (length)";
        let trained = weights.sizes;
        let is_per_pair = weights.sets > 1 || self.is_table();
        let is_per_action = self.is_table() || self.train.network == FLAT || self.train.action_bias;
        let gains_or_loses_levels = !self.has_own_features() && (trained.power_levels > 1) != (wanted.power_levels > 1);
        let sees_each_jammer = !self.is_table() && !self.has_own_features() && self.train.features == PAPER;
        let rules = [
            (is_per_pair, "swarm.pairs", trained.pairs, wanted.pairs, PER_PAIR),
            (is_per_action, "spectrum.channels", trained.channels, wanted.channels, PER_ACTION),
            (is_per_action, LEVELS, trained.power_levels, wanted.power_levels, PER_ACTION),
            (gains_or_loses_levels, LEVELS, trained.power_levels, wanted.power_levels, POWER),
            (sees_each_jammer, "jammers.count", trained.jammers, wanted.jammers, PER_JAMMER),
        ];
        match rules.into_iter().find(|&(matters, _, trained, wanted, _)| matters && trained != wanted) {
            Some((_, key, trained, wanted, reason)) => {
                Err(LearnError::Mismatch { key, trained: trained.to_string(), wanted: wanted.to_string(), reason })
            }
            None => Ok(()),
        }
    }
}

/// Refuses trained weights whose sets are not as long as a learner's own.
///
/// # Errors
///
/// Names the network.
pub fn check_set_len(weights: &Weights, wanted: usize) -> Result<(), LearnError> {
    let trained = weights.values.len() / weights.sets.max(1);
    if trained == wanted {
        return Ok(());
    }
    Err(LearnError::Mismatch {
        key: "train.network (number of weights)",
        trained: trained.to_string(),
        wanted: wanted.to_string(),
        reason: "its network or features depend on the scenario's sizes, or have changed; keep those",
    })
}
