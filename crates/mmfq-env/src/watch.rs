//! Progress and interruption of long jobs.

/// A [`Watch`] asked to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("stopped on request")]
pub struct Stopped;

/// Follows a job, and can stop it. Its methods are called from any thread.
pub trait Watch: Sync {
    /// A stage of `total` units of work begins, `done` of them from earlier.
    fn begin(&self, _stage: &str, _total: u64, _done: u64) {}

    /// More units are done.
    fn advance(&self, _units: u64) {}

    /// A few words on how it is going.
    fn note(&self, _text: &str) {}

    /// A run has a new point on a `curve`, `learning` or `held-out`, with each metric's value under its name. A run
    /// that is resumed first repeats its earlier points.
    ///
    /// # Errors
    ///
    /// Any error ends the job.
    fn record(&self, _curve: &str, _slots: u64, _values: &[(&str, f64)]) -> std::io::Result<()> {
        Ok(())
    }

    /// Asked after every slot, and within a slow one. The job ends with [`Stopped`] once this is true.
    fn should_stop(&self) -> bool {
        false
    }

    /// [`Self::should_stop`] as an error.
    ///
    /// # Errors
    ///
    /// If the job should stop.
    fn check(&self) -> Result<(), Stopped> {
        if self.should_stop() { Err(Stopped) } else { Ok(()) }
    }
}

/// Follows nothing and never stops a job.
pub struct Unwatched;

impl Watch for Unwatched {}
