//! Actions from NumPy arrays or lists.

use mmfq_env::{Action, Observation};
use numpy::{PyArrayDescrMethods, PyArrayDyn, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods, dtype};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

/// Reads what a user's `act` returned: channels, or a tuple of channels and power levels.
pub fn read_answer(
    answer: Bound<PyAny>,
    shape: &[usize],
    observation: &Observation,
    actions: &mut [Action],
) -> PyResult<()> {
    // A tuple of two sequences is channels and power levels; a tuple of two numbers is two pairs' channels.
    let two = answer.cast::<PyTuple>().ok().and_then(|tuple| tuple.extract::<(Bound<PyAny>, Bound<PyAny>)>().ok());
    let (channels, levels) = match two {
        Some((channels, levels)) if channels.len().is_ok() => (channels, Some(levels)),
        _ => (answer, None),
    };
    let name = "the channels that `act` returned";
    read(name, &channels, shape, observation.n_channels(), actions, |action| &mut action.channel)?;
    let Some(levels) = levels else {
        actions.iter_mut().for_each(|action| action.power_level = 0);
        return Ok(());
    };
    let name = "the power levels that `act` returned";
    read(name, &levels, shape, observation.n_power_levels(), actions, |action| &mut action.power_level)
}

/// Reads one field of every action, and checks it against `0..limit` before any world moves.
pub fn read(
    name: &str,
    given: &Bound<PyAny>,
    shape: &[usize],
    limit: usize,
    actions: &mut [Action],
    field: impl Fn(&mut Action) -> &mut usize,
) -> PyResult<()> {
    let py = given.py();
    let array: Bound<PyArrayDyn<i64>> = match given.cast::<PyArrayDyn<i64>>() {
        Ok(array) if array.is_c_contiguous() && array.is_aligned() => array.clone(),
        _ => {
            let array = py.import("numpy")?.call_method1("asarray", (given,))?.cast_into::<PyUntypedArray>()?;
            // Rounding a float, or taking a bool for a number, would hide a slip.
            if !b"iu".contains(&array.dtype().kind()) {
                return Err(PyTypeError::new_err(format!("{name} must be integers, not {}", array.dtype())));
            }
            array.call_method1("astype", (dtype::<i64>(py), "C"))?.cast_into()?
        }
    };
    if array.shape() != shape {
        return Err(PyValueError::new_err(format!(
            "{name} have shape {:?}; give {shape:?}, one for each pair",
            array.shape()
        )));
    }
    let array = array.try_readonly()?;
    let values = array.as_slice()?;
    // A negative number becomes a huge one.
    if mmfq_simd::dispatch!(_simd => values.iter().fold(0, |most, &value| most.max(value as u64))) >= limit as u64 {
        let at = values.iter().take_while(|&&value| (value as u64) < limit as u64).count();
        let pair = at % shape[shape.len() - 1];
        return Err(PyValueError::new_err(format!(
            "{name} hold {} for pair {pair}; choose from 0 to {}",
            values[at],
            limit - 1
        )));
    }
    actions.iter_mut().zip(values).for_each(|(action, &value)| *field(action) = value as usize);
    Ok(())
}
