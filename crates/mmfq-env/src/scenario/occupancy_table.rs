//! Reads a table of slots × channels, as a spreadsheet or a data frame saves it.
//!
//! Titles and a header may stand above the rows, and a column may number or time them. All other cells say whether a
//! channel is in use.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::occupancy_columns::Columns;
use super::occupancy_rows::{MEND, count_rows_above_data, flag, line_of, rows, without_comments};

const MAX_FILE_BYTES: u64 = 256 << 20;
/// The header and the first rows must lie within this many rows of the top.
const N_TOP_ROWS: usize = 200;
/// Where two split a table alike, the earlier wins, since a comma may also be a decimal mark.
const SEPARATORS: [u8; 5] = *b"\t;|, ";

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
        let text = without_comments(&encoding_rs::UTF_8.decode(bytes).0);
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
        let mut columns = Columns::of(header, &top[n_above..]);
        columns.sort_by_headings(&top[..n_above]);

        let mut cells = Vec::new();
        let mut last_label = String::new();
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
