//! Rows of features, unpacked into the tensors that networks take.

use candle_core::{DType, Device, Result, Tensor};
use mmfq_simd::{dispatch, math::sum};

use crate::q_function::{InputShape, RowFormat};
use crate::storage::with_floats;

/// Some agents' inputs. Those that all of an agent's actions share are held once.
#[derive(Clone, Debug)]
pub struct Inputs {
    /// (agents, inputs).
    pub of_agents: Tensor,
    /// (agents, inputs, actions).
    pub of_actions: Tensor,
}

impl Inputs {
    /// The inputs in some rows.
    ///
    /// # Errors
    ///
    /// If candle fails.
    pub fn unpack(format: &dyn RowFormat, rows: &[&[u32]]) -> Result<Self> {
        let shape = format.shape();
        let (agent_len, actions_len) = (shape.n_agent_inputs, shape.n_action_inputs * shape.n_actions);
        let mut of_agents = vec![0.0; rows.len() * agent_len];
        let mut of_actions = vec![0.0; rows.len() * actions_len];
        for (at, row) in rows.iter().enumerate() {
            let of_agent = &mut of_agents[at * agent_len..][..agent_len];
            format.unpack(row, of_agent, &mut of_actions[at * actions_len..][..actions_len]);
        }
        Ok(Self {
            of_agents: Tensor::from_vec(of_agents, (rows.len(), agent_len), &Device::Cpu)?,
            of_actions: Tensor::from_vec(
                of_actions,
                (rows.len(), shape.n_action_inputs, shape.n_actions),
                &Device::Cpu,
            )?,
        })
    }

    /// The same for networks that read no more than a `summary`. Where that is whole, every input is given as the
    /// agent's, so that it need not be put together again.
    ///
    /// # Errors
    ///
    /// If candle fails.
    pub fn unpack_for(summary: Summary, format: &dyn RowFormat, rows: &[&[u32]]) -> Result<Self> {
        if summary == Summary::Means {
            return Self::unpack(format, rows);
        }
        let (shape, len) = (format.shape(), summary.len(format.shape()));
        let mut values = vec![0.0; rows.len() * len];
        for (row, values) in rows.iter().zip(values.chunks_exact_mut(len)) {
            let (of_agent, of_actions) = values.split_at_mut(shape.n_agent_inputs);
            format.unpack(row, of_agent, of_actions);
        }
        Ok(Self {
            of_agents: Tensor::from_vec(values, (rows.len(), len), &Device::Cpu)?,
            of_actions: Tensor::zeros((rows.len(), 0, shape.n_actions), DType::F32, &Device::Cpu)?,
        })
    }

    /// The same with just one action of each agent.
    ///
    /// # Errors
    ///
    /// If candle fails.
    pub fn only(&self, actions: &[u32]) -> Result<Self> {
        let (n_agents, n_inputs, n_actions) = self.of_actions.dims3()?;
        let kept = with_floats([&self.of_actions], |[values]| {
            let of_agent = |(agent, &action): (usize, &u32)| {
                (0..n_inputs).map(move |input| values[(agent * n_inputs + input) * n_actions + action as usize])
            };
            Ok(actions.iter().enumerate().flat_map(of_agent).collect())
        })?;
        let of_actions = Tensor::from_vec(kept, (n_agents, n_inputs, 1), &Device::Cpu)?;
        Ok(Self { of_agents: self.of_agents.clone(), of_actions })
    }

    /// (agents, actions, inputs), where each action's inputs are the agent's and then its own.
    ///
    /// # Errors
    ///
    /// If candle fails.
    pub fn joined(&self) -> Result<Tensor> {
        let (n_agents, _, n_actions) = self.of_actions.dims3()?;
        if n_actions == 1 {
            return Tensor::cat(&[&self.of_agents, &self.of_actions.squeeze(2)?], 1)?.unsqueeze(1);
        }
        let shared = self.of_agents.unsqueeze(1)?.broadcast_as((n_agents, n_actions, self.of_agents.dim(1)?))?;
        Tensor::cat(&[shared.contiguous()?, self.of_actions.transpose(1, 2)?.contiguous()?], 2)
    }

    /// One vector for each agent, as (agents, values).
    ///
    /// # Errors
    ///
    /// If candle fails.
    pub fn summaries(&self, summary: Summary) -> Result<Tensor> {
        let (n_agents, n_inputs, n_actions) = self.of_actions.dims3()?;
        let of_actions = match summary {
            _ if n_inputs == 0 => return Ok(self.of_agents.clone()),
            Summary::Whole => self.of_actions.reshape((n_agents, n_inputs * n_actions))?,
            Summary::Means => {
                let mut means = vec![0.0; n_agents * n_inputs];
                with_floats([&self.of_actions], |[values]| {
                    dispatch!(simd => for (mean, values) in means.iter_mut().zip(values.chunks_exact(n_actions)) {
                        *mean = sum(simd, values) as f32 / n_actions as f32;
                    });
                    Ok(())
                })?;
                Tensor::from_vec(means, (n_agents, n_inputs), &Device::Cpu)?
            }
        };
        Tensor::cat(&[&self.of_agents, &of_actions], 1)
    }
}

/// How an agent's inputs become the one vector that a memory, a critic or a mixer reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Summary {
    /// Its own inputs, and the mean of each input over its actions. That serves a band of any size.
    Means,
    /// Its own inputs, and then each input of the actions in turn, over all actions.
    Whole,
}

impl Summary {
    /// The values in the vector.
    pub fn len(self, shape: InputShape) -> usize {
        shape.n_agent_inputs + shape.n_action_inputs * if self == Self::Whole { shape.n_actions } else { 1 }
    }
}

/// The state that central learners see: the mean of each team's summaries, from (teams × agents, values) to (teams,
/// values). It does not depend on the agents' order or number, and carries no gradient.
///
/// # Errors
///
/// If candle fails.
pub fn team_states(summaries: &Tensor, team_size: usize) -> Result<Tensor> {
    let (n_agents, len) = summaries.dims2()?;
    let mut states = vec![0.0; n_agents / team_size * len];
    with_floats([&summaries.contiguous()?], |[values]| {
        dispatch!(_simd => for (state, team) in states.chunks_exact_mut(len).zip(values.chunks_exact(team_size * len)) {
            for own in team.chunks_exact(len) {
                state.iter_mut().zip(own).for_each(|(sum, value)| *sum += value);
            }
            state.iter_mut().for_each(|sum| *sum /= team_size as f32);
        });
        Ok(())
    })?;
    Tensor::from_vec(states, (n_agents / team_size, len), &Device::Cpu)
}

/// A network that takes the agents' inputs apart from their actions'.
pub(crate) trait Network: Send {
    /// (agents, actions).
    fn scores(&self, inputs: &Inputs) -> Result<Tensor>;
}
