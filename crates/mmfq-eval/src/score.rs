//! Everything that is measured in one held-out episode.

use mmfq_env::channel::Interference;
use mmfq_env::{Column, Episode, Policy, Purpose, RngExt, Stream, World, stream};
use mmfq_simd::math::{decibels, sum};
use mmfq_simd::{dispatch, prelude::*};
use serde::{Deserialize, Serialize};

use crate::stats::quantile;
use crate::{Error, Watch};

/// Receivers in an episode whose far interference is worked out. The estimate's standard error is under 0.01.
const SAMPLED_RECEIVERS: usize = 4096;

/// Means over the pairs and slots of an episode, or a statistic of each over several episodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score<T = f64> {
    /// Throughput − λ × risk.
    pub reward: T,
    /// Normalised rate.
    pub throughput: T,
    /// The share of packets decoded.
    pub success: T,
    /// Risk.
    pub risk: T,
    /// The mean of the listener's SINR in dB; absent without listeners.
    pub listener_sinr_db: Option<T>,
    /// One pair's rate.
    pub rate_bit_s: T,
    /// Throughput with every co-channel pair interfering; absent where the scenario counts them all anyway.
    pub throughput_all_interference: Option<T>,
    /// An energy detector's false alarms plus misses when it looks for one pair: 1 is a blind guess.
    pub pair_detection_error: Option<T>,
    /// The same when it asks only whether the pair's channel is in use.
    pub channel_detection_error: Option<T>,
    /// Jain's index of the pairs' mean throughputs, from 1/pairs to 1; absent if nothing got through.
    pub fairness: Option<T>,
    /// The mean reward of the pair at the 5th percentile.
    pub reward_5th_percentile: T,
}

impl Score {
    /// Applies a statistic to each measure over several scores. Gives nothing if it is undefined for the reward.
    pub fn across<T>(scores: &[Self], statistic: impl Fn(&[f64]) -> Option<T>) -> Option<Score<T>> {
        let of = |measure: fn(&Self) -> Option<f64>| statistic(&scores.iter().filter_map(measure).collect::<Vec<_>>());
        Some(Score {
            reward: of(|score| Some(score.reward))?,
            throughput: of(|score| Some(score.throughput))?,
            success: of(|score| Some(score.success))?,
            risk: of(|score| Some(score.risk))?,
            listener_sinr_db: of(|score| score.listener_sinr_db),
            rate_bit_s: of(|score| Some(score.rate_bit_s))?,
            throughput_all_interference: of(|score| score.throughput_all_interference),
            pair_detection_error: of(|score| score.pair_detection_error),
            channel_detection_error: of(|score| score.channel_detection_error),
            fairness: of(|score| score.fairness),
            reward_5th_percentile: of(|score| Some(score.reward_5th_percentile))?,
        })
    }

    /// Plays one held-out episode.
    pub(crate) fn play(
        world: &mut World,
        policy: &mut dyn Policy,
        seed: u64,
        index: u64,
        watch: &dyn Watch,
    ) -> Result<Self, Error> {
        let episode = Episode::evaluation(index);
        let mut extras = Extras::new(world, stream(seed, Purpose::Statistics, episode));
        let tally = world.play_watched(policy, seed, episode, watch, |_, world| {
            extras.add(world);
            Ok(())
        })?;
        let (means, scenario) = (tally.means(), world.scenario());
        let (n_pairs, n_slots) = (scenario.swarm.pairs as f64, scenario.episode.slots as f64);
        let detection_error = |total: f64| means.listener_sinr_db.map(|_| total / (n_pairs * n_slots));
        let square_sum: f64 = extras.throughput.iter().map(|total| total * total).sum();
        Ok(Self {
            reward: means.reward,
            throughput: means.throughput,
            success: means.success,
            risk: means.risk,
            listener_sinr_db: means.listener_sinr_db,
            rate_bit_s: means.rate_bit_s,
            throughput_all_interference: (extras.n_sampled > 0)
                .then(|| extras.sampled_throughput / extras.n_sampled as f64),
            pair_detection_error: detection_error(extras.pair_error),
            channel_detection_error: detection_error(extras.channel_error),
            fairness: (square_sum > 0.0)
                .then(|| extras.throughput.iter().sum::<f64>().powi(2) / (n_pairs * square_sum)),
            reward_5th_percentile: quantile(&mut extras.reward, 0.05) / n_slots,
        })
    }
}

/// Running totals of what training does not measure.
struct Extras {
    reward: Vec<f64>,
    throughput: Vec<f64>,
    pair_error: f64,
    channel_error: f64,
    by_pair: Column,
    by_channel: Column,
    sampled_throughput: f64,
    n_sampled: usize,
    rng: Stream,
}

impl Extras {
    fn new(world: &World, rng: Stream) -> Self {
        let (n_pairs, n_channels) = (world.scenario().swarm.pairs, world.scenario().spectrum.channels);
        Self {
            reward: vec![0.0; n_pairs],
            throughput: vec![0.0; n_pairs],
            pair_error: 0.0,
            channel_error: 0.0,
            by_pair: Column::zeros(n_pairs),
            by_channel: Column::zeros(n_channels),
            sampled_throughput: 0.0,
            n_sampled: 0,
            rng,
        }
    }

    fn add(&mut self, world: &World) {
        let (scenario, outcome, seen) = (world.scenario(), world.outcome(), world.observation());
        dispatch!(simd => {
            for (totals, values) in [(&mut self.reward, &outcome.reward), (&mut self.throughput, &outcome.throughput)] {
                totals.iter_mut().zip(values.iter()).for_each(|(total, &value)| *total += f64::from(value));
            }
            if let Some(heard_db) = &outcome.listener_sinr_db {
                let detector = scenario.detector();
                for (errors, heard_db) in self.by_pair.blocks_mut().iter_mut().zip(heard_db.blocks()) {
                    *errors = detector.error_lanes(load(simd, heard_db)).to_array();
                }
                self.pair_error += sum(simd, &self.by_pair);
                world.kernel().channel_sinrs(&mut self.by_channel);
                for block in self.by_channel.blocks_mut() {
                    *block = detector.error_lanes(decibels(load(simd, block))).to_array();
                }
                for (errors, channels) in self.by_pair.blocks_mut().iter_mut().zip(seen.channels().blocks()) {
                    *errors = gather(&self.by_channel, channels);
                }
                self.channel_error += sum(simd, &self.by_pair);
            }
        });
        let due = SAMPLED_RECEIVERS.min(seen.n_pairs() * scenario.episode.slots) * seen.slot() / scenario.episode.slots;
        while scenario.interference.from == Interference::Neighbours && self.n_sampled < due {
            self.sampled_throughput += f64::from(world.throughput_with_all(self.rng.random_range(0..seen.n_pairs())));
            self.n_sampled += 1;
        }
    }
}
