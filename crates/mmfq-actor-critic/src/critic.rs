//! The three critics, which are all that tells `ippo`, `mappo` and `mfac` apart but for their defaults.

use candle_core::{Device, Result, Tensor};
use candle_nn::{Module, VarBuilder};
use mmfq_qnet::{Dense, InputShape, Inputs, Perceptron, Summary, TrainSettings, team_states};

use crate::settings::CriticKind;

/// One perceptron for all agents.
pub(crate) struct Critic {
    pub kind: CriticKind,
    summary: Summary,
    /// The length of each sample's inputs.
    pub n_inputs: usize,
    perceptron: Perceptron,
    /// A central critic's first layer over the state, which all agents of a slot share.
    by_state: Option<Dense>,
}

impl Critic {
    pub fn n_inputs(kind: CriticKind, summary: Summary, shape: InputShape) -> usize {
        match kind {
            CriticKind::Own | CriticKind::Central => summary.len(shape),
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
        let perceptron = Perceptron::new(n_inputs, 1, train, variables.clone())?;
        let by_state =
            (kind == CriticKind::Central).then(|| Dense::new(n_inputs, train.hidden_units, variables.pp("state")));
        Ok(Self { kind, summary, n_inputs, perceptron, by_state: by_state.transpose()? })
    }

    /// From each sample's inputs (samples, inputs) to its V or Q (samples, 1). A central critic also reads the state of
    /// each sample's slot, from `states` (slots, inputs).
    pub fn predict(
        &self,
        inputs: &Tensor,
        states: Option<&Tensor>,
        slots: impl Iterator<Item = usize>,
    ) -> Result<Tensor> {
        let Some((by_state, states)) = self.by_state.as_ref().zip(states) else {
            return self.perceptron.forward(inputs);
        };
        let slots = Tensor::from_iter(slots.map(|slot| slot as u32), &Device::Cpu)?;
        self.perceptron.with_offsets(inputs, &by_state.forward(states)?.index_select(&slots, 0)?)
    }

    /// The inputs of V for whole slots of `n_agents`: each agent's summary, and for a central critic each slot's state.
    pub fn inputs_of_v(&self, inputs: &Inputs, n_agents: usize) -> Result<(Tensor, Option<Tensor>)> {
        let summaries = inputs.summaries(self.summary)?;
        let states = self.by_state.as_ref().map(|_| team_states(&summaries, n_agents)).transpose()?;
        Ok((summaries, states))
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
