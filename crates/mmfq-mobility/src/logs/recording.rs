//! Gathers a log's timed positions by vehicle, and makes a flight of each vehicle's.

use std::collections::HashMap;

use nalgebra::Point3;

use super::error::{Fault, quoted};
use super::flight::{Flight, Vertical};
use super::geodesy::{Origin, Plane};
use super::limits::{self, Sample};
use super::{dates, order};
use crate::Track;

/// The point of a row that has a time but no valid position.
pub(super) const NO_POSITION: Point3<f64> = Point3::new(f64::NAN, f64::NAN, f64::NAN);
/// UTC is read from this many rows of each vehicle, which at 10 Hz see a clock of whole seconds tick.
const UTC_ROWS: usize = 30;
/// The years 2000 to 2100 in Unix time. A receiver that has no time yet reports 1970 or 1980.
const TRUE_UTC_S: std::ops::Range<f64> = 946_684_800.0..4_102_444_800.0;

/// What a log's x and y are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Frame {
    /// Metres from a point that all vehicles share.
    Shared,
    /// Metres from a point of the vehicle's own.
    OwnOrigin,
    /// Longitude and latitude in degrees.
    Geographic,
}

/// What holds for all of a log's rows.
pub(super) struct Source<'a> {
    /// The layout, columns and units, in words.
    pub reading: String,
    pub frame: Frame,
    pub vertical: Vertical,
    /// The columns that can mark a position as not valid, in words.
    pub flags: String,
    /// Whether it has columns, which keys can name.
    pub is_table: bool,
    /// The line of the row that starts at a byte.
    pub line_at: &'a dyn Fn(usize) -> u64,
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
        // Most logs have only the empty name, on which the `memcmp` behind `==` can cost as much as reading the row.
        let is_same = |last: &String| last.len() == name.len() && last.bytes().eq(name.bytes());
        if !self.all.get(self.last).is_some_and(is_same) {
            self.last = *self.numbers.entry(name.to_owned()).or_insert(self.all.len());
            if self.last == self.all.len() {
                self.all.push(name.to_owned());
            }
        }
        self.last
    }
}

/// One vehicle's rows in the order of the file. The other lists refer to rows by their index.
#[derive(Default)]
struct Vehicle {
    samples: Vec<Sample>,
    /// The rows at which the date changes, each with the new date's number.
    dates: Vec<(usize, usize)>,
    /// The rows at which the vehicle's own origin changes, each with its new latitude and longitude.
    origins_deg: Vec<(usize, (f64, f64))>,
    /// A few rows, each with its Unix time.
    utc_s: Vec<(usize, f64)>,
}

/// A log's rows so far.
#[derive(Default)]
pub(super) struct Recording {
    names: Names,
    dates: Names,
    vehicles: Vec<Vehicle>,
}

impl Recording {
    /// Adds a row. Its time counts from the start of `date`, unless that is empty.
    pub fn push(&mut self, vehicle: &str, date: &str, time: f64, point: Point3<f64>, start_byte: usize) {
        let number = self.names.number(vehicle);
        if number == self.vehicles.len() {
            self.vehicles.push(Vehicle::default());
        }
        let vehicle = &mut self.vehicles[number];
        note_change(&mut vehicle.dates, vehicle.samples.len(), self.dates.number(date));
        vehicle.samples.push(Sample { time_s: time, point, start_byte });
    }

    /// Places the origin that the last row's position counts from.
    pub fn set_own_origin(&mut self, origin_deg: (f64, f64)) {
        let vehicle = &mut self.vehicles[self.names.last];
        note_change(&mut vehicle.origins_deg, vehicle.samples.len() - 1, origin_deg);
    }

    /// Whether the last row's vehicle has too few rows with UTC.
    pub fn wants_utc(&self) -> bool {
        self.vehicles[self.names.last].utc_s.len() < UTC_ROWS
    }

    /// Gives the last row's Unix time, if it has one.
    pub fn set_utc(&mut self, utc_s: Option<f64>) {
        let vehicle = &mut self.vehicles[self.names.last];
        if let Some(utc_s) = utc_s.filter(|utc_s| TRUE_UTC_S.contains(utc_s)) {
            vehicle.utc_s.push((vehicle.samples.len() - 1, utc_s));
        }
    }

    /// The least and the greatest time.
    pub fn time_range(&self) -> (f64, f64) {
        let times = self.vehicles.iter().flat_map(|vehicle| &vehicle.samples).map(|sample| sample.time_s);
        times.fold((f64::INFINITY, f64::NEG_INFINITY), |(least, greatest), time| (least.min(time), greatest.max(time)))
    }

    /// Turns times that were pushed as counts into seconds.
    pub fn scale_times(&mut self, unit_s: f64) {
        let samples = self.vehicles.iter_mut().flat_map(|vehicle| &mut vehicle.samples);
        samples.for_each(|sample| sample.time_s *= unit_s);
    }

    /// One flight for each vehicle. The first latitude and longitude become the origin, if there is none yet.
    pub fn into_flights(self, source: &Source, origin: &mut Origin) -> Result<Vec<Flight>, Fault> {
        if self.vehicles.is_empty() {
            return Err(Fault::in_file("the log has no valid position: it has no rows; use another log"));
        }
        let day_starts_s = dates::day_starts_s(&self.dates.all).map_err(Fault::in_file)?;
        let is_alone = self.vehicles.len() == 1;
        let mut flights = Vec::new();
        for (name, mut vehicle) in self.names.all.into_iter().zip(self.vehicles) {
            for (date, samples) in stretches(&vehicle.dates, &mut vehicle.samples) {
                samples.iter_mut().for_each(|sample| sample.time_s += day_starts_s[date]);
            }
            let name = if is_alone { String::new() } else { name };
            flights.push(vehicle.into_flight(name, source, origin)?);
        }
        Ok(flights)
    }
}

fn note_change<T: PartialEq>(changes: &mut Vec<(usize, T)>, row: usize, value: T) {
    if changes.last().is_none_or(|(_, last)| *last != value) {
        changes.push((row, value));
    }
}

/// Each value with the rows that it holds for. The first also holds for the rows before it.
fn stretches<'a, T: Copy>(changes: &[(usize, T)], mut samples: &'a mut [Sample]) -> Vec<(T, &'a mut [Sample])> {
    let mut stretches = Vec::new();
    for (at, &(row, value)) in changes.iter().enumerate().rev() {
        let (before, stretch) = samples.split_at_mut(if at == 0 { 0 } else { row });
        stretches.push((value, stretch));
        samples = before;
    }
    stretches
}

impl Vehicle {
    fn into_flight(mut self, name: String, source: &Source, origin: &mut Origin) -> Result<Flight, Fault> {
        let at_row = |(start_byte, problem): (usize, String)| Fault::at_line((source.line_at)(start_byte), problem);
        // A clock of whole seconds is behind by up to one, and least so in the row where it ticks.
        let utc_offsets_s = self.utc_s.iter().map(|&(row, utc_s)| utc_s - self.samples[row].time_s);
        let utc_offset_s = utc_offsets_s.reduce(f64::max).unwrap_or(0.0);
        let mut plane = self.place_own_origins(origin).map_err(at_row)?;

        let mut samples = self.samples;
        order::sort(&mut samples, source.is_table).map_err(at_row)?;
        limits::check_gaps(&samples).map_err(at_row)?;
        let n_rows = samples.len();
        let first_s = samples[0].time_s;
        let last_s = samples[n_rows - 1].time_s;
        samples.retain(|sample| !sample.point.x.is_nan());
        if samples.is_empty() {
            return Err(no_valid_position(&name, source));
        }
        if source.frame == Frame::Geographic {
            plane = Some(project(&mut samples, origin).map_err(at_row)?);
        }
        limits::check_motion(&samples, source.is_table)
            .map_err(|(start_byte, problem)| at_row((start_byte, format!("{problem}. Read as {}", source.reading))))?;

        let mut reading = source.reading.clone();
        if let Some((latitude_deg, longitude_deg)) = plane.as_ref().map(|plane| plane.origin_deg) {
            reading += &format!(", about the origin {latitude_deg}° N, {longitude_deg}° E");
        }
        if samples.len() < n_rows {
            reading += &format!("; {} of {n_rows} rows have no valid position and are bridged", n_rows - samples.len());
        }
        // Rows without a position still count toward the log's length: the drone stands still through them.
        let start = (first_s, samples[0].point);
        let end = (last_s, samples[samples.len() - 1].point);
        let timed_points = samples.iter().map(|sample| (sample.time_s, sample.point));
        let track = Track::new([start].into_iter().chain(timed_points).chain([end]));
        Ok(Flight {
            vehicle: name,
            track: track.ok_or_else(|| Fault::in_file("its times cannot be put in order; correct them"))?,
            vertical: source.vertical,
            has_own_origin: source.frame == Frame::OwnOrigin && plane.is_none(),
            utc_offset_s,
            reading,
        })
    }

    /// Moves positions from the vehicle's own origin to the shared one, if the log places its own.
    fn place_own_origins(&mut self, origin: &mut Origin) -> Result<Option<Plane>, (usize, String)> {
        let Some(&(_, first_deg)) = self.origins_deg.first() else { return Ok(None) };
        let plane = origin.plane(first_deg);
        for (own_deg, samples) in stretches(&self.origins_deg, &mut self.samples) {
            let offset_m = plane.project(own_deg).map_err(|problem| (samples[0].start_byte, problem))?;
            samples.iter_mut().for_each(|sample| sample.point += offset_m.push(0.0));
        }
        Ok(Some(plane))
    }
}

/// Turns longitudes and latitudes into metres from the shared origin.
fn project(samples: &mut [Sample], origin: &mut Origin) -> Result<Plane, (usize, String)> {
    let place_deg = |sample: &Sample| (sample.point.y, sample.point.x);
    let plane = origin.plane(place_deg(&samples[0]));
    for sample in samples {
        let east_and_north_m = plane.project(place_deg(sample)).map_err(|problem| (sample.start_byte, problem))?;
        sample.point = east_and_north_m.push(sample.point.z).into();
    }
    Ok(plane)
}

fn no_valid_position(vehicle: &str, source: &Source) -> Fault {
    let whose = if vehicle.is_empty() { String::new() } else { format!(" of {}", quoted(vehicle)) };
    let flagged =
        if source.flags.is_empty() { String::new() } else { format!(", or is ruled out by {}", source.flags) };
    Fault::in_file(format!("the log has no valid position{whose}: every row lacks one{flagged}; use another log"))
}
