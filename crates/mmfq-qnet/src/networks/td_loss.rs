//! The TD error of a model on a lot of transitions, for autograd to follow.

use std::ops::Range;

use candle_core::{Device, Result, Tensor};
use candle_nn::VarBuilder;

use super::inputs::{Inputs, Summary};
use super::mixer::TeamValue;
use super::model::Model;
use super::recipe::NetworkRecipe;
use crate::q_function::{InputShape, RowFormat};
use crate::replay::Batch;
use crate::settings::TrainSettings;

/// The agents' model, and the mixer that makes their team's Q. Without a mixer each agent is its own team.
pub(super) struct TeamModel {
    pub agent: Model,
    mixer: TeamValue,
    pub summary: Summary,
}

/// Whole sequences of whole teams from a batch. Its transitions are (teams, agents, slots).
pub(super) struct Lot<'a> {
    pub batch: &'a Batch,
    pub transitions: Range<usize>,
    pub format: &'a dyn RowFormat,
    pub summary: Summary,
}

impl Lot<'_> {
    fn inputs(&self, rows: &[u32], every: usize) -> Result<Inputs> {
        let rows = rows.chunks_exact(self.format.row_len()).take(self.transitions.end).skip(self.transitions.start);
        Inputs::unpack_for(self.summary, self.format, &rows.step_by(every).collect::<Vec<_>>())
    }

    /// From (transitions, values) to (teams × slots, agents, values).
    fn by_team(&self, values: &Tensor) -> Result<Tensor> {
        let (team_size, slots, len) = (self.batch.team_size, self.batch.sequence_slots(), values.dim(1)?);
        let n_teams = self.transitions.len() / (team_size * slots);
        if team_size == 1 || slots == 1 {
            return values.reshape((n_teams * slots, team_size, len));
        }
        values.reshape((n_teams, team_size, slots, len))?.transpose(1, 2)?.reshape((n_teams * slots, team_size, len))
    }

    /// The mean over each team's agents of a number for each transition, as (teams × slots).
    fn team_means(&self, of_transition: impl Fn(usize) -> f32) -> Result<Tensor> {
        let values = self.transitions.clone().map(of_transition).collect();
        self.by_team(&Tensor::from_vec(values, (self.transitions.len(), 1), &Device::Cpu)?)?.mean(1)?.squeeze(1)
    }
}

impl TeamModel {
    pub fn new(
        recipe: &NetworkRecipe,
        shape: InputShape,
        train: &TrainSettings,
        variables: VarBuilder,
    ) -> Result<Self> {
        let summary = recipe.summary();
        let agent = Model::new(recipe, shape, train, variables.clone())?;
        Ok(Self { agent, mixer: TeamValue::new(summary.len(shape), train, variables.pp("mixer"))?, summary })
    }

    /// The memory (transitions, units) at each row of a lot. Each sequence's starts from `start`, or from zeros.
    fn memories(&self, lot: &Lot, inputs: &Inputs, start: Option<Tensor>) -> Result<Option<Tensor>> {
        if self.agent.memory_units == 0 {
            return Ok(None);
        }
        self.agent.remember(&inputs.summaries(self.summary)?, lot.batch.sequence_slots(), start.as_ref())
    }

    /// From each agent's Q (transitions) to its team's (teams × slots).
    fn mix(&self, lot: &Lot, q: &Tensor, inputs: &Inputs) -> Result<Tensor> {
        let q = lot.by_team(&q.unsqueeze(1)?)?.squeeze(2)?;
        self.mixer.of(&q, || lot.by_team(&inputs.summaries(self.summary)?))
    }

    /// y = r + γ Q_team(max Q(o′, ·) of each agent), where r is the team's mean reward.
    pub fn td_targets(&self, lot: &Lot, discount: f32) -> Result<Tensor> {
        let rewards = lot.team_means(|at| lot.batch.rewards[at])?;
        if discount == 0.0 {
            return Ok(rewards);
        }
        let mut start = None;
        if self.agent.memory_units > 0 {
            let first_slots = lot.inputs(&lot.batch.before, lot.batch.sequence_slots())?;
            start = self.agent.remember(&first_slots.summaries(self.summary)?, 1, None)?;
        }
        let after = lot.inputs(&lot.batch.after, 1)?;
        let best = self.agent.scores(&after, self.memories(lot, &after, start)?.as_ref())?.max(1)?;
        rewards + (self.mix(lot, &best, &after)? * f64::from(discount))?
    }

    /// Σ (Q_team(o, a) − y)² over the teams' slots that happened.
    pub fn squared_errors(&self, lot: &Lot, td_targets: Tensor) -> Result<Tensor> {
        let before = lot.inputs(&lot.batch.before, 1)?;
        let memories = self.memories(lot, &before, None)?;
        let q = self.agent.scores_of(&before, &lot.batch.actions[lot.transitions.clone()], memories.as_ref())?;
        let has_happened = lot.team_means(|at| f32::from(lot.batch.has_happened(at)))?;
        ((self.mix(lot, &q, &before)? - td_targets)?.sqr()? * has_happened)?.sum_all()
    }
}
