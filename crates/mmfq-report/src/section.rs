//! The parts of a report, before they are given a format.

use mmfq_study::sweep::{Experiment, Judgement};

use crate::{figures, table};

/// One experiment's part of the report.
pub(crate) struct Section<'a> {
    pub experiment: &'a Experiment,
    pub tables: Vec<table::Table>,
    pub figures: Vec<figures::Drawn>,
}

pub(crate) fn section_title(judgement: &Judgement) -> &str {
    if judgement.claim.section.is_empty() { "Claims" } else { &judgement.claim.section }
}
