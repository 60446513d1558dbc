//! Which threads a call works on, and how that stays safe across a fork.
//!
//! A forked child has none of its parent's threads, so it would wait for ever on a pool that the parent started. Each
//! pool here therefore knows its process, and rayon's global pool, which can never be replaced, is never started.

use mmfq_env::channel::Interference;
use mmfq_env::{Needs, Scenario, within};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::convert::raise;

/// With fewer pairs in all worlds together, waking other threads costs more than it saves.
pub const GRAIN_PAIRS: usize = 3000;
const MAX_THREADS: i64 = 1024;
/// The kernel cuts up a slot of more pairs than this.
const SHARED_PAIRS: usize = 2048;
/// It cuts up the interference of all pairs past this many co-channel links.
const SHARED_LINKS: usize = 32_768;
/// It cuts up the sensing of power past this many pairs.
const SHARED_SENSING_PAIRS: usize = 690;

/// The `threads` argument, and a pool of that size once one is needed.
pub struct Threads {
    /// All cores if not given.
    count: Option<usize>,
    started: Option<Started>,
}

struct Started {
    pool: ThreadPool,
    process_id: u32,
}

impl Threads {
    pub fn new(count: Option<i64>) -> PyResult<Self> {
        count.map_or(Ok(()), |count| within("threads", count, 1..=MAX_THREADS)).map_err(raise)?;
        Ok(Self { count: count.map(|count| count as usize), started: None })
    }

    /// The argument as it was given.
    pub fn count(&self) -> Option<i64> {
        self.count.map(|count| count as i64)
    }

    /// This process's pool.
    pub fn pool(&mut self) -> PyResult<&ThreadPool> {
        self.abandon_inherited_pool();
        let started = match self.started.take() {
            Some(started) => started,
            None => {
                let pool = build(ThreadPoolBuilder::new().num_threads(self.count.unwrap_or(0)))?;
                Started { pool, process_id: std::process::id() }
            }
        };
        Ok(&self.started.insert(started).pool)
    }

    /// Whether work that gains from several threads may have them.
    pub fn are_several(&self) -> bool {
        self.count != Some(1)
    }

    /// Whether the slots of a Python policy, which may ask for the sensed power, are best played on the calling thread.
    pub fn add_nothing_to(&self, scenario: &Scenario) -> bool {
        !self.are_several() || !is_slot_large(scenario, Needs { sensed_power: true, ..Needs::default() })
    }

    /// Does `work` on the pool if it is large, and else on this thread alone.
    pub fn run<T: Send>(&mut self, is_large: bool, work: impl FnOnce() -> T + Send) -> PyResult<T> {
        if is_large && self.are_several() {
            return Ok(self.pool()?.install(work));
        }
        keep_work_on_this_thread()?;
        Ok(work())
    }

    /// Leaks a pool of the parent process. Dropping it would take locks that the parent's threads may have held.
    fn abandon_inherited_pool(&mut self) {
        std::mem::forget(self.started.take_if(|started| started.process_id != std::process::id()));
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.abandon_inherited_pool();
    }
}

/// Makes the calling thread the only member of a pool, for the rest of its life. Whatever then asks rayon for help on
/// this thread does the work itself, where it would otherwise start the global pool. No thread is started.
pub fn keep_work_on_this_thread() -> PyResult<()> {
    if rayon::current_thread_index().is_none() {
        // Dropping the pool would mark it as ended while this thread still belongs to it.
        std::mem::forget(build(ThreadPoolBuilder::new().num_threads(1).use_current_thread())?);
    }
    Ok(())
}

/// Whether one world's slot gains from several threads. This decides speed alone: results are the same either way.
pub fn is_slot_large(scenario: &Scenario, needs: Needs) -> bool {
    let n_pairs = scenario.swarm.pairs;
    let n_links = n_pairs.saturating_mul(1 + n_pairs / scenario.spectrum.channels);
    n_pairs > SHARED_PAIRS
        || (scenario.interference.from == Interference::All && n_links > SHARED_LINKS)
        || (needs.sensed_power && n_pairs > SHARED_SENSING_PAIRS)
}

fn build(builder: ThreadPoolBuilder) -> PyResult<ThreadPool> {
    builder.build().map_err(|error| PyRuntimeError::new_err(format!("cannot start threads ({error}); lower `threads`")))
}
