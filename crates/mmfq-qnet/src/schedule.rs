//! Exploration that falls with the number of slots learned from.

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

    /// The temperature and the chance to reconsider after some slots.
    pub fn at(&self, slot: u64) -> (f32, f32) {
        let Self { temperature: (hot, cold), reconsider: (first, last), anneal_slots } = *self;
        if slot >= anneal_slots {
            return (cold as f32, last as f32);
        }
        let progress = slot as f64 / anneal_slots as f64;
        ((hot * (cold / hot).powf(progress)) as f32, (first + (last - first) * progress) as f32)
    }
}
