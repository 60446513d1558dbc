//! The lines and circles that jammers and listeners follow.

use std::f64::consts::TAU;

use mmfq_keys::IdleKeys;
use mmfq_mobility::{Area, Path};
use nalgebra::{Point3, Vector2};
use rand::RngExt;

use crate::Stream;
use crate::scenario::PathKind;

/// A path of the given shape from `start`, or about it, in a random direction.
pub(crate) fn draw_path(
    kind: PathKind,
    start: Point3<f64>,
    speed_m_s: f64,
    radius_m: f64,
    area: Area,
    rng: &mut Stream,
) -> Path {
    let bearing_rad = rng.random::<f64>() * TAU;
    match kind {
        PathKind::Fixed => Path::Fixed(start),
        PathKind::Line => {
            Path::Line { start, velocity_m_s: Vector2::new(bearing_rad.cos(), bearing_rad.sin()) * speed_m_s, area }
        }
        PathKind::Circle => Path::Circle { centre: start, radius_m, phase_rad: bearing_rad, speed_m_s },
    }
}

/// The keys under `section` that a path of this shape does not use.
pub(crate) fn add_idle_path_keys(section: &str, path: PathKind, idle: &mut IdleKeys) {
    let reason = format!("it is for a circle; set `{section}.path` to \"circle\"");
    idle.when(path != PathKind::Circle, [format!("{section}.circle_radius_m")], &reason);
    let reason = format!("a fixed path has no speed; set `{section}.path` to \"line\" or \"circle\"");
    idle.when(path == PathKind::Fixed, [format!("{section}.speed_m_s")], &reason);
}
