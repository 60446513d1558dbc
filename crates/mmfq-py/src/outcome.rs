//! A slot's results as NumPy arrays that belong to the user.

use mmfq_env::{Column, Outcome as Played};
use pyo3::prelude::*;

use crate::observation::{Array, array, stack};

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
