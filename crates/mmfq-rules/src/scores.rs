//! A rule's costs in the layout of [`mmfq_env::Policy::scores`].

use mmfq_env::Observation;

/// `score = −cost(pair, channel)` at the one power level that a rule sends at, and −∞ at the others.
pub(crate) fn from_costs(
    observation: &Observation,
    power_level: usize,
    cost: impl Fn(usize, usize) -> f32,
) -> Vec<f32> {
    let n_channels = observation.n_channels();
    let n_actions = observation.n_power_levels() * n_channels;
    let mut scores = vec![f32::NEG_INFINITY; observation.n_pairs() * n_actions];
    for (pair, of_pair) in scores.chunks_exact_mut(n_actions).enumerate() {
        for (channel, score) in of_pair.iter_mut().skip(power_level * n_channels).take(n_channels).enumerate() {
            // Negating would turn a cost of 0 into -0.
            *score = 0.0 - cost(pair, channel);
        }
    }
    scores
}
