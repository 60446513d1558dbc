//! Forward and backward passes of the network that maps the whole observation to all scores.

use mmfq_simd::prelude::*;

use crate::fused::{Sample, Scratch};
use crate::network::{Shape, add_scaled};

/// Works out the hidden units, and lists the inputs by action that are not 0; most are.
#[inline(always)]
fn hidden_units<S: Simd>(simd: S, shape: &Shape, weights: &[f32], row: &[u32], scratch: &mut Scratch) {
    let Scratch { sums, active, nonzero, .. } = scratch;
    let inputs = &shape.inputs;
    nonzero.clear();
    for level in 0..inputs.sizes.power_levels {
        for block in 0..inputs.n_channel_blocks() {
            inputs.of_actions(simd, row, level, block, active);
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
    shape.start_sums(simd, weights, row, sums);
    for (at, sum) in sums.as_chunks_mut().0.iter_mut().enumerate() {
        let mut lanes = load(simd, sum);
        for &(input, value) in nonzero.iter() {
            lanes =
                Floats::from_slice(simd, &weights[input * shape.hidden + at * LANES..][..LANES]).mul_add(value, lanes);
        }
        *sum = lanes.max(0.0).to_array();
    }
}

/// Scores every action of one row.
#[inline(always)]
pub(crate) fn score<S: Simd>(
    simd: S,
    shape: &Shape,
    weights: &[f32],
    row: &[u32],
    scratch: &mut Scratch,
    scores: &mut [Block],
) {
    hidden_units(simd, shape, weights, row, scratch);
    let (output, bias) = (weights[shape.output()].as_chunks().0, weights[shape.output_bias()..].as_chunks().0);
    let n_blocks = scores.len();
    for (at, scores) in scores.iter_mut().enumerate() {
        let mut totals = [load(simd, &bias[at]), splat(simd, 0.0)];
        for (two, units) in scratch.sums.as_chunks::<2>().0.iter().enumerate() {
            for k in 0..2 {
                totals[k] = load(simd, &output[(2 * two + k) * n_blocks + at]).mul_add(units[k], totals[k]);
            }
        }
        *scores = shape.inputs.mask_padding(simd, at % shape.inputs.n_channel_blocks(), totals[0] + totals[1]);
    }
}

/// Adds `scale × (Q − goal) × ∂Q/∂weights` for one action to `gradient`, and returns Q − goal.
#[inline(always)]
pub(crate) fn learn<S: Simd>(
    simd: S,
    shape: &Shape,
    weights: &[f32],
    Sample { row, action, goal, scale }: Sample,
    scratch: &mut Scratch,
    gradient: &mut [f32],
) -> f32 {
    hidden_units(simd, shape, weights, row, scratch);
    let (first, bias, stride) =
        (shape.output().start + action as usize, shape.output_bias() + action as usize, shape.n_outputs());
    let q: f32 = scratch.sums.iter().enumerate().map(|(at, unit)| unit * weights[first + at * stride]).sum();
    let error = q + weights[bias] - goal;

    let slope = scale * error;
    gradient[bias] += slope;
    for (at, unit) in scratch.sums.iter_mut().enumerate() {
        gradient[first + at * stride] += slope * *unit;
        *unit = slope * weights[first + at * stride] * f32::from(*unit > 0.0);
    }
    shape.back_through_sums(simd, row, &scratch.sums, gradient);
    for &(input, value) in &scratch.nonzero {
        add_scaled(simd, &mut gradient[shape.input(input)], &scratch.sums, value);
    }
    error
}
