//! Latitude and longitude as metres east and north of an origin, on the WGS 84 ellipsoid.

use nalgebra::{Matrix2x3, Vector2, Vector3};

const EQUATOR_RADIUS_M: f64 = 6_378_137.0;
const ECCENTRICITY_SQUARED: f64 = 6.694_379_990_14e-3;
/// At this distance from the origin, the plane makes a flight 0.3% too short.
const MAX_REACH_M: f64 = 500e3;

/// The latitude and longitude of x = y = 0, which all of a scenario's logs share.
#[derive(Clone, Debug, Default)]
pub(super) struct Origin {
    place_deg: Option<(f64, f64)>,
    pub is_used: bool,
}

impl Origin {
    pub fn new(place_deg: Option<(f64, f64)>) -> Self {
        Self { place_deg, is_used: false }
    }

    /// The plane at the origin, which becomes `first_deg` if there is none yet.
    pub fn plane(&mut self, first_deg: (f64, f64)) -> Plane {
        self.is_used = true;
        Plane::at(*self.place_deg.get_or_insert(first_deg))
    }
}

/// The plane that touches the ellipsoid at the origin.
pub(super) struct Plane {
    pub origin_deg: (f64, f64),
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
    fn at(origin_deg: (f64, f64)) -> Self {
        let ((sin_lat, cos_lat), (sin_lon, cos_lon)) =
            (origin_deg.0.to_radians().sin_cos(), origin_deg.1.to_radians().sin_cos());
        let east_and_north = Matrix2x3::new(-sin_lon, cos_lon, 0.0, -sin_lat * cos_lon, -sin_lat * sin_lon, cos_lat);
        Self { origin_deg, origin: from_earths_centre(origin_deg), east_and_north }
    }

    /// Metres east and north of the origin, for a latitude and a longitude that are near enough to it.
    pub fn project(&self, place_deg: (f64, f64)) -> Result<Vector2<f64>, String> {
        let chord_m = from_earths_centre(place_deg) - self.origin;
        if chord_m.norm_squared() <= MAX_REACH_M * MAX_REACH_M {
            return Ok(self.east_and_north * chord_m);
        }
        Err(format!(
            "{}° N, {}° E is over {} km from the origin that the logs share, {}° N, {}° E. If one of them is a stray \
             fix, delete its row; otherwise use logs of one place, with `traces.origin_latitude_deg` and \
             `traces.origin_longitude_deg` near it or left out",
            place_deg.0,
            place_deg.1,
            MAX_REACH_M / 1e3,
            self.origin_deg.0,
            self.origin_deg.1
        ))
    }
}
