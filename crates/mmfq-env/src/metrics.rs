//! Means over pairs and slots.

use mmfq_simd::{dispatch, math::sum};
use serde::{Deserialize, Serialize};

use crate::Outcome;

/// The means of an [`Outcome`]'s columns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metrics {
    /// Throughput − λ × risk.
    pub reward: f64,
    /// Normalised rate.
    pub throughput: f64,
    /// The share of packets decoded.
    pub success: f64,
    /// Risk.
    pub risk: f64,
    /// The mean of the listener's SINR in dB; absent without listeners.
    pub listener_sinr_db: Option<f64>,
    /// One pair's rate.
    pub rate_bit_s: f64,
}

impl Metrics {
    /// The names under which checkpoints store them.
    pub const NAMES: [&str; 6] = ["reward", "throughput", "success", "risk", "listener_sinr_db", "rate_bit_s"];

    /// The metric with a name, if it has a value.
    pub fn get(&self, name: &str) -> Option<f64> {
        let Self { reward, throughput, success, risk, listener_sinr_db, rate_bit_s } = *self;
        let values = [Some(reward), Some(throughput), Some(success), Some(risk), listener_sinr_db, Some(rate_bit_s)];
        values[Self::NAMES.iter().position(|known| *known == name)?]
    }

    /// Metrics from the value under each name.
    pub fn from_names(value: impl Fn(&str) -> Option<f64>) -> Self {
        let values = Self::NAMES.map(value);
        let [reward, throughput, success, risk, _, rate_bit_s] = values.map(Option::unwrap_or_default);
        Self { reward, throughput, success, risk, listener_sinr_db: values[4], rate_bit_s }
    }
}

/// Adds up slots.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    sums: Metrics,
    n_values: usize,
    slot_rewards: Vec<f32>,
}

impl Tally {
    /// Counts one slot.
    pub fn add(&mut self, outcome: &Outcome) {
        let sums = &mut self.sums;
        self.n_values += outcome.reward.len();
        dispatch!(simd => {
            let reward = sum(simd, &outcome.reward);
            sums.reward += reward;
            sums.throughput += sum(simd, &outcome.throughput);
            sums.success += sum(simd, &outcome.success);
            sums.risk += sum(simd, &outcome.risk);
            sums.rate_bit_s += sum(simd, &outcome.rate_bit_s);
            if let Some(heard_db) = &outcome.listener_sinr_db {
                *sums.listener_sinr_db.get_or_insert(0.0) += sum(simd, heard_db);
            }
            self.slot_rewards.push((reward / outcome.reward.len() as f64) as f32);
        });
    }

    /// Each slot's mean reward.
    pub fn slot_rewards(&self) -> &[f32] {
        &self.slot_rewards
    }

    /// Logs the mean reward, as an episode ends.
    pub fn log(&self) {
        tracing::info!(reward = self.means().reward, slots = self.slot_rewards.len(), "played");
    }

    /// The means so far.
    pub fn means(&self) -> Metrics {
        let (sums, mean) = (&self.sums, |sum: f64| sum / self.n_values.max(1) as f64);
        Metrics {
            reward: mean(sums.reward),
            throughput: mean(sums.throughput),
            success: mean(sums.success),
            risk: mean(sums.risk),
            listener_sinr_db: sums.listener_sinr_db.map(mean),
            rate_bit_s: mean(sums.rate_bit_s),
        }
    }
}
