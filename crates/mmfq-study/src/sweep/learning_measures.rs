//! The table of measures that are no metric of an episode: those of learning, and of the best response.
//!
//! Sweep files, claims, tables, figures and CSV all follow from it by name, so a new measure is one new row.

use mmfq_eval::stats::mean;

use super::ending::CellScores;

/// One seed's value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    /// The value.
    pub value: f64,
    /// The truth may be higher: a threshold was not reached, or a better deviation may exist.
    pub is_lower_bound: bool,
}

impl Reading {
    pub(super) fn exact(value: f64) -> Self {
        Self { value, is_lower_bound: false }
    }

    fn at_least(value: f64) -> Self {
        Self { value, is_lower_bound: true }
    }
}

/// How tables write a value.
#[derive(Clone, Copy)]
pub(super) enum Notation {
    Decimals(usize),
    Scientific,
}

/// Slots, each with the reward after them.
type Points = [(u64, f64)];

/// How a measure follows from the cells.
#[derive(Clone, Copy)]
pub(super) enum Source {
    /// A number of one cell.
    Cell(fn(&CellScores) -> Option<f64>),
    /// How far such a number lies from its mean over the seeds.
    SpreadOverSeeds(fn(&CellScores) -> Option<f64>),
    /// A number of one cell and the reward that counts as converged. It is a lower bound if that was not reached.
    Threshold(fn(&CellScores, f64) -> Option<Reading>),
    /// A number of a cell's held-out curve.
    HeldOutCurve(fn(&Points) -> Option<f64>),
    /// The same with the reward that counts as converged. It is a lower bound if that was not reached.
    HeldOutThreshold(fn(&Points, f64) -> Option<Reading>),
    /// A number that a cell has only if the sweep sets `best_response_episodes`.
    BestResponse(fn(&CellScores) -> Option<Reading>),
}

pub(super) struct LearningMeasure {
    /// Its name in sweep files and CSV.
    pub name: &'static str,
    /// Its heading, with the unit.
    pub label: &'static str,
    pub notation: Notation,
    /// Whether more of it is better, or less. If it is neither, tables mark no best policy.
    pub is_more_better: Option<bool>,
    pub source: Source,
}

pub(super) const LEARNING_REWARD: &str = "learning-reward";

pub(super) const LEARNING_MEASURES: &[LearningMeasure] = &[
    LearningMeasure {
        name: LEARNING_REWARD,
        label: "Reward while learning (normalised)",
        notation: Notation::Decimals(3),
        is_more_better: Some(true),
        source: Source::Cell(learning_reward),
    },
    LearningMeasure {
        name: "learning-reward-spread",
        label: "Spread over seeds of the reward while learning (mean absolute deviation)",
        notation: Notation::Decimals(3),
        is_more_better: Some(false),
        source: Source::SpreadOverSeeds(learning_reward),
    },
    LearningMeasure {
        name: "convergence-slots",
        label: "Time to reach the threshold (slots)",
        notation: Notation::Decimals(0),
        is_more_better: Some(false),
        source: Source::Threshold(|cell, threshold| {
            let learning = cell.learning.as_ref()?;
            Some(match learning.slots_to_reach(threshold) {
                Some(slots) => Reading::exact(slots as f64),
                None => Reading::at_least(learning.slots() as f64),
            })
        }),
    },
    LearningMeasure {
        name: "held-out-slots",
        label: "Time for the frozen policy to reach the threshold (slots)",
        notation: Notation::Decimals(0),
        is_more_better: Some(false),
        source: Source::HeldOutThreshold(|curve, threshold| {
            Some(match curve.iter().find(|&&(_, reward)| reward >= threshold) {
                Some(&(slots, _)) => Reading::exact(slots as f64),
                None => Reading::at_least(curve.last()?.0 as f64),
            })
        }),
    },
    LearningMeasure {
        name: "held-out-mean",
        label: "Mean of the held-out rewards along the way (normalised)",
        notation: Notation::Decimals(3),
        is_more_better: Some(true),
        source: Source::HeldOutCurve(|curve| mean(&curve.iter().map(|&(_, reward)| reward).collect::<Vec<_>>())),
    },
    LearningMeasure {
        name: "steady-variance",
        label: "Variance of a slot's reward at the end of learning",
        notation: Notation::Scientific,
        is_more_better: Some(false),
        source: Source::Cell(|cell| cell.learning.as_ref()?.steady_variance),
    },
    LearningMeasure {
        name: "first-episode-slope",
        label: "Slope in the first episode (reward a slot)",
        notation: Notation::Scientific,
        is_more_better: None,
        source: Source::Cell(|cell| cell.learning.as_ref()?.first_episode_slope),
    },
    LearningMeasure {
        name: "million-samples-before",
        label: "Samples spent beforehand (millions)",
        notation: Notation::Decimals(1),
        is_more_better: None,
        source: Source::Cell(|cell| Some(cell.learning.as_ref()?.samples_before as f64 / 1e6)),
    },
    LearningMeasure {
        name: "best-response-gain",
        label: "One pair's gain from deviating (lower bound)",
        notation: Notation::Decimals(3),
        is_more_better: None,
        source: Source::BestResponse(|cell| cell.best_response_gain.map(Reading::at_least)),
    },
];

/// A rule has its held-out reward here, since it does the same whether or not others are learning.
fn learning_reward(cell: &CellScores) -> Option<f64> {
    Some(cell.learning.as_ref().map_or(cell.evaluation.mean.reward, |learning| learning.reward))
}
