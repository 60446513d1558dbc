//! The Q-function of any `candle_nn` module, trained by autograd.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use candle_core::{Device, Result, Tensor};
use mmfq_env::{Stream, WeightPart};

use super::inputs::Inputs;
use super::recipe::NetworkRecipe;
use super::td_loss::{Lot, TeamModel};
use super::variables::Variables;
use crate::adam::Adam;
use crate::boltzmann::Deciders;
use crate::q_function::{Moment, QFunction, RowFormat, check_len, worst};
use crate::replay::Batch;
use crate::settings::TrainSettings;

/// One module serves the online and the target network of every agent: each one's weights are loaded into its variables
/// before it is used.
pub struct Autograd {
    variables: Variables,
    /// The network whose online weights they hold, if any.
    loaded: Cell<Option<usize>>,
    /// The model that autograd follows.
    learning: TeamModel,
    /// The same model without that cost.
    acting: TeamModel,
    format: Arc<dyn RowFormat>,
    sequence_slots: usize,
    rows_in_a_lot: usize,
    n_networks: usize,
    online: Vec<f32>,
    target: Option<Vec<f32>>,
    gradient: Vec<f32>,
    /// Every agent's memory (agents, units) after the last rows that it observed.
    memory: Option<Tensor>,
    /// The same before those rows.
    earlier_memory: Option<Tensor>,
}

impl Autograd {
    /// `n_networks` copies of one start, which is drawn from `rng`.
    ///
    /// # Errors
    ///
    /// If the recipe fails, or its network has no inputs or no variables.
    pub fn new(
        recipe: &NetworkRecipe,
        format: Arc<dyn RowFormat>,
        train: &TrainSettings,
        n_networks: usize,
        rng: &mut Stream,
    ) -> Result<Self> {
        let (variables, learning, acting) =
            Variables::build(rng, |variables| TeamModel::new(recipe, format.shape(), train, variables))?;
        let online = variables.values()?.repeat(n_networks);
        let sequence_slots = if learning.agent.memory_units > 0 { train.sequence_slots } else { 1 };
        Ok(Self {
            sequence_slots,
            rows_in_a_lot: recipe.rows_in_a_lot(format.shape()),
            gradient: vec![0.0; online.len()],
            variables,
            loaded: Cell::new(None),
            learning,
            acting,
            format,
            n_networks,
            online,
            target: None,
            memory: None,
            earlier_memory: None,
        })
    }

    /// Where one network lies in the flat vectors.
    fn span(&self, network: usize) -> Range<usize> {
        let len = self.online.len() / self.n_networks;
        network * len..(network + 1) * len
    }

    fn rows<'a>(&self, rows: &'a [u32]) -> Vec<&'a [u32]> {
        rows.chunks_exact(self.format.row_len()).collect()
    }

    fn unpack(&self, rows: &[&[u32]]) -> Result<Inputs> {
        Inputs::unpack_for(self.acting.summary, &*self.format, rows)
    }

    fn load_online(&self, network: usize) -> Result<()> {
        if self.loaded.replace(Some(network)) == Some(network) {
            return Ok(());
        }
        self.variables.load(&self.online[self.span(network)])
    }

    /// Calls `work` on lots of agents that share a network, with that network's online weights loaded.
    fn in_lots(&self, agents: &[u32], mut work: impl FnMut(&[u32]) -> Result<()>) -> Result<()> {
        if self.n_networks == 1 {
            self.load_online(0)?;
            return agents.chunks(self.rows_in_a_lot).try_for_each(work);
        }
        for agent in agents {
            self.load_online(*agent as usize)?;
            work(std::slice::from_ref(agent))?;
        }
        Ok(())
    }

    /// Q (agents, actions) of some agents.
    fn scores_of_agents(&self, rows: &[u32], agents: &[u32]) -> Result<Vec<f32>> {
        let (rows, mut scores) = (self.rows(rows), Vec::new());
        self.in_lots(agents, |lot| {
            let rows: Vec<_> = lot.iter().map(|&agent| rows[agent as usize]).collect();
            let memory = self.memory.as_ref().map(|memory| memory.index_select(&Tensor::new(lot, &Device::Cpu)?, 0));
            let of_lot = self.acting.agent.scores(&self.unpack(&rows)?, memory.transpose()?.as_ref())?;
            scores.extend(of_lot.flatten_all()?.to_vec1::<f32>()?);
            Ok(())
        })?;
        Ok(scores)
    }

    /// One network's mean squared TD error on its part of the batch. Its gradient is summed lot by lot.
    fn learn_from(&mut self, network: usize, batch: &Batch, part: Range<usize>, discount: f32) -> Result<f32> {
        let span = self.span(network);
        let n_happened = part.clone().filter(|&at| batch.has_happened(at)).count() / batch.team_size;
        let lot_len = self.rows_in_a_lot.next_multiple_of(batch.team_size * self.sequence_slots);
        let (format, summary) = (&*self.format, self.acting.summary);
        let lot = |start: usize| Lot { batch, transitions: start..part.end.min(start + lot_len), format, summary };
        let lots: Vec<_> = part.clone().step_by(lot_len).map(lot).collect();
        self.loaded.set(None);
        self.variables.load(&self.target.as_ref().unwrap_or(&self.online)[span.clone()])?;
        let td_targets = lots.iter().map(|lot| self.acting.td_targets(lot, discount)).collect::<Result<Vec<_>>>()?;

        self.load_online(network)?;
        self.gradient[span.clone()].fill(0.0);
        let mut loss = 0.0;
        for (lot, td_targets) in lots.iter().zip(td_targets) {
            let share = (self.learning.squared_errors(lot, td_targets)? / n_happened as f64)?;
            self.variables.add_gradients(&share, &mut self.gradient[span.clone()])?;
            loss += share.to_scalar::<f32>()?;
        }
        Ok(loss)
    }
}

impl QFunction for Autograd {
    fn row_len(&self) -> usize {
        self.format.row_len()
    }

    fn n_networks(&self) -> usize {
        self.n_networks
    }

    fn sequence_slots(&self) -> usize {
        self.sequence_slots
    }

    fn observe(&mut self, rows: &[u32], moment: Moment) -> Result<()> {
        if self.acting.agent.memory_units == 0 {
            return Ok(());
        }
        match moment {
            Moment::First => self.earlier_memory = None,
            Moment::Next => self.earlier_memory = self.memory.take(),
            Moment::Again => {}
        }
        let (rows, mut memories) = (self.rows(rows), Vec::new());
        self.in_lots(&(0..rows.len() as u32).collect::<Vec<_>>(), |lot| {
            let first = lot[0] as usize;
            let before = self.earlier_memory.as_ref().map(|memory| memory.narrow(0, first, lot.len())).transpose()?;
            let summaries = self.unpack(&rows[first..][..lot.len()])?.summaries(self.acting.summary)?;
            memories.extend(self.acting.agent.remember(&summaries, 1, before.as_ref())?);
            Ok(())
        })?;
        self.memory = Some(Tensor::cat(&memories, 0)?);
        Ok(())
    }

    fn scores(&self, rows: &[u32]) -> Result<Vec<f32>> {
        self.scores_of_agents(rows, &(0..(rows.len() / self.row_len()) as u32).collect::<Vec<_>>())
    }

    fn choose(&self, rows: &[u32], deciders: &Deciders, temperature: f32) -> Result<Vec<u32>> {
        let scores = self.scores_of_agents(rows, &deciders.agents)?;
        Ok(deciders.pick(&scores, self.format.shape().n_actions, temperature))
    }

    fn find_gradient(&mut self, batch: &Batch, discount: f32) -> Result<f32> {
        self.target.get_or_insert_with(|| self.online.clone());
        let per_network = batch.actions.len() / self.n_networks;
        let learn = |network: usize| {
            self.learn_from(network, batch, network * per_network..(network + 1) * per_network, discount)
        };
        Ok(worst((0..batch.actions.len() / per_network).map(learn).collect::<Result<Vec<_>>>()?))
    }

    fn gradient(&self) -> Result<Vec<f32>> {
        Ok(self.gradient.clone())
    }

    fn adam_step(&mut self, adam: &mut Adam, rate: f32, averaging_steps: f32) -> Result<bool> {
        self.loaded.set(None);
        Ok(adam.step(&mut self.online, &self.gradient, rate, averaging_steps))
    }

    fn weights(&self) -> Result<Vec<f32>> {
        Ok(self.online.clone())
    }

    fn set_weights(&mut self, weights: &[f32]) -> Result<()> {
        self.loaded.set(None);
        check_len(weights, self.online.len()).map(|()| self.online.copy_from_slice(weights))
    }

    fn target_weights(&self) -> Result<Option<Vec<f32>>> {
        Ok(self.target.clone())
    }

    fn set_target_weights(&mut self, weights: Option<Vec<f32>>) -> Result<()> {
        weights.as_deref().map_or(Ok(()), |weights| check_len(weights, self.online.len()))?;
        self.target = weights;
        Ok(())
    }

    fn weight_parts(&self) -> Vec<WeightPart> {
        self.variables.parts()
    }
}
