//! Dates with times of day as seconds.

use jiff::civil::Date;

use super::error::quoted;

pub(super) const DAY_S: f64 = 86_400.0;
/// Spellings of a date once its separators have become hyphens.
const FORMATS: [&str; 10] = [
    "%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%d-%b-%Y", "%d-%b-%y", "%b-%d-%Y", "%d-%B-%Y",
    "%B-%d-%Y",
];

/// Splits a cell such as `2018/07/04 09:19:31.7` into its date and the seconds since that day began, in UTC if it says.
pub(super) fn split(cell: &str) -> Option<(&str, f64)> {
    let colon = cell.find(':')?;
    let date = cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    let clock = &cell[date.len()..];
    let (clock, suffix) =
        clock.split_at(clock.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(clock.len()));
    let mut parts = clock.split(':');
    let (hours, minutes, seconds) =
        (parts.next()?.parse::<f64>().ok()?, parts.next()?.parse::<f64>().ok()?, parts.next()?);
    let seconds: f64 = seconds.parse().or_else(|_| seconds.replace(',', ".").parse()).ok()?;
    let hours = match &*suffix.trim().to_ascii_lowercase() {
        "" | "z" | "utc" => hours,
        "am" => hours % 12.0,
        "pm" => hours % 12.0 + 12.0,
        zone => {
            let digits = zone.strip_prefix(['+', '-'])?.replace(':', "");
            let ahead = digits.get(..2)?.parse::<f64>().ok()? + digits.get(2..)?.parse::<f64>().unwrap_or(0.0) / 60.0;
            hours - if zone.starts_with('-') { -ahead } else { ahead }
        }
    };
    parts
        .next()
        .is_none()
        .then_some((date.trim_end_matches([' ', 'T', 't', ',', '_']), 3600.0 * hours + 60.0 * minutes + seconds))
}

/// A date with a time of day as Unix time.
pub(super) fn unix_time_s(cell: &str) -> Option<f64> {
    let (date, since_midnight_s) = split(cell)?;
    Some(day_starts_s(&[date.to_owned()]).ok()?[0] + since_midnight_s)
}

/// The second at which each of a log's dates began.
///
/// Where day and month could be swapped, the reading on which the dates follow one another wins; a single such date
/// does no harm to a flight's own times.
pub(super) fn day_starts_s(dates: &[String]) -> Result<Vec<f64>, String> {
    if dates.iter().all(String::is_empty) {
        return Ok(vec![0.0; dates.len()]);
    }
    let read = |format: &str, text: &str| {
        let hyphenated =
            text.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("-");
        let date = Date::strptime(format, hyphenated).ok().filter(|date| date.year() >= 1900)?;
        Some(date.duration_since(Date::constant(1970, 1, 1)).as_secs_f64())
    };
    let mut readings: Vec<Vec<f64>> =
        FORMATS.iter().filter_map(|format| dates.iter().map(|text| read(format, text)).collect()).collect();
    readings.dedup();
    let is_one_flight = |starts_s: &Vec<f64>| starts_s.windows(2).all(|two| (two[1] - two[0]).abs() <= DAY_S);
    match readings.iter().position(is_one_flight).or((readings.len() == 1).then_some(0)) {
        Some(at) => Ok(readings.swap_remove(at)),
        None => Err(format!("cannot tell what dates such as {} mean; write them as 2024-07-31", quoted(&dates[0]))),
    }
}
