//! The files of a sweep's folder, each with a checksum: its layout, and one for each cell.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::cell::Cell;
use super::ending::CellEnding;
use super::layout::{Experiment, Layout, is_file_name};
use crate::Error;
use crate::run::sha256;
use crate::store::{self, Worth, replace};

/// Format 1 had no checksum.
const FORMAT_VERSION: u64 = 2;
pub(super) const LAYOUT: &str = "sweep.json";

#[derive(Serialize, Deserialize)]
struct SavedCell {
    settings: String,
    #[serde(rename = "outcome")]
    ending: CellEnding,
}

/// The checksum is of the values, so that an editor's other spacing changes nothing.
fn checksum(content: &Map<String, Value>) -> Value {
    sha256(&serde_json::to_vec(content).expect("JSON can be written as JSON")).into()
}

pub(super) fn to_file(content: &impl Serialize) -> Vec<u8> {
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
pub fn load_cell(folder: &Path, id: &str) -> Result<Option<CellEnding>, Error> {
    let path = cell_path(folder, id);
    if !path.exists() {
        return Ok(None);
    }
    let SavedCell { settings, ending } = read(&path)?;
    if Cell::id_of(&settings) != id {
        return Err(damaged(&path, "it holds another cell's settings"));
    }
    Ok(Some(ending))
}

/// How each of some cells ended, by its id; nothing for one that has not run.
pub(super) fn load_cells<'a>(
    folder: &Path,
    ids: impl Iterator<Item = &'a String>,
) -> Result<HashMap<String, Option<CellEnding>>, Error> {
    ids.map(|id| Ok((id.clone(), load_cell(folder, id)?))).collect()
}

pub(super) fn save_cell(folder: &Path, cell: &Cell, ending: &CellEnding) -> Result<(), Error> {
    let saved = SavedCell { settings: cell.settings.clone(), ending: ending.clone() };
    replace(&cell_path(folder, &cell.id), to_file(&saved), Worth::Original)
}

/// Earlier releases recorded no factors, only the cases, with the value of any key that rose from each to the next.
fn add_factors_if_missing(experiment: &mut Value) {
    let key = experiment["varied_key"].as_str();
    let level = |case: &Value| {
        let values = Vec::from_iter(key.map(|key| (key, case["x"].to_string())));
        json!({ "label": case["label"], "values": values })
    };
    let levels: Vec<_> = experiment["cases"].as_array().into_iter().flatten().map(level).collect();
    let factors = json!([{ "key": key, "levels": levels }]);
    if let Some(fields) = experiment.as_object_mut() {
        fields.entry("factors").or_insert(factors);
    }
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
        let mut content: Value = read(&path)?;
        content["experiments"].as_array_mut().into_iter().flatten().for_each(add_factors_if_missing);
        let layout: Self = serde_json::from_value(content).map_err(|error| damaged(&path, error))?;
        let is_whole = layout.experiments.iter().all(|experiment| {
            let is_full = |cells: &[Vec<String>]| {
                cells.len() == experiment.policies.len() && cells.iter().all(|ids| ids.len() == experiment.seeds.len())
            };
            let Experiment { policies, cases, seeds, .. } = experiment;
            let n_combinations =
                experiment.factors.iter().fold(1, |count, factor| factor.levels.len().saturating_mul(count));
            let ends = experiment.gap.iter().map(|gap| gap.ends).chain(experiment.leaderboard);
            is_file_name(&experiment.name)
                && n_combinations == cases.len()
                && experiment.reference < policies.len()
                && experiment.tuning.iter().all(|tuning| tuning.fits(policies.len(), cases.len(), seeds.len()))
                && ends.flatten().all(|policy| policy < policies.len())
                && !experiment.cases.is_empty()
                && experiment.cases.iter().all(|case| is_full(&case.cells))
        });
        if is_whole { Ok(layout) } else { Err(damaged(&path, "it has been edited")) }
    }
}
