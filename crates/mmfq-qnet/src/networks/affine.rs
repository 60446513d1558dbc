//! The matrix product of a dense layer.
//!
//! A layer's matrices are long and narrow, and general matrix libraries spend most of such a product on repacking the
//! long one. This kernel reads it where it lies.

use mmfq_simd::{dispatch, prelude::*};

/// Rows whose sums are kept in registers together: enough to hide the latency of a multiply-add.
const TILE_ROWS: usize = 8;

/// y = x W + b, or its ReLU. `weight` is (inputs, outputs), with at least one of each.
pub(super) struct Affine<'a> {
    pub weight: &'a [f32],
    pub bias: &'a [f32],
    pub is_rectified: bool,
}

impl Affine<'_> {
    /// (rows, inputs) → (rows, outputs).
    pub fn apply(&self, inputs: &[f32]) -> Vec<f32> {
        let n_outputs = self.bias.len();
        let n_inputs = self.weight.len() / n_outputs;
        let mut outputs = vec![0.0; inputs.len() / n_inputs * n_outputs];
        for first in (0..n_outputs).step_by(LANES) {
            let weight = self.weight.chunks_exact(n_outputs).map(|row| padded(&row[first..])).collect();
            let band = Band { weight, bias: padded(&self.bias[first..]), first, n_outputs };
            dispatch!(simd => band.apply(simd, self.is_rectified, inputs, &mut outputs));
        }
        outputs
    }
}

/// Up to one block of values, filled up with zeros.
fn padded(values: &[f32]) -> Block {
    values.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|at| values.get(at).copied().unwrap_or(0.0)))
}

/// The part of a layer that gives one block of outputs, from the `first` on.
struct Band {
    weight: Vec<Block>,
    bias: Block,
    first: usize,
    n_outputs: usize,
}

impl Band {
    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, is_rectified: bool, inputs: &[f32], outputs: &mut [f32]) {
        let mut tiles = inputs.chunks_exact(TILE_ROWS * self.weight.len());
        let mut of_tiles = outputs.chunks_exact_mut(TILE_ROWS * self.n_outputs);
        for (inputs, outputs) in (&mut tiles).zip(&mut of_tiles) {
            self.apply_to_tile::<S, TILE_ROWS>(simd, is_rectified, inputs, outputs);
        }
        let of_rows = of_tiles.into_remainder().chunks_exact_mut(self.n_outputs);
        for (inputs, outputs) in tiles.remainder().chunks_exact(self.weight.len()).zip(of_rows) {
            self.apply_to_tile::<S, 1>(simd, is_rectified, inputs, outputs);
        }
    }

    #[inline(always)]
    fn apply_to_tile<S: Simd, const ROWS: usize>(&self, simd: S, is_rectified: bool, tile: &[f32], out: &mut [f32]) {
        let n_inputs = self.weight.len();
        let rows: [&[f32]; ROWS] = std::array::from_fn(|row| &tile[row * n_inputs..][..n_inputs]);
        let mut sums = [load(simd, &self.bias); ROWS];
        for input in 0..n_inputs {
            let weight = load(simd, &self.weight[input]);
            for (sum, row) in sums.iter_mut().zip(rows) {
                *sum = weight.mul_add(row[input], *sum);
            }
        }
        for (row, sum) in sums.into_iter().enumerate() {
            // Unlike `max`, this keeps a NaN, so that divergence shows.
            let values = if is_rectified { sum.simd_lt(0.0).select(splat(simd, 0.0), sum) } else { sum }.to_array();
            match &mut out[row * self.n_outputs..][self.first..self.n_outputs] {
                [only] => *only = values[0],
                few if few.len() < LANES => few.copy_from_slice(&values[..few.len()]),
                many => many[..LANES].copy_from_slice(&values),
            }
        }
    }
}
