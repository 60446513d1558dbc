//! Numbers as spreadsheets of any country write them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What separates a number's whole part from its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DecimalMark {
    /// 1.5
    Point,
    /// 1,5
    Comma,
}

/// Marks between thousands that are never decimal marks.
const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// What one cell says about the file's decimal mark.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Evidence {
    Nothing,
    /// Such as `1,234`, which may be a fraction or a thousand.
    Either(DecimalMark),
    Sure(DecimalMark),
}

pub(super) fn evidence(cell: &str) -> Evidence {
    let Some(last) = cell.rfind(['.', ',']).filter(|_| !cell.contains([':', '/'])) else { return Evidence::Nothing };
    let (mark, other) = if cell.as_bytes()[last] == b'.' {
        (DecimalMark::Point, DecimalMark::Comma)
    } else {
        (DecimalMark::Comma, DecimalMark::Point)
    };
    let whole = cell[..last].trim_start_matches(['-', '+', '−']);
    if whole.contains(mark.char()) {
        // Twice in one cell: thousands, unless this is a date.
        if cell.len() - last == 4 { Evidence::Sure(other) } else { Evidence::Nothing }
    } else if cell.len() - last == 4 && (1..=3).contains(&whole.len()) && !whole.starts_with('0') {
        Evidence::Either(mark)
    } else {
        Evidence::Sure(mark)
    }
}

impl DecimalMark {
    fn char(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }

    /// A cell's number. A cell that stands for no value gives NaN, and one that is no number gives nothing.
    pub(super) fn parse(self, cell: &str) -> Option<f64> {
        if (self == Self::Point || !cell.contains('.'))
            && let Ok(number) = cell.parse()
        {
            return Some(number);
        }
        if ["", "-", "na", "n/a", "#n/a", "null", "none"].iter().any(|blank| cell.eq_ignore_ascii_case(blank)) {
            return Some(f64::NAN);
        }
        let (whole, fraction) = cell.split_once(self.char()).unwrap_or((cell, ""));
        let mut groups = whole.split(|c: char| ['.', ','].contains(&c) || SPACERS.contains(&c));
        let mut plain = groups.next()?.replace('−', "-");
        for group in groups {
            plain += Some(group).filter(|group| group.len() == 3)?;
        }
        if cell.contains(self.char()) {
            plain = plain + "." + fraction;
        }
        plain.parse().ok()
    }
}
