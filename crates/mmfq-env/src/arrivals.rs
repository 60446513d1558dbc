//! The packets that reach each pair. They depend on the seed and the episode alone, so all policies meet the same.

use mmfq_simd::{Column, dispatch, noise, prelude::*};
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use crate::on_off::OnOff;
use crate::scenario::TrafficKind;
use crate::{ScenarioSettings, Stream};

/// The number of values that a word can take.
const N_WORDS: f64 = (1u64 << 32) as f64;

/// The law of one slot's arrivals.
#[derive(Clone, Debug)]
pub(crate) struct ArrivalLaw {
    /// The fewest packets that a source which is on ever gives, to 32 bits of probability.
    fewest: f32,
    /// For each count from there on, `2³² × P(no more than that)`.
    quantiles: Vec<u32>,
    spells: Option<OnOff>,
}

impl ArrivalLaw {
    /// Tabulates `P(k) = e^(−μ) μᵏ / k!`, where μ is the rate times the length of a slot.
    pub fn new(scenario: &ScenarioSettings) -> Self {
        let keys = &scenario.traffic;
        let mean = keys.rate_packets_s * scenario.episode.slot_s;
        let mut quantiles = Vec::new();
        let mut ln_probability = -mean;
        let mut cumulative = 0.0;
        for next_count in 1..=most_arrivals(mean) as u32 {
            cumulative += ln_probability.exp();
            quantiles.push((cumulative * N_WORDS).round() as u32);
            ln_probability += (mean / f64::from(next_count)).ln();
        }
        let fewest = quantiles.partition_point(|&quantile| quantile == 0) as f32;
        quantiles.retain(|&quantile| quantile != 0 && quantile != u32::MAX);
        let spells = (keys.kind == TrafficKind::OnOff).then(|| OnOff::new(keys.on_slots, keys.off_slots));
        Self { fewest, quantiles, spells }
    }

    /// Inverts the table: the count is the number of quantiles that the random word has reached.
    #[inline(always)]
    fn draw_counts<S: Simd>(&self, simd: S, key: u64, counts: &mut Column) {
        for (block, counts) in counts.blocks_mut().iter_mut().enumerate() {
            let bits = noise::bits(key, count_from(simd, block * LANES));
            let mut count = splat(simd, self.fewest);
            for &quantile in &self.quantiles {
                count = bits.simd_ge(quantile).select(count + 1.0, count);
            }
            *counts = count.to_array();
        }
    }
}

/// A count that a Poisson draw of some mean never passes, to 32 bits of probability.
pub(crate) fn most_arrivals(mean: f64) -> f64 {
    (mean + 7.0 * mean.sqrt() + 12.0).ceil()
}

/// The pairs' sources of packets during an episode.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Sources {
    rng: Stream,
    /// Empty unless they go on and off.
    are_on: Vec<bool>,
}

impl Sources {
    pub fn start(law: &ArrivalLaw, n_pairs: usize, mut rng: Stream) -> Self {
        let start_all = |spells: OnOff| (0..n_pairs).map(|_| spells.start(rng.random())).collect();
        let are_on = law.spells.map(start_all).unwrap_or_default();
        Self { rng, are_on }
    }

    /// Writes the number of packets that reach each pair in the next slot.
    pub fn draw(&mut self, law: &ArrivalLaw, counts: &mut Column) {
        let key = self.rng.next_u64();
        dispatch!(simd => law.draw_counts(simd, key, counts));
        let Some(spells) = law.spells else { return };
        for (is_on, count) in self.are_on.iter_mut().zip(counts.iter_mut()) {
            *is_on = spells.next(*is_on, self.rng.random());
            *count *= f32::from(*is_on);
        }
    }
}
