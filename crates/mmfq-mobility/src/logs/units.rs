//! Units of time, length and angle, and how headers spell them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Units of a time column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "the names are the units' symbols")]
pub enum TimeUnit {
    S,
    Ms,
    Us,
    Ns,
}

/// Units of a length column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "the names are the units' symbols")]
pub enum LengthUnit {
    M,
    Cm,
    Mm,
    Km,
    Ft,
}

/// Units of latitude and longitude.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AngleUnit {
    /// Decimal degrees.
    Deg,
    /// Degrees times ten million, as autopilots and MAVLink count them.
    DegE7,
    /// Radians.
    Rad,
}

pub(super) trait Unit: Copy + PartialEq + 'static {
    /// The key under `traces.` that gives the unit where a header does not.
    const KEY: &str;
    /// Each unit with its spellings in lower case. The first is its symbol.
    const SPELLINGS: &[(Self, &[&str])];

    /// The unit's size in seconds, metres or degrees.
    fn scale(self) -> f64;

    fn spelled(word: &str) -> Option<Self> {
        Self::SPELLINGS.iter().find(|(_, words)| words.contains(&word)).map(|&(unit, _)| unit)
    }

    fn symbol(self) -> &'static str {
        Self::SPELLINGS.iter().find(|(unit, _)| *unit == self).map_or("", |(_, words)| words[0])
    }

    /// Every symbol, as a list for a message.
    fn symbols() -> String {
        Self::SPELLINGS.iter().map(|(_, words)| words[0]).collect::<Vec<_>>().join(", ")
    }
}

impl Unit for TimeUnit {
    const KEY: &str = "time_unit";
    const SPELLINGS: &[(Self, &[&str])] = &[
        (Self::S, &["s", "sec", "secs", "second", "seconds"]),
        (Self::Ms, &["ms", "msec", "millisecond", "milliseconds"]),
        (Self::Us, &["us", "µs", "μs", "usec", "microsecond", "microseconds"]),
        (Self::Ns, &["ns", "nsec", "nanosecond", "nanoseconds"]),
    ];

    fn scale(self) -> f64 {
        // Each unit is a thousandth of the one before it.
        1e-3f64.powi(self as i32)
    }
}

impl Unit for LengthUnit {
    const KEY: &str = "length_unit";
    const SPELLINGS: &[(Self, &[&str])] = &[
        (Self::M, &["m", "meter", "meters", "metre", "metres"]),
        (Self::Cm, &["cm"]),
        (Self::Mm, &["mm"]),
        (Self::Km, &["km"]),
        (Self::Ft, &["ft", "feet"]),
    ];

    fn scale(self) -> f64 {
        match self {
            Self::M => 1.0,
            Self::Cm => 0.01,
            Self::Mm => 0.001,
            Self::Km => 1000.0,
            Self::Ft => 0.3048,
        }
    }
}

impl Unit for AngleUnit {
    const KEY: &str = "angle_unit";
    const SPELLINGS: &[(Self, &[&str])] = &[
        (Self::Deg, &["deg", "degree", "degrees", "°"]),
        (Self::DegE7, &["dege7"]),
        (Self::Rad, &["rad", "radian", "radians"]),
    ];

    fn scale(self) -> f64 {
        match self {
            Self::Deg => 1.0,
            Self::DegE7 => 1e-7,
            Self::Rad => 1f64.to_degrees(),
        }
    }
}

/// Whether a word in lower case is a unit of any of the three kinds.
pub(super) fn is_unit(word: &str) -> bool {
    TimeUnit::spelled(word).is_some() || LengthUnit::spelled(word).is_some() || AngleUnit::spelled(word).is_some()
}
