//! What is kept of a learner's rewards while it learned.

use mmfq_env::Tally;
use serde::{Deserialize, Serialize};

use crate::stats::{mean, slope, variance};

/// A point of the curve covers at least this many slots, and at least one part in `GROWTH` of all slots so far.
const MIN_SPAN: u64 = 50;
const GROWTH: u64 = 16;

/// Scores taken while learning, exploration included.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Learning {
    /// Slots simulated so far, and the mean reward since the point before.
    pub curve: Vec<(u64, f64)>,
    /// The slots in an episode.
    pub episode_slots: u64,
    /// The mean over all slots.
    pub reward: f64,
    /// The least-squares slope of the reward over the slots of the first episode.
    pub first_episode_slope: Option<f64>,
    /// The variance of a slot's mean reward over the last episode or round.
    pub steady_variance: Option<f64>,
    /// Pair-slots simulated beforehand, in pre-training.
    pub samples_before: u64,
}

impl Learning {
    /// The slots that it took for the curve to reach a reward.
    pub fn slots_to_reach(&self, threshold: f64) -> Option<u64> {
        self.curve.iter().find(|&&(_, reward)| reward >= threshold).map(|&(slots, _)| slots)
    }

    /// All slots simulated.
    pub fn slots(&self) -> u64 {
        self.curve.last().map_or(0, |&(slots, _)| slots)
    }
}

#[derive(Default)]
pub(super) struct Recorder {
    learning: Learning,
    slots: u64,
    total: f64,
    since_point: Vec<f64>,
}

impl Recorder {
    /// Episodes played side by side are interleaved, so that every simulated slot counts in the order it was played.
    pub fn add(&mut self, round: &[Tally]) {
        let n_slots = round[0].slot_rewards().len();
        let rewards: Vec<f64> =
            (0..n_slots).flat_map(|slot| round.iter().map(move |tally| tally.slot_rewards()[slot].into())).collect();
        if self.slots == 0 {
            (self.learning.episode_slots, self.learning.first_episode_slope) =
                (n_slots as u64, slope(&rewards[..n_slots]));
        }
        self.learning.steady_variance = variance(&rewards);
        for reward in rewards {
            (self.slots, self.total) = (self.slots + 1, self.total + reward);
            self.since_point.push(reward);
            if self.since_point.len() as u64 >= MIN_SPAN.max(self.slots / GROWTH) {
                self.mark();
            }
        }
    }

    fn mark(&mut self) {
        self.learning.curve.extend(mean(&self.since_point).map(|reward| (self.slots, reward)));
        self.since_point.clear();
    }

    pub fn finish(mut self, samples_before: u64) -> Learning {
        // A remainder of a few slots would be a noisy point that could pass a threshold by luck.
        if (self.since_point.len() as u64) < MIN_SPAN && !self.learning.curve.is_empty() {
            self.since_point.fill(self.learning.curve[self.learning.curve.len() - 1].1);
        }
        self.mark();
        Learning { reward: self.total / self.slots as f64, samples_before, ..self.learning }
    }
}
