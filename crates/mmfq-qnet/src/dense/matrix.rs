//! A layer's weights as the products want them.

use mmfq_simd::{Column, prelude::*};

use super::product::{Left, Right, Write, add_rows, multiply};
use super::sparse::SparseRows;

/// One layer's weights or their gradient: a row for each input and then the bias, each padded to whole blocks.
pub(super) struct Matrix {
    pub n_inputs: usize,
    pub n_outputs: usize,
    /// The blocks in a row.
    pub width: usize,
    pub values: Column,
}

impl Matrix {
    pub fn zeros(n_inputs: usize, n_outputs: usize) -> Self {
        let width = n_outputs.div_ceil(LANES);
        Self { n_inputs, n_outputs, width, values: Column::zeros((n_inputs + 1) * width * LANES) }
    }

    /// From rows without padding.
    pub fn of(n_inputs: usize, n_outputs: usize, values: &[f32]) -> Self {
        let mut matrix = Self::zeros(n_inputs, n_outputs);
        pad(values, n_outputs, &mut matrix.values);
        matrix
    }

    /// The weights of the first inputs, transposed.
    pub fn transposed(&self, n_inputs: usize) -> Self {
        let mut transposed = Self::zeros(self.n_outputs, n_inputs);
        for (input, row) in self.values.chunks_exact(self.width * LANES).take(n_inputs).enumerate() {
            let column = transposed.values[input..].iter_mut().step_by(transposed.width * LANES);
            column.zip(&row[..self.n_outputs]).for_each(|(to, &from)| *to = from);
        }
        transposed
    }

    pub fn rows_from(&self, input: usize) -> Right<'_> {
        Right { blocks: &self.values.blocks()[input * self.width..], width: self.width }
    }

    pub fn rows_from_mut(&mut self, input: usize) -> &mut [Block] {
        &mut self.values.blocks_mut()[input * self.width..]
    }

    pub fn biased(&self, is_rectified: bool) -> Write<'_> {
        Write::Biased { bias: self.rows_from(self.n_inputs).blocks, is_rectified }
    }

    /// Y = X W + b, or its ReLU, for `n_rows` rows X of the first inputs. They may be mostly 0.
    #[inline(always)]
    pub fn apply_to_inputs<S: Simd>(
        &self,
        simd: S,
        inputs: &[f32],
        n_rows: usize,
        is_rectified: bool,
        out: &mut [Block],
    ) {
        let n_columns = inputs.len() / n_rows;
        let Some(sparse) = SparseRows::of(simd, inputs, n_columns) else {
            let inputs = Left::new(inputs, n_rows, n_columns, n_columns);
            return multiply(simd, inputs, self.rows_from(0), self.biased(is_rectified), out);
        };
        sparse.multiply(simd, self.rows_from(0), self.rows_from(self.n_inputs).blocks, out);
        if is_rectified {
            rectify(simd, &mut out[..n_rows * self.width]);
        }
    }

    /// [`Self::add_gradient`] for such rows.
    #[inline(always)]
    pub fn add_gradient_of_inputs<S: Simd>(&mut self, simd: S, inputs: &[f32], of_sums: &[Block]) {
        let n_rows = of_sums.len() / self.width;
        let n_columns = inputs.len() / n_rows;
        let Some(sparse) = SparseRows::of(simd, inputs, n_columns) else {
            return self.add_gradient(simd, Left::new(inputs, n_rows, n_columns, n_columns), of_sums);
        };
        sparse.add_transposed_product(simd, Right { blocks: of_sums, width: self.width }, self.values.blocks_mut());
        add_rows(simd, of_sums, self.rows_from_mut(self.n_inputs));
    }

    /// Adds xᵀ G to the weights' gradient, and the sum of G's rows to the bias's.
    #[inline(always)]
    pub fn add_gradient<S: Simd>(&mut self, simd: S, inputs: Left, of_sums: &[Block]) {
        let right = Right { blocks: of_sums, width: self.width };
        multiply(simd, inputs.transposed(), right, Write::Added, self.values.blocks_mut());
        add_rows(simd, of_sums, self.rows_from_mut(self.n_inputs));
    }
}

/// Copies rows of `len` values into rows that are padded to whole blocks.
pub(super) fn pad(values: &[f32], len: usize, padded: &mut [f32]) {
    if len.is_multiple_of(LANES) {
        return padded[..values.len()].copy_from_slice(values);
    }
    let rows = padded.chunks_exact_mut(len.next_multiple_of(LANES));
    rows.zip(values.chunks_exact(len)).for_each(|(to, from)| to[..len].copy_from_slice(from));
}

/// Appends padded rows without their padding.
pub(super) fn unpad(padded: &[Block], len: usize, values: &mut Vec<f32>) {
    if len.is_multiple_of(LANES) {
        return values.extend_from_slice(padded.as_flattened());
    }
    padded.chunks_exact(len.div_ceil(LANES)).for_each(|row| values.extend_from_slice(&row.as_flattened()[..len]));
}

#[inline(always)]
pub(super) fn rectify<S: Simd>(simd: S, blocks: &mut [Block]) {
    for block in blocks {
        *block = splat(simd, 0.0).max(load(simd, block)).to_array();
    }
}
