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

/// The policies that are added to a sweep.
#[derive(FromPyObject)]
pub enum Added {
    One(PathBuf),
    Several(Vec<PathBuf>),
}

/// Runs the cells that a sweep's folder lacks and, unless this is a shard, writes the report.
#[pyfunction]
#[pyo3(signature = (
    sweep, out=None, *, own=None, add=None, set=None, seed=0, quick=false, from_nothing=false, shard=None, threads=None
))]
pub fn sweep<'py>(
    py: Python<'py>,
    sweep: PathBuf,
    out: Option<PathBuf>,
    own: Classes,
    add: Option<Added>,
    set: Changes,
    seed: u64,
    quick: bool,
    from_nothing: bool,
    shard: Option<&str>,
    threads: Option<i64>,
) -> PyResult<Bound<'py, PyAny>> {
    let changes = changes(&set)?.into_iter().map(|(key, value)| format!("{key}={value}")).collect();
    let added = match add {
        Some(Added::One(policy)) => vec![policy],
        Some(Added::Several(policies)) => policies,
        None => Vec::new(),
    };
    let added = added.iter().map(|policy| policy.to_string_lossy().into_owned()).collect();
    let options = Options { quick, changes, seed_offset: seed, added, from_nothing };
    let registry = registry::with_versions(&own)?;
    let part = shard.map_or(Ok(Shard::WHOLE), str::parse).map_err(PyValueError::new_err)?;
    let (done, out) = registry::keeping_versions(&own, || {
        interruptible(py, &mut Threads::new(threads)?, |watch| {
            let plan = Plan::read(sweep, &options, &registry)?;
            let out = out.unwrap_or_else(|| plan.default_folder().to_owned());
            mmfq_study::sweep::run(&plan, &out, part, watch).map(|done| (done, out))
        })
    })?;
    let counts =
        json!({ "played": done.played, "reused": done.reused, "shipped": done.shipped, "diverged": done.diverged });
    let result = plain(py, &counts)?;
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
    let fields = json!({
        "version": report.version,
        "leaderboard": report.leaderboard,
        "claims": claims,
        "caveats": report.caveats,
        "doubts": report.doubts,
    });
    let result = plain(py, &fields)?;
    result.set_item("page", report.page)?;
    Ok(result)
}

/// Runs the `mmfq` command, and gives its exit status.
#[pyfunction]
pub fn run_command(py: Python, arguments: Vec<OsString>, invocation: Vec<PathBuf>, own: Classes) -> PyResult<u8> {
    let program = mmfq_cli::Program { registry: registry::with_versions(&own)?, invocation };
    Ok(py.detach(|| program.run(arguments)))
}
