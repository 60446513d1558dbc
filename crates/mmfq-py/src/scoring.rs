//! Held-out episodes: their scores, their replays and their traces. Ctrl-C can stop each.

#![allow(clippy::too_many_arguments, reason = "they are Python's keyword arguments")]

use std::path::PathBuf;

use mmfq_env::keys::Layers;
use mmfq_env::{Policy, Scenario};
use mmfq_eval::{EpisodeTrace, evaluate_one};
use mmfq_study::Contender;
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::background::{here_or_on_pool, interruptible};
use crate::convert::{Changes, layers, plain, raise, scenario_of};
use crate::loaded_policy::{LoadedPolicy, Named};
use crate::own::Own;
use crate::registry::{self, Classes};
use crate::threads::{Threads, keep_work_on_this_thread};

/// A `policy` argument.
enum Player {
    /// A name, a run folder or a loaded policy.
    Named(Box<Named>),
    /// An object of the user's, with the name of its class.
    Object(String, Box<Own>),
}

/// The scenario, and a player for each of `policies`.
fn open(policies: &[Bound<PyAny>], own: &Classes, given: &Layers) -> PyResult<(Scenario, Vec<Player>)> {
    keep_work_on_this_thread()?;
    let registry = registry::without_versions(own)?;
    let paths: Vec<Option<PathBuf>> = policies.iter().map(|policy| policy.extract().ok()).collect();
    let named: Vec<_> = paths.iter().flatten().map(PathBuf::as_path).collect();
    let (scenario, contenders) = match named.is_empty() {
        true => (scenario_of(given)?, Vec::new()),
        false => Contender::open_all(&registry, &named, given).map_err(raise)?,
    };
    let mut contenders = contenders.into_iter();
    let player = |(policy, path): (&Bound<PyAny>, &Option<PathBuf>)| {
        if let Some((path, contender)) = path.as_ref().and_then(|path| Some((path, contenders.next()?))) {
            return Ok(Player::Named(Box::new(Named::new(path, contender, own))));
        }
        if let Ok(loaded) = policy.cast::<LoadedPolicy>() {
            return Ok(Player::Named(Box::new(loaded.try_borrow()?.named().clone())));
        }
        Ok(Player::Object(policy.get_type().name()?.to_string(), Box::new(Own::scored(policy, &scenario)?)))
    };
    let players = policies.iter().zip(&paths).map(player).collect::<PyResult<_>>()?;
    Ok((scenario, players))
}

fn open_one(policy: &Bound<PyAny>, own: &Classes, given: &Layers) -> PyResult<(Scenario, Player)> {
    let (scenario, mut players) = open(std::slice::from_ref(policy), own, given)?;
    Ok((scenario, players.remove(0)))
}

/// Scores a named policy, a run folder or an object of your own on held-out episodes, as `mmfq evaluate` does.
#[pyfunction]
#[pyo3(signature = (policy, scenario, *, episodes=20, own=None, set=None, seed=0, threads=None))]
pub fn evaluate<'py>(
    policy: &Bound<'py, PyAny>,
    scenario: PathBuf,
    episodes: u64,
    own: Classes,
    set: Changes,
    seed: u64,
    threads: Option<i64>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = policy.py();
    let (scenario, player) = open_one(policy, &own, &layers(&scenario, &set)?)?;
    let threads = &mut Threads::new(threads)?;
    let evaluation = match player {
        Player::Named(named) => {
            let is_mostly_python = named.is_python && threads.add_nothing_to(&scenario);
            here_or_on_pool(py, threads, is_mostly_python, |watch| {
                named.contender.evaluate(&scenario, seed, episodes, watch)
            })?
        }
        Player::Object(_, object) => object.drive(py, &scenario, threads, |object, watch| {
            Ok(evaluate_one(object, &scenario, seed, episodes, watch)?)
        })?,
    };
    plain(py, &evaluation)
}

/// One held-out episode as a dict of equally long arrays, with a row for each slot and pair.
#[pyfunction]
#[pyo3(signature = (policy, scenario, *, episode=0, own=None, set=None, seed=0, threads=None))]
pub fn trace<'py>(
    policy: &Bound<'py, PyAny>,
    scenario: PathBuf,
    episode: u64,
    own: Classes,
    set: Changes,
    seed: u64,
    threads: Option<i64>,
) -> PyResult<Bound<'py, PyDict>> {
    let py = policy.py();
    let (scenario, player) = open_one(policy, &own, &layers(&scenario, &set)?)?;
    let threads = &mut Threads::new(threads)?;
    let trace = match player {
        Player::Named(named) => {
            let is_mostly_python = named.is_python && threads.add_nothing_to(&scenario);
            here_or_on_pool(py, threads, is_mostly_python, |watch| {
                Ok(EpisodeTrace::record(&mut *named.contender.policy(&scenario)?, &scenario, seed, episode, watch)?)
            })?
        }
        Player::Object(_, object) => object.drive(py, &scenario, threads, |object, watch| {
            Ok(EpisodeTrace::record(object, &scenario, seed, episode, watch)?)
        })?,
    };
    let columns = PyDict::new(py);
    for (name, values) in trace.indices {
        columns.set_item(name, PyArray1::from_vec(py, values))?;
    }
    for (name, values) in trace.measures {
        columns.set_item(name, PyArray1::from_vec(py, values))?;
    }
    Ok(columns)
}

/// Writes one held-out episode as an HTML page, as `mmfq replay` does.
#[pyfunction]
#[pyo3(signature = (policy, scenario, out, *, versus=None, episode=0, own=None, set=None, seed=0, threads=None))]
pub fn replay<'py>(
    policy: Bound<'py, PyAny>,
    scenario: PathBuf,
    out: PathBuf,
    versus: Option<Bound<'py, PyAny>>,
    episode: u64,
    own: Classes,
    set: Changes,
    seed: u64,
    threads: Option<i64>,
) -> PyResult<()> {
    let py = policy.py();
    let policies: Vec<_> = [policy].into_iter().chain(versus).collect();
    let given = layers(&scenario, &set)?;
    let (scenario, players) = open(&policies, &own, &given)?;
    let threads = &mut Threads::new(threads)?;
    let labelled = |player: Player| -> PyResult<(String, Box<dyn Policy>)> {
        Ok(match player {
            Player::Named(named) => (named.label, named.contender.policy(&scenario).map_err(raise)?),
            Player::Object(label, object) => (label, object),
        })
    };
    let policies = players.into_iter().map(labelled).collect::<PyResult<_>>()?;
    let subject = mmfq_report::replay::Subject { scenario: &scenario, given: &given, seed, episode };
    interruptible(py, threads, |watch| mmfq_report::replay::write(policies, subject, &out, watch))
}
