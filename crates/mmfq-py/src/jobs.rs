//! Training, evaluation, sweeps and replays, each of which Ctrl-C can stop.

#![allow(clippy::too_many_arguments, reason = "they are Python's keyword arguments")]

use std::ffi::OsString;
use std::path::PathBuf;

use mmfq_env::keys::Layers;
use mmfq_env::learn_episode;
use mmfq_env::{Episode, Policy, Scenario, World};
use mmfq_eval::evaluate_one;
use mmfq_study::run::{self, Job, Run};
use mmfq_study::sweep::{Options, Plan, Shard};
use mmfq_study::{Contender, Registry, Settings};
use pyo3::exceptions::{PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::json;

use crate::background::interruptible;
use crate::convert::{Changes, changes, layers, plain, raise, scenario_of, settings_dict};
use crate::observation::array;
use crate::own::{self, Own};
use crate::seeding::whole_number;
use crate::threads::{Threads, keep_work_on_this_thread};

type Object<'py> = Bound<'py, PyAny>;

/// Every resolved key, as nested dicts.
#[pyfunction]
#[pyo3(signature = (scenario, *, set=None))]
pub fn scenario<'py>(py: Python<'py>, scenario: PathBuf, set: Changes) -> PyResult<Bound<'py, PyDict>> {
    settings_dict(
        py,
        &Settings::for_any_command(&Registry::default(), &layers(&scenario, &set)?).map_err(raise)?.to_table(),
    )
}

fn run_dict<'py>(py: Python<'py>, run: Run, folder: PathBuf) -> PyResult<Object<'py>> {
    let about = json!({
        "seed": run.seed, "mmfq_version": run.mmfq_version, "model_version": run.model_version,
        "instruction_sets": run.instruction_sets, "adapted_from": run.parent, "history": run.history,
        "method_versions": run.method_versions, "unfinished": run.unfinished(), "divergence": run.divergence,
    });
    let (about, sets) = (plain(py, &about)?, run.weights.sets);
    about
        .set_item("settings", settings_dict(py, &run.layers().and_then(|keys| Ok(keys.table("")?)).map_err(raise)?)?)?;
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
    threads: Option<i64>,
) -> PyResult<Object<'py>> {
    let (given, registry) = (layers(&scenario, &set)?, &Registry::default());
    let finished = interruptible(py, &mut Threads::new(threads)?, |watch| {
        run::train(
            &given,
            algorithm,
            Job { registry, out: &out, seed, resume, draw_curve: Some(mmfq_report::run_curve), watch },
        )
    })?;
    run_dict(py, finished.run, out)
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
    threads: Option<i64>,
) -> PyResult<Object<'py>> {
    let (given, registry) = (layers(&scenario, &set)?, &Registry::default());
    let finished = interruptible(py, &mut Threads::new(threads)?, |watch| {
        run::adapt(
            &run,
            &given,
            Job { registry, out: &out, seed, resume, draw_curve: Some(mmfq_report::run_curve), watch },
        )
    })?;
    run_dict(py, finished.run, out)
}

/// Reads a run folder.
#[pyfunction]
pub fn load_run(py: Python<'_>, folder: PathBuf) -> PyResult<Object<'_>> {
    run_dict(py, Run::open(&folder).map_err(raise)?, folder)
}

/// The scenario, and each policy that is a name or a run folder and not an object of the user's.
fn contenders(policies: &[Object], given: &Layers) -> PyResult<(Scenario, Vec<Option<Contender>>)> {
    let paths: Vec<Option<PathBuf>> = policies.iter().map(|policy| policy.extract().ok()).collect();
    let named: Vec<_> = paths.iter().flatten().map(PathBuf::as_path).collect();
    let (scenario, opened) = match named.is_empty() {
        true => (scenario_of(given)?, Vec::new()),
        false => Contender::open_all(&Registry::default(), &named, given).map_err(raise)?,
    };
    let mut opened = opened.into_iter();
    Ok((scenario, paths.iter().map(|path| path.as_ref().and_then(|_| opened.next())).collect()))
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
    threads: Option<i64>,
) -> PyResult<Object<'py>> {
    let py = policy.py();
    let (scenario, contenders) = contenders(std::slice::from_ref(policy), &layers(&scenario, &set)?)?;
    let threads = &mut Threads::new(threads)?;
    let evaluation = match &contenders[0] {
        Some(contender) => interruptible(py, threads, |watch| contender.evaluate(&scenario, seed, episodes, watch))?,
        None => Own::new(policy)?
            .drive(py, &scenario, threads, |own, watch| Ok(evaluate_one(own, &scenario, seed, episodes, watch)?))?,
    };
    plain(py, &evaluation)
}

/// Trains a learner of your own on the episodes that the built-in ones train on, and gives each episode's means.
///
/// It goes on from the learner's last episode under this seed, unless `first_episode` is given. The learner is frozen
/// at the end, unless `freeze` is false, and the next call undoes that.
#[pyfunction]
#[pyo3(signature = (learner, scenario, *, episodes, set=None, seed=0, first_episode=None, freeze=true, threads=None))]
pub fn learn<'py>(
    learner: &Object<'py>,
    scenario: PathBuf,
    episodes: u64,
    set: Changes,
    seed: u64,
    first_episode: Option<i128>,
    freeze: bool,
    threads: Option<i64>,
) -> PyResult<Object<'py>> {
    let py = learner.py();
    let scenario = scenario_of(&layers(&scenario, &set)?)?;
    let first_episode = whole_number("first_episode", first_episode)?;
    let mut threads = Threads::new(threads)?;
    // Every refusal comes before the learner is unfrozen.
    Own::new(learner)?;
    if !learner.hasattr("learn")? {
        return Err(PyTypeError::new_err(format!("{learner:?} is no learner; give it `learn(outcome, observation)`")));
    }

    let progress = py.import("mmfq._progress")?;
    progress.call_method1("unfreeze", (learner,))?;
    let mut next_episode = match first_episode {
        Some(index) => index,
        None => progress.call_method1("next_episode", (learner, seed))?.extract()?,
    };
    // What the learner needs is read once it is unfrozen, since `freeze` may have changed that too.
    let history = Own::new(learner)?.drive(py, &scenario, &mut threads, |own, watch| {
        let mut world = World::new(&scenario);
        let mut history = Vec::new();
        for _ in 0..episodes {
            history.push(learn_episode(&mut world, own, seed, Episode::training(next_episode), watch)?.means());
            next_episode = next_episode.wrapping_add(1);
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

/// Writes one held-out episode as an HTML page, as `mmfq replay` does.
#[pyfunction]
#[pyo3(signature = (policy, scenario, out, *, versus=None, episode=0, set=None, seed=0, threads=None))]
pub fn replay<'py>(
    policy: Object<'py>,
    scenario: PathBuf,
    out: PathBuf,
    versus: Option<Object<'py>>,
    episode: u64,
    set: Changes,
    seed: u64,
    threads: Option<i64>,
) -> PyResult<()> {
    let py = policy.py();
    let policies: Vec<_> = [policy].into_iter().chain(versus).collect();
    let (scenario, contenders) = contenders(&policies, &layers(&scenario, &set)?)?;
    let threads = &mut Threads::new(threads)?;
    // The policies are made on this thread, before the pool takes over.
    keep_work_on_this_thread()?;
    let named = |(policy, contender): (&Object, Option<Contender>)| -> PyResult<(String, Box<dyn Policy>)> {
        Ok(match contender {
            Some(contender) => (contender.label(&policy.to_string()), contender.policy(&scenario).map_err(raise)?),
            None => (policy.get_type().name()?.to_string(), Box::new(Own::new(policy)?)),
        })
    };
    let policies = policies.iter().zip(contenders).map(named).collect::<PyResult<_>>()?;
    interruptible(py, threads, |watch| mmfq_report::replay::write(policies, &scenario, seed, episode, &out, watch))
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
    threads: Option<i64>,
) -> PyResult<Object<'py>> {
    let changes = changes(&set)?.into_iter().map(|(key, value)| format!("{key}={value}")).collect();
    let (options, registry) = (Options { quick, changes, seed_offset: seed }, own::registry(own.as_ref())?);
    let part = shard.map_or(Ok(Shard::WHOLE), str::parse).map_err(PyValueError::new_err)?;
    let done = own::keeping_versions(own.as_ref(), || {
        interruptible(py, &mut Threads::new(threads)?, |watch| {
            mmfq_study::sweep::run(&Plan::read(sweep, &options, &registry)?, &out, part, watch)
        })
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
    let report = py.detach(|| mmfq_report::write(folder)).map_err(raise)?;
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
