//! The forward and backward pass through a run of dense layers, with a ReLU between each and the next.

use std::ops::Range;

use mmfq_simd::{Column, prelude::*};

use super::product::{Left, Right, Write, add_rows, back_through_dots, dot_rows, multiply};

/// Rows that go through all layers together. Their hidden values fit the first-level cache at the usual widths.
const ROWS_AT_ONCE: usize = 128;

/// The inputs of a stack. Its rows come in groups, such as one agent's actions, and each has its group's inputs and
/// then its own. The group's share of the first layer is worked out once.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    /// (groups, `n_shared`).
    pub shared: &'a [f32],
    /// (groups, `n_own`, `group_size`).
    pub own: &'a [f32],
    pub n_groups: usize,
    pub group_size: usize,
    pub n_shared: usize,
    pub n_own: usize,
}

impl<'a> Rows<'a> {
    /// Runs of groups that go through the layers together.
    fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let (n_groups, step) = (self.n_groups, self.groups_at_once());
        (0..n_groups).step_by(step).map(move |first| first..n_groups.min(first + step))
    }

    fn groups_at_once(&self) -> usize {
        (ROWS_AT_ONCE / self.group_size).clamp(1, self.n_groups.max(1))
    }

    fn shared_by(&self, groups: &Range<usize>) -> Left<'a> {
        Left::new(&self.shared[groups.start * self.n_shared..], groups.len(), self.n_shared, self.n_shared)
    }

    /// (inputs, rows of the group).
    fn own_of(&self, group: usize) -> Left<'a> {
        Left::new(&self.own[group * self.n_own * self.group_size..], self.n_own, self.group_size, self.group_size)
    }
}

/// One layer's weights or their gradient: a row for each input and then the bias, each padded to whole blocks.
struct Matrix {
    n_inputs: usize,
    n_outputs: usize,
    /// The blocks in a row.
    width: usize,
    values: Column,
}

impl Matrix {
    fn zeros(n_inputs: usize, n_outputs: usize) -> Self {
        let width = n_outputs.div_ceil(LANES);
        Self { n_inputs, n_outputs, width, values: Column::zeros((n_inputs + 1) * width * LANES) }
    }

    /// From rows without padding.
    fn of(n_inputs: usize, n_outputs: usize, values: &[f32]) -> Self {
        let mut matrix = Self::zeros(n_inputs, n_outputs);
        pad(values, n_outputs, &mut matrix.values);
        matrix
    }

    /// The weights of the first inputs, transposed.
    fn transposed(&self, n_inputs: usize) -> Self {
        let mut transposed = Self::zeros(self.n_outputs, n_inputs);
        for (input, row) in self.values.chunks_exact(self.width * LANES).take(n_inputs).enumerate() {
            let column = transposed.values[input..].iter_mut().step_by(transposed.width * LANES);
            column.zip(&row[..self.n_outputs]).for_each(|(to, &from)| *to = from);
        }
        transposed
    }

    fn rows_from(&self, input: usize) -> Right<'_> {
        Right { blocks: &self.values.blocks()[input * self.width..], width: self.width }
    }

    fn rows_from_mut(&mut self, input: usize) -> &mut [Block] {
        &mut self.values.blocks_mut()[input * self.width..]
    }

    fn biased(&self, is_rectified: bool) -> Write<'_> {
        Write::Biased { bias: self.rows_from(self.n_inputs).blocks, is_rectified }
    }

    /// Adds xᵀ G to the weights' gradient, and the sum of G's rows to the bias's.
    #[inline(always)]
    fn add_gradient<S: Simd>(&mut self, simd: S, inputs: Left, of_sums: &[Block]) {
        let right = Right { blocks: of_sums, width: self.width };
        multiply(simd, inputs.transposed(), right, Write::Added, self.values.blocks_mut());
        add_rows(simd, of_sums, self.rows_from_mut(self.n_inputs));
    }
}

/// Copies rows of `len` values into rows that are padded to whole blocks.
fn pad(values: &[f32], len: usize, padded: &mut [f32]) {
    if len.is_multiple_of(LANES) {
        return padded[..values.len()].copy_from_slice(values);
    }
    let rows = padded.chunks_exact_mut(len.next_multiple_of(LANES));
    rows.zip(values.chunks_exact(len)).for_each(|(to, from)| to[..len].copy_from_slice(from));
}

/// Appends padded rows without their padding.
fn unpad(padded: &[Block], len: usize, values: &mut Vec<f32>) {
    if len.is_multiple_of(LANES) {
        return values.extend_from_slice(padded.as_flattened());
    }
    padded.chunks_exact(len.div_ceil(LANES)).for_each(|row| values.extend_from_slice(&row.as_flattened()[..len]));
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

    /// The last layer's outputs (rows, outputs).
    #[inline(always)]
    pub fn forward<S: Simd>(&mut self, simd: S) -> Vec<f32> {
        let (rows, last) = (self.rows, self.layers.len() - 1);
        let n_outputs = if self.dot.is_some() { 1 } else { self.layers[last].n_outputs };
        let mut outputs = Vec::with_capacity(rows.n_groups * rows.group_size * n_outputs);
        for groups in rows.runs() {
            self.work_out(simd, &groups, self.layers.len());
            let values = &self.values[last].blocks()[..groups.len() * rows.group_size * self.layers[last].width];
            match &self.dot {
                Some(dot) => dot_rows(simd, values, dot.weight.blocks(), dot.bias, &mut outputs),
                None => unpad(values, n_outputs, &mut outputs),
            }
        }
        outputs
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
            } else if rows.n_own == 0 {
                multiply(simd, rows.shared_by(groups), layer.rows_from(0), layer.biased(is_rectified), out);
            } else {
                let shares = self.of_groups.blocks_mut();
                multiply(simd, rows.shared_by(groups), layer.rows_from(0), layer.biased(false), shares);
                let of_each = shares.chunks_exact(layer.width).zip(out.chunks_exact_mut(rows.group_size * layer.width));
                for (group, (bias, out)) in groups.clone().zip(of_each) {
                    let write = Write::Biased { bias, is_rectified };
                    multiply(simd, rows.own_of(group).transposed(), layer.rows_from(rows.n_shared), write, out);
                }
            }
        }
    }

    /// The gradients of the weights and, if wanted, of the shared inputs, from that at the last layer's sums.
    ///
    /// With G the gradient at a layer's x W + b: that of W is xᵀ G, that of b the sum of G's rows, and that of x is
    /// G Wᵀ. Hidden values are worked out again, which is quicker than fetching stored ones from memory.
    #[inline(always)]
    pub fn backward<S: Simd>(&mut self, simd: S, of_sums: &[f32], wants_shared: bool) -> (Vec<f32>, Vec<f32>) {
        let (rows, last) = (self.rows, self.layers.len() - 1);
        let mut gradients: Vec<_> =
            self.layers.iter().map(|layer| Matrix::zeros(layer.n_inputs, layer.n_outputs)).collect();
        let mut of_dot = Column::zeros(self.dot.as_ref().map_or(0, |dot| dot.weight.len()));
        let transposed: Vec<_> = self.layers[1..].iter().map(|layer| layer.transposed(layer.n_inputs)).collect();
        let to_shared = wants_shared.then(|| self.layers[0].transposed(rows.n_shared));
        let mut padded = Column::zeros(to_shared.as_ref().map_or(0, |to| rows.groups_at_once() * to.width * LANES));
        let mut of_shared = Vec::new();
        for groups in rows.runs() {
            let (first_row, n_rows) = (groups.start * rows.group_size, groups.len() * rows.group_size);
            self.work_out(simd, &groups, last + usize::from(self.dot.is_some()));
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
            if let Some(to_shared) = &to_shared {
                let of_groups = hidden(of_groups, groups.len(), to_shared.n_inputs);
                multiply(simd, of_groups, to_shared.rows_from(0), Write::Plain, padded.blocks_mut());
                unpad(&padded.blocks()[..groups.len() * to_shared.width], rows.n_shared, &mut of_shared);
            }
        }
        let mut of_weights = Vec::new();
        gradients.iter().for_each(|gradient| unpad(gradient.values.blocks(), gradient.n_outputs, &mut of_weights));
        if self.dot.is_some() {
            of_weights.extend_from_slice(&of_dot);
            of_weights.push(mmfq_simd::math::sum(simd, of_sums) as f32);
        }
        (of_weights, of_shared)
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
        gradient.add_gradient(simd, rows.shared_by(groups), &of_groups.blocks()[..groups.len() * width]);
        of_groups
    }
}

/// A layer's padded values as the left side of a product.
fn hidden(values: &[f32], n_rows: usize, n_units: usize) -> Left<'_> {
    Left::new(values, n_rows, n_units, n_units.next_multiple_of(LANES))
}
