//! The aerial-to-ground models of 3GPP TR 36.777.

use std::f32::consts::{LOG2_10, LOG2_E, LOG10_2, PI};
use std::ops::RangeInclusive;

use mmfq_simd::math::{exp2, log2};
use mmfq_simd::{dispatch, prelude::*};

/// A deployment of 3GPP TR 36.777.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aerial {
    /// RMa-AV.
    RuralMacro,
    /// UMa-AV.
    UrbanMacro,
    /// UMi-AV.
    UrbanMicro,
}

impl Aerial {
    /// The carriers that the models are used at. They come from a study of LTE, whose bands lie in this range.
    pub const CARRIERS_HZ: RangeInclusive<f64> = 7e8..=6e9;

    /// The height of the antenna on the ground that the model assumes.
    pub fn mast_m(self) -> f64 {
        match self {
            Self::RuralMacro => 35.0,
            Self::UrbanMacro => 25.0,
            Self::UrbanMicro => 10.0,
        }
    }

    /// The drone heights for which the model holds.
    pub fn heights_m(self) -> RangeInclusive<f64> {
        if self == Self::RuralMacro { 10.0..=300.0 } else { 22.5..=300.0 }
    }

    /// The greatest ground range for which it holds.
    pub fn reach_m(self) -> f64 {
        if self == Self::RuralMacro { 10_000.0 } else { 4_000.0 }
    }

    /// The probability of a line of sight, and the losses in dB with and without one, to the top of the mast.
    pub fn evaluate(self, carrier_hz: f64, height_m: f64, ground_range_m: f64) -> [f64; 3] {
        let range_m = (height_m - self.mast_m()).hypot(ground_range_m).max(1.0);
        let inputs = [height_m, ground_range_m, range_m].map(|value| value as f32);
        dispatch!(simd => {
            let [height, ground, range] = inputs.map(|value| splat(simd, value));
            self.lanes((carrier_hz / 1e9).log10() as f32, height, ground, range).map(|lanes| f64::from(lanes[0]))
        })
    }

    /// [`Self::evaluate`] for a block of links; `lg_f` is log₁₀ of the carrier in GHz.
    #[inline(always)]
    pub(crate) fn lanes<S: Simd>(
        self,
        lg_f: f32,
        height: Floats<S>,
        ground: Floats<S>,
        range: Floats<S>,
    ) -> [Floats<S>; 3] {
        let simd = height.simd;
        let lg_h = log2(height.max(1.0)) * LOG10_2;
        let lg_d = log2(range) * LOG10_2;
        let carrier_db = 20.0 * lg_f;
        let free_db = 20.0 * (40.0 * PI / 3.0).log10() + carrier_db;
        let (clear_db, blocked_db) = match self {
            Self::RuralMacro => {
                let clear_db = lg_h.mul_add(-1.8, 23.9).max(20.0) * lg_d + free_db;
                (clear_db, clear_db.max(lg_h.mul_add(-5.3, 35.0) * lg_d + (free_db - 12.0)))
            }
            Self::UrbanMacro => {
                (lg_d.mul_add(22.0, 28.0 + carrier_db), lg_h.mul_add(-7.0, 46.0) * lg_d + (free_db - 17.5))
            }
            Self::UrbanMicro => {
                let clear_db = lg_d.mul_add(20.0, free_db).max(lg_h.mul_add(-0.5, 22.25) * lg_d + (30.9 + carrier_db));
                (clear_db, clear_db.max(lg_h.mul_add(-7.6, 43.2) * lg_d + (32.4 + carrier_db)))
            }
        };
        // P(line of sight) = d₁ / d + exp(−d / p₁) × (1 − d₁ / d) at ground range d. It is 1 within d₁, and above a
        // height that depends on the deployment.
        let (d1_m, p1_m, always_above_m) = match self {
            Self::RuralMacro => (lg_h.mul_add(1350.8, -1602.0), lg_h.mul_add(15021.0, -16053.0).max(1000.0), 40.0),
            Self::UrbanMacro => (lg_h.mul_add(460.0, -700.0), lg_h.mul_add(4300.0, -3800.0), 100.0),
            Self::UrbanMicro => (lg_h.mul_add(294.05, -432.94), lg_h.mul_add(233.98, -0.95), f32::INFINITY),
        };
        let one = splat(simd, 1.0);
        let near = (d1_m.max(18.0) / ground.max(1.0)).min(1.0);
        let probability = exp2(ground * -LOG2_E / p1_m).mul_add(one - near, near);
        [height.simd_gt(always_above_m).select(one, probability), clear_db, blocked_db]
    }
}

/// The gain that a loss in dB leaves.
#[inline(always)]
pub(crate) fn gain_after<S: Simd>(loss_db: Floats<S>) -> Floats<S> {
    exp2(loss_db * (-LOG2_10 / 10.0))
}
