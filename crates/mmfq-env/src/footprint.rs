//! The most memory that a job will hold, counted before any of it is allocated.

use mmfq_keys::{SettingsError, invalid};

/// Bytes, listed under the key that makes each part large.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Footprint(Vec<(&'static str, f64)>);

impl Footprint {
    /// The most that one command may hold at its peak.
    pub const MAX_BYTES: f64 = 8e9;

    /// The bytes of a run's metrics over some episodes, which it keeps and writes into several files.
    pub fn of_history(episodes: u64) -> f64 {
        2e5 + 400.0 * episodes as f64
    }

    /// Adds a part. Lowering `key` would shrink it.
    pub fn with(mut self, key: &'static str, bytes: f64) -> Self {
        match self.0.iter_mut().find(|(known, _)| *known == key) {
            Some((_, total)) => *total += bytes,
            None => self.0.push((key, bytes)),
        }
        self
    }

    /// Both at once.
    pub fn and(self, other: Self) -> Self {
        other.0.into_iter().fold(self, |both, (key, bytes)| both.with(key, bytes))
    }

    /// The sum of the parts.
    pub fn bytes(&self) -> f64 {
        self.0.iter().map(|(_, bytes)| bytes).sum()
    }

    /// How many such jobs may run side by side; at least one.
    pub fn most_at_once(&self) -> usize {
        ((Self::MAX_BYTES / self.bytes()) as usize).max(1)
    }

    /// Refuses a job past the limit. `what` names it, as in "the learner".
    ///
    /// # Errors
    ///
    /// Names the key of the largest part.
    pub fn check(&self, what: &str) -> Result<(), SettingsError> {
        let largest = self.0.iter().max_by(|a, b| a.1.total_cmp(&b.1));
        let Some((key, _)) = largest.filter(|_| self.bytes() > Self::MAX_BYTES) else { return Ok(()) };
        let (needed_gb, limit_gb) = (self.bytes() / 1e9, Self::MAX_BYTES / 1e9);
        let mend = "lower it, or the number of pairs or channels";
        Err(invalid(key, format!("makes {what} need {needed_gb:.1} GB, past the limit of {limit_gb} GB; {mend}")))
    }
}
