//! Feature sets of the user's own.

use mmfq_env::{Needs, Observation, Sizes};

use super::encode::Encode;
use crate::q_function::{InputShape, Moment, RowFormat};

/// What a network is told. Keep each input within a few units of 0, and to what the pair itself could know.
pub trait Features: Send {
    /// The number of inputs about the pair.
    fn n_pair_inputs(&self) -> usize;

    /// The number of inputs about each action.
    fn n_action_inputs(&self) -> usize;

    /// Writes one pair's inputs. `of_actions` is (power levels, channels, inputs), and both arrive as zeros.
    fn describe(&self, observation: &Observation, pair: usize, of_pair: &mut [f32], of_actions: &mut [f32]);

    /// Comes once in each slot, before [`Self::describe`], for features that remember. An episode starts at slot 0.
    fn advance(&mut self, _: &Observation) {}

    /// Whether it reads [`Observation::sensed_power_db`], [`Observation::own_snr_db`] or [`Observation::heard`].
    fn senses_power(&self) -> bool {
        false
    }
}

/// Stores a user's features as plain floats.
pub(crate) struct OwnEncoder {
    features: Box<dyn Features>,
    shape: InputShape,
    rows: Vec<f32>,
}

impl OwnEncoder {
    pub fn new(features: Box<dyn Features>, sizes: Sizes) -> Self {
        let shape = InputShape {
            n_agent_inputs: features.n_pair_inputs(),
            n_actions: sizes.power_levels * sizes.channels,
            n_action_inputs: features.n_action_inputs(),
        };
        Self { features, shape, rows: Vec::new() }
    }

    pub fn shape(&self) -> InputShape {
        self.shape
    }
}

impl Encode for OwnEncoder {
    fn needs(&self) -> Needs {
        Needs::of_all_senses(self.features.senses_power())
    }

    fn encode(&mut self, observation: &Observation, moment: Moment) {
        if moment != Moment::Again {
            self.features.advance(observation);
        }
        self.rows.clear();
        self.rows.resize(observation.n_pairs() * self.shape.row_len(), 0.0);
        for (pair, row) in self.rows.chunks_exact_mut(self.shape.row_len()).enumerate() {
            let (of_pair, of_actions) = row.split_at_mut(self.shape.n_agent_inputs);
            self.features.describe(observation, pair, of_pair, of_actions);
        }
    }

    fn rows(&self) -> &[u32] {
        bytemuck::cast_slice(&self.rows)
    }
}
