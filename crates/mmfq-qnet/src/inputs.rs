//! A network's inputs, and the compact row of words that holds one pair's observation.
//!
//! A row is: the pair's inputs as floats; its last action; for each block of channels a word of neighbour counts (two
//! planes of 16 bits) and a word of jamming (jammed, next in the sweep); then any floats kept for each channel.

use mmfq_env::Action;
use mmfq_simd::prelude::*;

use crate::{Algorithm, Architecture, Sizes, TrainSettings, cooperative};

/// The most inputs that one action has.
pub(crate) const MAX_ACTION_INPUTS: usize = 10;

/// What a network is told about a pair and about each of its actions.
///
/// Actions are numbered level by level, with the channels of each level padded to a multiple of 16.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Inputs {
    pub(crate) sizes: Sizes,
    pub(crate) is_flat: bool,
    pub(crate) is_cooperative: bool,
    pub(crate) mean_field: bool,
    own_channel: bool,
    channel_index: bool,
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
fn where_set<S: Simd>(simd: S, bits: u32, value: f32) -> Floats<S> {
    Mask::from_bitmask(simd, u64::from(bits & 0xffff)).select(splat(simd, value), splat(simd, 0.0))
}

impl Inputs {
    /// The inputs that these settings ask for.
    pub fn new(train: &TrainSettings, sizes: Sizes) -> Self {
        Self {
            sizes,
            is_flat: train.network == Architecture::Flat,
            is_cooperative: train.algorithm == Algorithm::Cooperative,
            mean_field: train.algorithm != Algorithm::Iql,
            own_channel: train.own_channel,
            channel_index: train.channel_index,
        }
    }

    /// Inputs about the pair: last success, last risk, the clipped count on its own channel, and each jammer's distance.
    #[inline(always)]
    pub fn n_pair_inputs(&self) -> usize {
        if self.is_cooperative { cooperative::N_PAIR_INPUTS } else { 3 + self.sizes.jammers }
    }

    /// Inputs about one action.
    ///
    /// Channel-wise: jammed, next in the sweep, index in −1…1, the pair's last channel, min(count, 3) / 2 and
    /// min(count, 1); with power control also the level in 0…1, and whether it was the last. Flat: jammed, the pair's
    /// last action, and the mean action.
    #[inline(always)]
    pub fn n_action_inputs(&self) -> usize {
        if self.is_flat { 3 } else { self.n_channel_inputs() + 2 * usize::from(self.sizes.power_levels > 1) }
    }

    #[inline(always)]
    fn n_channel_inputs(&self) -> usize {
        if self.is_cooperative { cooperative::N_CHANNEL_INPUTS } else { 6 }
    }

    #[inline(always)]
    pub(crate) fn n_channel_blocks(&self) -> usize {
        self.sizes.channels.div_ceil(LANES)
    }

    /// The number of actions, padding included.
    #[inline(always)]
    pub fn n_actions(&self) -> usize {
        self.sizes.power_levels * self.n_channel_blocks() * LANES
    }

    /// The words in a row.
    #[inline(always)]
    pub fn row_len(&self) -> usize {
        self.n_pair_inputs()
            + 1
            + self.n_channel_blocks() * (2 + if self.is_flat || self.is_cooperative { LANES } else { 0 })
    }

    /// An action's number.
    #[inline(always)]
    pub fn number(&self, action: Action) -> u32 {
        (action.power_level * self.n_channel_blocks() * LANES + action.channel) as u32
    }

    /// The action with a number.
    #[inline(always)]
    pub fn action(&self, number: u32) -> Action {
        let per_level = (self.n_channel_blocks() * LANES) as u32;
        let power_level = if number < per_level { 0 } else { number / per_level };
        Action { channel: (number - power_level * per_level) as usize, power_level: power_level as usize }
    }

    /// A row's inputs about the pair.
    #[inline(always)]
    pub fn of_pair<'a>(&self, row: &'a [u32]) -> &'a [f32] {
        bytemuck::cast_slice(&row[..self.n_pair_inputs()])
    }

    /// Unpacks the inputs of one block of channels at one power level.
    #[inline(always)]
    pub(crate) fn of_actions<S: Simd>(&self, simd: S, row: &[u32], level: usize, block: usize, out: &mut ActionInputs) {
        let packed = &row[self.n_pair_inputs()..];
        let (last, counts, jamming) = (self.action(packed[0]), packed[1 + 2 * block], packed[2 + 2 * block]);
        let own = u32::from(self.own_channel & (last.channel / LANES == block)) << (last.channel % LANES);
        let floats = &packed[1 + 2 * self.n_channel_blocks()..];
        out.used = 0;
        if self.is_flat {
            let is_first = u32::from(level == 0);
            let shares = bytemuck::cast_slice(&floats[block * LANES..][..LANES]);
            out.push_flags(simd, 0, jamming * is_first);
            out.push_flags(simd, 1, own * u32::from(level == last.power_level));
            return out.push(2, counts * is_first != 0, Floats::from_slice(simd, shares));
        }
        let step = 2.0 / (self.sizes.channels.max(2) - 1) as f32;
        out.push_flags(simd, 0, jamming);
        out.push_flags(simd, 1, jamming >> 16);
        let index = to_floats(count_from(simd, block * LANES)).mul_add(step, -1.0);
        out.push(2, self.channel_index, index * f32::from(self.channel_index));
        out.push_flags(simd, 3, own);
        if self.is_cooperative {
            let sensed = Floats::from_slice(simd, bytemuck::cast_slice(&floats[block * LANES..][..LANES]));
            cooperative::of_channels(self.of_pair(row), counts, sensed, out);
        } else {
            out.push(4, counts != 0, where_set(simd, counts, 0.5) + where_set(simd, counts >> 16, 1.0));
            out.push_flags(simd, 5, counts | counts >> 16);
        }
        if self.sizes.power_levels > 1 {
            let first = self.n_channel_inputs();
            out.push(first, level > 0, splat(simd, level as f32 / (self.sizes.power_levels - 1) as f32));
            out.push(first + 1, level == last.power_level, splat(simd, f32::from(level == last.power_level)));
        }
    }

    /// Sets the scores of the padding to −∞.
    #[inline(always)]
    pub(crate) fn mask_padding<S: Simd>(&self, simd: S, block: usize, scores: Floats<S>) -> Block {
        count_from(simd, block * LANES)
            .simd_lt(self.sizes.channels as u32)
            .select(scores, splat(simd, f32::NEG_INFINITY))
            .to_array()
    }
}
