//! A slot's results as NumPy arrays that belong to the user.

use mmfq_env::{Column, Packets};
use numpy::{PyArrayMethods, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple, PyType};

use crate::arrays::{Array, Stack, part};
use crate::pickle::{attribute, attributes, later_attribute, reduced};

/// The true result of a slot, with one value for each pair.
#[pyclass(frozen, get_all, module = "mmfq")]
pub struct Outcome {
    reward: Array<f32>,
    throughput: Array<f32>,
    rate_bit_s: Array<f32>,
    success: Array<f32>,
    risk: Array<f32>,
    listener_sinr_db: Option<Array<f32>>,
    switched: Option<Array<f32>>,
    sent: Option<Array<f32>>,
    collided: Option<Array<f32>>,
    arrived: Option<Array<f32>>,
    delivered: Option<Array<f32>>,
    dropped: Option<Array<f32>>,
    waited_slots: Option<Array<f32>>,
}

#[pymethods]
impl Outcome {
    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyTuple>> {
        let names = [
            "reward",
            "throughput",
            "rate_bit_s",
            "success",
            "risk",
            "listener_sinr_db",
            "switched",
            "sent",
            "collided",
            "arrived",
            "delivered",
            "dropped",
            "waited_slots",
        ];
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
            switched: later_attribute(state, "switched")?,
            sent: later_attribute(state, "sent")?,
            collided: later_attribute(state, "collided")?,
            arrived: later_attribute(state, "arrived")?,
            delivered: later_attribute(state, "delivered")?,
            dropped: later_attribute(state, "dropped")?,
            waited_slots: later_attribute(state, "waited_slots")?,
        })
    }
}

impl Outcome {
    /// A copy of some worlds' outcomes.
    pub fn of(mut stack: Stack<mmfq_env::Outcome>) -> Self {
        Self {
            reward: stack.column(|outcome| &outcome.reward),
            throughput: stack.column(|outcome| &outcome.throughput),
            rate_bit_s: stack.column(|outcome| &outcome.rate_bit_s),
            success: stack.column(|outcome| &outcome.success),
            risk: stack.column(|outcome| &outcome.risk),
            listener_sinr_db: stack.optional(|outcome| outcome.listener_sinr_db.as_deref()),
            switched: stack.optional(|outcome| outcome.switched.as_deref()),
            sent: stack.optional(|outcome| outcome.sent.as_deref()),
            collided: stack.optional(|outcome| outcome.collided.as_deref()),
            arrived: stack.optional(|outcome| Some(&outcome.packets.as_ref()?.arrived)),
            delivered: stack.optional(|outcome| Some(&outcome.packets.as_ref()?.delivered)),
            dropped: stack.optional(|outcome| Some(&outcome.packets.as_ref()?.dropped)),
            waited_slots: stack.optional(|outcome| Some(&outcome.packets.as_ref()?.waited_slots)),
        }
    }

    /// Each world's outcome. `shape` is that of the observation that goes with it.
    pub fn of_each_world(&self, py: Python, shape: &[usize]) -> PyResult<Vec<mmfq_env::Outcome>> {
        let n_worlds = shape.iter().rev().skip(1).product();
        let of_world = |world: usize| {
            let column = |array: &Array<f32>| {
                let array = array.bind(py).try_readonly()?;
                if array.shape() != shape {
                    return Err(PyValueError::new_err(format!(
                        "the outcome has shape {:?}, and the observation {shape:?}; give the two of one step",
                        array.shape()
                    )));
                }
                Ok(Column::from_slice(part(&array, world, n_worlds)?))
            };
            let packets = match (&self.arrived, &self.delivered, &self.dropped, &self.waited_slots) {
                (Some(arrived), Some(delivered), Some(dropped), Some(waited_slots)) => Some(Packets {
                    arrived: column(arrived)?,
                    delivered: column(delivered)?,
                    dropped: column(dropped)?,
                    waited_slots: column(waited_slots)?,
                }),
                _ => None,
            };
            Ok(mmfq_env::Outcome {
                reward: column(&self.reward)?,
                throughput: column(&self.throughput)?,
                rate_bit_s: column(&self.rate_bit_s)?,
                success: column(&self.success)?,
                risk: column(&self.risk)?,
                listener_sinr_db: self.listener_sinr_db.as_ref().map(column).transpose()?,
                switched: self.switched.as_ref().map(column).transpose()?,
                effect: None,
                sent: self.sent.as_ref().map(column).transpose()?,
                collided: self.collided.as_ref().map(column).transpose()?,
                packets,
            })
        };
        (0..n_worlds).map(of_world).collect()
    }
}
