//! The rows of an occupancy table: what their cells say, and which of them stand above the data.

use csv::{ReaderBuilder, StringRecord};

const IN_USE: [&str; 5] = ["true", "yes", "on", "busy", "occupied"];
const FREE: [&str; 6] = ["false", "no", "off", "idle", "free", "vacant"];
/// A column whose heading starts with one of these words labels the rows.
const LABELS: [&str; 9] = ["slot", "t", "time", "timestamp", "date", "datetime", "index", "row", "unnamed"];
/// What programs write for a reading that is missing.
const MISSING: [&str; 4] = ["na", "n/a", "nan", "null"];
pub(super) const MEND: &str =
    "write 1 where a channel is in use and 0 where it is free; set measured powers against a threshold";

/// The text with its comment lines emptied, so that a quote in one opens no cell.
pub(super) fn without_comments(text: &str) -> String {
    let kept = |line| {
        if is_comment(line) { str::trim_start_matches(line, |letter| letter != '\n' && letter != '\r') } else { line }
    };
    text.split_inclusive(['\n', '\r']).map(kept).collect()
}

fn is_comment(line: &str) -> bool {
    let line = line.trim_start_matches([' ', '"']);
    line.starts_with('#') && !is_spreadsheet_error(line)
}

/// An error such as `#N/A` or `#VALUE!` starts like a comment, but is a cell to be refused.
fn is_spreadsheet_error(cell: &str) -> bool {
    matches!(cell.as_bytes(), [b'#', b'A'..=b'Z', b'A'..=b'Z' | b'/', ..])
}

/// The rows that are not empty.
pub(super) fn rows(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let reader =
        ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes());
    // A run of spaces is one separator.
    let without_gaps = move |row: StringRecord| {
        if separator != b' ' {
            return row;
        }
        let mut cells: StringRecord = row.iter().filter(|cell| !cell.is_empty()).collect();
        cells.set_position(row.position().cloned());
        cells
    };
    reader.into_records().flatten().map(without_gaps).filter(|row| filled(row).next().is_some())
}

/// The cells that are not empty, each with its column.
pub(super) fn filled(row: &StringRecord) -> impl Iterator<Item = (usize, &str)> {
    row.iter().map(str::trim).enumerate().filter(|(_, cell)| !cell.is_empty())
}

/// The line that a row is on, from 1. Its position lies before any empty lines above it.
pub(super) fn line_of(row: &StringRecord, text: &str) -> usize {
    let (above, below) = text.split_at(row.position().map_or(0, |position| position.byte() as usize));
    let start = above.len() + below.len() - below.trim_start_matches(['\r', '\n']).len();
    1 + text[..start].matches('\n').count().max(text[..start].matches('\r').count())
}

pub(super) fn number(cell: &str) -> Option<f64> {
    cell.trim().replace(',', ".").parse().ok()
}

/// Whether a cell says that its channel is in use, if it says either.
pub(super) fn flag(cell: &str) -> Option<bool> {
    let is_among = |words: &[&str]| words.iter().any(|word| cell.trim().eq_ignore_ascii_case(word));
    match cell {
        "0" => Some(false),
        "1" => Some(true),
        _ if is_among(&IN_USE) => Some(true),
        _ if is_among(&FREE) => Some(false),
        _ => number(cell).filter(|&value| value == 0.0 || value == 1.0).map(|value| value == 1.0),
    }
}

pub(super) fn is_label(heading: &str) -> bool {
    let word = heading.trim().split(|letter: char| !letter.is_alphanumeric()).next().unwrap_or_default();
    LABELS.iter().any(|label| word.eq_ignore_ascii_case(label))
}

/// Whether a cell is a channel's reading, or stands where one is missing.
fn is_reading(cell: &str) -> bool {
    flag(cell).is_some() || is_spreadsheet_error(cell) || MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// The titles and the header. A row that might hold a slot counts as one, so that a slip in it is refused.
pub(super) fn count_rows_above_data(top: &[StringRecord]) -> usize {
    let n_above = first_row_of_readings(top);
    let Some(width) = top.get(n_above).map(|row| filled(row).count()) else { return n_above };
    // A lone column may be headed by what its 1s mean.
    let is_number = |at: usize| top.get(at).is_some_and(|row| filled(row).all(|(_, cell)| number(cell).is_some()));
    if width == 1
        && !is_number(n_above)
        && is_number(n_above + 1)
        && filled(&top[n_above]).all(|(_, cell)| flag(cell) == Some(true))
    {
        return n_above + 1;
    }
    // Below a header, only units and further headings are skipped.
    let is_header = |row: &StringRecord| filled(row).count() + 1 >= width.max(3);
    let header_idx = top[..n_above].iter().position(is_header).unwrap_or(n_above);
    (header_idx + 1..n_above).find(|&at| might_hold_a_slot(&top[at])).unwrap_or(n_above)
}

fn might_hold_a_slot(row: &StringRecord) -> bool {
    let cells: Vec<_> = filled(row).map(|(_, cell)| cell).collect();
    let starts_with_time = cells[0].starts_with(|letter: char| letter.is_ascii_digit()) && cells[0].contains(':');
    let is_all_letters = cells.iter().all(|cell| ["Y", "N", "T", "F"].contains(&&*cell.to_uppercase()));
    let has_reading = cells.iter().any(|cell| is_reading(cell));
    starts_with_time || is_all_letters || (has_reading && !cells.iter().any(|cell| is_label(cell)))
}

/// The first row that is mostly readings, or else the number of rows.
fn first_row_of_readings(top: &[StringRecord]) -> usize {
    for (at, row) in top.iter().enumerate() {
        let cells: Vec<_> = filled(row).map(|(_, cell)| cell).collect();
        let first_column = |row: &StringRecord| filled(row).next().map(|(column, _)| column);
        match cells.iter().map(|cell| number(cell)).collect::<Option<Vec<_>>>() {
            // Numbers head the columns if they rise past 1, or leave an empty corner over the labels of the rows.
            Some(numbers) => {
                let has_corner = top.get(at + 1).is_some_and(|next| first_column(next) < first_column(row));
                let passes_one = numbers.len() > 1 && numbers[numbers.len() - 1] > 1.0;
                return at + usize::from(numbers.is_sorted_by(|a, b| a < b) && (passes_one || has_corner));
            }
            None if cells.iter().any(|cell| is_label(cell)) => {}
            None if 2 * cells.iter().filter(|cell| is_reading(cell)).count() >= cells.len() => return at,
            None => {}
        }
    }
    top.len()
}
