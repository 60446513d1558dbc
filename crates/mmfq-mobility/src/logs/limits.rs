//! Refuses what no drone flies. Such a flight comes from a glitch, a wrong unit, or several vehicles read as one.

use nalgebra::Point3;

use super::dates::DAY_S;
use super::error::Fault;
use super::flight::Flight;

/// The speed of sound.
pub(super) const MAX_SPEED_M_S: f64 = 340.0;
/// Solar aircraft in the stratosphere stay under this.
pub(super) const MAX_HEIGHT_M: f64 = 25e3;
/// A position estimate may be corrected by this much from one row to the next.
pub(super) const MAX_CORRECTION_M: f64 = 50.0;
/// Noise moves a hovering drone's position by less than this from one row to the next.
const NOISE_M: f64 = 1.0;
/// Times may be rounded to this.
const COARSEST_CLOCK_S: f64 = 1.0;
/// Speed is also measured over stretches this long, since a wrong unit need not make any single step large.
const STRETCH_S: f64 = 10.0;

pub(super) const NAME_THE_VEHICLES: &str =
    "If the rows are of several vehicles, name the column that tells them apart in `traces.vehicle_column`";

/// A timed position, and where its row starts in the text.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub time_s: f64,
    pub point: Point3<f64>,
    pub start_byte: usize,
}

pub(super) fn check_duration(flights: &[Flight]) -> Result<(), Fault> {
    let mut spans_s = flights.iter().map(|flight| flight.track.span_s());
    if spans_s.any(|(first_s, last_s)| last_s > first_s) {
        return Ok(());
    }
    Err(Fault::in_file(
        "the log has no duration: no vehicle has positions at two times. For a drone that hovers, give its position \
         again at a later time; otherwise export the log again, with its clock",
    ))
}

/// Refuses a clock that leaps, as when a receiver first learns the date. Staying in one place may take any time.
pub(super) fn check_gaps(samples: &[Sample]) -> Result<(), (usize, String)> {
    let is_leap = |two: &&[Sample]| two[1].time_s - two[0].time_s > DAY_S && two[1].point != two[0].point;
    let Some(two) = samples.windows(2).find(is_leap) else { return Ok(()) };
    let problem = format!(
        "time leaps by {:.0} days here. If the clock was set or another flight starts here, keep only the rows on one \
         side; if all rows are this far apart, write the time's true unit in the header, in brackets",
        (two[1].time_s - two[0].time_s) / DAY_S
    );
    Err((two[1].start_byte, problem))
}

/// Checks valid positions in metres, in the order of time. A refusal comes with the byte at which its row starts.
pub(super) fn check_motion(samples: &[Sample], is_table: bool) -> Result<(), (usize, String)> {
    let wrong_unit =
        if is_table { ". If a column has another unit, write that in the header, in brackets" } else { "" };
    if let Some(sample) = samples.iter().find(|sample| sample.point.z.abs() > MAX_HEIGHT_M) {
        let problem = format!(
            "no drone flies at a height of {} km{wrong_unit}. If this row is a glitch, delete it",
            (sample.point.z / 1e3) as f32
        );
        return Err((sample.start_byte, problem));
    }
    let several = if is_table { format!(". {NAME_THE_VEHICLES}") } else { String::new() };
    if let Some((from, to)) = first_jump(samples) {
        let problem = format!(
            "no drone moves {:.0} m in {} s{several}{wrong_unit}. If this row or the one before is a glitch, delete \
             it; if the flight goes on from the new place, keep only the rows on one side",
            (to.point - from.point).norm(),
            (to.time_s - from.time_s) as f32
        );
        return Err((to.start_byte, problem));
    }
    match first_of_interleaved(samples) {
        Some(row) => Err((row.start_byte, format!("the rows leap between places all along{several}{wrong_unit}"))),
        None => Ok(()),
    }
}

/// The first two rows that are too far apart for the time between them.
fn first_jump(samples: &[Sample]) -> Option<(&Sample, &Sample)> {
    let is_too_far = |from: &Sample, to: &Sample, slack_s: f64| {
        let reach_m = MAX_CORRECTION_M + MAX_SPEED_M_S * (to.time_s - from.time_s + slack_s);
        (to.point - from.point).norm_squared() > reach_m * reach_m
    };
    let mut stretch_start = samples.first()?;
    for (before, row) in samples.iter().zip(&samples[1..]) {
        if is_too_far(before, row, 0.0) {
            return Some((before, row));
        }
        if is_too_far(stretch_start, row, COARSEST_CLOCK_S) {
            return Some((stretch_start, row));
        }
        if row.time_s - stretch_start.time_s >= STRETCH_S {
            stretch_start = row;
        }
    }
    None
}

/// The first row of a second vehicle, where vehicles that fly too close for a jump take turns in the rows.
///
/// A clock of whole seconds also gives several rows one time, but its next second goes on from the last of them.
/// Vehicles that take turns go back to the first, or change places faster than any can fly.
fn first_of_interleaved(samples: &[Sample]) -> Option<&Sample> {
    let distance_m = |from: &Sample, to: &Sample| (to.point - from.point).norm();
    let instants = || samples.chunk_by(|a, b| a.time_s == b.time_s);
    let mut first_suspect = None;
    let mut n_suspects = 0;
    let mut n_steps = 0;
    for (now, next) in instants().zip(instants().skip(1)) {
        let (first, last) = (&now[0], &now[now.len() - 1]);
        let step_m = distance_m(last, &next[0]);
        let goes_back = now.len() > 1 && distance_m(first, last) > NOISE_M && distance_m(first, &next[0]) < step_m;
        let is_too_fast = step_m > NOISE_M + MAX_SPEED_M_S * (next[0].time_s - last.time_s);
        n_steps += 1;
        if goes_back || is_too_fast {
            n_suspects += 1;
            first_suspect.get_or_insert(now.get(1).unwrap_or(&next[0]));
        }
    }
    // Noise and corrections make a suspect now and then; two vehicles make one of at least every second step.
    first_suspect.filter(|_| 5 * n_suspects > 2 * n_steps)
}
