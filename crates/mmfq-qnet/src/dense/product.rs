//! The matrix product behind every pass of a dense layer.
//!
//! A layer's matrices are long and narrow, and general matrix libraries spend most of such a product on repacking the
//! long one. This kernel reads it where it lies.

use mmfq_simd::prelude::*;

/// The left matrix of a product, as a view of some values.
#[derive(Clone, Copy)]
pub(super) struct Left<'a> {
    values: &'a [f32],
    n_rows: usize,
    n_columns: usize,
    /// The distance between rows, or between columns if it is transposed.
    stride: usize,
    is_transposed: bool,
}

impl<'a> Left<'a> {
    /// Rows of `n_columns` values, which begin `stride` values apart.
    pub fn new(values: &'a [f32], n_rows: usize, n_columns: usize, stride: usize) -> Self {
        Self { values, n_rows, n_columns, stride, is_transposed: false }
    }

    pub fn transposed(self) -> Self {
        Self { n_rows: self.n_columns, n_columns: self.n_rows, is_transposed: !self.is_transposed, ..self }
    }
}

/// The right matrix of a product, whose rows are padded to `width` blocks.
#[derive(Clone, Copy)]
pub(super) struct Right<'a> {
    pub blocks: &'a [Block],
    pub width: usize,
}

/// What becomes of a product P in the output Y.
#[derive(Clone, Copy)]
pub(super) enum Write<'a> {
    /// Y = P.
    Plain,
    /// Y = P + b in every row, or its ReLU.
    Biased { bias: &'a [Block], is_rectified: bool },
    /// Y = Y + P.
    Added,
    /// Y = P where Y > 0, and else 0: the way back through the ReLU whose values Y held.
    Gated,
}

/// Writes `left × right` to `out`, whose rows are as wide as those of `right`.
#[inline(never)]
pub(super) fn multiply<S: Simd>(simd: S, left: Left, right: Right, write: Write, out: &mut [Block]) {
    let product = Product { left, right, write };
    simd.vectorize(
        #[inline(always)]
        || {
            // Only AVX-512 has the registers for the sums of a large tile.
            let has_many_registers = S::f32s::LEN == LANES;
            let mut block = 0;
            while has_many_registers && block + 2 <= right.width {
                product.band::<S, 2>(simd, block, true, out);
                block += 2;
            }
            for block in block..right.width {
                product.band::<S, 1>(simd, block, has_many_registers, out);
            }
        },
    );
}

struct Product<'a> {
    left: Left<'a>,
    right: Right<'a>,
    write: Write<'a>,
}

impl Product<'_> {
    /// All rows of `WIDTH` blocks of the output, in the tallest tiles that fit.
    #[inline(always)]
    fn band<S: Simd, const WIDTH: usize>(&self, simd: S, block: usize, is_tall: bool, out: &mut [Block]) {
        let mut row = 0;
        while row < self.left.n_rows {
            row += match self.left.n_rows - row {
                // A low tile waits on its own sums, so these counts are split evenly.
                6 | 11 | 12 if is_tall => self.tile::<S, 6, WIDTH>(simd, row, block, out),
                5 | 9 | 10 if is_tall => self.tile::<S, 5, WIDTH>(simd, row, block, out),
                8.. if is_tall => self.tile::<S, 8, WIDTH>(simd, row, block, out),
                4.. => self.tile::<S, 4, WIDTH>(simd, row, block, out),
                2.. => self.tile::<S, 2, WIDTH>(simd, row, block, out),
                _ => self.tile::<S, 1, WIDTH>(simd, row, block, out),
            };
        }
    }

    /// One tile of the output, whose sums stay in registers. Gives its height.
    #[inline(always)]
    fn tile<S: Simd, const HEIGHT: usize, const WIDTH: usize>(
        &self,
        simd: S,
        row: usize,
        block: usize,
        out: &mut [Block],
    ) -> usize {
        let (Left { values, n_columns, stride, .. }, zero) = (self.left, splat(simd, 0.0));
        let mut sums = [[zero; WIDTH]; HEIGHT];
        if let Write::Biased { bias, .. } = self.write {
            sums = [load_all(simd, &bias[block..]); HEIGHT];
        }
        if self.left.is_transposed {
            for column in 0..n_columns {
                let right = load_all(simd, &self.right.blocks[column * self.right.width + block..]);
                for (sums, &value) in sums.iter_mut().zip(&values[column * stride + row..][..HEIGHT]) {
                    add_scaled(sums, &right, value);
                }
            }
        } else {
            let rows: [&[f32]; HEIGHT] = std::array::from_fn(|at| &values[(row + at) * stride..][..n_columns]);
            for column in 0..n_columns {
                let right = load_all(simd, &self.right.blocks[column * self.right.width + block..]);
                for (sums, row) in sums.iter_mut().zip(rows) {
                    add_scaled(sums, &right, row[column]);
                }
            }
        }
        // Each arm has its own loops, so that the choice is made once for a tile.
        let out = Tile { blocks: &mut out[row * self.right.width + block..], stride: self.right.width };
        match self.write {
            Write::Biased { is_rectified: true, .. } => out.store(
                &sums,
                #[inline(always)]
                |sum, _| zero.max(sum),
            ),
            Write::Plain | Write::Biased { .. } => out.store(&sums, |sum, _| sum),
            Write::Added => out.store(
                &sums,
                #[inline(always)]
                |sum, old| sum + old,
            ),
            Write::Gated => out.store(
                &sums,
                #[inline(always)]
                |sum, old| old.simd_gt(0.0).select(sum, zero),
            ),
        }
        HEIGHT
    }
}

/// The output from a tile's corner on.
struct Tile<'a> {
    blocks: &'a mut [Block],
    stride: usize,
}

impl Tile<'_> {
    /// Replaces each block with what `merge` makes of its sum and its old values.
    #[inline(always)]
    fn store<S: Simd, const HEIGHT: usize, const WIDTH: usize>(
        self,
        sums: &[[Floats<S>; WIDTH]; HEIGHT],
        merge: impl Fn(Floats<S>, Floats<S>) -> Floats<S>,
    ) {
        for (row, sums) in sums.iter().enumerate() {
            for (block, &sum) in self.blocks[row * self.stride..][..WIDTH].iter_mut().zip(sums) {
                *block = merge(sum, load(sum.simd, block)).to_array();
            }
        }
    }
}

#[inline(always)]
pub(super) fn load_all<S: Simd, const WIDTH: usize>(simd: S, blocks: &[Block]) -> [Floats<S>; WIDTH] {
    let mut loaded = [splat(simd, 0.0); WIDTH];
    for (loaded, block) in loaded.iter_mut().zip(&blocks[..WIDTH]) {
        *loaded = load(simd, block);
    }
    loaded
}

#[inline(always)]
pub(super) fn add_scaled<S: Simd, const WIDTH: usize>(
    sums: &mut [Floats<S>; WIDTH],
    values: &[Floats<S>; WIDTH],
    scale: f32,
) {
    for (sum, values) in sums.iter_mut().zip(values) {
        *sum = values.mul_add(scale, *sum);
    }
}

/// Adds the sum of a matrix's rows to `sums`, which is as wide as one of them.
#[inline(always)]
pub(super) fn add_rows<S: Simd>(simd: S, matrix: &[Block], sums: &mut [Block]) {
    let width = sums.len();
    for (at, sum) in sums.iter_mut().enumerate() {
        let mut total = load(simd, sum);
        for row in matrix.chunks_exact(width) {
            total += load(simd, &row[at]);
        }
        *sum = total.to_array();
    }
}

/// y = x · w + b for each row x. A single output would fill just one lane of [`multiply`].
#[inline(always)]
pub(super) fn dot_rows<S: Simd>(simd: S, rows: &[Block], weight: &[Block], bias: f32, out: &mut Vec<f32>) {
    let width = weight.len();
    for rows in rows.chunks(LANES * width) {
        let mut sums = [splat(simd, 0.0); LANES];
        if rows.len() == LANES * width {
            for (at, weight) in weight.iter().enumerate() {
                for (row, sum) in sums.iter_mut().enumerate() {
                    *sum = load(simd, &rows[row * width + at]).mul_add(load(simd, weight), *sum);
                }
            }
            out.extend_from_slice((sum_each(sums) + bias).as_array());
            continue;
        }
        for (row, mut sum) in rows.chunks_exact(width).zip(sums) {
            for (values, weight) in row.iter().zip(weight) {
                sum = load(simd, values).mul_add(load(simd, weight), sum);
            }
            out.push(sum.reduce_sum() + bias);
        }
    }
}

/// Lane i of the result is the sum of block i's lanes. Each round adds neighbouring lanes, and halves the blocks.
#[inline(always)]
fn sum_each<S: Simd>(mut blocks: [Floats<S>; LANES]) -> Floats<S> {
    for n_left in [8, 4, 2, 1] {
        for at in 0..n_left {
            let (even, odd) = blocks[2 * at].deinterleave(blocks[2 * at + 1]);
            blocks[at] = even + odd;
        }
    }
    blocks[0]
}

/// The way back through [`dot_rows`] and the ReLU before it, given the gradient g at each y: adds Σ g x to
/// `of_weight`, and replaces each x with g w where x > 0, and else with 0.
#[inline(always)]
pub(super) fn back_through_dots<S: Simd>(
    simd: S,
    rows: &mut [Block],
    weight: &[Block],
    of_outputs: &[f32],
    of_weight: &mut [Block],
) {
    // Short sums do not wait for each other, so the processor works on several at once.
    const RUN: usize = 16;
    let (width, zero) = (weight.len(), splat(simd, 0.0));
    for (rows, of_outputs) in rows.chunks_mut(RUN * width).zip(of_outputs.chunks(RUN)) {
        for (at, (weight, of_weight)) in weight.iter().zip(&mut *of_weight).enumerate() {
            let (weight, mut sum) = (load(simd, weight), zero);
            for (row, &of_output) in of_outputs.iter().enumerate() {
                let block = &mut rows[row * width + at];
                let values = load(simd, block);
                sum = values.mul_add(of_output, sum);
                *block = values.simd_gt(0.0).select(weight * of_output, zero).to_array();
            }
            *of_weight = (sum + load(simd, of_weight)).to_array();
        }
    }
}
