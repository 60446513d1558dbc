//! A table as plain text for a terminal.

use mmfq_study::sweep::Rank;
use textwrap::core::display_width;

use crate::table::{Entry, Table};

const CAPTION_LETTERS: usize = 110;

/// The table under its caption. Its columns start at the left, since a row may end in a long list.
pub(crate) fn table(table: &Table) -> String {
    let shown = |entry: &Entry| format!("{}{}", entry.value, if entry.rank == Some(Rank::Tied) { " †" } else { "" });
    let headings = table.columns.iter().map(|column| column.heading.clone());
    let mut lines: Vec<Vec<_>> = vec![[table.corner.to_owned()].into_iter().chain(headings).collect()];
    for (label, entries) in &table.rows {
        lines.push([label.clone()].into_iter().chain(entries.iter().map(shown)).collect());
    }
    let width = |column: usize| lines.iter().map(|line| display_width(&line[column])).max().unwrap_or(0);
    let widths: Vec<_> = (0..=table.columns.len()).map(width).collect();
    let mut text = textwrap::fill(&table.caption, CAPTION_LETTERS) + "\n\n";
    for line in &lines {
        let padded = |(field, width): (&String, &usize)| field.clone() + &" ".repeat(width + 2 - display_width(field));
        text += line.iter().zip(&widths).map(padded).collect::<String>().trim_end();
        text += "\n";
    }
    text
}
