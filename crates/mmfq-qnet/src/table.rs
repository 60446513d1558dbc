//! `pql`: each pair keeps a table of Q over its last success and its action.

use mmfq_env::{Action, Exploration, Footprint, Needs, Observation, Outcome, Policy, PolicyError, Scenario, Stream};
use mmfq_simd::{Column, dispatch, prelude::*};

use crate::boltzmann::{Movers, highest, pick};
use crate::built_in::Pace;
use crate::centre::{Centre, divergence_bound};
use crate::{BuiltIn, Inputs, LearnError, Learner, Sizes, Start, TrainSettings, WeightPart, Weights, codec};

/// The tables themselves, and the copies that saving or restoring a run makes.
const COPIES: f64 = 7.0;

pub(crate) struct TableLearner {
    train: TrainSettings,
    pace: Pace,
    divergence_bound: f32,
    inputs: Inputs,
    /// (pairs, last success, actions), with −∞ in the padding.
    q: Column,
    slots: u64,
    centre: Centre,
    /// Each pair's entry of `q` for the action under way.
    taken: Vec<usize>,
    movers: Movers,
    scores: Vec<Block>,
}

impl TableLearner {
    pub fn new(recipe: &BuiltIn, scenario: &Scenario, start: Start) -> Result<Self, PolicyError> {
        let (train, sizes) = (recipe.train(), Sizes::of(scenario));
        let (inputs, pace) = (Inputs::new(train, sizes), recipe.pace(start));
        let mut q = Column::zeros(2 * sizes.pairs * inputs.n_actions());
        for level in q.chunks_exact_mut(sizes.channels.next_multiple_of(LANES)) {
            level[sizes.channels..].fill(f32::NEG_INFINITY);
        }
        let mut learner = Self {
            train: train.clone(),
            pace,
            divergence_bound: divergence_bound(scenario, train.discount),
            inputs,
            q,
            slots: 0,
            centre: Centre::default(),
            taken: vec![0; sizes.pairs],
            movers: Movers::default(),
            scores: vec![[0.0; LANES]; inputs.n_actions() / LANES],
        };
        if let Start::Adapt(weights) = start {
            learner.assign(&weights.values)?;
        }
        Ok(learner)
    }

    pub fn footprint(train: &TrainSettings, scenario: &Scenario) -> Footprint {
        let entries = 2 * scenario.swarm.pairs * Inputs::new(train, Sizes::of(scenario)).n_actions();
        scenario.footprint(Needs::default()).with("swarm.pairs", COPIES * 4.0 * entries as f64)
    }

    /// One pair's table: (last success, power levels, channels padded to whole blocks).
    pub fn parts_of(sizes: Sizes) -> Vec<WeightPart> {
        let shape = vec![2, sizes.power_levels, sizes.channels.next_multiple_of(LANES)];
        vec![WeightPart { name: "q".into(), offset: 0, shape }]
    }

    fn assign(&mut self, values: &[f32]) -> Result<(), PolicyError> {
        if values.len() != self.q.len() {
            return Err(format!("got {} values for tables of {}", values.len(), self.q.len()).into());
        }
        self.q.copy_from_slice(values);
        Ok(())
    }
}

/// The row of the tables that an observation selects for a pair.
#[inline(always)]
fn state(seen: &Observation, pair: usize) -> usize {
    2 * pair + usize::from(seen.succeeded(pair))
}

impl Policy for TableLearner {
    fn exploration(&self) -> Option<Exploration> {
        Some(self.pace.exploration(self.slots))
    }

    fn act(&mut self, seen: &Observation, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        let Exploration { temperature, reconsider } = self.pace.exploration(self.slots);
        self.movers.draw(seen.n_pairs(), reconsider, rng);
        let n_blocks = self.scores.len();
        dispatch!(simd => for &pair in &self.movers.pairs {
            let pair = pair as usize;
            self.scores.copy_from_slice(&self.q.blocks()[state(seen, pair) * n_blocks..][..n_blocks]);
            actions[pair] = self.inputs.action(pick(simd, &mut self.scores, temperature, self.movers.draws[pair]) as u32);
        });
        for (pair, (taken, &action)) in self.taken.iter_mut().zip(&*actions).enumerate() {
            *taken = state(seen, pair) * n_blocks * LANES + self.inputs.number(action) as usize;
        }
        Ok(())
    }
}

impl Learner for TableLearner {
    fn weight_parts(&self) -> Vec<WeightPart> {
        Self::parts_of(self.inputs.sizes)
    }

    fn learn(&mut self, outcome: &Outcome, next: &Observation) -> Result<(), PolicyError> {
        self.slots += 1;
        if self.train.centre_rewards {
            self.centre.update(&outcome.reward);
        }
        let (n_blocks, discount, q) = (self.scores.len(), self.train.discount as f32, self.q.blocks_mut());
        let mut is_sound = true;
        dispatch!(simd => for (pair, (&taken, reward)) in self.taken.iter().zip(outcome.reward.iter()).enumerate() {
            let goal = reward - self.centre.mean + discount * highest(simd, &q[state(next, pair) * n_blocks..][..n_blocks]);
            let value = &mut q.as_flattened_mut()[taken];
            *value += self.pace.rate * (goal - *value);
            is_sound &= value.abs() < self.divergence_bound;
        });
        if is_sound {
            return Ok(());
        }
        let symptom = format!("a table's entry passed {:.0}", self.divergence_bound);
        Err(LearnError::Diverged { slot: self.slots, symptom, key: self.pace.rate_key }.into())
    }

    fn weights(&self) -> Result<Weights, PolicyError> {
        Ok(Weights { sizes: self.inputs.sizes, sets: self.inputs.sizes.pairs, values: self.q.to_vec() })
    }

    fn save(&self) -> Result<Vec<u8>, PolicyError> {
        Ok(codec::encode(&(&*self.q, self.slots, self.centre)))
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), PolicyError> {
        let values: Vec<f32>;
        (values, self.slots, self.centre) = codec::decode(saved)?;
        self.assign(&values)
    }
}
