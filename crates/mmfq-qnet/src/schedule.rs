//! Exploration that falls with the number of slots simulated.

use mmfq_env::{Exploration, LearnError, PolicyError, Start};

use crate::settings::{AdaptSettings, TrainSettings};

/// The temperature falls geometrically, and the chance to reconsider rises in a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Schedule {
    temperature: (f64, f64),
    reconsider: (f64, f64),
    anneal_slots: u64,
}

impl Schedule {
    /// For learning from scratch.
    pub fn training(train: &TrainSettings) -> Self {
        Self {
            temperature: (train.temperature_start, train.temperature_end),
            reconsider: (train.reconsider_start, train.reconsider_end),
            anneal_slots: train.anneal_slots,
        }
    }

    /// For learning from trained weights.
    pub fn adaptation(train: &TrainSettings, adapt: &AdaptSettings) -> Self {
        Self {
            temperature: (adapt.temperature_start, train.temperature_end),
            reconsider: (train.reconsider_end, train.reconsider_end),
            anneal_slots: adapt.anneal_slots,
        }
    }

    /// Where it stands after some slots.
    pub fn at(&self, slot: u64) -> Exploration {
        let Self { temperature: (hot, cold), reconsider: (first, last), anneal_slots } = *self;
        if slot >= anneal_slots {
            return Exploration { temperature: cold as f32, reconsider: last as f32 };
        }
        let progress = slot as f64 / anneal_slots as f64;
        // No constant factor leads to 0 or away from it, so a schedule with a greedy end is a line.
        let temperature =
            if hot * cold > 0.0 { hot * (cold / hot).powf(progress) } else { hot + (cold - hot) * progress };
        Exploration { temperature: temperature as f32, reconsider: (first + (last - first) * progress) as f32 }
    }
}

/// One learner's rate, and its exploration by the slots that it has played itself.
#[derive(Clone, Copy, Debug)]
pub struct LearningSchedule {
    /// Adam's rate, or the step of a table.
    pub rate: f32,
    /// Whether the learner began from trained weights.
    pub is_adapting: bool,
    /// The key that sets the rate.
    rate_key: &'static str,
    exploration: Schedule,
    /// Slots simulated before the learner's first.
    slots_before: u64,
    /// Slots simulated for each of the learner's own.
    side_by_side: u64,
}

impl LearningSchedule {
    /// For a learner that begins from `start`.
    pub fn new(train: &TrainSettings, adapt: &AdaptSettings, start: Start) -> Self {
        let training = Self {
            rate: train.learning_rate as f32,
            is_adapting: false,
            rate_key: "train.learning_rate",
            exploration: Schedule::training(train),
            slots_before: 0,
            side_by_side: 1,
        };
        match start {
            Start::Fresh => training,
            Start::Task { slots_before, side_by_side } => {
                Self { rate_key: "meta.inner_rate` or `meta.outer_rate", slots_before, side_by_side, ..training }
            }
            Start::Adapt(_) => Self {
                rate: adapt.learning_rate as f32,
                is_adapting: true,
                rate_key: "adapt.learning_rate",
                exploration: Schedule::adaptation(train, adapt),
                ..training
            },
        }
    }

    /// All slots simulated once the learner has played some.
    fn simulated(&self, own_slots: u64) -> u64 {
        self.slots_before + own_slots * self.side_by_side
    }

    /// The error for a learner that shows a symptom of divergence after some slots of its own. It names the rate's key.
    pub fn diverged(&self, own_slots: u64, symptom: String) -> PolicyError {
        LearnError::Diverged { slot: self.simulated(own_slots), symptom, key: self.rate_key }.into()
    }

    /// The schedule of a learner that takes over from one which has played some slots.
    pub fn after(self, slots: u64) -> Self {
        Self { slots_before: self.simulated(slots), ..self }
    }

    /// Where it stands once the learner has played some slots.
    pub fn exploration(&self, own_slots: u64) -> Exploration {
        self.exploration.at(self.simulated(own_slots))
    }
}
