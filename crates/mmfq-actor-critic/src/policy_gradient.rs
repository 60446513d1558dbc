//! The one actor-critic loop, on rows of features: act for some slots, appraise them, and take a few steps on them.

use mmfq_env::{Exploration, PolicyError, Stream, WeightPart, codec};
use mmfq_qnet::{
    Adam, AdaptedWeights, Agents, Deciders, LearningSchedule, Moment, RewardBaseline, TrainSettings, record,
};
use mmfq_simd::dispatch;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::networks::{Networks, Samples};
use crate::objective::{Objective, Softmax};
use crate::rollout::{Rollout, advantages, returns};
use crate::settings::{CriticKind, PolicyGradientSettings};

/// All that lasts from one episode to the next. Its fields are part of a checkpoint's format.
#[derive(Serialize, Deserialize)]
struct State {
    weights: Vec<f32>,
    slots: u64,
    adam: Adam,
    baseline: RewardBaseline,
    rng: Stream,
}

/// Policy gradients for many agents that share an actor. In each slot, call [`Self::act`] and [`Self::reward`]. When
/// that says so, or the episode ends, call [`Self::end_rollout`] and [`Self::update`].
pub struct PolicyGradient {
    networks: Networks,
    train: TrainSettings,
    settings: PolicyGradientSettings,
    schedule: LearningSchedule,
    agents: Agents,
    state: State,
    adapted: AdaptedWeights,
    is_frozen: bool,
    deciders: Deciders,
    rollout: Rollout,
    /// The last complete rollout.
    samples: Samples,
}

#[allow(clippy::missing_errors_doc, reason = "each fails if a network does, and says so where there is more")]
impl PolicyGradient {
    /// Learns `networks` under the keys on learning, and shuffles its samples with `rng`.
    pub fn new(
        networks: Networks,
        train: &TrainSettings,
        settings: &PolicyGradientSettings,
        schedule: LearningSchedule,
        agents: Agents,
        rng: Stream,
    ) -> Result<Self, PolicyError> {
        let weights = networks.weights().map_err(PolicyError::other)?;
        Ok(Self {
            networks,
            train: train.clone(),
            settings: settings.clone(),
            schedule,
            agents,
            state: State { weights, slots: 0, adam: Adam::default(), baseline: RewardBaseline::default(), rng },
            adapted: AdaptedWeights::default(),
            is_frozen: false,
            deciders: Deciders::default(),
            rollout: Rollout::default(),
            samples: Samples::default(),
        })
    }

    /// Keeps adaptation to some of the weights.
    pub fn with_adapted(self, adapted: AdaptedWeights) -> Self {
        Self { adapted, ..self }
    }

    /// The weights that adaptation changes.
    pub fn adapted(&self) -> &AdaptedWeights {
        &self.adapted
    }

    /// The actor's logits (agents, actions).
    pub fn logits(&self, rows: &[u32]) -> Result<Vec<f32>, PolicyError> {
        let agents: Vec<_> = (0..(rows.len() / self.networks.format.row_len()) as u32).collect();
        self.networks.logits(rows, &agents).map_err(PolicyError::other)
    }

    /// The logits are taken as they are, and the chance to reconsider is where its schedule stands.
    pub fn exploration(&self) -> Exploration {
        Exploration { temperature: 1.0, ..self.schedule.exploration(self.state.slots) }
    }

    /// Lets the agents that reconsider draw again, from π(a | o) ∝ exp(logit). `rows` holds every agent's features, and
    /// `actions` arrives holding their last actions' numbers.
    pub fn act(
        &mut self,
        rows: &[u32],
        moment: Moment,
        rng: &mut Stream,
        actions: &mut [u32],
    ) -> Result<(), PolicyError> {
        let Exploration { temperature, reconsider } = self.exploration();
        self.deciders.draw(self.agents.n_choosing, reconsider, rng);
        let logits = self.networks.logits(rows, &self.deciders.agents).map_err(PolicyError::other)?;
        let drawn = self.deciders.pick(&logits, self.networks.format.shape().n_actions, temperature);
        self.deciders.agents.iter().zip(drawn).for_each(|(&agent, action)| actions[agent as usize] = action);
        if !self.is_frozen {
            self.record(rows, moment, &logits, actions);
        }
        Ok(())
    }

    /// Begins a slot of the rollout. `logits` are those of the agents that drew.
    fn record(&mut self, rows: &[u32], moment: Moment, logits: &[f32], actions: &[u32]) {
        let (rollout, stride) = (&mut self.rollout, self.agents.recording_stride);
        // What was left of an episode that broke off, or of a slot that was never rewarded, cannot be learned from.
        if moment == Moment::First || rollout.rewards.len() != rollout.actions.len() {
            rollout.clear();
        }
        let (first, n_actions) = (rollout.actions.len(), self.networks.format.shape().n_actions);
        record(&mut rollout.rows, rows, self.networks.format.row_len(), stride);
        record(&mut rollout.actions, actions, 1, stride);
        rollout.log_probabilities.resize(rollout.actions.len(), None);
        let mut policy = Softmax::new(n_actions);
        let of_deciders = self.deciders.agents.iter().map(|&agent| agent as usize).zip(logits.chunks_exact(n_actions));
        dispatch!(simd => for (agent, logits) in of_deciders.filter(|(agent, _)| agent.is_multiple_of(stride)) {
            policy.set(simd, logits);
            let log_probability = policy.log_probability(logits[actions[agent] as usize]);
            rollout.log_probabilities[first + agent / stride] = Some(log_probability);
        });
    }

    /// Whether [`Self::reward`] needs the mean actions.
    pub fn needs_mean_actions(&self) -> bool {
        self.networks.critic_kind() == CriticKind::MeanField
    }

    /// Stores the rewards of the last actions, and says whether the rollout is long enough. `mean_actions` is (agents,
    /// actions): how much each agent's neighbours took each action in that slot.
    ///
    /// Fails if nobody has acted since the last rewards.
    pub fn reward(&mut self, rewards: &[f32], mean_actions: &[f32]) -> Result<bool, PolicyError> {
        if self.rollout.rewards.len() == self.rollout.actions.len() {
            return Err(
                "there is no action to learn from; call `act` before each `learn`, and neither once frozen".into()
            );
        }
        self.state.slots += 1;
        self.rollout.end_slot(rewards, mean_actions, self.agents.recording_stride);
        if self.train.centre_rewards {
            self.state.baseline.update(rewards);
        }
        Ok(self.rollout.n_slots as u64 >= self.train.update_every_slots)
    }

    /// Turns the slots since the last such call into samples. `next_rows` is what the last actions led to.
    pub fn end_rollout(&mut self, next_rows: &[u32]) -> Result<(), PolicyError> {
        record(&mut self.rollout.rows, next_rows, self.networks.format.row_len(), self.agents.recording_stride);
        let (reconsider, is_of_actions) = (self.exploration().reconsider, self.needs_mean_actions());
        let appraisal = &mut self.samples.appraisal;
        self.networks.appraise(&self.rollout, reconsider, appraisal).map_err(PolicyError::other)?;
        let (discount, lambda) = (self.train.discount as f32, self.settings.gae_lambda as f32);
        let returns = returns(&self.rollout, appraisal, self.state.baseline.mean, discount, lambda);
        // A critic that knows the action says itself what that was worth. Otherwise only the return can.
        let of_actions = if is_of_actions { &appraisal.predictions } else { &returns };
        self.samples.advantages = advantages(&self.rollout, of_actions, &appraisal.values);
        self.samples.returns = returns;
        std::mem::swap(&mut self.samples.rollout, &mut self.rollout);
        self.rollout.clear();
        Ok(())
    }

    /// Goes through the samples `train.epochs` times, in shuffled batches of equal size, with a step of Adam for each.
    ///
    /// Fails if learning diverged.
    pub fn update(&mut self) -> Result<(), PolicyError> {
        let n_samples = self.samples.returns.len();
        let n_batches = n_samples.div_ceil(self.train.batch_size);
        let mut batch_of: Vec<_> = (0..n_samples).map(|sample| sample % n_batches).collect();
        let steps_per_slot = (self.settings.epochs * n_batches) as f32 / self.samples.rollout.n_slots as f32;
        let averaging_steps = self.train.averaging_slots as f32 * steps_per_slot;
        let mut gradient = vec![0.0; self.state.weights.len()];
        for _ in 0..self.settings.epochs {
            // Dealing the samples out keeps each batch in the order in which they lie in memory.
            batch_of.shuffle(&mut self.state.rng);
            let mut batches = vec![Vec::new(); n_batches];
            batch_of.iter().enumerate().for_each(|(sample, &batch)| batches[batch].push(sample));
            for chosen in batches {
                self.find_gradient(&chosen, &mut gradient)?;
                if self.schedule.is_adapting {
                    self.adapted.restrict(&mut gradient);
                }
                if !self.state.adam.step(&mut self.state.weights, &gradient, self.schedule.rate, averaging_steps) {
                    return Err(self.schedule.diverged(self.state.slots, "a weight is no longer finite".into()));
                }
                self.networks.load(&self.state.weights).map_err(PolicyError::other)?;
            }
        }
        Ok(())
    }

    /// In place of [`Self::update`]: writes the gradient of both losses on all the samples.
    pub fn gradient(&self, gradient: &mut [f32]) -> Result<(), PolicyError> {
        self.find_gradient(&(0..self.samples.returns.len()).collect::<Vec<_>>(), gradient)
    }

    /// The networks share no weights and Adam scales each weight's step, so the two losses need no weighing.
    fn find_gradient(&self, chosen: &[usize], gradient: &mut [f32]) -> Result<(), PolicyError> {
        let objective =
            Objective { clip: self.settings.clip as f32, entropy_weight: self.settings.entropy_weight as f32 };
        gradient.fill(0.0);
        self.networks.add_actors_gradient(&self.samples, chosen, &objective, gradient).map_err(PolicyError::other)?;
        let loss = self.networks.add_critics_gradient(&self.samples, chosen, gradient).map_err(PolicyError::other)?;
        if loss.sqrt() < self.train.divergence_bound(self.agents.reward_scale) {
            return Ok(());
        }
        Err(self.schedule.diverged(self.state.slots, format!("the critic's error reached {:.1e}", loss.sqrt())))
    }

    /// Acts with the averaged weights from now on, and records nothing more.
    pub fn freeze(&mut self) {
        self.is_frozen = true;
        self.networks.load(self.averaged_weights()).expect("the average has the networks' size");
    }

    /// Whether it has been frozen.
    pub fn is_frozen(&self) -> bool {
        self.is_frozen
    }

    /// The weights that [`Self::freeze`] would use: the actor's, and then the critic's.
    pub fn averaged_weights(&self) -> &[f32] {
        self.state.adam.average().unwrap_or(&self.state.weights)
    }

    /// The named tensors in them.
    pub fn weight_parts(&self) -> Vec<WeightPart> {
        self.networks.weight_parts()
    }

    /// Goes on with other weights. Fails if their number is wrong.
    pub fn set_weights(&mut self, weights: &[f32]) -> Result<(), PolicyError> {
        if weights.len() != self.state.weights.len() {
            return Err(format!("got {} weights for networks of {}", weights.len(), self.state.weights.len()).into());
        }
        self.state.weights.copy_from_slice(weights);
        self.networks.load(weights).map_err(PolicyError::other)
    }

    /// All that [`Self::restore`] needs to go on bit for bit, between episodes. No rollout outlasts an episode.
    pub fn save(&self) -> Vec<u8> {
        codec::encode(&self.state)
    }

    /// Takes up what was saved under the same settings. Fails if it does not fit.
    pub fn restore(&mut self, saved: &[u8]) -> Result<(), PolicyError> {
        let state: State = codec::decode(saved)?;
        self.set_weights(&state.weights)?;
        self.state = state;
        Ok(())
    }
}
