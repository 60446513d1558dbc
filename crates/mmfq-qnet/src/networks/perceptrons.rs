//! The built-in networks, at any depth.

use candle_core::{D, Result, Tensor};
use candle_nn::{Module, VarBuilder};

use super::inputs::{Inputs, Network, Summary};
use crate::dense::{Dense, Run};
use crate::q_function::InputShape;
use crate::settings::TrainSettings;

/// `train.hidden_layers` rectified layers of `train.hidden_units`, named `hidden`, `hidden_2` and so on, then `output`.
pub struct Perceptron(Vec<Dense>);

impl Perceptron {
    /// A perceptron over the last axis.
    ///
    /// # Errors
    ///
    /// If the variables cannot be made.
    pub fn new(n_inputs: usize, n_outputs: usize, train: &TrainSettings, variables: VarBuilder) -> Result<Self> {
        let units = train.hidden_units;
        let mut layers = vec![Dense::new(n_inputs, units, variables.pp("hidden"))?.rectified()];
        for depth in 2..=train.hidden_layers {
            layers.push(Dense::new(units, units, variables.pp(format!("hidden_{depth}")))?.rectified());
        }
        layers.push(Dense::new(units, n_outputs, variables.pp("output"))?);
        Ok(Self(layers))
    }

    /// The outputs (rows, outputs) for `inputs` (rows, inputs), with `offsets` (rows, units) added to the first layer's
    /// sums. That is how a layer over further inputs, which many rows have in common, is worked out just once.
    ///
    /// # Errors
    ///
    /// If the shapes do not fit.
    pub fn with_offsets(&self, inputs: &Tensor, offsets: &Tensor) -> Result<Tensor> {
        Run::of(&self.0)?.forward_with_offsets(inputs, offsets)
    }

    /// The outputs (agents, actions, outputs) for each action, from the agent's inputs and then that action's.
    ///
    /// # Errors
    ///
    /// If the inputs are not as many as it has.
    pub fn for_each_action(&self, inputs: &Inputs) -> Result<Tensor> {
        match inputs.of_actions.dims3()? {
            // Nothing is gained by holding the agent's inputs apart, and the op takes them so only with actions' own.
            (_, 0, _) | (_, _, 0 | 1) => self.forward(&inputs.joined()?),
            (n_agents, _, n_actions) => {
                let outputs = Run::of(&self.0)?.forward_in_groups(&inputs.of_agents, &inputs.of_actions)?;
                outputs.reshape((n_agents, n_actions, outputs.dim(1)?))
            }
        }
    }
}

impl Module for Perceptron {
    fn forward(&self, inputs: &Tensor) -> Result<Tensor> {
        Run::of(&self.0)?.forward(inputs)
    }
}

/// `channel-wise`: one small network scores each action from that action's inputs and the agent's.
pub struct ChannelWise(Perceptron);

impl ChannelWise {
    /// # Errors
    ///
    /// If the variables cannot be made.
    pub fn new(shape: InputShape, train: &TrainSettings, variables: VarBuilder) -> Result<Self> {
        Perceptron::new(shape.width(), 1, train, variables).map(Self)
    }
}

impl Module for ChannelWise {
    /// (agents, actions, inputs) → (agents, actions).
    fn forward(&self, inputs: &Tensor) -> Result<Tensor> {
        self.0.forward(inputs)?.squeeze(D::Minus1)
    }
}

impl Network for ChannelWise {
    fn scores(&self, inputs: &Inputs) -> Result<Tensor> {
        self.0.for_each_action(inputs)?.squeeze(D::Minus1)
    }
}

/// `flat`: one network maps the whole observation to all scores.
pub struct Flat {
    shape: InputShape,
    perceptron: Perceptron,
}

impl Flat {
    /// # Errors
    ///
    /// If the variables cannot be made.
    pub fn new(shape: InputShape, train: &TrainSettings, variables: VarBuilder) -> Result<Self> {
        let n_inputs = Summary::Whole.len(shape);
        Ok(Self { shape, perceptron: Perceptron::new(n_inputs, shape.n_actions, train, variables)? })
    }
}

impl Module for Flat {
    /// (agents, actions, inputs) → (agents, actions).
    fn forward(&self, inputs: &Tensor) -> Result<Tensor> {
        let InputShape { n_agent_inputs, n_action_inputs, .. } = self.shape;
        let of_agents = inputs.narrow(1, 0, 1)?.narrow(2, 0, n_agent_inputs)?.squeeze(1)?;
        let of_actions = inputs.narrow(2, n_agent_inputs, n_action_inputs)?.transpose(1, 2)?;
        self.scores(&Inputs { of_agents, of_actions })
    }
}

impl Network for Flat {
    fn scores(&self, inputs: &Inputs) -> Result<Tensor> {
        self.perceptron.forward(&inputs.summaries(Summary::Whole)?)
    }
}
