//! How to make a network, and what is known about it without making one.

use std::sync::Arc;

use candle_core::{Result, Tensor};
use candle_nn::{Module, VarBuilder};
use mmfq_env::Footprint;

use super::inputs::{Inputs, Network, Summary};
use super::perceptrons::{ChannelWise, Flat};
use crate::q_function::InputShape;
use crate::settings::{Memory, Mixer, TrainSettings};

/// Rows pass through a network of the user's own in lots of about this many actions. That keeps every layer's values in
/// the cache, and the memory of a pass independent of the batch.
const ACTIONS_AT_ONCE: usize = 1024;
/// The same for `channel-wise`, which holds only its inputs for the whole lot.
const ACTIONS_AT_ONCE_WHEN_CHANNEL_WISE: usize = 8 * ACTIONS_AT_ONCE;
/// The same for a flat one, whose many weights are copied once for each lot.
const ACTIONS_AT_ONCE_WHEN_FLAT: usize = 32 * ACTIONS_AT_ONCE;
/// The rows whose hidden values a built-in network holds at once, unless an agent has more actions.
const ROWS_IN_LAYERS: usize = 128;
/// A pass holds each value, its gradient, and a copy of either.
const BYTES_PER_VALUE: f64 = 16.0;
/// The values that a GRU holds for each unit and slot: the two layers' sums, and the state with its copies.
const VALUES_PER_MEMORY_UNIT: usize = 9;
/// The same for the mixer of `qmix`, for each agent.
const VALUES_PER_MIXER_UNIT: usize = 4;

type Make = dyn Fn(InputShape, &TrainSettings, VarBuilder) -> Result<Box<dyn Network>> + Send + Sync;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    ChannelWise,
    Flat,
    /// Nothing is known about it.
    Own,
}

/// Makes a network for some inputs.
#[derive(Clone)]
pub struct NetworkRecipe {
    pub(super) make: Arc<Make>,
    form: Form,
}

/// A module that takes each action's inputs joined to the agent's.
struct OnJoinedInputs<M>(M);

impl<M: Module + Send> Network for OnJoinedInputs<M> {
    fn scores(&self, inputs: &Inputs) -> Result<Tensor> {
        self.0.forward(&inputs.joined()?)
    }
}

impl NetworkRecipe {
    /// `make` builds a module from (agents, actions, inputs) to scores (agents, actions). Each action's inputs are the
    /// agent's and then its own. Under `train.memory`, the GRU's state comes first among the agent's.
    ///
    /// The module must take all its weights from the builder, and use them as they are in each forward pass: their
    /// values change under it. The builder draws first values from the learner's seeded stream.
    pub fn new<M: Module + Send + 'static>(
        make: impl Fn(InputShape, &TrainSettings, VarBuilder) -> Result<M> + Send + Sync + 'static,
    ) -> Self {
        Self::of(Form::Own, move |shape, train, variables| make(shape, train, variables).map(OnJoinedInputs))
    }

    /// The network `channel-wise`.
    pub fn channel_wise() -> Self {
        Self::of(Form::ChannelWise, ChannelWise::new)
    }

    /// The network `flat`.
    pub fn flat() -> Self {
        Self::of(Form::Flat, Flat::new)
    }

    fn of<N: Network + 'static>(
        form: Form,
        make: impl Fn(InputShape, &TrainSettings, VarBuilder) -> Result<N> + Send + Sync + 'static,
    ) -> Self {
        Self { make: Arc::new(move |shape, train, variables| Ok(Box::new(make(shape, train, variables)?))), form }
    }

    /// What a memory, a critic or a mixer beside it reads. They see every action only if the network has weights for
    /// each, so that they never tie it to one band.
    pub fn summary(&self) -> Summary {
        if self.form == Form::Flat { Summary::Whole } else { Summary::Means }
    }

    /// Whether each action's score depends on its own inputs alone, so that Q-learning can leave the others out.
    pub(super) fn scores_actions_apart(&self) -> bool {
        self.form == Form::ChannelWise
    }

    /// The rows that should pass through it together.
    pub fn rows_in_a_lot(&self, shape: InputShape) -> usize {
        let n_actions = match self.form {
            Form::Own => ACTIONS_AT_ONCE,
            Form::ChannelWise => ACTIONS_AT_ONCE_WHEN_CHANNEL_WISE,
            Form::Flat => ACTIONS_AT_ONCE_WHEN_FLAT,
        };
        (n_actions / shape.n_actions).clamp(1, ACTIONS_AT_ONCE)
    }

    /// About the number of weights, and the memory of the passes, taking it for a perceptron of `train`'s sizes. A lot
    /// in learning holds `team_size` agents at the least.
    pub fn cost(
        &self,
        shape: InputShape,
        train: &TrainSettings,
        n_agents: usize,
        team_size: usize,
    ) -> (usize, Footprint) {
        let (units, n_inputs) = (train.hidden_units, self.summary().len(shape));
        let n_outputs = if self.form == Form::Flat { shape.n_actions } else { 1 };
        let (memory_units, slots) = if train.memory == Memory::Gru { (units, train.sequence_slots) } else { (0, 1) };
        let mixer_units = if train.mixer == Mixer::Monotonic { units } else { 0 };
        let n_hidden = train.hidden_layers * units;
        let n_weights = (n_inputs + memory_units + n_hidden + n_outputs) * units
            + 3 * memory_units * (n_inputs + units)
            + mixer_units * (5 * n_inputs + n_hidden);

        let (values_of_action, values_in_layers) = match self.form {
            Form::Own => (shape.width() + memory_units + n_hidden, 0),
            _ => (shape.n_action_inputs, shape.n_actions.max(ROWS_IN_LAYERS) * n_hidden),
        };
        let values_in_row = shape.n_actions * values_of_action
            + 3 * n_inputs
            + n_hidden
            + VALUES_PER_MEMORY_UNIT * memory_units
            + VALUES_PER_MIXER_UNIT * mixer_units;
        let n_values = self.rows_in_a_lot(shape).next_multiple_of(team_size * slots) * values_in_row;
        let key = match (team_size, slots) {
            (_, 2..) => "train.sequence_slots",
            (2.., _) => "swarm.pairs",
            _ => "train.hidden_units",
        };
        let passes = Footprint::default()
            .with(key, BYTES_PER_VALUE * n_values as f64)
            .with("train.hidden_units", 4.0 * values_in_layers as f64)
            .with("swarm.pairs", 4.0 * (n_agents * (shape.n_actions + 3 * memory_units)) as f64);
        (n_weights, passes)
    }
}
