//! The recipe that puts an actor-critic together from its keys: features × network × critic × training reward.

use mmfq_env::{
    Episode, Experience, Footprint, Learner, Needs, PolicyError, Purpose, Recipe, Scenario, SettingsError, Sizes,
    Start, Stream, Weights, stream,
};
use mmfq_keys::{IdleKeys, Keys, Layers, Schema, invalid};
use mmfq_qnet::{
    AdaptSettings, AdaptedWeights, Agents, Algorithm, Architecture, LearningSchedule, Memory, Mixer, Parts, Sharing,
    TrainSettings, check_set_len, recording_stride, reward_scale,
};

use crate::critic::Critic;
use crate::learner::ActorCriticLearner;
use crate::networks::Networks;
use crate::policy_gradient::PolicyGradient;
use crate::settings::{CriticKind, PolicyGradientSettings};

/// The weights in the variables and beside them, the gradient, Adam's three vectors, and the copies of a checkpoint.
const COPIES_OF_WEIGHTS: f64 = 18.0;
/// The rollout under way and the last one, each in a vector that may have twice the room it needs.
const COPIES_OF_ROLLOUT: f64 = 4.0;

/// Checked `[train]` and `[adapt]` settings of an actor-critic, with the parts that they name.
#[derive(Clone)]
pub struct ActorCritic {
    architecture: Architecture,
    settings: PolicyGradientSettings,
    adapt: AdaptSettings,
}

impl ActorCritic {
    /// Checks the settings. Of `train` it uses the keys on the features, the network, the reward and Adam's steps.
    ///
    /// # Errors
    ///
    /// Names the first key whose value cannot be used.
    pub fn new(
        train: TrainSettings,
        settings: PolicyGradientSettings,
        adapt: AdaptSettings,
        parts: &Parts,
    ) -> Result<Self, SettingsError> {
        let of_q_learners = [
            ("train.weights", train.weights != Sharing::Shared),
            ("train.memory", train.memory != Memory::None),
            ("train.mixer", train.mixer != Mixer::None),
        ];
        if let Some((key, _)) = of_q_learners.into_iter().find(|&(_, is_set)| is_set) {
            return Err(invalid(key, "is for the Q-learners; leave it at its default"));
        }
        settings.check_ranges("train")?;
        adapt.check_ranges("adapt")?;
        Ok(Self { architecture: Architecture::new(train, parts)?, settings, adapt })
    }

    /// The defaults of `ippo`, `mappo` or `mfac`.
    ///
    /// # Panics
    ///
    /// If the algorithm is a Q-learner.
    pub fn defaults(algorithm: Algorithm) -> Self {
        assert!(algorithm.is_actor_critic(), "`{algorithm}` is no actor-critic");
        Self::resolve(algorithm, &Layers::default(), &Parts::default()).expect("the defaults are in range")
    }

    /// An algorithm with the given keys. Those that it has no use for are left out, so that one file serves any learner.
    ///
    /// # Errors
    ///
    /// Names the key that cannot be used.
    pub fn resolve(algorithm: Algorithm, given: &Layers, parts: &Parts) -> Result<Self, SettingsError> {
        let unused = Self::keys_of_q_learners();
        let given = given.filter(|entry| entry.key != "train.algorithm" && !unused.contains(&entry.key));
        let train = given.resolve("train", &TrainSettings::defaults(algorithm, Sharing::Shared))?;
        let settings = given.resolve("train", &PolicyGradientSettings::defaults(algorithm))?;
        let adapt = given.resolve("adapt", &AdaptSettings::defaults(&train))?;
        Self::new(train, settings, adapt, parts).map_err(|error| given.blame(error))
    }

    fn keys_of_q_learners() -> IdleKeys {
        let mut idle = IdleKeys::default();
        idle.when(true, ["train.memory", "train.sequence_slots"], "an actor-critic has no memory; choose `drqn`");
        idle.when(true, ["train.weights"], "all pairs share an actor-critic's networks; choose a Q-learner");
        let keys = Schema::of::<TrainSettings>().keys().into_iter().map(|(name, _)| format!("train.{name}"));
        let keys = keys.filter(|key| !PolicyGradientSettings::SHARED_KEYS.contains(&&**key));
        let reason = "it is for the Q-learners; an actor-critic learns from its last `train.update_every_slots`, and \
                      explores by `train.entropy_weight`";
        idle.when(true, keys, reason);
        idle.all_but("adapt", &["adapt.learning_rate", "adapt.only"], reason);
        idle
    }

    /// The keys under `train.` and `adapt.` that have no effect on it.
    pub fn idle_keys(&self) -> IdleKeys {
        let mut idle = Self::keys_of_q_learners().and(self.architecture.idle_keys());
        idle.when(self.architecture.train().discount == 0.0, ["train.gae_lambda"], "`train.discount` is 0");
        let TrainSettings { reconsider_start, reconsider_end, anneal_slots, .. } = *self.architecture.train();
        idle.when(
            anneal_slots == 0,
            ["train.reconsider_start"],
            "`train.anneal_slots` is 0; set `train.reconsider_end`",
        );
        idle.when(
            reconsider_start == reconsider_end,
            ["train.anneal_slots"],
            "the chance to reconsider stays as it is",
        );
        idle
    }

    /// The keys that only learning from scratch uses.
    pub fn idle_in_adaptation() -> IdleKeys {
        let mut idle = IdleKeys::default();
        let reason = |instead: &str| format!("it is for learning from scratch; in adaptation set `{instead}`");
        idle.when(true, ["train.learning_rate"], &reason("adapt.learning_rate"));
        idle.when(true, ["train.reconsider_start", "train.anneal_slots"], &reason("train.reconsider_end"));
        idle.for_another_command()
    }

    /// Its features and its actor, with the keys of `[train]` that it shares with the Q-learners.
    pub fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    /// Its own keys of `[train]`.
    pub fn settings(&self) -> &PolicyGradientSettings {
        &self.settings
    }

    /// The `[adapt]` section.
    pub fn adapt(&self) -> &AdaptSettings {
        &self.adapt
    }

    fn assemble(
        &self,
        scenario: &Scenario,
        trained: Option<&Weights>,
        schedule: LearningSchedule,
        mut rng: Stream,
    ) -> Result<Box<dyn Learner>, PolicyError> {
        let (train, sizes) = (self.architecture.train(), Sizes::of(scenario));
        trained.map_or(Ok(()), |weights| self.architecture.check_fit(weights, sizes))?;
        let perception = self.architecture.perception(scenario)?;
        let format = perception.format().clone();
        let networks = Networks::new(self.architecture.network(), self.settings.critic, format, train, &mut rng);
        let agents = Agents {
            n_choosing: sizes.pairs,
            recording_stride: recording_stride(sizes.pairs),
            reward_scale: reward_scale(scenario),
        };
        let networks = networks.map_err(PolicyError::other)?;
        let mut learning = PolicyGradient::new(networks, train, &self.settings, schedule, agents, rng)?;
        if let Some(weights) = trained {
            check_set_len(weights, learning.averaged_weights().len())?;
            learning.set_weights(&weights.values)?;
        }
        let adapted =
            AdaptedWeights::named(&self.adapt.only, &learning.weight_parts(), learning.averaged_weights().len())?;
        Ok(Box::new(ActorCriticLearner { learning: learning.with_adapted(adapted), perception, sizes }))
    }

    /// The memory of a learner whose rollouts have some slots.
    fn footprint_with(&self, scenario: &Scenario, rollout_slots: u64) -> Footprint {
        // A feature set that cannot be made says so itself once a learner is.
        let Ok(perception) = self.architecture.perception(scenario) else {
            return scenario.footprint(Needs::default());
        };
        let (train, network, n_pairs) = (self.architecture.train(), self.architecture.network(), scenario.swarm.pairs);
        let shape = perception.format().shape();
        let n_recorded = n_pairs.div_ceil(recording_stride(n_pairs));
        let (n_actor_weights, of_passes) = network.cost(shape, train, n_pairs, n_recorded);
        let n_critic_inputs = Critic::n_inputs(self.settings.critic, network.summary(), shape);
        let n_weights =
            n_actor_weights + (2 * n_critic_inputs + train.hidden_layers * train.hidden_units) * train.hidden_units;
        let n_mean_actions = if self.settings.critic == CriticKind::MeanField { shape.n_actions } else { 0 };
        let sample_bytes = 4.0 * (perception.format().row_len() + n_critic_inputs + n_mean_actions + 8) as f64;
        let n_slots = rollout_slots.min(scenario.episode.slots as u64) + 1;
        (perception.footprint(scenario).and(of_passes))
            .with("swarm.pairs", 4.0 * (n_pairs * (shape.n_actions + n_mean_actions)) as f64)
            .with("train.hidden_units", COPIES_OF_WEIGHTS * 4.0 * n_weights as f64)
            .with("train.update_every_slots", COPIES_OF_ROLLOUT * n_slots as f64 * n_recorded as f64 * sample_bytes)
            .with("train.episodes", Footprint::of_history(train.episodes))
    }
}

impl Recipe for ActorCritic {
    fn learner(
        &self,
        scenario: &Scenario,
        start: Start,
        seed: u64,
        first: Episode,
    ) -> Result<Box<dyn Learner>, PolicyError> {
        self.footprint(scenario).check("the learner")?;
        let trained = if let Start::Adapt(weights) = start { Some(weights) } else { None };
        let schedule = LearningSchedule::new(self.architecture.train(), &self.adapt, start);
        self.assemble(scenario, trained, schedule, stream(seed, Purpose::Learner, first))
    }

    fn frozen(
        &self,
        scenario: &Scenario,
        weights: &Weights,
        experience: Experience,
        seed: u64,
    ) -> Result<Box<dyn Learner>, PolicyError> {
        self.frozen_footprint(scenario, weights).check("the learner")?;
        let start = if experience.is_adapted { Start::Adapt(weights) } else { Start::Fresh };
        let schedule = LearningSchedule::new(self.architecture.train(), &self.adapt, start).after(experience.slots);
        let mut learner =
            self.assemble(scenario, Some(weights), schedule, stream(seed, Purpose::Learner, Episode::evaluation(0)))?;
        learner.freeze();
        Ok(learner)
    }

    fn footprint(&self, scenario: &Scenario) -> Footprint {
        self.footprint_with(scenario, self.architecture.train().update_every_slots)
    }

    fn frozen_footprint(&self, scenario: &Scenario, _: &Weights) -> Footprint {
        self.footprint_with(scenario, 0)
    }
}
