//! Expands a sweep file's experiments into cases and cells.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use mmfq_env::{Preset, Scenario, Split};
use mmfq_keys::{Audit, Layers, Origin, SettingsError, fold_name, invalid};
use toml::Table;

use super::cases::{Draft, MAX_CELLS, drafts};
use super::cell::Cell;
use super::expand::Request;
use super::factor::Factor;
use super::file::{ExperimentKeys, SweepFile, Variant};
use super::layout::{Case, Experiment, Gap, ends, find, is_file_name};
use super::lists::{distinct, label_of, listed, under_label};
use super::measure::Measure;
use super::overrides::{Amendments, Overrides};
use super::seeds;
use super::tuner::{SEARCH, Tuner};
use crate::Error;
use crate::registry::Registry;

const EVALUATION_EPISODES: u64 = 10;
pub(super) const VARY: &str = "`vary`";

/// The cells and the audit of a sweep, as they grow experiment by experiment.
pub(super) struct Planning<'a> {
    pub file: &'a SweepFile,
    /// The keys at the file's top level, which each experiment inherits.
    pub top: &'a ExperimentKeys,
    /// Where the file's relative paths start.
    folder: &'a Path,
    overrides: &'a Overrides,
    registry: &'a Registry,
    cells: BTreeMap<String, Cell>,
    /// The cells that run only if their trial wins.
    candidates: BTreeMap<String, Cell>,
    pub audit: Audit,
    /// Whether the top level's `keep_policies` has reached a cell that learns.
    pub has_kept_by_top_level: bool,
}

/// Identical cells run once, and keep their policy or their time if any experiment asks for that.
fn add(known: &mut BTreeMap<String, Cell>, cells: Vec<Cell>) {
    for cell in cells {
        let Cell { keeps_policy, is_timed, .. } = cell;
        let merged = known.entry(cell.id.clone()).or_insert(cell);
        merged.keeps_policy |= keeps_policy;
        merged.is_timed |= is_timed;
    }
}

pub(super) fn nothing_to_keep() -> SettingsError {
    invalid("keep_policies", "has no effect: no policy that it applies to learns; list a learner, or remove it")
}

impl<'a> Planning<'a> {
    pub fn new(
        file: &'a SweepFile,
        top: &'a ExperimentKeys,
        folder: &'a Path,
        overrides: &'a Overrides,
        registry: &'a Registry,
    ) -> Self {
        Self {
            file,
            top,
            folder,
            overrides,
            registry,
            cells: BTreeMap::new(),
            candidates: BTreeMap::new(),
            audit: Audit::default(),
            has_kept_by_top_level: false,
        }
    }

    /// Each distinct cell once, in the order of their ids, and the cells that run only if their trial wins.
    pub fn into_cells(self) -> (Vec<Cell>, BTreeMap<String, Cell>) {
        (self.cells.into_values().collect(), self.candidates)
    }

    /// A table of changes in the file. `place` names it in messages, and tells it from all others.
    pub fn changes(&self, table: &Table, place: String) -> Result<Layers, SettingsError> {
        Layers::of(table.clone(), Origin { name: place, folder: self.folder.to_owned(), is_file: false })
    }

    /// The top level's changes under a key, and then an experiment's own.
    fn inherited(&self, key: &str, name: &str, [top, own]: [&Table; 2]) -> Result<Layers, SettingsError> {
        Ok(self.changes(top, key.into())?.and(&self.changes(own, format!("{key} of experiment {name}"))?))
    }

    /// The variant with a label, which like a policy's name may be in any letter case.
    pub fn variant(&self, label: &str) -> Option<&Variant> {
        let mut alike = self.file.variants.iter().filter(|variant| fold_name(&variant.label) == fold_name(label));
        alike.clone().find(|variant| variant.label == label).or(alike.next())
    }

    fn drafts(
        &self,
        name: &str,
        keys: &ExperimentKeys,
        room: usize,
    ) -> Result<(Vec<Draft>, Vec<Factor>), SettingsError> {
        let (cases, owner) = if keys.cases.is_empty() {
            (&self.top.cases, String::new())
        } else {
            (&keys.cases, format!(" of experiment {name}"))
        };
        let mut listed = Vec::new();
        for (number, case) in (1..).zip(cases) {
            let changes = self.changes(&case.set, format!("`set` of case {number}{owner}"))?;
            let pretrain = self.changes(&case.pretrain, format!("`pretrain` of case {number}{owner}"))?;
            listed.push(Draft::listed(case.label.clone(), case.scenario.clone(), changes, pretrain));
        }
        // An experiment whose own cases name their scenarios does without those of the top level.
        let of_top = self.top.scenarios.clone().filter(|_| keys.cases.iter().all(|case| case.scenario.is_none()));
        drafts(
            keys.scenarios.clone().or(of_top),
            listed,
            &self.inherited(VARY, name, [&self.top.vary, &keys.vary])?,
            self.overrides,
            room,
        )
    }

    /// The scenarios of some cases, each read once.
    fn bases<'d>(&self, drafts: &'d [Draft]) -> Result<BTreeMap<&'d Option<String>, Layers>, SettingsError> {
        let read = |scenario: &'d Option<String>| {
            let name = scenario.as_deref().expect("every case has a scenario");
            let path = if Preset::named(name).is_some() { name.into() } else { self.folder.join(name) };
            Ok((scenario, Scenario::layers(path, &[""; 0])?))
        };
        BTreeSet::from_iter(drafts.iter().map(|draft| &draft.scenario)).into_iter().map(read).collect()
    }

    /// A variant's changes for single cases, each under its case's label.
    pub fn in_case(&self, variant: &Variant) -> Result<Layers, SettingsError> {
        self.changes(&variant.in_case, format!("`in_case` of variant {}", variant.label))
    }

    /// The policy from which an experiment's paired differences are taken. One that lacks the top level's takes its first.
    fn reference(&self, keys: &ExperimentKeys, policies: &[String]) -> Result<usize, SettingsError> {
        match &keys.compare_with {
            Some(_) if policies.len() == 1 => {
                Err(invalid("compare_with", "has no effect: there is only one policy; list another, or remove it"))
            }
            Some(label) => find("compare_with", label, policies.iter()),
            None => Ok(policies.iter().position(|label| Some(label) == self.top.compare_with.as_ref()).unwrap_or(0)),
        }
    }

    /// What a policy is, for the top of the report. `values` holds the keys that its variant sets.
    fn summary(&self, variant: &Variant, values: &[(String, String)]) -> String {
        let policy = variant.policy.as_ref().unwrap_or(&variant.label);
        let mut sentences = vec![variant.note.clone()];
        sentences.push(match self.registry.find(policy) {
            Some(entry) if fold_name(policy) == fold_name(&variant.label) => entry.summary.clone(),
            Some(entry) => format!("A variant of {policy}. {}", entry.summary),
            None => "The frozen policy of a run folder.".to_owned(),
        });
        let changes: Vec<_> = values.iter().map(|(key, value)| format!("{key} = {value}")).collect();
        sentences.extend((!changes.is_empty()).then(|| format!("It has {}.", changes.join(", "))));
        sentences.join(" ").trim().to_owned()
    }

    /// Adds an experiment's cells, and gives its layout with what `--set` and `--quick` make untrue in its headings.
    pub fn experiment(&mut self, name: &str, keys: &ExperimentKeys) -> Result<(Experiment, Amendments), Error> {
        if !is_file_name(name) {
            let problem = "names files, so use up to 80 letters, digits, - and _; put the rest in `title`";
            return Err(invalid("name", problem).into());
        }
        let Self { top, overrides, .. } = *self;
        let policies = listed("policies", keys.policies.clone().or(top.policies.clone()))?;
        let pretrained = keys.pretrained.clone().or(top.pretrained.clone()).unwrap_or_default();
        if let Some(stray) = pretrained.iter().find(|label| !policies.contains(label)) {
            let problem = format!("lists `{stray}`, which is not in `policies`; add it there");
            return Err(invalid("pretrained", problem).into());
        }
        let of_tuning = [&top.tuning, &keys.tuning];
        let spaces = self.inherited(SEARCH, name, of_tuning.map(|keys| &keys.search))?;
        let most_trials = Tuner::budget(of_tuning).min(overrides.quick.map_or(usize::MAX, |quick| quick.trials));
        let spaces = spaces.filter(|entry| most_trials > 0 && label_of(entry, &policies).is_some());
        let n_tuned = BTreeSet::from_iter(spaces.entries().iter().map(|entry| label_of(entry, &policies))).len();
        let [seeds, tuning_seeds] = seeds::reported_and_for_tuning([top, keys], n_tuned > 0, overrides)?;
        let cells_per_case =
            (policies.len() - n_tuned) * seeds.len() + n_tuned * most_trials * (seeds.len() + tuning_seeds.len());
        let room = MAX_CELLS.saturating_sub(self.cells.len() + self.candidates.len()) / cells_per_case;
        let (drafts, factors) = self.drafts(name, keys, room)?;
        let bases = self.bases(&drafts)?;
        let changes = self.inherited("`set`", name, [&top.set, &keys.set])?;
        let pretrain = self.inherited("`pretrain`", name, [&top.pretrain, &keys.pretrain])?;
        let evaluation_episodes = keys.evaluation_episodes.or(top.evaluation_episodes).unwrap_or(EVALUATION_EPISODES);
        let best_response_episodes = keys.best_response_episodes.or(top.best_response_episodes).unwrap_or(0);
        let is_to_keep = keys.keep_policies.or(top.keep_policies).unwrap_or(false);
        let mut keeps_policies = false;

        let case_labels: Vec<_> = drafts.iter().map(Draft::label).collect();
        distinct("cases", &case_labels)?;
        let mut cases: Vec<_> =
            case_labels.iter().map(|label| Case { label: label.clone(), cells: Vec::new() }).collect();
        let leaderboard = keys.leaderboard.as_ref().or(top.leaderboard.as_ref());
        let leaderboard = leaderboard.map(|keys| ends("leaderboard", [&keys.from, &keys.to], &policies)).transpose()?;
        let mut amendments = Amendments::default();
        amendments.cases.extend(drafts.iter().map(|draft| overrides.amendment(&draft.changes, &draft.pretrain)));
        let tuner = (n_tuned > 0).then(|| Tuner::new(of_tuning, spaces, tuning_seeds, most_trials, &cases));
        let mut tuner = tuner.transpose()?;
        let (registry, folder) = (self.registry, self.folder);
        let mut summaries = Vec::new();
        let mut has_held_out_curves = false;
        let mut held_out_slots = BTreeSet::new();
        let mut counts_of_episodes = BTreeSet::new();
        for (at, label) in policies.iter().enumerate() {
            let variant =
                self.variant(label).cloned().unwrap_or(Variant { label: label.clone(), ..Variant::default() });
            let own_changes = self.changes(&variant.set, format!("`set` of variant {}", variant.label))?;
            let own_pretrain = self.changes(&variant.pretrain, format!("`pretrain` of variant {}", variant.label))?;
            amendments.policies.push(overrides.amendment(&own_changes, &own_pretrain));
            let policy = variant.policy.as_ref().unwrap_or(&variant.label);
            let in_case = self.in_case(&variant)?;
            let of_case = |case: &String| under_label(&in_case, "variants.in_case", case, &case_labels);
            let by_case = case_labels.iter().map(of_case).collect::<Result<Vec<_>, _>>()?;
            let mut own_values = overrides.as_run(&own_changes, &own_pretrain);
            for (case, changes) in case_labels.iter().zip(&by_case) {
                let values = overrides.as_run(changes, &Layers::default()).into_iter();
                own_values.extend(values.map(|(key, value)| (key, format!("{value} in {case}"))));
            }
            summaries.push(self.summary(&variant, &own_values));
            let request = |case: usize, of_trial: &Layers| {
                let draft = &drafts[case];
                let layers = [&changes, &own_changes, &by_case[case], of_trial, &draft.changes, &overrides.changes];
                let request = Request {
                    registry,
                    folder,
                    policy,
                    given: layers.into_iter().fold(bases[&draft.scenario].clone(), Layers::and),
                    pretrain: pretrain.clone().and(&own_pretrain).and(&draft.pretrain),
                    is_pretrained: pretrained.contains(label),
                    keeps_policy: is_to_keep,
                    is_timed: leaderboard.is_some(),
                    split: if pretrained.is_empty() { Split::Training } else { Split::Adaptation },
                    evaluation_episodes: variant.evaluation_episodes.unwrap_or(evaluation_episodes),
                    best_response_episodes,
                    quick: overrides.quick,
                };
                (request, format!("{label} in {}", case_labels[case]))
            };
            let space = tuner.as_ref().map(|tuner| tuner.space(label, &policies, policy, registry)).transpose()?;
            let (reported, ids, known) = match tuner.as_mut().zip(space.filter(|space| !space.0.is_empty())) {
                Some((tuner, space)) => {
                    let tuned = tuner.add((at, label), &space, request, (name, &seeds), &mut self.audit)?;
                    add(&mut self.cells, tuned.trials);
                    // No cell has these names. The winner's take their place once it is known.
                    let waiting = |(case, seed): (usize, &u64)| format!("untuned-{name}-{case}-{at}-{seed}");
                    let ids = (0..cases.len()).flat_map(|case| seeds.iter().map(move |seed| (case, seed))).map(waiting);
                    (tuned.candidates, ids.collect::<Vec<_>>(), &mut self.candidates)
                }
                None => {
                    let mut cells = Vec::new();
                    for (request, place) in (0..cases.len()).map(|case| request(case, &Layers::default())) {
                        let of_case = request.cells(&format!("{name}: {place}"), &seeds, &mut self.audit);
                        cells.extend(of_case.map_err(|error| error.within(place))?);
                    }
                    let ids = cells.iter().map(|cell| cell.id.clone()).collect();
                    (cells, ids, &mut self.cells)
                }
            };
            cases.iter_mut().zip(ids.chunks(seeds.len())).for_each(|(case, ids)| case.cells.push(ids.to_vec()));
            keeps_policies |= reported.iter().any(|cell| cell.keeps_policy);
            for keys in reported.iter().filter_map(Cell::held_out).filter(|keys| keys.is_on()) {
                has_held_out_curves = true;
                held_out_slots.extend(&keys.held_out_slots);
                counts_of_episodes.insert(keys.held_out_episodes);
            }
            counts_of_episodes.insert(variant.evaluation_episodes.unwrap_or(evaluation_episodes));
            add(known, reported);
        }
        let measures = keys.measures.clone().or(top.measures.clone()).unwrap_or(vec![Measure::default()]);
        let of_threshold = if keys.threshold.is_some() || keys.gap.is_some() { keys } else { top };
        let experiment = Experiment {
            name: name.to_owned(),
            title: keys.title.clone().unwrap_or_else(|| name.to_owned()),
            note: keys.note.clone(),
            measures: listed("measures", Some(measures))?,
            threshold: of_threshold.threshold,
            gap: of_threshold.gap.as_ref().map(|gap| Gap::between(gap, &policies)).transpose()?,
            leaderboard,
            curves: keys.curves.or(top.curves).unwrap_or(cases.len() <= 4),
            plot_against: keys.plot_against.or(top.plot_against),
            published: if keys.published.is_empty() { &top.published } else { &keys.published }.clone(),
            keeps_policies,
            has_held_out_curves,
            held_out_slots,
            has_best_responses: best_response_episodes > 0,
            tuning: tuner.map(|tuner| tuner.tuning),
            reference: self.reference(keys, &policies)?,
            factors,
            summaries,
            policies,
            seeds,
            cases,
        };
        experiment.check_published()?;
        experiment.check_held_out_measures()?;
        if experiment.gap.is_some() && counts_of_episodes.len() > 1 {
            let problem = "needs every score on the same flights; give `evaluation_episodes` and `train.held_out_episodes` one value";
            return Err(invalid("gap", problem).into());
        }
        if let Some(measure) = experiment.measures.iter().find(|measure| measure.needs_best_response())
            && best_response_episodes == 0
        {
            let problem = format!("has `{}`, which needs `best_response_episodes`; set that", measure.name());
            return Err(invalid("measures", problem).into());
        }
        match keys.keep_policies {
            Some(true) if !keeps_policies => return Err(nothing_to_keep().into()),
            Some(_) => {}
            None => self.has_kept_by_top_level |= keeps_policies,
        }
        Ok((experiment, amendments))
    }
}
