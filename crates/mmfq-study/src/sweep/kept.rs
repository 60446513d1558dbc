//! The run folders that `keep_policies` leaves in a sweep's folder, one for each cell that learns.

use std::path::Path;

use super::ending::CellScores;
use crate::error::Error;
use crate::run::{Run, files};
use crate::settings::Settings;

/// The folder, within a pre-trained cell's, of the run that the cell was adapted from.
pub(super) const PRETRAINING: &str = "pretraining";

/// What has become of a cell's run folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeptStatus {
    /// It holds the policy that the cell scored.
    AsScored,
    /// It has been resumed with more episodes since, and is left alone.
    Extended,
    /// It or some of its files are gone, so the cell runs again.
    Missing,
}

impl KeptStatus {
    /// Its name in `kept-policies.csv`.
    pub fn name(self) -> &'static str {
        match self {
            Self::AsScored => "as-scored",
            Self::Extended => "extended",
            Self::Missing => "missing",
        }
    }
}

/// A cell's run folder. Paths start from the sweep's folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeptRun {
    /// The run folder.
    pub folder: String,
    /// The folder of the run that it was adapted from, if that is there.
    pub pretraining: Option<String>,
    /// Whether it still holds what the cell scored.
    pub status: KeptStatus,
}

impl KeptRun {
    /// Looks at the run folder of the cell with an id. Gives nothing for a cell that learned nothing.
    pub fn of(sweep_folder: &Path, id: &str, cell: &CellScores) -> Option<Self> {
        let learning = cell.learning.as_ref()?;
        let episodes = learning.slots().checked_div(learning.episode_slots)?;
        let folder = folder_of(id);
        let path = sweep_folder.join(&folder);
        let status = match files::planned_episodes(&path) {
            Some(planned) if planned != episodes => KeptStatus::Extended,
            Some(_) if files::are_all_in(&path) => KeptStatus::AsScored,
            _ => KeptStatus::Missing,
        };
        let pretraining = Run::is_in(&path.join(PRETRAINING)).then(|| format!("{folder}/{PRETRAINING}"));
        Some(Self { folder, pretraining, status })
    }
}

/// The run folder of the cell with an id, as seen from the sweep's folder.
pub(super) fn folder_of(id: &str) -> String {
    format!("runs/{id}")
}

/// Writes a run that a cell has learned, unless the user has given the folder's run more episodes since.
///
/// It takes no lock: each file is replaced in one step, and two shards that play one cell write the same bytes.
pub(super) fn write(folder: &Path, run: &Run, settings: &Settings) -> Result<(), Error> {
    let is_extended = |held: Run| held.history.len() != run.history.len() || held.unfinished().is_some();
    if Run::open(folder).is_ok_and(is_extended) {
        return Ok(());
    }
    crate::store::create_folder(folder)?;
    files::write(folder, run, settings, None)
}
