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
use crate::store::{self, Worth, create_folder, replace};
use crate::sweep::Layout;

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
    let caveats = results.caveats();
    let sections: Vec<_> = (results.layout.experiments.iter())
        .map(|experiment| Section {
            experiment,
            tables: table::of(&results, experiment),
            figures: figures::of(&results, experiment, &caveats),
        })
        .collect();
    let [page, markdown, by_seed, summary, curves, figures, tables] = FILES.map(|name| folder.join(name));
    let save = |path: &Path, text: &str| replace(path, text, Worth::Derived);
    create_folder(&figures).and_then(|()| create_folder(&tables))?;
    // Which figures can be drawn depends on the cells that are there.
    let drawn = sections.iter().flat_map(|section| &section.figures).map(|figure| format!("{}.svg", figure.name));
    let drawn: Vec<_> = drawn.collect();
    remove_exports(&figures, &results.layout, &drawn)?;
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
    Ok(Report { page, judgements, caveats })
}

/// Removes the report of a layout from its folder. Files that the user has put beside its tables and figures stay.
pub(crate) fn remove(folder: &Path, layout: &Layout) -> Result<(), Error> {
    let [files @ .., figures, tables] = FILES.map(|name| folder.join(name));
    files.iter().try_for_each(|file| store::remove(file))?;
    [figures, tables].iter().try_for_each(|exports| remove_exports(exports, layout, &[]))
}

/// Removes the files in `exports` that a report of `layout` may have written, but for those to keep.
fn remove_exports(exports: &Path, layout: &Layout, keep: &[String]) -> Result<(), Error> {
    let subjects: Vec<_> = Measure::ALL.map(Measure::key).into();
    let is_subject = |subject: &str| {
        subjects.iter().any(|known| known == subject)
            || subject.strip_prefix("curves-").is_some_and(|case| case.parse::<usize>().is_ok())
    };
    let is_experiment = |name: &str| layout.experiments.iter().any(|experiment| experiment.name == name);
    for entry in std::fs::read_dir(exports).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_ours = match name.split('.').collect::<Vec<_>>()[..] {
            [experiment, "tex" | "md"] => is_experiment(experiment),
            [experiment, subject, "tex" | "md" | "svg"] => is_experiment(experiment) && is_subject(subject),
            _ => false,
        };
        if is_ours && !keep.contains(&name) {
            store::remove(&entry.path())?;
        }
    }
    Ok(())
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
