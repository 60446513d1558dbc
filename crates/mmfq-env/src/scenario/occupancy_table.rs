//! Reads a table of slots × channels, as a spreadsheet or a data frame saves it.
//!
//! Titles and a header may stand above the rows, and a column may number or time them. All other cells say whether a
//! channel is in use.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use csv::{ReaderBuilder, StringRecord};
use serde::{Deserialize, Serialize};

const MAX_FILE_BYTES: u64 = 256 << 20;
/// The header and the first rows must lie within this many rows of the top.
const N_TOP_ROWS: usize = 200;
/// Where two split a table alike, the earlier wins, since a comma may also be a decimal mark.
const SEPARATORS: [u8; 5] = *b"\t;|, ";
const IN_USE: [&str; 5] = ["true", "yes", "on", "busy", "occupied"];
const FREE: [&str; 6] = ["false", "no", "off", "idle", "free", "vacant"];
/// A column whose heading starts with one of these words labels the rows.
const LABELS: [&str; 9] = ["slot", "t", "time", "timestamp", "date", "datetime", "index", "row", "unnamed"];
const MEND: &str = "write 1 where a channel is in use and 0 where it is free; set measured powers against a threshold";

/// For each slot, whether each of some channels is in use.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Occupancy {
    n_channels: usize,
    /// (slots, channels): 1 where in use, or else 0.
    cells: Vec<u8>,
}

impl Occupancy {
    /// The number of rows; at least 1.
    pub fn n_slots(&self) -> usize {
        self.cells.len() / self.n_channels
    }

    /// The number of columns of channels; at least 1.
    pub fn n_channels(&self) -> usize {
        self.n_channels
    }

    /// One slot's channels: 1 where in use, or else 0. The table repeats after its last row.
    pub fn row(&self, slot: usize) -> &[u8] {
        &self.cells[slot % self.n_slots() * self.n_channels..][..self.n_channels]
    }

    pub(super) fn checksum(&self) -> String {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.n_channels as u32);
        hasher.update(&self.cells);
        format!("{:08x}", hasher.finalize())
    }

    pub(super) fn read(path: &Path) -> Result<Self, String> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| error.to_string())?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err("it is over the limit of 256 MiB; keep fewer rows".into());
        }
        Self::parse(&bytes)
    }

    /// The table in a file's bytes.
    ///
    /// # Errors
    ///
    /// Names the line and the column that cannot be read, and the mend.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        if bytes.starts_with(b"PK\x03\x04") {
            return Err("it is a workbook or an archive; save the sheet as CSV".into());
        }
        let text = encoding_rs::UTF_8.decode(bytes).0;
        let n_flags = |separator: &u8| {
            let top = rows(&text, *separator).take(N_TOP_ROWS);
            top.map(|row| row.iter().filter_map(flag).count()).sum::<usize>()
        };
        let separator = SEPARATORS.into_iter().rev().max_by_key(n_flags).unwrap_or(b',');
        let top: Vec<_> = rows(&text, separator).take(N_TOP_ROWS).collect();
        let n_above = count_rows_above_data(&top);
        if n_above == top.len() {
            return Err(format!("it has no row of 0s and 1s; give a row for each slot, and {MEND}"));
        }
        let header = top[..n_above].last();
        let columns = Columns::of(header, &top[n_above..]);

        let mut cells = Vec::new();
        let mut last_label = f64::NEG_INFINITY;
        for row in rows(&text, separator).skip(n_above).filter(|row| Some(row) != header) {
            let read = columns.check_order(&row, &mut last_label).and_then(|()| columns.read(&row, &mut cells));
            read.map_err(|problem| format!("line {}: {problem}", line_of(&row, &text)))?;
        }
        if cells.is_empty() {
            return Err(format!("it has no column of channels; {MEND}"));
        }
        Ok(Self { n_channels: columns.channels.len(), cells })
    }
}

/// The rows that are neither empty nor comments.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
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
    // A spreadsheet's errors, such as `#N/A`, start like a comment, but are cells to be refused.
    let is_comment = |cell: &str| cell.starts_with('#') && !cell[1..].starts_with(|letter: char| letter.is_uppercase());
    let has_content = move |row: &StringRecord| filled(row).next().is_some_and(|(_, cell)| !is_comment(cell));
    reader.into_records().flatten().map(without_gaps).filter(has_content)
}

/// The cells that are not empty, each with its column.
fn filled(row: &StringRecord) -> impl Iterator<Item = (usize, &str)> {
    row.iter().map(str::trim).enumerate().filter(|(_, cell)| !cell.is_empty())
}

/// The line that a row is on, from 1. Its position lies before any empty lines above it.
fn line_of(row: &StringRecord, text: &str) -> usize {
    let (above, below) = text.split_at(row.position().map_or(0, |position| position.byte() as usize));
    let start = above.len() + below.len() - below.trim_start_matches(['\r', '\n']).len();
    1 + text[..start].matches('\n').count().max(text[..start].matches('\r').count())
}

fn number(cell: &str) -> Option<f64> {
    cell.trim().replace(',', ".").parse().ok()
}

/// Whether a cell says that its channel is in use, if it says either.
fn flag(cell: &str) -> Option<bool> {
    let is_among = |words: &[&str]| words.iter().any(|word| cell.trim().eq_ignore_ascii_case(word));
    match cell {
        "0" => Some(false),
        "1" => Some(true),
        _ if is_among(&IN_USE) => Some(true),
        _ if is_among(&FREE) => Some(false),
        _ => number(cell).filter(|&value| value == 0.0 || value == 1.0).map(|value| value == 1.0),
    }
}

fn is_label(heading: &str) -> bool {
    let word = heading.trim().split(|letter: char| !letter.is_alphanumeric()).next().unwrap_or_default();
    LABELS.iter().any(|label| word.eq_ignore_ascii_case(label))
}

/// The titles and the header. A row that might hold a slot counts as one, so that a slip in it is refused.
fn count_rows_above_data(top: &[StringRecord]) -> usize {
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
            None if 2 * cells.iter().copied().filter_map(flag).count() >= cells.len() => return at,
            None => {}
        }
    }
    top.len()
}

/// What each column of a table holds.
struct Columns {
    /// Those that number or time the rows.
    labels: Vec<usize>,
    /// Those of the channels, from the lowest channel up.
    channels: Vec<usize>,
}

impl Columns {
    fn of(header: Option<&StringRecord>, first_rows: &[StringRecord]) -> Self {
        let mut used: Vec<_> = first_rows.iter().take(3).flat_map(filled).map(|(column, _)| column).collect();
        used.sort_unstable();
        used.dedup();
        // A lone cell above several columns is a title.
        let header = header.filter(|header| filled(header).count() + 1 >= used.len().max(2));
        let heading = |column: usize| header.and_then(|header| header.get(column)).map(str::trim);
        let holds_labels = |column: usize| {
            let cells = || first_rows.iter().map(|row| row.get(column).unwrap_or_default());
            let counts_up = cells().map(number).collect::<Option<Vec<_>>>().is_some_and(|numbers| {
                numbers.is_sorted_by(|a, b| a < b) && numbers.last().is_some_and(|&last| last > 1.0)
            });
            let is_first = column == used[0] && used.len() > 1;
            let is_no_channel = heading(column) == Some("") || counts_up || cells().all(|cell| flag(cell).is_none());
            heading(column).is_some_and(is_label) || (is_first && is_no_channel)
        };
        let (labels, mut channels): (Vec<_>, Vec<_>) = used.iter().partition(|&&column| holds_labels(column));
        let number_of = |column: &usize| heading(*column).and_then(number_within);
        if channels.iter().all(|column| number_of(column).is_some()) {
            channels.sort_by(|a, b| number_of(a).unwrap_or(0.0).total_cmp(&number_of(b).unwrap_or(0.0)));
        }
        Self { labels, channels }
    }

    /// Rows that were sorted by another column no longer follow each other in time.
    fn check_order(&self, row: &StringRecord, last_label: &mut f64) -> Result<(), String> {
        let Some(label) = self.labels.first().and_then(|&column| number(row.get(column)?)) else { return Ok(()) };
        if label < *last_label {
            return Err(format!("its slot or time, {label}, comes before the {last_label} above it; sort the rows"));
        }
        *last_label = label;
        Ok(())
    }

    fn read(&self, row: &StringRecord, cells: &mut Vec<u8>) -> Result<(), String> {
        for &column in &self.channels {
            let cell = row.get(column).unwrap_or_default();
            let Some(is_in_use) = flag(cell) else {
                let shown: String = cell.trim().chars().take(40).collect();
                let content = if shown.is_empty() { "is empty".into() } else { format!("holds {shown:?}") };
                return Err(format!("column {} {content}; {MEND}", column + 1));
            };
            cells.push(is_in_use.into());
        }
        let labels = self.labels.iter().filter_map(|&column| row.get(column));
        let n_labels = labels.filter(|cell| !cell.trim().is_empty()).count();
        if filled(row).count() > self.channels.len() + n_labels {
            return Err("it has more cells than the first rows; give every row the same columns".into());
        }
        Ok(())
    }
}

/// The number in a heading such as `ch 7` or `2.412 GHz`.
fn number_within(heading: &str) -> Option<f64> {
    let rest = heading.trim_start_matches(|letter: char| !letter.is_ascii_digit());
    number(rest.trim_end_matches(|letter: char| !letter.is_ascii_digit()))
}
