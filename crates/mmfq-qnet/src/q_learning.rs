//! Deep Q-learning with replay, a target network, inertia and Boltzmann choice, on rows of features.

use mmfq_env::{Exploration, PolicyError, Stream, codec};
use serde::{Deserialize, Serialize};

use crate::adam::Adam;
use crate::adapted::AdaptedWeights;
use crate::baseline::RewardBaseline;
use crate::boltzmann::Deciders;
use crate::q_function::{Moment, QFunction};
use crate::replay::{Batch, Replay};
use crate::schedule::LearningSchedule;
use crate::settings::{Mixer, TrainSettings};

/// The agents that learn.
#[derive(Clone, Copy, Debug)]
pub struct Agents {
    /// How many of them choose; any others keep what they are given.
    pub n_choosing: usize,
    /// Replay records one agent in this many.
    pub recording_stride: usize,
    /// A size that no reward passes by much, by which divergence is known.
    pub reward_scale: f64,
}

/// All that changes as the agents learn, but for the networks. Its fields are part of a checkpoint's format.
#[derive(Clone, Serialize, Deserialize)]
struct State {
    slots: u64,
    adam: Adam,
    replay: Replay,
    baseline: RewardBaseline,
    rng: Stream,
}

/// Q-learning for many agents at once. In each slot, call [`Self::act`] and then [`Self::learn`].
pub struct QLearning {
    function: Box<dyn QFunction>,
    train: TrainSettings,
    schedule: LearningSchedule,
    agents: Agents,
    state: State,
    adapted: AdaptedWeights,
    is_frozen: bool,
    /// Whether the next slot is to be the first of an empty replay.
    is_to_forget: bool,
    deciders: Deciders,
    batch: Batch,
}

impl QLearning {
    /// Learns `function` under the keys of `train` on learning, and draws its samples from `rng`.
    pub fn new(
        function: Box<dyn QFunction>,
        train: &TrainSettings,
        schedule: LearningSchedule,
        agents: Agents,
        rng: Stream,
    ) -> Self {
        let replay = Replay::new(function.row_len(), agents.recording_stride, train.replay_slots);
        let state = State { slots: 0, adam: Adam::default(), replay, baseline: RewardBaseline::default(), rng };
        Self {
            function,
            train: train.clone(),
            schedule,
            agents,
            state,
            adapted: AdaptedWeights::default(),
            is_frozen: false,
            is_to_forget: false,
            deciders: Deciders::default(),
            batch: Batch::default(),
        }
    }

    /// Keeps adaptation to some of the weights.
    pub fn with_adapted(self, adapted: AdaptedWeights) -> Self {
        Self { adapted, ..self }
    }

    /// The weights that adaptation changes.
    pub fn adapted(&self) -> &AdaptedWeights {
        &self.adapted
    }

    /// Learns from later slots alone, against a target network that is taken afresh. Until there is such a slot, the
    /// earlier ones still serve.
    ///
    /// # Errors
    ///
    /// If the function fails.
    pub fn forget(&mut self) -> Result<(), PolicyError> {
        self.is_to_forget = true;
        self.function.set_target_weights(None).map_err(PolicyError::other)
    }

    /// Lets the agents that reconsider choose again, with π(a) ∝ exp(Q(o, a) / temperature). `rows` holds every agent's
    /// features, and `actions` arrives holding their last actions' numbers.
    ///
    /// # Errors
    ///
    /// If the function fails.
    pub fn act(
        &mut self,
        rows: &[u32],
        moment: Moment,
        rng: &mut Stream,
        actions: &mut [u32],
    ) -> Result<(), PolicyError> {
        let Exploration { temperature, reconsider } = self.exploration();
        self.function.observe(rows, moment).map_err(PolicyError::other)?;
        self.deciders.draw(self.agents.n_choosing, reconsider, rng);
        let chosen = self.function.choose(rows, &self.deciders, temperature).map_err(PolicyError::other)?;
        for (&agent, action) in self.deciders.agents.iter().zip(chosen) {
            actions[agent as usize] = action;
        }
        if !self.is_frozen {
            if std::mem::take(&mut self.is_to_forget) {
                self.state.replay.clear();
            }
            if moment == Moment::First {
                self.state.replay.break_off();
            }
            self.state.replay.push(rows, actions);
        }
        Ok(())
    }

    /// Learns from the rewards of the last actions. If the episode's time is up, `last_rows` holds what followed.
    ///
    /// # Errors
    ///
    /// If learning diverged.
    pub fn learn(&mut self, rewards: &[f32], last_rows: Option<&[u32]>) -> Result<(), PolicyError> {
        if !self.remember(rewards, last_rows)? {
            return Ok(());
        }
        self.find_gradient()?;
        let is_finite = self.step().map_err(PolicyError::other)?;
        if is_finite { Ok(()) } else { Err(self.diverged("a weight is no longer finite".into())) }
    }

    /// [`crate::Adam::step`] against the gradient that was last found.
    fn step(&mut self) -> candle_core::Result<bool> {
        let (adam, rate) = (&mut self.state.adam, self.schedule.rate);
        let averaging_steps = self.train.averaging_slots as f32 / self.train.update_every_slots as f32;
        if !self.schedule.is_adapting || self.adapted.are_all() {
            return self.function.adam_step(adam, rate, averaging_steps);
        }
        let (mut weights, mut gradient) = (self.function.weights()?, self.function.gradient()?);
        self.adapted.restrict(&mut gradient);
        let is_finite = adam.step(&mut weights, &gradient, rate, averaging_steps);
        self.function.set_weights(&weights).map(|()| is_finite)
    }

    /// The first half of [`Self::learn`]: stores the slot, and says whether an update is due.
    ///
    /// # Errors
    ///
    /// If the function fails.
    pub fn remember(&mut self, rewards: &[f32], last_rows: Option<&[u32]>) -> Result<bool, PolicyError> {
        let state = &mut self.state;
        state.slots += 1;
        state.replay.reward(rewards);
        if let Some(rows) = last_rows {
            // The time limit is no end of the world: the last transition leads on to these rows.
            state.replay.push(rows, &[]);
        }
        if self.train.centre_rewards {
            state.baseline.update(rewards);
        }
        if state.slots.is_multiple_of(self.train.target_sync_slots) {
            let online = self.function.weights().map_err(PolicyError::other)?;
            self.function.set_target_weights(Some(online)).map_err(PolicyError::other)?;
        }
        Ok(state.slots.is_multiple_of(self.train.update_every_slots) && state.replay.is_ready())
    }

    /// Draws a batch, and has the function find its gradient on it.
    ///
    /// # Errors
    ///
    /// If learning diverged.
    pub fn find_gradient(&mut self) -> Result<(), PolicyError> {
        let State { replay, baseline, rng, .. } = &mut self.state;
        let (n_networks, slots) = (self.function.n_networks(), self.function.sequence_slots());
        let n_sequences = self.train.batch_size.div_ceil(slots);
        match self.train.mixer {
            Mixer::None => replay.sample(n_networks, n_sequences, slots, rng, &mut self.batch),
            Mixer::Mean | Mixer::Monotonic => replay.sample_teams(n_sequences, slots, rng, &mut self.batch),
        }
        self.batch.rewards.iter_mut().for_each(|reward| *reward -= baseline.mean);
        let loss = self.function.find_gradient(&self.batch, self.train.discount as f32).map_err(PolicyError::other)?;
        let td_error = loss.sqrt();
        if td_error < self.train.divergence_bound(self.agents.reward_scale) {
            return Ok(());
        }
        Err(self.diverged(format!("the TD error reached {td_error:.1e}")))
    }

    fn diverged(&self, symptom: String) -> PolicyError {
        self.schedule.diverged(self.state.slots, symptom)
    }

    /// Where the schedule stands.
    pub fn exploration(&self) -> Exploration {
        self.schedule.exploration(self.state.slots)
    }

    /// Acts with the averaged weights from now on, and records nothing more.
    pub fn freeze(&mut self) {
        self.is_frozen = true;
        if let Some(average) = self.state.adam.average() {
            self.function.set_weights(average).expect("the average has the network's size");
        }
    }

    /// Whether it has been frozen.
    pub fn is_frozen(&self) -> bool {
        self.is_frozen
    }

    /// The weights that [`Self::freeze`] would use.
    ///
    /// # Errors
    ///
    /// If the function fails.
    pub fn averaged_weights(&self) -> Result<Vec<f32>, PolicyError> {
        let average = self.state.adam.average().map(<[f32]>::to_vec);
        average.map_or_else(|| self.function.weights().map_err(PolicyError::other), Ok)
    }

    /// The function that is being learned.
    pub fn function(&self) -> &dyn QFunction {
        &*self.function
    }

    /// The same, to change.
    pub fn function_mut(&mut self) -> &mut dyn QFunction {
        &mut *self.function
    }

    /// The batch of the last update.
    pub fn last_batch(&self) -> &Batch {
        &self.batch
    }

    /// All that [`Self::restore`] needs to go on bit for bit, between episodes.
    ///
    /// # Errors
    ///
    /// If the function fails.
    pub fn save(&self) -> Result<Vec<u8>, PolicyError> {
        let online = self.function.weights().map_err(PolicyError::other)?;
        let target = self.function.target_weights().map_err(PolicyError::other)?;
        Ok(codec::encode(&(online, target, &self.state)))
    }

    /// Takes up what was saved under the same settings.
    ///
    /// # Errors
    ///
    /// If it does not fit.
    pub fn restore(&mut self, saved: &[u8]) -> Result<(), PolicyError> {
        let (online, target, state): (Vec<f32>, _, _) = codec::decode(saved)?;
        self.function.set_weights(&online).map_err(PolicyError::other)?;
        self.function.set_target_weights(target).map_err(PolicyError::other)?;
        self.state = state;
        Ok(())
    }
}
