//! From SINR to rate and to risk.

use std::sync::Arc;

use mmfq_simd::math::{log2, sigmoid};
use mmfq_simd::{dispatch, prelude::*};

use crate::EnergyDetector;

/// Shannon's rate, with a decoding threshold and a cap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rate {
    /// The least SINR, as a ratio, at which a packet is decoded.
    pub threshold: f32,
    /// The highest spectral efficiency; may be infinite.
    pub cap_bit_s_hz: f32,
}

impl Rate {
    /// `min(log2(1 + sinr), cap)` in bit/s/Hz, whatever the threshold. Throughput is measured against this.
    #[inline(always)]
    pub fn capacity<S: Simd>(&self, sinr: Floats<S>) -> Floats<S> {
        // The floor keeps a hopeless link from dividing zero by zero.
        log2(sinr + 1.0).min(self.cap_bit_s_hz).max(1e-9)
    }

    /// The capacity where the packet is decoded, and 0 elsewhere.
    #[inline(always)]
    pub fn decoded<S: Simd>(&self, sinr: Floats<S>) -> Floats<S> {
        sinr.simd_ge(self.threshold).select(self.capacity(sinr), splat(sinr.simd, 0.0))
    }
}

/// How a listener's SINR becomes a risk between 0 and 1.
#[derive(Clone, Debug)]
pub enum Risk {
    /// The paper's `1 / (1 + exp(−slope × (SINR in dB − midpoint)))`.
    Sigmoid {
        /// Where the risk is one half.
        midpoint_db: f32,
        /// How fast it rises.
        slope_per_db: f32,
    },
    /// One minus the least error of an energy detector.
    Detector(Arc<EnergyDetector>),
}

impl Risk {
    /// The risk for a block of SINRs.
    #[inline(always)]
    pub fn lanes<S: Simd>(&self, sinr_db: Floats<S>) -> Floats<S> {
        match self {
            Self::Sigmoid { midpoint_db, slope_per_db } => sigmoid((sinr_db - *midpoint_db) * *slope_per_db),
            Self::Detector(detector) => splat(sinr_db.simd, 1.0) - detector.error_lanes(sinr_db),
        }
    }

    /// The risk for one SINR.
    pub fn of(&self, sinr_db: f32) -> f32 {
        dispatch!(simd => self.lanes(splat(simd, sinr_db))[0])
    }
}
