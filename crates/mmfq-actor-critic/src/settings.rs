//! The keys of `[train]` that only an actor-critic has.

use mmfq_qnet::Algorithm;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What the critic sees in training. The actor sees its own pair's features alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum CriticKind {
    /// V(o): the pair's own features.
    Own,
    /// V(o, s): those, and the mean of all pairs' features.
    Central,
    /// Q(o, a, ā): those, its action, and how many of its neighbours took that action's channel in the same slot.
    MeanField,
}

/// `[train]`, beside [`mmfq_qnet::TrainSettings`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PolicyGradientSettings {
    /// What an actor-critic's critic sees in training.
    pub critic: CriticKind,
    /// Its passes over the slots since the last update.
    #[schemars(range(min = 1, max = 1000))]
    pub epochs: usize,
    /// ε: a sample stops pulling once its action's probability has changed by this share; 0 turns that off.
    #[schemars(range(min = 0.0, max = 10.0))]
    pub clip: f64,
    /// λ: how far the critic's errors in later slots count toward a slot's return.
    #[schemars(range(min = 0.0, max = 1.0))]
    pub gae_lambda: f64,
    /// β: the weight of the policy's entropy, beside advantages of unit deviation.
    #[schemars(range(min = 0.0, max = 1000.0))]
    pub entropy_weight: f64,
}

impl PolicyGradientSettings {
    /// The keys of `[train]` that an actor-critic shares with the Q-learners. It refuses their others.
    pub(crate) const SHARED_KEYS: [&str; 23] = [
        "train.algorithm",
        "train.episodes",
        "train.features",
        "train.network",
        "train.hidden_layers",
        "train.hidden_units",
        "train.training_reward",
        "train.discount",
        "train.learning_rate",
        "train.batch_size",
        "train.update_every_slots",
        "train.averaging_slots",
        "train.reconsider_start",
        "train.reconsider_end",
        "train.anneal_slots",
        "train.centre_rewards",
        "train.mean_action",
        "train.own_channel",
        "train.channel_index",
        "train.action_bias",
        "train.shared_map",
        "train.heard_pairs",
        "train.heard_risk",
    ];

    /// An algorithm's defaults. Any but `mappo` and `mfac` gets those of `ippo`.
    pub fn defaults(algorithm: Algorithm) -> Self {
        let ippo = Self { critic: CriticKind::Own, epochs: 2, clip: 0.2, gae_lambda: 0.9, entropy_weight: 0.01 };
        match algorithm {
            Algorithm::Mappo => Self { critic: CriticKind::Central, ..ippo },
            Algorithm::Mfac => Self { critic: CriticKind::MeanField, epochs: 1, clip: 0.0, ..ippo },
            _ => ippo,
        }
    }
}
