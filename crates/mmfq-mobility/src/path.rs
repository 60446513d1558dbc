//! Paths that are known in advance, for jammers and listeners.

use std::sync::Arc;

use nalgebra::{Point3, Vector2, Vector3};

use crate::{Area, Track};

/// A position for every moment.
#[derive(Clone, Debug)]
pub enum Path {
    /// Stays put.
    Fixed(Point3<f64>),
    /// Flies straight and level, and reflects at the walls.
    Line {
        /// The position at time 0.
        start: Point3<f64>,
        /// The velocity at time 0.
        velocity_m_s: Vector2<f64>,
        /// The walls.
        area: Area,
    },
    /// Follows a log.
    Track(Arc<Track>),
    /// Circles anticlockwise.
    Circle {
        /// The circle's middle, at the height of the flight.
        centre: Point3<f64>,
        /// Its radius, above 0.
        radius_m: f64,
        /// The angle from east at time 0.
        phase_rad: f64,
        /// The speed along the circle.
        speed_m_s: f64,
    },
}

impl Path {
    /// The position at a time.
    pub fn at(&self, time_s: f64) -> Point3<f64> {
        match *self {
            Self::Fixed(point) => point,
            Self::Track(ref track) => track.at(time_s),
            Self::Line { start, velocity_m_s, area } => {
                let unfolded = start.xy() + velocity_m_s * time_s;
                let fold = |at_m: f64, wall_m: f64| (at_m - 2.0 * wall_m * (at_m / (2.0 * wall_m)).round()).abs();
                Point3::new(fold(unfolded.x, area.width_m), fold(unfolded.y, area.depth_m), start.z)
            }
            Self::Circle { centre, radius_m, phase_rad, speed_m_s } => {
                let (sin, cos) = (phase_rad + speed_m_s * time_s / radius_m).sin_cos();
                centre + Vector3::new(cos, sin, 0.0) * radius_m
            }
        }
    }
}
