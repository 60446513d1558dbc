//! The `[traces]` section.

use mmfq_mobility::logs::{AngleUnit, Axes, ColumnNames, DecimalMark, LengthUnit, LogOptions, TimeUnit};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// `[traces]`, for all of a scenario's flight logs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TraceSettings {
    /// Is added to every x.
    #[schemars(range(min = -1e8, max = 1e8))]
    pub offset_x_m: f64,
    /// Is added to every y.
    #[schemars(range(min = -1e8, max = 1e8))]
    pub offset_y_m: f64,
    /// Is added to every height that a log gives.
    #[schemars(range(min = -1e8, max = 1e8))]
    pub offset_z_m: f64,
    /// Is added to one flight each: those of the pairs, the jammers, then the listeners.
    pub flight_offsets: Option<Vec<FlightOffset>>,
    /// How far into the logs each episode begins.
    #[schemars(range(min = 0.0, max = 1e9))]
    pub start_s: f64,
    /// What happens when a log ends before the episode.
    pub at_end: AtEnd,
    /// Whether the logs' times are on one clock.
    pub clock: Clock,
    /// The latitude of x = y = 0; that of the first position read if not set.
    #[schemars(range(min = -90.0, max = 90.0))]
    pub origin_latitude_deg: Option<f64>,
    /// Its longitude.
    #[schemars(range(min = -360.0, max = 360.0))]
    pub origin_longitude_deg: Option<f64>,
    /// The column of times, in a table of no known layout.
    pub time_column: Option<String>,
    /// The column of dates, if the times are times of day.
    pub date_column: Option<String>,
    /// The column of distances east.
    pub east_column: Option<String>,
    /// The column of distances north.
    pub north_column: Option<String>,
    /// The column of latitudes.
    pub latitude_column: Option<String>,
    /// The column of longitudes.
    pub longitude_column: Option<String>,
    /// The column of heights, or `none` if a table has other columns but no heights.
    pub up_column: Option<String>,
    /// The column of heights that count downwards.
    pub down_column: Option<String>,
    /// The column that tells the vehicles in one table apart.
    pub vehicle_column: Option<String>,
    /// For a time column whose header has no unit.
    pub time_unit: Option<TimeUnit>,
    /// For length columns whose headers have none.
    pub length_unit: Option<LengthUnit>,
    /// For latitudes and longitudes whose headers have none.
    pub angle_unit: Option<AngleUnit>,
    /// What x, y and z mean in a plain table.
    pub axes: Option<Axes>,
    /// For a file whose numbers could be read either way.
    pub decimal_mark: Option<DecimalMark>,
    /// Is filled in from the flights, so that no run or sweep mixes results of different logs. It is never an input.
    pub checksum: Option<String>,
}

/// Where the point that one flight's positions count from lies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FlightOffset {
    /// Is added to the flight's x.
    #[schemars(range(min = -1e8, max = 1e8))]
    pub east_m: f64,
    /// Is added to its y.
    #[schemars(range(min = -1e8, max = 1e8))]
    pub north_m: f64,
    /// Is added to its height.
    #[schemars(range(min = -1e8, max = 1e8))]
    pub up_m: f64,
}

/// What happens when a log ends before the episode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AtEnd {
    /// The scenario is refused.
    #[default]
    Refuse,
    /// The drone hovers at its last position.
    Hold,
    /// It jumps back to its first.
    Repeat,
}

/// How the times of several flights relate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Clock {
    /// Each file starts at its own first row.
    #[default]
    Own,
    /// Time 0 is the earliest row of all, and later flights wait at their first position.
    Shared,
}

impl TraceSettings {
    /// The keys that say how to read a file.
    pub(super) fn log_options(&self) -> LogOptions {
        LogOptions {
            columns: ColumnNames {
                time: self.time_column.clone(),
                date: self.date_column.clone(),
                east: self.east_column.clone(),
                north: self.north_column.clone(),
                latitude: self.latitude_column.clone(),
                longitude: self.longitude_column.clone(),
                up: self.up_column.clone(),
                down: self.down_column.clone(),
                vehicle: self.vehicle_column.clone(),
            },
            time_unit: self.time_unit,
            length_unit: self.length_unit,
            angle_unit: self.angle_unit,
            axes: self.axes,
            decimal_mark: self.decimal_mark,
            origin_deg: self.origin_latitude_deg.zip(self.origin_longitude_deg),
        }
    }
}
