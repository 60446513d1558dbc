//! A team's Q from its agents' (value decomposition). It never falls as one of theirs rises, so the team's best action
//! is each agent's own best, and no mixer is needed to act.

use candle_core::{CpuStorage, CustomOp2, Layout, Result, Shape, Tensor};
use candle_nn::{Module, VarBuilder};

use super::inputs::beside_team_mean;
use super::perceptrons::Perceptron;
use crate::dense::Dense;
use crate::settings::{Mixer, TrainSettings};
use crate::storage::{floats, with_floats};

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

    /// Q_team = |w₂(s)| · ELU(meanᵢ Qᵢ |w₁(zᵢ, s)| + b(s)) + V(s).
    fn forward(&self, q: &Tensor, summaries: &Tensor) -> Result<Tensor> {
        let (n_teams, team_size, len) = summaries.dims3()?;
        let own_and_state = beside_team_mean(&summaries.flatten_to(1)?, team_size)?;
        let state = own_and_state.reshape((n_teams, team_size * 2 * len))?.narrow(1, len, len)?.contiguous()?;
        let weighted = q.contiguous()?.apply_op2(&self.hidden_weight.forward(&own_and_state)?, MeanByMagnitude)?;
        let sums = (weighted + self.hidden_bias.forward(&state)?)?;
        let mixed = (sums.elu(1.0)? * self.output_weight.forward(&state)?.abs()?)?.sum(1)?;
        mixed + self.state_value.forward(&state)?.squeeze(1)?
    }
}

/// y = meanᵢ xᵢ |wᵢ| over each team, from x (teams, agents) and w (teams × agents, units) to (teams, units). Composed of
/// candle's broadcasts and sums, this step would take most of the time of `qmix`.
struct MeanByMagnitude;

impl CustomOp2 for MeanByMagnitude {
    fn name(&self) -> &'static str {
        "mean-by-magnitude"
    }

    fn cpu_fwd(&self, x: &CpuStorage, x_at: &Layout, w: &CpuStorage, w_at: &Layout) -> Result<(CpuStorage, Shape)> {
        let ((n_teams, team_size), n_units) = (x_at.shape().dims2()?, w_at.shape().dim(1)?);
        let mut means = vec![0.0; n_teams * n_units];
        for (agent, (x, w)) in floats(x, x_at)?.iter().zip(floats(w, w_at)?.chunks_exact(n_units)).enumerate() {
            let share = x / team_size as f32;
            means[agent / team_size * n_units..].iter_mut().zip(w).for_each(|(mean, w)| *mean += share * w.abs());
        }
        Ok((CpuStorage::F32(means), (n_teams, n_units).into()))
    }

    /// With g the gradient at y over the team's size: that of xᵢ is g · |wᵢ|, and that of wᵢ is xᵢ g sign(wᵢ).
    fn bwd(&self, x: &Tensor, w: &Tensor, _: &Tensor, of_means: &Tensor) -> Result<(Option<Tensor>, Option<Tensor>)> {
        let (team_size, n_units) = (x.dim(1)?, w.dim(1)?);
        let (mut of_x, mut of_w) = (Vec::with_capacity(x.elem_count()), Vec::with_capacity(w.elem_count()));
        with_floats([x, w, &(of_means / team_size as f64)?], |[x, w, of_means]| {
            for (agent, (x, w)) in x.iter().zip(w.chunks_exact(n_units)).enumerate() {
                let of_units = || of_means[agent / team_size * n_units..].iter().zip(w);
                of_x.push(of_units().map(|(g, w)| g * w.abs()).sum::<f32>());
                of_w.extend(of_units().map(|(g, w)| g * x * 1f32.copysign(*w)));
            }
            Ok(())
        })?;
        Ok((Some(Tensor::from_vec(of_x, x.shape(), x.device())?), Some(Tensor::from_vec(of_w, w.shape(), w.device())?)))
    }
}

#[cfg(test)]
mod tests {
    use candle_core::{Device, Var};

    use super::*;

    #[test]
    fn the_mean_by_magnitude_equals_its_composed_form_forwards_and_backwards() -> Result<()> {
        let wavy = |dims: (usize, usize)| {
            Tensor::arange(1f32, (dims.0 * dims.1 + 1) as f32, &Device::Cpu)?.sin()?.reshape(dims)
        };
        let (x, w) = (Var::from_tensor(&wavy((2, 3))?)?, Var::from_tensor(&wavy((6, 5))?)?);
        let composed = w.abs()?.reshape((2, 3, 5))?.broadcast_mul(&x.unsqueeze(2)?)?.mean(1)?;
        let [ours, theirs] = [x.apply_op2(&w, MeanByMagnitude)?, composed].map(|means| {
            let gradients = (&means * wavy((2, 5))?)?.sum_all()?.backward()?;
            let all = [&means, gradients.get(&x).unwrap(), gradients.get(&w).unwrap()]
                .map(|tensor| tensor.flatten_all().unwrap());
            Tensor::cat(&all, 0)
        });
        assert!((ours? - theirs?)?.abs()?.max(0)?.to_scalar::<f32>()? < 1e-6);
        Ok(())
    }
}
