//! How to make a network, and what is known about it without making one.

use std::sync::Arc;

use candle_core::Result;
use candle_nn::{Module, VarBuilder};
use mmfq_env::Footprint;

use crate::q_function::InputShape;
use crate::settings::{Memory, TrainSettings};

/// Rows are scored in lots of about this many actions, which keeps every layer's values in the cache.
pub(super) const ACTIONS_AT_ONCE: usize = 1024;

type Make = dyn Fn(InputShape, &TrainSettings, VarBuilder) -> Result<Box<dyn Module + Send>> + Send + Sync;

/// Makes a network for some inputs.
#[derive(Clone)]
pub struct NetworkRecipe {
    pub(super) make: Arc<Make>,
    /// Whether each action's score depends on its own inputs alone, so that learning can leave the others out.
    pub(super) scores_actions_apart: bool,
    /// Whether a GRU in front of it sees every action's inputs, and not just their mean.
    pub(super) remembers_every_action: bool,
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
            remembers_every_action: false,
        }
    }

    pub(crate) fn scoring_actions_apart(self) -> Self {
        Self { scores_actions_apart: true, ..self }
    }

    pub(crate) fn remembering_every_action(self) -> Self {
        Self { remembers_every_action: true, ..self }
    }

    /// The number of inputs that a GRU in front of it has.
    pub(super) fn n_remembered_inputs(&self, shape: InputShape) -> usize {
        shape.n_agent_inputs + shape.n_action_inputs * if self.remembers_every_action { shape.n_actions } else { 1 }
    }

    /// About the number of weights, and the memory of the passes, taking it for a perceptron of `train`'s sizes.
    pub(crate) fn cost(&self, shape: InputShape, train: &TrainSettings, n_agents: usize) -> (usize, Footprint) {
        let units = train.hidden_units;
        let n_inputs = self.n_remembered_inputs(shape);
        let n_outputs = if self.remembers_every_action { shape.n_actions } else { 1 };
        let memory_units = if train.memory == Memory::Gru { units } else { 0 };
        let n_weights = (n_inputs + memory_units + train.hidden_layers * units + n_outputs) * units
            + 3 * memory_units * (n_inputs + units);
        // The backward pass holds each layer's values, their gradient, and a copy of either.
        let per_action = 4.0 * 4.0 * (shape.width() + memory_units + train.hidden_layers * units) as f64;
        let n_learned = if self.scores_actions_apart { 1 } else { shape.n_actions };
        let unpacked = 8.0 * (shape.n_actions * shape.width()) as f64;
        let passes = Footprint::default()
            .with("train.batch_size", train.batch_size as f64 * (n_learned as f64 * per_action + unpacked))
            .with("train.hidden_layers", ACTIONS_AT_ONCE.max(shape.n_actions) as f64 * per_action)
            .with("swarm.pairs", 4.0 * (n_agents * (shape.n_actions + 2 * memory_units)) as f64);
        (n_weights, passes)
    }
}
