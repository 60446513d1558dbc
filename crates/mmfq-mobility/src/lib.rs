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
mod model;
mod path;
mod track;

pub use area::Area;
pub use gauss_markov::{GaussMarkov, GaussMarkovFlight};
pub use mmfq_simd::{Column, Points};
pub use model::Mobility;
pub use path::Path;
pub use track::{Track, TrackFlight};
