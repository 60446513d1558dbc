//! What a learner has learned, as plain numbers.

use serde::{Deserialize, Serialize};

use crate::ScenarioSettings;

/// The sizes of a scenario that weights can depend on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sizes {
    /// `swarm.pairs`.
    pub pairs: usize,
    /// `spectrum.channels`.
    pub channels: usize,
    /// `jammers.count`.
    pub jammers: usize,
    /// The length of `swarm.power_levels_db`, and one more with `swarm.may_idle`.
    pub power_levels: usize,
}

impl Sizes {
    /// A scenario's sizes.
    pub fn of(scenario: &ScenarioSettings) -> Self {
        let pairs = scenario.swarm.pairs;
        let channels = scenario.spectrum.channels;
        let jammers = scenario.jammers.count;
        Self { pairs, channels, jammers, power_levels: scenario.n_power_levels() }
    }
}

/// What a learner has learned, as plain numbers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Weights {
    /// The scenario that they were learned in.
    pub sizes: Sizes,
    /// 1, or the number of pairs if each has its own.
    pub sets: usize,
    /// The sets, one after another.
    pub values: Vec<f32>,
}

impl Weights {
    /// One part's values from every set, one set after another.
    pub fn of_part(&self, part: &WeightPart) -> Vec<f32> {
        let span = part.offset..part.offset + part.shape.iter().product::<usize>();
        let sets = self.values.chunks((self.values.len() / self.sets.max(1)).max(1));
        sets.filter_map(|set| set.get(span.clone())).collect::<Vec<_>>().concat()
    }
}

/// A named tensor within each set of [`Weights`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WeightPart {
    /// Its name in `weights.safetensors`.
    pub name: String,
    /// Where its values begin in a set.
    pub offset: usize,
    /// Its shape in one set, the last axis varying fastest.
    pub shape: Vec<usize>,
}
