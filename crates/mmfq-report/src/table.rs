//! A table before it is given a format, and how it is cut into blocks that fit a page.

use std::ops::Range;

use mmfq_study::sweep::Rank;
use textwrap::core::display_width;

/// The letters that fit across a page in 8-point type, and across A4 in the report's own.
const PAGE_LETTERS: usize = 90;
/// The gap between two columns, in letters.
const GAP_LETTERS: usize = 3;
/// Longer text is wrapped.
const MAX_LETTERS: usize = 30;
const MIN_LETTERS: usize = 11;

pub(crate) const NO_VALUE: &str = "–";

pub(crate) struct Table {
    /// Names its files.
    pub name: String,
    pub caption: String,
    /// What each row stands for.
    pub corner: &'static str,
    pub columns: Vec<Column>,
    pub rows: Vec<(String, Vec<Entry>)>,
}

#[derive(Clone)]
pub(crate) struct Column {
    /// What it shares with its neighbours, such as the value of another varied key; often empty.
    pub group: String,
    pub heading: String,
}

#[derive(Default)]
pub(crate) struct Entry {
    /// The mean and its interval, or why there is none.
    pub value: String,
    pub rank: Option<Rank>,
    /// The interquartile mean and the standard deviation.
    pub detail: Option<String>,
    /// Seeds that are not in the value, or only as bounds.
    pub warning: Option<String>,
    pub published: Option<String>,
}

impl Column {
    pub fn headed(heading: impl Into<String>) -> Self {
        Self { group: String::new(), heading: heading.into() }
    }
}

impl Entry {
    pub fn of(value: impl Into<String>) -> Self {
        Self { value: value.into(), ..Self::default() }
    }

    /// What must stand beside its value in every format.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.published.iter().map(|value| format!("published {value}")).chain(self.warning.clone())
    }
}

impl Table {
    /// The width of the rows' labels, in letters.
    pub fn label_letters(&self) -> usize {
        self.rows.iter().map(|(label, _)| display_width(label)).fold(self.corner.len(), usize::max).min(MAX_LETTERS)
    }

    /// A column's width in letters, which breaks no value and no word of its heading unless they are very long.
    pub fn letters(&self, column: usize) -> usize {
        let values = self.rows.iter().map(|(_, entries)| entries[column].value.as_str());
        let unbroken = values.chain(self.columns[column].heading.split(' '));
        unbroken.map(display_width).fold(MIN_LETTERS, usize::max).min(MAX_LETTERS)
    }

    /// The columns of each block, which stand one under another. A group starts a new block, and one that is too wide
    /// is cut into blocks of nearly equal length.
    pub fn blocks(&self) -> Vec<Range<usize>> {
        let room = PAGE_LETTERS - self.label_letters();
        let mut blocks = Vec::new();
        let mut start = 0;
        for group in self.columns.chunk_by(|left, right| left.group == right.group) {
            let widths: Vec<_> =
                (start..start + group.len()).map(|column| self.letters(column) + GAP_LETTERS).collect();
            let fits = |&length: &usize| widths.chunks(length).all(|block| block.iter().sum::<usize>() <= room);
            let most = (1..=room / (MIN_LETTERS + GAP_LETTERS)).rev().find(fits).unwrap_or(1);
            let even = Some(group.len().div_ceil(group.len().div_ceil(most))).filter(fits).unwrap_or(most);
            for block in widths.chunks(even) {
                blocks.push(start..start + block.len());
                start += block.len();
            }
        }
        blocks
    }
}
