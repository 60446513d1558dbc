//! The forward and backward pass through a run of dense layers, with a ReLU between each and the next.

use std::ops::Range;

use mmfq_simd::{Column, prelude::*};

use super::matrix::{Matrix, pad, rectify, unpad};
use super::product::{Left, Right, Write, add_rows, back_through_dots, dot_rows, multiply};
use super::rows::Rows;

/// The hidden layers' values on all rows, each as (rows, blocks).
pub(super) type Kept = Vec<Vec<Block>>;

/// The gradients of a stack's weights, shared inputs and offsets. The last two may be empty.
#[derive(Default)]
pub(super) struct Gradients {
    pub of_weights: Vec<f32>,
    pub of_shared: Vec<f32>,
    pub of_offsets: Vec<f32>,
}

/// A last layer with a single output, as a Q-value or a critic has. Its weights lie in one padded row.
struct Dot {
    weight: Column,
    bias: f32,
}

/// Some layers' weights, with room for their values on a run of rows.
pub(super) struct Stack<'a> {
    rows: Rows<'a>,
    layers: Vec<Matrix>,
    /// The layer after those, if the last is of that kind.
    dot: Option<Dot>,
    /// Whether the last of `layers` has a ReLU.
    ends_rectified: bool,
    /// Each layer's outputs. The backward pass replaces them with the gradient at their sums.
    values: Vec<Column>,
    /// Each group's share of the first layer's sums, or the gradient at that.
    of_groups: Column,
}

impl<'a> Stack<'a> {
    /// `weights` holds each layer's weight (inputs, outputs) and then its bias. `widths` are the layers' outputs.
    pub fn new(rows: Rows<'a>, widths: &[usize], mut weights: &[f32], ends_rectified: bool) -> Self {
        let ends_in_dot = matches!(widths, [_, .., 1]) && !ends_rectified;
        let mut n_inputs = rows.n_shared + rows.n_own;
        let mut layers = Vec::new();
        for &n_outputs in &widths[..widths.len() - usize::from(ends_in_dot)] {
            let (own, rest) = weights.split_at((n_inputs + 1) * n_outputs);
            layers.push(Matrix::of(n_inputs, n_outputs, own));
            weights = rest;
            n_inputs = n_outputs;
        }
        let dot =
            ends_in_dot.then(|| Dot { weight: Column::from_slice(&weights[..n_inputs]), bias: weights[n_inputs] });
        let room = |n_rows: usize, layer: &Matrix| Column::zeros(n_rows * layer.width * LANES);
        let values = layers.iter().map(|layer| room(rows.groups_at_once() * rows.group_size, layer)).collect();
        let of_groups = room(if rows.n_own > 0 { rows.groups_at_once() } else { 0 }, &layers[0]);
        Self { rows, layers, dot, ends_rectified: ends_rectified || ends_in_dot, values, of_groups }
    }

    /// The layers whose values the backward pass needs.
    fn n_hidden(&self) -> usize {
        self.layers.len() - usize::from(self.dot.is_none())
    }

    /// The last layer's outputs (rows, outputs), and the hidden values if they are to be kept.
    #[inline(always)]
    pub fn forward<S: Simd>(&mut self, simd: S, keeps_hidden: bool) -> (Vec<f32>, Kept) {
        let (rows, last) = (self.rows, self.layers.len() - 1);
        let n_outputs = if self.dot.is_some() { 1 } else { self.layers[last].n_outputs };
        let n_rows = rows.n_groups * rows.group_size;
        let mut outputs = Vec::with_capacity(n_rows * n_outputs);
        let to_keep = &self.layers[..if keeps_hidden { self.n_hidden() } else { 0 }];
        let mut kept: Kept = to_keep.iter().map(|layer| Vec::with_capacity(n_rows * layer.width)).collect();
        for groups in rows.runs() {
            self.work_out(simd, &groups, self.layers.len());
            let of_layer =
                |at: usize| &self.values[at].blocks()[..groups.len() * rows.group_size * self.layers[at].width];
            kept.iter_mut().enumerate().for_each(|(at, kept)| kept.extend_from_slice(of_layer(at)));
            match &self.dot {
                Some(dot) => dot_rows(simd, of_layer(last), dot.weight.blocks(), dot.bias, &mut outputs),
                None => unpad(of_layer(last), n_outputs, &mut outputs),
            }
        }
        (outputs, kept)
    }

    /// Fills the values of the first `n_layers` layers for some groups: y = x W + b, or its ReLU.
    #[inline(always)]
    fn work_out<S: Simd>(&mut self, simd: S, groups: &Range<usize>, n_layers: usize) {
        let rows = self.rows;
        for (at, layer) in self.layers[..n_layers].iter().enumerate() {
            let is_rectified = self.ends_rectified || at + 1 < self.layers.len();
            let (earlier, later) = self.values.split_at_mut(at);
            let out = later[0].blocks_mut();
            if let Some(before) = earlier.last() {
                let inputs = hidden(before, groups.len() * rows.group_size, layer.n_inputs);
                multiply(simd, inputs, layer.rows_from(0), layer.biased(is_rectified), out);
            } else if !rows.offsets.is_empty() {
                layer.apply_to_inputs(simd, rows.shared_by(groups), groups.len(), false, out);
                let offsets = rows.offsets.chunks_exact(layer.n_outputs).skip(groups.start).take(groups.len());
                for (sums, offsets) in out.chunks_exact_mut(layer.width).zip(offsets) {
                    sums.as_flattened_mut().iter_mut().zip(offsets).for_each(|(sum, offset)| *sum += offset);
                }
                rectify(simd, &mut out[..if is_rectified { groups.len() * layer.width } else { 0 }]);
            } else if rows.n_own == 0 {
                layer.apply_to_inputs(simd, rows.shared_by(groups), groups.len(), is_rectified, out);
            } else {
                let shares = self.of_groups.blocks_mut();
                layer.apply_to_inputs(simd, rows.shared_by(groups), groups.len(), false, shares);
                let of_each = shares.chunks_exact(layer.width).zip(out.chunks_exact_mut(rows.group_size * layer.width));
                for (group, (bias, out)) in groups.clone().zip(of_each) {
                    let write = Write::Biased { bias, is_rectified };
                    multiply(simd, rows.own_of(group).transposed(), layer.rows_from(rows.n_shared), write, out);
                }
            }
        }
    }

    /// The gradients from that at the last layer's sums; that of the shared inputs only if it is wanted.
    ///
    /// With G the gradient at a layer's x W + b: that of W is xᵀ G, that of b the sum of G's rows, and that of x is
    /// G Wᵀ. Hidden values that were not `kept` are worked out again.
    #[inline(always)]
    pub fn backward<S: Simd>(
        &mut self,
        simd: S,
        of_sums: &[f32],
        kept: &[Vec<Block>],
        wants_shared: bool,
    ) -> Gradients {
        let (rows, last) = (self.rows, self.layers.len() - 1);
        let mut gradients: Vec<_> =
            self.layers.iter().map(|layer| Matrix::zeros(layer.n_inputs, layer.n_outputs)).collect();
        let mut of_dot = Column::zeros(self.dot.as_ref().map_or(0, |dot| dot.weight.len()));
        let transposed: Vec<_> = self.layers[1..].iter().map(|layer| layer.transposed(layer.n_inputs)).collect();
        let to_shared = wants_shared.then(|| self.layers[0].transposed(rows.n_shared));
        let mut padded = Column::zeros(to_shared.as_ref().map_or(0, |to| rows.groups_at_once() * to.width * LANES));
        let mut all = Gradients::default();
        for groups in rows.runs() {
            let (first_row, n_rows) = (groups.start * rows.group_size, groups.len() * rows.group_size);
            self.work_out(simd, &groups, self.n_hidden() - kept.len());
            for ((values, kept), layer) in self.values.iter_mut().zip(kept).zip(&self.layers) {
                let len = n_rows * layer.width;
                values.blocks_mut()[..len].copy_from_slice(&kept[first_row * layer.width..][..len]);
            }
            if let Some(dot) = &self.dot {
                let (values, of_sums) = (self.values[last].blocks_mut(), &of_sums[first_row..][..n_rows]);
                back_through_dots(simd, values, dot.weight.blocks(), of_sums, of_dot.blocks_mut());
            } else {
                let n_outputs = self.layers[last].n_outputs;
                pad(&of_sums[first_row * n_outputs..][..n_rows * n_outputs], n_outputs, &mut self.values[last]);
            }
            for at in (1..=last).rev() {
                let (layer, (earlier, later)) = (&self.layers[at], self.values.split_at_mut(at));
                let (before, of_sums) = (&mut earlier[at - 1], &later[0]);
                let inputs = hidden(before, n_rows, layer.n_inputs);
                gradients[at].add_gradient(simd, inputs, &of_sums.blocks()[..n_rows * layer.width]);
                let of_sums = hidden(of_sums, n_rows, layer.n_outputs);
                multiply(simd, of_sums, transposed[at - 1].rows_from(0), Write::Gated, before.blocks_mut());
            }
            let of_groups = self.back_through_first_layer(simd, &groups, &mut gradients[0]);
            if !rows.offsets.is_empty() {
                let Matrix { width, n_outputs, .. } = gradients[0];
                unpad(&of_groups.blocks()[..n_rows * width], n_outputs, &mut all.of_offsets);
            }
            if let Some(to_shared) = &to_shared {
                let of_groups = hidden(of_groups, groups.len(), to_shared.n_inputs);
                multiply(simd, of_groups, to_shared.rows_from(0), Write::Plain, padded.blocks_mut());
                unpad(&padded.blocks()[..groups.len() * to_shared.width], rows.n_shared, &mut all.of_shared);
            }
        }
        gradients.iter().for_each(|gradient| unpad(gradient.values.blocks(), gradient.n_outputs, &mut all.of_weights));
        if self.dot.is_some() {
            all.of_weights.extend_from_slice(&of_dot);
            all.of_weights.push(mmfq_simd::math::sum(simd, of_sums) as f32);
        }
        all
    }

    /// Adds the first layer's gradient for some groups, and gives the gradient at each group's share of its sums.
    #[inline(always)]
    fn back_through_first_layer<S: Simd>(&mut self, simd: S, groups: &Range<usize>, gradient: &mut Matrix) -> &Column {
        let (rows, width) = (self.rows, gradient.width);
        let mut of_groups = &self.values[0];
        if rows.n_own > 0 {
            self.of_groups.fill(0.0);
            let of_each = self.values[0].blocks().chunks_exact(rows.group_size * width);
            for ((group, blocks), sums) in
                groups.clone().zip(of_each).zip(self.of_groups.blocks_mut().chunks_exact_mut(width))
            {
                let of_own = gradient.rows_from_mut(rows.n_shared);
                multiply(simd, rows.own_of(group), Right { blocks, width }, Write::Added, of_own);
                add_rows(simd, blocks, sums);
            }
            of_groups = &self.of_groups;
        }
        gradient.add_gradient_of_inputs(simd, rows.shared_by(groups), &of_groups.blocks()[..groups.len() * width]);
        of_groups
    }
}

/// A layer's padded values as the left side of a product.
fn hidden(values: &[f32], n_rows: usize, n_units: usize) -> Left<'_> {
    Left::new(values, n_rows, n_units, n_units.next_multiple_of(LANES))
}
