//! Held-out scores along a run. All are on the same flights, so their curve follows the learner and not its luck.

use mmfq_env::{Score, Watch};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The keys of `[train]` that ask for them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct HeldOutSettings {
    /// The frozen policy is scored before learning, after every so many episodes, and at the end; 0 never scores it.
    #[schemars(range(min = 0, max = 1_000_000))]
    pub held_out_every_episodes: u64,
    /// It is also scored after each of these numbers of slots, and then before learning and at the end too.
    #[schemars(inner(range(min = 1, max = 1_000_000_000_000_u64)))]
    pub held_out_slots: Vec<u64>,
    /// The held-out episodes in each such score.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub held_out_episodes: u64,
}

impl Default for HeldOutSettings {
    fn default() -> Self {
        Self { held_out_every_episodes: 0, held_out_slots: Vec::new(), held_out_episodes: 4 }
    }
}

impl HeldOutSettings {
    /// Its keys.
    pub const KEYS: [&str; 3] = ["train.held_out_every_episodes", "train.held_out_episodes", "train.held_out_slots"];

    /// Whether any score is asked for.
    pub fn is_on(&self) -> bool {
        self.held_out_every_episodes > 0 || !self.held_out_slots.is_empty()
    }

    /// Whether a score falls due after one number of slots and by another, in episodes of `episode_slots`.
    pub(crate) fn is_due(&self, after: u64, by: u64, episode_slots: u64) -> bool {
        let periods_in = |slots: u64| slots.checked_div(self.held_out_every_episodes * episode_slots);
        periods_in(by) > periods_in(after) || self.held_out_slots.iter().any(|slots| (after + 1..=by).contains(slots))
    }
}

/// What the policy would have scored, had learning stopped after some slots.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeldOutScore {
    /// The slots that it had learned for.
    pub slots: u64,
    /// The means over the held-out episodes.
    #[serde(flatten)]
    pub mean: Score,
}

/// Lets a job be stopped during slots that do not count toward its progress.
pub(crate) struct Uncounted<'a>(pub &'a dyn Watch);

impl Watch for Uncounted<'_> {
    fn should_stop(&self) -> bool {
        self.0.should_stop()
    }
}
