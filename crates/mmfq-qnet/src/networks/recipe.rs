//! How to make a network, and what is known about it without making one.

use std::sync::Arc;

use candle_core::Result;
use candle_nn::{Module, VarBuilder};
use mmfq_env::Footprint;

use crate::q_function::InputShape;
use crate::settings::{Memory, TrainSettings};

/// Rows pass through a network in lots of about this many actions. That keeps every layer's values in the cache, and
/// the memory of a pass independent of the batch.
const ACTIONS_AT_ONCE: usize = 1024;
/// The same for a network that runs its layers once for a whole row.
const ACTIONS_AT_ONCE_WHEN_FLAT: usize = 32 * ACTIONS_AT_ONCE;
/// A pass holds each layer's values, their gradient, and a copy of either.
const BYTES_PER_VALUE: f64 = 16.0;
/// The values that a GRU's gates and their products hold for each unit, as measured.
const VALUES_PER_MEMORY_UNIT: usize = 9;

type Make = dyn Fn(InputShape, &TrainSettings, VarBuilder) -> Result<Box<dyn Module + Send>> + Send + Sync;

/// Makes a network for some inputs.
#[derive(Clone)]
pub struct NetworkRecipe {
    pub(super) make: Arc<Make>,
    /// Whether each action's score depends on its own inputs alone, so that learning can leave the others out.
    pub(super) scores_actions_apart: bool,
    /// Whether it has weights for each action. A GRU in front of it then sees every action's inputs, not their mean.
    pub(super) is_flat: bool,
}

impl NetworkRecipe {
    /// `make` builds a module from (agents, actions, inputs) to Q (agents, actions). Each action's inputs are the
    /// agent's and then its own. Under `train.memory`, the GRU's state comes first among the agent's.
    ///
    /// The module must take all its weights from the builder, and use them as they are in each forward pass: their
    /// values change under it. The builder draws first values from the learner's seeded stream.
    pub fn new<M: Module + Send + 'static>(
        make: impl Fn(InputShape, &TrainSettings, VarBuilder) -> Result<M> + Send + Sync + 'static,
    ) -> Self {
        Self {
            make: Arc::new(move |shape, train, variables| Ok(Box::new(make(shape, train, variables)?))),
            scores_actions_apart: false,
            is_flat: false,
        }
    }

    pub(crate) fn scoring_actions_apart(self) -> Self {
        Self { scores_actions_apart: true, ..self }
    }

    pub(crate) fn flat(self) -> Self {
        Self { is_flat: true, ..self }
    }

    /// The number of inputs that a GRU in front of it has.
    pub(super) fn n_remembered_inputs(&self, shape: InputShape) -> usize {
        shape.n_agent_inputs + shape.n_action_inputs * if self.is_flat { shape.n_actions } else { 1 }
    }

    /// The rows in a lot, when every action is scored.
    pub(super) fn rows_to_score(&self, shape: InputShape) -> usize {
        (if self.is_flat { ACTIONS_AT_ONCE_WHEN_FLAT } else { ACTIONS_AT_ONCE } / shape.n_actions).max(1)
    }

    /// The rows in a lot when learning, which are a whole number of sequences.
    pub(super) fn rows_to_learn(&self, shape: InputShape, sequence_slots: usize) -> usize {
        let rows = if self.scores_actions_apart { ACTIONS_AT_ONCE } else { self.rows_to_score(shape) };
        rows.next_multiple_of(sequence_slots)
    }

    /// About the number of weights, and the memory of the passes, taking it for a perceptron of `train`'s sizes.
    pub(crate) fn cost(&self, shape: InputShape, train: &TrainSettings, n_agents: usize) -> (usize, Footprint) {
        let (units, n_inputs) = (train.hidden_units, self.n_remembered_inputs(shape));
        let n_outputs = if self.is_flat { shape.n_actions } else { 1 };
        let (memory_units, slots) = if train.memory == Memory::Gru { (units, train.sequence_slots) } else { (0, 1) };
        let n_hidden = train.hidden_layers * units;
        let n_weights =
            (n_inputs + memory_units + n_hidden + n_outputs) * units + 3 * memory_units * (n_inputs + units);

        let values_in_row = |n_actions: usize| {
            let of_layers = n_hidden * if self.is_flat { 1 } else { n_actions };
            n_actions * (shape.width() + memory_units) + of_layers + VALUES_PER_MEMORY_UNIT * memory_units
        };
        let n_learned = if self.scores_actions_apart { 1 } else { shape.n_actions };
        let learned_rows = self.rows_to_learn(shape, slots).min(train.batch_size.next_multiple_of(slots));
        let learning = learned_rows * values_in_row(n_learned);
        let scoring = self.rows_to_score(shape) * values_in_row(shape.n_actions);
        let passes = Footprint::default()
            .with(
                if slots > 1 { "train.sequence_slots" } else { "train.hidden_units" },
                BYTES_PER_VALUE * learning as f64,
            )
            .with("train.hidden_units", BYTES_PER_VALUE * scoring as f64)
            .with("swarm.pairs", 4.0 * (n_agents * (shape.n_actions + 3 * memory_units)) as f64);
        (n_weights, passes)
    }
}
