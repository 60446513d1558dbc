//! Forward and backward passes of the network that scores each channel by itself.

use mmfq_simd::prelude::*;

use super::layout::{Layout, add_scaled};
use super::scratch::{Sample, Scratch};
use crate::features::{ActionInputs, MAX_ACTION_INPUTS};

/// Scores every action of one row, with the channels across the lanes.
#[inline(always)]
pub(super) fn score<S: Simd>(
    simd: S,
    layout: &Layout,
    weights: &[f32],
    row: &[u32],
    scratch: &mut Scratch,
    scores: &mut [Block],
) {
    let Scratch { sums, active, .. } = scratch;
    let inputs = &layout.inputs;
    // The pair's share of the first layer is the same for all its channels.
    layout.start_sums(simd, weights, row, sums);
    let layer = Layer {
        sums,
        by_action: &weights[layout.input(inputs.n_pair_inputs()).start..],
        output: &weights[layout.output()],
    };
    let bias = weights[layout.output_bias()];
    for (level, scores) in scores.chunks_exact_mut(inputs.n_channel_blocks()).enumerate() {
        for (block, scores) in scores.iter_mut().enumerate() {
            inputs.of_actions(simd, row, level, block, active);
            let sum = match active.used.count_ones() {
                0 => layer.run::<_, 0>(simd, active),
                1 => layer.run::<_, 1>(simd, active),
                2 => layer.run::<_, 2>(simd, active),
                3 => layer.run::<_, 3>(simd, active),
                4 => layer.run::<_, 4>(simd, active),
                5 => layer.run::<_, 5>(simd, active),
                6 => layer.run::<_, 6>(simd, active),
                7 => layer.run::<_, 7>(simd, active),
                8 => layer.run::<_, 8>(simd, active),
                9 => layer.run::<_, 9>(simd, active),
                10 => layer.run::<_, 10>(simd, active),
                11 => layer.run::<_, 11>(simd, active),
                12 => layer.run::<_, 12>(simd, active),
                13 => layer.run::<_, 13>(simd, active),
                14 => layer.run::<_, 14>(simd, active),
                _ => layer.run::<_, MAX_ACTION_INPUTS>(simd, active),
            };
            *scores = inputs.mask_padding(simd, block, sum + bias);
        }
    }
    for (scores, of_actions) in scores.iter_mut().zip(weights[layout.action_bias()].as_chunks().0) {
        *scores = (load(simd, scores) + load(simd, of_actions)).to_array();
    }
}

struct Layer<'a> {
    sums: &'a [f32],
    by_action: &'a [f32],
    output: &'a [f32],
}

impl Layer<'_> {
    /// With the number of inputs fixed, they stay in registers while the hidden units go by.
    #[inline(always)]
    fn run<S: Simd, const N: usize>(&self, simd: S, active: &ActionInputs) -> Floats<S> {
        const AT_ONCE: usize = 4;
        let (hidden, zero) = (self.sums.len(), splat(simd, 0.0));
        let (sums, output) = (self.sums.as_chunks::<AT_ONCE>().0, self.output.as_chunks::<AT_ONCE>().0);
        let (mut values, mut weights) = ([zero; N], [sums; N]);
        for (k, (id, block)) in (0..N).zip(active.iter()) {
            values[k] = load(simd, block);
            weights[k] = &self.by_action[id * hidden..].as_chunks().0[..sums.len()];
        }
        let mut totals = [zero; AT_ONCE];
        for (at, (sums, output)) in sums.iter().zip(output).enumerate() {
            for unit in 0..AT_ONCE {
                let mut sum = splat(simd, sums[unit]);
                for k in 0..N {
                    sum = values[k].mul_add(weights[k][at][unit], sum);
                }
                totals[unit] = sum.max(zero).mul_add(output[unit], totals[unit]);
            }
        }
        (totals[0] + totals[1]) + (totals[2] + totals[3])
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
    let Scratch { sums, active, .. } = scratch;
    let taken = layout.inputs.numbering().action(action);
    let first_input = layout.inputs.n_pair_inputs();
    let lane = taken.channel % LANES;
    layout.start_sums(simd, weights, row, sums);
    layout.inputs.of_actions(simd, row, taken.power_level, taken.channel / LANES, active);
    // Going through every input, used or not, spares a branch that cannot be predicted.
    let values = &active.values[..layout.inputs.n_action_inputs()];
    for (id, values) in values.iter().enumerate() {
        add_scaled(simd, sums, &weights[layout.input(first_input + id)], values[lane]);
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
    for (id, values) in values.iter().enumerate() {
        add_scaled(simd, &mut gradient[layout.input(first_input + id)], sums, values[lane]);
    }
    td_error
}
