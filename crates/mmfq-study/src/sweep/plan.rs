//! A sweep file, read and checked: its layout and its cells.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mmfq_keys::SettingsError;

use super::cell::Cell;
use super::comparison::comparisons;
use super::file::{ExperimentKeys, SweepFile};
use super::layout::Layout;
use super::overrides::{Options, Overrides};
use super::planning::Planning;
use crate::Error;
use crate::registry::Registry;

/// A sweep that has passed every check and is ready to run.
pub struct Plan {
    /// The sweep file.
    pub(super) file: PathBuf,
    pub(super) layout: Layout,
    /// Each distinct cell once, the longest first so that the cores finish together.
    pub(super) cells: Vec<Cell>,
    /// The cells that run only if their trial wins, by their ids.
    pub(super) candidates: BTreeMap<String, Cell>,
}

impl Plan {
    /// Reads a sweep file and checks every cell's settings.
    ///
    /// # Errors
    ///
    /// Names the file, the experiment and the key that cannot be used, or a key that acts in no cell.
    pub fn read(path: impl AsRef<Path>, options: &Options, registry: &Registry) -> Result<Self, Error> {
        let path = path.as_ref();
        let (file, top) = SweepFile::read(path)?;
        let folder = path.parent().unwrap_or(path);
        let overrides = Overrides::new(options, file.quick, folder)?;
        let within = |place: String| move |error: Error| error.within(format!("{} ({place})", path.display()));
        let in_file = |error: SettingsError| Error::from(error).within(path.display().to_string());
        let mut planning = Planning::new(&file, &top, folder, &overrides, options.seed_offset, registry);
        let whole = [ExperimentKeys { name: top.name.clone().or(Some("results".into())), ..Default::default() }];
        let keys_of_experiments = if file.experiments.is_empty() { &whole[..] } else { &file.experiments };
        let mut experiments = Vec::new();
        let mut amendments = Vec::new();
        for (at, keys) in keys_of_experiments.iter().enumerate() {
            let name = keys.name.clone().unwrap_or_else(|| format!("experiment-{}", at + 1));
            let (experiment, amended) =
                planning.experiment(&name, keys).map_err(within(format!("experiment {name}")))?;
            experiments.push(experiment);
            amendments.push(amended);
        }
        planning.check_that_all_is_used(&experiments).map_err(in_file)?;

        let file_name = || path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let mut layout = Layout {
            source: None,
            versions: (mmfq_env::MODEL_VERSION, crate::METHOD_VERSION),
            title: top.title.clone().unwrap_or_else(file_name),
            note: overrides.note(&top.note),
            caveats: overrides.caveats.clone(),
            experiments,
            claims: file.claims.clone(),
        };
        for (at, claim) in layout.claims.iter().enumerate() {
            comparisons(&layout, claim).map_err(Error::from).map_err(within(format!("claim {}", at + 1)))?;
        }
        for (experiment, amendments) in layout.experiments.iter_mut().zip(&amendments) {
            let name = experiment.name.clone();
            let claims =
                layout.claims.iter_mut().filter(|claim| claim.experiment.is_empty() || claim.experiment == name);
            overrides.amend(experiment, amendments, claims);
        }
        let (mut cells, candidates) = planning.into_cells();
        cells.sort_by_key(|cell| std::cmp::Reverse(cell.pair_slots()));
        Ok(Self { file: path.to_owned(), layout, cells, candidates })
    }

    /// The number of distinct cells, with those of one winner for each search.
    pub fn n_cells(&self) -> usize {
        let of_winners =
            self.layout.searches().map(|(experiment, _, search)| search.reported_on.len() * experiment.seeds.len());
        self.cells.len() + of_winners.sum::<usize>()
    }
}
