//! Tidy CSV: one observation to a row.

use mmfq_study::sweep::Measure;
use mmfq_study::sweep::{Estimate, Place, Results, status};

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
        let readings = Measure::ALL.map(|measure| (measure.key(), results.readings(place, measure)));
        let mut rows = Vec::new();
        for (at, (seed, outcome)) in place.experiment.seeds.iter().zip(results.outcomes_at(place)).enumerate() {
            let of_seed = readings.iter().filter_map(|(key, readings)| {
                readings[at].map(|reading| [key.clone(), reading.value.to_string(), reading.is_lower_bound.to_string()])
            });
            let blank = (status(outcome) != "finished").then(Default::default);
            rows.extend(
                of_seed.chain(blank).map(|rest| [&[seed.to_string(), status(outcome).to_owned()][..], &rest].concat()),
            );
        }
        rows
    })
}

/// The statistics of each experiment's own measures.
pub(crate) fn summary(results: &Results) -> String {
    csv(results, "measure seeds values lower_bounds mean mean_low mean_high iqm iqm_low iqm_high sd", |place| {
        let row = |&measure: &Measure| {
            let summary = results.summary(place, measure)?;
            let counts =
                [place.experiment.seeds.len(), summary.n_values, summary.n_lower_bounds].map(|count| count.to_string());
            Some(
                [
                    &[measure.key()][..],
                    &counts,
                    &with_interval(summary.mean),
                    &with_interval(summary.interquartile_mean),
                    &[number(summary.deviation)],
                ]
                .concat(),
            )
        };
        place.experiment.measures.iter().filter_map(row).collect()
    })
}

/// Rewards while learning.
pub(crate) fn curves(results: &Results) -> String {
    csv(results, "slots reward reward_low reward_high", |place| {
        results
            .curve(place)
            .into_iter()
            .map(|(slots, reward)| [&[slots.to_string()][..], &with_interval(reward)].concat())
            .collect()
    })
}
