//! Reads a table's rows as timed positions, in the units that its layout, its header or the keys give.

use csv::StringRecord;
use nalgebra::Point3;

use super::columns::{Column, Columns, Fallback, Horizontal};
use super::dates;
use super::error::{Fault, quoted};
use super::flight::{Flight, Vertical};
use super::geodesy::Origin;
use super::key_use::KeyUse;
use super::numbers::DecimalMark;
use super::options::LogOptions;
use super::recording::{Frame, NO_POSITION, Recording, Source};
use super::table::{Table, cell, start_byte};
use super::units::{AngleUnit, LengthUnit, TimeUnit, Unit, is_unit};

/// No clock reads this many seconds, which are three thousand years; Unix time in milliseconds does.
const MAX_CLOCK_S: f64 = 1e11;
/// The years 2000 to 2100 as a spreadsheet counts days.
const SPREADSHEET_DAYS: std::ops::Range<f64> = 36_526.0..73_051.0;
/// Units of time that a heading may give, but that are not read.
const LONG_TIME_UNITS: [&str; 9] = ["min", "mins", "minute", "minutes", "h", "hour", "hours", "d", "days"];

/// The flights in a table.
pub(super) fn read(
    text: &str,
    options: &LogOptions,
    origin: &mut Origin,
    key_use: &mut KeyUse,
) -> Result<Vec<Flight>, Fault> {
    let table = Table::find(text, options, key_use)?;
    let columns = &table.columns;
    let in_header = |problem: String| Fault::at_line(table.line(0), problem);
    let mark = table.decimal_mark(options.decimal_mark, key_use)?;
    let scales = Scales::of(columns, options, key_use).map_err(in_header)?;
    let mut rows = Rows { table: &table, mark, scales, has_counted_times: None };

    let mut recording = Recording::default();
    table.for_rows(|record| rows.read(record, &mut recording).map(|()| true))?;

    let mut time_words = columns.time.quote();
    if rows.has_counted_times == Some(true) {
        let unit = time_unit(columns, recording.time_range(), options, key_use).map_err(in_header)?;
        recording.scale_times(unit.scale());
        time_words += &format!(" in {}", unit.symbol());
    }
    let flags: Vec<_> = columns.flags.iter().map(|&(at, _)| table.header.quote(at)).collect();
    let source = Source {
        reading: format!("{}, time {time_words}, {}", columns.layout.unwrap_or("table"), rows.scales.words),
        frame: match columns.horizontal {
            Horizontal::Geographic { .. } => Frame::Geographic,
            Horizontal::Metric { .. } if columns.layout.is_some() => Frame::OwnOrigin,
            Horizontal::Metric { .. } => Frame::Shared,
        },
        vertical: columns.height.as_ref().map_or(Vertical::Absent, |height| height.vertical),
        flags: flags.join(" or "),
        is_table: true,
        line_at: &|start_byte| table.line(start_byte),
    };
    recording.into_flights(&source, origin)
}

/// The unit of a column of counted times, which run from `first` to `last`.
fn time_unit(
    columns: &Columns,
    (first, last): (f64, f64),
    options: &LogOptions,
    key_use: &mut KeyUse,
) -> Result<TimeUnit, String> {
    let mut column = columns.time.clone();
    if LONG_TIME_UNITS.contains(&&*column.heading.unit) {
        return Err(column.unknown_unit());
    }
    let is_within_a_day = last > first && last - first < 1.0;
    if column.heading.unit.is_empty() && SPREADSHEET_DAYS.contains(&first) && is_within_a_day {
        let mend = "format the column as dates with times of day, and save it again";
        return Err(format!("{} counts days, as a spreadsheet does; {mend}", column.quote()));
    }
    let is_possible = |unit: &TimeUnit| first.abs().max(last.abs()) * unit.scale() < MAX_CLOCK_S;
    if matches!(column.fallback, Fallback::Usual(usual) if !is_possible(&usual)) {
        column.fallback = Fallback::Unknown;
    }
    let unit = column.unit(options.time_unit, key_use);
    if let Some(unit) = unit.filter(is_possible) {
        return Ok(unit);
    }
    let possible = TimeUnit::SPELLINGS.iter().map(|&(unit, _)| unit).filter(is_possible);
    let duration = |unit: TimeUnit| format!("{} s in {}", ((last - first) * unit.scale()) as f32, unit.symbol());
    let durations: Vec<_> = possible.map(duration).collect();
    if durations.is_empty() {
        return Err(format!("{} reaches {last:e}, which is no time in any unit; correct it", column.quote()));
    }
    let durations = format!("The log would last {}", durations.join(", "));
    match unit {
        Some(unit) => Err(format!(
            "{} reaches {last}, which no clock does in {}; write its true unit in the header, in brackets. {durations}",
            column.quote(),
            unit.symbol()
        )),
        None => Err(format!("{}. {durations}{}", column.missing_unit(), other_assumptions(columns))),
    }
}

/// A table that leaves its time unit open is often a program's, whose axes and lengths may not be the usual ones.
fn other_assumptions(columns: &Columns) -> &'static str {
    match &columns.height {
        Some(height) if height.vertical == Vertical::Assumed => {
            ". If x, y and z are north, east and down, as in autopilots and simulators, name them so in the header, or \
             set `traces.axes` to \"ned\" if that holds for every plain table. If they are not in metres, write their \
             unit in the header, in brackets"
        }
        _ => "",
    }
}

/// What turns the cells of a position into metres east, north and up, or into degrees and metres up.
struct Scales {
    /// Each coordinate's column and factor.
    factors: Vec<(usize, f64)>,
    /// The unit of latitudes, if the table has them.
    angle_unit: Option<AngleUnit>,
    /// The columns and their units, for the flight's description.
    words: String,
}

impl Scales {
    fn of(columns: &Columns, options: &LogOptions, key_use: &mut KeyUse) -> Result<Self, String> {
        let mut scales = Self { factors: Vec::new(), angle_unit: None, words: String::new() };
        match &columns.horizontal {
            Horizontal::Metric { east, north } => {
                scales.push("east", east, east.required_unit(options.length_unit, key_use)?, 1.0);
                scales.push("north", north, north.required_unit(options.length_unit, key_use)?, 1.0);
            }
            Horizontal::Geographic { longitude, latitude } => {
                let latitude_unit = latitude.required_unit(options.angle_unit, key_use)?;
                scales.push("longitude", longitude, longitude.required_unit(options.angle_unit, key_use)?, 1.0);
                scales.push("latitude", latitude, latitude_unit, 1.0);
                scales.angle_unit = Some(latitude_unit);
            }
        }
        if let Some(height) = &columns.height {
            let mut column: Column<LengthUnit> = height.column.clone();
            // Producers that count latitudes in whole numbers count heights in millimetres or centimetres.
            if scales.angle_unit == Some(AngleUnit::DegE7) && matches!(column.fallback, Fallback::Usual(_)) {
                column.fallback = Fallback::Unknown;
            }
            let (direction, sign) = if height.points_down { ("down", -1.0) } else { ("up", 1.0) };
            scales.push(direction, &column, column.required_unit(options.length_unit, key_use)?, sign);
        }
        Ok(scales)
    }

    fn push<U: Unit>(&mut self, meaning: &str, column: &Column<U>, unit: U, sign: f64) {
        let comma = if self.factors.is_empty() { "" } else { ", " };
        self.words += &format!("{comma}{meaning} {} in {}", column.quote(), unit.symbol());
        self.factors.push((column.at, sign * unit.scale()));
    }
}

struct Rows<'a> {
    table: &'a Table<'a>,
    mark: DecimalMark,
    scales: Scales,
    /// Whether times are counts, not times of day. The first row with a time settles it.
    has_counted_times: Option<bool>,
}

impl Rows<'_> {
    fn read(&mut self, record: &StringRecord, recording: &mut Recording) -> Result<(), String> {
        let columns = &self.table.columns;
        let point = self.point(record)?;
        let (date, time) = match self.time(record) {
            Ok(date_and_time) => date_and_time,
            Err(problem) if point.is_some() => return Err(problem),
            // An empty row, or a note under the table.
            Err(_) => return Ok(()),
        };
        self.refuse_surplus_cells(record)?;
        let name = columns.vehicle.map_or("", |at| cell(record, at));
        recording.push(name, date, time, point.unwrap_or(NO_POSITION), start_byte(record));
        let Some(point) = point else { return Ok(()) };
        if let Some(unit) = self.scales.angle_unit {
            check_degrees(point.y, point.x, unit)?;
        }
        if let Some(origin_deg) = self.own_origin_deg(record) {
            recording.set_own_origin(origin_deg);
        }
        if let Some((at, unit)) = columns.utc.filter(|_| recording.wants_utc()) {
            let counted_s = self.number(record, at).map(|count| count * unit.scale());
            recording.set_utc(counted_s.or_else(|| dates::unix_time_s(cell(record, at))));
        }
        Ok(())
    }

    fn number(&self, record: &StringRecord, at: usize) -> Option<f64> {
        let text = cell(record, at);
        self.mark.parse(text).or_else(|| Some(f64::from(text.to_ascii_lowercase().parse::<bool>().ok()?)))
    }

    /// A row's position, if it has a valid one.
    fn point(&self, record: &StringRecord) -> Result<Option<Point3<f64>>, String> {
        let mut point = Point3::origin();
        for (axis, &(at, factor)) in self.scales.factors.iter().enumerate() {
            let text = cell(record, at);
            point[axis] = factor * self.mark.parse(text).ok_or_else(|| not_a_number(text))?;
        }
        let mut flags = self.table.columns.flags.iter();
        let is_valid = flags.all(|(at, valid)| self.number(record, *at).is_some_and(|flag| valid.contains(&flag)));
        if !is_valid || !point.iter().all(|value| value.is_finite()) {
            return Ok(None);
        }
        // A receiver without a fix reports 0° north, 0° east.
        let has_no_fix = self.scales.angle_unit.is_some() && point.x == 0.0 && point.y == 0.0;
        Ok((!has_no_fix).then_some(point))
    }

    /// A row's date, if it has one, and its time: seconds since midnight, or a count in the column's unit.
    fn time<'r>(&mut self, record: &'r StringRecord) -> Result<(&'r str, f64), String> {
        let columns = &self.table.columns;
        let text = cell(record, columns.time.at);
        let is_counted = !text.contains(':');
        let date_and_time = if is_counted {
            ("", self.counted_time(text)?)
        } else {
            let mend = "export the log again with times such as 2024-07-31 09:19:31.7";
            let (date, since_midnight_s) = dates::split(text)
                .ok_or_else(|| format!("{} lacks hours, minutes or seconds; {mend}", quoted(text)))?;
            (columns.date.map_or(date, |at| cell(record, at)), since_midnight_s)
        };
        if *self.has_counted_times.get_or_insert(is_counted) != is_counted {
            return Err(format!("the time {} is not written like the first row's; correct one of them", quoted(text)));
        }
        Ok(date_and_time)
    }

    fn counted_time(&self, text: &str) -> Result<f64, String> {
        let count = self.mark.parse(text);
        let count = count.ok_or_else(|| format!("{} is not a time; correct it or delete the row", quoted(text)))?;
        if !count.is_finite() {
            return Err("the row has a position but no time; give it one or delete it".into());
        }
        if count >= 1e9 && text.len() <= 12 && text.contains(['E', 'e']) {
            let mend = "export the original again";
            return Err(format!("the time {} has lost its last digits, as in a spreadsheet; {mend}", quoted(text)));
        }
        Ok(count)
    }

    /// A number beyond the last heading shows that the cells do not stand under their headings.
    fn refuse_surplus_cells(&self, record: &StringRecord) -> Result<(), String> {
        let n_headings = self.table.header.headings.len();
        if (n_headings..record.len()).any(|at| self.mark.parse(cell(record, at)).is_some_and(f64::is_finite)) {
            return Err(format!(
                "the row has {} cells, but the header {n_headings}. If commas are both decimal marks and separators, \
                 save the table with semicolons between cells; otherwise give every column its heading",
                record.len()
            ));
        }
        Ok(())
    }

    /// The latitude and longitude that a row's position counts from, if it gives them.
    fn own_origin_deg(&self, record: &StringRecord) -> Option<(f64, f64)> {
        let columns = self.table.columns.origin?;
        let latitude_deg = self.number(record, columns.latitude).filter(|degrees| degrees.abs() <= 90.0)?;
        let longitude_deg = self.number(record, columns.longitude).filter(|degrees| degrees.abs() <= 360.0)?;
        let is_known = columns.flag.is_none_or(|at| self.number(record, at) != Some(0.0));
        Some((latitude_deg, longitude_deg)).filter(|&place| is_known && place != (0.0, 0.0))
    }
}

fn not_a_number(text: &str) -> String {
    // Deleting units, alone in a row or after each number, would leave the columns to be read in the usual ones.
    if is_unit(&text.trim_matches(|c: char| !c.is_alphabetic()).to_lowercase()) {
        let mend = "move each into the header, in brackets after its column's name";
        return format!("this row holds units, such as {}; {mend}", quoted(text));
    }
    format!("{} is not a number like the file's others; correct it or delete the row", quoted(text))
}

/// Refuses a latitude and a longitude that cannot have been written in the unit that they were read in.
fn check_degrees(latitude_deg: f64, longitude_deg: f64, unit: AngleUnit) -> Result<(), String> {
    let is_on_earth = |scale: f64| (latitude_deg * scale).abs() <= 90.0 && (longitude_deg * scale).abs() <= 360.0;
    let written = || format!("latitude {} and longitude {}", latitude_deg / unit.scale(), longitude_deg / unit.scale());
    if unit == AngleUnit::DegE7 && is_on_earth(1e7) {
        let mend = "write the units of latitude, longitude and height in the header, as in `lat [deg]`";
        return Err(format!("{} are too small for degrees times 1e7; {mend}", written()));
    }
    if is_on_earth(1.0) {
        return Ok(());
    }
    // Millionths of a degree and NMEA's degrees with minutes are also large, so the size alone proves no unit.
    Err(format!(
        "{} are not in {}. If this row is a glitch, delete it. If their producer writes degrees times 1e7, set \
         `traces.angle_unit` to \"dege7\"; otherwise convert them to decimal degrees, and write the units of all \
         columns in the header",
        written(),
        unit.symbol()
    ))
}
