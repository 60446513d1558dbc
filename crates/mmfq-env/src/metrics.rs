//! The table of metrics. The terminal's output, `--json`, Python's dicts, `metrics.csv`, a checkpoint's history and a
//! sweep's measures all follow from it by name, so a new metric is one new row:
//!
//! ```text
//! /// The mean height of the transmitters.
//! height_m: Option = Metric::new("Height", "m", Mean(|world| Some(&world.scene().tx.z))),
//! ```
//!
//! A new row is an `Option`, since the runs and cells that were stored before it have no value for it. It goes last in
//! its group, so that the columns of `metrics.csv` keep their places. `accumulation.rs` has the ways to add slots up.

use mmfq_channel::Interference;
use mmfq_simd::{
    dispatch,
    math::{decibels, sum},
    prelude::*,
};

use crate::accumulation::Accumulation::{AcrossPairs, Mean, Ratio, Sampled, WhileSending};
use crate::accumulation::{Fraction, Scratch};
use crate::metric_row::{Always, Metric, field, metric_table};
use crate::world::World;

metric_table! {
    every_episode {
        /// Throughput − λ × risk, less any costs.
        reward: Always = Metric {
            short_label: Some("reward"),
            rank: 10,
            is_more_better: Some(true),
            ..Metric::new("Reward", "normalised", Mean(|world| Some(&world.outcome().reward)))
        },
        /// Normalised rate.
        throughput: Always = Metric {
            short_label: Some("throughput"),
            rank: 20,
            is_more_better: Some(true),
            ..Metric::new("Throughput", "normalised", Mean(|world| Some(&world.outcome().throughput)))
        },
        /// The share of transmissions that were decoded; 0 if there were none.
        success: Always = Metric {
            short_label: Some("success"),
            rank: 50,
            is_more_better: Some(true),
            ..Metric::new("Packets decoded", "share", WhileSending {
                values: |world| Some(&world.outcome().success),
                if_none_sent: Some(0.0),
            })
        },
        /// The risk of being detected, from 0 to 1; 0 without listeners.
        risk: Always = Metric {
            short_label: Some("risk"),
            rank: 60,
            is_more_better: Some(false),
            ..Metric::new("Risk", "0 to 1", Mean(|world| Some(&world.outcome().risk)))
        },
        /// The mean of the listener's SINR in dB over all transmissions; absent without either.
        listener_sinr_db: Option = Metric {
            short_label: Some("listener SINR (dB)"),
            rank: 70,
            is_more_better: Some(false),
            decimals: 1,
            csv_decimals: 4,
            ..Metric::new("Listener SINR", "dB", WhileSending {
                values: |world| world.outcome().listener_sinr_db.as_deref(),
                if_none_sent: None,
            })
        },
        /// One pair's rate.
        rate_bit_s: Always = Metric {
            short_label: Some("rate of one pair (Mbit/s)"),
            unit_size: 1e6,
            measure: Some("rate-mbit-s"),
            rank: 40,
            is_more_better: Some(true),
            csv_decimals: 1,
            ..Metric::new("Rate of one pair", "Mbit/s", Mean(|world| Some(&world.outcome().rate_bit_s)))
        },
        /// The share of pair-slots with a change of channel, if `reward.switch_cost` or `swarm.retune_share` is set.
        switches: Option = Metric {
            short_label: Some("switches"),
            rank: 52,
            ..Metric::new("Channel switches", "share of slots", Mean(|world| world.outcome().switched.as_deref()))
        },
        /// One pair's mean transmit power, if `reward.energy_cost` is set or pairs can be idle.
        power_w: Option = Metric {
            short_label: Some("transmit power (mW)"),
            unit_size: 1e-3,
            measure: Some("power-mw"),
            rank: 54,
            csv_decimals: 9,
            ..Metric::new("Transmit power", "mW", Mean(transmit_powers_w))
        },
        /// The share of pair-slots in which the pair sent, if pairs can be idle.
        duty_cycle: Option = Metric {
            short_label: Some("duty cycle"),
            rank: 53,
            ..Metric::new("Duty cycle", "share of slots", Mean(|world| world.outcome().sent.as_deref()))
        },
        /// The packets delivered over those that arrived, if there are queues.
        delivered: Option = Metric {
            short_label: Some("packets delivered"),
            rank: 55,
            is_more_better: Some(true),
            ..Metric::new("Packets delivered", "share", Ratio(delivered_packets))
        },
        /// The mean time from a delivered packet's arrival to the end of the slot that carried it.
        delay_s: Option = Metric {
            short_label: Some("delay (ms)"),
            unit_size: 1e-3,
            measure: Some("delay-ms"),
            rank: 56,
            is_more_better: Some(false),
            decimals: 1,
            csv_decimals: 9,
            ..Metric::new("Delay", "ms", Ratio(delays_s))
        },
        /// The share of pair-slots in which the pair sent on a channel that an incumbent was using.
        incumbent_collisions: Option = Metric {
            short_label: Some("collisions with incumbents"),
            rank: 58,
            is_more_better: Some(false),
            ..Metric::new("Collisions with incumbents", "share of slots", Mean(collisions))
        },
    }
    held_out_only {
        /// Throughput with every co-channel pair interfering; absent where the scenario counts them all anyway.
        throughput_all_interference: Option = Metric {
            short_label: Some("  with every interferer counted"),
            rank: 30,
            is_more_better: Some(true),
            otherwise: Some("throughput"),
            ..Metric::new("Throughput with every interferer", "normalised", Sampled {
                applies: |world| world.scenario().interference.from == Interference::Neighbours,
                of_pair: World::throughput_with_all,
            })
        },
        /// An energy detector's false alarms plus misses when it looks for one pair: 1 is a blind guess.
        pair_detection_error: Option = Metric {
            short_label: Some("detector's error on a pair"),
            rank: 80,
            is_more_better: Some(true),
            ..Metric::new("Detector's error on a pair", "1 = blind", Ratio(pair_detection_errors))
        },
        /// The detector's false alarms plus misses when it asks only whether the pair's channel is in use.
        channel_detection_error: Option = Metric {
            short_label: Some("  on its channel's being in use"),
            rank: 90,
            is_more_better: Some(true),
            ..Metric::new("Detector's error on a channel in use", "1 = blind", Ratio(channel_detection_errors))
        },
        /// Jain's index of the pairs' mean throughputs, from 1/pairs to 1; absent if nothing got through.
        fairness: Option = Metric {
            short_label: Some("fairness (Jain)"),
            rank: 100,
            is_more_better: Some(true),
            ..Metric::new("Jain's fairness", "0 to 1", AcrossPairs {
                values: |world| Some(&world.outcome().throughput),
                statistic: |totals, _| jains_index(totals),
            })
        },
        /// The mean reward of the pair at the 5th percentile.
        reward_5th_percentile: Always = Metric {
            short_label: Some("reward of the 5th-percentile pair"),
            rank: 110,
            is_more_better: Some(true),
            ..Metric::new("Reward of the 5th-percentile pair", "normalised", AcrossPairs {
                values: |world| Some(&world.outcome().reward),
                statistic: |totals, n_slots| Some(quantile(totals, 0.05) / n_slots),
            })
        },
    }
}

impl Metric {
    /// Every metric, in the order in which tables list them.
    pub fn by_rank() -> Vec<&'static Self> {
        let mut metrics: Vec<_> = Self::ALL.iter().collect();
        metrics.sort_by_key(|metric| metric.rank);
        metrics
    }
}

impl Score {
    /// Applies a statistic to each metric over several scores. Gives nothing if it is undefined for the reward.
    pub fn across<T: Copy>(scores: &[Self], statistic: impl Fn(&[f64]) -> Option<T>) -> Option<Score<T>> {
        Score::from_names(|name| {
            let values: Vec<_> = scores.iter().filter_map(|score| score.get(name)).collect();
            statistic(&values)
        })
    }
}

/// Each pair's transmit power, where energy has a cost or pairs can be idle.
fn transmit_powers_w(world: &World) -> Option<&[f32]> {
    let scenario = world.scenario();
    (scenario.reward.energy_cost.is_some() || scenario.can_idle()).then(|| &**world.scene().power_w)
}

fn collisions(world: &World) -> Option<&[f32]> {
    world.outcome().collided.as_deref()
}

fn delivered_packets(world: &World, _: &mut Scratch) -> Option<Fraction> {
    let packets = world.outcome().packets.as_ref()?;
    let (numerator, denominator) = dispatch!(simd => (sum(simd, &packets.delivered), sum(simd, &packets.arrived)));
    Some(Fraction { numerator, denominator })
}

fn delays_s(world: &World, _: &mut Scratch) -> Option<Fraction> {
    let packets = world.outcome().packets.as_ref()?;
    let (waited_slots, n_packets) =
        dispatch!(simd => (sum(simd, &packets.waited_slots), sum(simd, &packets.delivered)));
    Some(Fraction { numerator: waited_slots * world.scenario().episode.slot_s, denominator: n_packets })
}

/// The detector's error on each pair that sent, at the listener that hears the pair best.
fn pair_detection_errors(world: &World, Scratch { by_pair, .. }: &mut Scratch) -> Option<Fraction> {
    let heard_db = world.outcome().listener_sinr_db.as_ref()?;
    let detector = world.scenario().detector();
    by_pair.resize(heard_db.len());
    Some(dispatch!(simd => {
        for (errors, heard_db) in by_pair.blocks_mut().iter_mut().zip(heard_db.blocks()) {
            *errors = detector.error_lanes(load(simd, heard_db)).to_array();
        }
        Fraction::mean_of_senders(simd, world, by_pair)
    }))
}

/// The detector's error on each pair's channel, where all pairs on the channel count as signal.
fn channel_detection_errors(world: &World, Scratch { by_pair, by_channel }: &mut Scratch) -> Option<Fraction> {
    let n_pairs = world.outcome().listener_sinr_db.as_ref()?.len();
    let detector = world.scenario().detector();
    let observation = world.observation();
    by_pair.resize(n_pairs);
    by_channel.resize(observation.n_channels());
    world.kernel().channel_sinrs(by_channel);
    Some(dispatch!(simd => {
        for block in by_channel.blocks_mut() {
            *block = detector.error_lanes(decibels(load(simd, block))).to_array();
        }
        for (errors, channels) in by_pair.blocks_mut().iter_mut().zip(observation.channels().blocks()) {
            *errors = gather(by_channel, channels);
        }
        Fraction::mean_of_senders(simd, world, by_pair)
    }))
}

/// Jain's index, `(Σx)² / (n Σx²)`; nothing if every value is 0.
fn jains_index(values: &[f64]) -> Option<f64> {
    let sum: f64 = values.iter().sum();
    let square_sum: f64 = values.iter().map(|value| value * value).sum();
    (square_sum > 0.0).then(|| sum.powi(2) / (values.len() as f64 * square_sum))
}

/// A quantile, interpolated between neighbours. Sorts `values`, of which there must be at least one.
fn quantile(values: &mut [f64], share: f64) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    let place = share * (values.len() - 1) as f64;
    let below = values[place.floor() as usize];
    let above = values[place.ceil() as usize];
    below + (above - below) * place.fract()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statistics_across_pairs_match_sums_by_hand() {
        // 6² / (3 × 14), and a tenth of the way from the least value to the next.
        assert_eq!(jains_index(&[1.0, 2.0, 3.0]), Some(36.0 / 42.0));
        assert_eq!(jains_index(&[0.0, 0.0]), None);
        assert_eq!(quantile(&mut [30.0, 10.0, 20.0], 0.05), 11.0);
    }

    #[test]
    fn a_row_falls_back_only_on_a_metric_in_its_own_unit() {
        for metric in Metric::ALL {
            let Some(name) = metric.otherwise else { continue };
            let other = Metric::ALL.iter().find(|other| other.name == name);
            assert_eq!(other.map(|other| other.unit), Some(metric.unit), "{}", metric.name);
        }
    }
}
