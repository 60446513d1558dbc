//! Tidy CSV: one observation to a row.

use std::path::Path;

use mmfq_study::sweep::{CellScores, Curve, Estimate, Experiment, KeptRun, Measure, Place, Rank, Results, status};

use crate::leaderboard::LeaderboardRow;
use crate::scores::Scores;

/// A spreadsheet runs a cell that starts like a formula; an apostrophe in front keeps it text.
fn as_text(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    format!("{}{text}", if is_formula { "'" } else { "" })
}

fn number(value: Option<f64>) -> String {
    value.map_or_else(String::new, |value| value.to_string())
}

fn with_interval((value, interval): Estimate) -> [String; 3] {
    [Some(value), interval.map(|interval| interval.low), interval.map(|interval| interval.high)].map(number)
}

/// The keys that some experiments' cases set, `scenario` among them.
fn varied_keys(experiments: &[Experiment]) -> Vec<&str> {
    let levels = experiments.iter().flat_map(|experiment| &experiment.factors).flat_map(|factor| &factor.levels);
    let mut keys = Vec::new();
    for (key, _) in levels.flat_map(|level| &level.values) {
        keys.extend((!keys.contains(&key.as_str())).then_some(key.as_str()));
    }
    keys
}

/// A row for each of `rows` at each place of some experiments. It starts with the names of the place, and ends with the
/// keys that its case sets, the run's caveats and any version. `rows` is also given the indices of the experiment and the case.
fn csv_of(
    results: &Results,
    experiments: &[Experiment],
    header: &str,
    rows: impl Fn(Place, [usize; 2]) -> Vec<Vec<String>>,
) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let mut write =
        |fields: Vec<String>| writer.write_record(fields).expect("rows of one length can be written to memory");
    let keys = varied_keys(experiments);
    let first_columns = ["experiment", "case", "policy"].into_iter().chain(header.split(' '));
    let version = results.layout.version.as_deref();
    let last_columns = keys.iter().copied().chain(["caveats"]).chain(version.map(|_| "version"));
    write(first_columns.chain(last_columns).map(as_text).collect());
    let of_run: Vec<_> = [&*results.caveats().join(" ")].into_iter().chain(version).map(as_text).collect();
    for (at, experiment) in experiments.iter().enumerate() {
        for case in 0..experiment.cases.len() {
            let value_of = |key: &&str| match experiment.levels(case).rev().find_map(|level| level.value(key)) {
                Some(value) if value.parse::<f64>().is_ok_and(f64::is_finite) => value.to_owned(),
                value => as_text(value.unwrap_or_default()),
            };
            let last_fields: Vec<_> = keys.iter().map(value_of).chain(of_run.clone()).collect();
            for place in (0..experiment.policies.len()).map(|policy| experiment.place(case, policy)) {
                let names = [&experiment.name, &place.case.label, place.label()].map(as_text);
                rows(place, [at, case]).into_iter().for_each(|row| write([&names[..], &row, &last_fields].concat()));
            }
        }
    }
    String::from_utf8(writer.into_inner().unwrap_or_default()).unwrap_or_default()
}

/// The same for the whole sweep.
fn csv(results: &Results, header: &str, rows: impl Fn(Place) -> Vec<Vec<String>>) -> String {
    csv_of(results, &results.layout.experiments, header, |place, _| rows(place))
}

fn has_shipped_cells(results: &Results) -> bool {
    results.endings.values().flatten().filter_map(|ending| ending.scores()).any(|cell| cell.is_shipped)
}

/// Every measure of every seed. A seed that did not finish has one row, with its status.
pub(crate) fn by_seed(results: &Results) -> String {
    let marks_shipped = has_shipped_cells(results);
    let header = format!("seed status measure value is_lower_bound{}", if marks_shipped { " is_shipped" } else { "" });
    csv(results, &header, |place| {
        let readings: Vec<_> = Measure::all().map(|measure| (measure, results.readings(place, measure))).collect();
        let mut rows = Vec::new();
        for (at, (seed, ending)) in place.experiment.seeds.iter().zip(results.endings_at(place)).enumerate() {
            let is_shipped = ending.and_then(|ending| ending.scores()).is_some_and(|cell| cell.is_shipped);
            let mark = Vec::from_iter(marks_shipped.then(|| is_shipped.to_string()));
            let row =
                |fields: [String; 3]| [&[seed.to_string(), status(ending).to_owned()][..], &fields, &mark].concat();
            for (measure, readings) in &readings {
                let Some(reading) = readings[at] else { continue };
                rows.push(row([measure.name().into(), reading.value.to_string(), reading.is_lower_bound.to_string()]));
            }
            if ending.and_then(|ending| ending.scores()).is_none() {
                rows.push(row(Default::default()));
            }
        }
        rows
    })
}

/// The statistics of each experiment's own measures. `scores` holds those of each experiment.
pub(crate) fn summary(results: &Results, scores: &[&[Scores]]) -> String {
    let header = "measure seeds values lower_bounds mean mean_low mean_high iqm iqm_low iqm_high sd \
                  rank compared_with difference difference_low difference_high";
    let marks_shipped = has_shipped_cells(results);
    let header = format!("{header}{}", if marks_shipped { " shipped_cells" } else { "" });
    csv_of(results, &results.layout.experiments, &header, |place, [experiment, case]| {
        let n_shipped = results.scores_at(place).flatten().filter(|cell| cell.is_shipped).count();
        let row = |scores: &Scores| {
            let score = &scores.by_case[case][place.policy];
            let statistics = score.statistics.as_ref()?;
            let counts = [place.experiment.seeds.len(), statistics.n_values, statistics.n_lower_bounds];
            let mut fields = vec![scores.measure.name().to_owned()];
            fields.extend(counts.map(|count| count.to_string()));
            fields.extend(with_interval(statistics.mean));
            fields.extend(with_interval(statistics.interquartile_mean));
            fields.push(number(statistics.deviation));
            fields.push(score.rank.map_or("", Rank::name).to_owned());
            fields.push(as_text(&place.experiment.policies[place.experiment.reference]));
            let exact = score.difference.filter(|difference| difference.are_bounds == [false; 2]);
            fields.extend(exact.map(|difference| with_interval(difference.estimate)).unwrap_or_default());
            fields.extend(marks_shipped.then(|| n_shipped.to_string()));
            Some(fields)
        };
        scores[experiment].iter().filter_map(row).collect()
    })
}

/// Every curve of every seed of one experiment; nothing if it has none.
pub(crate) fn curves_by_seed(results: &Results, experiment: &Experiment) -> Option<String> {
    let kinds = [(Curve::Learning, "learning"), (Curve::HeldOut, "held-out"), (Curve::BestResponse, "best-response")];
    let mut cells = experiment.places().flat_map(|place| results.scores_at(place)).flatten();
    cells.find(|cell| kinds.iter().any(|&(curve, _)| cell.curve(curve).is_some()))?;
    Some(csv_of(results, std::slice::from_ref(experiment), "curve seed slots value", |place, _| {
        let mut rows = Vec::new();
        for (curve, name) in kinds {
            for (seed, cell) in experiment.seeds.iter().zip(results.scores_at(place)) {
                let row = |(slots, value): &(u64, f64)| {
                    vec![name.to_owned(), seed.to_string(), slots.to_string(), value.to_string()]
                };
                rows.extend(cell.and_then(|cell| cell.curve(curve)).unwrap_or_default().iter().map(row));
            }
        }
        rows
    }))
}

/// Which run folder in the sweep's `folder` is which cell's, and what `evaluate` needs to score it as the cell did.
pub(crate) fn kept_policies(results: &Results, folder: &Path) -> String {
    csv(results, "seed evaluation_episodes folder pretraining status", |place| {
        let row = |(scores, kept): (&CellScores, KeptRun)| {
            vec![
                scores.evaluation.seed.to_string(),
                scores.evaluation.episodes.to_string(),
                kept.folder,
                kept.pretraining.unwrap_or_default(),
                kept.status.name().to_owned(),
            ]
        };
        results.kept_runs(place, folder).into_iter().map(row).collect()
    })
}

/// One kind of curve, whose values are called `name`.
pub(crate) fn curves(results: &Results, curve: Curve, name: &str) -> String {
    csv(results, &format!("slots {name} {name}_low {name}_high"), |place| {
        let row = |(slots, estimate): (u64, _)| [&[slots.to_string()][..], &with_interval(estimate)].concat();
        results.curve_of(place, curve).into_iter().map(row).collect()
    })
}

/// A row for each key of each trial. A search lies under the first case that it is reported on.
pub(crate) fn trials(results: &Results) -> String {
    csv(results, "tuned_on trial status measure mean is_best key value edge", |place| {
        let Place { experiment, case, policy } = place;
        let is_first_case =
            |cases: &[usize]| cases.first().is_some_and(|&first| experiment.cases[first].label == case.label);
        let mut rows = Vec::new();
        for (tuning, search) in
            experiment.searches().filter(|(_, search)| search.policy == policy && is_first_case(&search.reported_on))
        {
            let standings = results.standings(tuning, search);
            for (at, (trial, standing)) in search.trials.iter().zip(&standings).enumerate() {
                let of_trial = [
                    as_text(&experiment.labels_of(&search.tuned_on)),
                    (at + 1).to_string(),
                    standing.name().to_owned(),
                    tuning.measure.name().to_owned(),
                    number(standing.score()),
                    (tuning.winner(&standings) == Some(at)).to_string(),
                ];
                for ((key, value), edge) in search.keys.iter().zip(&trial.values).zip(&trial.edges) {
                    // A value is TOML, so only a number can start like a formula.
                    let of_key = [key.clone(), value.clone(), edge.clone().unwrap_or_default()];
                    rows.push([&of_trial[..], &of_key].concat());
                }
            }
        }
        rows
    })
}

/// A row for each policy on a leaderboard.
pub(crate) fn leaderboard(rows: Vec<LeaderboardRow>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for mut row in rows {
        for text in [&mut row.experiment, &mut row.policy, &mut row.caveats].into_iter().chain(&mut row.version) {
            *text = as_text(text);
        }
        writer.serialize(row).expect("plain fields can be written to memory");
    }
    String::from_utf8(writer.into_inner().unwrap_or_default()).unwrap_or_default()
}
