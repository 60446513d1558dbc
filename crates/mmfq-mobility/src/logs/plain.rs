//! Tables of no known layout: those whose headings say what each column is, and those whose columns keys name.

use super::columns::{Column, Columns, Fallback, Height, Horizontal};
use super::error::quoted;
use super::flight::Vertical;
use super::header::Header;
use super::key_use::KeyUse;
use super::layouts::Layout;
use super::options::{Axes, LogOptions};
use super::units::{AngleUnit, LengthUnit, TimeUnit, Unit};

// The headings of a plain table. Of several in one list, the earliest is taken.
const TIMES: [&str; 7] = ["t", "time", "timestamp", "datetime", "elapsed", "elapsed_time", "seconds"];
const TIMES_IN_SECONDS: [&str; 3] = ["t", "time", "seconds"];
const X: [&str; 4] = ["x", "pos_x", "position_x", "x_pos"];
const Y: [&str; 4] = ["y", "pos_y", "position_y", "y_pos"];
const Z: [&str; 4] = ["z", "pos_z", "position_z", "z_pos"];
const EAST: [&str; 2] = ["east", "easting"];
const NORTH: [&str; 2] = ["north", "northing"];
const LATITUDES: [&str; 2] = ["latitude", "lat"];
const LONGITUDES: [&str; 4] = ["longitude", "lon", "lng", "long"];
const HEIGHTS: [&str; 4] = ["height", "height_above_takeoff", "relative_alt", "up"];
const ALTITUDES: [&str; 2] = ["altitude", "alt"];
const VEHICLES: [&str; 9] =
    ["vehicle_name", "vehicle", "vehicle_id", "drone", "drone_id", "uav", "uav_id", "node", "node_id"];

/// Clocks that programs write, as names without punctuation.
const OTHER_CLOCKS: [&str; 6] = ["time", "timems", "timeus", "timeboot", "timeutc", "gpstime"];
/// Parts of a heading that suggest a height above the ground, which `altitude` often is not.
const ABOVE_GROUND: [&str; 5] = ["height", "rel", "agl", "home", "ground"];
/// The value of `up_column` for a table without heights.
const NO_HEIGHTS: &str = "none";

/// Looks for columns in a header, by the keys first.
pub(super) struct Search<'a> {
    pub header: &'a Header,
    pub options: &'a LogOptions,
    pub key_use: &'a mut KeyUse,
}

impl Search<'_> {
    /// The header's columns, or nothing if it has no time and position.
    pub fn columns(&mut self) -> Result<Option<Columns>, String> {
        let named_horizontal = self.named_horizontal()?;
        let named_height = self.named_height()?;
        let is_position_named = named_horizontal.is_some();
        let (horizontal, z) = match named_horizontal {
            Some(named) => (named, None),
            None => match self.plain_position()? {
                Some(plain) => plain,
                None => return Ok(None),
            },
        };
        let Some(time) = self.time()? else { return Ok(None) };
        if !is_position_named {
            self.refuse_incomplete_layout()?;
        }
        let height = match named_height.or(z) {
            Some(height) => Some(height),
            None => self.plain_height()?,
        };
        let columns = Columns {
            layout: None,
            time,
            date: self.date()?,
            utc: None,
            horizontal,
            height,
            flags: Vec::new(),
            origin: None,
            vehicle: self.vehicle()?,
        };
        self.refuse_overlooked_heights(&columns)?;
        self.refuse_column_used_twice(&columns)?;
        Ok(Some(columns))
    }

    /// The column that tells vehicles apart, which a user may add to any layout.
    pub fn vehicle(&mut self) -> Result<Option<usize>, String> {
        match self.named("vehicle_column", &self.options.columns.vehicle)? {
            None => self.header.find_first(&VEHICLES),
            named => Ok(named),
        }
    }

    fn date(&mut self) -> Result<Option<usize>, String> {
        match self.named("date_column", &self.options.columns.date)? {
            None => self.header.find("date"),
            named => Ok(named),
        }
    }

    /// The column that a key names, if the key is set and the header has it.
    fn named(&mut self, key: &'static str, heading: &Option<String>) -> Result<Option<usize>, String> {
        let Some(heading) = heading else { return Ok(None) };
        let found = self.header.find(heading)?;
        if found.is_some() {
            self.key_use.consult(key);
        } else {
            let problem = format!(
                "`traces.{key}` is {}, but no log has that column; leave the key out, or choose from {}",
                quoted(heading),
                self.header.list()
            );
            self.key_use.miss(key, problem);
        }
        Ok(found)
    }

    fn time(&mut self) -> Result<Option<Column<TimeUnit>>, String> {
        if let Some(at) = self.named("time_column", &self.options.columns.time)? {
            return Ok(Some(Column::new(self.header, at, Fallback::Unknown)));
        }
        let Some(at) = self.header.find_first(&TIMES)? else { return Ok(None) };
        let heading = &self.header.headings[at];
        if !heading.unit.is_empty() || !TIMES_IN_SECONDS.contains(&&*heading.name) {
            return Ok(Some(Column::new(self.header, at, Fallback::Unknown)));
        }
        // Beside another clock, a bare `t` may be a temperature, and either may count in any unit.
        let is_clock = |name: &str| OTHER_CLOCKS.contains(&name) || name.ends_with("stamp");
        let rival = self.header.named().find(|&(other, heading)| other != at && is_clock(&heading.name));
        if let Some((rival, _)) = rival {
            return Err(format!(
                "{} or {} could be the time; name one in `traces.time_column`",
                self.header.quote(at),
                self.header.quote(rival)
            ));
        }
        Ok(Some(Column::new(self.header, at, Fallback::Usual(TimeUnit::S))))
    }

    fn named_horizontal(&mut self) -> Result<Option<Horizontal>, String> {
        let names = &self.options.columns;
        let east = self.named("east_column", &names.east)?;
        let north = self.named("north_column", &names.north)?;
        let longitude = self.named("longitude_column", &names.longitude)?;
        let latitude = self.named("latitude_column", &names.latitude)?;
        let length = |at: usize| Column::new(self.header, at, Fallback::Unknown);
        match (east, north, longitude, latitude) {
            (None, None, None, None) => Ok(None),
            (Some(east), Some(north), None, None) => {
                Ok(Some(Horizontal::Metric { east: length(east), north: length(north) }))
            }
            (None, None, Some(longitude), Some(latitude)) => Ok(Some(self.geographic(longitude, latitude))),
            _ => Err(format!(
                "a position needs `traces.east_column` with `traces.north_column`, or else `traces.latitude_column` \
                 with `traces.longitude_column`; choose one such pair from {}",
                self.header.list()
            )),
        }
    }

    fn named_height(&mut self) -> Result<Option<Height>, String> {
        let names = &self.options.columns;
        let up = if self.is_told_no_heights() { None } else { self.named("up_column", &names.up)? };
        let down = self.named("down_column", &names.down)?;
        if up.is_some() && down.is_some() {
            return Err("`traces.up_column` and `traces.down_column` both name a column; leave one out".into());
        }
        Ok(up.or(down).map(|at| Height {
            column: Column::new(self.header, at, Fallback::Unknown),
            points_down: down.is_some(),
            vertical: Vertical::ByKey,
        }))
    }

    fn is_told_no_heights(&self) -> bool {
        self.options.columns.up.as_ref().is_some_and(|heading| heading.eq_ignore_ascii_case(NO_HEIGHTS))
    }

    /// The position on the ground, and the z that goes with an x and a y.
    fn plain_position(&mut self) -> Result<Option<(Horizontal, Option<Height>)>, String> {
        let header = self.header;
        let both = |first: &[&str], second: &[&str]| -> Result<_, String> {
            Ok(header.find_first(first)?.zip(header.find_first(second)?))
        };
        let length = |at: usize| Column::new(header, at, Fallback::Usual(LengthUnit::M));
        if let Some((x, y)) = both(&X, &Y)? {
            self.key_use.consult("axes");
            let is_ned = self.options.axes == Some(Axes::Ned);
            let (east, north) = if is_ned { (y, x) } else { (x, y) };
            let vertical = if self.options.axes.is_some() { Vertical::ByKey } else { Vertical::Assumed };
            let z = header.find_first(&Z)?.map(|z| Height { column: length(z), points_down: is_ned, vertical });
            return Ok(Some((Horizontal::Metric { east: length(east), north: length(north) }, z)));
        }
        if let Some((east, north)) = both(&EAST, &NORTH)? {
            return Ok(Some((Horizontal::Metric { east: length(east), north: length(north) }, None)));
        }
        Ok(both(&LONGITUDES, &LATITUDES)?.map(|(longitude, latitude)| (self.geographic(longitude, latitude), None)))
    }

    fn geographic(&self, longitude: usize, latitude: usize) -> Horizontal {
        let angle = |at: usize| Column::new(self.header, at, Fallback::Usual(AngleUnit::Deg));
        Horizontal::Geographic { longitude: angle(longitude), latitude: angle(latitude) }
    }

    fn plain_height(&self) -> Result<Option<Height>, String> {
        let height = |at: usize, points_down: bool| Height {
            column: Column::new(self.header, at, Fallback::Usual(LengthUnit::M)),
            points_down,
            vertical: Vertical::Stated,
        };
        if let Some(at) = self.header.find_first(&HEIGHTS)? {
            return Ok(Some(height(at, false)));
        }
        let Some(at) = self.header.find_first(&ALTITUDES)? else {
            return Ok(self.header.find("down")?.map(|at| height(at, true)));
        };
        let is_above_ground = |name: &str| {
            let is_height = ["alt", "height", "agl"].iter().any(|part| name.contains(part));
            is_height && ABOVE_GROUND.iter().any(|part| name.contains(part))
        };
        match self.header.named().find(|(_, heading)| is_above_ground(&heading.name)) {
            Some((rival, _)) => Err(format!(
                "{} or {} could be the height; name the one that counts from the ground in `traces.up_column`",
                self.header.quote(at),
                self.header.quote(rival)
            )),
            None => Ok(Some(height(at, false))),
        }
    }

    /// A producer's table that has lost a column would pass for plain, and be read in the wrong units and axes.
    fn refuse_incomplete_layout(&self) -> Result<(), String> {
        match Layout::incomplete(self.header) {
            Some((layout, missing)) => Err(format!(
                "it has columns of the layout {}, but no `{missing}`; use the file as its producer wrote it, or {}",
                layout.name,
                how_to_name_columns(self.header)
            )),
            None => Ok(()),
        }
    }

    /// A table with no heights flies at the scenario's, which is wrong if a column that was not read holds them.
    fn refuse_overlooked_heights(&mut self, columns: &Columns) -> Result<(), String> {
        if columns.height.is_some() {
            return Ok(());
        }
        if self.is_told_no_heights() {
            self.key_use.consult("up_column");
            return Ok(());
        }
        let read = columns_read(columns);
        if self.header.named().all(|(at, _)| read.contains(&at)) {
            return Ok(());
        }
        Err(format!(
            "no column is known to hold heights; set `traces.up_column` to \"{NO_HEIGHTS}\" if none does, or else to \
             its name (`traces.down_column` if it counts downwards). The columns are {}",
            self.header.list()
        ))
    }

    fn refuse_column_used_twice(&self, columns: &Columns) -> Result<(), String> {
        let read = columns_read(columns);
        match read.iter().find(|&at| read.iter().filter(|&other| other == at).count() > 1) {
            Some(&at) => Err(format!(
                "{} would be read as two things; give each `traces.…_column` key a column of its own",
                self.header.quote(at)
            )),
            None => Ok(()),
        }
    }
}

fn columns_read(columns: &Columns) -> Vec<usize> {
    let others = [Some(columns.time.at), columns.date, columns.vehicle];
    columns.of_position().into_iter().chain(others.into_iter().flatten()).collect()
}

/// The mend for a header that is neither a known layout nor plain.
pub(super) fn how_to_name_columns(header: &Header) -> String {
    format!(
        "name its columns in keys under `traces.`: `time_column`; `east_column` and `north_column`, or \
         `latitude_column` and `longitude_column`; and `up_column` or `down_column`. Give their units in `time_unit` \
         ({}) and `length_unit` ({}). The columns are {}",
        TimeUnit::symbols(),
        LengthUnit::symbols(),
        header.list()
    )
}
