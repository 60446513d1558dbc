//! The vector types and the traits that hold their methods.

pub use fearless_simd::prelude::*;

pub use crate::squares::{sum_rows, transpose};

/// Values in one block.
pub const LANES: usize = 16;
/// One block in memory.
pub type Block<T = f32> = [T; LANES];
/// A block of `f32` in registers.
pub type Floats<S> = fearless_simd::f32x16<S>;
/// A block of `u32` in registers.
pub type Words<S> = fearless_simd::u32x16<S>;
/// One truth value for each lane.
pub type Mask<S> = fearless_simd::mask32x16<S>;

/// Loads a block of floats.
#[inline(always)]
pub fn load<S: Simd>(simd: S, block: &Block) -> Floats<S> {
    Floats::load_array_ref(simd, block)
}

/// Loads a block of words.
#[inline(always)]
pub fn load_words<S: Simd>(simd: S, block: &Block<u32>) -> Words<S> {
    Words::load_array_ref(simd, block)
}

/// The same float in every lane.
#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f32) -> Floats<S> {
    Floats::splat(simd, value)
}

/// `first`, `first + 1` and so on.
#[inline(always)]
pub fn count_from<S: Simd>(simd: S, first: usize) -> Words<S> {
    load_words(simd, &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]) + first as u32
}

/// Converts words below 2³¹; the signed conversion is one instruction on every processor.
#[inline(always)]
pub fn to_floats<S: Simd>(words: Words<S>) -> Floats<S> {
    words.cast_signed().to_float()
}

/// Rounds floats in `0..2³¹` down to words.
#[inline(always)]
pub fn to_words<S: Simd>(floats: Floats<S>) -> Words<S> {
    floats.to_int::<fearless_simd::i32x16<S>>().cast_unsigned()
}

/// `values[i]` for each `i` of a block.
#[inline(always)]
pub fn gather<T: Copy + Default>(values: &[T], indices: &Block<u32>) -> Block<T> {
    let mut block = [T::default(); LANES];
    for (value, &index) in block.iter_mut().zip(indices) {
        *value = values[index as usize];
    }
    block
}
