//! Adds up an episode's slots into its metrics.

use mmfq_simd::{dispatch, math::sum};

use crate::accumulation::Accumulator;
use crate::metric_row::Metric;
use crate::metrics::{Metrics, Score};
use crate::stream::{Episode, Purpose, Stream, stream};
use crate::world::World;

/// An accumulator for each of some metrics, under the metric's name.
#[derive(Clone, Debug)]
struct Accumulators(Vec<(&'static str, Accumulator)>);

impl Accumulators {
    fn new(metrics: &[Metric], rng: &Stream) -> Self {
        Self(metrics.iter().map(|metric| (metric.name, Accumulator::new(metric.accumulation, rng.clone()))).collect())
    }

    fn value(&self, name: &str) -> Option<f64> {
        self.0.iter().find(|(known, _)| *known == name)?.1.value()
    }
}

/// Adds up the metrics that every episode has.
#[derive(Clone, Debug)]
pub struct Tally {
    accumulators: Accumulators,
    slot_rewards: Vec<f32>,
}

impl Default for Tally {
    fn default() -> Self {
        // A tally knows no seed, so a sampled metric looks at the same pair-slots in every episode.
        let rng = stream(0, Purpose::Statistics, Episode::training(0));
        Self { accumulators: Accumulators::new(Metric::OF_EVERY_EPISODE, &rng), slot_rewards: Vec::new() }
    }
}

impl Tally {
    /// Counts the slot that a world has just played.
    pub fn add(&mut self, world: &World) {
        let rewards = &world.outcome().reward;
        let total_reward = dispatch!(simd => {
            for (_, accumulator) in &mut self.accumulators.0 {
                accumulator.add(simd, world);
            }
            sum(simd, rewards)
        });
        self.slot_rewards.push((total_reward / rewards.len() as f64) as f32);
    }

    /// Each slot's mean reward.
    pub fn slot_rewards(&self) -> &[f32] {
        &self.slot_rewards
    }

    /// Logs the mean reward, as an episode ends.
    pub fn log(&self) {
        tracing::info!(reward = self.means().reward, slots = self.slot_rewards.len(), "played");
    }

    /// The metrics of the slots so far; zeros before the first.
    pub fn means(&self) -> Metrics {
        Metrics::from_names(|name| self.accumulators.value(name)).unwrap_or_default()
    }
}

/// Adds up the metrics that only a held-out episode has, beside the episode's [`Tally`].
#[derive(Clone, Debug)]
pub struct HeldOutTally(Accumulators);

impl HeldOutTally {
    /// For one episode under one seed, which pick the pair-slots that are sampled.
    pub fn new(seed: u64, episode: Episode) -> Self {
        Self(Accumulators::new(Metric::HELD_OUT_ONLY, &stream(seed, Purpose::Statistics, episode)))
    }

    /// Counts the slot that a world has just played.
    pub fn add(&mut self, world: &World) {
        dispatch!(simd => {
            for (_, accumulator) in &mut self.0.0 {
                accumulator.add(simd, world);
            }
        });
    }

    /// Every metric of the slots that it and `tally` have counted; zeros before the first.
    pub fn score(&self, tally: &Tally) -> Score {
        Score::from_names(|name| tally.accumulators.value(name).or_else(|| self.0.value(name))).unwrap_or_default()
    }
}
