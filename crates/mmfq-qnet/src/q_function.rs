//! What Q-learning needs of the function that it learns. It deals in rows of features, and knows nothing of radios.

use candle_core::Result;
use mmfq_env::WeightPart;

use crate::adam::Adam;
use crate::boltzmann::Deciders;
use crate::replay::Batch;

/// The sizes of a network's inputs and outputs for one agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InputShape {
    /// Inputs about the agent, which all its actions share.
    pub n_agent_inputs: usize,
    /// The actions that it chooses from.
    pub n_actions: usize,
    /// Inputs about each action.
    pub n_action_inputs: usize,
}

impl InputShape {
    /// All inputs of one action: the agent's, and then its own.
    pub fn width(&self) -> usize {
        self.n_agent_inputs + self.n_action_inputs
    }
}

/// How one agent's features lie in a row of words, which is what replay stores.
pub trait RowFormat: Send + Sync {
    /// The inputs that a row holds.
    fn shape(&self) -> InputShape;

    /// The words in a row.
    fn row_len(&self) -> usize;

    /// Writes a row's inputs about the agent, and those about its actions as (inputs, actions). Both arrive as zeros.
    fn unpack(&self, row: &[u32], of_agent: &mut [f32], of_actions: &mut [f32]);
}

/// The plain format: the bits of the agent's inputs, and then of each action's.
impl RowFormat for InputShape {
    fn shape(&self) -> InputShape {
        *self
    }

    fn row_len(&self) -> usize {
        self.n_agent_inputs + self.n_actions * self.n_action_inputs
    }

    fn unpack(&self, row: &[u32], of_agent: &mut [f32], of_actions: &mut [f32]) {
        let (agent, actions) = bytemuck::cast_slice(row).split_at(self.n_agent_inputs);
        of_agent.copy_from_slice(agent);
        for (input, of_input) in of_actions.chunks_exact_mut(self.n_actions).enumerate() {
            let values = actions[input..].iter().step_by(self.n_action_inputs);
            of_input.iter_mut().zip(values).for_each(|(to, &from)| *to = from);
        }
    }
}

/// Where some rows lie in their episode, for whatever remembers earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// They begin an episode.
    First,
    /// They follow the last rows.
    Next,
    /// They take the place of the last rows, as when one slot is both scored and acted in.
    Again,
}

/// An online network and its target, with the gradient between them. Every agent shares one network, or has its own.
///
/// Weights and gradients are flat, one network after another. All methods fail only if candle does.
#[allow(clippy::missing_errors_doc, reason = "the trait says it once")]
pub trait QFunction: Send {
    /// The words in each agent's row.
    fn row_len(&self) -> usize;

    /// 1, or the number of agents.
    fn n_networks(&self) -> usize;

    /// The length of the sequences that it learns from; 1 if it has no memory.
    fn sequence_slots(&self) -> usize {
        1
    }

    /// Shows its memory, if it has one, every agent's row. Comes before [`Self::scores`] and [`Self::choose`].
    fn observe(&mut self, _rows: &[u32], _: Moment) -> Result<()> {
        Ok(())
    }

    /// Q for every agent and action's number.
    fn scores(&self, rows: &[u32]) -> Result<Vec<f32>>;

    /// The number of each deciding agent's Boltzmann choice.
    fn choose(&self, rows: &[u32], deciders: &Deciders, temperature: f32) -> Result<Vec<u32>>;

    /// Takes each network's gradient of the mean of (Q(o, a) − y)² over its equal part of the batch, with the TD
    /// target y = r + γ max Q_target(o′, ·), and gives the greatest of those means. No transition is terminal.
    ///
    /// If there is no target network yet, it is first taken from the online one.
    fn find_gradient(&mut self, batch: &Batch, discount: f32) -> Result<f32>;

    /// The gradient that was last found.
    fn gradient(&self) -> Result<Vec<f32>>;

    /// [`Adam::step`] against that gradient.
    fn adam_step(&mut self, adam: &mut Adam, rate: f32, averaging_steps: f32) -> Result<bool>;

    /// The online weights.
    fn weights(&self) -> Result<Vec<f32>>;

    /// Overwrites the online weights.
    fn set_weights(&mut self, weights: &[f32]) -> Result<()>;

    /// The target's weights, once it has any.
    fn target_weights(&self) -> Result<Option<Vec<f32>>>;

    /// Overwrites the target's weights.
    fn set_target_weights(&mut self, weights: Option<Vec<f32>>) -> Result<()>;

    /// The named tensors in one network's weights.
    fn weight_parts(&self) -> Vec<WeightPart>;
}

/// Refuses weights that are not as many as a function has.
pub(crate) fn check_len(weights: &[f32], wanted: usize) -> Result<()> {
    if weights.len() != wanted {
        candle_core::bail!("got {} weights for a network of {wanted}", weights.len());
    }
    Ok(())
}

/// The greatest of some losses. Unlike `max`, it keeps a NaN, which is how divergence may first show.
pub(crate) fn worst(losses: impl IntoIterator<Item = f32>) -> f32 {
    losses.into_iter().fold(0.0, |worst, loss| if loss > worst || loss.is_nan() { loss } else { worst })
}
