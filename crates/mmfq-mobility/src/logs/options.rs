//! What a user can say about tables whose headers leave it open.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::numbers::DecimalMark;
use super::units::{AngleUnit, LengthUnit, TimeUnit};

/// Says what a table's header leaves open. A unit in the header, or a known layout, wins over these.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LogOptions {
    /// The columns of a table that is neither a known layout nor plain.
    pub columns: ColumnNames,
    /// For a time column without a unit. A plain table's `t` or `time` is in seconds by default.
    pub time_unit: Option<TimeUnit>,
    /// For length columns without a unit. A plain table's are in metres by default.
    pub length_unit: Option<LengthUnit>,
    /// For latitudes and longitudes without a unit; degrees by default.
    pub angle_unit: Option<AngleUnit>,
    /// For a plain table's x, y and z; east, north and up by default.
    pub axes: Option<Axes>,
    /// For a file whose numbers could be read either way.
    pub decimal_mark: Option<DecimalMark>,
    /// The latitude and longitude of x = y = 0; the first that a log gives by default.
    pub origin_deg: Option<(f64, f64)>,
}

/// Headings, each of which counts in the tables that have it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ColumnNames {
    /// Counted times, times of day, or dates with times of day.
    pub time: Option<String>,
    /// Dates beside times of day.
    pub date: Option<String>,
    /// Distances east.
    pub east: Option<String>,
    /// Distances north.
    pub north: Option<String>,
    /// Latitudes.
    pub latitude: Option<String>,
    /// Longitudes.
    pub longitude: Option<String>,
    /// Heights, or `none` for a table that has other columns but no heights.
    pub up: Option<String>,
    /// Heights that count downwards.
    pub down: Option<String>,
    /// What tells the vehicles in one table apart.
    pub vehicle: Option<String>,
}

/// What x, y and z mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Axes {
    /// East, north, up.
    Enu,
    /// North, east, down.
    Ned,
}
