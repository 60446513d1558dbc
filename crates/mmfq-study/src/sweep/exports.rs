//! The names that a report takes in a sweep's folder, and clearing them away.

use std::path::Path;

use super::layout::{Experiment, Layout};
use crate::{Error, store};

/// The files that every report puts into a sweep's folder.
pub const FILES: [&str; 5] = ["report.html", "report.md", "results.csv", "summary.csv", "curves.csv"];

/// The folders in which each file's name starts with its experiment's. They may hold files of the user's too.
pub const FOLDERS: [&str; 4] = ["figures", "tables", "curves", "marl-eval"];

/// How every PDF of a report ends, in a comment. It tells ours from one that the user made of the same figure.
pub const PDF_MARK: &[u8] = b"\n% mmfq\n";

/// The file that says which run folder is which cell's. A report has it only if its sweep keeps policies.
pub const KEPT_POLICIES: &str = "kept-policies.csv";

/// The held-out curves, the best responses' curves, and the trials. A report has each only if its sweep does.
pub const HELD_OUT: &str = "held-out.csv";
/// See [`HELD_OUT`].
pub const BEST_RESPONSE: &str = "best-response.csv";
/// See [`HELD_OUT`].
pub const TUNING: &str = "tuning.csv";
/// The file of a sweep that has a leaderboard.
pub const LEADERBOARD: &str = "leaderboard.csv";

/// The files that the report of a layout has beyond [`FILES`].
pub fn optional_files(layout: &Layout) -> impl Iterator<Item = &'static str> {
    let any = |has: fn(&Experiment) -> bool| layout.experiments.iter().any(has);
    let files = [
        (KEPT_POLICIES, layout.keeps_policies()),
        (HELD_OUT, any(|experiment| experiment.has_held_out_curves)),
        (BEST_RESPONSE, any(|experiment| experiment.has_best_responses)),
        (TUNING, any(|experiment| experiment.tuning.is_some())),
        (LEADERBOARD, any(|experiment| experiment.leaderboard.is_some())),
    ];
    files.into_iter().filter_map(|(name, is_there)| is_there.then_some(name))
}

/// All that the report of a layout puts into its folder.
pub(super) fn names(layout: &Layout) -> impl Iterator<Item = &'static str> {
    FILES.into_iter().chain(FOLDERS).chain(optional_files(layout))
}

/// Removes the report of a layout from its folder. Files that the user has put beside its tables and figures stay.
pub(super) fn remove_report(folder: &Path, layout: &Layout) -> Result<(), Error> {
    FILES.into_iter().chain(optional_files(layout)).try_for_each(|name| store::remove(&folder.join(name)))?;
    remove_exports(folder, layout, &|_| false)
}

/// Removes the files in the [`FOLDERS`] that a report of `layout` may have written, but for those to keep, which are
/// named from the sweep's `folder` with a forward slash.
///
/// # Errors
///
/// If one cannot be removed.
pub fn remove_exports(folder: &Path, layout: &Layout, is_kept: &dyn Fn(&str) -> bool) -> Result<(), Error> {
    for inner in FOLDERS {
        for entry in std::fs::read_dir(folder.join(inner)).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if is_an_export(layout, inner, &name)
                && !is_kept(&format!("{inner}/{name}"))
                && !is_users_pdf(&entry.path())
            {
                store::remove(&entry.path())?;
            }
        }
    }
    Ok(())
}

/// Whether a name in one of the [`FOLDERS`] is an experiment's, then any subjects, and then the folder's extension.
fn is_an_export(layout: &Layout, folder: &str, name: &str) -> bool {
    let [name, subjects @ .., extension] = &name.split('.').collect::<Vec<_>>()[..] else { return false };
    let Some(experiment) = layout.experiments.iter().find(|experiment| experiment.name == *name) else { return false };
    let numbered = [
        ("curves-", experiment.curves),
        ("held-out-", experiment.has_held_out_curves),
        ("best-response-", experiment.has_best_responses),
        ("tuning-", experiment.tuning.is_some()),
        ("sheet-", true),
    ];
    let is_subject = |subject: &&str| {
        let is_numbered = |kind: &str| subject.strip_prefix(kind).is_some_and(|number| number.parse::<usize>().is_ok());
        experiment.measures.iter().any(|measure| measure.name() == *subject)
            || *subject == "paired"
            || (*subject == "leaderboard" && experiment.leaderboard.is_some())
            || numbered.into_iter().any(|(kind, is_there)| is_there && is_numbered(kind))
    };
    let fits_folder = match (folder, *extension) {
        ("figures", "svg" | "pdf") => !subjects.is_empty(),
        ("tables", "tex" | "md") => true,
        ("curves", "csv") | ("marl-eval", "json") => subjects.is_empty(),
        _ => false,
    };
    fits_folder && subjects.iter().all(is_subject)
}

/// Whether a path holds a PDF that no report wrote.
pub fn is_users_pdf(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "pdf")
        && std::fs::read(path).is_ok_and(|bytes| !bytes.ends_with(PDF_MARK))
}
