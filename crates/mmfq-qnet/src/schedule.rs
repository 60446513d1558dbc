//! Exploration that falls with the number of slots simulated.

use mmfq_env::Exploration;

use crate::{AdaptSettings, TrainSettings};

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
