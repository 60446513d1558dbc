//! Why a policy, an episode or learning could not start or go on.

use mmfq_keys::SettingsError;

use crate::codec::CodecError;
use crate::watch::Stopped;

/// Whatever stops a policy or an episode.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PolicyError {
    /// A key cannot be used.
    #[error(transparent)]
    Settings(#[from] SettingsError),
    /// The actions cannot be played.
    #[error(transparent)]
    Step(#[from] StepError),
    /// Learning diverged, or weights do not fit.
    #[error(transparent)]
    Learn(#[from] LearnError),
    /// A learner's saved state cannot be read.
    #[error("cannot restore the learner: {0}")]
    Saved(#[from] CodecError),
    /// The job's watch asked to stop.
    #[error(transparent)]
    Stopped(#[from] Stopped),
    /// The policy failed in a way of its own.
    #[error(transparent)]
    Other(#[from] Box<dyn std::error::Error + Send + Sync>),
}

impl PolicyError {
    /// A policy's own failure, as in `.map_err(PolicyError::other)?`.
    pub fn other(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Other(error.into())
    }
}

impl From<&str> for PolicyError {
    fn from(message: &str) -> Self {
        Self::other(message)
    }
}

impl From<String> for PolicyError {
    fn from(message: String) -> Self {
        Self::other(message)
    }
}

impl From<std::io::Error> for PolicyError {
    fn from(error: std::io::Error) -> Self {
        Self::other(error)
    }
}

/// Why a step was refused. The world is left as it was.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum StepError {
    /// There must be one action for each pair.
    #[error("got {n_actions} actions for {n_pairs} pairs; give one for each")]
    Count { n_actions: usize, n_pairs: usize },
    /// A channel lies outside the band.
    #[error("pair {pair} chose channel {channel}; choose from 0 to {}", n_channels - 1)]
    Channel { pair: usize, channel: usize, n_channels: usize },
    /// A power level does not exist.
    #[error("pair {pair} chose power level {power_level}; choose from 0 to {}", n_levels - 1)]
    PowerLevel { pair: usize, power_level: usize, n_levels: usize },
    /// No episode is under way.
    #[error("the episode is over or has not begun; call `reset` first")]
    NoEpisode,
}

/// A learner's own failures.
#[derive(Debug, thiserror::Error)]
pub enum LearnError {
    /// Values grew past anything that rewards could add up to.
    #[error("training diverged at slot {slot}: {symptom}; lower `{key}`")]
    Diverged {
        /// Slots learned from, counted over all episodes.
        slot: u64,
        /// What was seen.
        symptom: String,
        /// The rate that was in force.
        key: &'static str,
    },
    /// Weights were made for a scenario or network of another size.
    #[error("the checkpoint does not fit: it has `{key}` = {trained}, not {wanted}, and {reason}")]
    Mismatch {
        /// The key that differs.
        key: &'static str,
        /// Its value in training.
        trained: String,
        /// Its value now.
        wanted: String,
        /// Why that matters, and the mend.
        reason: &'static str,
    },
    /// A learner lacks an optional ability.
    #[error("this learner cannot {0}")]
    Unable(&'static str),
}
