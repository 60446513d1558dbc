//! A sweep's folder: its layout, and a file for each cell.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::cell::{Cell, Outcome};
use super::exports;
use super::layout::{Layout, is_file_name};
use super::plan::Plan;
use crate::Error;
use crate::run::sha256;
use crate::store::{self, Worth, create_folder, create_unless_there, replace};

/// Format 1 had no checksum.
const FORMAT_VERSION: u64 = 2;
const LAYOUT: &str = "sweep.json";

#[derive(Serialize, Deserialize)]
struct SavedCell {
    settings: String,
    outcome: Outcome,
}

/// The checksum is of the values, so that an editor's other spacing changes nothing.
fn checksum(content: &Map<String, Value>) -> Value {
    sha256(&serde_json::to_vec(content).expect("JSON can be written as JSON")).into()
}

fn to_file(content: &impl Serialize) -> Vec<u8> {
    let Ok(Value::Object(content)) = serde_json::to_value(content) else { unreachable!("results are plain structs") };
    let mut file =
        Map::from_iter([("format_version".into(), FORMAT_VERSION.into()), ("checksum".into(), checksum(&content))]);
    file.extend(content);
    Value::Object(file).to_string().into_bytes()
}

fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::folder(path, format!("is damaged ({cause}); delete it and run the sweep again"))
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let mut content: Map<_, _> = serde_json::from_slice(&store::read(path)?).map_err(|error| damaged(path, error))?;
    let version = content.shift_remove("format_version").and_then(|version| version.as_u64());
    match (version, content.shift_remove("checksum")) {
        (Some(version), _) if version > FORMAT_VERSION => {
            let newer = format!("has format version {version}, newer than the {FORMAT_VERSION} that this mmfq reads");
            return Err(Error::folder(path, format!("{newer}; upgrade mmfq")));
        }
        (Some(1), None) => {}
        (Some(FORMAT_VERSION), Some(recorded)) if recorded == checksum(&content) => {}
        _ => return Err(damaged(path, "its checksum does not match")),
    }
    serde_json::from_value(content.into()).map_err(|error| damaged(path, error))
}

fn cell_path(folder: &Path, id: &str) -> PathBuf {
    folder.join("cells").join(format!("{id}.json"))
}

/// How a cell ended, if it has run.
///
/// # Errors
///
/// If its file is damaged, another cell's, or too new.
pub fn load_cell(folder: &Path, id: &str) -> Result<Option<Outcome>, Error> {
    let path = cell_path(folder, id);
    let Some(SavedCell { settings, outcome }) = path.exists().then(|| read(&path)).transpose()? else {
        return Ok(None);
    };
    if Cell::id_of(&settings) == id {
        Ok(Some(outcome))
    } else {
        Err(damaged(&path, "it holds another cell's settings"))
    }
}

pub(super) fn save_cell(folder: &Path, cell: &Cell, outcome: &Outcome) -> Result<(), Error> {
    let saved = SavedCell { settings: cell.settings.clone(), outcome: outcome.clone() };
    replace(&cell_path(folder, &cell.id), to_file(&saved), Worth::Original)
}

impl Layout {
    /// Reads a sweep's folder.
    ///
    /// # Errors
    ///
    /// If it holds no sweep, or a damaged or newer one.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(LAYOUT);
        if !path.exists() {
            return Err(Error::folder(folder, format!("holds no {LAYOUT}; name a folder that `mmfq sweep` wrote")));
        }
        let layout: Self = read(&path)?;
        let is_whole = layout.experiments.iter().all(|experiment| {
            let is_full = |cells: &[Vec<String>]| {
                cells.len() == experiment.policies.len() && cells.iter().all(|ids| ids.len() == experiment.seeds.len())
            };
            is_file_name(&experiment.name)
                && !experiment.cases.is_empty()
                && experiment.cases.iter().all(|case| is_full(&case.cells))
        });
        if is_whole { Ok(layout) } else { Err(damaged(&path, "it has been edited")) }
    }

    /// Whether this layout, which `folder` holds, is that of the same sweep file as `new`, perhaps edited since.
    fn is_of_same_file(&self, new: &Self, folder: &Path) -> bool {
        let (Some(source), Some(new_source)) = (&self.source, &new.source) else { return self.title == new.title };
        // Once the file or the folder has moved, the path says nothing, so the sweep must be known by what it holds.
        let cells: HashSet<_> = self.cell_ids().collect();
        let has_moved =
            !folder.join(source).exists() && self.title == new.title && new.cell_ids().any(|id| cells.contains(id));
        source == new_source || has_moved || self.has_same_report_as(new)
    }

    fn has_same_report_as(&self, other: &Self) -> bool {
        *self == Self { source: self.source.clone(), ..other.clone() }
    }
}

impl Plan {
    /// Writes the layout into a sweep's folder, and clears away the report of any earlier version of the sweep. Its
    /// cells stay there, to be reused if they come back.
    ///
    /// # Errors
    ///
    /// If the folder holds another sweep, or other files under a report's names, or cannot be written.
    pub fn lay_out(&self, folder: &Path) -> Result<(), Error> {
        let path = folder.join(LAYOUT);
        // A report is only ever written after the layout, so the layout is looked for last: a shard that starts late
        // must not take the others' report for a stranger's.
        if let Some(name) = exports::FILES.iter().find(|name| folder.join(name).exists())
            && !path.exists()
        {
            return Err(Error::folder(
                folder,
                format!("holds a {name} that no sweep wrote; move it, or choose another folder"),
            ));
        }
        create_folder(&folder.join("cells"))?;
        let layout = Layout { source: self.file_seen_from(folder), ..self.layout.clone() };
        if !path.exists() {
            create_unless_there(&path, &to_file(&layout))?;
        }
        // Shards leave a layout alone that is theirs already, since other nodes may be reading it.
        let held = Layout::open(folder)?;
        if held == layout {
            return Ok(());
        }
        if !held.is_of_same_file(&layout, folder) {
            let other = held
                .source
                .as_ref()
                .map_or_else(|| format!("{:?}", held.title), |source| folder.join(source).display().to_string());
            let mend = "choose another folder, and copy `cells` into it to reuse those that the two share";
            return Err(Error::folder(
                folder,
                format!("holds another sweep, {other}, whose report would be lost; {mend}"),
            ));
        }
        if !held.has_same_report_as(&layout) {
            exports::remove_report(folder, &held)?;
        }
        replace(&path, to_file(&layout), Worth::Original)
    }

    /// Refuses to take a report of the folder for this plan's if another has been laid out there meanwhile.
    pub(super) fn check_still_laid_out(&self, folder: &Path) -> Result<(), Error> {
        if Layout::open(folder)?.has_same_report_as(&self.layout) {
            return Ok(());
        }
        Err(Error::folder(
            folder,
            "was taken over by another version of the sweep; its cells are saved, so run it again",
        ))
    }

    /// A relative path, so that the folder can be shared without telling where it lay.
    fn file_seen_from(&self, folder: &Path) -> Option<String> {
        let path = pathdiff::diff_paths(self.file.canonicalize().ok()?, folder.canonicalize().ok()?)?;
        Some(path.to_string_lossy().into_owned())
    }
}
