//! Checks an experiment's `[tuning]`, and expands each policy's search into trials and their cells.

use mmfq_keys::{Audit, Entry, Kind, Layers, Origin, SettingsError, covers, fold_name, hint, invalid};
use toml::{Table, Value};

use super::cell::Cell;
use super::expand::Request;
use super::file::TuningKeys;
use super::layout::Case;
use super::space::Space;
use super::tuning::{Search, Trial, Tuning};
use crate::{Error, Registry, Settings};

/// Names the searched keys in messages.
pub(super) const SEARCH: &str = "`tuning.search`";
/// A count of seeds for tuning starts here, past any count of seeds to report.
pub(super) const FIRST_SEED: u64 = 1_000_000;
const TRIALS: usize = 8;
/// Only a policy's own keys may be searched. The scenario is the same for all.
const SECTIONS: [&str; 4] = ["train", "adapt", "meta", "options"];

/// One experiment's tuning, as it grows policy by policy.
pub(super) struct Tuner {
    pub tuning: Tuning,
    /// The spaces of all policies, each under its label.
    spaces: Layers,
    /// The cases of each search: those that it is tuned on, and those that it is reported on.
    groups: Vec<[Vec<usize>; 2]>,
}

/// The cells of one policy's searches.
#[derive(Default)]
pub(super) struct Tuned {
    pub trials: Vec<Cell>,
    /// Each runs only if its trial wins.
    pub candidates: Vec<Cell>,
}

/// The label among some that an entry of `tuning.search` lies under. Labels may hold dots, so the longest counts.
pub(super) fn label_of<'a>(entry: &Entry, labels: &'a [String]) -> Option<&'a String> {
    let key = fold_name(&entry.key);
    labels.iter().filter(|label| covers(&fold_name(label), &key)).max_by_key(|label| label.len())
}

impl Tuner {
    /// `own` and `top` are the experiment's keys and the top level's, and `spaces` their two `search` tables.
    pub fn new(
        [top, own]: [&TuningKeys; 2],
        spaces: Layers,
        seeds: Vec<u64>,
        budget: usize,
        cases: &[Case],
    ) -> Result<Self, SettingsError> {
        let measure = own.measure.or(top.measure).unwrap_or_default();
        if measure.needs_threshold() || measure.needs_several_seeds() || measure.needs_best_response() {
            let problem =
                format!("is `{}`, which one cell does not give; choose a measure such as `reward`", measure.name());
            return Err(invalid("tuning.measure", problem));
        }
        let all: Vec<_> = (0..cases.len()).collect();
        let place_of = |label: &String| {
            cases.iter().position(|case| case.label == *label).ok_or_else(|| {
                let hint = hint(label, cases.iter().map(|case| &case.label));
                invalid("tuning.cases", format!("lists `{label}`, which is no case of this experiment; {hint}"))
            })
        };
        let groups = match (own.each_case.or(top.each_case) == Some(true), own.cases.as_ref().or(top.cases.as_ref())) {
            (true, None) => all.iter().map(|&case| [vec![case], vec![case]]).collect(),
            (true, Some(_)) => return Err(invalid("tuning.cases", "cannot go with `tuning.each_case`; remove one")),
            (false, None) => vec![[all.clone(), all]],
            (false, Some(labels)) if labels.is_empty() => {
                return Err(invalid("tuning.cases", "is empty; list a case, or leave it out to tune on all"));
            }
            (false, Some(labels)) => vec![[labels.iter().map(place_of).collect::<Result<_, _>>()?, all]],
        };
        let best = own.best.or(top.best).unwrap_or_default();
        Ok(Self { tuning: Tuning { budget, seeds, measure, best, searches: Vec::new() }, spaces, groups })
    }

    /// The trials that the keys ask for.
    pub fn budget([top, own]: [&TuningKeys; 2]) -> usize {
        own.trials.or(top.trials).unwrap_or(TRIALS)
    }

    /// The space under one of some labels, which stands for `policy`. It has no keys if that is not to be tuned.
    pub fn space(
        &self,
        label: &str,
        labels: &[String],
        policy: &str,
        registry: &Registry,
    ) -> Result<Space, SettingsError> {
        let prefix = format!("tuning.search.{label}");
        let own = self.spaces.entries().iter().filter(|entry| label_of(entry, labels).is_some_and(|own| own == label));
        let without_label = |entry: &Entry| {
            let key = entry.key.splitn(label.split('.').count() + 1, '.').skip(label.split('.').count()).collect();
            Entry { key, ..entry.clone() }
        };
        let entries: Vec<_> = own.map(without_label).collect();
        for Entry { key, .. } in &entries {
            if !SECTIONS.iter().any(|section| covers(section, key)) || covers("train.episodes", key) {
                let problem = "is no setting of the policy's own; all policies get the same scenario and episodes, so \
                               search keys under `train.`, `adapt.`, `meta.` or `options.`";
                return Err(invalid(format!("{prefix}.{key}").trim_end_matches('.'), problem));
            }
        }
        let kind_of = |key: &str| match key.strip_prefix("options.") {
            Some(option) => registry.default_option(policy, option).and_then(|value| kind_of_option(&value)),
            None => Settings::schema().get(key).map(|schema| schema.kind.clone()),
        };
        Space::read(&entries, &prefix, kind_of)
    }

    /// Adds a policy's searches. `request` makes its request in a case, with a trial's changes.
    pub fn add<'a>(
        &mut self,
        (policy, label): (usize, &str),
        space: &Space,
        request: impl Fn(usize, &Layers) -> (Request<'a>, String),
        (name, seeds): (&str, &[u64]),
        audit: &mut Audit,
    ) -> Result<Tuned, Error> {
        let mut tuned = Tuned::default();
        for [tuned_on, reported_on] in &self.groups {
            // A policy may have no settings of its own that work, if it needs a searched option.
            let untuned = request(tuned_on[0], &Layers::default()).0.cells(name, &[0], &mut Audit::default());
            let settings = space.trials(self.tuning.budget, |key| untuned.as_ref().ok()?[0].value_of(key));
            let mut trials = Vec::new();
            for (number, values) in (1..).zip(&settings) {
                let table: Table = space.0.iter().map(|key| key.key.clone()).zip(values.iter().cloned()).collect();
                let changes = Layers::of(table, Origin { name: format!("{SEARCH} of {label}"), ..Origin::default() })?;
                let mut cells = |case: usize, is_trial: bool| {
                    let (mut request, place) = request(case, &changes);
                    if is_trial {
                        request.keeps_policy = false;
                        request.best_response_episodes = 0;
                    }
                    let place = format!("{place}, trial {number}");
                    let seeds = if is_trial { &self.tuning.seeds } else { seeds };
                    let cells = request
                        .cells(&format!("{name}: {place}"), seeds, audit)
                        .map_err(|error| error.within(place))?;
                    let ids: Vec<_> = cells.iter().map(|cell| cell.id.clone()).collect();
                    if is_trial { &mut tuned.trials } else { &mut tuned.candidates }.extend(cells);
                    Ok::<_, Error>(ids)
                };
                let edge = |at: usize| space.0[at].edge(&values[at], settings.iter().map(move |other| &other[at]));
                trials.push(Trial {
                    values: values.iter().map(Value::to_string).collect(),
                    edges: (0..values.len()).map(|at| edge(at).map(str::to_owned)).collect(),
                    cells: tuned_on.iter().map(|&case| cells(case, true)).collect::<Result<Vec<_>, _>>()?.concat(),
                    if_it_wins: reported_on.iter().map(|&case| cells(case, false)).collect::<Result<_, _>>()?,
                });
            }
            self.tuning.searches.push(Search {
                policy,
                tuned_on: tuned_on.clone(),
                reported_on: reported_on.clone(),
                keys: space.0.iter().map(|key| key.key.clone()).collect(),
                space: space.0.iter().map(|key| key.in_words()).collect::<Vec<_>>().join("; "),
                trials,
            });
        }
        Ok(tuned)
    }
}

/// An option has no schema here, but its default tells whether `{ low = 0, high = 1 }` means two values or all between.
fn kind_of_option(default: &Value) -> Option<Kind> {
    match default {
        Value::Integer(_) => Some(Kind::Whole { least: i64::MIN, most: i64::MAX }),
        Value::Float(_) => Some(Kind::Number { least: f64::NEG_INFINITY, most: f64::INFINITY }),
        _ => None,
    }
}
