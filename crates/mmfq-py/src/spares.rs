//! Arrays that are used again once nobody else refers to them.
//!
//! The allocator hands a large batch's freed arrays back to the system, and the page faults of getting them again cost as
//! much as the slot itself.

use std::collections::VecDeque;

use numpy::{Element, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;

/// The arrays that were handed out in this step and the two before it. Every step asks for its arrays in one order.
#[derive(Default)]
pub struct Spares {
    before_last: VecDeque<Py<PyAny>>,
    last: VecDeque<Py<PyAny>>,
    current: VecDeque<Py<PyAny>>,
}

impl Spares {
    /// A loop still holds the last step's arrays while it steps, so those before are the first that can be free.
    pub fn begin_step(&mut self) {
        self.before_last.clear();
        std::mem::swap(&mut self.before_last, &mut self.last);
        std::mem::swap(&mut self.last, &mut self.current);
    }

    /// An array with arbitrary values.
    pub fn take<T: Element>(&mut self, py: Python, shape: &[usize]) -> Py<PyArrayDyn<T>> {
        let ours_alone = self.before_last.pop_front().filter(|array| references(py, array) == 1);
        let of_this_type = ours_alone.and_then(|array| array.into_bound(py).cast_into::<PyArrayDyn<T>>().ok());
        let fits = |array: &Bound<PyArrayDyn<T>>| {
            array.shape() == shape && array.is_c_contiguous() && array.try_readwrite().is_ok()
        };
        let array = of_this_type.filter(fits).unwrap_or_else(|| PyArrayDyn::zeros(py, shape, false));
        self.current.push_back(array.clone().into_any().unbind());
        array.unbind()
    }
}

#[allow(deprecated, reason = "its replacement is unsafe, and the GIL is held")]
fn references<T>(py: Python, object: &Py<T>) -> isize {
    object.get_refcnt(py)
}
