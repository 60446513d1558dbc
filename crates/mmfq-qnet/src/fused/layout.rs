//! Where each layer lies in a fused network's weights, and the steps that both forms share.

use std::ops::Range;

use mmfq_env::{RngExt, Sizes, Stream, WeightPart};
use mmfq_simd::prelude::*;

use crate::features::{FeatureSet, PackedFormat};
use crate::settings::TrainSettings;

/// Where each layer lies in one network's weights. Every part is a whole number of blocks.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub(super) inputs: PackedFormat,
    pub(super) hidden: usize,
    has_action_bias: bool,
}

impl Layout {
    /// The layout of the network that some settings name, if [`crate::BuiltIn::is_fused`].
    pub fn new(train: &TrainSettings, sizes: Sizes) -> Self {
        Self { inputs: PackedFormat::new(train, sizes), hidden: train.hidden_units, has_action_bias: train.action_bias }
    }

    /// First weights, uniform within 1/√(fan-in), and biases of 0.
    pub(crate) fn draw(&self, rng: &mut Stream) -> Vec<f32> {
        let mut values = vec![0.0; self.len()];
        for (layer, fan_in) in [(0..self.input(self.fan_in()).start, self.fan_in()), (self.output(), self.hidden)] {
            values[layer].fill_with(|| rng.random_range(-1.0..1.0) / (fan_in as f32).sqrt());
        }
        values
    }

    /// The flat network is the one that takes the paper's observation whole.
    #[inline(always)]
    pub(crate) fn is_flat(&self) -> bool {
        self.inputs.set == FeatureSet::PaperWhole
    }

    /// The weights that serve a pair, among those of all networks.
    #[inline(always)]
    pub(crate) fn network_of<'a>(&self, weights: &'a [f32], pair: usize) -> &'a [f32] {
        if weights.len() == self.len() { weights } else { &weights[pair * self.len()..][..self.len()] }
    }

    #[inline(always)]
    pub(crate) fn fan_in(&self) -> usize {
        self.inputs.n_pair_inputs() + self.inputs.n_action_inputs() * self.n_outputs()
    }

    #[inline(always)]
    pub(crate) fn n_outputs(&self) -> usize {
        if self.is_flat() { self.inputs.n_actions() } else { 1 }
    }

    /// The weights from one input to the hidden units. Input `fan_in` is the bias.
    #[inline(always)]
    pub(crate) fn input(&self, input: usize) -> Range<usize> {
        input * self.hidden..(input + 1) * self.hidden
    }

    /// The same for one of an action's inputs, in the channel-wise network.
    #[inline(always)]
    pub(crate) fn action_input(&self, id: usize) -> Range<usize> {
        self.input(self.inputs.n_pair_inputs() + id)
    }

    /// The output weights: (hidden, outputs).
    #[inline(always)]
    pub(crate) fn output(&self) -> Range<usize> {
        let start = self.input(self.fan_in()).end;
        start..start + self.hidden * self.n_outputs()
    }

    #[inline(always)]
    pub(crate) fn output_bias(&self) -> usize {
        self.output().end
    }

    /// One weight for each action's number; empty without `train.action_bias`.
    #[inline(always)]
    pub(crate) fn action_bias(&self) -> Range<usize> {
        let start = self.output_bias() + self.n_outputs().next_multiple_of(LANES);
        start..start + if self.has_action_bias { self.inputs.n_actions() } else { 0 }
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.action_bias().end
    }

    /// The layers by name. The pair's inputs come first among the rows of `hidden.weight`.
    pub(crate) fn weight_parts(&self) -> Vec<WeightPart> {
        let part = |name: &str, offset: usize, shape: [usize; 2]| WeightPart {
            name: name.into(),
            offset,
            shape: shape.into(),
        };
        let mut parts = vec![
            part("hidden.weight", 0, [self.fan_in(), self.hidden]),
            part("hidden.bias", self.input(self.fan_in()).start, [1, self.hidden]),
            part("output.weight", self.output().start, [self.hidden, self.n_outputs()]),
            part("output.bias", self.output_bias(), [1, self.n_outputs()]),
        ];
        let of_actions = self.action_bias();
        parts.extend(self.has_action_bias.then(|| part("action_bias", of_actions.start, [1, of_actions.len()])));
        parts
    }

    /// Starts the hidden units' sums with the bias and the pair's inputs.
    #[inline(always)]
    pub(crate) fn start_sums<S: Simd>(&self, simd: S, weights: &[f32], row: &[u32], sums: &mut [f32]) {
        let bias = weights[self.input(self.fan_in())].as_chunks().0;
        for (at, (sum, bias)) in sums.as_chunks_mut().0.iter_mut().zip(bias).enumerate() {
            *sum = self.add_inputs(load(simd, bias), at, weights, self.inputs.of_pair(row)).to_array();
        }
    }

    /// `sum + Σ input × its weight` for one block of hidden units. The inputs' weights lie at the start of `weights`.
    #[inline(always)]
    pub(crate) fn add_inputs<S: Simd>(
        &self,
        mut sum: Floats<S>,
        block: usize,
        weights: &[f32],
        inputs: &[f32],
    ) -> Floats<S> {
        let (weights, n_blocks) = (weights.as_chunks().0, self.hidden / LANES);
        for (input, &value) in inputs.iter().enumerate() {
            sum = load(sum.simd, &weights[input * n_blocks + block]).mul_add(value, sum);
        }
        sum
    }

    /// The way back through [`Self::start_sums`], given the loss's gradient at the sums.
    #[inline(always)]
    pub(crate) fn back_through_sums<S: Simd>(&self, simd: S, row: &[u32], of_sums: &[f32], gradient: &mut [f32]) {
        add_scaled(simd, &mut gradient[self.input(self.fan_in())], of_sums, 1.0);
        self.back_through_inputs(simd, self.inputs.of_pair(row), of_sums, gradient);
    }

    /// The way back through [`Self::add_inputs`].
    #[inline(always)]
    pub(crate) fn back_through_inputs<S: Simd>(&self, simd: S, inputs: &[f32], of_sums: &[f32], gradient: &mut [f32]) {
        let (of_sums, gradient) = (of_sums.as_chunks::<LANES>().0, gradient.as_chunks_mut::<LANES>().0);
        for (at, of_sum) in of_sums.iter().enumerate() {
            let of_sum = load(simd, of_sum);
            for (input, &value) in inputs.iter().enumerate() {
                let of_weights = &mut gradient[input * of_sums.len() + at];
                *of_weights = of_sum.mul_add(value, load(simd, of_weights)).to_array();
            }
        }
    }
}

/// `sum += scale × values`, over whole blocks.
#[inline(always)]
pub(crate) fn add_scaled<S: Simd>(simd: S, sum: &mut [f32], values: &[f32], scale: f32) {
    for (sum, values) in sum.as_chunks_mut().0.iter_mut().zip(values.as_chunks().0) {
        *sum = load(simd, values).mul_add(scale, load(simd, sum)).to_array();
    }
}
