//! `mmfq.learn`: trains a user's object in place, with no run folder.

#![allow(clippy::too_many_arguments, reason = "they are Python's keyword arguments")]

use std::path::PathBuf;

use mmfq_env::{Batched, Episode, Policy, Scenario, Tally, World, learn_episodes, within};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::convert::{Changes, layers, plain, raise, scenario_of};
use crate::loaded_policy::LoadedPolicy;
use crate::own::Own;
use crate::seeding::whole_number;
use crate::threads::Threads;

/// Trains a learner of your own on the episodes that the built-in ones train on, and gives each episode's means.
///
/// It goes on from the learner's last episode under this seed, unless `first_episode` is given. The learner is frozen
/// at the end, unless `freeze` is false, and the next call undoes that.
#[pyfunction]
#[pyo3(signature = (learner, scenario, *, episodes, set=None, seed=0, first_episode=None, freeze=true, threads=None))]
pub fn learn<'py>(
    learner: &Bound<'py, PyAny>,
    scenario: PathBuf,
    episodes: u64,
    set: Changes,
    seed: u64,
    first_episode: Option<i128>,
    freeze: bool,
    threads: Option<i64>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = learner.py();
    let scenario = scenario_of(&layers(&scenario, &set)?)?;
    let first_episode = whole_number("first_episode", first_episode)?;
    let mut threads = Threads::new(threads)?;
    // Every refusal comes before the learner is unfrozen.
    if learner.is_instance_of::<LoadedPolicy>() {
        return Err(PyTypeError::new_err("a loaded policy is frozen; train its run further with `mmfq.adapt`"));
    }
    check_memory(&Own::learner(learner, &scenario)?, &scenario)?;

    let progress = py.import("mmfq._progress")?;
    progress.call_method1("unfreeze", (learner,))?;
    let mut next_episode = match first_episode {
        Some(index) => index,
        None => progress.call_method1("next_episode", (learner, seed))?.extract()?,
    };
    // What the learner needs is read once it is unfrozen, since `freeze` may have changed that too.
    let own = Own::learner(learner, &scenario)?;
    check_memory(&own, &scenario)?;
    let history = own.drive(py, &scenario, &mut threads, |own, watch| {
        let mut worlds: Vec<_> = (0..own.n_worlds()).map(|_| World::new(&scenario)).collect();
        let mut history = Vec::new();
        while (history.len() as u64) < episodes {
            let n_worlds = (episodes - history.len() as u64).min(worlds.len() as u64);
            let round = &mut worlds[..n_worlds as usize];
            let tallies = learn_episodes(round, own, seed, Episode::training(next_episode), watch)?;
            history.extend(tallies.iter().map(Tally::means));
            next_episode = next_episode.wrapping_add(n_worlds);
        }
        Ok(history)
    });
    // The episodes that ended before an exception or Ctrl-C count too.
    progress.call_method1("set_next_episode", (learner, seed, next_episode))?;
    let history = history?;
    if freeze {
        progress.call_method1("freeze", (learner,))?;
    }
    plain(py, &history)
}

fn check_memory(learner: &Own, scenario: &Scenario) -> PyResult<()> {
    let of_a_world = scenario.footprint(learner.needs());
    of_a_world.check("the learner").map_err(raise)?;
    within("worlds_at_once", learner.n_worlds(), 1..=of_a_world.most_at_once()).map_err(raise)
}
