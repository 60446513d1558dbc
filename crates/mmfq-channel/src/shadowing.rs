//! A normal random field over both ends of a link, for shadowing and for whether a 3GPP link is blocked.
//!
//! ```text
//! F(a, b) = √(2/N) Σₙ cos(2π (kₙ·a + lₙ·b + φₙ))
//! S(a, b) = [F(a, b) + F(b, a)] / √(2 + 2 exp(−2 |a − b| / d))
//! ```
//!
//! The wave vectors kₙ and lₙ are drawn from the spectrum of exp(−Δ/d), so that is F's correlation when either end
//! moves by Δ (Wang, Tameh and Nix, 2008). S is the same both ways, and its denominator keeps its variance at 1 on
//! short links too. Its correlation is F's once the ends are a few d apart.

use std::f32::consts::LOG2_E;
use std::f64::consts::{FRAC_PI_2, TAU};

use mmfq_simd::math::{exp2, quick_cos_turns};
use mmfq_simd::prelude::*;
use nalgebra::Vector3;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

/// N.
const N_WAVES: usize = 16;
/// The greatest wavenumber, in radians for each d. Single precision could not follow the 0.6% of waves past it.
const MAX_WAVENUMBER: f64 = 200.0;

/// How much, and over what distance, obstacles change a link's mean gain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shadowing {
    /// The standard deviation of the loss.
    pub deviation_db: f64,
    /// d: the correlation falls to 1/e as one end moves this far.
    pub distance_m: f64,
}

impl Shadowing {
    /// Shadowing is held to this many deviations, as all normal draws are.
    pub const MAX_DEVIATIONS: f32 = 5.8;
}

/// A term of F(a, b) with its term of F(b, a). Their sum is `2 cos 2π(p·(a + b) + φ) × cos 2π(q·(a − b))`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wave {
    /// p = (k + l) / 2, in turns for each metre.
    pub along_sum: [f32; 3],
    /// q = (k − l) / 2.
    pub along_difference: [f32; 3],
    /// φ.
    pub phase_turns: f32,
}

/// One draw of S.
#[derive(Clone, Debug)]
pub struct LinkField {
    waves: [Wave; N_WAVES],
    distance_m: f32,
}

impl LinkField {
    /// Draws a field whose correlation distance is `distance_m`.
    pub fn draw(distance_m: f64, rng: &mut impl Rng) -> Self {
        let first_end = wave_vectors(distance_m, rng);
        let second_end = wave_vectors(distance_m, rng);
        let waves = std::array::from_fn(|n| Wave {
            along_sum: ((first_end[n] + second_end[n]) / 2.0).cast().into(),
            along_difference: ((first_end[n] - second_end[n]) / 2.0).cast().into(),
            phase_turns: rng.random(),
        });
        Self { waves, distance_m: distance_m as f32 }
    }

    /// What it is made of.
    pub fn waves(&self) -> &[Wave] {
        &self.waves
    }

    /// S on a block of links.
    ///
    /// It is long, and so stands apart from the loops that call it.
    #[cold]
    #[inline(never)]
    pub fn at<S: Simd>(&self, from: [Floats<S>; 3], to: [Floats<S>; 3]) -> Floats<S> {
        from[0].simd.vectorize(
            #[inline(always)]
            || self.sum_waves(from, to),
        )
    }

    /// [`Self::at`] within the loop that calls it, for the few that spend most of their time here.
    #[inline(always)]
    pub(crate) fn sum_waves<S: Simd>(&self, from: [Floats<S>; 3], to: [Floats<S>; 3]) -> Floats<S> {
        let simd = from[0].simd;
        let sum_m = [from[0] + to[0], from[1] + to[1], from[2] + to[2]];
        let difference_m = [from[0] - to[0], from[1] - to[1], from[2] - to[2]];
        let mut total = splat(simd, 0.0);
        for wave in &self.waves {
            let of_sum = quick_cos_turns(dot(sum_m, wave.along_sum, splat(simd, wave.phase_turns)));
            let of_difference = quick_cos_turns(dot(difference_m, wave.along_difference, splat(simd, 0.0)));
            total = of_sum.mul_add(of_difference, total);
        }
        let [east, north, up] = difference_m;
        let range_m = east.mul_add(east, north.mul_add(north, up * up)).sqrt();
        let variance = (exp2(range_m * (-2.0 * LOG2_E / self.distance_m)) + 1.0) * (N_WAVES as f32 / 4.0);
        (total / variance.sqrt()).max(-Shadowing::MAX_DEVIATIONS).min(Shadowing::MAX_DEVIATIONS)
    }
}

/// `start + lanes · vector`.
#[inline(always)]
fn dot<S: Simd>(lanes: [Floats<S>; 3], vector: [f32; 3], start: Floats<S>) -> Floats<S> {
    lanes[0].mul_add(vector[0], lanes[1].mul_add(vector[1], lanes[2].mul_add(vector[2], start)))
}

/// Wave vectors in turns for each metre, in any direction, and in random order.
///
/// One length comes from each of N equal shares of their law, so that every field has both fine and coarse detail.
fn wave_vectors(distance_m: f64, rng: &mut impl Rng) -> [Vector3<f64>; N_WAVES] {
    let mut vectors = std::array::from_fn(|share| {
        let wavenumber = wavenumber_at((share as f64 + rng.random::<f64>()) / N_WAVES as f64);
        let up: f64 = rng.random_range(-1.0..1.0);
        let (north, east) = rng.random_range(0.0..TAU).sin_cos();
        let level = (1.0 - up * up).sqrt();
        Vector3::new(level * east, level * north, up) * wavenumber / (TAU * distance_m)
    });
    vectors.shuffle(rng);
    vectors
}

/// A quantile of the wavenumber x, in radians for each d, by bisection.
///
/// In three dimensions, the spectrum of exp(−Δ/d) has `P(X ≤ x) = (2/π) (atan x − x / (1 + x²))`.
fn wavenumber_at(probability: f64) -> f64 {
    let mut low = 0.0;
    let mut high = MAX_WAVENUMBER;
    for _ in 0..24 {
        let x = (low + high) / 2.0;
        if (x.atan() - x / (1.0 + x * x)) / FRAC_PI_2 < probability {
            low = x;
        } else {
            high = x;
        }
    }
    high
}
