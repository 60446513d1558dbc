//! The `[train]` and `[adapt]` sections.

use mmfq_keys::{Keys, SettingsError, invalid};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::algorithm::Algorithm;

/// The names of the built-in networks and feature sets.
pub(crate) const CHANNEL_WISE: &str = "channel-wise";
pub(crate) const FLAT: &str = "flat";
pub(crate) const PAPER: &str = "paper";
pub(crate) const SENSING: &str = "sensing";
pub(crate) const EXTENDED: &str = "extended";
pub(crate) const COORDINATED: &str = "coordinated";

const MAX_RATE: f64 = 1e6;
const MAX_TEMPERATURE: f64 = 1e6;
const MAX_SLOTS: u64 = 1_000_000_000;

/// Who owns the weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Sharing {
    /// One network learns from all pairs.
    #[default]
    Shared,
    /// The paper's way: one start, then each pair its own network.
    PerPair,
}

/// What a network keeps from one slot to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Memory {
    /// Nothing.
    None,
    /// The state of a gated recurrent unit, which is then among each pair's inputs.
    Gru,
}

/// How the pairs' Q-values make one for their team, which then learns from their mean reward.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Mixer {
    /// They do not: each pair learns from its own reward.
    None,
    /// As their mean (VDN).
    Mean,
    /// Through a network that never falls as one of them rises (QMIX).
    Monotonic,
}

/// The reward that a pair learns from. Every score is of its own reward.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TrainingReward {
    /// Its own.
    Own,
    /// Its own, plus the others' rewards less what they would have been had it kept silent.
    WithEffect,
}

/// `[train]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TrainSettings {
    /// The learner.
    pub algorithm: Algorithm,
    /// Episodes to simulate, inner and outer loop alike.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub episodes: u64,
    /// Who owns the weights.
    pub weights: Sharing,
    /// What the network is told: `paper`, `sensing`, `extended`, `coordinated`, or a feature set of your own.
    pub features: String,
    /// The network: `channel-wise`, `flat`, or one of your own.
    pub network: String,
    /// The number of its hidden layers.
    #[schemars(range(min = 1, max = 16))]
    pub hidden_layers: usize,
    /// The width of each, and of its memory: a multiple of 16, up to 1,024.
    pub hidden_units: usize,
    /// Whether each action's score has a weight of its own added, which ties the network to one band.
    pub action_bias: bool,
    /// What it keeps from one slot to the next.
    pub memory: Memory,
    /// The length of the sequences that a memory learns from. In a single slot it would have nothing to remember.
    #[schemars(range(min = 2, max = 1000))]
    pub sequence_slots: usize,
    /// How the pairs' Q-values make one for their team.
    pub mixer: Mixer,
    /// The reward that a pair learns from.
    pub training_reward: TrainingReward,
    /// γ.
    #[schemars(range(min = 0.0, max = 0.9999))]
    pub discount: f64,
    /// Adam's rate, or the step of a table.
    #[schemars(range(min = 0.0, max = MAX_RATE))]
    pub learning_rate: f64,
    /// Samples in each of a network's steps. With a mixer, a sample is a slot of the whole team.
    #[schemars(range(min = 1, max = 65_536))]
    pub batch_size: usize,
    /// Slots between updates. An actor-critic learns from just those slots.
    #[schemars(range(min = 1, max = MAX_SLOTS))]
    pub update_every_slots: u64,
    /// How far back samples are drawn from.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub replay_slots: usize,
    /// Slots between copies to the target network.
    #[schemars(range(min = 1, max = MAX_SLOTS))]
    pub target_sync_slots: u64,
    /// The saved policy averages the weights over about this many slots; 0 keeps the last.
    #[schemars(range(min = 0, max = MAX_SLOTS))]
    pub averaging_slots: u64,
    /// The Boltzmann temperature at first.
    #[schemars(range(min = 0.0, max = MAX_TEMPERATURE))]
    pub temperature_start: f64,
    /// The temperature after annealing; 0 is greedy.
    #[schemars(range(min = 0.0, max = MAX_TEMPERATURE))]
    pub temperature_end: f64,
    /// A pair's chance to reconsider its channel at first.
    #[schemars(range(min = 0.0, max = 1.0))]
    pub reconsider_start: f64,
    /// That chance after annealing.
    #[schemars(range(min = 0.0, max = 1.0))]
    pub reconsider_end: f64,
    /// The length of annealing.
    #[schemars(range(min = 0, max = MAX_SLOTS))]
    pub anneal_slots: u64,
    /// Whether to subtract the running mean from rewards.
    pub centre_rewards: bool,
    /// Whether the network is told which channels a pair's neighbours used.
    pub mean_action: bool,
    /// Whether the network is told which channel was the pair's last.
    pub own_channel: bool,
    /// Whether it is told each channel's place in the band.
    pub channel_index: bool,
    /// Whether it is shown the band as it will be once the pairs on threatened channels have moved together.
    pub shared_map: bool,
    /// Whether it is told how many beacons the pair heard on each channel.
    pub heard_pairs: bool,
    /// Whether it is told the risk that those reported.
    pub heard_risk: bool,
}

impl TrainSettings {
    /// The keys that decide what a learner's weights mean. Adaptation refuses to change them.
    pub const KEYS_OF_WEIGHTS: [&str; 13] = [
        "train.features",
        "train.network",
        "train.hidden_layers",
        "train.hidden_units",
        "train.memory",
        "train.mixer",
        "train.mean_action",
        "train.own_channel",
        "train.channel_index",
        "train.action_bias",
        "train.shared_map",
        "train.heard_pairs",
        "train.heard_risk",
    ];

    /// The keys whose defaults make an algorithm what it is. A run's file leaves them to the algorithm.
    pub const KEYS_OF_ALGORITHM: [&str; 5] =
        ["train.features", "train.mean_action", "train.memory", "train.mixer", "train.training_reward"];

    /// The keys that `pql` uses. It refuses all others.
    pub(crate) const KEYS_OF_TABLES: [&str; 11] = [
        "train.algorithm",
        "train.episodes",
        "train.weights",
        "train.discount",
        "train.learning_rate",
        "train.temperature_start",
        "train.temperature_end",
        "train.reconsider_start",
        "train.reconsider_end",
        "train.anneal_slots",
        "train.centre_rewards",
    ];

    /// The defaults, which depend on the algorithm and on who owns the weights.
    pub fn defaults(algorithm: Algorithm, weights: Sharing) -> Self {
        let weights = if algorithm == Algorithm::Pql { Sharing::PerPair } else { weights };
        let (learning_rate, batch_size, update_every_slots) = match weights {
            Sharing::Shared => (1e-3, 128, 4),
            Sharing::PerPair => (3e-3, 16, 16),
        };
        let usual = Self {
            algorithm,
            episodes: 200,
            weights,
            features: PAPER.into(),
            network: CHANNEL_WISE.into(),
            hidden_layers: 1,
            hidden_units: 32,
            action_bias: false,
            memory: Memory::None,
            sequence_slots: 8,
            mixer: Mixer::None,
            training_reward: TrainingReward::Own,
            discount: 0.95,
            learning_rate,
            batch_size,
            update_every_slots,
            replay_slots: 200,
            target_sync_slots: 100,
            averaging_slots: 2000,
            temperature_start: 0.1,
            temperature_end: 0.01,
            reconsider_start: 0.2,
            reconsider_end: 0.5,
            anneal_slots: 5000,
            centre_rewards: true,
            mean_action: true,
            own_channel: true,
            channel_index: true,
            shared_map: true,
            heard_pairs: true,
            heard_risk: true,
        };
        match algorithm {
            Algorithm::Mmfq | Algorithm::Mfq => usual,
            Algorithm::Iql => Self { mean_action: false, ..usual },
            Algorithm::Pql => Self { learning_rate: 0.1, ..usual },
            // Its reward already holds the harm that it does to others, so a shorter horizon is enough. In the end it
            // always reconsiders, and learns when to stay. It leaves out the index, which would tie it to one band.
            Algorithm::Cooperative => Self {
                features: COORDINATED.into(),
                training_reward: TrainingReward::WithEffect,
                hidden_units: 64,
                discount: 0.75,
                learning_rate: 3.0 * learning_rate,
                batch_size: 2 * batch_size,
                replay_slots: 1000,
                averaging_slots: 10_000,
                temperature_end: 0.015,
                reconsider_end: 1.0,
                channel_index: false,
                ..usual
            },
            Algorithm::Drqn => Self { memory: Memory::Gru, ..usual },
            Algorithm::Vdn => Self { mixer: Mixer::Mean, batch_size: 16, ..usual },
            Algorithm::Qmix => Self { mixer: Mixer::Monotonic, batch_size: 16, ..usual },
            // It takes one pass, and so as many steps as the other two.
            Algorithm::Mfac => Self { algorithm, batch_size: 256, ..Self::defaults(Algorithm::Ippo, weights) },
            Algorithm::Ippo | Algorithm::Mappo => {
                Self { discount: 0.5, learning_rate: 3e-3, batch_size: 512, update_every_slots: 32, ..usual }
            }
        }
    }

    /// A size that no TD error reaches unless learning has diverged: a hundred times the greatest discounted return.
    pub fn divergence_bound(&self, reward_scale: f64) -> f32 {
        (100.0 * reward_scale / (1.0 - self.discount.max(0.9))) as f32
    }

    pub(crate) fn check(&self) -> Result<(), SettingsError> {
        self.check_ranges("train")?;
        if !(16..=1024).contains(&self.hidden_units) || !self.hidden_units.is_multiple_of(16) {
            return Err(invalid(
                "train.hidden_units",
                format!("is {}; use a multiple of 16 up to 1024", self.hidden_units),
            ));
        }
        self.check_room_for_sequences("train.replay_slots", self.replay_slots)?;
        self.check_room_for_sequences("train.batch_size", self.batch_size)?;
        if self.algorithm == Algorithm::Pql && self.weights == Sharing::Shared {
            return Err(invalid(
                "train.weights",
                "is \"shared\", but `pql` keeps a table for each pair; set \"per-pair\"",
            ));
        }
        if self.algorithm != Algorithm::Pql && self.mixer != Mixer::None && self.weights == Sharing::PerPair {
            let problem = "is \"per-pair\", but `train.mixer` learns one network for the team; drop either";
            return Err(invalid("train.weights", problem));
        }
        Ok(())
    }

    /// Refuses a key whose number of slots is too small to hold one of the sequences that a memory learns from.
    pub(crate) fn check_room_for_sequences(&self, key: &str, slots: usize) -> Result<(), SettingsError> {
        if self.memory == Memory::None || self.algorithm == Algorithm::Pql || self.sequence_slots <= slots {
            return Ok(());
        }
        let problem =
            format!("is {}, but `{key}` is only {slots}; lower the one or raise the other", self.sequence_slots);
        Err(invalid("train.sequence_slots", problem))
    }
}

/// `[adapt]`: what differs when learning starts from trained weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AdaptSettings {
    /// β, in place of `train.learning_rate`.
    #[schemars(range(min = 0.0, max = MAX_RATE))]
    pub learning_rate: f64,
    /// The temperature anneals again, from here to `train.temperature_end`.
    #[schemars(range(min = 0.0, max = 2.0 * MAX_TEMPERATURE))]
    pub temperature_start: f64,
    /// The length of that annealing.
    #[schemars(range(min = 0, max = MAX_SLOTS))]
    pub anneal_slots: u64,
    /// The weights that adapt, by their names in `weights.safetensors`; all if there are none.
    pub only: Vec<String>,
}

impl AdaptSettings {
    /// The defaults: a gentler rate than in training, and a little exploration.
    pub fn defaults(train: &TrainSettings) -> Self {
        Self {
            learning_rate: train.learning_rate / 2.0,
            temperature_start: train.temperature_end * 2.0,
            anneal_slots: 1000,
            only: Vec::new(),
        }
    }
}
