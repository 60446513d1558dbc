//! The names that a report takes in a sweep's folder, and clearing them away.

use std::path::Path;

use super::layout::{Experiment, Layout};
use super::measure::Measure;
use crate::{Error, store};

/// What every report puts into a sweep's folder.
pub const FILES: [&str; 7] =
    ["report.html", "report.md", "results.csv", "summary.csv", "curves.csv", "figures", "tables"];

/// The file that says which run folder is which cell's. A report has it only if its sweep keeps policies.
pub const KEPT_POLICIES: &str = "kept-policies.csv";

/// The held-out curves, the best responses' curves, and the trials. A report has each only if its sweep does.
pub const HELD_OUT: &str = "held-out.csv";
/// See [`HELD_OUT`].
pub const BEST_RESPONSE: &str = "best-response.csv";
/// See [`HELD_OUT`].
pub const TUNING: &str = "tuning.csv";

/// The files that the report of a layout has beyond [`FILES`].
pub fn optional_files(layout: &Layout) -> impl Iterator<Item = &'static str> {
    let any = |has: fn(&Experiment) -> bool| layout.experiments.iter().any(has);
    let files = [
        (KEPT_POLICIES, layout.keeps_policies()),
        (HELD_OUT, any(|experiment| experiment.has_held_out_curves)),
        (BEST_RESPONSE, any(|experiment| experiment.has_best_responses)),
        (TUNING, any(|experiment| experiment.tuning.is_some())),
    ];
    files.into_iter().filter_map(|(name, is_there)| is_there.then_some(name))
}

/// All that the report of a layout puts into its folder.
pub(super) fn names(layout: &Layout) -> impl Iterator<Item = &'static str> {
    FILES.into_iter().chain(optional_files(layout))
}

/// Removes the report of a layout from its folder. Files that the user has put beside its tables and figures stay.
pub(super) fn remove_report(folder: &Path, layout: &Layout) -> Result<(), Error> {
    let [files @ .., figures, tables] = FILES.map(|name| folder.join(name));
    files.iter().try_for_each(|file| store::remove(file))?;
    optional_files(layout).try_for_each(|name| store::remove(&folder.join(name)))?;
    [figures, tables].iter().try_for_each(|exports| remove_exports(exports, layout, &[]))
}

/// Removes the files in `exports` that a report of `layout` may have written, but for those to keep.
///
/// # Errors
///
/// If one cannot be removed.
pub fn remove_exports(exports: &Path, layout: &Layout, keep: &[String]) -> Result<(), Error> {
    let is_subject = |subject: &str| {
        let is_numbered = |kind: &str| subject.strip_prefix(kind).is_some_and(|case| case.parse::<usize>().is_ok());
        Measure::named(subject).is_some()
            || ["curves-", "held-out-", "best-response-", "tuning-"].into_iter().any(is_numbered)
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
