//! Tables of time and position, however they were saved.

use std::borrow::Cow;
use std::collections::HashMap;

use csv::{Reader, ReaderBuilder, StringRecord};
use nalgebra::Point3;

use super::columns::{Columns, Scaled};
use super::geodesy::Plane;
use super::numbers::{Evidence, evidence};
use super::{DecimalMark, Fault, Flight, LogReader, dates};
use crate::Track;

/// Titles and notes may fill this many lines above the header.
const MAX_PREAMBLE_LINES: usize = 200;
/// Rows at one time that lie farther apart than this are not one vehicle.
const MAX_SCATTER_M: f64 = 50.0;
/// No clock in seconds reads this much; epoch milliseconds do.
const IMPLAUSIBLE_SECONDS: f64 = 1e11;

/// The header and all below it.
struct Table<'a> {
    text: Cow<'a, str>,
    delimiter: u8,
    lines_above: u64,
    columns: Columns,
    time_heading: String,
}

struct Row {
    /// The byte that it starts at.
    offset: u64,
    time_s: f64,
    /// Which of the log's dates the time counts from.
    date: usize,
    /// NaN if the row has no valid position.
    point: Point3<f64>,
}

fn reader(text: &str, delimiter: u8) -> Reader<&[u8]> {
    ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes())
}

/// Columns that spaces line up, as columns that one tab parts. A unit in brackets stays with its name.
fn tabbed(text: &str) -> String {
    let line = |line: &str| {
        line.trim_start_matches(['#', '%'])
            .split_whitespace()
            .collect::<Vec<_>>()
            .join("\t")
            .replace("\t[", "[")
            .replace("\t(", "(")
    };
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

impl<'a> Table<'a> {
    fn find(text: &'a str, options: &LogReader) -> Result<Self, Fault> {
        let mut rest = text;
        for (lines_above, line) in (0..).zip(text.split_inclusive('\n').take(MAX_PREAMBLE_LINES)) {
            for (delimiter, is_spaced) in [(b',', false), (b';', false), (b'\t', false), (b'|', false), (b'\t', true)] {
                let prepare = |text: &'a str| if is_spaced { Cow::Owned(tabbed(text)) } else { Cow::Borrowed(text) };
                let record = reader(&prepare(line), delimiter).into_records().flatten().next().unwrap_or_default();
                let cells: Vec<_> = record.iter().map(str::trim).collect();
                match Columns::of(&cells, options) {
                    Ok(Some(columns)) => {
                        return Ok(Self {
                            text: prepare(rest),
                            delimiter,
                            lines_above,
                            time_heading: cells[columns.time].into(),
                            columns,
                        });
                    }
                    // A title in prose may well use the words time, x and y.
                    Err(problem) if !is_spaced => return Err((Some(lines_above + 1), problem)),
                    _ => {}
                }
            }
            rest = &rest[line.len()..];
        }
        Err((None, "no line names a time and a position; start the table with a header such as `t,x,y,z` or `time,latitude,longitude,height`".into()))
    }

    /// Calls `each` with every row under the header, until it returns `false`.
    fn for_rows(&self, mut each: impl FnMut(&StringRecord) -> Result<bool, String>) -> Result<(), Fault> {
        let (mut reader, mut record) = (reader(&self.text, self.delimiter), StringRecord::new());
        while reader.read_record(&mut record).map_err(|error| (None, error.to_string()))? {
            let is_header = cell(&record, self.columns.time) == self.time_heading;
            // A spreadsheet's errors, such as #DIV/0!, start like comments.
            let is_comment =
                cell(&record, 0).strip_prefix('#').is_some_and(|rest| !rest.ends_with(['!', '?']) && rest != "N/A");
            if !is_header
                && !is_comment
                && !each(&record).map_err(|problem| (Some(self.line(offset(&record))), problem))?
            {
                break;
            }
        }
        Ok(())
    }

    /// The line of the row that starts at a byte, or after blank lines that do.
    fn line(&self, offset: u64) -> u64 {
        let (before, after) = self.text.as_bytes().split_at(offset as usize);
        let blanks = after.iter().take_while(|byte| b"\r\n".contains(byte));
        self.lines_above + 1 + before.iter().chain(blanks).filter(|&&byte| byte == b'\n').count() as u64
    }

    fn number_columns(&self) -> impl Iterator<Item = Scaled> {
        self.columns.across.into_iter().chain(self.columns.up)
    }

    /// The first number that can be read only one way settles the mark for the whole file.
    fn decimal_mark(&self) -> Result<DecimalMark, Fault> {
        let (mut sure, mut doubt) = (None, None);
        self.for_rows(|record| {
            for text in self.number_columns().map(|(at, _)| at).chain([self.columns.time]).map(|at| cell(record, at)) {
                match evidence(text) {
                    Evidence::Sure(mark) if mark.parse(text).is_some() => sure = sure.or(Some(mark)),
                    // Only where semicolons part the cells is a point often a mark between thousands.
                    Evidence::Either(mark) if mark == DecimalMark::Comma || self.delimiter == b';' => {
                        doubt.get_or_insert_with(|| (offset(record), text.to_owned()));
                    }
                    _ => {}
                }
            }
            Ok(sure.is_none())
        })?;
        match (sure, doubt) {
            (None, Some((offset, text))) => Err((
                Some(self.line(offset)),
                format!(
                    "`{text}` may be a fraction or a thousand; set `traces.decimal_mark` to \"point\" or \"comma\""
                ),
            )),
            (sure, _) => Ok(sure.unwrap_or(DecimalMark::Point)),
        }
    }

    fn point(&self, record: &StringRecord, mark: DecimalMark) -> Result<Point3<f64>, String> {
        let mut point = Point3::origin();
        for (axis, (at, scale)) in self.number_columns().enumerate() {
            let text = cell(record, at);
            point[axis] = scale
                * mark.parse(text).ok_or_else(|| {
                    format!("`{text}` is not a number like the file's others; correct it or delete the row")
                })?;
        }
        let is_flagged =
            |&at: &usize| mark.parse(cell(record, at)) == Some(1.0) || cell(record, at).eq_ignore_ascii_case("true");
        // A receiver without a fix reports 0° north, 0° east.
        let has_no_fix = self.columns.is_geographic && point.x == 0.0 && point.y == 0.0;
        if has_no_fix || !self.columns.flags.iter().all(is_flagged) || !point.iter().all(|value| value.is_finite()) {
            return Ok(Point3::from([f64::NAN; 3]));
        }
        if self.columns.is_geographic && (point.x.abs() > 360.0 || point.y.abs() > 90.0) {
            return Err(format!("latitude {} and longitude {} are not degrees; convert the columns", point.y, point.x));
        }
        Ok(point)
    }

    /// A row's date, if it has one, and its seconds: NaN if it has no time.
    fn time<'r>(&self, record: &'r StringRecord, mark: DecimalMark) -> Result<(&'r str, f64), String> {
        let (text, heading) = (cell(record, self.columns.time), &self.time_heading);
        if text.contains(':') {
            let (date, seconds) = dates::split(text).ok_or_else(|| {
                format!("`{text}` lacks hours, minutes or seconds; write times as 2024-07-31 09:19:31.7")
            })?;
            return Ok((self.columns.date.map_or(date, |at| cell(record, at)), seconds));
        }
        let number = mark.parse(text).ok_or_else(|| format!("`{text}` is not a time; correct it or delete the row"))?;
        if number >= 1e9 && text.len() <= 12 && text.contains(['E', 'e']) {
            return Err(format!(
                "the time `{text}` has lost its last digits, as in a spreadsheet; export the original again"
            ));
        }
        let unit_s = self
            .columns
            .seconds
            .filter(|_| !self.columns.is_unit_assumed || !number.is_finite() || number < IMPLAUSIBLE_SECONDS);
        Ok((
            "",
            number
                * unit_s.ok_or_else(|| {
                    format!("`{heading}` has no unit; write one, as in `{heading} [ms]`, or set `traces.time_unit`")
                })?,
        ))
    }
}

fn cell(record: &StringRecord, at: usize) -> &str {
    record.get(at).unwrap_or_default().trim()
}

fn offset(record: &StringRecord) -> u64 {
    record.position().map_or(0, csv::Position::byte)
}

/// Numbers names in the order that they first appear.
#[derive(Default)]
struct Names {
    all: Vec<String>,
    numbers: HashMap<String, usize>,
    last: usize,
}

impl Names {
    fn number(&mut self, name: &str) -> usize {
        if self.all.get(self.last).is_none_or(|last| last != name) {
            self.last = *self.numbers.entry(name.to_owned()).or_insert(self.all.len());
            self.all.extend((self.last == self.all.len()).then(|| name.to_owned()));
        }
        self.last
    }
}

pub(super) fn parse(text: &str, options: &mut LogReader) -> Result<Vec<Flight>, Fault> {
    let text = if text.contains('\n') { Cow::Borrowed(text) } else { Cow::Owned(text.replace('\r', "\n")) };
    let table = Table::find(&text, options)?;
    let mark = options.decimal_mark.map_or_else(|| table.decimal_mark(), Ok)?;
    let (mut vehicles, mut dates, mut rows) = (Names::default(), Names::default(), Vec::<Vec<Row>>::new());
    table.for_rows(|record| {
        let point = table.point(record, mark)?;
        let (date, time_s) = match table.time(record, mark) {
            Ok((_, time_s)) if !time_s.is_finite() && !point.x.is_nan() => {
                return Err("the row has a position but no time; give it one or delete it".into());
            }
            Ok((date, time_s)) if time_s.is_finite() => (dates.number(date), time_s),
            Err(problem) if !point.x.is_nan() => return Err(problem),
            // An empty row, or a note under the table.
            _ => return Ok(true),
        };
        let vehicle = vehicles.number(table.columns.vehicle.map_or("", |at| cell(record, at)));
        rows.resize_with(vehicles.all.len(), Vec::new);
        rows[vehicle].push(Row { offset: offset(record), time_s, date, point });
        Ok(true)
    })?;
    if rows.is_empty() {
        return Err((None, "the log has no valid position: there are no rows under its header".into()));
    }
    let day_starts_s = dates::day_starts_s(&dates.all).map_err(|problem| (None, problem))?;
    rows.iter_mut().flatten().for_each(|row| row.time_s += day_starts_s[row.date]);
    let is_alone = rows.len() == 1;
    let name = |vehicle: String| if is_alone { String::new() } else { vehicle };
    vehicles.all.into_iter().zip(rows).map(|(vehicle, rows)| flight(&table, name(vehicle), rows, options)).collect()
}

fn flight(table: &Table, vehicle: String, mut rows: Vec<Row>, options: &mut LogReader) -> Result<Flight, Fault> {
    if rows[0].time_s > rows[rows.len() - 1].time_s && rows.is_sorted_by(|a, b| a.time_s >= b.time_s) {
        rows.reverse();
    }
    if let Some(two) = rows.windows(2).find(|two| two[1].time_s < two[0].time_s) {
        let mend = "sort the rows by time, keep one flight to a file, or name the vehicles in a `vehicle` column";
        return Err((Some(table.line(two[1].offset)), format!("time runs backwards here; {mend}")));
    }
    let (first_s, last_s, n_rows) = (rows[0].time_s, rows[rows.len() - 1].time_s, rows.len());
    rows.retain(|row| !row.point.x.is_nan());
    let Some(first) = rows.first() else {
        let cause = if table.columns.flags.is_empty() {
            "every row lacks one"
        } else {
            "`xy_valid` and `z_valid` are never both 1"
        };
        return Err((
            None,
            format!(
                "the log has no valid position{}{vehicle}: {cause}; use another log",
                if vehicle.is_empty() { "" } else { " of " }
            ),
        ));
    };
    let mut reading = table.columns.layout.to_owned();
    if table.columns.is_geographic {
        let origin_deg = *options.origin_deg.get_or_insert((first.point.y, first.point.x));
        let plane = Plane::at(origin_deg);
        rows.iter_mut().for_each(|row| row.point = plane.project((row.point.y, row.point.x)).push(row.point.z).into());
        reading += &format!(", about the origin {}° N, {}° E", origin_deg.0, origin_deg.1);
    }
    if rows.len() < n_rows {
        reading += &format!("; {} of {n_rows} rows have no valid position and are bridged", n_rows - rows.len());
    }
    if let Some(two) = rows
        .windows(2)
        .find(|two| two[0].time_s == two[1].time_s && (two[1].point - two[0].point).norm() > MAX_SCATTER_M)
    {
        return Err((
            Some(table.line(two[1].offset)),
            "two far-apart rows have one time; keep one flight to a file, or name the vehicles in a `vehicle` column"
                .into(),
        ));
    }
    // Rows without a position still count toward the log's length: the drone stands still through them.
    let ends = [(first_s, rows[0].point), (last_s, rows[rows.len() - 1].point)];
    let timed = [ends[0]].into_iter().chain(rows.iter().map(|row| (row.time_s, row.point))).chain([ends[1]]);
    let track = Track::new(timed).ok_or_else(|| (None, "its times cannot be put in order; correct them".to_owned()))?;
    Ok(Flight { vehicle, track, has_heights: table.columns.up.is_some(), reading })
}
