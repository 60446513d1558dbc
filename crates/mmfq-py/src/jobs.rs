//! Training, evaluation, sweeps and replays, each of which Ctrl-C can stop.

#![allow(clippy::too_many_arguments, reason = "they are Python's keyword arguments")]

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use mmfq_env::{Document, Episode, Policy, World, within};
use mmfq_eval::run::{self, Job, Run};
use mmfq_eval::sweep::{Options, Plan, Shard};
use mmfq_eval::{Contender, Error, Settings, Unwatched, Watch, evaluate_one};
use mmfq_qnet::learn_episode;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde_json::json;

use crate::convert::{Changes, changes, document, plain, raise, settings_dict};
use crate::observation::array;
use crate::own::{self, Own};

type Object<'py> = Bound<'py, PyAny>;

struct Stop(AtomicBool);

impl Watch for Stop {
    fn should_stop(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

pub fn pool(threads: Option<usize>) -> PyResult<ThreadPool> {
    within("threads", threads.unwrap_or(1), 1..=1024).map_err(raise)?;
    ThreadPoolBuilder::new()
        .num_threads(threads.unwrap_or(0))
        .build()
        .map_err(|error| PyRuntimeError::new_err(error.to_string()))
}

/// Does `work` on a pool, without the GIL, while this thread looks out for signals.
fn interruptible<T: Send>(
    py: Python,
    threads: Option<usize>,
    work: impl FnOnce(&dyn Watch) -> Result<T, Error> + Send,
) -> PyResult<T> {
    let (pool, stop) = (pool(threads)?, &Stop(AtomicBool::new(false)));
    py.detach(|| {
        let (done, result) = channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| _ = done.send(work(stop)));
            loop {
                match result.recv_timeout(Duration::from_millis(50)) {
                    Ok(result) => return result.map_err(raise),
                    Err(RecvTimeoutError::Disconnected) => return Err(PyRuntimeError::new_err("the job panicked")),
                    Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())
                        .inspect_err(|_| stop.0.store(true, Ordering::Relaxed))?,
                }
            }
        })
    })
}

/// Every resolved key, as nested dicts.
#[pyfunction]
#[pyo3(signature = (scenario, *, set=None))]
pub fn scenario<'py>(py: Python<'py>, scenario: PathBuf, set: Changes) -> PyResult<Bound<'py, PyDict>> {
    settings_dict(py, &Settings::from_document(&document(&scenario, &set)?).map_err(raise)?.to_table())
}

fn run_dict<'py>(py: Python<'py>, run: Run, folder: PathBuf) -> PyResult<Object<'py>> {
    let about = json!({
        "seed": run.seed, "mmfq_version": run.mmfq_version, "model_version": run.model_version,
        "instruction_sets": run.instruction_sets, "adapted_from": run.parent, "history": run.history,
    });
    let (about, sets) = (plain(py, &about)?, run.weights.sets);
    about.set_item("settings", settings_dict(py, run.document().map_err(raise)?.table())?)?;
    let per_set = run.weights.values.len() / sets;
    about.set_item("weights", array(py, run.weights.values, &[], &[sets, per_set]))?;
    about.set_item("folder", folder)?;
    Ok(about)
}

/// Trains a built-in learner into a run folder, as `mmfq train` does.
#[pyfunction]
#[pyo3(signature = (scenario, out, *, algorithm=None, set=None, seed=None, resume=false, threads=None))]
pub fn train<'py>(
    py: Python<'py>,
    scenario: PathBuf,
    out: PathBuf,
    algorithm: Option<&str>,
    set: Changes,
    seed: Option<u64>,
    resume: bool,
    threads: Option<usize>,
) -> PyResult<Object<'py>> {
    let settings = run::settings_for(document(&scenario, &set)?, algorithm, &out, resume).map_err(raise)?;
    let run = interruptible(py, threads, |watch| run::train(&settings, Job { out: &out, seed, resume, watch }))?;
    run_dict(py, run, out)
}

/// Goes on learning from a run's weights in another scenario, as `mmfq adapt` does.
#[pyfunction]
#[pyo3(signature = (run, scenario, out, *, set=None, seed=None, resume=false, threads=None))]
pub fn adapt<'py>(
    py: Python<'py>,
    run: PathBuf,
    scenario: PathBuf,
    out: PathBuf,
    set: Changes,
    seed: Option<u64>,
    resume: bool,
    threads: Option<usize>,
) -> PyResult<Object<'py>> {
    let document = document(&scenario, &set)?;
    let run = interruptible(py, threads, |watch| {
        let parent = Run::open(run)?;
        run::adapt(
            &parent,
            &Settings::for_adaptation(&document, &parent.recipe()?)?,
            Job { out: &out, seed, resume, watch },
        )
    })?;
    run_dict(py, run, out)
}

/// Reads a run folder.
#[pyfunction]
pub fn load_run(py: Python<'_>, folder: PathBuf) -> PyResult<Object<'_>> {
    run_dict(py, Run::open(&folder).map_err(raise)?, folder)
}

fn contender(policy: &Object, document: &Document) -> PyResult<Option<Contender>> {
    policy
        .extract::<PathBuf>()
        .ok()
        .map(|path| Contender::open(path)?.with_changes(document))
        .transpose()
        .map_err(raise)
}

/// Scores a named policy, a run folder or an object of your own on held-out episodes, as `mmfq evaluate` does.
#[pyfunction]
#[pyo3(signature = (policy, scenario, *, episodes=20, set=None, seed=0, threads=None))]
pub fn evaluate<'py>(
    policy: &Object<'py>,
    scenario: PathBuf,
    episodes: u64,
    set: Changes,
    seed: u64,
    threads: Option<usize>,
) -> PyResult<Object<'py>> {
    let (py, document) = (policy.py(), document(&scenario, &set)?);
    let scenario = Settings::scenario_of(&document).map_err(raise)?;
    let evaluation = match contender(policy, &document)? {
        Some(contender) => interruptible(py, threads, |watch| contender.evaluate(&scenario, seed, episodes, watch))?,
        // The user's code stays on the calling thread, with its thread-local state, and meets Ctrl-C by itself.
        None => evaluate_one(&mut Own::new(policy)?, &scenario, seed, episodes, &Unwatched).map_err(raise)?,
    };
    plain(py, &evaluation)
}

/// Trains a learner of your own on the episodes that the built-in ones train on, then freezes it. Gives each episode's means.
#[pyfunction]
#[pyo3(signature = (learner, scenario, *, episodes, set=None, seed=0))]
pub fn learn<'py>(
    learner: &Object<'py>,
    scenario: PathBuf,
    episodes: u64,
    set: Changes,
    seed: u64,
) -> PyResult<Object<'py>> {
    let (mut world, mut own) =
        (World::new(&Settings::scenario_of(&document(&scenario, &set)?).map_err(raise)?), Own::new(learner)?);
    let episode = |index| {
        learn_episode(&mut world, &mut own, seed, Episode::training(index), || Ok(())).map(|tally| tally.means())
    };
    let history = (0..episodes).map(episode).collect::<Result<Vec<_>, _>>().map_err(raise)?;
    own::freeze(learner)?;
    plain(learner.py(), &history)
}

/// Writes one held-out episode as an HTML page, as `mmfq replay` does.
#[pyfunction]
#[pyo3(signature = (policy, scenario, out, *, versus=None, episode=0, set=None, seed=0))]
pub fn replay<'py>(
    policy: Object<'py>,
    scenario: PathBuf,
    out: PathBuf,
    versus: Option<Object<'py>>,
    episode: u64,
    set: Changes,
    seed: u64,
) -> PyResult<()> {
    let (py, document) = (policy.py(), document(&scenario, &set)?);
    let scenario = Settings::scenario_of(&document).map_err(raise)?;
    let named = |policy: Object| -> PyResult<(String, Box<dyn Policy>)> {
        Ok(match contender(&policy, &document)? {
            Some(contender) => (policy.to_string(), contender.policy(&scenario).map_err(raise)?),
            None => (policy.get_type().name()?.to_string(), Box::new(Own::new(&policy)?)),
        })
    };
    let policies = [policy].into_iter().chain(versus).map(named).collect::<PyResult<_>>()?;
    interruptible(py, None, |watch| mmfq_eval::replay::write(policies, &scenario, seed, episode, &out, watch))
}

/// Runs the cells that a sweep's folder lacks and, unless this is a shard, writes the report.
#[pyfunction]
#[pyo3(signature = (sweep, out, *, own=None, set=None, seed=0, quick=false, shard=None, threads=None))]
pub fn sweep<'py>(
    py: Python<'py>,
    sweep: PathBuf,
    out: PathBuf,
    own: Changes,
    set: Changes,
    seed: u64,
    quick: bool,
    shard: Option<&str>,
    threads: Option<usize>,
) -> PyResult<Object<'py>> {
    let changes = changes(&set)?.into_iter().map(|(key, value)| format!("{key}={value}")).collect();
    let (options, registry) = (Options { quick, changes, seed_offset: seed }, own::registry(own.as_ref())?);
    let part = shard.map_or(Ok(Shard::WHOLE), str::parse).map_err(PyValueError::new_err)?;
    let done = interruptible(py, threads, |watch| {
        mmfq_eval::sweep::run(&Plan::read(sweep, &options, &registry)?, &out, part, watch)
    })?;
    let result = plain(py, &json!({ "played": done.played, "reused": done.reused, "diverged": done.diverged }))?;
    result.set_item("report", shard.is_none().then(|| report(py, out)).transpose()?)?;
    if done.failed.is_empty() {
        Ok(result)
    } else {
        Err(PyRuntimeError::new_err(format!(
            "the other cells are saved, but these failed:\n{}",
            done.failed.join("\n")
        )))
    }
}

/// Writes a sweep's report from the cells that have run.
#[pyfunction]
pub fn report(py: Python<'_>, folder: PathBuf) -> PyResult<Object<'_>> {
    let report = py.detach(|| mmfq_eval::report::write(folder)).map_err(raise)?;
    let claims: Vec<_> = report
        .judgements
        .iter()
        .map(|judged| json!({ "text": judged.claim.text, "verdict": judged.verdict.to_string() }))
        .collect();
    let result = plain(py, &json!({ "claims": claims, "caveats": report.caveats }))?;
    result.set_item("page", report.page)?;
    Ok(result)
}

/// Runs the `mmfq` command, and gives its exit status.
#[pyfunction]
pub fn run_command(py: Python, arguments: Vec<OsString>, invocation: Vec<PathBuf>, own: Changes) -> PyResult<u8> {
    let program = mmfq_cli::Program { registry: own::registry(own.as_ref())?, invocation };
    Ok(py.detach(|| program.run(arguments)))
}
