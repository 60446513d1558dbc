//! A network with its memory.

use candle_core::{DType, Device, Result, Tensor};
use candle_nn::{Init, VarBuilder};

use super::gru::Gru;
use super::inputs::{Inputs, Network};
use super::recipe::NetworkRecipe;
use crate::q_function::InputShape;
use crate::settings::{Memory, TrainSettings};

/// Scores each action as network(h, o, a) + b(a), where h = GRU(o, the last h) if there is a memory, and b is 0 without
/// `train.action_bias`. A score is a Q-value, or an actor's logit.
pub struct Model {
    recipe: NetworkRecipe,
    network: Box<dyn Network>,
    gru: Option<Gru>,
    /// (1, actions).
    action_bias: Option<Tensor>,
    /// 0 without a memory.
    pub(super) memory_units: usize,
}

impl Model {
    /// The network of a recipe, with the memory that `train` asks for.
    ///
    /// # Errors
    ///
    /// If the recipe fails, or there are no inputs.
    pub fn new(
        recipe: &NetworkRecipe,
        shape: InputShape,
        train: &TrainSettings,
        variables: VarBuilder,
    ) -> Result<Self> {
        if shape.width() == 0 {
            candle_core::bail!("the features have no inputs; give them at least one");
        }
        let memory_units = if train.memory == Memory::Gru { train.hidden_units } else { 0 };
        let with_memory = InputShape { n_agent_inputs: memory_units + shape.n_agent_inputs, ..shape };
        let network = (recipe.make)(with_memory, train, variables.clone())?;
        let gru = (memory_units > 0).then(|| Gru::new(recipe.summary().len(shape), memory_units, variables.pp("gru")));
        let action_bias =
            train.action_bias.then(|| variables.get_with_hints((1, shape.n_actions), "action_bias", Init::Const(0.0)));
        Ok(Self {
            recipe: recipe.clone(),
            network,
            gru: gru.transpose()?,
            action_bias: action_bias.transpose()?,
            memory_units,
        })
    }

    /// The scores (agents, actions). `memory` is (agents, units).
    ///
    /// # Errors
    ///
    /// If the network fails, or gives another shape.
    pub fn scores(&self, inputs: &Inputs, memory: Option<&Tensor>) -> Result<Tensor> {
        let scores = self.of_network(inputs, memory)?;
        self.action_bias.iter().try_fold(scores, |scores, bias| scores.broadcast_add(bias))
    }

    fn of_network(&self, inputs: &Inputs, memory: Option<&Tensor>) -> Result<Tensor> {
        let mut inputs = inputs.clone();
        if let Some(memory) = memory {
            inputs.of_agents = Tensor::cat(&[memory, &inputs.of_agents], 1)?;
        }
        let scores = self.network.scores(&inputs)?;
        let (n_agents, _, n_actions) = inputs.of_actions.dims3()?;
        if scores.dims() != [n_agents, n_actions] {
            let (made, given) = (scores.dims(), inputs.joined()?);
            candle_core::bail!("the network made {made:?} of {:?}; it must give (agents, actions)", given.dims());
        }
        Ok(scores)
    }

    /// The score (agents) of one action of each agent.
    pub(super) fn scores_of(&self, inputs: &Inputs, actions: &[u32], memory: Option<&Tensor>) -> Result<Tensor> {
        let taken = Tensor::from_slice(actions, actions.len(), &Device::Cpu)?;
        let scores = match self.recipe.scores_actions_apart() {
            true => self.of_network(&inputs.only(actions)?, memory)?,
            false => self.of_network(inputs, memory)?.contiguous()?.gather(&taken.unsqueeze(1)?, 1)?,
        };
        let add = |scores: Tensor, bias: &Tensor| scores + bias.squeeze(0)?.index_select(&taken, 0)?;
        self.action_bias.iter().try_fold(scores.squeeze(1)?, add)
    }

    /// The memory (agents × slots, units) after each of some slots, from that before them or else from zeros.
    /// `summaries` (agents × slots, values) is what the agents saw. Nothing if there is no GRU.
    pub(super) fn remember(&self, summaries: &Tensor, slots: usize, before: Option<&Tensor>) -> Result<Option<Tensor>> {
        let Some(gru) = &self.gru else { return Ok(None) };
        let (n_agents, len) = (summaries.dim(0)? / slots, summaries.dim(1)?);
        let zeros = || Tensor::zeros((n_agents, self.memory_units), DType::F32, &Device::Cpu);
        let by_agent = summaries.reshape((n_agents, slots * len))?;
        let in_each_slot = (0..slots).map(|slot| by_agent.narrow(1, slot * len, len));
        let memories = gru.steps(in_each_slot, &before.cloned().map_or_else(zeros, Ok)?)?;
        Tensor::cat(&memories, 1)?.reshape((n_agents * slots, self.memory_units)).map(Some)
    }
}
