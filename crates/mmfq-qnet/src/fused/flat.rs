//! Forward and backward passes of the network that maps the whole observation to all scores.

use mmfq_simd::prelude::*;

use super::layout::{Layout, add_scaled};
use super::scratch::{Sample, Scratch};

/// Works out the hidden units, and lists the inputs by action that are not 0; most are.
#[inline(always)]
fn hidden_units<S: Simd>(simd: S, layout: &Layout, weights: &[f32], row: &[u32], scratch: &mut Scratch) {
    let Scratch { sums, active, nonzero, .. } = scratch;
    let inputs = &layout.inputs;
    nonzero.clear();
    for level in 0..inputs.sizes.power_levels {
        for block in 0..inputs.n_channel_blocks() {
            inputs.of_actions(simd, row, level, block, active.cleared());
            for (id, values) in active.iter() {
                let first = inputs.n_pair_inputs()
                    + id * inputs.n_actions()
                    + (level * inputs.n_channel_blocks() + block) * LANES;
                let mut lanes = load(simd, values).simd_ne(0.0).to_bitmask();
                while lanes != 0 {
                    let lane = lanes.trailing_zeros() as usize;
                    nonzero.push((first + lane, values[lane]));
                    lanes &= lanes - 1;
                }
            }
        }
    }
    layout.start_sums(simd, weights, row, sums);
    for (at, sum) in sums.as_chunks_mut().0.iter_mut().enumerate() {
        let mut lanes = load(simd, sum);
        for &(input, value) in nonzero.iter() {
            lanes =
                Floats::from_slice(simd, &weights[input * layout.hidden + at * LANES..][..LANES]).mul_add(value, lanes);
        }
        *sum = lanes.max(0.0).to_array();
    }
}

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
    hidden_units(simd, layout, weights, row, scratch);
    let (output, bias) = (weights[layout.output()].as_chunks().0, weights[layout.output_bias()..].as_chunks().0);
    let n_blocks = scores.len();
    for (at, scores) in scores.iter_mut().enumerate() {
        let mut totals = [load(simd, &bias[at]), splat(simd, 0.0)];
        for (two, units) in scratch.sums.as_chunks::<2>().0.iter().enumerate() {
            for k in 0..2 {
                totals[k] = load(simd, &output[(2 * two + k) * n_blocks + at]).mul_add(units[k], totals[k]);
            }
        }
        *scores = layout.inputs.mask_padding(simd, at % layout.inputs.n_channel_blocks(), totals[0] + totals[1]);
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
    hidden_units(simd, layout, weights, row, scratch);
    let (first, bias, stride) =
        (layout.output().start + action as usize, layout.output_bias() + action as usize, layout.n_outputs());
    let q: f32 = scratch.sums.iter().enumerate().map(|(at, unit)| unit * weights[first + at * stride]).sum();
    let td_error = q + weights[bias] - td_target;

    let of_q = scale * td_error;
    gradient[bias] += of_q;
    for (at, unit) in scratch.sums.iter_mut().enumerate() {
        gradient[first + at * stride] += of_q * *unit;
        *unit = of_q * weights[first + at * stride] * f32::from(*unit > 0.0);
    }
    layout.back_through_sums(simd, row, &scratch.sums, gradient);
    for &(input, value) in &scratch.nonzero {
        add_scaled(simd, &mut gradient[layout.input(input)], &scratch.sums, value);
    }
    td_error
}
