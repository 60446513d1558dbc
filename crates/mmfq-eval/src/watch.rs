//! Progress and interruption of long jobs.

use mmfq_env::PolicyError;

use crate::Error;

/// Follows a job, and can stop it. Its methods are called from any thread.
pub trait Watch: Sync {
    /// A stage of `total` units of work begins, `done` of them from earlier.
    fn begin(&self, _stage: &str, _total: u64, _done: u64) {}

    /// More units are done.
    fn advance(&self, _units: u64) {}

    /// A few words on how it is going.
    fn note(&self, _text: &str) {}

    /// Asked after every slot. The job ends with [`Error::Stopped`] once this is true.
    fn should_stop(&self) -> bool {
        false
    }
}

/// Follows nothing and never stops a job.
pub struct Unwatched;

impl Watch for Unwatched {}

/// Reports one slot as one unit.
pub(crate) fn tick(watch: &dyn Watch) -> Result<(), PolicyError> {
    watch.advance(1);
    if watch.should_stop() { Err(Error::Stopped.into()) } else { Ok(()) }
}
