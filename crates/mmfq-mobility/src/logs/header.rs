//! A table's header, as names and units.

use super::error::quoted;
use super::units::is_unit;

/// A message lists no more headings than this.
const MAX_LISTED: usize = 24;

/// One cell of the header, such as `OSD.height [m]` or `z_cm`.
#[derive(Clone)]
pub(super) struct Heading {
    pub text: String,
    /// The letters and digits of all but the unit, in lower case: `osdheight`.
    pub name: String,
    /// In lower case, or empty.
    pub unit: String,
}

impl Heading {
    fn new(text: &str) -> Self {
        let lower = text.to_lowercase();
        // What stands in the brackets of `position[0]` or `Position(x)` is part of the name.
        let is_component = |word: &str| word.parse::<u8>().is_ok() || ["x", "y", "z"].contains(&word);
        let bracketed = lower
            .split_once(['[', '('])
            .map(|(name, unit)| (name, unit.trim_end_matches([']', ')', ' ']).trim()))
            .filter(|(_, unit)| !is_component(unit));
        let suffixed = lower.rsplit_once(['_', ' ', '/', '-']).filter(|(_, unit)| is_unit(unit));
        let (name, unit) = bracketed.or(suffixed).unwrap_or((&lower, ""));
        Self { text: text.to_owned(), name: name.replace(|c: char| !c.is_alphanumeric(), ""), unit: unit.to_owned() }
    }
}

/// Headings are found whatever their letter case, punctuation and unit.
pub(super) struct Header {
    pub headings: Vec<Heading>,
}

impl Header {
    pub fn new<'a>(cells: impl IntoIterator<Item = &'a str>) -> Self {
        Self { headings: cells.into_iter().map(|cell| Heading::new(cell.trim())).collect() }
    }

    pub fn has(&self, wanted: &str) -> bool {
        let wanted = Heading::new(wanted);
        !wanted.name.is_empty() && self.headings.iter().any(|heading| heading.name == wanted.name)
    }

    /// [`Self::has`], with the same unit if `mark` has one: `time(millisecond)` is a mark where `time` is not.
    pub fn has_mark(&self, mark: &str) -> bool {
        let mark = Heading::new(mark);
        let has_unit = |heading: &Heading| mark.unit.is_empty() || heading.unit == mark.unit;
        self.headings.iter().any(|heading| heading.name == mark.name && has_unit(heading))
    }

    /// The column with a heading. Among several of one name the unit decides, as for `datetime(utc)`.
    pub fn find(&self, wanted: &str) -> Result<Option<usize>, String> {
        if !self.has(wanted) {
            return Ok(None);
        }
        let wanted = Heading::new(wanted);
        let columns = 0..self.headings.len();
        let named: Vec<_> = columns.filter(|&at| self.headings[at].name == wanted.name).collect();
        let exact: Vec<_> = named.iter().filter(|&&at| self.headings[at].unit == wanted.unit).collect();
        match (&named[..], &exact[..]) {
            (&[only], _) | (_, &[&only]) => Ok(Some(only)),
            _ => Err(format!(
                "{} and {} could be the same thing; delete the column that is not meant",
                self.quote(named[0]),
                self.quote(named[1])
            )),
        }
    }

    /// The column with the first of some headings that any has.
    pub fn find_first(&self, wanted: &[&str]) -> Result<Option<usize>, String> {
        wanted.iter().find(|wanted| self.has(wanted)).map_or(Ok(None), |wanted| self.find(wanted))
    }

    pub fn quote(&self, at: usize) -> String {
        quoted(&self.headings[at].text)
    }

    /// The columns that have a heading.
    pub fn named(&self) -> impl Iterator<Item = (usize, &Heading)> {
        self.headings.iter().enumerate().filter(|(_, heading)| !heading.name.is_empty())
    }

    /// The headings, as a list for a message.
    pub fn list(&self) -> String {
        let mut listed: Vec<_> = self.named().take(MAX_LISTED).map(|(at, _)| self.quote(at)).collect();
        if self.named().count() > MAX_LISTED {
            listed.push("…".into());
        }
        listed.join(", ")
    }
}
