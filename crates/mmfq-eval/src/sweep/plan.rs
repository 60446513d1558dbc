//! A sweep file expanded into experiments, cases and cells.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use mmfq_env::{Document, Preset, SettingsError, Split, invalid};

use super::cases::{MAX_CELLS, drafts, number, varied_key};
use super::cell::Cell;
use super::expand::{Request, dotted};
use super::file::{ExperimentKeys, Seeds, SweepFile, Variant};
use super::layout::{Case, Experiment, Layout, is_file_name};
use crate::Error;
use crate::registry::Registry;
use crate::report::{Measure, comparisons};

const EVALUATION_EPISODES: u64 = 10;

/// Changes to a sweep from outside its file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Keeps to the file's `[quick]` limits.
    pub quick: bool,
    /// `KEY=VALUE` changes to every cell, which win over the file's.
    pub changes: Vec<String>,
    /// Is added to every seed.
    pub seed_offset: u64,
}

/// A sweep that has passed every check and is ready to run.
pub struct Plan {
    pub(super) layout: Layout,
    /// Each distinct cell once, the longest first so that the cores finish together.
    pub(super) cells: Vec<Cell>,
}

struct Planning<'a> {
    file: &'a SweepFile,
    top: &'a ExperimentKeys,
    folder: &'a Path,
    options: &'a Options,
    registry: &'a Registry,
    cells: BTreeMap<String, Cell>,
}

impl Plan {
    /// Reads a sweep file and checks every cell's settings.
    ///
    /// # Errors
    ///
    /// Names the file, the experiment and the key that cannot be used.
    pub fn read(path: impl AsRef<Path>, options: &Options, registry: &Registry) -> Result<Self, Error> {
        let path = path.as_ref();
        let (file, top, document) = SweepFile::read(path)?;
        let at_fault = |place: String| move |error: Error| Error::folder(path, format!("({place}): {error}"));
        let mut planning =
            Planning { file: &file, top: &top, folder: document.folder(), options, registry, cells: BTreeMap::new() };
        let whole = [ExperimentKeys {
            name: top.name.clone().or(Some("results".into())),
            published: top.published.clone(),
            ..Default::default()
        }];
        let mut experiments = Vec::new();
        for (at, keys) in if file.experiments.is_empty() { &whole[..] } else { &file.experiments }.iter().enumerate() {
            let name = keys.name.clone().unwrap_or_else(|| format!("experiment-{}", at + 1));
            experiments.push(planning.experiment(&name, keys).map_err(at_fault(format!("experiment {name}")))?);
        }
        let names: Vec<_> = experiments.iter().map(|experiment| experiment.name.to_lowercase()).collect();
        let labels: Vec<_> = file.variants.iter().map(|variant| &variant.label).collect();
        distinct("experiments", &names)
            .and_then(|()| distinct("variants", &labels))
            .map_err(|error| document.blame(error))?;

        let mut caveats = Vec::new();
        if options.quick {
            let (seeds, episodes, scored) = (file.quick.seeds, file.quick.episodes, file.quick.evaluation_episodes);
            caveats.push(format!("Reduced run: at most {seeds} seeds, {episodes} episodes of learning and {scored} of evaluation. Its verdicts are not those of the full sweep."));
        }
        if !options.changes.is_empty() {
            caveats.push(format!("Changed for every cell: {}.", options.changes.join(", ")));
        }
        let title =
            top.title.clone().unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into_owned());
        let layout = Layout { title, note: top.note.clone(), caveats, experiments, claims: file.claims.clone() };
        for (at, claim) in layout.claims.iter().enumerate() {
            comparisons(&layout, claim).map_err(Error::from).map_err(at_fault(format!("claim {}", at + 1)))?;
        }
        let mut cells: Vec<_> = planning.cells.into_values().collect();
        cells.sort_by_key(|cell| std::cmp::Reverse(cell.slots().saturating_mul(cell.scenario.swarm.pairs as u64)));
        Ok(Self { layout, cells })
    }

    /// The number of distinct cells.
    pub fn n_cells(&self) -> usize {
        self.cells.len()
    }
}

fn distinct<T: Ord + std::fmt::Debug>(key: &str, items: &[T]) -> Result<(), SettingsError> {
    let mut seen = BTreeSet::new();
    items
        .iter()
        .find(|&item| !seen.insert(item))
        .map_or(Ok(()), |twice| Err(invalid(key, format!("has {twice:?} twice; make them differ"))))
}

fn listed<T: Ord + std::fmt::Debug>(key: &str, items: Option<Vec<T>>) -> Result<Vec<T>, SettingsError> {
    let items = items
        .filter(|items| !items.is_empty())
        .ok_or_else(|| invalid(key, "is missing or empty; list at least one"))?;
    distinct(key, &items).map(|()| items)
}

impl Planning<'_> {
    fn experiment(&mut self, name: &str, keys: &ExperimentKeys) -> Result<Experiment, Error> {
        if !is_file_name(name) {
            return Err(invalid(
                "name",
                "names files, so use up to 80 letters, digits, - and _; put the rest in `title`",
            )
            .into());
        }
        let (top, quick) = (self.top, self.options.quick.then_some(self.file.quick));
        let policies = listed("policies", keys.policies.clone().or(top.policies.clone()))?;
        let pretrained = keys.pretrained.clone().or(top.pretrained.clone()).unwrap_or_default();
        if let Some(stray) = pretrained.iter().find(|label| !policies.contains(label)) {
            return Err(
                invalid("pretrained", format!("lists `{stray}`, which is not in `policies`; add it there")).into()
            );
        }
        let scenarios = listed("scenarios", keys.scenarios.clone().or(top.scenarios.clone()))?;
        let mut seeds = listed(
            "seeds",
            Some(match keys.seeds.as_ref().or(top.seeds.as_ref()).unwrap_or(&Seeds::Count(5)) {
                Seeds::Count(count) => (0..*count).take(MAX_CELLS + 1).collect(),
                Seeds::List(seeds) => seeds.clone(),
            }),
        )?;
        seeds.truncate(quick.map_or(usize::MAX, |quick| quick.seeds.max(1)));
        seeds.iter_mut().for_each(|seed| *seed = seed.wrapping_add(self.options.seed_offset));
        let room = MAX_CELLS.saturating_sub(self.cells.len()) / (policies.len() * seeds.len());
        let drafts = drafts(
            &scenarios,
            if keys.cases.is_empty() { &top.cases } else { &keys.cases },
            [&top.vary, &keys.vary],
            room,
        )?;

        let open = |name: &String| {
            Document::open(if Preset::named(name).is_some() { name.into() } else { self.folder.join(name) })
        };
        let documents = scenarios.iter().map(open).collect::<Result<Vec<_>, _>>()?;
        let named = |label: &String| self.file.variants.iter().find(|variant| variant.label == *label).cloned();
        let variants: Vec<_> = policies
            .iter()
            .map(|label| named(label).unwrap_or(Variant { label: label.clone(), ..Variant::default() }))
            .collect();
        let mut outside = Document::default();
        self.options.changes.iter().try_for_each(|change| outside.apply(change))?;
        let varied_key = varied_key(&drafts).filter(|_| scenarios.len() == 1);
        let mut cases = Vec::new();
        for draft in &drafts {
            let label = if draft.labels.is_empty() { scenarios[0].clone() } else { draft.labels.join(", ") };
            let mut ids = Vec::new();
            for variant in &variants {
                let request = Request {
                    registry: self.registry,
                    folder: self.folder,
                    scenario: &documents[draft.scenario],
                    variant,
                    changes: [
                        dotted(&top.set),
                        dotted(&keys.set),
                        dotted(&variant.set),
                        draft.changes.clone(),
                        dotted(outside.table()),
                    ]
                    .concat(),
                    pretrain: pretrained.contains(&variant.label).then(|| {
                        [
                            dotted(&top.pretrain),
                            dotted(&keys.pretrain),
                            dotted(&variant.pretrain),
                            draft.pretrain.clone(),
                        ]
                        .concat()
                    }),
                    split: if pretrained.is_empty() { Split::Training } else { Split::Adaptation },
                    evaluation_episodes: keys
                        .evaluation_episodes
                        .or(top.evaluation_episodes)
                        .unwrap_or(EVALUATION_EPISODES),
                    best_response_episodes: keys.best_response_episodes.or(top.best_response_episodes).unwrap_or(0),
                    quick,
                };
                let place = format!("{} in {label}", variant.label);
                let cells = request
                    .cells(&format!("{name}: {place}"), &seeds)
                    .map_err(|error| Error::Policy(format!("{place}: {error}").into()))?;
                ids.push(cells.iter().map(|cell| cell.id.clone()).collect());
                cells.into_iter().for_each(|cell| _ = self.cells.entry(cell.id.clone()).or_insert(cell));
            }
            cases.push(Case { x: varied_key.as_ref().and_then(|key| number(draft, key)), label, cells: ids });
        }
        distinct("cases", &cases.iter().map(|case| &case.label).collect::<Vec<_>>())?;
        if let Some(wrong) =
            keys.published.iter().find(|row| row.values.len() != cases.len() || !policies.contains(&row.policy))
        {
            let problem = format!(
                "needs one of the experiment's policies and {} values, one for each case; see `{}`",
                cases.len(),
                wrong.policy
            );
            return Err(invalid("published", problem).into());
        }
        let threshold = keys.threshold.or(top.threshold);
        mmfq_env::within("threshold", threshold.unwrap_or(0.0), -100.0..=100.0)?;
        Ok(Experiment {
            name: name.to_owned(),
            title: keys.title.clone().unwrap_or_else(|| name.to_owned()),
            note: keys.note.clone(),
            measures: listed(
                "measures",
                keys.measures.clone().or(top.measures.clone()).or(Some(vec![Measure::Reward])),
            )?,
            threshold,
            curves: keys.curves.or(top.curves).unwrap_or(cases.len() <= 4),
            plot_against: keys.plot_against.or(top.plot_against),
            published: keys.published.clone(),
            varied_key,
            policies,
            seeds,
            cases,
        })
    }
}
