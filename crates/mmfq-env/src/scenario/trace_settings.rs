//! The `[traces]` section.

use mmfq_mobility::logs::{Axes, DecimalMark, LengthUnit, TimeUnit};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Template;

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
    /// For a time column whose header has no unit.
    pub time_unit: Option<TimeUnit>,
    /// For length columns whose headers have none.
    pub length_unit: Option<LengthUnit>,
    /// What x, y and z mean in a plain table.
    pub axes: Option<Axes>,
    /// For a file whose numbers could be read either way.
    pub decimal_mark: Option<DecimalMark>,
    /// Is filled in from the flights, so that no run or sweep mixes results of different logs. It is never an input.
    pub checksum: Option<String>,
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

impl Template for TraceSettings {
    fn template() -> Self {
        Self {
            origin_latitude_deg: Some(0.0),
            origin_longitude_deg: Some(0.0),
            time_unit: Some(TimeUnit::S),
            length_unit: Some(LengthUnit::M),
            axes: Some(Axes::Enu),
            decimal_mark: Some(DecimalMark::Point),
            checksum: Some(String::new()),
            ..Self::default()
        }
    }
}
