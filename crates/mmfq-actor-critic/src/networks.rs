//! The actor and the critic, with their weights as one flat vector.

use std::sync::Arc;

use candle_core::{Device, Result, Tensor};
use candle_nn::VarBuilder;
use mmfq_env::{Stream, WeightPart};
use mmfq_qnet::{Inputs, Model, NetworkRecipe, RowFormat, Summary, TrainSettings, Variables, with_floats};
use mmfq_simd::{LANES, dispatch};

use crate::critic::Critic;
use crate::objective::{Objective, Sample, Softmax};
use crate::rollout::{Appraisal, Rollout};
use crate::settings::CriticKind;

/// Samples pass through the critic in lots of about this many inputs, which stay in the cache.
const CRITIC_INPUTS_AT_ONCE: usize = 100_000;

struct ActorAndCritic {
    actor: Model,
    critic: Critic,
}

/// One actor and one critic, which all agents share. The critic's variables are named `critic.…`.
pub struct Networks {
    variables: Variables,
    /// The networks that autograd follows.
    learning: ActorAndCritic,
    /// The same without that cost.
    acting: ActorAndCritic,
    pub(crate) format: Arc<dyn RowFormat>,
    summary: Summary,
    rows_in_a_lot: usize,
}

/// A complete rollout, with all that the two losses need of each sample.
#[derive(Default)]
pub(crate) struct Samples {
    pub rollout: Rollout,
    pub appraisal: Appraisal,
    pub returns: Vec<f32>,
    pub advantages: Vec<f32>,
}

fn values_of(tensor: &Tensor) -> Result<Vec<f32>> {
    tensor.flatten_all()?.to_vec1()
}

fn append(values: &mut Vec<f32>, tensor: &Tensor) -> Result<()> {
    with_floats([&tensor.contiguous()?], |[more]| {
        values.extend_from_slice(more);
        Ok(())
    })
}

impl Networks {
    /// Draws first weights from `rng`.
    ///
    /// # Errors
    ///
    /// If the recipe fails, or there are no inputs.
    pub fn new(
        actor: &NetworkRecipe,
        critic: CriticKind,
        format: Arc<dyn RowFormat>,
        train: &TrainSettings,
        rng: &mut Stream,
    ) -> Result<Self> {
        let (shape, summary) = (format.shape(), actor.summary());
        let make = |variables: VarBuilder| {
            Ok(ActorAndCritic {
                actor: Model::new(actor, shape, train, variables.clone())?,
                critic: Critic::new(critic, summary, shape, train, variables.pp("critic"))?,
            })
        };
        let (variables, learning, acting) = Variables::build(rng, make)?;
        Ok(Self { variables, learning, acting, format, summary, rows_in_a_lot: actor.rows_in_a_lot(shape) })
    }

    pub(crate) fn weights(&self) -> Result<Vec<f32>> {
        self.variables.values()
    }

    pub(crate) fn load(&self, weights: &[f32]) -> Result<()> {
        self.variables.load(weights)
    }

    pub(crate) fn weight_parts(&self) -> Vec<WeightPart> {
        self.variables.parts()
    }

    pub(crate) fn critic_kind(&self) -> CriticKind {
        self.acting.critic.kind
    }

    fn split<'a>(&self, rows: &'a [u32]) -> Vec<&'a [u32]> {
        rows.chunks_exact(self.format.row_len()).collect()
    }

    fn unpack(&self, rows: &[&[u32]]) -> Result<Inputs> {
        Inputs::unpack_for(self.summary, &*self.format, rows)
    }

    /// The logits (agents, actions) of some agents.
    pub(crate) fn logits(&self, rows: &[u32], agents: &[u32]) -> Result<Vec<f32>> {
        let (row_len, mut logits) = (self.format.row_len(), Vec::new());
        for lot in agents.chunks(self.rows_in_a_lot) {
            let rows: Vec<_> = lot.iter().map(|&agent| &rows[agent as usize * row_len..][..row_len]).collect();
            append(&mut logits, &self.acting.actor.scores(&self.unpack(&rows)?, None)?)?;
        }
        Ok(logits)
    }

    /// The critic's view of a complete rollout, after which each agent will reconsider with some chance.
    pub(crate) fn appraise(&self, rollout: &Rollout, reconsider: f32, appraisal: &mut Appraisal) -> Result<()> {
        appraisal.clear();
        match self.critic_kind() {
            CriticKind::Own | CriticKind::Central => self.appraise_by_v(rollout, appraisal)?,
            CriticKind::MeanField => self.appraise_by_q(rollout, reconsider, appraisal)?,
        }
        appraisal.predictions.truncate(rollout.actions.len());
        Ok(())
    }

    fn appraise_by_v(&self, rollout: &Rollout, appraisal: &mut Appraisal) -> Result<()> {
        let (critic, n_agents) = (&self.acting.critic, rollout.n_agents());
        for slots in rollout.rows.chunks(self.rows_in_a_lot.next_multiple_of(n_agents) * self.format.row_len()) {
            let (inputs, states) = critic.inputs_of_v(&self.unpack(&self.split(slots))?, n_agents)?;
            let slots = (0..inputs.dim(0)?).map(|sample| sample / n_agents);
            append(&mut appraisal.values, &critic.predict(&inputs, states.as_ref(), slots)?)?;
            append(&mut appraisal.inputs, &inputs)?;
            states.map_or(Ok(()), |states| append(&mut appraisal.states, &states))?;
        }
        appraisal.predictions = appraisal.values.clone();
        Ok(())
    }

    /// The mean-field value (Yang et al. 2018): v(o) = Σₐ π(a | o) Q(o, a, ā) for an agent that reconsiders, and the Q
    /// of its last action for one that does not.
    fn appraise_by_q(&self, rollout: &Rollout, reconsider: f32, appraisal: &mut Appraisal) -> Result<()> {
        let (critic, n_actions) = (&self.acting.critic, self.format.shape().n_actions);
        // Nobody has acted yet in the slot after the rollout, so the last slot's actions and ā stand in there.
        let last_slot = rollout.actions.len() - rollout.n_agents();
        let actions = [&rollout.actions, &rollout.actions[last_slot..]].concat();
        let mean_actions = [&rollout.mean_actions, &rollout.mean_actions[last_slot * n_actions..]].concat();
        let chance_of_drawing =
            |at: usize| rollout.log_probabilities.get(at).map_or(reconsider, |drawn| drawn.is_some().into());

        let mut policy = Softmax::new(n_actions);
        for rows in rollout.rows.chunks(self.rows_in_a_lot * self.format.row_len()) {
            let (first, n_rows) = (appraisal.values.len(), rows.len() / self.format.row_len());
            let (inputs, actions) = (Inputs::unpack(&*self.format, &self.split(rows))?, &actions[first..][..n_rows]);
            let logits = values_of(&self.acting.actor.scores(&inputs, None)?)?;
            let inputs = critic.inputs_of_q(&inputs, &mean_actions[first * n_actions..][..n_rows * n_actions])?;
            let q = values_of(&critic.q_of_each_action(&inputs)?)?;
            let of_each = logits.chunks_exact(n_actions).zip(q.chunks_exact(n_actions)).zip(actions);
            dispatch!(simd => for (at, ((logits, q), &action)) in (first..).zip(of_each) {
                policy.set(simd, logits);
                let of_action = q[action as usize];
                appraisal.predictions.push(of_action);
                appraisal.values.push(of_action + chance_of_drawing(at) * (policy.expectation(q) - of_action));
            });
            append(&mut appraisal.inputs, &inputs.only(actions)?.joined()?)?;
        }
        Ok(())
    }

    /// Adds the gradient of the actor's mean loss on those of the chosen samples whose action it drew.
    pub(crate) fn add_actors_gradient(
        &self,
        samples: &Samples,
        chosen: &[usize],
        objective: &Objective,
        gradient: &mut [f32],
    ) -> Result<()> {
        let (rollout, row_len, n_actions) = (&samples.rollout, self.format.row_len(), self.format.shape().n_actions);
        let mut policy = Softmax::new(n_actions);
        let drawn: Vec<_> = chosen.iter().filter_map(|&at| Some((at, rollout.log_probabilities[at]?))).collect();
        let share = (drawn.len() as f32).recip();
        for lot in drawn.chunks(self.rows_in_a_lot) {
            let rows: Vec<_> = lot.iter().map(|&(at, _)| &rollout.rows[at * row_len..][..row_len]).collect();
            let outputs = self.learning.actor.scores(&self.unpack(&rows)?, None)?;
            let logits = values_of(&outputs)?;
            let mut of_logits = Vec::with_capacity(logits.len() + LANES);
            dispatch!(simd => for (logits, &(at, old_log_probability)) in logits.chunks_exact(n_actions).zip(lot) {
                let sample = Sample {
                    action: rollout.actions[at] as usize,
                    old_log_probability,
                    advantage: samples.advantages[at],
                    share,
                };
                objective.derivative(simd, logits, sample, &mut policy, &mut of_logits);
            });
            self.variables.add_gradients_from(&outputs, of_logits, gradient)?;
        }
        Ok(())
    }

    /// Adds the gradient of the critic's loss on the chosen samples, the mean of (prediction − y)², and gives that.
    pub(crate) fn add_critics_gradient(
        &self,
        samples: &Samples,
        chosen: &[usize],
        gradient: &mut [f32],
    ) -> Result<f32> {
        let (appraisal, len, n_agents) =
            (&samples.appraisal, self.learning.critic.n_inputs, samples.rollout.n_agents());
        let (share, mut loss) = ((chosen.len() as f32).recip(), 0.0);
        for lot in chosen.chunks(CRITIC_INPUTS_AT_ONCE.div_ceil(len)) {
            let inputs = gathered(&appraisal.inputs, len, lot)?;
            // Each slot's state passes through its layer once, however many of the samples share it.
            let mut slots: Vec<_> = lot.iter().map(|at| at / n_agents).collect();
            slots.dedup();
            let states =
                (!appraisal.states.is_empty()).then(|| gathered(&appraisal.states, len, &slots)).transpose()?;
            let of_slots = lot.chunk_by(|a, b| a / n_agents == b / n_agents).enumerate();
            let places = of_slots.flat_map(|(place, samples)| std::iter::repeat_n(place, samples.len()));
            let outputs = self.learning.critic.predict(&inputs, states.as_ref(), places)?;
            let mut errors = values_of(&outputs)?;
            errors.iter_mut().zip(lot).for_each(|(error, &at)| *error -= samples.returns[at]);
            loss += share * errors.iter().map(|error| error * error).sum::<f32>();
            self.variables.add_gradients_from(
                &outputs,
                errors.iter().map(|error| 2.0 * share * error).collect(),
                gradient,
            )?;
        }
        Ok(loss)
    }
}

/// Some rows of `len` values, as a tensor.
fn gathered(values: &[f32], len: usize, rows: &[usize]) -> Result<Tensor> {
    let mut gathered = Vec::with_capacity(rows.len() * len);
    rows.iter().for_each(|&row| gathered.extend_from_slice(&values[row * len..][..len]));
    Tensor::from_vec(gathered, (rows.len(), len), &Device::Cpu)
}
