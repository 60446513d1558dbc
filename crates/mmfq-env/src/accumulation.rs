//! The ways in which a metric adds up the slots of an episode.

use mmfq_simd::{Column, math::sum, prelude::*};
use rand::RngExt;

use crate::stream::Stream;
use crate::world::World;

/// The pair-slots of an episode that a sampled metric looks at. A share's standard error is then under 0.01.
const N_SAMPLES: usize = 4096;

/// Each pair's value in the last slot, or nothing if the scenario lacks the part that it measures.
type PairValues = fn(&World) -> Option<&[f32]>;

/// How the slots of an episode become one number. A metric to which no slot gave anything has no value.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Accumulation {
    /// The mean over pairs and slots.
    Mean(PairValues),
    /// The mean over the pair-slots in which the pair sent.
    WhileSending {
        /// Each pair's value in the last slot.
        values: PairValues,
        /// The metric's value if no pair ever sent.
        if_none_sent: Option<f64>,
    },
    /// Σ numerator / Σ denominator over the slots, such as the packets delivered over the packets offered.
    Ratio(fn(&World, &mut Scratch) -> Option<Fraction>),
    /// The mean over pair-slots drawn at random, for a value that costs too much to work out for all.
    Sampled {
        /// Whether the scenario has such a value.
        applies: fn(&World) -> bool,
        /// One pair's value in the last slot.
        of_pair: fn(&World, usize) -> f32,
    },
    /// A statistic of how the pairs differ.
    AcrossPairs {
        /// What is summed over the slots for each pair.
        values: PairValues,
        /// Takes those sums, which it may reorder, and the number of slots.
        statistic: fn(&mut [f64], f64) -> Option<f64>,
    },
}

/// What one slot adds to a ratio.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fraction {
    pub numerator: f64,
    pub denominator: f64,
}

impl Fraction {
    /// The mean of some values, before the division.
    #[inline(always)]
    pub fn mean_of<S: Simd>(simd: S, values: &[f32]) -> Self {
        Self { numerator: sum(simd, values), denominator: values.len() as f64 }
    }

    /// The same for the pairs that sent in a world's last slot.
    #[inline(always)]
    pub fn mean_of_senders<S: Simd>(simd: S, world: &World, values: &[f32]) -> Self {
        let Some(sent) = &world.outcome().sent else { return Self::mean_of(simd, values) };
        let (blocks, rest) = values.as_chunks();
        let rest_sent = &sent[blocks.len() * LANES..];
        let mut numerator = rest.iter().zip(rest_sent).map(|(value, sent)| f64::from(value * sent)).sum();
        for (values, sent) in blocks.iter().zip(sent.blocks()) {
            numerator += f64::from((load(simd, values) * load(simd, sent)).reduce_sum());
        }
        Self { numerator, denominator: sum(simd, sent) }
    }
}

/// Columns for a metric to work in, so that a slot allocates nothing. The metric sets their lengths.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scratch {
    pub by_pair: Column,
    pub by_channel: Column,
}

/// One metric's sums so far.
#[derive(Clone, Debug)]
pub(crate) struct Accumulator {
    accumulation: Accumulation,
    total: Fraction,
    total_by_pair: Vec<f64>,
    scratch: Scratch,
    /// Each metric draws its samples from a copy of its own, so that a new metric moves no other.
    rng: Stream,
}

impl Accumulator {
    pub fn new(accumulation: Accumulation, rng: Stream) -> Self {
        Self { accumulation, total: Fraction::default(), total_by_pair: Vec::new(), scratch: Scratch::default(), rng }
    }

    /// Counts the slot that the world has just played.
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, world: &World) {
        match self.accumulation {
            Accumulation::Mean(values) => {
                if let Some(values) = values(world) {
                    self.add_fraction(Fraction::mean_of(simd, values));
                }
            }
            Accumulation::WhileSending { values, .. } => {
                if let Some(values) = values(world) {
                    self.add_fraction(Fraction::mean_of_senders(simd, world, values));
                }
            }
            Accumulation::Ratio(fraction) => {
                if let Some(fraction) = fraction(world, &mut self.scratch) {
                    self.add_fraction(fraction);
                }
            }
            Accumulation::Sampled { applies, of_pair } => {
                if applies(world) {
                    self.add_samples(world, of_pair);
                }
            }
            Accumulation::AcrossPairs { values, .. } => {
                if let Some(values) = values(world) {
                    self.add_by_pair(values);
                }
            }
        }
    }

    #[inline(always)]
    fn add_fraction(&mut self, fraction: Fraction) {
        self.total.numerator += fraction.numerator;
        self.total.denominator += fraction.denominator;
    }

    /// Spreads the samples evenly over the episode's slots.
    fn add_samples(&mut self, world: &World, of_pair: fn(&World, usize) -> f32) {
        let n_pairs = world.observation().n_pairs();
        let n_slots = world.scenario().episode.slots;
        let n_due = N_SAMPLES.min(n_pairs * n_slots) * world.observation().slot() / n_slots;
        for _ in self.total.denominator as usize..n_due {
            let pair = self.rng.random_range(0..n_pairs);
            self.add_fraction(Fraction { numerator: of_pair(world, pair).into(), denominator: 1.0 });
        }
    }

    #[inline(always)]
    fn add_by_pair(&mut self, values: &[f32]) {
        self.total_by_pair.resize(values.len(), 0.0);
        for (total, &value) in self.total_by_pair.iter_mut().zip(values) {
            *total += f64::from(value);
        }
        self.total.denominator += 1.0;
    }

    /// The metric over the slots so far.
    pub fn value(&self) -> Option<f64> {
        let Fraction { numerator, denominator } = self.total;
        match self.accumulation {
            Accumulation::WhileSending { if_none_sent, .. } if denominator == 0.0 => if_none_sent,
            _ if denominator == 0.0 => None,
            Accumulation::AcrossPairs { statistic, .. } => statistic(&mut self.total_by_pair.clone(), denominator),
            _ => Some(numerator / denominator),
        }
    }
}
