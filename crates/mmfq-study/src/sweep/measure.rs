//! What a report can show of a cell.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cell::Finished;
use mmfq_eval::stats::absolute_deviations;

/// One number for each seed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "`label` describes each")]
pub enum Measure {
    #[default]
    Reward,
    Throughput,
    ThroughputAllInterference,
    RateMbitS,
    Success,
    Risk,
    ListenerSinrDb,
    PairDetectionError,
    ChannelDetectionError,
    Fairness,
    #[serde(rename = "reward-5th-percentile")]
    Reward5thPercentile,
    LearningReward,
    LearningRewardSpread,
    ConvergenceSlots,
    SteadyVariance,
    FirstEpisodeSlope,
    MillionSamplesBefore,
    BestResponseGain,
}

impl Measure {
    /// Every measure.
    pub const ALL: [Self; 18] = [
        Self::Reward,
        Self::Throughput,
        Self::ThroughputAllInterference,
        Self::RateMbitS,
        Self::Success,
        Self::Risk,
        Self::ListenerSinrDb,
        Self::PairDetectionError,
        Self::ChannelDetectionError,
        Self::Fairness,
        Self::Reward5thPercentile,
        Self::LearningReward,
        Self::LearningRewardSpread,
        Self::ConvergenceSlots,
        Self::SteadyVariance,
        Self::FirstEpisodeSlope,
        Self::MillionSamplesBefore,
        Self::BestResponseGain,
    ];

    /// Its name in sweep files and CSV.
    pub fn key(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().to_owned()
    }

    /// Its heading, with the unit.
    pub fn label(self) -> &'static str {
        match self {
            Self::Reward => "Reward (normalised)",
            Self::Throughput => "Throughput (normalised)",
            Self::ThroughputAllInterference => "Throughput with every interferer (normalised)",
            Self::RateMbitS => "Rate of one pair (Mbit/s)",
            Self::Success => "Packets decoded (share)",
            Self::Risk => "Risk (0 to 1)",
            Self::ListenerSinrDb => "Listener SINR (dB)",
            Self::PairDetectionError => "Detector's error on a pair (1 = blind)",
            Self::ChannelDetectionError => "Detector's error on a channel in use (1 = blind)",
            Self::Fairness => "Jain's fairness (0 to 1)",
            Self::Reward5thPercentile => "Reward of the 5th-percentile pair (normalised)",
            Self::LearningReward => "Reward while learning (normalised)",
            Self::LearningRewardSpread => "Spread of that reward over seeds (mean absolute deviation)",
            Self::ConvergenceSlots => "Time to reach the threshold (slots)",
            Self::SteadyVariance => "Variance of a slot's reward at the end of learning",
            Self::FirstEpisodeSlope => "Slope in the first episode (reward a slot)",
            Self::MillionSamplesBefore => "Samples spent beforehand (millions)",
            Self::BestResponseGain => "One pair's gain from deviating (lower bound)",
        }
    }

    /// A value as tables show it.
    pub fn show(self, value: f64) -> String {
        match self {
            Self::SteadyVariance | Self::FirstEpisodeSlope => format!("{value:.1e}"),
            Self::ConvergenceSlots => format!("{value:.0}"),
            Self::ListenerSinrDb | Self::MillionSamplesBefore => format!("{value:.1}"),
            _ => format!("{value:.3}"),
        }
    }

    /// Whether a seed's value says something only beside those of other seeds.
    pub fn needs_several_seeds(self) -> bool {
        self == Self::LearningRewardSpread
    }

    /// Each seed's value, from what [`Self::of`] gave for all seeds.
    pub fn across_seeds(self, values: &[f64]) -> Vec<f64> {
        if self.needs_several_seeds() { absolute_deviations(values) } else { values.to_vec() }
    }

    /// A cell's value, if it has one. The spread is the reward itself until [`Self::across_seeds`].
    pub fn of(self, cell: &Finished, threshold: f64) -> Option<Reading> {
        let (score, learning) = (&cell.evaluation.mean, cell.learning.as_ref());
        let value = match self {
            Self::Reward => score.reward,
            Self::Throughput => score.throughput,
            Self::ThroughputAllInterference => score.throughput_all_interference.unwrap_or(score.throughput),
            Self::RateMbitS => score.rate_bit_s / 1e6,
            Self::Success => score.success,
            Self::Risk => score.risk,
            Self::ListenerSinrDb => score.listener_sinr_db?,
            Self::PairDetectionError => score.pair_detection_error?,
            Self::ChannelDetectionError => score.channel_detection_error?,
            Self::Fairness => score.fairness?,
            Self::Reward5thPercentile => score.reward_5th_percentile,
            // A rule does the same whether or not others are learning.
            Self::LearningReward | Self::LearningRewardSpread => {
                learning.map_or(score.reward, |learning| learning.reward)
            }
            Self::SteadyVariance => learning?.steady_variance?,
            Self::FirstEpisodeSlope => learning?.first_episode_slope?,
            Self::MillionSamplesBefore => learning?.samples_before as f64 / 1e6,
            Self::BestResponseGain => return Some(Reading { value: cell.best_response_gain?, is_lower_bound: true }),
            Self::ConvergenceSlots => {
                let reached = learning?.slots_to_reach(threshold);
                return Some(Reading {
                    value: reached.unwrap_or(learning?.slots()) as f64,
                    is_lower_bound: reached.is_none(),
                });
            }
        };
        Some(Reading { value, is_lower_bound: false })
    }
}

/// One seed's value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    /// The value.
    pub value: f64,
    /// The truth may be higher: a threshold was not reached, or a better deviation may exist.
    pub is_lower_bound: bool,
}
