//! The laws of propagation that a scenario chooses from.

use std::f64::consts::PI;
use std::fmt::Debug;
use std::sync::Arc;

use crate::{Aerial, Shadowing};

const SPEED_OF_LIGHT_M_PER_S: f64 = 299_792_458.0;

/// A power ratio from its value in dB.
pub fn db_to_ratio(db: f64) -> f64 {
    10f64.powf(db / 10.0)
}

/// Watts from dBm.
pub fn dbm_to_watts(dbm: f64) -> f64 {
    db_to_ratio(dbm - 30.0)
}

/// Free-space loss between isotropic antennas (Friis): `20 log10(4π d f / c)` dB. Holds in the far field.
pub fn free_space_loss_db(range_m: f64, carrier_hz: f64) -> f64 {
    20.0 * (4.0 * PI * range_m * carrier_hz / SPEED_OF_LIGHT_M_PER_S).log10()
}

/// Log-distance path loss. Ranges under 1 m count as 1 m.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PathLoss {
    /// The loss at 1 m.
    pub loss_at_1m_db: f64,
    /// η: power falls as range to the power −η.
    pub exponent: f64,
}

impl PathLoss {
    /// Free-space loss up to 1 m, and `exponent` from there.
    pub fn new(carrier_hz: f64, exponent: f64) -> Self {
        Self { loss_at_1m_db: free_space_loss_db(1.0, carrier_hz), exponent }
    }

    /// The share of the power that arrives, before fading.
    pub fn gain(&self, range_m: f64) -> f64 {
        db_to_ratio(-self.loss_at_1m_db) * range_m.max(1.0).powf(-self.exponent)
    }

    /// The range at which the gain has fallen to `gain`.
    pub fn range_m(&self, gain: f64) -> f64 {
        (db_to_ratio(-self.loss_at_1m_db) / gain).powf(1.0 / self.exponent)
    }
}

/// Al-Hourani's probability of a line of sight: `1 / (1 + a exp(−b (θ − a)))` at elevation θ in degrees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LineOfSight {
    /// The curve's position.
    pub a: f64,
    /// The curve's steepness, per degree.
    pub b: f64,
}

impl LineOfSight {
    /// Low, scattered buildings.
    pub const SUBURBAN: Self = Self { a: 4.88, b: 0.43 };
    /// A typical city.
    pub const URBAN: Self = Self { a: 9.61, b: 0.16 };
    /// A city centre.
    pub const DENSE_URBAN: Self = Self { a: 12.08, b: 0.11 };
    /// Towers.
    pub const HIGH_RISE: Self = Self { a: 27.23, b: 0.08 };

    /// The probability at an elevation.
    pub fn probability(&self, elevation_degrees: f64) -> f64 {
        1.0 / (1.0 + self.a * (-self.b * (elevation_degrees - self.a)).exp())
    }
}

/// The law of small-scale fading. p is the link's line-of-sight probability.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fading {
    /// The paper's `|p + (1 − p) CN(0, 1)|²`: Rician with K = p² / (1 − p)² and mean power p² + (1 − p)².
    Mix,
    /// The same K at a mean power of 1.
    Rician,
    /// Rician at a mean power of 1, with one K (a ratio) for every link.
    FixedRician(f64),
    /// Every link has its mean gain.
    None,
}

/// A link before fading.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MeanLink {
    /// The share of the power that arrives.
    pub gain: f64,
    /// The p that [`Fading`] uses.
    pub los_probability: f64,
}

/// A path-loss and line-of-sight model of your own. It is called once for each link, so it is slower than the built-in
/// laws.
pub trait ChannelModel: Debug + Send + Sync {
    /// The link between two antennas `ground_range_m` apart on the map. The gain must be finite and not negative.
    fn link(&self, ground_range_m: f64, from_height_m: f64, to_height_m: f64) -> MeanLink;
}

/// How signals travel.
#[derive(Clone, Debug)]
pub struct Propagation {
    /// The carrier frequency.
    pub carrier_hz: f64,
    /// The path-loss exponent η.
    pub exponent: f64,
    /// The line-of-sight curve.
    pub line_of_sight: LineOfSight,
    /// The fading law.
    pub fading: Fading,
    /// The Doppler frequency times the length of a slot. If it is absent, fading is drawn afresh in each slot.
    pub normalised_doppler: Option<f64>,
    /// Log-normal shadowing on every link.
    pub shadowing: Option<Shadowing>,
    /// Replaces the exponent and the curve on links to listeners.
    pub ground: Option<Aerial>,
    /// Replaces the exponent and the curve on every link that `ground` does not cover.
    pub custom: Option<Arc<dyn ChannelModel>>,
}

impl Default for Propagation {
    /// Open air over a city at 2 GHz.
    fn default() -> Self {
        Self {
            carrier_hz: 2e9,
            exponent: 2.2,
            line_of_sight: LineOfSight::URBAN,
            fading: Fading::Mix,
            normalised_doppler: None,
            shadowing: None,
            ground: None,
            custom: None,
        }
    }
}
