//! What `pickle` and `copy` keep of our objects.

use mmfq_env::codec;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Rises whenever the layout of pickled worlds changes, that of [`mmfq_env::Snapshot`] included.
const LAYOUT_VERSION: u32 = 3;
const OLDEST_LAYOUT_VERSION: u32 = 2;
/// The layout's version, the model's version and a checksum, of four bytes each.
const HEADER_BYTES: usize = 12;

/// What `__reduce__` returns: the class's `_restore` method, and the state to call it with.
pub fn reduced<'py>(object: &Bound<'py, PyAny>, state: impl IntoPyObject<'py>) -> PyResult<Bound<'py, PyTuple>> {
    (object.get_type().getattr("_restore")?, (state,)).into_pyobject(object.py())
}

/// Some attributes of an object, by name.
pub fn attributes<'py>(object: &Bound<'py, PyAny>, names: &[&str]) -> PyResult<Bound<'py, PyDict>> {
    let state = PyDict::new(object.py());
    names.iter().try_for_each(|&name| state.set_item(name, object.getattr(name)?))?;
    Ok(state)
}

/// One of the [`attributes`] that were pickled.
pub fn attribute<'py, T: FromPyObjectOwned<'py>>(state: &Bound<'py, PyDict>, name: &str) -> PyResult<T> {
    let value = state.get_item(name)?.and_then(|value| value.extract().ok());
    value.ok_or_else(|| unfit(&format!("its `{name}` is missing or of another type")))
}

/// An attribute that older pickles lack.
pub fn later_attribute<'py, T: FromPyObjectOwned<'py>>(state: &Bound<'py, PyDict>, name: &str) -> PyResult<Option<T>> {
    if state.contains(name)? { attribute(state, name) } else { Ok(None) }
}

/// A value's bytes, behind a header that lets [`Pickled`] refuse them once they are damaged or out of date.
pub fn to_bytes(model_version: u32, value: &impl Serialize) -> Vec<u8> {
    let content = codec::encode(value);
    let header = codec::encode(&[LAYOUT_VERSION, model_version, crc32fast::hash(&content)]);
    [header, content].concat()
}

/// What [`to_bytes`] wrote, undamaged and in a layout that this release reads.
pub struct Pickled<'a> {
    pub layout_version: u32,
    model_version: u32,
    content: &'a [u8],
}

impl<'a> Pickled<'a> {
    pub fn of(bytes: &'a [u8]) -> PyResult<Self> {
        let damaged = || PyValueError::new_err("this pickle is damaged; copy it again from where it was written");
        let (header, content) = bytes.split_at_checked(HEADER_BYTES).ok_or_else(damaged)?;
        let [layout_version, model_version, checksum]: [u32; 3] = codec::decode(header).map_err(|_| damaged())?;
        if !(OLDEST_LAYOUT_VERSION..=LAYOUT_VERSION).contains(&layout_version) {
            return Err(unfit(&format!("it has layout {layout_version}, not {LAYOUT_VERSION}")));
        }
        if crc32fast::hash(content) != checksum {
            return Err(damaged());
        }
        Ok(Self { layout_version, model_version, content })
    }

    pub fn content<T: DeserializeOwned>(&self) -> PyResult<T> {
        codec::decode(self.content).map_err(|_| unfit("its layout differs"))
    }

    /// A world cannot go on under another model than it began under.
    pub fn check_model(&self, model_version: u32) -> PyResult<()> {
        if self.model_version != model_version {
            return Err(unfit(&format!("it has model version {}, not {model_version}", self.model_version)));
        }
        Ok(())
    }
}

/// The error for a pickle that this release did not write.
pub fn unfit(cause: &str) -> PyErr {
    PyValueError::new_err(format!("cannot read this pickle: {cause}; load it with the release of mmfq that wrote it"))
}
