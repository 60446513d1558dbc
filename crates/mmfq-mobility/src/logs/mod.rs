//! Reads flight logs: tables of time and position, and ns-2 movement files.
//!
//! Reading never flips an axis or picks a unit unless the header or an option says so, and never moves a flight.

mod columns;
mod dates;
mod geodesy;
mod ns2;
mod numbers;
mod table;

use std::io::Read;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Track;

const MAX_FILE_BYTES: u64 = 1 << 30;

/// Why a log was refused. Mends name the options as a scenario's `traces.…` keys.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {problem}", path.display(), line.map_or_else(String::new, |line| format!(", line {line}")))]
pub struct LogError {
    /// The file.
    pub path: PathBuf,
    /// The line, counted from 1, if one is at fault.
    pub line: Option<u64>,
    /// What is wrong and how to mend it.
    pub problem: String,
}

/// A [`LogError`] before its file is known.
type Fault = (Option<u64>, String);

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

/// What x, y and z mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Axes {
    /// East, north, up.
    Enu,
    /// North, east, down.
    Ned,
}

/// What separates a number's whole part from its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DecimalMark {
    /// 1.5
    Point,
    /// 1,5
    Comma,
}

/// Says what a table's header leaves open. A unit in the header, or a known layout, wins over these.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LogReader {
    /// For a time column without a unit. Columns named `t` or `time` are in seconds by default.
    pub time_unit: Option<TimeUnit>,
    /// For length columns without a unit; metres by default.
    pub length_unit: Option<LengthUnit>,
    /// For columns named x, y and z; east, north and up by default.
    pub axes: Option<Axes>,
    /// For a file whose numbers could be read either way.
    pub decimal_mark: Option<DecimalMark>,
    /// The latitude and longitude of x = y = 0. The first one read is kept here, so that all later logs share it.
    pub origin_deg: Option<(f64, f64)>,
}

/// One vehicle's flight, as its log gives it.
#[derive(Clone, Debug, PartialEq)]
pub struct Flight {
    /// Its name in a log of several, or else empty.
    pub vehicle: String,
    /// The flight, on the log's own clock.
    pub track: Track,
    /// Whether the log gave heights. The track's are 0 if not.
    pub has_heights: bool,
    /// The layout, units and axes that were read, and any rows without a position.
    pub reading: String,
}

impl LogReader {
    /// The flights in a file.
    ///
    /// # Errors
    ///
    /// If it cannot be read, is over 1 GiB, holds no valid position, or is ambiguous.
    pub fn read(&mut self, path: &Path) -> Result<Vec<Flight>, LogError> {
        let fault = |problem: String| LogError { path: path.to_owned(), line: None, problem };
        let file = std::fs::File::open(path).map_err(|error| fault(error.to_string()))?;
        // A device has no length, and may have no end.
        let (length, mut bytes) = (file.metadata().map_or(0, |about| about.len()), Vec::new());
        if length <= MAX_FILE_BYTES {
            file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(|error| fault(error.to_string()))?;
        }
        if length.max(bytes.len() as u64) > MAX_FILE_BYTES {
            return Err(fault(
                "it is over the limit of 1 GiB; keep only the columns of time and position, or fewer rows".into(),
            ));
        }
        self.parse(&encoding_rs::UTF_8.decode(&bytes).0, path)
    }

    /// [`Self::read`] for text that is already in memory; `path` only names it.
    ///
    /// # Errors
    ///
    /// As [`Self::read`].
    pub fn parse(&mut self, text: &str, path: &Path) -> Result<Vec<Flight>, LogError> {
        let flights = if text.contains("$node_(") { ns2::parse(text) } else { table::parse(text, self) };
        flights.map_err(|(line, problem)| LogError { path: path.to_owned(), line, problem })
    }
}
