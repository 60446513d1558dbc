//! A network with its memory, and the way from rows to its inputs.

use std::sync::Arc;

use candle_core::{DType, Device, Result, Tensor};
use candle_nn::{Module, VarBuilder};

use super::gru::Gru;
use super::recipe::NetworkRecipe;
use crate::q_function::{InputShape, RowFormat};
use crate::settings::{Memory, TrainSettings};

/// Q(o, a) = network(h, o, a), where h = GRU(o, the last h) if there is a memory.
pub(super) struct Model {
    format: Arc<dyn RowFormat>,
    recipe: NetworkRecipe,
    network: Box<dyn Module + Send>,
    gru: Option<Gru>,
    /// 0 without a memory.
    pub memory_units: usize,
}

impl Model {
    pub fn new(
        recipe: &NetworkRecipe,
        format: &Arc<dyn RowFormat>,
        train: &TrainSettings,
        variables: VarBuilder,
    ) -> Result<Self> {
        let shape = format.shape();
        let memory_units = if train.memory == Memory::Gru { train.hidden_units } else { 0 };
        let with_memory = InputShape { n_agent_inputs: memory_units + shape.n_agent_inputs, ..shape };
        let network = (recipe.make)(with_memory, train, variables.clone())?;
        let gru =
            (memory_units > 0).then(|| Gru::new(recipe.n_remembered_inputs(shape), memory_units, variables.pp("gru")));
        Ok(Self { format: format.clone(), recipe: recipe.clone(), network, gru: gru.transpose()?, memory_units })
    }

    /// Calls `each` with every row's inputs about the agent and about its actions.
    fn unpack<'a>(&self, rows: impl Iterator<Item = &'a [u32]>, mut each: impl FnMut(usize, &[f32], &[f32])) {
        let shape = self.format.shape();
        let mut of_agent = vec![0.0; shape.n_agent_inputs];
        let mut of_actions = vec![0.0; shape.n_actions * shape.n_action_inputs];
        for (at, row) in rows.enumerate() {
            self.format.unpack(row, &mut of_agent, &mut of_actions);
            each(at, &of_agent, &of_actions);
        }
    }

    /// Q (rows, actions), or (rows, 1) for just the action of each row in `only`. `memory` is (rows, units).
    fn forward(&self, rows: &[&[u32]], only: Option<&[u32]>, memory: Option<&Tensor>) -> Result<Tensor> {
        let shape = self.format.shape();
        let n_actions = if only.is_some() { 1 } else { shape.n_actions };
        let mut inputs = Vec::with_capacity(rows.len() * n_actions * shape.width());
        self.unpack(rows.iter().copied(), |at, of_agent, of_actions| {
            let first = only.map_or(0, |only| only[at] as usize);
            for action in first..first + n_actions {
                inputs.extend_from_slice(of_agent);
                inputs.extend_from_slice(&of_actions[action * shape.n_action_inputs..][..shape.n_action_inputs]);
            }
        });
        let mut inputs = Tensor::from_vec(inputs, (rows.len(), n_actions, shape.width()), &Device::Cpu)?;
        if let Some(memory) = memory {
            let for_each_action = memory.unsqueeze(1)?.broadcast_as((rows.len(), n_actions, self.memory_units))?;
            inputs = Tensor::cat(&[for_each_action.contiguous()?, inputs], 2)?;
        }
        let scores = self.network.forward(&inputs)?;
        if scores.dims() != [rows.len(), n_actions] {
            candle_core::bail!(
                "the network made {:?} of {:?}; it must give (agents, actions)",
                scores.dims(),
                inputs.dims()
            );
        }
        Ok(scores)
    }

    /// Q (rows, actions).
    pub fn scores(&self, rows: &[&[u32]], memory: Option<&Tensor>) -> Result<Tensor> {
        self.forward(rows, None, memory)
    }

    /// Q (rows) of one action in each row.
    pub fn scores_of(&self, rows: &[&[u32]], actions: &[u32], memory: Option<&Tensor>) -> Result<Tensor> {
        let scores = match self.recipe.scores_actions_apart {
            true => self.forward(rows, Some(actions), memory)?,
            false => {
                let actions = Tensor::from_slice(actions, (rows.len(), 1), &Device::Cpu)?;
                self.forward(rows, None, memory)?.contiguous()?.gather(&actions, 1)?
            }
        };
        scores.squeeze(1)
    }

    /// The memory (rows, units) after some rows, from that before them or else from zeros. Nothing if there is no GRU.
    pub fn remember<'a>(
        &self,
        rows: impl ExactSizeIterator<Item = &'a [u32]>,
        before: Option<&Tensor>,
    ) -> Result<Option<Tensor>> {
        let Some(gru) = &self.gru else { return Ok(None) };
        let (shape, n_rows) = (self.format.shape(), rows.len());
        let mut inputs = Vec::new();
        self.unpack(rows, |_, of_agent, of_actions| {
            inputs.extend_from_slice(of_agent);
            if self.recipe.is_flat {
                return inputs.extend_from_slice(of_actions);
            }
            let total = |input: usize| of_actions[input..].iter().step_by(shape.n_action_inputs).sum::<f32>();
            inputs.extend((0..shape.n_action_inputs).map(|input| total(input) / shape.n_actions as f32));
        });
        let inputs = Tensor::from_vec(inputs, (n_rows, self.recipe.n_remembered_inputs(shape)), &Device::Cpu)?;
        let zeros = || Tensor::zeros((n_rows, self.memory_units), DType::F32, &Device::Cpu);
        gru.step(&inputs, &before.cloned().map_or_else(zeros, Ok)?).map(Some)
    }
}
