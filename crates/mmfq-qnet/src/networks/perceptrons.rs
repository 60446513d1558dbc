//! The built-in networks, at any depth.

use candle_core::{D, Result, Tensor};
use candle_nn::{Module, VarBuilder};

use super::dense::Dense;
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
}

impl Module for Perceptron {
    fn forward(&self, inputs: &Tensor) -> Result<Tensor> {
        self.0.iter().try_fold(inputs.clone(), |values, layer| layer.forward(&values))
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
        let n_inputs = shape.n_agent_inputs + shape.n_action_inputs * shape.n_actions;
        Ok(Self { shape, perceptron: Perceptron::new(n_inputs, shape.n_actions, train, variables)? })
    }
}

impl Module for Flat {
    /// (agents, actions, inputs) → (agents, actions).
    fn forward(&self, inputs: &Tensor) -> Result<Tensor> {
        let InputShape { n_agent_inputs, n_action_inputs, .. } = self.shape;
        let of_agent = inputs.narrow(1, 0, 1)?.narrow(2, 0, n_agent_inputs)?.squeeze(1)?;
        // Each input of the actions in turn, over all actions.
        let of_actions = inputs.narrow(2, n_agent_inputs, n_action_inputs)?.transpose(1, 2)?.flatten_from(1)?;
        self.perceptron.forward(&Tensor::cat(&[of_agent, of_actions], 1)?)
    }
}
