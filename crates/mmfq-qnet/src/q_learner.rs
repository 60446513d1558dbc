//! Deep Q-learning with replay and a target network: `mfq`, `iql` and `cooperative`, which differ in their inputs.

use candle_core::Tensor;
use mmfq_env::{Action, Exploration, Footprint, Needs, Observation, Outcome, Policy, PolicyError, Scenario, Stream};
use serde::{Deserialize, Serialize};

use crate::boltzmann::Movers;
use crate::built_in::Pace;
use crate::centre::{Centre, divergence_bound};
use crate::network::Shape;
use crate::replay::Replay;
use crate::{
    Adam, Batch, BuiltIn, Differentiable, Encoder, LearnError, Learner, Network, Sharing, Sizes, Start, TrainSettings,
};
use crate::{Weights, codec};

/// A shared network draws so few samples that recording more pairs than this would only cost memory.
const MAX_RECORDED_PAIRS: usize = 2048;
/// Both networks, the gradient and Adam's three vectors, and the copies that saving or restoring a run makes.
const COPIES_OF_WEIGHTS: f64 = 18.0;
/// The replay, and its bytes in a checkpoint.
const COPIES_OF_REPLAY: f64 = 2.0;

/// All that changes as a [`QLearner`] learns, but for the networks.
#[derive(Clone, Serialize, Deserialize)]
struct Progress {
    slots: u64,
    adam: Adam,
    replay: Replay,
    centre: Centre,
    rng: Stream,
}

/// Every pair's Q-learning.
pub struct QLearner {
    train: TrainSettings,
    pace: Pace,
    divergence_bound: f32,
    online: Network,
    /// Taken from the online network when it is first needed.
    target: Option<Network>,
    gradient: Tensor,
    progress: Progress,
    is_frozen: bool,
    /// Only the first pair acts and is learned from.
    is_alone: bool,
    encoder: Encoder,
    movers: Movers,
    numbers: Vec<u32>,
    rewards: Vec<f32>,
    batch: Batch,
}

impl QLearner {
    /// A learner that draws its first weights and its samples from `rng`.
    ///
    /// # Errors
    ///
    /// If the weights do not fit.
    pub fn new(recipe: &BuiltIn, scenario: &Scenario, start: Start, mut rng: Stream) -> Result<Self, PolicyError> {
        let (train, sizes) = (recipe.train(), Sizes::of(scenario));
        let shape = Shape::new(train, sizes);
        let (n_sets, pair_stride) = sets_and_stride(train, sizes);
        if shape.inputs.is_cooperative {
            mmfq_env::within("swarm.pairs", sizes.pairs, 1..=crate::cooperative::MAX_PAIRS)?;
        }
        let online = match start {
            Start::Adapt(weights) => {
                let values = Network::from_weights(train, sizes, weights)
                    .map_err(PolicyError::other)?
                    .to_vec()
                    .map_err(PolicyError::other)?;
                Network::from_values(shape, if weights.sets == 1 { values.repeat(n_sets) } else { values })
                    .map_err(PolicyError::other)?
            }
            Start::Fresh | Start::Task { .. } => {
                Network::random(train, sizes, n_sets, &mut rng).map_err(PolicyError::other)?
            }
        };
        let (pace, replay) = (recipe.pace(start), Replay::new(shape.inputs.row_len(), pair_stride, train.replay_slots));
        Ok(Self {
            train: train.clone(),
            pace,
            divergence_bound: divergence_bound(scenario, train.discount),
            gradient: online.tensor().zeros_like().map_err(PolicyError::other)?,
            online,
            target: None,
            progress: Progress { slots: 0, adam: Adam::default(), replay, centre: Centre::default(), rng },
            is_frozen: false,
            is_alone: false,
            encoder: Encoder::new(shape.inputs, scenario),
            movers: Movers::default(),
            numbers: Vec::new(),
            rewards: Vec::new(),
            batch: Batch::default(),
        })
    }

    pub(crate) fn footprint(train: &TrainSettings, scenario: &Scenario) -> Footprint {
        let sizes = Sizes::of(scenario);
        let shape = Shape::new(train, sizes);
        let (n_sets, pair_stride) = sets_and_stride(train, sizes);
        let row_bytes = 4.0 * shape.inputs.row_len() as f64;
        let frame_bytes = sizes.pairs.div_ceil(pair_stride) as f64 * (row_bytes + 8.0) + 128.0;
        let sensed_power = shape.inputs.is_cooperative;
        (scenario.footprint(Needs { sensed_power, ..Needs::default() }))
            .with("swarm.pairs", Encoder::bytes(shape.inputs, scenario))
            .with("train.hidden_units", COPIES_OF_WEIGHTS * 4.0 * (n_sets * shape.len()) as f64)
            .with("train.replay_slots", COPIES_OF_REPLAY * (train.replay_slots + 1) as f64 * frame_bytes)
            .with("train.batch_size", (n_sets * train.batch_size) as f64 * (2.0 * row_bytes + 8.0))
    }

    /// Makes this the learner of the first pair alone, which leaves all other actions as it finds them.
    pub fn alone(mut self) -> Self {
        let inputs = self.online.inputs();
        (self.is_alone, self.progress.replay) =
            (true, Replay::new(inputs.row_len(), inputs.sizes.pairs, self.train.replay_slots));
        self
    }

    /// The network that acts.
    pub fn online(&self) -> &Network {
        &self.online
    }

    /// The network that gives the TD target, once there has been an update.
    pub fn target(&self) -> Option<&Network> {
        self.target.as_ref()
    }

    /// The batch of the last update.
    pub fn last_batch(&self) -> &Batch {
        &self.batch
    }

    fn diverged(&self, symptom: String) -> PolicyError {
        LearnError::Diverged { slot: self.pace.simulated(self.progress.slots), symptom, key: self.pace.rate_key }.into()
    }

    /// Draws a batch and fills `self.gradient`.
    fn find_gradient(&mut self) -> Result<(), PolicyError> {
        let Progress { replay, centre, rng, .. } = &mut self.progress;
        replay.sample(self.online.n_sets(), self.train.batch_size, centre.mean, rng, &mut self.batch);
        let target = match self.target.take() {
            Some(target) => target,
            None => self.online.deep_copy().map_err(PolicyError::other)?,
        };
        let error = self
            .online
            .td_gradient(self.target.insert(target), &self.batch, self.train.discount as f32, &self.gradient)
            .map_err(PolicyError::other)?
            .sqrt();
        if error < self.divergence_bound {
            Ok(())
        } else {
            Err(self.diverged(format!("the TD error reached {error:.1e}")))
        }
    }
}

/// The number of networks, and how many pairs there are for each one that replay records.
fn sets_and_stride(train: &TrainSettings, sizes: Sizes) -> (usize, usize) {
    match train.weights {
        Sharing::Shared => (1, sizes.pairs.div_ceil(MAX_RECORDED_PAIRS)),
        Sharing::PerPair => (sizes.pairs, 1),
    }
}

impl Policy for QLearner {
    fn exploration(&self) -> Option<Exploration> {
        Some(self.pace.exploration(self.progress.slots))
    }

    fn needs(&self) -> Needs {
        let is_cooperative = self.online.inputs().is_cooperative;
        Needs { sensed_power: is_cooperative, effect: is_cooperative && !self.is_frozen, true_state: false }
    }

    fn act(&mut self, seen: &Observation, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        if self.needs().sensed_power && seen.own_snr_db().is_empty() {
            return Err("`cooperative` senses power; reset the world with its `needs()`".into());
        }
        let Exploration { temperature, reconsider } = self.pace.exploration(self.progress.slots);
        let (inputs, rows) = (self.online.inputs(), self.encoder.encode(seen));
        self.movers.draw(if self.is_alone { 1 } else { seen.n_pairs() }, reconsider, rng);
        for (&pair, number) in self
            .movers
            .pairs
            .iter()
            .zip(self.online.choose(rows, &self.movers, temperature).map_err(PolicyError::other)?)
        {
            actions[pair as usize] = inputs.action(number);
        }
        if !self.is_frozen {
            if seen.slot() == 0 {
                self.progress.replay.break_off();
            }
            self.numbers.clear();
            self.numbers.extend(actions.iter().map(|&action| inputs.number(action)));
            self.progress.replay.push(rows, &self.numbers);
        }
        Ok(())
    }
}

impl Learner for QLearner {
    fn weight_parts(&self) -> Vec<crate::WeightPart> {
        self.online.shape.weight_parts()
    }

    fn learn(&mut self, outcome: &Outcome, next: &Observation) -> Result<(), PolicyError> {
        if self.remember(outcome, next)? {
            self.find_gradient()?;
            let averaging_steps = self.train.averaging_slots as f32 / self.train.update_every_slots as f32;
            if !self
                .online
                .adam_step(&mut self.progress.adam, &self.gradient, self.pace.rate, averaging_steps)
                .map_err(PolicyError::other)?
            {
                return Err(self.diverged("a weight is no longer finite".into()));
            }
        }
        Ok(())
    }

    fn freeze(&mut self) {
        self.is_frozen = true;
        if let Some(average) = self.progress.adam.average() {
            self.online.assign(average).expect("the average has the network's size");
        }
    }

    fn weights(&self) -> Result<Weights, PolicyError> {
        let values = self
            .progress
            .adam
            .average()
            .map_or_else(|| self.online.to_vec(), |average| Ok(average.to_vec()))
            .map_err(PolicyError::other)?;
        Ok(Weights { sizes: self.online.inputs().sizes, sets: self.online.n_sets(), values })
    }

    fn differentiable(&mut self) -> Option<&mut dyn Differentiable> {
        Some(self)
    }

    fn save(&self) -> Result<Vec<u8>, PolicyError> {
        Ok(codec::encode(&(
            self.online.to_vec().map_err(PolicyError::other)?,
            self.target.as_ref().map(Network::to_vec).transpose().map_err(PolicyError::other)?,
            &self.progress,
        )))
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), PolicyError> {
        let (online, target, progress): (Vec<f32>, Option<Vec<f32>>, Progress) = codec::decode(saved)?;
        self.online.assign(&online).map_err(PolicyError::other)?;
        self.target = target
            .map(|values| Network::from_values(self.online.shape, values))
            .transpose()
            .map_err(PolicyError::other)?;
        self.progress = progress;
        Ok(())
    }
}

impl Differentiable for QLearner {
    fn set_weights(&mut self, weights: &[f32]) -> Result<(), PolicyError> {
        Ok(self.online.assign(weights).map_err(PolicyError::other)?)
    }

    fn remember(&mut self, outcome: &Outcome, next: &Observation) -> Result<bool, PolicyError> {
        let progress = &mut self.progress;
        progress.slots += 1;
        self.rewards.clear();
        self.rewards.extend_from_slice(&outcome.reward);
        if let Some(effect) = outcome.effect.as_ref().filter(|_| self.online.inputs().is_cooperative) {
            self.rewards.iter_mut().zip(effect.iter()).for_each(|(reward, effect)| *reward += effect);
        }
        progress.replay.reward(&self.rewards);
        if next.is_last() {
            // The time limit is no end of the world: the last transition leads on to this observation.
            progress.replay.push(self.encoder.encode(next), &[]);
        }
        if self.train.centre_rewards {
            progress.centre.update(&self.rewards);
        }
        if progress.slots.is_multiple_of(self.train.target_sync_slots) {
            self.target = Some(self.online.deep_copy().map_err(PolicyError::other)?);
        }
        Ok(progress.slots.is_multiple_of(self.train.update_every_slots) && progress.replay.is_ready())
    }

    fn gradient(&mut self, gradient: &mut [f32]) -> Result<(), PolicyError> {
        self.find_gradient()?;
        gradient.copy_from_slice(
            &self.gradient.flatten_all().map_err(PolicyError::other)?.to_vec1().map_err(PolicyError::other)?,
        );
        Ok(())
    }
}
