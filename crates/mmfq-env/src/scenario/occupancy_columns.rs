//! The columns of an occupancy table: which label the rows, and which channel each of the others is.

use csv::StringRecord;

use super::occupancy_rows::{MEND, filled, flag, is_label, number};

/// What each column of a table holds.
pub(super) struct Columns {
    /// Those that number or time the rows.
    labels: Vec<usize>,
    /// Those of the channels, from the lowest channel up.
    pub channels: Vec<usize>,
}

impl Columns {
    pub fn of(header: Option<&StringRecord>, first_rows: &[StringRecord]) -> Self {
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
        let (labels, channels) = used.iter().partition(|&&column| holds_labels(column));
        Self { labels, channels }
    }

    /// Orders the channels by the last of the rows `above` whose headings differ in nothing but a number.
    pub fn sort_by_headings(&mut self, above: &[StringRecord]) {
        let numbers_in = |row: &StringRecord| {
            // R writes no heading over the labels of the rows, so that its header starts one column early.
            let shift = usize::from(self.labels == [0] && row.len() == self.channels.len());
            let headings = self.channels.iter().map(|column| Heading::of(row.get(column - shift)?));
            let headings = headings.collect::<Option<Vec<_>>>()?;
            let are_alike = headings.windows(2).all(|two| two[0].form == two[1].form && two[0].number != two[1].number);
            are_alike.then(|| headings.iter().map(|heading| heading.number).collect::<Vec<_>>())
        };
        let Some(numbers) = above.iter().rev().find_map(numbers_in) else { return };
        let mut numbered: Vec<_> = numbers.into_iter().zip(self.channels.iter().copied()).collect();
        numbered.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.channels = numbered.into_iter().map(|(_, column)| column).collect();
    }

    /// Rows that were sorted by another column no longer follow each other in time.
    pub fn check_order(&self, row: &StringRecord, last_label: &mut String) -> Result<(), String> {
        let Some(label) = self.labels.first().and_then(|&column| row.get(column)).map(str::trim) else { return Ok(()) };
        // Dates that start with the year, and are written alike, sort as text.
        let is_date =
            matches!(label.as_bytes(), [b'1' | b'2', _, _, _, b'-' | b'/', ..]) && label.len() == last_label.len();
        let falls = number(label)
            .zip(number(last_label))
            .map_or(is_date && label < last_label.as_str(), |(now, last)| now < last);
        if falls {
            return Err(format!("its slot or time, {label}, comes before the {last_label} above it; sort the rows"));
        }
        label.clone_into(last_label);
        Ok(())
    }

    pub fn read(&self, row: &StringRecord, cells: &mut Vec<u8>) -> Result<(), String> {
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

/// A heading such as `ch 7` or `2.412 GHz`.
struct Heading<'a> {
    number: f64,
    /// The words before and after the number, and whether it has a comma, which may mark thousands or decimals.
    form: (&'a str, &'a str, bool),
}

impl<'a> Heading<'a> {
    fn of(heading: &'a str) -> Option<Self> {
        let heading = heading.trim();
        let first_digit = heading.find(|letter: char| letter.is_ascii_digit())?;
        // The hyphen of `ch-7` is no sign.
        let before_sign =
            heading[..first_digit].strip_suffix(['-', '+']).filter(|rest| rest.is_empty() || rest.ends_with(' '));
        let start = before_sign.map_or(first_digit, str::len);
        let end = heading.rfind(|letter: char| letter.is_ascii_digit())? + 1;
        let digits = &heading[start..end];
        Some(Self { number: number(digits)?, form: (&heading[..start], &heading[end..], digits.contains(',')) })
    }
}
