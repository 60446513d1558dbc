//! From observations to rows, and from actions to numbers, which are all that Q-learning sees of radios.

use mmfq_env::{Action, Needs, Observation};
use mmfq_simd::LANES;

use crate::q_function::Moment;

/// Turns each slot's observation into one row for each pair. It must see every slot of an episode, in order.
pub trait Encode: Send {
    /// What the world must work out for it.
    fn needs(&self) -> Needs;

    /// Whether the neighbour counts may change its rows.
    fn reads_neighbours(&self) -> bool {
        true
    }

    /// Makes the rows for an observation.
    fn encode(&mut self, observation: &Observation, moment: Moment);

    /// The rows of all pairs, one after another.
    fn rows(&self) -> &[u32];

    /// The most memory that it holds besides.
    fn bytes_beside_rows(&self) -> f64 {
        0.0
    }
}

/// Numbers actions level by level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Numbering {
    per_level: u32,
}

impl Numbering {
    /// With no gaps.
    pub fn dense(n_channels: usize) -> Self {
        Self { per_level: n_channels as u32 }
    }

    /// With the channels of each level padded to whole blocks, as vector code wants them.
    pub fn padded(n_channels: usize) -> Self {
        Self::dense(n_channels.next_multiple_of(LANES))
    }

    /// An action's number.
    #[inline(always)]
    pub fn number(self, action: Action) -> u32 {
        action.power_level as u32 * self.per_level + action.channel as u32
    }

    /// The action with a number.
    #[inline(always)]
    pub fn action(self, number: u32) -> Action {
        // Most scenarios have one level, and are spared the division.
        let power_level = if number < self.per_level { 0 } else { number / self.per_level };
        Action { channel: (number - power_level * self.per_level) as usize, power_level: power_level as usize }
    }

    /// Of one value for each number, those of the real channels.
    pub fn without_padding(self, values: &[f32], n_channels: usize) -> Vec<f32> {
        values.chunks_exact(self.per_level as usize).flat_map(|level| &level[..n_channels]).copied().collect()
    }
}
