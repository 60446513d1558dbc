//! NumPy arrays with one part for each world.

use numpy::ndarray::{ArrayD, IxDyn};
use numpy::{Element, PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn};
use pyo3::prelude::*;

use crate::spares::Spares;

pub type Array<T> = Py<PyArrayDyn<T>>;

/// Hands a vector to NumPy without a copy.
pub fn array<T: Element>(py: Python, values: Vec<T>, outer: &[usize], inner: &[usize]) -> Array<T> {
    let values = ArrayD::from_shape_vec(IxDyn(&[outer, inner].concat()), values).expect("the values fill the shape");
    PyArrayDyn::from_owned_array(py, values).unbind()
}

/// One world's values in an array that holds those of `n_worlds`.
pub fn part<'a, T: Element>(array: &'a PyReadonlyArrayDyn<T>, world: usize, n_worlds: usize) -> PyResult<&'a [T]> {
    let values = array.as_slice()?;
    let len = values.len() / n_worlds;
    Ok(&values[world * len..][..len])
}

/// Copies the same field of every world's observation or outcome into one array.
pub struct Stack<'a, Source> {
    pub py: Python<'a>,
    pub sources: &'a [&'a Source],
    /// The leading axis of every array, or empty for none.
    pub worlds: &'a [usize],
    pub spares: &'a mut Spares,
}

impl<Source> Stack<'_, Source> {
    /// An array in which `write` fills each world's part, whose shape is `inner`.
    pub fn written<T: Element>(&mut self, inner: &[usize], write: impl Fn(&Source, &mut [T])) -> Array<T> {
        let array = self.spares.take(self.py, &[self.worlds, inner].concat());
        let mut borrowed = array.bind(self.py).readwrite();
        let values = borrowed.as_slice_mut().expect("a spare array is contiguous");
        let parts = values.chunks_exact_mut(inner.iter().product::<usize>().max(1));
        self.sources.iter().zip(parts).for_each(|(source, part)| write(source, part));
        drop(borrowed);
        array
    }

    /// A field with one value for each pair.
    pub fn column(&mut self, of: fn(&Source) -> &[f32]) -> Array<f32> {
        self.written(&[of(self.sources[0]).len()], |source, part| part.copy_from_slice(of(source)))
    }

    /// The same for a field of an optional part. The worlds share a scenario, so it is in all of them or in none.
    pub fn optional(&mut self, of: fn(&Source) -> Option<&[f32]>) -> Option<Array<f32>> {
        let n_pairs = of(self.sources[0])?.len();
        Some(self.written(&[n_pairs], |source, part| of(source).map_or((), |values| part.copy_from_slice(values))))
    }
}
