//! Reports on a sweep: verdicts, tables and figures, as HTML, Markdown, LaTeX, SVG and CSV.

mod claims;
mod figures;
mod html;
mod measure;
mod results;
mod table;
mod text;
mod tidy;

use std::path::{Path, PathBuf};

pub(crate) use claims::comparisons;
pub use claims::{Judgement, Verdict};
pub use measure::Measure;
use results::Results;

use crate::Error;
use crate::store::{Worth, create_folder, replace};

/// What a report puts into a sweep's folder.
pub(crate) const FILES: [&str; 7] =
    ["report.html", "report.md", "results.csv", "summary.csv", "curves.csv", "figures", "tables"];

/// A report that has been written.
#[derive(Clone, Debug)]
pub struct Report {
    /// The HTML page.
    pub page: PathBuf,
    /// Each claim's verdict.
    pub judgements: Vec<Judgement>,
    /// Ways in which the run differs from its file, and cells that are missing or failed.
    pub caveats: Vec<String>,
}

/// Writes the report of a sweep's folder into it. Cells that have not run yet are shown as missing.
///
/// # Errors
///
/// If the folder holds no sweep, a damaged cell, or cannot be written.
pub fn write(folder: impl AsRef<Path>) -> Result<Report, Error> {
    let folder = folder.as_ref();
    let results = Results::load(folder)?;
    let judgements =
        results.layout.claims.iter().map(|claim| claims::judge(&results, claim)).collect::<Result<Vec<_>, _>>()?;
    let sections: Vec<_> = (results.layout.experiments.iter())
        .map(|experiment| Section {
            experiment,
            tables: table::of(&results, experiment),
            figures: figures::of(&results, experiment),
        })
        .collect();
    let [page, markdown, by_seed, summary, curves, figures, tables] = FILES.map(|name| folder.join(name));
    let save = |path: &Path, text: &str| replace(path, text, Worth::Derived);
    create_folder(&figures).and_then(|()| create_folder(&tables))?;
    for section in &sections {
        for table in &section.tables {
            save(&tables.join(format!("{}.tex", table.name)), &text::latex(table))?;
            save(&tables.join(format!("{}.md", table.name)), &text::markdown(table))?;
        }
        section
            .figures
            .iter()
            .try_for_each(|figure| save(&figures.join(format!("{}.svg", figure.name)), &figure.svg))?;
    }
    save(&by_seed, &tidy::by_seed(&results))?;
    save(&summary, &tidy::summary(&results))?;
    save(&curves, &tidy::curves(&results))?;
    save(&markdown, &text::page(&results, &judgements, &sections))?;
    save(&page, &html::page(&results, &judgements, &sections))?;
    Ok(Report { page, judgements, caveats: results.caveats() })
}

/// One experiment's part of the report.
struct Section<'a> {
    experiment: &'a crate::sweep::Experiment,
    tables: Vec<table::Table>,
    figures: Vec<figures::Drawn>,
}

fn section_title(judgement: &Judgement) -> &str {
    if judgement.claim.section.is_empty() { "Claims" } else { &judgement.claim.section }
}
