//! A table's text, however it was saved: where its header is, what parts its cells, and its decimal mark.

use std::borrow::Cow;

use csv::{Reader, ReaderBuilder, StringRecord};

use super::columns::Columns;
use super::error::{Fault, line_at, quoted};
use super::header::Header;
use super::key_use::KeyUse;
use super::layouts::Layout;
use super::numbers::{DecimalMark, Evidence, evidence};
use super::options::LogOptions;
use super::plain::{Search, how_to_name_columns};

/// Titles and notes may fill this many lines above the header.
const MAX_PREAMBLE_LINES: usize = 200;
/// A time and two coordinates.
const MIN_COLUMNS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Separator {
    Byte(u8),
    /// Any run of white space.
    Spaces,
}

const SEPARATORS: [Separator; 5] =
    [Separator::Byte(b','), Separator::Byte(b';'), Separator::Byte(b'\t'), Separator::Byte(b'|'), Separator::Spaces];

impl Separator {
    /// Text that [`Self::reader`] can split: columns that spaces line up become columns that one tab parts.
    fn prepare(self, text: &str) -> Cow<'_, str> {
        if self != Self::Spaces {
            return Cow::Borrowed(text);
        }
        let tabbed = |line: &str| {
            let cells: Vec<_> = line.split_whitespace().collect();
            // A unit in brackets stays with its name.
            cells.join("\t").replace("\t[", "[").replace("\t(", "(")
        };
        // The header may be written as a comment, whose sign is not a column.
        let lines = text.trim_start_matches(['#', '%', ' ']).lines();
        Cow::Owned(lines.map(tabbed).collect::<Vec<_>>().join("\n"))
    }

    fn reader(self, prepared: &str) -> Reader<&[u8]> {
        let delimiter = if let Self::Byte(byte) = self { byte } else { b'\t' };
        ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(prepared.as_bytes())
    }

    fn split(self, line: &str) -> StringRecord {
        self.reader(&self.prepare(line)).into_records().flatten().next().unwrap_or_default()
    }
}

/// The header and all below it.
pub(super) struct Table<'a> {
    text: Cow<'a, str>,
    separator: Separator,
    lines_above: u64,
    pub header: Header,
    pub columns: Columns,
}

impl<'a> Table<'a> {
    /// Finds the first line that names a time and a position.
    pub fn find(text: &'a str, options: &LogOptions, key_use: &mut KeyUse) -> Result<Self, Fault> {
        let mut rest = text;
        for (lines_above, line) in (0..).zip(text.split_inclusive('\n').take(MAX_PREAMBLE_LINES)) {
            let below = &rest[line.len()..];
            for separator in SEPARATORS {
                let header = Header::new(&separator.split(line));
                if header.named().count() < MIN_COLUMNS {
                    continue;
                }
                let first_row = separator.split(below.lines().find(|line| starts_row(line)).unwrap_or_default());
                // Only the line that proves to be the header may leave a trace in the keys' use.
                let mut trial = key_use.clone();
                let mut found = columns_of(&header, &first_row, options, &mut trial);
                // Spaces cannot show an empty cell, so a word too many would put numbers under the wrong headings.
                if separator == Separator::Spaces && first_row.len() < header.headings.len() {
                    let problem = "the header has more words than the first row has cells; give each column one word";
                    found = found.and_then(|columns| columns.map_or(Ok(None), |_| Err(problem.into())));
                }
                match found {
                    Ok(Some(columns)) => {
                        *key_use = trial;
                        return Ok(Self { text: separator.prepare(rest), separator, lines_above, header, columns });
                    }
                    // A title in prose may well use the words time, x and y, but no rows of numbers match it.
                    Err(problem) if separator != Separator::Spaces || holds_numbers(&first_row) => {
                        return Err(Fault::at_line(lines_above + 1, problem));
                    }
                    _ => {}
                }
            }
            rest = below;
        }
        Err(no_header(text))
    }

    /// Calls `each` with every row under the header, until it returns `false`.
    pub fn for_rows(&self, mut each: impl FnMut(&StringRecord) -> Result<bool, String>) -> Result<(), Fault> {
        let mut reader = self.separator.reader(&self.text);
        let mut record = StringRecord::new();
        let time = &self.columns.time;
        while reader.read_record(&mut record).map_err(|error| Fault::in_file(error.to_string()))? {
            let is_header = cell(&record, time.at) == time.heading.text;
            if is_header || is_comment(cell(&record, 0)) {
                continue;
            }
            if !each(&record).map_err(|problem| Fault::at_line(self.line(start_byte(&record)), problem))? {
                break;
            }
        }
        Ok(())
    }

    /// The file's line on which a row starts.
    pub fn line(&self, start_byte: usize) -> u64 {
        self.lines_above + line_at(&self.text, start_byte)
    }

    /// The first number that can be read only one way settles the mark for the whole file.
    pub fn decimal_mark(&self, by_key: Option<DecimalMark>, key_use: &mut KeyUse) -> Result<DecimalMark, Fault> {
        let mut number_columns = self.columns.of_position();
        number_columns.push(self.columns.time.at);
        // Where semicolons part the cells, that is because the comma is the decimal mark.
        let usual = if self.separator == Separator::Byte(b';') { DecimalMark::Comma } else { DecimalMark::Point };
        let mut sure = None;
        let mut like_usual = None;
        let mut unlike_usual = None;
        self.for_rows(|record| {
            for text in number_columns.iter().map(|&at| cell(record, at)) {
                match evidence(text) {
                    Evidence::Sure(mark) if mark.parse(text).is_some() => sure = sure.or(Some(mark)),
                    Evidence::Either(mark) => {
                        let example = if mark == usual { &mut like_usual } else { &mut unlike_usual };
                        example.get_or_insert_with(|| (start_byte(record), quoted(text)));
                    }
                    _ => {}
                }
            }
            Ok(sure.is_none())
        })?;
        if let Some(mark) = sure {
            return Ok(mark);
        }
        const KEY: &str = "decimal_mark";
        if let Some((start_byte, number)) = unlike_usual {
            key_use.consult(KEY);
            key_use.need(KEY, number.clone());
            let mend = "set `traces.decimal_mark` to the mark of fractions in this file, \"point\" or \"comma\"";
            let problem = format!("{number} may be a fraction or a thousand; {mend}");
            return by_key.ok_or_else(|| Fault::at_line(self.line(start_byte), problem));
        }
        let Some((_, number)) = like_usual else { return Ok(usual) };
        key_use.consult(KEY);
        if by_key.is_some_and(|mark| mark != usual) {
            let mend =
                "if that number is a fraction, add a 0 to its end; if not, save the file without thousands marks";
            key_use.override_usual(KEY, number, mend.into());
        }
        Ok(by_key.unwrap_or(usual))
    }
}

fn columns_of(
    header: &Header,
    first_row: &StringRecord,
    options: &LogOptions,
    key_use: &mut KeyUse,
) -> Result<Option<Columns>, String> {
    let mut search = Search { header, options, key_use };
    let Some(layout) = Layout::of(header) else { return search.columns() };
    let first_row: Vec<_> = first_row.iter().map(str::trim).collect();
    Ok(Some(Columns { vehicle: search.vehicle()?, ..layout.columns(header, &first_row)? }))
}

/// The refusal of a file in which no line names a time and a position. Its header is the line above its numbers.
fn no_header(text: &str) -> Fault {
    let lines: Vec<_> = text.lines().take(MAX_PREAMBLE_LINES).collect();
    for (at, line) in lines.iter().enumerate().filter(|(_, line)| starts_row(line)) {
        let Some(separator) = SEPARATORS.into_iter().find(|separator| holds_numbers(&separator.split(line))) else {
            continue;
        };
        let n_cells = separator.split(line).len();
        let above = (0..at).rev().map(|above| (above, Header::new(&separator.split(lines[above]))));
        let mut headers = above.filter(|(_, header)| header.named().count() >= MIN_COLUMNS);
        return match headers.find(|(_, header)| header.headings.len() >= n_cells) {
            Some((above, header)) => Fault::at_line(
                above as u64 + 1,
                format!("this is neither a known layout nor a plain table; {}", how_to_name_columns(&header)),
            ),
            None => Fault::at_line(
                at as u64 + 1,
                "the table has no header; add a line above this one that names every column and its unit, such as \
                 `time [s]`, `east [m]`, `north [m]` and `up [m]`. A TUM trajectory's is \
                 `timestamp tx ty tz qx qy qz qw`",
            ),
        };
    }
    Fault::in_file("it holds no table of times and positions; use a log in one of the layouts of the manual")
}

fn holds_numbers(record: &StringRecord) -> bool {
    let is_number = |cell: &&str| {
        let marks = [DecimalMark::Point, DecimalMark::Comma];
        marks.iter().any(|mark| mark.parse(cell.trim()).is_some_and(f64::is_finite))
    };
    // The time may be a date, which leaves two numbers.
    record.len() >= MIN_COLUMNS && record.iter().filter(is_number).count() >= 2 && !is_prose(record)
}

/// Whether most of a line's cells are words, as in a title with a few numbers in it.
fn is_prose(record: &StringRecord) -> bool {
    let is_word = |cell: &&str| !cell.trim().is_empty() && !cell.contains(|c: char| c.is_ascii_digit());
    2 * record.iter().filter(is_word).count() > record.len()
}

fn starts_row(line: &str) -> bool {
    line.contains(char::is_alphanumeric) && !is_comment(line.trim_start())
}

fn is_comment(start: &str) -> bool {
    // A spreadsheet's errors, such as #DIV/0!, start like comments.
    start.strip_prefix(['#', '%']).is_some_and(|rest| !rest.ends_with(['!', '?']) && rest != "N/A")
}

pub(super) fn cell(record: &StringRecord, at: usize) -> &str {
    record.get(at).unwrap_or_default().trim()
}

pub(super) fn start_byte(record: &StringRecord) -> usize {
    record.position().map_or(0, |position| position.byte() as usize)
}
