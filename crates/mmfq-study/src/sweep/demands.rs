//! What a policy took to earn its scores: samples, time and senses.

use std::fmt;

use mmfq_env::{Needs, Policy};
use serde::{Deserialize, Serialize};

/// What one cell's policy took.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Demands {
    /// The pair-slots that it learned from before it was scored, those of pre-training included.
    pub samples: u64,
    /// The time for learning and scoring. It differs from run to run, so only a leaderboard's cells record it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// What it asked for beyond its own last slot, the sensed jamming and the jammers' distances.
    pub senses: Vec<Sense>,
}

/// Something that not every policy is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sense {
    /// Its own reward while it is scored.
    Reward,
    /// The count of neighbours on each channel, and so the mean action.
    Neighbours,
    /// The power of the other pairs on each channel.
    Power,
    /// The other pairs' beacons.
    Beacons,
    /// In training only, its effect on the others' rewards.
    Effect,
    /// The true state of the world.
    State,
}

impl Sense {
    /// Those of a policy that is ready to be scored, and had some needs while it learned.
    pub(super) fn of(policy: &dyn Policy, while_learning: Needs) -> Vec<Self> {
        let needs = policy.needs();
        let all = [
            (Self::Reward, policy.learns_while_scored()),
            (Self::Neighbours, policy.reads_neighbours()),
            (Self::Power, needs.sensed_power),
            (Self::Beacons, needs.sensed_power && needs.beacons),
            (Self::Effect, while_learning.effect || needs.effect),
            (Self::State, while_learning.true_state || needs.true_state),
        ];
        all.into_iter().filter_map(|(sense, has_it)| has_it.then_some(sense)).collect()
    }
}

impl fmt::Display for Sense {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
