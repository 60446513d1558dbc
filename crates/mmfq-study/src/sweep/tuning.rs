//! An experiment's tuning as its layout records it, and which trial wins.
//!
//! The layout names the cells that every trial would be reported by, so it is fixed before anything runs. Only the
//! winner's are played.

use mmfq_eval::stats::mean;
use serde::{Deserialize, Serialize};

use super::ending::CellEnding;
use super::file::Best;
use super::measure::Measure;

/// The searches of one experiment, which all have the same budget.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    /// The trials that each search may have. One whose space is smaller has fewer.
    pub budget: usize,
    /// The seeds that trials run on. No table shows results on them.
    pub seeds: Vec<u64>,
    /// What trials are judged by.
    pub measure: Measure,
    /// Which end of that wins.
    pub best: Best,
    /// One for each tuned policy, or for each such policy in each case.
    pub searches: Vec<Search>,
}

/// The search for one policy's settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Search {
    /// An index into the experiment's policies.
    pub policy: usize,
    /// The cases that its trials run on.
    pub tuned_on: Vec<usize>,
    /// The cases that its winner is reported on.
    pub reported_on: Vec<usize>,
    /// The keys.
    pub keys: Vec<String>,
    /// Their values in words.
    pub space: String,
    /// What is tried.
    pub trials: Vec<Trial>,
}

/// One setting of a search's keys.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// Each key's value, as TOML.
    pub values: Vec<String>,
    /// For each key, "lowest" or "highest" if its value is that among all trials and the key could go further.
    pub edges: Vec<Option<String>>,
    /// The ids of its cells, on every case that it is tuned on and every seed of tuning.
    pub cells: Vec<String>,
    /// For each case that is reported and each of the experiment's seeds, the cell that runs if it wins.
    pub if_it_wins: Vec<Vec<String>>,
}

/// How a trial stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    /// Some of its cells have not run, or failed and will run again.
    Waiting,
    /// It diverged on some seed, and cannot win.
    Diverged,
    /// One of its cells has no value of the measure, so it cannot win.
    Unmeasured,
    /// Its mean over its cases and seeds.
    Scored(f64),
}

impl Standing {
    /// The mean, if it has one.
    pub fn score(self) -> Option<f64> {
        if let Self::Scored(score) = self { Some(score) } else { None }
    }

    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Waiting => "missing",
            Self::Diverged => "diverged",
            Self::Unmeasured => "no value",
            Self::Scored(_) => "finished",
        }
    }
}

impl Tuning {
    /// How each trial of a search stands, given how each cell ended.
    pub fn standings<'a>(&self, search: &Search, ending_of: impl Fn(&str) -> Option<&'a CellEnding>) -> Vec<Standing> {
        let standing = |trial: &Trial| {
            let endings: Vec<_> = trial.cells.iter().map(|id| ending_of(id)).collect();
            if endings.iter().any(|ending| matches!(ending, Some(CellEnding::Diverged(_)))) {
                return Standing::Diverged;
            }
            let Some(scores) = endings.into_iter().map(|ending| ending?.scores()).collect::<Option<Vec<_>>>() else {
                return Standing::Waiting;
            };
            let values = scores.into_iter().map(|cell| Some(self.measure.of(cell, 0.0)?.value));
            values
                .collect::<Option<Vec<_>>>()
                .and_then(|values| mean(&values))
                .map_or(Standing::Unmeasured, Standing::Scored)
        };
        search.trials.iter().map(standing).collect()
    }

    /// The trial with the best score, and the first among equals; nothing while any is waiting. If none has a score the
    /// first is run, so that its cells show what goes wrong.
    pub fn winner(&self, standings: &[Standing]) -> Option<usize> {
        if standings.contains(&Standing::Waiting) {
            return None;
        }
        let sign = if self.best == Best::Highest { -1.0 } else { 1.0 };
        let losses = standings.iter().enumerate().filter_map(|(at, standing)| Some((at, sign * standing.score()?)));
        Some(losses.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(at, _)| at))
    }

    /// Whether it fits an experiment of so many policies, cases and seeds.
    pub(super) fn fits(&self, n_policies: usize, n_cases: usize, n_seeds: usize) -> bool {
        self.searches.iter().all(|search| {
            let fits = |trial: &Trial| {
                [trial.values.len(), trial.edges.len()] == [search.keys.len(); 2]
                    && trial.if_it_wins.len() == search.reported_on.len()
                    && trial.if_it_wins.iter().all(|ids| ids.len() == n_seeds)
            };
            let mut cases = search.tuned_on.iter().chain(&search.reported_on);
            let has_trials = !search.trials.is_empty() && search.trials.iter().all(fits);
            search.policy < n_policies && cases.all(|&case| case < n_cases) && has_trials
        })
    }
}

impl Search {
    /// The cells of all its trials.
    pub(super) fn cell_ids(&self) -> impl Iterator<Item = &String> {
        self.trials.iter().flat_map(|trial| &trial.cells)
    }
}
