//! Settings, results and errors on their way between Python and Rust.

use std::path::{Path, PathBuf};

use mmfq_env::keys::Layers;
use mmfq_env::{LearnError, PolicyError, Scenario, StepError};
use mmfq_study::{Error, Settings};
use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use toml::{Table, Value};

/// The `set` argument: dotted keys and their values.
pub type Changes<'py> = Option<Bound<'py, PyDict>>;

fn to_toml(key: &str, object: &Bound<PyAny>, depth: usize) -> PyResult<Value> {
    let unfit = || {
        PyTypeError::new_err(format!(
            "`{key}` cannot be {object:?}; give a number, a bool, text, a path, a list or a dict"
        ))
    };
    Ok(if let Ok(flag) = object.extract::<bool>() {
        flag.into()
    } else if let Ok(whole) = object.extract::<i64>() {
        whole.into()
    } else if let Ok(text) = object.extract::<PathBuf>() {
        text.to_str().ok_or_else(unfit)?.into()
    } else if depth > 8 {
        return Err(unfit());
    } else if let Ok(table) = object.cast::<PyDict>() {
        let entry =
            |(name, value): (Bound<PyAny>, Bound<PyAny>)| Ok((name.extract()?, to_toml(key, &value, depth + 1)?));
        table.iter().map(entry).collect::<PyResult<Table>>()?.into()
    } else if let Ok(items) = object.try_iter() {
        items.map(|item| to_toml(key, &item?, depth + 1)).collect::<PyResult<Vec<_>>>()?.into()
    } else {
        object.extract::<f64>().map_err(|_| unfit())?.into()
    })
}

pub fn changes(set: &Changes) -> PyResult<Vec<(String, Value)>> {
    let change = |(key, value): (Bound<PyAny>, Bound<PyAny>)| {
        let key: String = key.extract()?;
        to_toml(&key, &value, 0).map(|value| (key, value))
    };
    set.iter().flatten().map(change).collect()
}

pub fn layers(scenario: &Path, set: &Changes) -> PyResult<Layers> {
    let mut given = Scenario::layers(scenario, &[""; 0]).map_err(raise)?;
    changes(set)?.into_iter().try_for_each(|(key, value)| given.set(&key, value)).map_err(raise)?;
    Ok(given)
}

pub fn scenario_of(given: &Layers) -> PyResult<Scenario> {
    Settings::scenario_of(&mmfq_study::Registry::default(), given).map_err(raise)
}

/// Settings as nested dicts. They go as TOML, which unlike JSON has infinity.
pub fn settings_dict<'py>(py: Python<'py>, table: &Table) -> PyResult<Bound<'py, PyDict>> {
    Ok(py.import("tomllib")?.call_method1("loads", (table.to_string(),))?.cast_into()?)
}

/// Results as plain Python data.
pub fn plain<'py>(py: Python<'py>, value: &impl serde::Serialize) -> PyResult<Bound<'py, PyAny>> {
    py.import("json")?.call_method1("loads", (PyString::new(py, &serde_json::json!(value).to_string()),))
}

/// An exception on its way through Rust.
#[derive(Debug, thiserror::Error)]
#[error("{description}")]
struct Raised {
    exception: PyErr,
    /// What the command and a sweep's failed cells show in place of a traceback.
    description: String,
}

/// Wraps an exception from a user's code, so that [`raise`] can give it back.
pub fn caught(exception: PyErr) -> PolicyError {
    let describe = |py: Python| -> PyResult<String> {
        py.import("mmfq._own")?.call_method1("describe", (exception.value(py), exception.traceback(py)))?.extract()
    };
    let description = Python::attach(describe).unwrap_or_else(|_| exception.to_string());
    PolicyError::other(Raised { exception, description })
}

fn was_raised_in_python(error: &Error) -> bool {
    match error {
        Error::Policy(PolicyError::Other(error)) => error.is::<Raised>(),
        Error::Within { source, .. } => was_raised_in_python(source),
        _ => false,
    }
}

/// The ordinary exception for an error. One that a user's own code raised comes back as it was.
pub fn raise(error: impl Into<Error>) -> PyErr {
    match error.into() {
        Error::Policy(PolicyError::Other(error)) => match error.downcast::<Raised>() {
            Ok(raised) => raised.exception,
            Err(error) => PyValueError::new_err(error.to_string()),
        },
        Error::Within { place, source } if was_raised_in_python(&source) => {
            let exception = raise(*source);
            // An exception that takes no note is still worth raising.
            Python::attach(|py| _ = exception.value(py).call_method1("add_note", (format!("in {place}"),)));
            exception
        }
        error @ Error::Policy(PolicyError::Step(StepError::NoEpisode)) => PyRuntimeError::new_err(error.to_string()),
        error @ Error::Learn(LearnError::Diverged { .. }) => PyRuntimeError::new_err(error.to_string()),
        ref error @ Error::Io { ref cause, .. } => std::io::Error::new(cause.kind(), error.to_string()).into(),
        Error::Stopped => PyKeyboardInterrupt::new_err(()),
        error => PyValueError::new_err(error.to_string()),
    }
}

pub fn raise_step(error: StepError) -> PyErr {
    raise(PolicyError::from(error))
}
