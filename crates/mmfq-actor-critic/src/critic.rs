//! The three critics, which are all that tells `ippo`, `mappo` and `mfac` apart but for their defaults.

use candle_core::{Device, Result, Tensor};
use candle_nn::{Module, VarBuilder};
use mmfq_qnet::{InputShape, Inputs, Perceptron, Summary, TrainSettings, beside_team_mean};

use crate::settings::CriticKind;

/// One perceptron for all agents.
pub(crate) struct Critic {
    pub kind: CriticKind,
    summary: Summary,
    /// The length of each sample's inputs.
    pub n_inputs: usize,
    perceptron: Perceptron,
}

impl Critic {
    pub fn n_inputs(kind: CriticKind, summary: Summary, shape: InputShape) -> usize {
        match kind {
            CriticKind::Own => summary.len(shape),
            CriticKind::Central => 2 * summary.len(shape),
            CriticKind::MeanField => summary.len(shape) + shape.n_action_inputs + 1,
        }
    }

    pub fn new(
        kind: CriticKind,
        summary: Summary,
        shape: InputShape,
        train: &TrainSettings,
        variables: VarBuilder,
    ) -> Result<Self> {
        let n_inputs = Self::n_inputs(kind, summary, shape);
        Ok(Self { kind, summary, n_inputs, perceptron: Perceptron::new(n_inputs, 1, train, variables)? })
    }

    /// From each sample's inputs (samples, inputs) to its V or Q (samples, 1).
    pub fn predict(&self, inputs: &Tensor) -> Result<Tensor> {
        self.perceptron.forward(inputs)
    }

    /// The inputs of V for whole slots of `n_agents`: each agent's summary, and for a central critic their mean.
    pub fn inputs_of_v(&self, inputs: &Inputs, n_agents: usize) -> Result<Tensor> {
        let own = inputs.summaries(self.summary)?;
        if self.kind == CriticKind::Central { beside_team_mean(&own, n_agents) } else { Ok(own) }
    }

    /// The inputs of Q for every action: the agent's summary, and then the action's own inputs and its ā.
    pub fn inputs_of_q(&self, inputs: &Inputs, mean_actions: &[f32]) -> Result<Inputs> {
        let (n_samples, _, n_actions) = inputs.of_actions.dims3()?;
        let mean_actions = Tensor::from_slice(mean_actions, (n_samples, 1, n_actions), &Device::Cpu)?;
        let of_actions = Tensor::cat(&[&inputs.of_actions, &mean_actions], 1)?;
        Ok(Inputs { of_agents: inputs.summaries(self.summary)?, of_actions })
    }

    /// Q (samples, actions, 1) from those.
    pub fn q_of_each_action(&self, inputs: &Inputs) -> Result<Tensor> {
        self.perceptron.for_each_action(inputs)
    }
}
