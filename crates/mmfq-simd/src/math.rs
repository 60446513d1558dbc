//! Elementary functions as short Chebyshev fits, good to about one part in a million unless they say otherwise.

use std::f32::consts::{FRAC_1_SQRT_2, LOG2_E, LOG10_2, TAU};

use crate::prelude::*;

/// Evaluates a polynomial whose coefficients run from the constant term up.
#[inline(always)]
fn polynomial<S: Simd, const N: usize>(x: Floats<S>, coefficients: [f32; N]) -> Floats<S> {
    let mut sum = splat(x.simd, coefficients[N - 1]);
    for k in (0..N - 1).rev() {
        sum = sum.mul_add(x, coefficients[k]);
    }
    sum
}

/// 2ˣ, with x held to ±100 so that products of results stay normal numbers.
#[inline(always)]
pub fn exp2<S: Simd>(x: Floats<S>) -> Floats<S> {
    // Adding 1.5 × 2²³ leaves the nearest integer in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    const FIT: [f32; 6] = [1.0, std::f32::consts::LN_2, 0.240_223_48, 0.055_503_57, 0.009_666_374, 0.001_339_086_7];
    let x = x.max(-100.0).min(100.0);
    let shifted = x + ROUNDER;
    Floats::from_bits(polynomial(x - (shifted - ROUNDER), FIT).to_bits() + (shifted.to_bits() << 23))
}

/// log₂ x for a positive, normal x.
#[inline(always)]
pub fn log2<S: Simd>(x: Floats<S>) -> Floats<S> {
    const FIT: [f32; 8] =
        [LOG2_E, -0.721_352_76, 0.480_924_04, -0.360_241_98, 0.287_075_6, -0.248_821_81, 0.234_209_85, -0.146_203_53];
    // Split x into a power of two and a factor between √½ and √2.
    let exponent = (x.to_bits() - FRAC_1_SQRT_2.to_bits()).cast_signed() >> 23;
    let excess = Floats::from_bits(x.to_bits() - (exponent.cast_unsigned() << 23)) - 1.0;
    polynomial(excess, FIT).mul_add(excess, exponent.to_float::<Floats<S>>())
}

/// A power ratio in dB, no lower than −370.
#[inline(always)]
pub fn decibels<S: Simd>(ratio: Floats<S>) -> Floats<S> {
    log2(ratio.max(1e-37)) * (10.0 * LOG10_2)
}

/// 1 / (1 + e⁻ˣ).
#[inline(always)]
pub fn sigmoid<S: Simd>(x: Floats<S>) -> Floats<S> {
    splat(x.simd, 1.0) / (exp2(x * -LOG2_E) + 1.0)
}

/// sin 2πx for x within a quarter turn of zero.
#[inline(always)]
pub fn sin_near_zero<S: Simd>(turns: Floats<S>) -> Floats<S> {
    polynomial(turns * turns, [TAU, -41.341_682, 81.602_48, -76.581_28, 39.760_723]) * turns
}

/// cos 2πx.
#[inline(always)]
pub fn cos_turns<S: Simd>(turns: Floats<S>) -> Floats<S> {
    sin_near_zero(splat(turns.simd, 0.25) - (turns - turns.round_ties_even()).abs())
}

/// cos 2πx to 0.00005, in two thirds of the time of [`cos_turns`].
#[inline(always)]
pub fn quick_cos_turns<S: Simd>(turns: Floats<S>) -> Floats<S> {
    let within_half = turns - turns.round_ties_even();
    polynomial(within_half * within_half, [0.999_959, -19.730_942, 64.671_44, -82.390_81, 45.621_05])
}

/// The angle in degrees of a slope with a `rise` and a `run` that are not negative.
#[inline(always)]
pub fn slope_degrees<S: Simd>(rise: Floats<S>, run: Floats<S>) -> Floats<S> {
    const FIT: [f32; 7] = [57.295_742, -19.094_606, 11.390_327, -7.723_703_4, 4.798_037_5, -2.114_135_7, 0.448_367_15];
    let ratio = rise.min(run) / rise.max(run).max(f32::MIN_POSITIVE);
    let shallow = polynomial(ratio * ratio, FIT) * ratio;
    rise.simd_gt(run).select(splat(run.simd, 90.0) - shallow, shallow)
}

/// The least and the greatest of some values; infinities if there are none.
#[inline(always)]
pub fn bounds<S: Simd>(simd: S, values: &[f32]) -> (f32, f32) {
    let (blocks, rest) = values.as_chunks();
    let (mut low, mut high) = (splat(simd, f32::INFINITY), splat(simd, f32::NEG_INFINITY));
    for block in blocks {
        (low, high) = (low.min(load(simd, block)), high.max(load(simd, block)));
    }
    let (mut low, mut high) = (low.reduce_min(), high.reduce_max());
    for &value in rest {
        (low, high) = (low.min(value), high.max(value));
    }
    (low, high)
}

/// The sum of some values, added in an order that depends on their number alone.
#[inline(always)]
pub fn sum<S: Simd>(simd: S, values: &[f32]) -> f64 {
    let (blocks, rest) = values.as_chunks();
    let mut total = f64::from(rest.iter().sum::<f32>());
    // Short runs keep the rounding of single precision from building up.
    for run in blocks.chunks(64) {
        let mut lanes = splat(simd, 0.0);
        for block in run {
            lanes += load(simd, block);
        }
        total += f64::from(lanes.reduce_sum());
    }
    total
}
