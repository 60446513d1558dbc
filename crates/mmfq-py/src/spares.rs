//! Large arrays that are used again once nobody else refers to them, since fresh memory of their size costs more in page
//! faults than the slot itself.

use std::collections::VecDeque;

use numpy::{Element, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::observation::Array;

/// The last two arrays of one kind that were handed out.
#[derive(Default)]
pub struct Spares<T>(VecDeque<Array<T>>);

impl<T: Element> Spares<T> {
    /// An array with arbitrary values.
    pub fn take(&mut self, py: Python, shape: &[usize]) -> Array<T> {
        // A loop still holds the last observation while it steps, so the one before is the first that can be free.
        let older = if self.0.len() > 1 { self.0.pop_front() } else { None };
        let is_spare = |array: &Array<T>| {
            let is_ours_alone = references(py, array) == 1;
            let array = array.bind(py);
            is_ours_alone && array.shape() == shape && array.is_c_contiguous() && array.try_readwrite().is_ok()
        };
        let array = older.filter(is_spare).unwrap_or_else(|| PyArrayDyn::zeros(py, shape, false).unbind());
        self.0.push_back(array.clone_ref(py));
        array
    }
}

#[allow(deprecated, reason = "its replacement is unsafe, and the GIL is held")]
fn references<T>(py: Python, object: &Py<T>) -> isize {
    object.get_refcnt(py)
}
