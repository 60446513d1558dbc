//! What reading a log gives.

use serde::{Deserialize, Serialize};

use crate::Track;

/// One vehicle's flight, as its log gives it.
#[derive(Clone, Debug, PartialEq)]
pub struct Flight {
    /// Its name in a log of several, or else empty.
    pub vehicle: String,
    /// The flight, on the log's own clock.
    pub track: Track,
    /// Whether the log gave heights, and how it is known which way they point.
    pub vertical: Vertical,
    /// Whether positions count from a point of this vehicle's own, which the log does not place.
    pub has_own_origin: bool,
    /// What to add to the track's times for Unix time, where the log gives UTC beside its own clock; otherwise 0.
    pub utc_offset_s: f64,
    /// The layout, columns and units that were read, and any rows without a position.
    pub reading: String,
}

/// How it is known which way a log's heights point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Vertical {
    /// The log has no heights, and the track's are 0.
    Absent,
    /// The layout or the column's name says so.
    Stated,
    /// A plain table's z is taken to point up.
    Assumed,
    /// An option says so.
    ByKey,
}
