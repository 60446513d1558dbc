//! The recipe that puts a Q-learner together from its keys: features × network × training reward.

use mmfq_env::{
    Episode, Experience, Exploration, Footprint, LearnError, Learner, Needs, PolicyError, Purpose, Recipe, Scenario,
    SettingsError, Sizes, Start, Stream, WeightPart, Weights, stream,
};
use mmfq_keys::{Keys, invalid};

use crate::adapted::AdaptedWeights;
use crate::algorithm::Algorithm;
use crate::architecture::{Architecture, check_set_len, recording_stride};
use crate::baseline::reward_scale;
use crate::features::Numbering;
use crate::fused::{Fused, Layout};
use crate::networks::Autograd;
use crate::parts::Parts;
use crate::q_function::QFunction;
use crate::q_learner::QLearner;
use crate::q_learning::{Agents, QLearning};
use crate::schedule::LearningSchedule;
use crate::settings::{AdaptSettings, Mixer, Sharing, TrainSettings};
use crate::table::TableLearner;

/// Both networks, the gradient and Adam's three vectors, and the copies that saving or restoring a run makes.
const COPIES_OF_WEIGHTS: f64 = 18.0;
/// The replay, and its bytes in a checkpoint.
const COPIES_OF_REPLAY: f64 = 2.0;

/// Checked `[train]` and `[adapt]` settings, with the parts that they name.
#[derive(Clone)]
pub struct BuiltIn {
    architecture: Architecture,
    adapt: AdaptSettings,
}

impl BuiltIn {
    /// Checks settings that name only built-in parts.
    ///
    /// # Errors
    ///
    /// Names the first key whose value cannot be used.
    pub fn new(train: TrainSettings, adapt: AdaptSettings) -> Result<Self, SettingsError> {
        Self::with_parts(train, adapt, &Parts::default())
    }

    /// Checks settings that may name parts of your own.
    ///
    /// # Errors
    ///
    /// As [`Self::new`].
    pub fn with_parts(train: TrainSettings, adapt: AdaptSettings, parts: &Parts) -> Result<Self, SettingsError> {
        if train.algorithm.is_actor_critic() {
            let problem = format!("is `{}`, which is no Q-learner; `mmfq-actor-critic` has it", train.algorithm);
            return Err(invalid("train.algorithm", problem));
        }
        let architecture = Architecture::new(train, parts)?;
        adapt.check_ranges("adapt")?;
        Ok(Self { architecture, adapt })
    }

    /// An algorithm's defaults.
    ///
    /// # Panics
    ///
    /// If it is an actor-critic.
    pub fn defaults(algorithm: Algorithm) -> Self {
        let train = TrainSettings::defaults(algorithm, Sharing::default());
        let adapt = AdaptSettings::defaults(&train);
        Self::new(train, adapt).expect("a Q-learner's defaults are in range")
    }

    /// The `[train]` section.
    pub fn train(&self) -> &TrainSettings {
        self.architecture.train()
    }

    /// Its features and its network.
    pub fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    /// The `[adapt]` section.
    pub fn adapt(&self) -> &AdaptSettings {
        &self.adapt
    }

    pub(crate) fn is_table(&self) -> bool {
        self.architecture.is_table()
    }

    /// Whether the fused ops cover its network. They are a fast path only: both ways learn the same function.
    pub fn is_fused(&self) -> bool {
        self.architecture.is_fused()
    }

    /// The tensors in a set of the weights of a table or a fused network.
    pub fn weight_parts(&self, sizes: Sizes) -> Vec<WeightPart> {
        if self.is_table() { TableLearner::parts_of(sizes) } else { Layout::new(self.train(), sizes).weight_parts() }
    }

    /// The same policy without the memory that learning needs: no replay, and no copies of a single set of weights.
    fn for_acting(&self, weights: &Weights) -> Self {
        let mut acting = self.clone();
        let train = &mut acting.architecture.train;
        train.weights = if weights.sets == 1 { Sharing::Shared } else { Sharing::PerPair };
        train.replay_slots = 1;
        train.batch_size = 1;
        train.sequence_slots = 1;
        acting
    }

    /// Every pair's learning: the number of networks, and the agents.
    fn all_pairs(&self, scenario: &Scenario) -> (usize, Agents) {
        let n_pairs = scenario.swarm.pairs;
        let (n_networks, recording_stride) = match self.train().weights {
            Sharing::Shared => (1, recording_stride(n_pairs)),
            Sharing::PerPair => (n_pairs, 1),
        };
        (n_networks, Agents { n_choosing: n_pairs, recording_stride, reward_scale: reward_scale(scenario) })
    }

    /// A network learner for every pair, which draws its first weights and its samples from `rng`.
    ///
    /// # Errors
    ///
    /// If the weights do not fit, or a part of the user's own fails.
    pub fn q_learner(&self, scenario: &Scenario, start: Start, mut rng: Stream) -> Result<QLearner, PolicyError> {
        let (n_networks, agents) = self.all_pairs(scenario);
        let (train, sizes) = (self.train(), Sizes::of(scenario));
        let perception = self.architecture.perception(scenario)?;
        train.check_room_for_sequences("episode.slots", scenario.episode.slots)?;
        let trained = if let Start::Adapt(weights) = start { Some(weights) } else { None };
        // Trained weights replace the first ones, which therefore leave the learner's own stream untouched.
        let mut unused_rng = rng.clone();
        let first_rng = if trained.is_some() { &mut unused_rng } else { &mut rng };
        let (mut function, numbering): (Box<dyn QFunction>, _) = if self.is_fused() {
            let fused = Fused::new(Layout::new(train, sizes), n_networks, first_rng).map_err(PolicyError::other)?;
            (Box::new(fused), Numbering::padded(sizes.channels))
        } else {
            let format = perception.format().clone();
            let general = Autograd::new(self.architecture.network(), format, train, n_networks, first_rng);
            (Box::new(general.map_err(PolicyError::other)?), Numbering::dense(sizes.channels))
        };
        if let Some(weights) = trained {
            load(&mut *function, weights)?;
        }
        let set_len = function.weights().map_err(PolicyError::other)?.len() / n_networks;
        let adapted = AdaptedWeights::named(&self.adapt.only, &function.weight_parts(), set_len)?;
        let learning = QLearning::new(function, train, LearningSchedule::new(train, &self.adapt, start), agents, rng);
        Ok(QLearner::new(learning.with_adapted(adapted), perception, numbering, sizes))
    }

    /// Checks that weights learned with these settings can be used in a scenario.
    ///
    /// # Errors
    ///
    /// Names the key that stands in the way.
    pub fn check_fit(&self, weights: &Weights, wanted: Sizes) -> Result<(), LearnError> {
        self.architecture.check_fit(weights, wanted)
    }

    fn footprint_of_networks(&self, scenario: &Scenario) -> Footprint {
        // A feature set that cannot be made says so itself once a learner is.
        let Ok(perception) = self.architecture.perception(scenario) else {
            return scenario.footprint(Needs::default());
        };
        let (train, format, n_pairs) = (self.train(), perception.format(), scenario.swarm.pairs);
        let (n_networks, agents) = self.all_pairs(scenario);
        let n_recorded = n_pairs.div_ceil(agents.recording_stride);
        let team_size = if train.mixer == Mixer::None { 1 } else { n_recorded };
        let row_bytes = 4.0 * format.row_len() as f64;
        let frame_bytes = n_recorded as f64 * (row_bytes + 8.0) + 128.0;
        let (n_weights, of_passes) = match self.is_fused() {
            true => (Layout::new(train, Sizes::of(scenario)).len(), Footprint::default()),
            false => self.architecture.network().cost(format.shape(), train, n_pairs, team_size),
        };
        let n_transitions = (n_networks * team_size) as f64 * train.batch_size as f64;
        (perception.footprint(scenario).and(of_passes))
            .with("train.hidden_units", COPIES_OF_WEIGHTS * 4.0 * n_networks as f64 * n_weights as f64)
            .with("train.replay_slots", COPIES_OF_REPLAY * (train.replay_slots + 1) as f64 * frame_bytes)
            .with("train.batch_size", n_transitions * (2.0 * row_bytes + 16.0))
    }
}

/// Gives a function trained weights. A single set goes to each of its networks.
fn load(function: &mut dyn QFunction, weights: &Weights) -> Result<(), PolicyError> {
    let n_networks = function.n_networks();
    check_set_len(weights, function.weights().map_err(PolicyError::other)?.len() / n_networks)?;
    let copies = if weights.sets == 1 { n_networks } else { 1 };
    function.set_weights(&weights.values.repeat(copies)).map_err(PolicyError::other)
}

impl Recipe for BuiltIn {
    fn learner(
        &self,
        scenario: &Scenario,
        start: Start,
        seed: u64,
        first: Episode,
    ) -> Result<Box<dyn Learner>, PolicyError> {
        if let Start::Adapt(weights) = start {
            self.check_fit(weights, Sizes::of(scenario))?;
        }
        self.footprint(scenario).check("the learner")?;
        if self.is_table() {
            return Ok(Box::new(TableLearner::new(self.train(), &self.adapt, scenario, start)?));
        }
        Ok(Box::new(self.q_learner(scenario, start, stream(seed, Purpose::Learner, first))?))
    }

    fn frozen(
        &self,
        scenario: &Scenario,
        weights: &Weights,
        experience: Experience,
        seed: u64,
    ) -> Result<Box<dyn Learner>, PolicyError> {
        let start = if experience.is_adapted { Start::Adapt(weights) } else { Start::Fresh };
        let schedule = LearningSchedule::new(self.train(), &self.adapt, start);
        let Exploration { temperature, reconsider } = schedule.exploration(experience.slots);
        let mut standing = self.for_acting(weights);
        standing.architecture.train.temperature_end = temperature.into();
        standing.architecture.train.reconsider_end = reconsider.into();
        standing.adapt.anneal_slots = 0;
        let mut learner = standing.learner(scenario, Start::Adapt(weights), seed, Episode::evaluation(0))?;
        learner.freeze();
        Ok(learner)
    }

    fn footprint(&self, scenario: &Scenario) -> Footprint {
        let learner =
            if self.is_table() { TableLearner::footprint(scenario) } else { self.footprint_of_networks(scenario) };
        learner.with("train.episodes", Footprint::of_history(self.train().episodes))
    }

    fn frozen_footprint(&self, scenario: &Scenario, weights: &Weights) -> Footprint {
        self.for_acting(weights).footprint(scenario)
    }
}
