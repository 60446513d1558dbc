//! The recipe for the built-in learners.

use mmfq_env::{Episode, Exploration, Footprint, PolicyError, Purpose, Scenario, SettingsError, stream};
use mmfq_keys::Keys;

use crate::network::Shape;
use crate::table::TableLearner;
use crate::{
    AdaptSettings, Algorithm, Architecture, LearnError, Learner, QLearner, Recipe, Schedule, Sharing, Sizes, Start,
};
use crate::{Experience, TrainSettings, WeightPart, Weights};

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
    schedule: Schedule,
    /// Slots simulated before the learner's first.
    slots_before: u64,
    /// Slots simulated for each of the learner's own.
    side_by_side: u64,
}

impl Pace {
    /// All slots simulated once the learner has played some.
    pub fn simulated(&self, own_slots: u64) -> u64 {
        self.slots_before + own_slots * self.side_by_side
    }

    pub fn exploration(&self, own_slots: u64) -> Exploration {
        self.schedule.at(self.simulated(own_slots))
    }
}

impl BuiltIn {
    /// Checks the settings.
    ///
    /// # Errors
    ///
    /// Names the first key whose value is out of range.
    pub fn new(train: TrainSettings, adapt: AdaptSettings) -> Result<Self, SettingsError> {
        train.check()?;
        adapt.check_ranges("adapt")?;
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
    fn for_acting(&self, weights: &Weights) -> Self {
        let sharing = if weights.sets == 1 { Sharing::Shared } else { Sharing::PerPair };
        Self {
            train: TrainSettings { weights: sharing, replay_slots: 1, batch_size: 1, ..self.train.clone() },
            ..self.clone()
        }
    }

    pub(crate) fn pace(&self, start: Start) -> Pace {
        let training = Pace {
            rate: self.train.learning_rate as f32,
            rate_key: "train.learning_rate",
            schedule: Schedule::training(&self.train),
            slots_before: 0,
            side_by_side: 1,
        };
        match start {
            Start::Fresh => training,
            Start::Task { slots_before, side_by_side } => {
                Pace { rate_key: "meta.inner_rate` or `meta.outer_rate", slots_before, side_by_side, ..training }
            }
            Start::Adapt(_) => Pace {
                rate: self.adapt.learning_rate as f32,
                rate_key: "adapt.learning_rate",
                schedule: Schedule::adaptation(&self.train, &self.adapt),
                ..training
            },
        }
    }

    /// The tensors in a set of its weights.
    pub fn weight_parts(&self, sizes: Sizes) -> Vec<WeightPart> {
        match self.train.algorithm {
            Algorithm::Pql => TableLearner::parts_of(sizes),
            _ => Shape::new(&self.train, sizes).weight_parts(),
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
        self.footprint(scenario).check("the learner")?;
        Ok(match self.train.algorithm {
            Algorithm::Pql => Box::new(TableLearner::new(self, scenario, start)?),
            _ => Box::new(QLearner::new(self, scenario, start, stream(seed, Purpose::Learner, first))?),
        })
    }

    fn frozen(
        &self,
        scenario: &Scenario,
        weights: &Weights,
        experience: Experience,
        seed: u64,
    ) -> Result<Box<dyn Learner>, PolicyError> {
        let start = if experience.is_adapted { Start::Adapt(weights) } else { Start::Fresh };
        let Exploration { temperature, reconsider } = self.pace(start).exploration(experience.slots);
        let mut standing = self.for_acting(weights);
        standing.train.temperature_end = temperature.into();
        standing.train.reconsider_end = reconsider.into();
        standing.adapt.anneal_slots = 0;
        let mut learner = standing.learner(scenario, Start::Adapt(weights), seed, Episode::evaluation(0))?;
        learner.freeze();
        Ok(learner)
    }

    fn footprint(&self, scenario: &Scenario) -> Footprint {
        let learner = match self.train.algorithm {
            Algorithm::Pql => TableLearner::footprint(&self.train, scenario),
            _ => QLearner::footprint(&self.train, scenario),
        };
        // A run keeps each episode's metrics, and writes them into several files.
        learner.with("train.episodes", 2e5 + 400.0 * self.train.episodes as f64)
    }

    fn frozen_footprint(&self, scenario: &Scenario, weights: &Weights) -> Footprint {
        self.for_acting(weights).footprint(scenario)
    }
}
