//! Work across the lanes of a square of [`LANES`] blocks.
//!
//! AVX2 is slow to move values between the halves of a register, which a perfect shuffle does at every step. So it has
//! steps of its own, with the same results.

use crate::prelude::*;

/// Calls `take(i, lane i of every row)` for each lane of a square of words. `take` must be `#[inline(always)]`.
#[inline(always)]
pub fn transpose<S: Simd>(simd: S, square: &[Block<u32>; LANES], mut take: impl FnMut(usize, Words<S>)) {
    #[cfg(target_arch = "x86_64")]
    if let fearless_simd::Level::Avx2(avx2) = simd.level() {
        let halves = square.as_chunks().0;
        for quarter in 0..4 {
            let (upper, lower) =
                (avx2::four_lanes(avx2, &halves[0], quarter), avx2::four_lanes(avx2, &halves[1], quarter));
            for lane in 0..4 {
                take(4 * quarter + lane, load_words(simd, &bytemuck::cast([upper[lane], lower[lane]])));
            }
        }
        return;
    }
    let mut rows = [Words::splat(simd, 0); LANES];
    for (row, block) in rows.iter_mut().zip(square) {
        *row = load_words(simd, block);
    }
    // Four perfect shuffles rotate an element's eight address bits by four.
    for (lane, words) in shuffle(shuffle(shuffle(shuffle(rows)))).iter().enumerate() {
        take(lane, *words);
    }
}

#[inline(always)]
fn shuffle<S: Simd>(rows: [Words<S>; LANES]) -> [Words<S>; LANES] {
    let mut mixed = rows;
    for i in 0..LANES / 2 {
        (mixed[2 * i], mixed[2 * i + 1]) = rows[i].interleave(rows[i + LANES / 2]);
    }
    mixed
}

/// Lane `i` of the result is the sum of row `i`. `row` makes each row, and must be `#[inline(always)]`.
#[inline(always)]
pub fn sum_rows<S: Simd>(simd: S, mut row: impl FnMut(usize) -> Floats<S>) -> Floats<S> {
    #[cfg(target_arch = "x86_64")]
    if let fearless_simd::Level::Avx2(avx2) = simd.level() {
        let mut halves = [[0.0; LANES / 2]; LANES];
        for (i, half) in halves.iter_mut().enumerate() {
            let (low, high) = row(i).split();
            *half = (low + high).to_array();
        }
        return load(simd, &avx2::sum_rows(avx2, &halves));
    }
    let mut sums = [splat(simd, 0.0); LANES / 2];
    for (i, sum) in sums.iter_mut().enumerate() {
        *sum = fold(row(i), row(i + LANES / 2));
    }
    let [a, b, c, d, e, f, g, h] = sums;
    fold(fold(fold(a, e), fold(c, g)), fold(fold(b, f), fold(d, h)))
}

/// Adds the two halves of each of two rows, and gives the sums in turns.
#[inline(always)]
fn fold<S: Simd>(first: Floats<S>, second: Floats<S>) -> Floats<S> {
    let (low, high) = first.interleave(second);
    low + high
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use crate::prelude::{Block, LANES};

    fearless_simd::kernel!(
        /// One quarter of the lanes of eight rows, lane by lane.
        #[inline(always)]
        pub fn four_lanes(_avx2: Avx2, rows: &[Block<u32>; 8], quarter: usize) -> [__m256i; 4] {
            // Loading rows i and i + 4 side by side leaves two squares of 4 × 4, one in each half of a register.
            let four = |row: usize| cast(rows[row].as_chunks::<4>().0[quarter % 4]);
            let both = |row: usize| _mm256_setr_m128i(four(row), four(row + 4));
            let (a, b, c, d) = (both(0), both(1), both(2), both(3));
            let (ab_low, ab_high) = (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
            let (cd_low, cd_high) = (_mm256_unpacklo_epi32(c, d), _mm256_unpackhi_epi32(c, d));
            [
                _mm256_unpacklo_epi64(ab_low, cd_low),
                _mm256_unpackhi_epi64(ab_low, cd_low),
                _mm256_unpacklo_epi64(ab_high, cd_high),
                _mm256_unpackhi_epi64(ab_high, cd_high),
            ]
        }
    );

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn sum_rows(_avx2: Avx2, rows: &[[f32; 8]; LANES]) -> Block {
            let across_halves = |first: [f32; 8], second: [f32; 8]| {
                let (first, second) = (cast(first), cast(second));
                _mm256_add_ps(_mm256_blend_ps::<0xf0>(first, second), _mm256_permute2f128_ps::<0x21>(first, second))
            };
            let fold =
                |first, second| _mm256_add_ps(_mm256_unpacklo_ps(first, second), _mm256_unpackhi_ps(first, second));
            let mut sums = [_mm256_setzero_ps(); 2];
            for (sum, [a, b, c, d, e, f, g, h]) in sums.iter_mut().zip(rows.as_chunks::<8>().0) {
                let even = fold(across_halves(*a, *e), across_halves(*c, *g));
                *sum = fold(even, fold(across_halves(*b, *f), across_halves(*d, *h)));
            }
            cast(sums)
        }
    );
}
