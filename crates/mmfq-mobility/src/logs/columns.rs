//! Which of a table's columns hold time and position, and what is known of their units.

use std::ops::RangeInclusive;

use super::error::quoted;
use super::flight::Vertical;
use super::header::{Header, Heading};
use super::key_use::KeyUse;
use super::units::{AngleUnit, LengthUnit, TimeUnit, Unit};

/// What is known of a column's unit where its heading gives none.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fallback<U> {
    /// Its producer documents the unit.
    Documented(U),
    /// A plain table has this unit unless a key gives another.
    Usual(U),
    /// A key must give it.
    Unknown,
}

#[derive(Clone)]
pub(super) struct Column<U> {
    pub at: usize,
    pub heading: Heading,
    pub fallback: Fallback<U>,
}

/// The two columns of a position on the ground.
pub(super) enum Horizontal {
    Metric { east: Column<LengthUnit>, north: Column<LengthUnit> },
    Geographic { longitude: Column<AngleUnit>, latitude: Column<AngleUnit> },
}

pub(super) struct Height {
    pub column: Column<LengthUnit>,
    pub points_down: bool,
    pub vertical: Vertical,
}

/// The columns that place a vehicle's own origin on the Earth.
#[derive(Clone, Copy)]
pub(super) struct OriginColumns {
    pub latitude: usize,
    pub longitude: usize,
    /// It is 0 while the origin is not known.
    pub flag: Option<usize>,
}

pub(super) struct Columns {
    /// The layout's name, or `None` for a plain table.
    pub layout: Option<&'static str>,
    pub time: Column<TimeUnit>,
    /// Dates beside times of day.
    pub date: Option<usize>,
    /// UTC beside a clock of the log's own, with its unit if it is a count.
    pub utc: Option<(usize, TimeUnit)>,
    pub horizontal: Horizontal,
    pub height: Option<Height>,
    /// Columns, and the values that they have where the position is valid.
    pub flags: Vec<(usize, RangeInclusive<f64>)>,
    pub origin: Option<OriginColumns>,
    pub vehicle: Option<usize>,
}

impl Columns {
    /// The columns of x, of y and, if there is one, of the height.
    pub fn of_position(&self) -> Vec<usize> {
        let horizontal = match &self.horizontal {
            Horizontal::Metric { east, north } => [east.at, north.at],
            Horizontal::Geographic { longitude, latitude } => [longitude.at, latitude.at],
        };
        horizontal.into_iter().chain(self.height.as_ref().map(|height| height.column.at)).collect()
    }
}

impl<U: Unit> Column<U> {
    pub fn new(header: &Header, at: usize, fallback: Fallback<U>) -> Self {
        Self { at, heading: header.headings[at].clone(), fallback }
    }

    pub fn quote(&self) -> String {
        quoted(&self.heading.text)
    }

    /// The unit in the heading, or else the producer's, or else the key's, or else the usual one.
    pub fn unit(&self, by_key: Option<U>, key_use: &mut KeyUse) -> Option<U> {
        if let Some(written) = U::spelled(&self.heading.unit) {
            return Some(written);
        }
        match self.fallback {
            Fallback::Documented(unit) => Some(unit),
            Fallback::Usual(usual) => {
                key_use.consult(U::KEY);
                if let Some(other) = by_key.filter(|&unit| unit != usual) {
                    let mend = format!(
                        "write each column's own unit after its name in the header: `[{}]` or `[{}]`",
                        usual.symbol(),
                        other.symbol()
                    );
                    key_use.override_usual(U::KEY, self.quote(), mend);
                }
                by_key.or(Some(usual))
            }
            Fallback::Unknown => {
                key_use.consult(U::KEY);
                key_use.need(U::KEY, self.quote());
                by_key
            }
        }
    }

    /// [`Self::unit`], for a column that cannot be read without one.
    pub fn required_unit(&self, by_key: Option<U>, key_use: &mut KeyUse) -> Result<U, String> {
        if !self.heading.unit.is_empty() && U::spelled(&self.heading.unit).is_none() {
            return Err(self.unknown_unit());
        }
        self.unit(by_key, key_use).ok_or_else(|| self.missing_unit())
    }

    pub fn unknown_unit(&self) -> String {
        format!(
            "{} has a unit that is not one of {}; convert the column to one of those, and write that in its header",
            self.quote(),
            U::symbols()
        )
    }

    pub fn missing_unit(&self) -> String {
        format!(
            "{} has no unit; look up which of {} its producer writes, and set `traces.{}` to that",
            self.quote(),
            U::symbols(),
            U::KEY
        )
    }
}
