//! A sweep's cells in memory, and statistics over their seeds.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use mmfq_env::MODEL_VERSION;
use mmfq_eval::Learning;
use mmfq_eval::stats::{Interval, bootstrap, interquartile_mean, mean, t_interval, variance};

use super::ending::{CellEnding, CellScores, Curve, status};
use super::folder::load_cells;
use super::kept::KeptRun;
use super::layout::{Case, Experiment, Gap, Layout, Place};
use super::learning_measures::Reading;
use super::measure::Measure;
use super::tuning::{Search, Standing, Tuning};
use crate::{Error, METHOD_VERSION};

/// A sweep as its folder holds it.
pub struct Results {
    /// Which cells make up which experiments.
    pub layout: Layout,
    /// How each cell ended, by its id; nothing for a cell that has not run.
    pub endings: HashMap<String, Option<CellEnding>>,
}

/// A statistic and its interval.
pub type Estimate = (f64, Option<Interval>);

/// One measure's statistics over the seeds of a place.
pub struct SeedStatistics {
    /// The mean.
    pub mean: Estimate,
    /// The interquartile mean.
    pub interquartile_mean: Estimate,
    /// The standard deviation; absent with one seed.
    pub deviation: Option<f64>,
    /// The seeds that have a value.
    pub n_values: usize,
    /// Those of them whose value is only a lower bound.
    pub n_lower_bounds: usize,
}

impl Results {
    /// Reads a sweep's folder.
    ///
    /// # Errors
    ///
    /// If it holds no sweep, or a damaged or newer file.
    pub fn load(folder: &Path) -> Result<Self, Error> {
        let mut layout = Layout::open(folder)?;
        let (model, method) = layout.versions;
        if layout.versions != (MODEL_VERSION, METHOD_VERSION) {
            layout.caveats.push(format!(
                "Run under model {model} and method {method}, not this release's {MODEL_VERSION} and {METHOD_VERSION}. \
                 Running the sweep again repeats only the cells that the changes touch."
            ));
        }
        let mut endings = load_cells(folder, layout.searches().flat_map(|(_, _, search)| search.cell_ids()))?;
        for Experiment { tuning, cases, .. } in &mut layout.experiments {
            let Some(tuning) = tuning else { continue };
            for search in &tuning.searches {
                let Some(winner) = tuning.winner(&tuning.standings(search, |id| endings[id].as_ref())) else {
                    continue;
                };
                for (&case, ids) in search.reported_on.iter().zip(&search.trials[winner].if_it_wins) {
                    cases[case].cells[search.policy] = ids.clone();
                }
            }
        }
        let reported = load_cells(folder, layout.cell_ids().filter(|&id| !endings.contains_key(id)))?;
        endings.extend(reported);
        Ok(Self { layout, endings })
    }

    /// How each trial of a search stands.
    pub fn standings(&self, tuning: &Tuning, search: &Search) -> Vec<Standing> {
        tuning.standings(search, |id| self.endings[id].as_ref())
    }

    /// A sentence for each reason to doubt a search's winner: a value at the edge of those tried, or no score at all.
    pub fn doubts(&self, experiment: &Experiment, tuning: &Tuning, search: &Search) -> Vec<String> {
        let standings = self.standings(tuning, search);
        let Some(winner) = tuning.winner(&standings) else { return Vec::new() };
        let place = format!("{} in {}", experiment.policies[search.policy], experiment.in_a_sentence(&search.tuned_on));
        if standings[winner].score().is_none() {
            return vec![format!("No trial of {place} has a score, so the first is reported.")];
        }
        let trial = &search.trials[winner];
        let doubt = |((key, value), edge): ((&String, &String), &Option<String>)| {
            let edge = edge.as_ref()?;
            Some(format!("The best {key} of {place}, {value}, is the {edge} tried; a better one may lie beyond it."))
        };
        search.keys.iter().zip(&trial.values).zip(&trial.edges).filter_map(doubt).collect()
    }

    /// How each seed's cell ended; nothing for one that has not run.
    pub fn endings_at<'a>(&'a self, place: Place<'a>) -> impl Iterator<Item = Option<&'a CellEnding>> {
        place.case.cells[place.policy].iter().map(|id| self.endings[id].as_ref())
    }

    /// Each seed's scores; nothing for a cell that did not finish.
    pub fn scores_at<'a>(&'a self, place: Place<'a>) -> impl Iterator<Item = Option<&'a CellScores>> {
        self.endings_at(place).map(|ending| ending?.scores())
    }

    /// The cells of a place that keep their policy and have finished, each with its run folder in the sweep's `folder`.
    pub fn kept_runs<'a>(&'a self, place: Place<'a>, folder: &Path) -> Vec<(&'a CellScores, KeptRun)> {
        if !place.experiment.keeps_policies {
            return Vec::new();
        }
        let cells = place.case.cells[place.policy].iter().zip(self.scores_at(place));
        cells.filter_map(|(id, scores)| Some((scores?, KeptRun::of(folder, id, scores?)?))).collect()
    }

    /// The mean and its interval at each point of a learner's curve.
    pub fn curve(&self, place: Place) -> Vec<(u64, Estimate)> {
        self.curve_of(place, Curve::Learning)
    }

    /// The same for any of a cell's curves.
    pub fn curve_of(&self, place: Place, curve: Curve) -> Vec<(u64, Estimate)> {
        let curves: Vec<_> = self.scores_at(place).filter_map(|cell| cell?.curve(curve)).collect();
        let point = |(at, &(slots, _)): (usize, &(u64, f64))| {
            let rewards: Vec<_> = curves.iter().filter_map(|curve| Some(curve.get(at)?.1)).collect();
            Some((slots, (mean(&rewards)?, t_interval(&rewards))))
        };
        curves.first().map_or_else(Vec::new, |first| first.iter().enumerate().filter_map(point).collect())
    }

    /// The reward that counts as converged, common to all learners of a case.
    pub fn threshold(&self, experiment: &Experiment, case: &Case) -> f64 {
        experiment.threshold.unwrap_or_else(|| {
            let ends = |policy: usize, end: fn(&Learning) -> Option<&(u64, f64)>| {
                let cells = self.scores_at(Place { experiment, case, policy });
                mean(&cells.filter_map(|cell| Some(end(cell?.learning.as_ref()?)?.1)).collect::<Vec<_>>())
            };
            let worst_start = (0..experiment.policies.len())
                .filter_map(|policy| ends(policy, |learning| learning.curve.first()))
                .reduce(f64::min);
            let best_end = (0..experiment.policies.len())
                .filter_map(|policy| ends(policy, |learning| learning.curve.last()))
                .reduce(f64::max);
            worst_start.zip(best_end).map_or(0.0, |(start, end)| (start + end) / 2.0)
        })
    }

    /// Each seed's threshold in a place's case; nothing where either end has no score, or there is no gap.
    fn thresholds_in(&self, gap: Gap, place: Place) -> Vec<Option<f64>> {
        let [near, far] = gap.ends.map(|policy| self.samples(Place { policy, ..place }, Measure::default()));
        let threshold = |(near, far): (Option<Reading>, Option<Reading>)| {
            let (near, far) = (near?.value, far?.value);
            (far > near).then_some(near + gap.share * (far - near))
        };
        near.into_iter().zip(far).map(threshold).collect()
    }

    /// The reward that counts as converged in a case. Under a gap it is the mean of the seeds' own, if any has one.
    pub fn mean_threshold(&self, experiment: &Experiment, case: &Case) -> Option<f64> {
        let Some(gap) = experiment.gap else { return Some(self.threshold(experiment, case)) };
        mean(&self.thresholds_in(gap, Place { experiment, case, policy: 0 }).into_iter().flatten().collect::<Vec<_>>())
    }

    /// The seeds of a place that have no threshold, in words.
    pub fn seeds_without_gap(&self, place: Place) -> Option<String> {
        let thresholds = self.thresholds_in(place.experiment.gap?, place);
        let n_without = thresholds.iter().filter(|threshold| threshold.is_none()).count();
        (n_without > 0).then(|| format!("no gap on {n_without} of {}", thresholds.len()))
    }

    /// What each seed's cell gives by itself. Intervals resample these, since they are independent.
    pub fn samples(&self, place: Place, measure: Measure) -> Vec<Option<Reading>> {
        let n_seeds = place.experiment.seeds.len();
        let thresholds = match place.experiment.gap {
            _ if !measure.needs_threshold() => vec![Some(0.0); n_seeds],
            Some(gap) => self.thresholds_in(gap, place),
            None => vec![Some(self.threshold(place.experiment, place.case)); n_seeds],
        };
        let cells = self.scores_at(place).zip(thresholds);
        let samples: Vec<_> = cells.map(|(cell, threshold)| measure.of(cell?, threshold?)).collect();
        let is_too_few = measure.needs_several_seeds() && samples.iter().flatten().count() < 2;
        if is_too_few { vec![None; samples.len()] } else { samples }
    }

    /// The measure's value for each seed.
    pub fn readings(&self, place: Place, measure: Measure) -> Vec<Option<Reading>> {
        let mut readings = self.samples(place, measure);
        let values = measure.across_seeds(&readings.iter().flatten().map(|sample| sample.value).collect::<Vec<_>>());
        readings.iter_mut().flatten().zip(values).for_each(|(reading, value)| reading.value = value);
        readings
    }

    /// A measure's statistics over the seeds of a place; nothing if no seed has a value.
    pub fn statistics(&self, place: Place, measure: Measure) -> Option<SeedStatistics> {
        let samples: Vec<_> = self.samples(place, measure).into_iter().flatten().collect();
        let values: Vec<_> = samples.iter().map(|sample| sample.value).collect();
        let estimate = |statistic: fn(&[f64]) -> Option<f64>| {
            let of_seeds = |values: &[f64]| statistic(&measure.across_seeds(values));
            Some((of_seeds(&values)?, bootstrap(&values, of_seeds)))
        };
        Some(SeedStatistics {
            mean: estimate(mean)?,
            interquartile_mean: estimate(interquartile_mean)?,
            deviation: variance(&measure.across_seeds(&values)).map(f64::sqrt),
            n_values: values.len(),
            n_lower_bounds: samples.iter().filter(|sample| sample.is_lower_bound).count(),
        })
    }

    /// A policy's label, with what a reader must know to weigh its results.
    pub fn marked_label(&self, place: Place) -> String {
        let mut label = place.label().to_owned();
        let is_lost = |standing| matches!(standing, Standing::Diverged | Standing::Unmeasured);
        let searches = place.experiment.searches().filter(|(_, search)| search.policy == place.policy);
        let have_failed = searches.map(|(tuning, search)| self.standings(tuning, search).into_iter().all(is_lost));
        label += match have_failed.max() {
            Some(true) => " (no trial scored)",
            Some(false) => " (tuned)",
            None => "",
        };
        let Some(CellScores { evaluation, .. }) = self.scores_at(place).flatten().next() else { return label };
        if evaluation.is_central {
            label += " (central)";
        }
        if evaluation.is_learning {
            label += " (learns while scored)";
        }
        if let Some(unfinished) = evaluation.unfinished {
            label += &format!(" ({unfinished})");
        }
        let mut everywhere = (0..place.experiment.cases.len()).map(|case| place.experiment.place(case, place.policy));
        if everywhere.any(|place| self.scores_at(place).flatten().any(|cell| cell.is_shipped)) {
            label += " (shipped)";
        }
        label
    }

    /// The seeds of a place that did not finish, in words.
    pub fn losses(&self, place: Place) -> Option<String> {
        let counts = ["diverged", "failed", "missing"]
            .map(|word| (self.endings_at(place).filter(|&ending| status(ending) == word).count(), word));
        let parts: Vec<_> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, word)| format!("{count} of {} {word}", place.experiment.seeds.len()))
            .collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    }

    /// The layout's caveats, and a count of the cells that did not finish. A trial that diverged has done its job, and
    /// only its search's table shows it.
    pub fn caveats(&self) -> Vec<String> {
        let cases = self.layout.experiments.iter().flat_map(|experiment| &experiment.cases);
        let reported: BTreeSet<_> = cases.flat_map(|case| case.cells.iter().flatten()).collect();
        let count = |word: &str| {
            let counted = self.endings.iter().filter(|(id, _)| word != "diverged" || reported.contains(id));
            counted.filter(|(_, ending)| status(ending.as_ref()) == word).count()
        };
        let lost = [("missing", "have not run yet"), ("failed", "failed"), ("diverged", "diverged")]
            .into_iter()
            .filter(|(word, _)| count(word) > 0);
        let lost = lost.map(|(word, words)| format!("{} of {} cells {words}.", count(word), self.endings.len()));
        let places = self.layout.experiments.iter().flat_map(Experiment::places);
        let unfinished = places.filter_map(|place| {
            let unfinished = self.scores_at(place).flatten().next()?.evaluation.unfinished?;
            Some(format!("The run {} is {unfinished}.", place.label()))
        });
        self.layout.caveats.iter().cloned().chain(lost).chain(unfinished.collect::<BTreeSet<_>>()).collect()
    }

    /// Each failure's place and message.
    pub fn failures(&self, experiment: &Experiment) -> Vec<String> {
        let mut lines = Vec::new();
        for place in experiment.places() {
            for (ending, seed) in self.endings_at(place).zip(&experiment.seeds) {
                if let Some(CellEnding::Diverged(message) | CellEnding::Failed(message)) = ending {
                    lines.push(format!("{} in {}, seed {seed}: {message}", place.label(), place.case.label));
                }
            }
        }
        for (_, search) in experiment.searches() {
            for (number, trial) in (1..).zip(&search.trials) {
                let failed = trial.cells.iter().find_map(|id| match &self.endings[id] {
                    Some(CellEnding::Failed(message)) => Some(message),
                    _ => None,
                });
                lines.extend(
                    failed.map(|message| format!("{}, trial {number}: {message}", experiment.policies[search.policy])),
                );
            }
        }
        lines
    }
}

/// A value with half the width of its interval.
pub fn plus_minus(measure: Measure, (value, interval): Estimate) -> String {
    let half =
        interval.map_or_else(String::new, |Interval { low, high }| format!(" ± {}", measure.show((high - low) / 2.0)));
    format!("{}{half}", measure.show(value))
}
