//! The recipe for the built-in learners.

use mmfq_env::{Episode, PolicyError, Purpose, Scenario, SettingsError, stream};

use crate::table::TableLearner;
use crate::{
    AdaptSettings, Algorithm, Architecture, LearnError, Learner, Network, QLearner, Recipe, Schedule, Sharing, Sizes,
    Start,
};
use crate::{TrainSettings, Weights};

/// Checked `[train]` and `[adapt]` settings.
#[derive(Clone, Debug, PartialEq)]
pub struct BuiltIn {
    train: TrainSettings,
    adapt: AdaptSettings,
}

/// How fast a learner learns and how much it explores.
#[derive(Clone, Copy)]
pub(crate) struct Pace {
    pub rate: f32,
    /// The key that sets the rate.
    pub rate_key: &'static str,
    pub schedule: Schedule,
    pub first_slot: u64,
}

impl BuiltIn {
    /// Checks the settings.
    ///
    /// # Errors
    ///
    /// Names the first key whose value is out of range.
    pub fn new(train: TrainSettings, adapt: AdaptSettings) -> Result<Self, SettingsError> {
        train.check()?;
        adapt.check()?;
        Ok(Self { train, adapt })
    }

    /// An algorithm's defaults.
    pub fn defaults(algorithm: Algorithm) -> Self {
        let train = TrainSettings::defaults(algorithm, Sharing::default());
        Self { adapt: AdaptSettings::defaults(&train), train }
    }

    /// The `[train]` section.
    pub fn train(&self) -> &TrainSettings {
        &self.train
    }

    /// The `[adapt]` section.
    pub fn adapt(&self) -> &AdaptSettings {
        &self.adapt
    }

    /// The same policy without the memory that learning needs: no replay, and no copies of a single set of weights.
    pub fn for_acting(&self, weights: &Weights) -> Self {
        let sharing = if weights.sets == 1 { Sharing::Shared } else { Sharing::PerPair };
        Self {
            train: TrainSettings { weights: sharing, replay_slots: 1, batch_size: 1, ..self.train.clone() },
            ..self.clone()
        }
    }

    pub(crate) fn pace(&self, start: Start) -> Pace {
        let (rate, schedule) = (self.train.learning_rate as f32, Schedule::training(&self.train));
        match start {
            Start::Fresh => Pace { rate, rate_key: "train.learning_rate", schedule, first_slot: 0 },
            Start::Task { slots_before } => {
                Pace { rate, rate_key: "meta.inner_rate` or `meta.outer_rate", schedule, first_slot: slots_before }
            }
            Start::Adapt(_) => Pace {
                rate: self.adapt.learning_rate as f32,
                rate_key: "adapt.learning_rate",
                schedule: Schedule::adaptation(&self.train, &self.adapt),
                first_slot: 0,
            },
        }
    }

    /// Checks that weights learned with these settings can be used in a scenario.
    ///
    /// # Errors
    ///
    /// Names the key that stands in the way.
    pub fn check_fit(&self, weights: &Weights, wanted: Sizes) -> Result<(), LearnError> {
        let (trained, is_table) = (weights.sizes, self.train.algorithm == Algorithm::Pql);
        let by_action = is_table || self.train.network == Architecture::Flat;
        let power_control_changes = (trained.power_levels > 1) != (wanted.power_levels > 1);
        let rules = [
            (weights.sets > 1 || is_table, "swarm.pairs", trained.pairs, wanted.pairs, PER_PAIR),
            (by_action, "spectrum.channels", trained.channels, wanted.channels, PER_ACTION),
            (by_action, "swarm.power_levels_db (length)", trained.power_levels, wanted.power_levels, PER_ACTION),
            (power_control_changes, "swarm.power_levels_db (length)", trained.power_levels, wanted.power_levels, POWER),
            (
                !is_table && self.train.algorithm != Algorithm::Cooperative,
                "jammers.count",
                trained.jammers,
                wanted.jammers,
                PER_JAMMER,
            ),
        ];
        match rules.into_iter().find(|&(matters, _, trained, wanted, _)| matters && trained != wanted) {
            Some((_, key, trained, wanted, reason)) => {
                Err(LearnError::Mismatch { key, trained: trained.to_string(), wanted: wanted.to_string(), reason })
            }
            None => Ok(()),
        }
    }

    /// Weights as a safetensors file: a network's tensors as [`Network::named_tensors`] has them, or a table as `q` of
    /// shape (pairs, last success, power levels, channels padded to a multiple of 16).
    ///
    /// # Errors
    ///
    /// If the weights were not learned with these settings.
    pub fn safetensors(&self, weights: &Weights) -> Result<Vec<u8>, PolicyError> {
        let tensors = match self.train.algorithm {
            Algorithm::Pql => vec![("q", TableLearner::tensor(weights)?)],
            _ => Network::from_weights(&self.train, weights.sizes, weights)?.named_tensors()?,
        };
        Ok(safetensors::serialize(tensors, None)?)
    }
}

const PER_PAIR: &str = "each pair has weights of its own; keep the number, or train a network with shared weights";
const PER_ACTION: &str = "it has weights for each action; keep the number, or train a channel-wise network";
const POWER: &str = "power control adds inputs to the network; train with it if it is to be used";
const PER_JAMMER: &str = "each jammer's distance is an input of the network; keep the number, or train again";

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
        Ok(match self.train.algorithm {
            Algorithm::Pql => Box::new(TableLearner::new(self, scenario, start)?),
            _ => Box::new(QLearner::new(self, scenario, start, stream(seed, Purpose::Learner, first))?),
        })
    }
}
