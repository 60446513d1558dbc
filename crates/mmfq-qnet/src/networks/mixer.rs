//! A team's Q from its agents' (value decomposition). It never falls as one of theirs rises, so the team's best action
//! is each agent's own best, and no mixer is needed to act.

use candle_core::{CpuStorage, CustomOp3, Layout, Result, Shape, Tensor};
use candle_nn::{Module, VarBuilder};
use mmfq_simd::{dispatch, math::sum};

use super::inputs::team_states;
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
    /// With the next, one layer over zᵢ and s.
    hidden_weight: Dense,
    hidden_weight_by_state: Dense,
    hidden_bias: Dense,
    output_weight: Dense,
    state_value: Perceptron,
}

impl MixingNetwork {
    fn new(n_inputs: usize, train: &TrainSettings, variables: VarBuilder) -> Result<Self> {
        let units = train.hidden_units;
        Ok(Self {
            hidden_weight: Dense::new(n_inputs, units, variables.pp("hidden_weight"))?,
            hidden_weight_by_state: Dense::new(n_inputs, units, variables.pp("hidden_weight_by_state"))?,
            hidden_bias: Dense::new(n_inputs, units, variables.pp("hidden_bias"))?,
            output_weight: Dense::new(n_inputs, units, variables.pp("output_weight"))?,
            state_value: Perceptron::new(n_inputs, 1, train, variables.pp("state_value"))?,
        })
    }

    /// Q_team = |w₂(s)| · ELU(meanᵢ Qᵢ |w₁(zᵢ, s)| + b(s)) + V(s).
    fn forward(&self, q: &Tensor, summaries: &Tensor) -> Result<Tensor> {
        let (team_size, summaries) = (summaries.dim(1)?, summaries.flatten_to(1)?);
        let state = team_states(&summaries, team_size)?;
        let by_agent = self.hidden_weight.forward(&summaries)?;
        let weighted =
            q.contiguous()?.apply_op3(&by_agent, &self.hidden_weight_by_state.forward(&state)?, MeanByMagnitude)?;
        let sums = (weighted + self.hidden_bias.forward(&state)?)?;
        let mixed = (sums.elu(1.0)? * self.output_weight.forward(&state)?.abs()?)?.sum(1)?;
        mixed + self.state_value.forward(&state)?.squeeze(1)?
    }
}

/// y = meanᵢ xᵢ |wᵢ + u| over each team, from x (teams, agents), w (teams × agents, units) and u (teams, units) to
/// (teams, units). Composed of candle's broadcasts and sums, this step would take most of the time of `qmix`.
struct MeanByMagnitude;

impl CustomOp3 for MeanByMagnitude {
    fn name(&self) -> &'static str {
        "mean-by-magnitude"
    }

    fn cpu_fwd(
        &self,
        x: &CpuStorage,
        x_at: &Layout,
        w: &CpuStorage,
        w_at: &Layout,
        u: &CpuStorage,
        u_at: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let (team_size, n_units) = (x_at.shape().dim(1)?, u_at.shape().dim(1)?);
        let (x, w, u) = (floats(x, x_at)?, floats(w, w_at)?, floats(u, u_at)?);
        let mut means = vec![0.0; u.len()];
        dispatch!(_simd => for (agent, (x, w)) in x.iter().zip(w.chunks_exact(n_units)).enumerate() {
            let (team, share) = (agent / team_size * n_units, x / team_size as f32);
            for ((mean, w), u) in means[team..].iter_mut().zip(w).zip(&u[team..]) {
                *mean += share * (w + u).abs();
            }
        });
        Ok((CpuStorage::F32(means), u_at.shape().clone()))
    }

    /// With g the gradient at y over the team's size: that of xᵢ is g · |wᵢ + u|, that of wᵢ is xᵢ g sign(wᵢ + u), and
    /// that of u the sum of those.
    fn bwd(
        &self,
        x: &Tensor,
        w: &Tensor,
        u: &Tensor,
        _: &Tensor,
        of_means: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>, Option<Tensor>)> {
        let (team_size, n_units) = (x.dim(1)?, u.dim(1)?);
        let [mut of_x, mut of_w, mut of_u] = [x, w, u].map(|tensor| vec![0.0; tensor.elem_count()]);
        let mut terms = vec![0.0; n_units];
        with_floats([x, w, u, &(of_means / team_size as f64)?], |[x, w, u, of_means]| {
            dispatch!(simd => for (agent, (w, of_w)) in w.chunks_exact(n_units).zip(of_w.chunks_exact_mut(n_units)).enumerate() {
                let team = agent / team_size * n_units..(agent / team_size + 1) * n_units;
                let (x, u, of_u, of_means) = (x[agent], &u[team.clone()], &mut of_u[team.clone()], &of_means[team]);
                for (unit, term) in terms[..n_units].iter_mut().enumerate() {
                    *term = of_means[unit] * (w[unit] + u[unit]).abs();
                    of_w[unit] = x * of_means[unit] * 1f32.copysign(w[unit] + u[unit]);
                    of_u[unit] += of_w[unit];
                }
                of_x[agent] = sum(simd, &terms) as f32;
            });
            Ok(())
        })?;
        let like = |tensor: &Tensor, values| Tensor::from_vec(values, tensor.shape(), tensor.device()).map(Some);
        Ok((like(x, of_x)?, like(w, of_w)?, like(u, of_u)?))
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
        let [x, w, u] = [(2, 3), (6, 21), (2, 21)].map(|dims| Var::from_tensor(&wavy(dims).unwrap()).unwrap());
        let weights = w.reshape((2, 3, 21))?.broadcast_add(&u.unsqueeze(1)?)?.abs()?;
        let composed = weights.broadcast_mul(&x.unsqueeze(2)?)?.mean(1)?;
        let [ours, theirs] = [x.apply_op3(&w, &u, MeanByMagnitude)?, composed].map(|means| {
            let gradients = (&means * wavy((2, 21))?.cos()?)?.sum_all()?.backward()?;
            let all = [&x, &w, &u].map(|variable| gradients.get(variable).unwrap().flatten_all().unwrap());
            Tensor::cat(&[&all[..], &[means.flatten_all()?]].concat(), 0)
        });
        assert!((ours? - theirs?)?.abs()?.max(0)?.to_scalar::<f32>()? < 1e-5);
        Ok(())
    }
}
