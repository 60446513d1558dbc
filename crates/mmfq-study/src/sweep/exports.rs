//! The names that a report takes in a sweep's folder, and clearing them away.

use std::path::Path;

use super::layout::Layout;
use super::measure::Measure;
use crate::{Error, store};

/// What a report puts into a sweep's folder.
pub const FILES: [&str; 7] =
    ["report.html", "report.md", "results.csv", "summary.csv", "curves.csv", "figures", "tables"];

/// Removes the report of a layout from its folder. Files that the user has put beside its tables and figures stay.
pub(super) fn remove_report(folder: &Path, layout: &Layout) -> Result<(), Error> {
    let [files @ .., figures, tables] = FILES.map(|name| folder.join(name));
    files.iter().try_for_each(|file| store::remove(file))?;
    [figures, tables].iter().try_for_each(|exports| remove_exports(exports, layout, &[]))
}

/// Removes the files in `exports` that a report of `layout` may have written, but for those to keep.
///
/// # Errors
///
/// If one cannot be removed.
pub fn remove_exports(exports: &Path, layout: &Layout, keep: &[String]) -> Result<(), Error> {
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
