//! Forward and backward passes of the network that scores each channel by itself.

use mmfq_simd::prelude::*;

use super::classes::{Classed, ClassedBlock, Reals, TileWeights, Tiles};
use super::layout::Layout;
use super::scratch::{Sample, Scratch};
use crate::features::{MAX_REAL_INPUTS, OneAction};

/// Scores every action of one row.
#[inline(always)]
pub(super) fn score<S: Simd>(
    simd: S,
    layout: &Layout,
    weights: &[f32],
    row: &[u32],
    scratch: &mut Scratch,
    scores: &mut [Block],
) {
    let Scratch { sums, tiles, classed, .. } = scratch;
    let inputs = layout.inputs;
    tiles.prepare(simd, layout, weights, row);
    // The pair's share of the first layer is the same for all its channels.
    layout.start_sums(simd, weights, row, sums);
    let layer = Layer { of_pair: sums.blocks(), tiles };
    let mut of_pair = splat(simd, 0.0);
    for (sums, output) in layer.of_pair.iter().zip(weights[layout.output()].as_chunks().0) {
        of_pair = load(simd, sums).mul_add(load(simd, output), of_pair);
    }
    let of_pair = splat(simd, of_pair.reduce_sum() + weights[layout.output_bias()]);
    let n_blocks = inputs.n_channel_blocks();
    for level in 0..inputs.sizes.power_levels {
        for first in (0..n_blocks).step_by(classed.len()) {
            let mut reals = Reals::default();
            let scores = &mut scores[level * n_blocks..][first..n_blocks.min(first + classed.len())];
            for ((block, classed), scores) in (first..).zip(&mut *classed).zip(&mut *scores) {
                let mut sink = Classed::new(simd, classed, &mut reals);
                inputs.of_actions(simd, row, level, block, &mut sink);
                sink.finish();
                *scores = inputs.mask_padding(simd, block, of_pair);
            }
            match reals.used.count_ones() {
                0 => layer.add_to::<_, 0>(simd, classed, &reals, scores),
                1 => layer.add_to::<_, 1>(simd, classed, &reals, scores),
                2 => layer.add_to::<_, 2>(simd, classed, &reals, scores),
                3 => layer.add_to::<_, 3>(simd, classed, &reals, scores),
                4 => layer.add_to::<_, 4>(simd, classed, &reals, scores),
                5 => layer.add_to::<_, 5>(simd, classed, &reals, scores),
                _ => layer.add_to::<_, MAX_REAL_INPUTS>(simd, classed, &reals, scores),
            }
        }
    }
    for (scores, of_actions) in scores.iter_mut().zip(weights[layout.action_bias()].as_chunks().0) {
        *scores = (load(simd, scores) + load(simd, of_actions)).to_array();
    }
}

/// The hidden layer and the output, with the hidden units in the lanes.
///
/// ```text
/// Q = bias + Σ w relu(p + x) = bias + Σ w p + Σ w max(x, −p)
/// ```
///
/// For each hidden unit, w is its output weight, p the pair's share of its sum, and x the action's: the sum of its class,
/// plus each real input times its weight. The second form spares every action an addition.
struct Layer<'a> {
    of_pair: &'a [Block],
    tiles: &'a Tiles,
}

impl Layer<'_> {
    /// Adds `Σ w max(x, −p)` to each action's score.
    ///
    /// With room for a fixed number `N` of real inputs, their weights stay in registers while the actions go by.
    #[inline(always)]
    fn add_to<S: Simd, const N: usize>(&self, simd: S, blocks: &[ClassedBlock], reals: &Reals, scores: &mut [Block]) {
        let zero = splat(simd, 0.0);
        for (tile, of_pair) in self.of_pair.chunks(2).enumerate() {
            let TileWeights { output, by_input, by_class } = self.tiles.tile(tile);
            let output = [load(simd, &output[0]), load(simd, &output[1])];
            let floor = [-load(simd, &of_pair[0]), -load(simd, &of_pair[of_pair.len() - 1])];
            let (mut places, mut weights, mut left) = ([0; N], [[zero; 2]; N], reals.used);
            for (place, weights) in places.iter_mut().zip(&mut weights) {
                if left != 0 {
                    *place = left.trailing_zeros() as usize % MAX_REAL_INPUTS;
                    let of_input = &by_input[reals.ids[*place]];
                    *weights = [load(simd, &of_input[0]), load(simd, &of_input[1])];
                    left &= left - 1;
                }
            }
            for (block, scores) in blocks.iter().zip(&mut *scores) {
                let sum = sum_rows(
                    simd,
                    #[inline(always)]
                    |action| {
                        let of_class = &by_class[usize::from(block.classes[action])];
                        let mut x = [load(simd, &of_class[0]), load(simd, &of_class[1])];
                        for (weights, &place) in weights.iter().zip(&places) {
                            let value = block.reals[place][action];
                            x = [weights[0].mul_add(value, x[0]), weights[1].mul_add(value, x[1])];
                        }
                        x[1].max(floor[1]).mul_add(output[1], x[0].max(floor[0]) * output[0])
                    },
                );
                *scores = (load(simd, scores) + sum).to_array();
            }
        }
    }
}

/// Adds `scale × (Q − TD target) × ∂Q/∂weights` for one action to `gradient`, and returns the TD error.
#[inline(always)]
pub(super) fn learn<S: Simd>(
    simd: S,
    layout: &Layout,
    weights: &[f32],
    Sample { row, action, td_target, scale }: Sample,
    scratch: &mut Scratch,
    gradient: &mut [f32],
) -> f32 {
    let sums = &mut scratch.sums;
    let taken = layout.inputs.numbering().action(action);
    let mut inputs = OneAction::in_lane(taken.channel % LANES);
    layout.start_sums(simd, weights, row, sums);
    layout.inputs.of_actions(simd, row, taken.power_level, taken.channel / LANES, &mut inputs);
    // Going through every input, used or not, spares a branch that cannot be predicted.
    let values = &inputs.values[..layout.inputs.n_action_inputs()];
    let first_weight = layout.action_input(0).start;
    for (at, sum) in sums.blocks_mut().iter_mut().enumerate() {
        *sum = layout.add_inputs(load(simd, sum), at, &weights[first_weight..], values).to_array();
    }
    let (output, zero) = (weights[layout.output()].as_chunks().0, splat(simd, 0.0));
    let mut total = zero;
    for (sum, output) in sums.as_chunks().0.iter().zip(output) {
        total = load(simd, sum).max(zero).mul_add(load(simd, output), total);
    }
    let action_bias = layout.action_bias().nth(action as usize);
    let q = total.reduce_sum() + weights[layout.output_bias()] + action_bias.map_or(0.0, |at| weights[at]);
    let td_error = q - td_target;

    let of_q = scale * td_error;
    gradient[layout.output_bias()] += of_q;
    if let Some(at) = action_bias {
        gradient[at] += of_q;
    }
    for ((sum, output), gradient) in
        sums.as_chunks_mut().0.iter_mut().zip(output).zip(gradient[layout.output()].as_chunks_mut().0)
    {
        let unit = load(simd, sum).max(zero);
        *gradient = unit.mul_add(of_q, load(simd, gradient)).to_array();
        *sum = unit.simd_gt(zero).select(load(simd, output) * of_q, zero).to_array();
    }
    layout.back_through_sums(simd, row, sums, gradient);
    layout.back_through_inputs(simd, values, sums, &mut gradient[first_weight..]);
    td_error
}
