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
    /// The least-squares slope of the reward over the first episode; under the meta loop, its mean over the first
    /// round.
    pub first_episode_slope: Option<f64>,
    /// The variance of a slot's mean reward over the last episode; under the meta loop, its mean over the last round.
    pub steady_variance: Option<f64>,
    /// Pair-slots simulated beforehand, in pre-training.
    pub samples_before: u64,
    /// Slots simulated so far, and the held-out reward of the policy as frozen then; empty unless that was asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub held_out_curve: Vec<(u64, f64)>,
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

/// Builds a [`Learning`] from the tallies of a run.
#[derive(Default)]
pub struct Recorder {
    learning: Learning,
    slots: u64,
    total: f64,
    since_point: Vec<f64>,
}

impl Recorder {
    /// Adds one episode, or a round of episodes that were played side by side.
    pub fn add(&mut self, round: &[Tally]) {
        let widened = |tally: &Tally| tally.slot_rewards().iter().map(|&reward| reward.into()).collect();
        self.add_rewards(&round.iter().map(widened).collect::<Vec<_>>());
    }

    /// `round` holds each slot's mean reward in each of its episodes.
    fn add_rewards(&mut self, round: &[Vec<f64>]) {
        let n_slots = round.first().map_or(0, Vec::len);
        // Tasks differ in their mean reward, which is no part of how any one of them rises or varies.
        let mean_over_tasks = |statistic: fn(&[f64]) -> Option<f64>| {
            mean(&round.iter().map(|rewards| statistic(rewards)).collect::<Option<Vec<_>>>()?)
        };
        if self.slots == 0 {
            self.learning.episode_slots = n_slots as u64;
            self.learning.first_episode_slope = mean_over_tasks(slope);
        }
        self.learning.steady_variance = mean_over_tasks(variance);
        // The episodes are interleaved, so that every simulated slot counts in the order in which it was played.
        for slot in 0..n_slots {
            for rewards in round {
                self.add_slot(rewards[slot]);
            }
        }
    }

    fn add_slot(&mut self, reward: f64) {
        self.slots += 1;
        self.total += reward;
        self.since_point.push(reward);
        if self.since_point.len() as u64 >= MIN_SPAN.max(self.slots / GROWTH) {
            self.end_point();
        }
    }

    fn end_point(&mut self) {
        self.learning.curve.extend(mean(&self.since_point).map(|reward| (self.slots, reward)));
        self.since_point.clear();
    }

    /// The record of all that was added, after `samples_before` pair-slots of pre-training.
    pub fn finish(mut self, samples_before: u64) -> Learning {
        // A remainder of a few slots would be a noisy point that could pass a threshold by luck.
        if (self.since_point.len() as u64) < MIN_SPAN && !self.learning.curve.is_empty() {
            self.since_point.fill(self.learning.curve[self.learning.curve.len() - 1].1);
        }
        self.end_point();
        Learning { reward: self.total / self.slots as f64, samples_before, ..self.learning }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tasks_that_run_side_by_side_are_not_pooled() {
        let mut recorder = Recorder::default();
        recorder.add_rewards(&[vec![8.0, 9.0, 10.0, 11.0], vec![0.0, 3.0, 6.0, 9.0]]);
        recorder.add_rewards(&[vec![7.0; 4], vec![0.0, 0.0, 0.0, 2.0]]);
        let learning = recorder.finish(0);
        // The slopes are 1 and 3, and the variances 0 and 1.
        assert_eq!((learning.first_episode_slope, learning.steady_variance), (Some(2.0), Some(0.5)));
    }
}
