//! An array that can be read as a plain slice or as whole, aligned blocks.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::prelude::{Block, LANES};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

/// Values that start on a cache line and are padded to a whole number of blocks.
///
/// The padding starts as zeros. Kernels may leave anything there, so they mask it out of sums.
#[derive(Clone, Default)]
pub struct Column<T = f32> {
    lines: Vec<CacheLine>,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Column<T> {
    /// `len` zeros.
    pub fn zeros(len: usize) -> Self {
        let mut column = Self { lines: Vec::new(), len: 0, element: PhantomData };
        column.resize(len);
        column
    }

    /// `len` copies of `value`, and more in the padding.
    pub fn filled(len: usize, value: T) -> Self {
        let mut column = Self::zeros(len);
        column.blocks_mut().as_flattened_mut().fill(value);
        column
    }

    /// A copy of `values`.
    pub fn from_slice(values: &[T]) -> Self {
        let mut column = Self::zeros(values.len());
        column.copy_from_slice(values);
        column
    }

    /// Changes the length. Storage is kept, so values past the old length are arbitrary.
    pub fn resize(&mut self, len: usize) {
        let lines = (len.next_multiple_of(LANES) * size_of::<T>()).div_ceil(size_of::<CacheLine>());
        if lines > self.lines.capacity() {
            // A column settles near one length, so doubling its storage would mostly waste memory.
            self.lines.reserve_exact(lines + lines / 16 - self.lines.len());
        }
        if lines > self.lines.len() {
            self.lines.resize(lines, CacheLine::zeroed());
        }
        self.len = len;
    }

    /// The values and their padding.
    #[inline(always)]
    pub fn blocks(&self) -> &[Block<T>] {
        &bytemuck::cast_slice(&self.lines).as_chunks().0[..self.len.div_ceil(LANES)]
    }

    /// The values and their padding.
    #[inline(always)]
    pub fn blocks_mut(&mut self) -> &mut [Block<T>] {
        &mut bytemuck::cast_slice_mut(&mut self.lines).as_chunks_mut().0[..self.len.div_ceil(LANES)]
    }
}

impl<T: Pod> Deref for Column<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &bytemuck::cast_slice(&self.lines)[..self.len]
    }
}

impl<T: Pod> DerefMut for Column<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut bytemuck::cast_slice_mut(&mut self.lines)[..self.len]
    }
}

impl<T: Pod> FromIterator<T> for Column<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self::from_slice(&values.into_iter().collect::<Vec<T>>())
    }
}

impl<T: Pod + PartialEq> PartialEq for Column<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

/// A column is saved as its values alone, so its padding comes back as zeros.
impl<T: Pod + Serialize> Serialize for Column<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(serializer)
    }
}

impl<'de, T: Pod + Deserialize<'de>> Deserialize<'de> for Column<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(|values| Self::from_slice(&values))
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for Column<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
