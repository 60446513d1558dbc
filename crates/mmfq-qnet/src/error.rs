//! Why learning could not start or go on.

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
