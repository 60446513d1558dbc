//! The built-in feature sets, and the compact row of words that holds one pair's features.
//!
//! A row is: the pair's inputs as floats; its last action; for each block of channels a word of neighbour counts (two
//! planes of 16 bits) and a word of jamming (jammed, next in the sweep); then any floats kept for each channel.

use mmfq_env::Sizes;
use mmfq_simd::{dispatch, prelude::*};

use super::action_inputs::{ActionInputs, InputSink};
use super::encode::Numbering;
use super::{coordinated, extended, sensing};
use crate::q_function::{InputShape, RowFormat};
use crate::settings::{COORDINATED, EXTENDED, FLAT, SENSING, TrainSettings};

/// The built-in feature sets. None ever changes, since stored weights depend on it; new inputs get a new name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FeatureSet {
    /// `paper`. Of the pair: last success, last risk, the clipped count on its own channel, and each jammer's distance.
    /// Of a channel: jammed, next in the sweep, index in −1…1, the pair's last, min(count, 3) / 2 and min(count, 1).
    Paper,
    /// `paper` as the flat network takes it. Of an action: jammed, the pair's last, and the mean action.
    PaperWhole,
    /// `sensing`.
    Sensing,
    /// `extended`.
    Extended,
    /// `coordinated`.
    Coordinated,
}

impl FeatureSet {
    /// Whether it has the inputs of `sensing`.
    #[inline(always)]
    pub fn senses_power(self) -> bool {
        self == Self::Sensing || self.is_extended()
    }

    /// Whether it has the inputs of `extended`.
    #[inline(always)]
    pub fn is_extended(self) -> bool {
        matches!(self, Self::Extended | Self::Coordinated)
    }
}

/// The rows of a built-in feature set. With power control, all but `PaperWhole` add two inputs to each action: its
/// level in 0…1, and whether that was the pair's last.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PackedFormat {
    pub(crate) sizes: Sizes,
    pub(crate) set: FeatureSet,
    pub(crate) mean_action: bool,
    own_channel: bool,
    channel_index: bool,
    pub(super) switches: coordinated::Switches,
}

impl PackedFormat {
    /// The rows that these settings ask for, if they name a built-in feature set.
    pub fn new(train: &TrainSettings, sizes: Sizes) -> Self {
        let set = match (train.features.as_str(), train.network.as_str()) {
            (SENSING, _) => FeatureSet::Sensing,
            (EXTENDED, _) => FeatureSet::Extended,
            (COORDINATED, _) => FeatureSet::Coordinated,
            (_, FLAT) => FeatureSet::PaperWhole,
            _ => FeatureSet::Paper,
        };
        Self {
            sizes,
            set,
            mean_action: train.mean_action,
            own_channel: train.own_channel,
            channel_index: train.channel_index,
            switches: coordinated::Switches {
                shared_map: train.shared_map,
                heard_pairs: train.heard_pairs && train.mean_action,
                heard_risk: train.heard_risk,
            },
        }
    }

    #[inline(always)]
    pub(crate) fn n_pair_inputs(&self) -> usize {
        match self.set {
            FeatureSet::Paper | FeatureSet::PaperWhole => 3 + self.sizes.jammers,
            FeatureSet::Sensing => sensing::N_PAIR_INPUTS,
            FeatureSet::Extended | FeatureSet::Coordinated => sensing::N_PAIR_INPUTS + extended::N_PAIR_INPUTS,
        }
    }

    #[inline(always)]
    pub(crate) fn n_action_inputs(&self) -> usize {
        let has_level_inputs = self.sizes.power_levels > 1 && self.set != FeatureSet::PaperWhole;
        self.n_channel_inputs() + 2 * usize::from(has_level_inputs)
    }

    #[inline(always)]
    fn n_channel_inputs(&self) -> usize {
        match self.set {
            FeatureSet::Paper => 6,
            FeatureSet::PaperWhole => 3,
            FeatureSet::Sensing => sensing::N_CHANNEL_INPUTS,
            FeatureSet::Extended => sensing::N_CHANNEL_INPUTS + extended::N_CHANNEL_INPUTS,
            FeatureSet::Coordinated => {
                sensing::N_CHANNEL_INPUTS + extended::N_CHANNEL_INPUTS + coordinated::N_CHANNEL_INPUTS
            }
        }
    }

    #[inline(always)]
    pub(crate) fn n_channel_blocks(&self) -> usize {
        self.sizes.channels.div_ceil(LANES)
    }

    /// The number of actions, padding included.
    #[inline(always)]
    pub(crate) fn n_actions(&self) -> usize {
        self.sizes.power_levels * self.n_channel_blocks() * LANES
    }

    #[inline(always)]
    pub(crate) fn row_len(&self) -> usize {
        let floats_per_channel = match self.set {
            FeatureSet::Paper => 0,
            FeatureSet::PaperWhole | FeatureSet::Sensing => 1,
            FeatureSet::Extended | FeatureSet::Coordinated => 2,
        };
        self.n_pair_inputs() + 1 + self.n_channel_blocks() * (2 + floats_per_channel * LANES)
    }

    /// How a row numbers its last action, and the fused ops theirs.
    #[inline(always)]
    pub(crate) fn numbering(&self) -> Numbering {
        Numbering::padded(self.sizes.channels)
    }

    /// A row's inputs about the pair.
    #[inline(always)]
    pub(crate) fn of_pair<'a>(&self, row: &'a [u32]) -> &'a [f32] {
        bytemuck::cast_slice(&row[..self.n_pair_inputs()])
    }

    /// Unpacks the inputs of one block of channels at one power level.
    #[inline(always)]
    pub(crate) fn of_actions<S: Simd>(
        &self,
        simd: S,
        row: &[u32],
        level: usize,
        block: usize,
        out: &mut impl InputSink<S>,
    ) {
        let packed = &row[self.n_pair_inputs()..];
        let last = self.numbering().action(packed[0]);
        let [counts, jamming] = [packed[1 + 2 * block], packed[2 + 2 * block]];
        let own = u32::from(self.own_channel & (last.channel / LANES == block)) << (last.channel % LANES);
        let floats = &packed[1 + 2 * self.n_channel_blocks()..];
        if self.set == FeatureSet::PaperWhole {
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
        if self.set.senses_power() {
            let sensed = Floats::from_slice(simd, bytemuck::cast_slice(&floats[block * LANES..][..LANES]));
            sensing::of_channels(self.of_pair(row), counts, sensed, out);
        } else {
            out.push_halves(simd, 4, counts);
            out.push_flags(simd, 5, counts | counts >> 16);
        }
        if self.set.is_extended() {
            let words = Words::from_slice(simd, &floats[(self.n_channel_blocks() + block) * LANES..][..LANES]);
            let of_pair = &self.of_pair(row)[sensing::N_PAIR_INPUTS..];
            let is_last_level = level + 1 == self.sizes.power_levels;
            let first = sensing::N_CHANNEL_INPUTS;
            if self.set == FeatureSet::Coordinated {
                extended::of_actions(of_pair, coordinated::staleness(words), is_last_level, first, out);
                coordinated::of_channels(words, self.switches, first + extended::N_CHANNEL_INPUTS, out);
            } else {
                extended::of_actions(of_pair, Floats::from_bits(words), is_last_level, first, out);
            }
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

impl RowFormat for PackedFormat {
    fn shape(&self) -> InputShape {
        InputShape {
            n_agent_inputs: self.n_pair_inputs(),
            n_actions: self.sizes.power_levels * self.sizes.channels,
            n_action_inputs: self.n_action_inputs(),
        }
    }

    fn row_len(&self) -> usize {
        Self::row_len(self)
    }

    fn unpack(&self, row: &[u32], of_agent: &mut [f32], of_actions: &mut [f32]) {
        of_agent.copy_from_slice(self.of_pair(row));
        let Sizes { channels, power_levels, .. } = self.sizes;
        let mut active = ActionInputs::new();
        dispatch!(simd => for level in 0..power_levels {
            for block in 0..self.n_channel_blocks() {
                self.of_actions(simd, row, level, block, active.cleared());
                for (input, values) in active.iter() {
                    let of_level = &mut of_actions[(input * power_levels + level) * channels..][..channels];
                    // A copy of a fixed length is one instruction, and any other a call.
                    match &mut of_level[block * LANES..] {
                        few if few.len() < LANES => few.copy_from_slice(&values[..few.len()]),
                        many => many[..LANES].copy_from_slice(values),
                    }
                }
            }
        });
    }
}
