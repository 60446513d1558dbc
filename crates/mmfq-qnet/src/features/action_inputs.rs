//! The inputs of one block of actions, unpacked for vector code.

use mmfq_simd::prelude::*;

/// The most inputs that one action has.
const MAX_ACTION_INPUTS: usize = 15;
/// The most of them that are given by [`InputSink::push`].
pub(crate) const MAX_REAL_INPUTS: usize = 8;

/// Takes the inputs of a block of actions as a row is unpacked. `id` is an input's number.
pub(crate) trait InputSink<S: Simd> {
    /// An input with any values. It is not in use if they are all 0.
    fn push(&mut self, id: usize, is_used: bool, values: Floats<S>);

    /// An input that is 1 for the actions whose bit is set among the low 16, and 0 for the others.
    fn push_flags(&mut self, simd: S, id: usize, flags: u32);

    /// An input that is ½ where a bit of the low 16 is set, plus 1 where one of the high 16 is.
    fn push_halves(&mut self, simd: S, id: usize, planes: u32);
}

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

    /// Makes ready for another block.
    #[inline(always)]
    pub fn cleared(&mut self) -> &mut Self {
        self.used = 0;
        self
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

impl<S: Simd> InputSink<S> for ActionInputs {
    #[inline(always)]
    fn push(&mut self, id: usize, is_used: bool, values: Floats<S>) {
        self.values[id] = values.to_array();
        self.used |= u32::from(is_used) << id;
    }

    #[inline(always)]
    fn push_flags(&mut self, simd: S, id: usize, flags: u32) {
        self.push(id, flags & 0xffff != 0, where_set(simd, flags, 1.0));
    }

    #[inline(always)]
    fn push_halves(&mut self, simd: S, id: usize, planes: u32) {
        self.push(id, planes != 0, where_set(simd, planes, 0.5) + where_set(simd, planes >> 16, 1.0));
    }
}

/// The inputs of just one action of the block.
pub(crate) struct OneAction {
    lane: usize,
    pub values: [f32; MAX_ACTION_INPUTS],
}

impl OneAction {
    #[inline(always)]
    pub fn in_lane(lane: usize) -> Self {
        Self { lane: lane % LANES, values: [0.0; _] }
    }

    #[inline(always)]
    fn bit_of(&self, flags: u32) -> f32 {
        (flags >> self.lane & 1) as f32
    }
}

impl<S: Simd> InputSink<S> for OneAction {
    #[inline(always)]
    fn push(&mut self, id: usize, _: bool, values: Floats<S>) {
        self.values[id] = values.to_array()[self.lane];
    }

    #[inline(always)]
    fn push_flags(&mut self, _: S, id: usize, flags: u32) {
        self.values[id] = self.bit_of(flags);
    }

    #[inline(always)]
    fn push_halves(&mut self, _: S, id: usize, planes: u32) {
        self.values[id] = 0.5 * self.bit_of(planes) + self.bit_of(planes >> 16);
    }
}

/// `value` in the lanes whose bit is set among the low 16, and 0 elsewhere.
#[inline(always)]
fn where_set<S: Simd>(simd: S, bits: u32, value: f32) -> Floats<S> {
    Mask::from_bitmask(simd, u64::from(bits & 0xffff)).select(splat(simd, value), splat(simd, 0.0))
}
