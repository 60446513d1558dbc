//! Which cells make up which experiments, as a sweep's folder records it.

use std::collections::BTreeSet;

use mmfq_keys::{SettingsError, hint, invalid};
use serde::{Deserialize, Serialize};

use super::factor::{Factor, Level};
use super::file::{Claim, GapKeys, Published};
use super::measure::Measure;
use super::tuning::{Search, Tuning};

/// All that a report needs besides the cells' results. A sweep's folder holds it as `sweep.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// The sweep file, as seen from the folder; absent in format 1, and for a sweep that is part of mmfq.
    pub source: Option<String>,
    /// The versions of the model and the method that its cells run under.
    #[serde(default = "first_versions")]
    pub versions: (u32, u32),
    /// The sweep's title.
    pub title: String,
    /// The name that the file gives this state of the sweep.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Words on the whole sweep.
    pub note: String,
    /// Ways in which this run differs from its file.
    pub caveats: Vec<String>,
    /// The experiments in order.
    pub experiments: Vec<Experiment>,
    /// The claims, fixed before any cell ran.
    pub claims: Vec<Claim>,
}

/// Some policies in some cases under some seeds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Experiment {
    /// Names its files.
    pub name: String,
    /// Its heading.
    pub title: String,
    /// Words under the heading.
    pub note: String,
    /// What its tables show.
    pub measures: Vec<Measure>,
    /// The reward that counts as converged; if absent, halfway from the worst start to the best end in each case.
    pub threshold: Option<f64>,
    /// If present, it gives each seed a threshold of its own instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<Gap>,
    /// If it has a leaderboard: the policies that score 0 and 1 there, as indices.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub leaderboard: Option<[usize; 2]>,
    /// Whether to draw learning curves.
    pub curves: bool,
    /// The horizontal axis of its figures, in place of the key that varies.
    pub plot_against: Option<Measure>,
    /// What tells the cases apart. From one case to the next, the last factor changes first.
    pub factors: Vec<Factor>,
    /// The policies' labels.
    pub policies: Vec<String>,
    /// What each policy is, in a sentence or two; empty if an earlier release wrote the folder.
    #[serde(default)]
    pub summaries: Vec<String>,
    /// The policy from which paired differences are taken, as an index.
    #[serde(default)]
    pub reference: usize,
    /// The seeds.
    pub seeds: Vec<u64>,
    /// The cases.
    pub cases: Vec<Case>,
    /// Numbers to show beside ours.
    pub published: Vec<Published>,
    /// Whether each of its cells that learns leaves a run folder.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keeps_policies: bool,
    /// Whether some of its learners are scored on held-out episodes as they learn.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_held_out_curves: bool,
    /// The slots after which some of them are, by `train.held_out_slots`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub held_out_slots: BTreeSet<u64>,
    /// Whether its cells record a best response's gain as that learns.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_best_responses: bool,
    /// Present if some of its policies are tuned. In a folder's file their cases name no real cells.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tuning: Option<Tuning>,
}

/// A threshold that lies a share of the way from one policy's held-out reward to another's, on the same flights.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gap {
    /// The two policies, as indices into the experiment's.
    pub ends: [usize; 2],
    /// The share.
    pub share: f64,
}

impl Gap {
    pub(super) fn between(keys: &GapKeys, policies: &[String]) -> Result<Self, SettingsError> {
        Ok(Self { ends: ends("gap", [&keys.from, &keys.to], policies)?, share: keys.share })
    }
}

/// Where the two policies that `key` names by its `from` and `to` are among some.
pub(super) fn ends(key: &str, [from, to]: [&str; 2], policies: &[String]) -> Result<[usize; 2], SettingsError> {
    let (from_key, to_key) = (format!("{key}.from"), format!("{key}.to"));
    if from == to {
        return Err(invalid(&to_key, format!("is the same as `{from_key}`; name a better policy")));
    }
    Ok([find(&from_key, from, policies.iter())?, find(&to_key, to, policies.iter())?])
}

/// Where the name that `key` gives is among `names`.
pub(super) fn find<'a>(
    key: &str,
    wanted: &str,
    names: impl Iterator<Item = &'a String> + Clone,
) -> Result<usize, SettingsError> {
    let missing = || invalid(key, format!("names `{wanted}`, which is not there; {}", hint(wanted, names.clone())));
    names.clone().position(|name| name == wanted).ok_or_else(missing)
}

/// The versions of a layout of format 1, which did not record them.
fn first_versions() -> (u32, u32) {
    (1, 1)
}

impl Layout {
    /// A sentence that names its version, if it has one.
    pub fn version_note(&self) -> Option<String> {
        self.version.as_ref().map(|version| format!("Version: {version}."))
    }

    /// Whether any of its experiments keeps its trained policies.
    pub fn keeps_policies(&self) -> bool {
        self.experiments.iter().any(|experiment| experiment.keeps_policies)
    }

    /// Every search of every experiment.
    pub fn searches(&self) -> impl Iterator<Item = (&Experiment, &Tuning, &Search)> {
        self.experiments
            .iter()
            .flat_map(|experiment| experiment.searches().map(move |(tuning, search)| (experiment, tuning, search)))
    }

    /// Every cell's id, those of trials included, as often as it is used.
    pub(super) fn cell_ids(&self) -> impl Iterator<Item = &String> {
        let cases = self.experiments.iter().flat_map(|experiment| &experiment.cases);
        let of_trials = self.searches().flat_map(|(_, _, search)| search.cell_ids());
        cases.flat_map(|case| case.cells.iter().flatten()).chain(of_trials)
    }
}

impl Experiment {
    /// Refuses two thresholds, and measures of held-out curves that would have no value.
    pub(super) fn check_held_out_measures(&self) -> Result<(), SettingsError> {
        if self.threshold.is_some() && self.gap.is_some() {
            return Err(invalid("gap", "and `threshold` both set the threshold; remove one"));
        }
        self.measures.iter().try_for_each(|&measure| self.check_has("measures", measure))?;
        self.tuning.iter().try_for_each(|tuning| self.check_has("tuning.measure", tuning.measure))
    }

    /// Refuses a measure of held-out curves, which `key` names, if it would have no value.
    pub(super) fn check_has(&self, key: &str, measure: Measure) -> Result<(), SettingsError> {
        let lacks_level = measure.needs_threshold() && self.threshold.is_none() && self.gap.is_none();
        let lacking = match measure.needs_held_out_curve() {
            true if !self.has_held_out_curves => "scores along the way; set `train.held_out_slots`",
            true if lacks_level => "a level to reach; set `gap` or `threshold`",
            _ => return Ok(()),
        };
        Err(invalid(key, format!("has `{}`, which needs {lacking}", measure.name())))
    }

    /// Refuses published numbers that no table would show.
    pub(super) fn check_published(&self) -> Result<(), SettingsError> {
        let is_shown = |row: &&Published| {
            row.values.len() == self.cases.len()
                && self.policies.contains(&row.policy)
                && self.measures.contains(&row.measure)
        };
        let Some(row) = self.published.iter().find(|row| !is_shown(row)) else { return Ok(()) };
        let needs = format!(
            "one of the experiment's policies and measures, and {} values, one for each case",
            self.cases.len()
        );
        Err(invalid("published", format!("needs {needs}; see `{}`", row.policy)))
    }
}

/// One scenario of an experiment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// Its column's heading.
    pub label: String,
    /// For each policy and seed, the cell's id.
    pub cells: Vec<Vec<String>>,
}

/// One policy in one case.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    /// The experiment.
    pub experiment: &'a Experiment,
    /// One of its cases.
    pub case: &'a Case,
    /// An index into its policies.
    pub policy: usize,
}

impl Experiment {
    /// Each of its searches, with the tuning that they share.
    pub fn searches(&self) -> impl Iterator<Item = (&Tuning, &Search)> {
        self.tuning.iter().flat_map(|tuning| tuning.searches.iter().map(move |search| (tuning, search)))
    }

    /// The labels of some of its cases, as one text.
    pub fn labels_of(&self, cases: &[usize]) -> String {
        cases.iter().map(|&case| &*self.cases[case].label).collect::<Vec<_>>().join(" and ")
    }

    /// The same within a sentence, where a bare `paper` would read as the published paper.
    pub fn in_a_sentence(&self, cases: &[usize]) -> String {
        let is_scenario = matches!(&self.factors[..], [only] if only.is_of_scenarios());
        let noun = if is_scenario { "scenario" } else { "case" };
        let quoted: Vec<_> = cases.iter().map(|&case| format!("“{}”", self.cases[case].label)).collect();
        format!("the {noun}{} {}", if cases.len() > 1 { "s" } else { "" }, quoted.join(" and "))
    }

    /// For each factor, the index of its level in a case.
    pub fn level_indices(&self, case: usize) -> Vec<usize> {
        let mut stride = self.cases.len();
        let index = |factor: &Factor| {
            stride /= factor.levels.len();
            case / stride % factor.levels.len()
        };
        self.factors.iter().map(index).collect()
    }

    /// For each factor, its level in a case.
    pub fn levels(&self, case: usize) -> impl DoubleEndedIterator<Item = &Level> {
        self.factors.iter().zip(self.level_indices(case)).map(|(factor, level)| &factor.levels[level])
    }

    /// One policy in one case, both by their indices.
    pub fn place(&self, case: usize, policy: usize) -> Place<'_> {
        Place { experiment: self, case: &self.cases[case], policy }
    }

    /// Every policy in every case.
    pub fn places(&self) -> impl Iterator<Item = Place<'_>> {
        self.cases
            .iter()
            .flat_map(move |case| (0..self.policies.len()).map(move |policy| Place { experiment: self, case, policy }))
    }
}

impl Place<'_> {
    /// The policy's label.
    pub fn label(&self) -> &str {
        &self.experiment.policies[self.policy]
    }
}

pub(super) fn is_file_name(name: &str) -> bool {
    (1..=80).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}
