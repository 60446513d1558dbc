//! `pql`: each pair keeps a table of Q over its last success and its action.

use mmfq_env::{
    Action, Exploration, Footprint, Learner, Needs, Observation, Outcome, Policy, PolicyError, Scenario, Sizes, Start,
    Stream, WeightPart, Weights, codec,
};
use mmfq_simd::{Column, dispatch, prelude::*};

use crate::baseline::{RewardBaseline, reward_scale};
use crate::boltzmann::{Deciders, highest, pick};
use crate::features::Numbering;
use crate::schedule::LearningSchedule;
use crate::settings::{AdaptSettings, TrainSettings};

/// The tables themselves, and the copies that saving or restoring a run makes.
const COPIES: f64 = 7.0;

pub(crate) struct TableLearner {
    train: TrainSettings,
    schedule: LearningSchedule,
    divergence_bound: f32,
    sizes: Sizes,
    /// (pairs, last success, power levels, padded channels), with −∞ in the padding.
    q: Column,
    slots: u64,
    baseline: RewardBaseline,
    /// Each pair's entry of `q` for the action under way.
    taken: Vec<usize>,
    deciders: Deciders,
    /// Room for one row of a table.
    scores: Vec<Block>,
}

/// The entries in one row of a table.
fn row_len(sizes: Sizes) -> usize {
    sizes.power_levels * sizes.channels.next_multiple_of(LANES)
}

/// The row of the tables that an observation selects for a pair.
#[inline(always)]
fn state(observation: &Observation, pair: usize) -> usize {
    2 * pair + usize::from(observation.succeeded(pair))
}

impl TableLearner {
    pub fn new(
        train: &TrainSettings,
        adapt: &AdaptSettings,
        scenario: &Scenario,
        start: Start,
    ) -> Result<Self, PolicyError> {
        let sizes = Sizes::of(scenario);
        let mut q = Column::zeros(2 * sizes.pairs * row_len(sizes));
        for level in q.chunks_exact_mut(sizes.channels.next_multiple_of(LANES)) {
            level[sizes.channels..].fill(f32::NEG_INFINITY);
        }
        let mut learner = Self {
            train: train.clone(),
            schedule: LearningSchedule::new(train, adapt, start),
            divergence_bound: train.divergence_bound(reward_scale(scenario)),
            sizes,
            q,
            slots: 0,
            baseline: RewardBaseline::default(),
            taken: vec![0; sizes.pairs],
            deciders: Deciders::default(),
            scores: vec![[0.0; LANES]; row_len(sizes) / LANES],
        };
        if let Start::Adapt(weights) = start {
            learner.assign(&weights.values)?;
        }
        Ok(learner)
    }

    pub fn footprint(scenario: &Scenario) -> Footprint {
        let entries = 2 * scenario.swarm.pairs * row_len(Sizes::of(scenario));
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

    /// Q(s, a) ← Q(s, a) + α (r − r̄ + γ max Q(s′, ·) − Q(s, a)). Says whether every entry is still within bounds.
    #[inline(always)]
    fn update<S: Simd>(&mut self, simd: S, rewards: &[f32], next: &Observation) -> bool {
        let (n_blocks, q) = (self.scores.len(), self.q.blocks_mut());
        let mut is_sound = true;
        for (pair, (&taken, reward)) in self.taken.iter().zip(rewards).enumerate() {
            let best_next = highest(simd, &q[state(next, pair) * n_blocks..][..n_blocks]);
            let td_target = reward - self.baseline.mean + self.train.discount as f32 * best_next;
            let value = &mut q.as_flattened_mut()[taken];
            *value += self.schedule.rate * (td_target - *value);
            is_sound &= value.abs() < self.divergence_bound;
        }
        is_sound
    }
}

impl Policy for TableLearner {
    fn act(&mut self, observation: &Observation, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        let Exploration { temperature, reconsider } = self.schedule.exploration(self.slots);
        self.deciders.draw(observation.n_pairs(), reconsider, rng);
        let (n_blocks, numbering) = (self.scores.len(), Numbering::padded(self.sizes.channels));
        dispatch!(simd => for &pair in &self.deciders.agents {
            let pair = pair as usize;
            self.scores.copy_from_slice(&self.q.blocks()[state(observation, pair) * n_blocks..][..n_blocks]);
            let number = pick(simd, &mut self.scores, temperature, self.deciders.draws[pair]);
            actions[pair] = numbering.action(number as u32);
        });
        for (pair, (taken, &action)) in self.taken.iter_mut().zip(&*actions).enumerate() {
            *taken = state(observation, pair) * n_blocks * LANES + numbering.number(action) as usize;
        }
        Ok(())
    }

    fn reads_neighbours(&self) -> bool {
        false
    }

    fn exploration(&self) -> Option<Exploration> {
        Some(self.schedule.exploration(self.slots))
    }

    fn scores(&mut self, observation: &Observation) -> Result<Vec<f32>, PolicyError> {
        let len = row_len(self.sizes);
        let rows: Vec<_> = (0..self.sizes.pairs).map(|pair| &self.q[state(observation, pair) * len..][..len]).collect();
        Ok(Numbering::padded(self.sizes.channels).without_padding(&rows.concat(), self.sizes.channels))
    }
}

impl Learner for TableLearner {
    fn learn(&mut self, outcome: &Outcome, next: &Observation) -> Result<(), PolicyError> {
        self.slots += 1;
        if self.train.centre_rewards {
            self.baseline.update(&outcome.reward);
        }
        if dispatch!(simd => self.update(simd, &outcome.reward, next)) {
            return Ok(());
        }
        let symptom = format!("a table's entry passed {:.0}", self.divergence_bound);
        Err(self.schedule.diverged(self.slots, symptom))
    }

    fn weights(&self) -> Result<Weights, PolicyError> {
        Ok(Weights { sizes: self.sizes, sets: self.sizes.pairs, values: self.q.to_vec() })
    }

    fn weight_parts(&self) -> Vec<WeightPart> {
        Self::parts_of(self.sizes)
    }

    fn save(&self) -> Result<Vec<u8>, PolicyError> {
        Ok(codec::encode(&(&*self.q, self.slots, self.baseline)))
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), PolicyError> {
        let (values, slots, baseline): (Vec<f32>, _, _) = codec::decode(saved)?;
        self.slots = slots;
        self.baseline = baseline;
        self.assign(&values)
    }
}
