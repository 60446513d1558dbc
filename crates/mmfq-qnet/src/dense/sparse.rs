//! Products with rows that are mostly 0, as a flat network's are: few channels are jammed, or in use nearby.

use mmfq_simd::prelude::*;

use super::product::{Right, add_scaled, load_all};

/// Narrower rows are not worth searching for their zeros.
const LEAST_COLUMNS: usize = 64;
/// Past one value in this many, the dense product is quicker.
const COLUMNS_PER_VALUE: usize = 3;
/// Blocks of a row's sums that are kept in registers together.
const BAND: usize = 4;

/// Some rows, with the places of their values that are not 0.
pub(super) struct SparseRows<'a> {
    values: &'a [f32],
    n_columns: usize,
    columns: Vec<u32>,
    /// Where each row's part of `columns` ends.
    ends: Vec<usize>,
}

impl<'a> SparseRows<'a> {
    /// Nothing unless the rows are wide and mostly 0.
    #[inline(always)]
    pub fn of<S: Simd>(simd: S, values: &'a [f32], n_columns: usize) -> Option<Self> {
        if n_columns < LEAST_COLUMNS {
            return None;
        }
        let mut columns = vec![0; values.len() / COLUMNS_PER_VALUE + 2 * n_columns + LANES];
        let (mut ends, mut end) = (Vec::with_capacity(values.len() / n_columns), 0);
        for row in values.chunks_exact(n_columns) {
            // The last block is moved back to end with the row, and the lanes that it has met before are left out.
            for first in (0..n_columns).step_by(LANES) {
                let start = first.min(n_columns - LANES);
                let places = count_from(simd, start);
                let is_value =
                    Floats::from_slice(simd, &row[start..][..LANES]).simd_ne(0.0) & places.simd_ge(first as u32);
                columns[end..][..LANES].copy_from_slice(places.compress(is_value).as_array());
                end += is_value.to_bitmask().count_ones() as usize;
            }
            ends.push(end);
            if end > (ends.len() + 1) * n_columns / COLUMNS_PER_VALUE {
                return None;
            }
        }
        Some(Self { values, n_columns, columns, ends })
    }

    /// A row, and the places of its values.
    #[inline(always)]
    fn row(&self, at: usize) -> (&[f32], &[u32]) {
        let start = if at == 0 { 0 } else { self.ends[at - 1] };
        (&self.values[at * self.n_columns..][..self.n_columns], &self.columns[start..self.ends[at]])
    }

    /// Y = X W + b.
    #[inline(always)]
    pub fn multiply<S: Simd>(&self, simd: S, weight: Right, bias: &[Block], out: &mut [Block]) {
        let mut block = 0;
        while block < weight.width {
            block += match weight.width - block {
                BAND.. => self.multiply_band::<S, BAND>(simd, weight, bias, block, out),
                2.. => self.multiply_band::<S, 2>(simd, weight, bias, block, out),
                _ => self.multiply_band::<S, 1>(simd, weight, bias, block, out),
            };
        }
    }

    #[inline(always)]
    fn multiply_band<S: Simd, const WIDTH: usize>(
        &self,
        simd: S,
        weight: Right,
        bias: &[Block],
        block: usize,
        out: &mut [Block],
    ) -> usize {
        for at in 0..self.ends.len() {
            let ((row, columns), mut sums) = (self.row(at), load_all::<S, WIDTH>(simd, &bias[block..]));
            for &column in columns {
                let of_column = load_all(simd, &weight.blocks[column as usize * weight.width + block..]);
                add_scaled(&mut sums, &of_column, row[column as usize]);
            }
            for (out, sum) in out[at * weight.width + block..].iter_mut().zip(sums) {
                *out = sum.to_array();
            }
        }
        WIDTH
    }

    /// Adds Xᵀ G to `out`.
    #[inline(always)]
    pub fn add_transposed_product<S: Simd>(&self, simd: S, right: Right, out: &mut [Block]) {
        let mut block = 0;
        while block < right.width {
            block += match right.width - block {
                BAND.. => self.add_transposed_band::<S, BAND>(simd, right, block, out),
                2.. => self.add_transposed_band::<S, 2>(simd, right, block, out),
                _ => self.add_transposed_band::<S, 1>(simd, right, block, out),
            };
        }
    }

    #[inline(always)]
    fn add_transposed_band<S: Simd, const WIDTH: usize>(
        &self,
        simd: S,
        right: Right,
        block: usize,
        out: &mut [Block],
    ) -> usize {
        for at in 0..self.ends.len() {
            let (row, columns) = self.row(at);
            let of_row = load_all::<S, WIDTH>(simd, &right.blocks[at * right.width + block..]);
            for &column in columns {
                let value = row[column as usize];
                for (sum, of_row) in out[column as usize * right.width + block..][..WIDTH].iter_mut().zip(of_row) {
                    *sum = of_row.mul_add(value, load(simd, sum)).to_array();
                }
            }
        }
        WIDTH
    }
}
