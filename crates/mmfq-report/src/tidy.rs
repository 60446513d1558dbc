//! Tidy CSV: one observation to a row.

use std::path::Path;

use mmfq_study::sweep::{CellScores, Curve, Estimate, KeptRun, Measure, Place, Results, status};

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

/// A row for each of `rows` at each place, between the columns that name the place and the run's caveats.
fn csv(results: &Results, header: &str, rows: impl Fn(Place) -> Vec<Vec<String>>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let mut write =
        |fields: Vec<String>| writer.write_record(fields).expect("rows of one length can be written to memory");
    write(format!("experiment case policy {header} caveats").split(' ').map(str::to_owned).collect());
    let caveats = vec![as_text(&results.caveats().join(" "))];
    for place in results.layout.experiments.iter().flat_map(|experiment| experiment.places()) {
        let names = [&place.experiment.name, &place.case.label, place.label()].map(as_text);
        rows(place).into_iter().for_each(|row| write([names.to_vec(), row, caveats.clone()].concat()));
    }
    String::from_utf8(writer.into_inner().unwrap_or_default()).unwrap_or_default()
}

/// Every measure of every seed. A seed that did not finish has one row, with its status.
pub(crate) fn by_seed(results: &Results) -> String {
    csv(results, "seed status measure value is_lower_bound", |place| {
        let readings: Vec<_> = Measure::all().map(|measure| (measure, results.readings(place, measure))).collect();
        let mut rows = Vec::new();
        for (at, (seed, ending)) in place.experiment.seeds.iter().zip(results.endings_at(place)).enumerate() {
            let row = |fields: [String; 3]| [&[seed.to_string(), status(ending).to_owned()][..], &fields].concat();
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

/// The statistics of each experiment's own measures.
pub(crate) fn summary(results: &Results) -> String {
    csv(results, "measure seeds values lower_bounds mean mean_low mean_high iqm iqm_low iqm_high sd", |place| {
        let row = |&measure: &Measure| {
            let statistics = results.statistics(place, measure)?;
            let counts = [place.experiment.seeds.len(), statistics.n_values, statistics.n_lower_bounds];
            let mut fields = vec![measure.name().to_owned()];
            fields.extend(counts.map(|count| count.to_string()));
            fields.extend(with_interval(statistics.mean));
            fields.extend(with_interval(statistics.interquartile_mean));
            fields.push(number(statistics.deviation));
            Some(fields)
        };
        place.experiment.measures.iter().filter_map(row).collect()
    })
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
