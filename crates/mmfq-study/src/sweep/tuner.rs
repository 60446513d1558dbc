//! Checks an experiment's `[tuning]`, and expands each policy's search into trials and their cells.

use std::collections::HashSet;

use mmfq_keys::{Audit, Entry, Fault, Finding, Kind, Layers, Origin, SettingsError, covers, hint, invalid};
use toml::{Table, Value};

use super::cell::Cell;
use super::expand::Request;
use super::file::{Best, TuningKeys};
use super::layout::Case;
use super::lists::under_label;
use super::measure::Measure;
use super::space::Space;
use super::tuning::{Search, Trial, Tuning};
use crate::{Error, Registry, Settings};

/// Names the searched keys in messages.
pub(super) const SEARCH: &str = "`tuning.search`";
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

/// A point of a space that became a trial.
struct Tried {
    values: Vec<Value>,
    /// Whether each key has an effect beside the others' values.
    acts: Vec<bool>,
    cell_ids: Vec<String>,
}

/// Refuses a key that would give one policy another scenario, or more episodes. `shown` names it in the message.
pub(super) fn check_is_policys_own(key: &str, shown: &str) -> Result<(), SettingsError> {
    if SECTIONS.iter().any(|section| covers(section, key)) && !covers("train.episodes", key) {
        return Ok(());
    }
    let problem = "is no setting of the policy's own; all policies get the same scenario and episodes, so keep to keys \
                   under `train.`, `adapt.`, `meta.` or `options.`";
    Err(invalid(shown, problem))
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
        let best = own.best.or(top.best).or((measure == Measure::default()).then_some(Best::Highest));
        let best = best.ok_or_else(|| {
            invalid(
                "tuning.best",
                format!("is missing; say whether the \"highest\" or \"lowest\" `{}` wins", measure.name()),
            )
        })?;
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
        let own = under_label(&self.spaces, "tuning.search", label, labels)?;
        let entries = own.entries();
        for Entry { key, .. } in entries {
            check_is_policys_own(key, &format!("{prefix}.{key}"))?;
            if key.starts_with("train.hidden_units.") {
                let problem = "has no range, since it goes in steps of 16; give a list such as [32, 64, 128]";
                return Err(invalid(&format!("{prefix}.train.hidden_units"), problem));
            }
        }
        let kind_of = |key: &str| match key.strip_prefix("options.") {
            Some(option) => registry.default_option(policy, option).and_then(|value| kind_of_option(&value)),
            None => Settings::schema().get(key).map(|schema| schema.kind.clone()),
        };
        Space::read(entries, &prefix, kind_of)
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
            let origin = Origin { name: format!("{SEARCH} of {label}"), ..Origin::default() };
            // The cells of a trial in one case, or with `is_trial` off, those that run there if it wins.
            let cells = |values: &[Value], number: usize, case: usize, is_trial: bool, audit: &mut Audit| {
                let table: Table = space.0.iter().map(|key| key.key.clone()).zip(values.iter().cloned()).collect();
                let (mut request, place) = request(case, &Layers::of(table, origin.clone())?);
                if is_trial {
                    request.keeps_policy = false;
                    request.best_response_episodes = 0;
                }
                let place = format!("{place}, trial {number}");
                let seeds = if is_trial { &self.tuning.seeds } else { seeds };
                request.cells(&format!("{name}: {place}"), seeds, audit).map_err(|error| error.within(place))
            };

            // A policy may have no settings of its own that work, if it needs a searched option.
            let untuned = request(tuned_on[0], &Layers::default()).0;
            let untuned_cells = untuned.cells(name, &[0], &mut Audit::default()).unwrap_or_default();
            let own = |key: &str| {
                let default = || untuned.registry.default_option(untuned.policy, key.strip_prefix("options.")?);
                untuned_cells.first()?.value_of(key).or_else(default)
            };
            let (mut tried, mut known_ids, mut of_search) = (Vec::new(), HashSet::new(), Audit::default());
            for values in space.points(self.tuning.budget, own) {
                let mut of_trial = Audit::default();
                let of_cases = tuned_on.iter().map(|&case| cells(&values, tried.len() + 1, case, true, &mut of_trial));
                let of_cases = of_cases.collect::<Result<Vec<_>, _>>()?.concat();
                of_search.extend(&of_trial);
                // Settings that differ only in keys without effect are one trial.
                let cell_ids = ids_of(&of_cases);
                if known_ids.insert(cell_ids.clone()) {
                    let acts = space.0.iter().map(|key| fault_of(&key.key, &origin, &of_trial).is_none()).collect();
                    tried.push(Tried { values, acts, cell_ids });
                    tuned.trials.extend(of_cases);
                }
                if tried.len() == self.tuning.budget {
                    break;
                }
            }
            space.0.iter().find_map(|key| fault_of(&key.key, &origin, &of_search)).map_or(Ok(()), Err)?;
            audit.extend(&of_search);

            let mut trials = Vec::new();
            for (number, Tried { values, acts, cell_ids }) in (1..).zip(&tried) {
                let if_it_wins = reported_on.iter().map(|&case| cells(values, number, case, false, audit));
                let if_it_wins = if_it_wins.collect::<Result<Vec<_>, _>>()?;
                let edge = |at: usize| {
                    let others = tried.iter().filter(|other| other.acts[at]).map(move |other| &other.values[at]);
                    space.0[at].edge(&values[at], others).filter(|_| acts[at]).map(str::to_owned)
                };
                trials.push(Trial {
                    values: values.iter().map(Value::to_string).collect(),
                    edges: (0..values.len()).map(edge).collect(),
                    cells: cell_ids.clone(),
                    if_it_wins: if_it_wins.iter().map(|cells| ids_of(cells)).collect(),
                });
                tuned.candidates.extend(if_it_wins.concat());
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

fn ids_of(cells: &[Cell]) -> Vec<String> {
    cells.iter().map(|cell| cell.id.clone()).collect()
}

/// Why a searched key acted in none of the audited cells, if that is so.
fn fault_of(key: &str, origin: &Origin, audit: &Audit) -> Option<SettingsError> {
    let is_of_key = |finding: &&Finding| finding.origin.name == origin.name && covers(key, &finding.key);
    let finding = audit.findings().iter().filter(is_of_key).min_by_key(|finding| finding.fault.is_some())?;
    Some(match finding.fault.as_ref()? {
        Fault::Idle { reason, .. } => finding.refusal(reason),
        Fault::Replaced(later) => {
            finding.refusal(&format!("{} replaces it in every trial; remove one of them", later.name))
        }
    })
}

/// An option has no schema here, but its default tells whether `{ low = 0, high = 1 }` means two values or all between.
fn kind_of_option(default: &Value) -> Option<Kind> {
    match default {
        Value::Integer(_) => Some(Kind::Whole { least: i64::MIN, most: i64::MAX }),
        Value::Float(_) => Some(Kind::Number { least: f64::NEG_INFINITY, most: f64::INFINITY }),
        _ => None,
    }
}
