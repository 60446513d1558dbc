//! Hands a run's curves to its watch as they grow.

use mmfq_env::{Metric, Metrics, PolicyError, Watch};
use mmfq_eval::HeldOutScore;

/// Remembers how far the watch has been told, since a round that was cut short is played again.
pub(super) struct LiveCurves<'a> {
    watch: &'a dyn Watch,
    episode_slots: u64,
    n_episodes_told: usize,
    /// Held-out scores before this slot have been told.
    next_held_out_slot: u64,
}

impl<'a> LiveCurves<'a> {
    pub fn new(watch: &'a dyn Watch, episode_slots: u64) -> Self {
        Self { watch, episode_slots, n_episodes_told: 0, next_held_out_slot: 0 }
    }

    /// Hands over what is new in a run's whole history and held-out scores.
    pub fn catch_up(&mut self, history: &[Metrics], held_out: &[HeldOutScore]) -> Result<(), PolicyError> {
        for metrics in &history[self.n_episodes_told..] {
            self.n_episodes_told += 1;
            self.tell("learning", self.n_episodes_told as u64 * self.episode_slots, |name| metrics.get(name))?;
        }
        for score in &held_out[held_out.partition_point(|score| score.slots < self.next_held_out_slot)..] {
            self.next_held_out_slot = score.slots + 1;
            self.tell("held-out", score.slots, |name| score.mean.get(name))?;
        }
        Ok(())
    }

    fn tell(&self, curve: &str, slots: u64, value_of: impl Fn(&str) -> Option<f64>) -> Result<(), PolicyError> {
        let values: Vec<_> =
            Metric::ALL.iter().filter_map(|metric| Some((metric.name, value_of(metric.name)?))).collect();
        self.watch.record(curve, slots, &values).map_err(PolicyError::other)
    }
}
