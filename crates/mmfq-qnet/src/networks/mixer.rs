//! A team's Q from its agents' (value decomposition). It never falls as one of theirs rises, so the team's best action
//! is each agent's own best, and no mixer is needed to act.

use candle_core::{Result, Tensor};
use candle_nn::{Module, VarBuilder};

use super::perceptrons::Perceptron;
use crate::dense::Dense;
use crate::settings::{Mixer, TrainSettings};

pub(super) enum TeamValue {
    /// Every agent is a team of its own.
    Alone,
    /// VDN (Sunehag et al. 2018): Q_team = the mean of the agents' Q, as the team's reward is the mean of theirs.
    Mean,
    Monotonic(Box<MixingNetwork>),
}

impl TeamValue {
    /// The mixer that `train` names, for agents that are each summed up by `n_inputs` values.
    pub fn new(n_inputs: usize, train: &TrainSettings, variables: VarBuilder) -> Result<Self> {
        Ok(match train.mixer {
            Mixer::None => Self::Alone,
            Mixer::Mean => Self::Mean,
            Mixer::Monotonic => Self::Monotonic(Box::new(MixingNetwork::new(n_inputs, train, variables)?)),
        })
    }

    /// From Q (teams, agents) to Q_team (teams). `summaries` gives what the agents saw, as (teams, agents, values).
    pub fn of(&self, q: &Tensor, summaries: impl FnOnce() -> Result<Tensor>) -> Result<Tensor> {
        match self {
            Self::Alone => q.squeeze(1),
            Self::Mean => q.mean(1),
            Self::Monotonic(network) => network.forward(q, &summaries()?),
        }
    }
}

/// QMIX (Rashid et al. 2018): a network of one hidden layer, whose weights are made from the state and never negative.
///
/// The state s is the mean of the agents' summaries zᵢ, and one layer makes every agent's weights. So the mixer does
/// not depend on the agents' order, and fits a team of any size.
pub(super) struct MixingNetwork {
    hidden_weight: Dense,
    hidden_bias: Dense,
    output_weight: Dense,
    state_value: Perceptron,
}

impl MixingNetwork {
    fn new(n_inputs: usize, train: &TrainSettings, variables: VarBuilder) -> Result<Self> {
        let units = train.hidden_units;
        Ok(Self {
            hidden_weight: Dense::new(2 * n_inputs, units, variables.pp("hidden_weight"))?,
            hidden_bias: Dense::new(n_inputs, units, variables.pp("hidden_bias"))?,
            output_weight: Dense::new(n_inputs, units, variables.pp("output_weight"))?,
            state_value: Perceptron::new(n_inputs, 1, train, variables.pp("state_value"))?,
        })
    }

    /// Q_team = |w₂(s)| · ELU(meanᵢ Qᵢ |w₁(s, zᵢ)| + b(s)) + V(s).
    fn forward(&self, q: &Tensor, summaries: &Tensor) -> Result<Tensor> {
        let state = summaries.mean(1)?;
        let state_for_each = state.unsqueeze(1)?.broadcast_as(summaries.shape())?.contiguous()?;
        let weights = self.hidden_weight.forward(&Tensor::cat(&[&state_for_each, summaries], 2)?)?.abs()?;
        let sums = (weights.broadcast_mul(&q.unsqueeze(2)?)?.mean(1)? + self.hidden_bias.forward(&state)?)?;
        let mixed = (sums.elu(1.0)? * self.output_weight.forward(&state)?.abs()?)?.sum(1)?;
        mixed + self.state_value.forward(&state)?.squeeze(1)?
    }
}
