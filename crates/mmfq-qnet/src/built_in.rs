//! The recipe that puts a Q-learner together from its keys: features × network × training reward.

use std::sync::Arc;

use mmfq_env::{
    Episode, Experience, Exploration, Footprint, LearnError, Learner, Needs, PolicyError, Purpose, Recipe, Scenario,
    SettingsError, Sizes, Start, Stream, WeightPart, Weights, stream,
};
use mmfq_keys::{Keys, fold_name, invalid};

use crate::baseline::reward_scale;
use crate::features::{Encode, Encoder, MAX_SENSING_PAIRS, Numbering, OwnEncoder, PackedFormat};
use crate::fused::{Fused, Layout};
use crate::networks::{Autograd, NetworkRecipe};
use crate::parts::{FeatureSource, Named, Parts};
use crate::q_function::{QFunction, RowFormat};
use crate::q_learner::QLearner;
use crate::q_learning::{Agents, QLearning};
use crate::schedule::LearningSchedule;
use crate::settings::{AdaptSettings, Algorithm, CHANNEL_WISE, FLAT, Memory, PAPER, Sharing, TrainSettings};
use crate::table::TableLearner;

/// A shared network draws so few samples that recording more pairs than this would only cost memory.
const MAX_RECORDED_PAIRS: usize = 2048;
/// Both networks, the gradient and Adam's three vectors, and the copies that saving or restoring a run makes.
const COPIES_OF_WEIGHTS: f64 = 18.0;
/// The replay, and its bytes in a checkpoint.
const COPIES_OF_REPLAY: f64 = 2.0;

/// What makes a learner's rows, and how they are read.
type Encoding = (Box<dyn Encode>, Arc<dyn RowFormat>);

/// Checked `[train]` and `[adapt]` settings, with the parts that they name.
#[derive(Clone)]
pub struct BuiltIn {
    train: TrainSettings,
    adapt: AdaptSettings,
    network: Named<NetworkRecipe>,
    features: Named<FeatureSource>,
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
    pub fn with_parts(mut train: TrainSettings, adapt: AdaptSettings, parts: &Parts) -> Result<Self, SettingsError> {
        train.network = fold_name(&train.network);
        train.features = fold_name(&train.features);
        train.check()?;
        adapt.check_ranges("adapt")?;
        Ok(Self { network: parts.network(&train.network)?, features: parts.features(&train.features)?, train, adapt })
    }

    /// An algorithm's defaults.
    pub fn defaults(algorithm: Algorithm) -> Self {
        let train = TrainSettings::defaults(algorithm, Sharing::default());
        let adapt = AdaptSettings::defaults(&train);
        Self::new(train, adapt).expect("the defaults are in range")
    }

    /// The `[train]` section.
    pub fn train(&self) -> &TrainSettings {
        &self.train
    }

    /// The `[adapt]` section.
    pub fn adapt(&self) -> &AdaptSettings {
        &self.adapt
    }

    /// The versions of the user's own network and features, if it has either.
    pub fn own_version(&self) -> Option<String> {
        let named = [(&self.train.network, &self.network.version), (&self.train.features, &self.features.version)];
        let versions: Vec<_> =
            named.iter().filter_map(|(name, version)| Some(format!("{name} {}", version.as_ref()?))).collect();
        (!versions.is_empty() && !self.is_table()).then(|| versions.join(", "))
    }

    pub(crate) fn is_table(&self) -> bool {
        self.train.algorithm == Algorithm::Pql
    }

    pub(crate) fn has_own_features(&self) -> bool {
        self.features.version.is_some()
    }

    /// Whether the fused ops cover its network. They are a fast path only: both ways learn the same function.
    pub fn is_fused(&self) -> bool {
        let train = &self.train;
        let is_built_in = self.network.version.is_none() && !self.has_own_features();
        let has_kernels = train.network == CHANNEL_WISE || (train.network == FLAT && train.features == PAPER);
        is_built_in && has_kernels && train.hidden_layers == 1 && train.memory == Memory::None
    }

    /// The tensors in a set of the weights of a table or a fused network.
    pub fn weight_parts(&self, sizes: Sizes) -> Vec<WeightPart> {
        if self.is_table() { TableLearner::parts_of(sizes) } else { Layout::new(&self.train, sizes).weight_parts() }
    }

    /// The same policy without the memory that learning needs: no replay, and no copies of a single set of weights.
    fn for_acting(&self, weights: &Weights) -> Self {
        let sharing = if weights.sets == 1 { Sharing::Shared } else { Sharing::PerPair };
        let train =
            TrainSettings { weights: sharing, replay_slots: 1, batch_size: 1, sequence_slots: 1, ..self.train.clone() };
        Self { train, ..self.clone() }
    }

    /// Every pair's learning: the number of networks, and the agents.
    fn all_pairs(&self, scenario: &Scenario) -> (usize, Agents) {
        let n_pairs = scenario.swarm.pairs;
        let (n_networks, recording_stride) = match self.train.weights {
            Sharing::Shared => (1, n_pairs.div_ceil(MAX_RECORDED_PAIRS)),
            Sharing::PerPair => (n_pairs, 1),
        };
        (n_networks, Agents { n_choosing: n_pairs, recording_stride, reward_scale: reward_scale(scenario) })
    }

    /// A network learner for every pair, which draws its first weights and its samples from `rng`.
    ///
    /// # Errors
    ///
    /// If the weights do not fit, or a part of the user's own fails.
    pub fn q_learner(&self, scenario: &Scenario, start: Start, rng: Stream) -> Result<QLearner, PolicyError> {
        let (n_networks, agents) = self.all_pairs(scenario);
        self.assemble(scenario, start, n_networks, agents, rng)
    }

    /// A fresh learner for the first pair alone, which leaves all other actions as it finds them.
    ///
    /// # Errors
    ///
    /// As [`Self::q_learner`].
    pub fn lone_learner(&self, scenario: &Scenario, rng: Stream) -> Result<QLearner, PolicyError> {
        let agents =
            Agents { n_choosing: 1, recording_stride: scenario.swarm.pairs, reward_scale: reward_scale(scenario) };
        self.assemble(scenario, Start::Fresh, 1, agents, rng)
    }

    fn assemble(
        &self,
        scenario: &Scenario,
        start: Start,
        n_networks: usize,
        agents: Agents,
        mut rng: Stream,
    ) -> Result<QLearner, PolicyError> {
        let (train, sizes) = (&self.train, Sizes::of(scenario));
        let (encoder, format) = self.encoder(scenario)?;
        train.check_room_for_sequences("episode.slots", scenario.episode.slots)?;
        if encoder.needs().sensed_power && sizes.pairs > MAX_SENSING_PAIRS {
            let problem = format!(
                "is {}, but `train.features` senses power, which costs pairs²; keep to {MAX_SENSING_PAIRS}",
                sizes.pairs
            );
            return Err(invalid("swarm.pairs", problem).into());
        }
        let trained = if let Start::Adapt(weights) = start { Some(weights) } else { None };
        // Trained weights replace the first ones, which therefore leave the learner's own stream untouched.
        let mut unused_rng = rng.clone();
        let first_rng = if trained.is_some() { &mut unused_rng } else { &mut rng };
        let (mut function, numbering): (Box<dyn QFunction>, _) = if self.is_fused() {
            let fused = Fused::new(Layout::new(train, sizes), n_networks, first_rng).map_err(PolicyError::other)?;
            (Box::new(fused), Numbering::padded(sizes.channels))
        } else {
            let general = Autograd::new(&self.network.part, format, train, n_networks, first_rng);
            (Box::new(general.map_err(PolicyError::other)?), Numbering::dense(sizes.channels))
        };
        if let Some(weights) = trained {
            load(&mut *function, weights)?;
        }
        let learning = QLearning::new(function, train, LearningSchedule::new(train, &self.adapt, start), agents, rng);
        Ok(QLearner::new(learning, encoder, numbering, train.training_reward, sizes))
    }

    fn encoder(&self, scenario: &Scenario) -> Result<Encoding, PolicyError> {
        Ok(match &self.features.part {
            FeatureSource::Packed => {
                let format = PackedFormat::new(&self.train, Sizes::of(scenario));
                (Box::new(Encoder::new(format, scenario)), Arc::new(format))
            }
            FeatureSource::Own(make) => {
                let encoder = OwnEncoder::new(make(scenario)?, Sizes::of(scenario));
                let shape = encoder.shape();
                (Box::new(encoder), Arc::new(shape))
            }
        })
    }

    /// Checks that weights learned with these settings can be used in a scenario.
    ///
    /// # Errors
    ///
    /// Names the key that stands in the way.
    pub fn check_fit(&self, weights: &Weights, wanted: Sizes) -> Result<(), LearnError> {
        const LEVELS: &str = "swarm.power_levels_db (length)";
        let trained = weights.sizes;
        let is_per_pair = weights.sets > 1 || self.is_table();
        let is_per_action = self.is_table() || self.train.network == FLAT;
        let gains_or_loses_levels = !self.has_own_features() && (trained.power_levels > 1) != (wanted.power_levels > 1);
        let sees_each_jammer = !self.is_table() && !self.has_own_features() && self.train.features == PAPER;
        let rules = [
            (is_per_pair, "swarm.pairs", trained.pairs, wanted.pairs, PER_PAIR),
            (is_per_action, "spectrum.channels", trained.channels, wanted.channels, PER_ACTION),
            (is_per_action, LEVELS, trained.power_levels, wanted.power_levels, PER_ACTION),
            (gains_or_loses_levels, LEVELS, trained.power_levels, wanted.power_levels, POWER),
            (sees_each_jammer, "jammers.count", trained.jammers, wanted.jammers, PER_JAMMER),
        ];
        match rules.into_iter().find(|&(matters, _, trained, wanted, _)| matters && trained != wanted) {
            Some((_, key, trained, wanted, reason)) => {
                Err(LearnError::Mismatch { key, trained: trained.to_string(), wanted: wanted.to_string(), reason })
            }
            None => Ok(()),
        }
    }

    fn footprint_of_networks(&self, scenario: &Scenario) -> Footprint {
        // A feature set that cannot be made says so itself once a learner is.
        let Ok((encoder, format)) = self.encoder(scenario) else { return scenario.footprint(Needs::default()) };
        let (train, n_pairs) = (&self.train, scenario.swarm.pairs);
        let (n_networks, agents) = self.all_pairs(scenario);
        let row_bytes = 4.0 * format.row_len() as f64;
        let frame_bytes = n_pairs.div_ceil(agents.recording_stride) as f64 * (row_bytes + 8.0) + 128.0;
        let (n_weights, of_passes) = match self.is_fused() {
            true => (Layout::new(train, Sizes::of(scenario)).len(), Footprint::default()),
            false => self.network.part.cost(format.shape(), train, n_pairs),
        };
        (scenario.footprint(encoder.needs()).and(of_passes))
            .with("swarm.pairs", n_pairs as f64 * (row_bytes + 8.0) + encoder.bytes_beside_rows())
            .with("train.hidden_units", COPIES_OF_WEIGHTS * 4.0 * n_networks as f64 * n_weights as f64)
            .with("train.replay_slots", COPIES_OF_REPLAY * (train.replay_slots + 1) as f64 * frame_bytes)
            .with("train.batch_size", n_networks as f64 * train.batch_size as f64 * (2.0 * row_bytes + 16.0))
    }
}

const PER_PAIR: &str = "each pair has weights of its own; keep the number, or train a network with shared weights";
const PER_ACTION: &str = "it has weights for each action; keep the number, or train a channel-wise network";
const POWER: &str =
    "power control adds inputs to the network, as does `swarm.may_idle`; train with it if it is to be used";
const PER_JAMMER: &str = "each jammer's distance is an input of the network; keep the number, or train again";

/// Gives a function trained weights. A single set goes to each of its networks.
fn load(function: &mut dyn QFunction, weights: &Weights) -> Result<(), PolicyError> {
    let n_networks = function.n_networks();
    let wanted = function.weights().map_err(PolicyError::other)?.len() / n_networks;
    let trained = weights.values.len() / weights.sets.max(1);
    if trained != wanted {
        return Err(PolicyError::Learn(LearnError::Mismatch {
            key: "train.network (number of weights)",
            trained: trained.to_string(),
            wanted: wanted.to_string(),
            reason: "its network or features depend on the scenario's sizes, or have changed; keep those",
        }));
    }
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
            return Ok(Box::new(TableLearner::new(&self.train, &self.adapt, scenario, start)?));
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
        let schedule = LearningSchedule::new(&self.train, &self.adapt, start);
        let Exploration { temperature, reconsider } = schedule.exploration(experience.slots);
        let mut standing = self.for_acting(weights);
        standing.train.temperature_end = temperature.into();
        standing.train.reconsider_end = reconsider.into();
        standing.adapt.anneal_slots = 0;
        let mut learner = standing.learner(scenario, Start::Adapt(weights), seed, Episode::evaluation(0))?;
        learner.freeze();
        Ok(learner)
    }

    fn footprint(&self, scenario: &Scenario) -> Footprint {
        let learner =
            if self.is_table() { TableLearner::footprint(scenario) } else { self.footprint_of_networks(scenario) };
        // A run keeps each episode's metrics, and writes them into several files.
        learner.with("train.episodes", 2e5 + 400.0 * self.train.episodes as f64)
    }

    fn frozen_footprint(&self, scenario: &Scenario, weights: &Weights) -> Footprint {
        self.for_acting(weights).footprint(scenario)
    }
}
