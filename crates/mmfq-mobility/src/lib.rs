//! Gauss-Markov flight, line and circle paths, and flight logs.
//!
//! Positions are in metres: x east, y north and z up, from the south-west corner of the [`Area`].
//!
//! ```
//! use mmfq_mobility::{Area, Path};
//! use nalgebra::{Point3, Vector2};
//!
//! let area = Area { width_m: 500.0, depth_m: 250.0 };
//! let path = Path::Line { start: Point3::new(490.0, 100.0, 80.0), velocity_m_s: Vector2::new(10.0, 0.0), area };
//! assert_eq!(path.at(3.0), Point3::new(480.0, 100.0, 80.0)); // back from the east wall
//! ```

mod area;
mod gauss_markov;
pub mod logs;
mod path;
mod track;

pub use area::Area;
pub use gauss_markov::{GaussMarkov, GaussMarkovFlight};
pub use mmfq_simd::{Column, Points};
pub use path::Path;
use rand::Rng;
pub use track::{Track, TrackFlight};

/// Moves a swarm's transmitters. Implement it for a mobility model of your own.
pub trait Mobility: Send {
    /// Places the drones for a new episode. `drones` arrives with each one's set height.
    fn start(&mut self, area: Area, rng: &mut dyn Rng, drones: &mut Points);

    /// Moves them on by `step_s` seconds, within the area. Draw from `rng` alone, so that a seed repeats its flights.
    fn advance(&mut self, area: Area, step_s: f64, rng: &mut dyn Rng, drones: &mut Points);

    /// All that has changed in the model since [`Self::start`], for a snapshot of a world in mid-episode. The drones'
    /// positions are saved for it. By default nothing is given, and the snapshot is refused.
    fn save(&self) -> Option<Vec<f64>> {
        None
    }

    /// Takes up what [`Self::save`] gave. The model has just been started on the same episode.
    fn restore(&mut self, _saved: &[f64]) {}
}
