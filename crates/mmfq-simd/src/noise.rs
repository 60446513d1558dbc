//! Counter-based random numbers: a draw is a hash of a key and an index.
//!
//! Draws can be made in any order and on any thread, and skipping one changes no other. The keys come from ordinary
//! seeded generators.

use std::f32::consts::LN_2;

use crate::math::{cos_turns, log2};
use crate::prelude::*;

/// 2³² over the golden ratio. A counter that rises by this much gives good bits after a single [`mix`].
pub const STRIDE: u32 = 0x9e37_79b9;

/// Scrambles words one to one, with the multipliers of Chris Wellons's public-domain `lowbias32`.
#[inline(always)]
pub fn mix<S: Simd>(x: Words<S>) -> Words<S> {
    let x = (x ^ (x >> 16)) * 0x7feb_352d;
    let x = (x ^ (x >> 15)) * 0x846c_a68b;
    x ^ (x >> 16)
}

/// Random bits for each index under a key.
#[inline(always)]
pub fn bits<S: Simd>(key: u64, index: Words<S>) -> Words<S> {
    mix(mix(index + key as u32) ^ (key >> 32) as u32)
}

/// More random bits from some that have been used.
#[inline(always)]
pub fn next<S: Simd>(bits: Words<S>) -> Words<S> {
    mix(bits + STRIDE)
}

/// Uniform between 0 and 1, and never either.
#[inline(always)]
pub fn uniform<S: Simd>(bits: Words<S>) -> Floats<S> {
    const STEP: f32 = 1.0 / (1 << 23) as f32;
    to_floats(bits >> 9).mul_add(STEP, STEP / 2.0)
}

/// Exponential with mean 1.
#[inline(always)]
pub fn exponential<S: Simd>(bits: Words<S>) -> Floats<S> {
    log2(uniform(bits)) * -LN_2
}

/// Two independent standard normals (Box and Muller). The tails end at 5.8 deviations.
#[inline(always)]
pub fn normals<S: Simd>(bits: Words<S>) -> (Floats<S>, Floats<S>) {
    let radius = (exponential(bits) * 2.0).sqrt();
    let turns = uniform(next(bits));
    (radius * cos_turns(turns), radius * cos_turns(turns - 0.25))
}
