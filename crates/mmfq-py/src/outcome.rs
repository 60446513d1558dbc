//! A slot's results as NumPy arrays that belong to the user.

use mmfq_env::{Column, Outcome as Played};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple, PyType};

use crate::observation::{Array, array, stack};
use crate::pickle::{attribute, attributes, reduced};

/// The true result of a slot, with one value for each pair.
#[pyclass(frozen, get_all, module = "mmfq")]
pub struct Outcome {
    reward: Array<f32>,
    throughput: Array<f32>,
    rate_bit_s: Array<f32>,
    success: Array<f32>,
    risk: Array<f32>,
    listener_sinr_db: Option<Array<f32>>,
}

#[pymethods]
impl Outcome {
    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyTuple>> {
        let names = ["reward", "throughput", "rate_bit_s", "success", "risk", "listener_sinr_db"];
        reduced(this, attributes(this, &names)?)
    }

    #[classmethod]
    fn _restore(_class: &Bound<PyType>, state: &Bound<PyDict>) -> PyResult<Self> {
        Ok(Self {
            reward: attribute(state, "reward")?,
            throughput: attribute(state, "throughput")?,
            rate_bit_s: attribute(state, "rate_bit_s")?,
            success: attribute(state, "success")?,
            risk: attribute(state, "risk")?,
            listener_sinr_db: attribute(state, "listener_sinr_db")?,
        })
    }
}

impl Outcome {
    /// `worlds` is the leading axis of every array, or empty for none.
    pub fn of(py: Python, all: &[&Played], worlds: &[usize]) -> Self {
        let n_pairs = all[0].reward.len();
        let column = |of: fn(&Played) -> &Column| {
            array(py, stack(all.iter().map(|played| &**of(played)), n_pairs), worlds, &[n_pairs])
        };
        Self {
            reward: column(|played| &played.reward),
            throughput: column(|played| &played.throughput),
            rate_bit_s: column(|played| &played.rate_bit_s),
            success: column(|played| &played.success),
            risk: column(|played| &played.risk),
            listener_sinr_db: all[0]
                .listener_sinr_db
                .as_ref()
                .map(|_| column(|played| played.listener_sinr_db.as_ref().unwrap_or(&played.risk))),
        }
    }
}
