//! The names that a report takes in a sweep's folder, and clearing them away.

use std::path::Path;

use super::layout::Layout;
use super::measure::Measure;
use crate::{Error, store};

/// What every report puts into a sweep's folder.
pub const FILES: [&str; 7] =
    ["report.html", "report.md", "results.csv", "summary.csv", "curves.csv", "figures", "tables"];

/// The file that says which run folder is which cell's. A report has it only if its sweep keeps policies.
pub const KEPT_POLICIES: &str = "kept-policies.csv";

/// All that the report of a layout puts into its folder.
pub(super) fn names(layout: &Layout) -> impl Iterator<Item = &'static str> {
    FILES.into_iter().chain(layout.keeps_policies().then_some(KEPT_POLICIES))
}

/// Removes the report of a layout from its folder. Files that the user has put beside its tables and figures stay.
pub(super) fn remove_report(folder: &Path, layout: &Layout) -> Result<(), Error> {
    let [files @ .., figures, tables] = FILES.map(|name| folder.join(name));
    files.iter().try_for_each(|file| store::remove(file))?;
    if layout.keeps_policies() {
        store::remove(&folder.join(KEPT_POLICIES))?;
    }
    [figures, tables].iter().try_for_each(|exports| remove_exports(exports, layout, &[]))
}

/// Removes the files in `exports` that a report of `layout` may have written, but for those to keep.
///
/// # Errors
///
/// If one cannot be removed.
pub fn remove_exports(exports: &Path, layout: &Layout, keep: &[String]) -> Result<(), Error> {
    let is_subject = |subject: &str| {
        Measure::named(subject).is_some()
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
