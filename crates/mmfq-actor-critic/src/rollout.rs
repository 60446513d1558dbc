//! The slots since the last update, and the samples that are made of them.

use mmfq_qnet::record;

/// What the recorded agents saw, did and earned. Each list is (slots, agents, …).
#[derive(Clone, Default)]
pub(crate) struct Rollout {
    pub n_slots: usize,
    /// Once it is complete, these go on for one more slot: the one that the last actions led to.
    pub rows: Vec<u32>,
    pub actions: Vec<u32>,
    /// log π(a | o) when the action was drawn. Nothing if the agent did not reconsider, and so kept its last.
    pub log_probabilities: Vec<Option<f32>>,
    pub rewards: Vec<f32>,
    /// ā for every action; empty unless the critic reads it.
    pub mean_actions: Vec<f32>,
}

impl Rollout {
    pub fn n_agents(&self) -> usize {
        self.actions.len() / self.n_slots
    }

    /// Completes a slot with the rewards and mean actions of all agents, of which one in `stride` is recorded.
    pub fn end_slot(&mut self, rewards: &[f32], mean_actions: &[f32], stride: usize) {
        self.n_slots += 1;
        record(&mut self.rewards, rewards, 1, stride);
        if !mean_actions.is_empty() {
            record(&mut self.mean_actions, mean_actions, mean_actions.len() / rewards.len(), stride);
        }
    }

    /// Keeps the storage for the next slots.
    pub fn clear(&mut self) {
        self.n_slots = 0;
        self.rows.clear();
        self.actions.clear();
        self.log_probabilities.clear();
        self.rewards.clear();
        self.mean_actions.clear();
    }
}

/// What the critic made of a rollout. Each list is (slots, agents, …).
#[derive(Default)]
pub(crate) struct Appraisal {
    /// The critic's inputs for each sample.
    pub inputs: Vec<f32>,
    /// Each slot's state, if the critic is central.
    pub states: Vec<f32>,
    /// What it predicts from those, and is to predict better: V(o), or Q(o, a, ā).
    pub predictions: Vec<f32>,
    /// The worth of each observation before an action is drawn, and of those that the rollout ends in.
    pub values: Vec<f32>,
}

impl Appraisal {
    /// Keeps the storage for the next rollout.
    pub fn clear(&mut self) {
        for list in [&mut self.inputs, &mut self.states, &mut self.predictions, &mut self.values] {
            list.clear();
        }
    }
}

/// The critic's targets by TD(λ), which is generalised advantage estimation (Schulman et al. 2016):
///
/// δₜ = rₜ − r̄ + γ vₜ₊₁ − predictionₜ, and yₜ = predictionₜ + Σₖ (γλ)ᵏ δₜ₊ₖ.
///
/// No slot is terminal: at the end of the rollout, and at the time limit, the value of what follows stands in.
pub(crate) fn returns(
    rollout: &Rollout,
    appraisal: &Appraisal,
    mean_reward: f32,
    discount: f32,
    lambda: f32,
) -> Vec<f32> {
    let n_agents = rollout.n_agents();
    let mut errors_ahead = vec![0.0; n_agents];
    let mut returns = vec![0.0; rollout.actions.len()];
    for slot in (0..rollout.n_slots).rev() {
        for (at, errors_ahead) in (slot * n_agents..).zip(&mut errors_ahead) {
            let td_target = rollout.rewards[at] - mean_reward + discount * appraisal.values[at + n_agents];
            *errors_ahead = td_target - appraisal.predictions[at] + discount * lambda * *errors_ahead;
            returns[at] = appraisal.predictions[at] + *errors_ahead;
        }
    }
    returns
}

/// Advantages, from an estimate of each action's worth less its observation's. Those of the actions that were drawn
/// are brought to mean 0 and deviation 1.
pub(crate) fn advantages(rollout: &Rollout, of_actions: &[f32], values: &[f32]) -> Vec<f32> {
    let mut advantages: Vec<_> = of_actions.iter().zip(values).map(|(of_action, value)| of_action - value).collect();
    let drawn = advantages.iter().zip(&rollout.log_probabilities).filter(|(_, drawn)| drawn.is_some());
    let drawn = drawn.map(|(&advantage, _)| f64::from(advantage));
    let count = drawn.clone().count().max(1) as f64;
    let mean = drawn.clone().sum::<f64>() / count;
    let variance = drawn.map(|advantage| (advantage - mean).powi(2)).sum::<f64>() / count;
    let scale = (variance.sqrt() + 1e-8).recip() as f32;
    advantages.iter_mut().for_each(|advantage| *advantage = (*advantage - mean as f32) * scale);
    advantages
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn returns_run_from_one_step_to_the_whole_discounted_sum() {
        // Two agents over three slots; the second earns nothing and is worth nothing.
        let rewards = vec![2.0, 1.0, 3.0, 1.0, 5.0, 1.0];
        let rollout = Rollout { n_slots: 3, actions: vec![0; 6], rewards, ..Rollout::default() };
        let values = vec![10.0, 0.0, 20.0, 0.0, 30.0, 0.0, 40.0, 0.0];
        let appraisal = Appraisal { predictions: values[..6].to_vec(), values, ..Appraisal::default() };
        // The first agent's centred rewards are 1, 2 and 4, and γ is a half.
        assert_eq!(returns(&rollout, &appraisal, 1.0, 0.5, 0.0), [11.0, 0.0, 17.0, 0.0, 24.0, 0.0]);
        assert_eq!(returns(&rollout, &appraisal, 1.0, 0.5, 1.0), [8.0, 0.0, 14.0, 0.0, 24.0, 0.0]);
        assert_eq!(returns(&rollout, &appraisal, 1.0, 0.5, 0.5), [9.875, 0.0, 15.5, 0.0, 24.0, 0.0]);
    }
}
