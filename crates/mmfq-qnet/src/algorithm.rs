//! The names of the built-in learners.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The built-in learners. But for `pql`, each is a name for some defaults of the keys of one Q-learner, or of the one
/// actor-critic in `mmfq-actor-critic`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Algorithm {
    /// The paper's method: mean-field Q-learning under the meta-learning loop.
    #[default]
    Mmfq,
    /// Mean-field Q-learning: a pair's network sees how its neighbours are spread over the channels.
    Mfq,
    /// Independent Q-learning: a pair's network sees nothing of its neighbours' channels.
    Iql,
    /// Probabilistic Q-learning: each pair keeps a table, with no network.
    Pql,
    /// Q-learning that senses the power and beacons on each channel, and is rewarded for its effect on others too.
    Cooperative,
    /// Deep recurrent Q-learning: mean-field Q-learning with a memory.
    Drqn,
    /// Value decomposition: the team's Q is the mean of the pairs'.
    Vdn,
    /// Value decomposition in which a learned, monotonic mixer makes the team's Q.
    Qmix,
    /// Mean-field actor-critic: the critic sees the neighbours' mean action.
    Mfac,
    /// Proximal policy optimisation, with a critic that sees one pair.
    Ippo,
    /// Proximal policy optimisation, with a critic that sees all pairs.
    Mappo,
}

impl Algorithm {
    /// Every algorithm.
    pub const ALL: [Self; 11] = [
        Self::Mmfq,
        Self::Mfq,
        Self::Iql,
        Self::Pql,
        Self::Cooperative,
        Self::Drqn,
        Self::Vdn,
        Self::Qmix,
        Self::Mfac,
        Self::Ippo,
        Self::Mappo,
    ];

    /// Whether it learns a policy and a critic, and no Q-function to act on.
    pub fn is_actor_critic(self) -> bool {
        matches!(self, Self::Mfac | Self::Ippo | Self::Mappo)
    }

    /// What it is, in the sentence that stands above its name in this file.
    pub fn summary(self) -> String {
        let schema = schemars::schema_for!(Self).to_value();
        let mut variants = schema["oneOf"].as_array().into_iter().flatten();
        let own = variants.find(|variant| variant["const"] == self.name());
        own.and_then(|variant| variant["description"].as_str()).unwrap_or_default().to_owned()
    }

    /// The name that users type.
    pub fn name(self) -> &'static str {
        match self {
            Self::Mmfq => "mmfq",
            Self::Mfq => "mfq",
            Self::Iql => "iql",
            Self::Pql => "pql",
            Self::Cooperative => "cooperative",
            Self::Drqn => "drqn",
            Self::Vdn => "vdn",
            Self::Qmix => "qmix",
            Self::Mfac => "mfac",
            Self::Ippo => "ippo",
            Self::Mappo => "mappo",
        }
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
