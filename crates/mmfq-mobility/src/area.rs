//! The rectangle that drones fly over.

use nalgebra::Point2;
use rand::{Rng, RngExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The rectangle from (0, 0) to (`width_m`, `depth_m`).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Area {
    /// West to east.
    #[schemars(range(min = 1.0, max = Area::MAX_SIDE_M))]
    pub width_m: f64,
    /// South to north.
    #[schemars(range(min = 1.0, max = Area::MAX_SIDE_M))]
    pub depth_m: f64,
}

impl Area {
    /// Single-precision positions resolve a centimetre up to here.
    pub const MAX_SIDE_M: f64 = 100_000.0;

    /// The middle.
    pub fn centre(&self) -> Point2<f64> {
        Point2::new(self.width_m / 2.0, self.depth_m / 2.0)
    }

    /// Corner to corner.
    pub fn diagonal_m(&self) -> f64 {
        self.width_m.hypot(self.depth_m)
    }

    /// A point drawn uniformly.
    pub fn random_point(&self, rng: &mut dyn Rng) -> Point2<f64> {
        Point2::new(rng.random::<f64>() * self.width_m, rng.random::<f64>() * self.depth_m)
    }
}
