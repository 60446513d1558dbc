//! How often a listener with an energy detector is wrong.

use mmfq_simd::{dispatch, prelude::*};
use statrs::function::gamma::gamma_lr;

use crate::db_to_ratio;

const LOWEST_DB: f32 = -80.0;
const STEPS_PER_DB: f32 = 10.0;
const N_STEPS: usize = 1400;

/// The least false-alarm rate plus miss rate of an energy detector: 1 is a blind guess and 0 is certain detection.
///
/// `error = 1 − P(n, t (1 + sinr)) + P(n, t)` at the best threshold `t = n ln(1 + sinr) / sinr`, where P is the
/// regularised lower incomplete gamma function.
///
/// The detector takes n = `samples` complex samples of a Gaussian signal at `sinr` (a ratio) and knows both the
/// signal's power and the power of all else, which is the best case for a listener.
pub fn least_detection_error(samples: u32, sinr: f64) -> f64 {
    if sinr <= 0.0 {
        return 1.0;
    }
    let n = f64::from(samples);
    let threshold = n * sinr.ln_1p() / sinr;
    1.0 - gamma_lr(n, threshold * (1.0 + sinr)) + gamma_lr(n, threshold)
}

/// [`least_detection_error`] as a table from −80 to +60 dB, good to 0.001 for up to a million samples.
#[derive(Clone, Debug)]
pub struct EnergyDetector {
    errors: Vec<f32>,
}

impl EnergyDetector {
    /// Tabulates a detector that takes `samples` samples.
    pub fn new(samples: u32) -> Self {
        let sinr = |step: usize| db_to_ratio(f64::from(LOWEST_DB + step as f32 / STEPS_PER_DB));
        Self { errors: (0..N_STEPS + 2).map(|step| least_detection_error(samples, sinr(step)) as f32).collect() }
    }

    /// The error for a block of SINRs.
    #[inline(always)]
    pub fn error_lanes<S: Simd>(&self, sinr_db: Floats<S>) -> Floats<S> {
        let steps = ((sinr_db - LOWEST_DB) * STEPS_PER_DB).max(0.0).min(N_STEPS as f32);
        let below = to_words(steps);
        let low = load(steps.simd, &gather(&self.errors, below.as_array()));
        let high = load(steps.simd, &gather(&self.errors[1..], below.as_array()));
        (high - low).mul_add(steps - to_floats(below), low)
    }

    /// The error for one SINR.
    pub fn error(&self, sinr_db: f32) -> f32 {
        dispatch!(simd => self.error_lanes(splat(simd, sinr_db))[0])
    }
}
