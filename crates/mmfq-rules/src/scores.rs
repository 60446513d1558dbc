//! A rule's costs in the layout of [`mmfq_env::Policy::scores`].

use std::ops::Range;

use mmfq_env::{Action, Observation};

/// Adds one pair's row: `score = −cost(action)` at the power `levels` that a rule may send at, and −∞ at the others.
pub(crate) fn add_row(
    observation: &Observation,
    levels: Range<usize>,
    cost: impl Fn(Action) -> f32,
    scores: &mut Vec<f32>,
) {
    for power_level in 0..observation.n_power_levels() {
        let is_allowed = levels.contains(&power_level);
        // Negating would turn a cost of 0 into -0.
        let score = |channel| if is_allowed { 0.0 - cost(Action { channel, power_level }) } else { f32::NEG_INFINITY };
        scores.extend((0..observation.n_channels()).map(score));
    }
}
