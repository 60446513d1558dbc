//! Sweeps, their reports, and the whole command.

#![allow(clippy::too_many_arguments, reason = "they are Python's keyword arguments")]

use std::ffi::OsString;
use std::path::PathBuf;

use mmfq_study::sweep::{Options, Plan, Shard};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use serde_json::json;

use crate::background::interruptible;
use crate::convert::{Changes, changes, plain};
use crate::registry::{self, Classes};
use crate::threads::Threads;

/// Runs the cells that a sweep's folder lacks and, unless this is a shard, writes the report.
#[pyfunction]
#[pyo3(signature = (sweep, out, *, own=None, set=None, seed=0, quick=false, shard=None, threads=None))]
pub fn sweep<'py>(
    py: Python<'py>,
    sweep: PathBuf,
    out: PathBuf,
    own: Classes,
    set: Changes,
    seed: u64,
    quick: bool,
    shard: Option<&str>,
    threads: Option<i64>,
) -> PyResult<Bound<'py, PyAny>> {
    let changes = changes(&set)?.into_iter().map(|(key, value)| format!("{key}={value}")).collect();
    let options = Options { quick, changes, seed_offset: seed };
    let registry = registry::with_versions(&own)?;
    let part = shard.map_or(Ok(Shard::WHOLE), str::parse).map_err(PyValueError::new_err)?;
    let done = registry::keeping_versions(&own, || {
        interruptible(py, &mut Threads::new(threads)?, |watch| {
            mmfq_study::sweep::run(&Plan::read(sweep, &options, &registry)?, &out, part, watch)
        })
    })?;
    let result = plain(py, &json!({ "played": done.played, "reused": done.reused, "diverged": done.diverged }))?;
    result.set_item("report", shard.is_none().then(|| report(py, out, threads)).transpose()?)?;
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
#[pyo3(signature = (folder, *, threads=None))]
pub fn report(py: Python<'_>, folder: PathBuf, threads: Option<i64>) -> PyResult<Bound<'_, PyAny>> {
    let report = interruptible(py, &mut Threads::new(threads)?, |_| mmfq_report::write(folder))?;
    let claims: Vec<_> = report
        .judgements
        .iter()
        .map(|judged| json!({ "text": judged.claim.text, "verdict": judged.verdict.to_string() }))
        .collect();
    let result = plain(py, &json!({ "claims": claims, "caveats": report.caveats, "doubts": report.doubts }))?;
    result.set_item("page", report.page)?;
    Ok(result)
}

/// Runs the `mmfq` command, and gives its exit status.
#[pyfunction]
pub fn run_command(py: Python, arguments: Vec<OsString>, invocation: Vec<PathBuf>, own: Classes) -> PyResult<u8> {
    let program = mmfq_cli::Program { registry: registry::with_versions(&own)?, invocation };
    Ok(py.detach(|| program.run(arguments)))
}
