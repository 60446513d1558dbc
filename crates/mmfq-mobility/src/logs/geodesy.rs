//! Latitude and longitude as metres east and north of an origin, on the WGS 84 ellipsoid.

use nalgebra::{Matrix2x3, Vector2, Vector3};

const EQUATOR_RADIUS_M: f64 = 6_378_137.0;
const ECCENTRICITY_SQUARED: f64 = 6.694_379_990_14e-3;

/// The plane that touches the ellipsoid at the origin.
pub(super) struct Plane {
    origin: Vector3<f64>,
    east_and_north: Matrix2x3<f64>,
}

fn from_earths_centre((latitude_deg, longitude_deg): (f64, f64)) -> Vector3<f64> {
    let ((sin_lat, cos_lat), (sin_lon, cos_lon)) =
        (latitude_deg.to_radians().sin_cos(), longitude_deg.to_radians().sin_cos());
    let radius_m = EQUATOR_RADIUS_M / (1.0 - ECCENTRICITY_SQUARED * sin_lat * sin_lat).sqrt();
    Vector3::new(cos_lat * cos_lon, cos_lat * sin_lon, (1.0 - ECCENTRICITY_SQUARED) * sin_lat) * radius_m
}

impl Plane {
    pub fn at(origin_deg: (f64, f64)) -> Self {
        let ((sin_lat, cos_lat), (sin_lon, cos_lon)) =
            (origin_deg.0.to_radians().sin_cos(), origin_deg.1.to_radians().sin_cos());
        let east_and_north = Matrix2x3::new(-sin_lon, cos_lon, 0.0, -sin_lat * cos_lon, -sin_lat * sin_lon, cos_lat);
        Self { origin: from_earths_centre(origin_deg), east_and_north }
    }

    pub fn project(&self, place_deg: (f64, f64)) -> Vector2<f64> {
        self.east_and_north * (from_earths_centre(place_deg) - self.origin)
    }
}
