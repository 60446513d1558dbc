//! A Q network with one hidden layer: its shape, its weights as a candle tensor, and the steps that both forms share.

use std::ops::Range;

use candle_core::{Device, Result, Tensor};
use mmfq_env::{RngExt, Stream};
use mmfq_simd::prelude::*;

use crate::{Inputs, Sizes, TrainSettings, WeightPart, Weights};

/// Where each layer lies in one set of weights. Every part is a whole number of blocks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub inputs: Inputs,
    pub hidden: usize,
}

impl Shape {
    pub fn new(train: &TrainSettings, sizes: Sizes) -> Self {
        Self { inputs: Inputs::new(train, sizes), hidden: train.hidden_units }
    }

    #[inline(always)]
    pub fn fan_in(&self) -> usize {
        self.inputs.n_pair_inputs() + self.inputs.n_action_inputs() * self.n_outputs()
    }

    #[inline(always)]
    pub fn n_outputs(&self) -> usize {
        if self.inputs.is_flat { self.inputs.n_actions() } else { 1 }
    }

    /// The weights from one input to the hidden units. Input `fan_in` is the bias.
    #[inline(always)]
    pub fn input(&self, input: usize) -> Range<usize> {
        input * self.hidden..(input + 1) * self.hidden
    }

    /// The output weights: (hidden, outputs).
    #[inline(always)]
    pub fn output(&self) -> Range<usize> {
        let start = self.input(self.fan_in()).end;
        start..start + self.hidden * self.n_outputs()
    }

    #[inline(always)]
    pub fn output_bias(&self) -> usize {
        self.output().end
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.output_bias() + self.n_outputs().next_multiple_of(LANES)
    }

    /// The layers by name. The pair's inputs come first among the rows of `hidden.weight`.
    pub fn weight_parts(&self) -> Vec<WeightPart> {
        let part = |name: &str, offset: usize, shape: [usize; 2]| WeightPart {
            name: name.into(),
            offset,
            shape: shape.into(),
        };
        vec![
            part("hidden.weight", 0, [self.fan_in(), self.hidden]),
            part("hidden.bias", self.input(self.fan_in()).start, [1, self.hidden]),
            part("output.weight", self.output().start, [self.hidden, self.n_outputs()]),
            part("output.bias", self.output_bias(), [1, self.n_outputs()]),
        ]
    }

    /// Starts the hidden units' sums with the bias and the pair's inputs.
    #[inline(always)]
    pub fn start_sums<S: Simd>(&self, simd: S, weights: &[f32], row: &[u32], sums: &mut [f32]) {
        let bias = &weights[self.input(self.fan_in())];
        for (at, (sum, bias)) in sums.as_chunks_mut().0.iter_mut().zip(bias.as_chunks().0).enumerate() {
            let mut lanes = load(simd, bias);
            for (input, &value) in self.inputs.of_pair(row).iter().enumerate() {
                lanes = Floats::from_slice(simd, &weights[input * self.hidden + at * LANES..][..LANES])
                    .mul_add(value, lanes);
            }
            *sum = lanes.to_array();
        }
    }

    /// The way back through [`Self::start_sums`], given the loss's `slopes` at the sums.
    #[inline(always)]
    pub fn back_through_sums<S: Simd>(&self, simd: S, row: &[u32], slopes: &[f32], gradient: &mut [f32]) {
        add_scaled(simd, &mut gradient[self.input(self.fan_in())], slopes, 1.0);
        for (input, &value) in self.inputs.of_pair(row).iter().enumerate() {
            add_scaled(simd, &mut gradient[self.input(input)], slopes, value);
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

/// One network for all pairs, or one for each.
///
/// The weights are a tensor of shape (sets, weights in a set). [`Self::scores`] and [`Self::td_gradient`] are fused
/// custom ops on it, and [`Self::forward`] is the same function in candle's own differentiable ops.
#[derive(Debug)]
pub struct Network {
    pub(crate) shape: Shape,
    pub(crate) tensor: Tensor,
}

impl Network {
    /// `n_sets` copies of one start, uniform within 1/√(fan-in). Candle's own generator cannot be seeded.
    ///
    /// # Errors
    ///
    /// If candle refuses the tensor.
    pub fn random(train: &TrainSettings, sizes: Sizes, n_sets: usize, rng: &mut Stream) -> Result<Self> {
        let shape = Shape::new(train, sizes);
        let mut values = vec![0.0; shape.len()];
        for (layer, fan_in) in [(0..shape.input(shape.fan_in()).start, shape.fan_in()), (shape.output(), shape.hidden)]
        {
            values[layer].fill_with(|| rng.random_range(-1.0..1.0) / (fan_in as f32).sqrt());
        }
        Self::from_values(shape, values.repeat(n_sets))
    }

    /// Trained weights, for a scenario of `sizes`.
    ///
    /// # Errors
    ///
    /// If their number does not fit.
    pub fn from_weights(train: &TrainSettings, sizes: Sizes, weights: &Weights) -> Result<Self> {
        let shape = Shape::new(train, sizes);
        if weights.values.len() != weights.sets * shape.len() {
            candle_core::bail!("got {} weights for {} networks of {}", weights.values.len(), weights.sets, shape.len());
        }
        Self::from_values(shape, weights.values.clone())
    }

    pub(crate) fn from_values(shape: Shape, values: Vec<f32>) -> Result<Self> {
        let n_sets = values.len() / shape.len();
        Ok(Self { shape, tensor: Tensor::from_vec(values, (n_sets, shape.len()), &Device::Cpu)? })
    }

    /// A network with storage of its own. Cloning a tensor would share it.
    ///
    /// # Errors
    ///
    /// If candle fails.
    pub fn deep_copy(&self) -> Result<Self> {
        Ok(Self { shape: self.shape, tensor: self.tensor.copy()? })
    }

    /// What the network is told.
    pub fn inputs(&self) -> Inputs {
        self.shape.inputs
    }

    /// 1, or the number of pairs.
    pub fn n_sets(&self) -> usize {
        self.tensor.dims()[0]
    }

    /// The weights: (sets, weights in a set).
    pub fn tensor(&self) -> &Tensor {
        &self.tensor
    }

    /// The weights, set after set.
    ///
    /// # Errors
    ///
    /// If candle fails.
    pub fn to_vec(&self) -> Result<Vec<f32>> {
        self.tensor.flatten_all()?.to_vec1()
    }
}
