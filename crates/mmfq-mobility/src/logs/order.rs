//! Puts one vehicle's rows in the order of time.

use super::dates::DAY_S;
use super::limits::{NAME_THE_VEHICLES, Sample};

/// Exports swap neighbouring rows now and then. A row that is later than both of these starts another flight.
const MAX_LATE_ROWS: usize = 5;
const MAX_LATE_S: f64 = 1.0;

/// Turns a log that runs newest first, and puts back rows that are a little late.
///
/// Sorting any other disorder would weave several flights into one, so the first such row is refused.
pub(super) fn sort(samples: &mut [Sample], is_table: bool) -> Result<(), (usize, String)> {
    let n_rising = samples.windows(2).filter(|two| two[1].time_s > two[0].time_s).count();
    let n_falling = samples.windows(2).filter(|two| two[1].time_s < two[0].time_s).count();
    if n_falling == 0 {
        return Ok(());
    }
    if n_falling > n_rising {
        samples.reverse();
    }
    for at in 1..samples.len() {
        let row = samples[at];
        let late_s = samples[at - 1].time_s - row.time_s;
        let is_after_row = |earlier: &&Sample| earlier.time_s > row.time_s;
        let late_rows = samples[..at].iter().rev().take_while(is_after_row).count();
        if late_rows > MAX_LATE_ROWS || late_s > MAX_LATE_S {
            return Err((row.start_byte, runs_backwards(late_s, is_table)));
        }
        samples[at - late_rows..=at].rotate_right(1);
    }
    Ok(())
}

fn runs_backwards(late_s: f64, is_table: bool) -> String {
    let mut problem = format!("time runs backwards here, by {} s. ", late_s as f32);
    if (DAY_S / 2.0..=DAY_S).contains(&late_s) {
        problem += "If the flight passes midnight, give its times their dates. ";
    }
    if is_table {
        problem += NAME_THE_VEHICLES;
        problem += ". ";
    }
    problem + "If another flight starts here, split the file; if only this row's time is wrong, delete the row"
}
