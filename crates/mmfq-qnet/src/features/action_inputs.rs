//! The inputs of one block of actions, unpacked for vector code.

use mmfq_simd::prelude::*;

/// The most inputs that one action has.
pub(crate) const MAX_ACTION_INPUTS: usize = 15;

/// The inputs of a block of actions, with a note of those that are 0 for all of them and can be skipped.
#[repr(C, align(64))]
pub(crate) struct ActionInputs {
    pub values: [Block; MAX_ACTION_INPUTS],
    /// A bit for each input that is in use.
    pub used: u32,
}

impl ActionInputs {
    pub fn new() -> Self {
        Self { values: [[0.0; LANES]; _], used: 0 }
    }

    #[inline(always)]
    pub fn push<S: Simd>(&mut self, id: usize, is_used: bool, values: Floats<S>) {
        self.values[id] = values.to_array();
        self.used |= u32::from(is_used) << id;
    }

    #[inline(always)]
    pub fn push_flags<S: Simd>(&mut self, simd: S, id: usize, flags: u32) {
        self.push(id, flags & 0xffff != 0, where_set(simd, flags, 1.0));
    }

    /// Each input's number and its block of values.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (usize, &Block)> {
        let mut left = self.used;
        std::iter::from_fn(move || {
            let id = left.trailing_zeros() as usize;
            left &= left.wrapping_sub(1);
            Some((id, self.values.get(id)?))
        })
    }
}

/// `value` in the lanes whose bit is set among the low 16, and 0 elsewhere.
#[inline(always)]
pub(super) fn where_set<S: Simd>(simd: S, bits: u32, value: f32) -> Floats<S> {
    Mask::from_bitmask(simd, u64::from(bits & 0xffff)).select(splat(simd, value), splat(simd, 0.0))
}
