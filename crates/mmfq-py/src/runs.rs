//! Run folders: training into them, which Ctrl-C can stop, and reading them.

#![allow(clippy::too_many_arguments, reason = "they are Python's keyword arguments")]

use std::path::{Path, PathBuf};

use mmfq_env::Scenario;
use mmfq_env::keys::Layers;
use mmfq_report::TensorBoard;
use mmfq_study::run::{self, Finished, Job, Run};
use mmfq_study::{Error, Settings};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::json;

use crate::arrays::array;
use crate::background::here_or_on_pool;
use crate::convert::{Changes, layers, plain, raise, settings_dict};
use crate::registry::{self, Classes};
use crate::threads::Threads;

/// Every resolved key, as nested dicts.
#[pyfunction]
#[pyo3(signature = (scenario, *, own=None, set=None))]
pub fn scenario<'py>(py: Python<'py>, scenario: PathBuf, own: Classes, set: Changes) -> PyResult<Bound<'py, PyDict>> {
    let settings = Settings::for_any_command(&registry::without_versions(&own)?, &layers(&scenario, &set)?);
    settings_dict(py, &settings.map_err(raise)?.to_table())
}

/// Trains a learner into a run folder, as `mmfq train` does.
#[pyfunction]
#[pyo3(signature = (scenario, out, *, algorithm=None, own=None, set=None, seed=None, resume=false, tensorboard=None, threads=None))]
pub fn train<'py>(
    py: Python<'py>,
    scenario: PathBuf,
    out: PathBuf,
    algorithm: Option<&str>,
    own: Classes<'py>,
    set: Changes,
    seed: Option<u64>,
    resume: bool,
    tensorboard: Option<PathBuf>,
    threads: Option<i64>,
) -> PyResult<Bound<'py, PyAny>> {
    let given = layers(&scenario, &set)?;
    let name = || algorithm.map(str::to_owned).or_else(|| algorithm_in(&given)).or_else(|| algorithm_of_run(&out));
    let request = Request { given: &given, out: &out, own: &own, seed, resume, tensorboard, threads };
    request.learn(py, name, |job| run::train(&given, algorithm, job))
}

/// Goes on learning from a run's weights in another scenario, as `mmfq adapt` does.
#[pyfunction]
#[pyo3(signature = (run, scenario, out, *, own=None, set=None, seed=None, resume=false, tensorboard=None, threads=None))]
pub fn adapt<'py>(
    py: Python<'py>,
    run: PathBuf,
    scenario: PathBuf,
    out: PathBuf,
    own: Classes<'py>,
    set: Changes,
    seed: Option<u64>,
    resume: bool,
    tensorboard: Option<PathBuf>,
    threads: Option<i64>,
) -> PyResult<Bound<'py, PyAny>> {
    let given = layers(&scenario, &set)?;
    let request = Request { given: &given, out: &out, own: &own, seed, resume, tensorboard, threads };
    request.learn(py, || algorithm_of_run(&run), |job| run::adapt(&run, &given, job))
}

/// Reads a run folder.
#[pyfunction]
pub fn load_run(py: Python<'_>, folder: PathBuf) -> PyResult<Bound<'_, PyAny>> {
    run_dict(py, Run::open(&folder).map_err(raise)?, &folder)
}

/// The arguments that `train` and `adapt` share.
struct Request<'a, 'py> {
    given: &'a Layers,
    out: &'a Path,
    own: &'a Classes<'py>,
    seed: Option<u64>,
    resume: bool,
    tensorboard: Option<PathBuf>,
    threads: Option<i64>,
}

impl<'py> Request<'_, 'py> {
    /// Does the job. `algorithm` names its learner, and decides only which thread the job runs on.
    fn learn(
        self,
        py: Python<'py>,
        algorithm: impl FnOnce() -> Option<String>,
        work: impl FnOnce(Job) -> Result<Finished, Error> + Send,
    ) -> PyResult<Bound<'py, PyAny>> {
        let Self { given, out, own, seed, resume, tensorboard, threads } = self;
        let registry = &registry::with_versions(own)?;
        let mut threads = Threads::new(threads)?;
        let is_mostly_python = own.is_some()
            && algorithm().is_some_and(|name| registry::is_own(own, &name))
            && Scenario::resolve(given).is_ok_and(|scenario| threads.add_nothing_to(&scenario));
        let finished = registry::keeping_versions(own, || {
            here_or_on_pool(py, &mut threads, is_mostly_python, |watch| {
                let board = tensorboard.map(|folder| TensorBoard::new(&folder, watch)).transpose()?;
                let watch = board.as_ref().map_or(watch, |board| board);
                work(Job { registry, out, seed, resume, draw_curve: Some(mmfq_report::run_curve), watch })
            })
        })?;
        run_dict(py, finished.run, out)
    }
}

fn algorithm_in(keys: &Layers) -> Option<String> {
    Some(keys.get("train.algorithm")?.as_str()?.to_owned())
}

fn algorithm_of_run(folder: &Path) -> Option<String> {
    algorithm_in(&Run::open(folder).ok()?.layers().ok()?)
}

fn run_dict<'py>(py: Python<'py>, run: Run, folder: &Path) -> PyResult<Bound<'py, PyAny>> {
    let about = json!({
        "seed": run.seed,
        "mmfq_version": run.mmfq_version,
        "model_version": run.model_version,
        "instruction_sets": run.instruction_sets,
        "adapted_from": run.parent,
        "history": run.history,
        "held_out": run.held_out,
        "method_versions": run.method_versions,
        "learner_versions": run.learner_versions,
        "unfinished": run.unfinished(),
        "divergence": run.divergence,
    });
    let about = plain(py, &about)?;
    let keys = run.layers().map_err(raise)?.table("").map_err(raise)?;
    about.set_item("settings", settings_dict(py, &keys)?)?;

    let n_sets = run.weights.sets;
    let named = PyDict::new(py);
    for part in run.named_parts().map_err(raise)? {
        let values = PyArray1::from_vec(py, run.weights.of_part(&part));
        named.set_item(&part.name, values.reshape([&[n_sets], &part.shape[..]].concat())?)?;
    }
    about.set_item("named_weights", named)?;
    let set_len = run.weights.values.len() / n_sets;
    about.set_item("weights", array(py, run.weights.values, &[n_sets], &[set_len]))?;
    about.set_item("folder", folder)?;
    Ok(about)
}
