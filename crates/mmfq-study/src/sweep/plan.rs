//! A sweep file, read and checked: its layout and its cells.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mmfq_keys::{Layers, SettingsError, invalid};

use super::added::Added;
use super::cell::Cell;
use super::comparison::comparisons;
use super::file::{ExperimentKeys, SweepFile};
use super::layout::Layout;
use super::overrides::{Options, Overrides};
use super::planning::Planning;
use super::shipped::Shipped;
use crate::Error;
use crate::registry::Registry;

/// A sweep that has passed every check and is ready to run.
pub struct Plan {
    /// The sweep file, unless the sweep is part of mmfq.
    pub(super) file: Option<PathBuf>,
    default_folder: PathBuf,
    pub(super) layout: Layout,
    /// Each distinct cell once, the longest first so that the cores finish together.
    pub(super) cells: Vec<Cell>,
    /// The cells that run only if their trial wins, by their ids.
    pub(super) candidates: BTreeMap<String, Cell>,
}

impl Plan {
    /// Reads a sweep file, or the sweep `benchmark` or `benchmark-tuning`, and checks every cell's settings.
    ///
    /// # Errors
    ///
    /// Names the file, the experiment and the key that cannot be used, or a key that acts in no cell.
    pub fn read(path: impl AsRef<Path>, options: &Options, registry: &Registry) -> Result<Self, Error> {
        let path = path.as_ref();
        let shipped = Shipped::named(path);
        if options.from_nothing && !shipped.is_some_and(Shipped::has_cells) {
            return Err(invalid("--from-nothing", "has no effect: only `benchmark` comes with cells; remove it").into());
        }
        let (file, top) = read_keys(path, shipped, options, registry)?;
        let folder = path.parent().unwrap_or(path);
        let overrides = Overrides::new(options, file.quick, folder)?;
        let within = |place: String| move |error: Error| error.within(format!("{} ({place})", path.display()));
        let in_file = |error: SettingsError| Error::from(error).within(path.display().to_string());
        let mut planning = Planning::new(&file, &top, folder, &overrides, registry);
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

        let name = shipped.map_or(path.file_stem().unwrap_or_default().to_string_lossy(), |sweep| sweep.name.into());
        let mut layout = Layout {
            source: None,
            versions: (mmfq_env::MODEL_VERSION, crate::METHOD_VERSION),
            title: top.title.clone().unwrap_or_else(|| name.to_string()),
            version: file.version.clone(),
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
        let mut finished = shipped.filter(|_| !options.from_nothing).map(Shipped::cells).unwrap_or_default();
        cells.iter_mut().for_each(|cell| cell.shipped = finished.remove(&cell.id).map(Arc::new));
        let default_folder = Path::new("results").join(format!("{name}{}", if options.quick { "-quick" } else { "" }));
        Ok(Self { file: shipped.is_none().then(|| path.to_owned()), default_folder, layout, cells, candidates })
    }

    /// Where its results go unless the user says otherwise: `results/NAME`, or `results/NAME-quick`.
    pub fn default_folder(&self) -> &Path {
        &self.default_folder
    }

    /// The number of distinct cells, with those of one winner for each search.
    pub fn n_cells(&self) -> usize {
        let of_winners =
            self.layout.searches().map(|(experiment, _, search)| search.reported_on.len() * experiment.seeds.len());
        self.cells.len() + of_winners.sum::<usize>()
    }
}

/// The file's keys and those of its top level, with the policies that are added to it.
fn read_keys(
    path: &Path,
    shipped: Option<Shipped>,
    options: &Options,
    registry: &Registry,
) -> Result<(SweepFile, ExperimentKeys), SettingsError> {
    let given = match shipped {
        Some(sweep) => Layers::parse(sweep.text, sweep.name)?,
        None if path.extension().is_none() && !path.is_file() => {
            let hint = mmfq_keys::hint(&path.to_string_lossy(), Shipped::names());
            let reason = format!("it is neither a sweep file nor one of mmfq's own sweeps; {hint}");
            return Err(SettingsError::Unreadable { path: path.to_owned(), reason });
        }
        None => Layers::read(path)?,
    };
    let (mut file, mut top) = SweepFile::read(&given)?;
    for name in &options.added {
        Added::read(name, registry)?.join(&mut file, &mut top)?;
    }
    if let Some(cases) = shipped.and_then(|sweep| sweep.tuned_on).filter(|_| !top.tuning.search.is_empty()) {
        top.tuning.cases = Some(cases.map(String::from).into());
    }
    Ok((file, top))
}
