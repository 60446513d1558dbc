//! Reads flight logs: tables of time and position, ns-2 movement files, GPX tracks and SUMO's floating car data.
//!
//! A table is read in one of three ways. A known layout (a row of `layouts.rs`) is recognised by the columns that its
//! producer always writes, and has that producer's units and axes. A plain table (`plain.rs`) says in its header what
//! each column is. For any other, [`LogOptions`] names the columns and units.
//!
//! ```
//! use mmfq_mobility::logs::LogReader;
//!
//! let table = "time [ms],x,y,z\n0,0,0,50\n2000,10,0,50\n";
//! let flights = LogReader::default().parse(table, "hop.csv".as_ref())?;
//! assert_eq!(flights[0].track.at(1.0).x, 5.0);
//! # Ok::<(), mmfq_mobility::logs::LogError>(())
//! ```

mod columns;
mod dates;
mod error;
mod flight;
mod formats;
mod geodesy;
mod header;
mod key_use;
mod layouts;
mod limits;
mod ns2;
mod numbers;
mod options;
mod order;
mod plain;
mod recording;
mod rows;
mod table;
mod units;
mod xml;

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use error::Fault;
pub use error::LogError;
pub use flight::{Flight, Vertical};
use formats::Format;
use geodesy::Origin;
use key_use::KeyUse;
pub use numbers::DecimalMark;
pub use options::{Axes, ColumnNames, LogOptions};
pub use units::{AngleUnit, LengthUnit, TimeUnit};

const MAX_FILE_BYTES: u64 = 1 << 30;

/// Reads the logs of one scenario, which share their options and their origin.
#[derive(Clone, Debug, Default)]
pub struct LogReader {
    options: LogOptions,
    origin: Origin,
    key_use: KeyUse,
}

impl LogReader {
    /// A reader that has read nothing yet.
    pub fn new(options: LogOptions) -> Self {
        Self { origin: Origin::new(options.origin_deg), options, key_use: KeyUse::default() }
    }

    /// The flights in a file.
    ///
    /// # Errors
    ///
    /// If it cannot be read, is over 1 GiB, is ambiguous, or holds no flight that a drone could fly.
    pub fn read(&mut self, path: &Path) -> Result<Vec<Flight>, LogError> {
        let unreadable = |error: std::io::Error| Fault::in_file(error.to_string()).of(path);
        let file = std::fs::File::open(path).map_err(unreadable)?;
        // A device has no length, and may have no end.
        let length = file.metadata().map_or(0, |about| about.len());
        let mut bytes = Vec::new();
        if length <= MAX_FILE_BYTES {
            file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        }
        if length.max(bytes.len() as u64) > MAX_FILE_BYTES {
            let problem = "it is over the limit of 1 GiB; keep fewer rows";
            return Err(Fault::in_file(problem).of(path));
        }
        self.parse(bytes, path)
    }

    /// [`Self::read`] for a log that is already in memory; `path` only names it.
    ///
    /// # Errors
    ///
    /// As [`Self::read`].
    pub fn parse(&mut self, log: impl AsRef<[u8]>, path: &Path) -> Result<Vec<Flight>, LogError> {
        self.key_use.start_log(path);
        let flights = self.flights(log.as_ref()).map_err(|fault| fault.of(path))?;
        self.key_use.check_agreement()?;
        Ok(flights)
    }

    fn flights(&mut self, bytes: &[u8]) -> Result<Vec<Flight>, Fault> {
        let mut text = encoding_rs::UTF_8.decode(bytes).0;
        if !text.contains('\n') {
            text = Cow::Owned(text.replace('\r', "\n"));
        }
        let flights = match Format::of(bytes, &text)? {
            Format::Ns2 => ns2::read(&text)?,
            Format::Gpx => xml::read_gpx(&text, &mut self.origin)?,
            Format::SumoFcd => xml::read_sumo_fcd(&text, &mut self.origin)?,
            Format::Table => rows::read(&text, &self.options, &mut self.origin, &mut self.key_use)?,
        };
        limits::check_duration(&flights)?;
        Ok(flights)
    }

    /// Whether a key, such as `time_unit`, decided anything in the logs read so far, or would have if it were set.
    pub fn has_consulted(&self, key: &str) -> bool {
        self.key_use.has_consulted(key)
    }

    /// Whether a log has given latitudes and longitudes, for its positions or for its own origin.
    pub fn has_read_latitudes(&self) -> bool {
        self.origin.is_used
    }

    /// Call this after the last log: a column name may be meant for any of them.
    ///
    /// # Errors
    ///
    /// If a plain table was read, and a key names a column that none has.
    pub fn check_column_names(&self) -> Result<(), LogError> {
        self.key_use.check_column_names()
    }
}
