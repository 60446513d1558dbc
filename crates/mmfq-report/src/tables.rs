//! An experiment's tables of scores and of paired differences.

use mmfq_study::sweep::{Curve, Experiment, Measure, Rank, Results, plus_minus};

use crate::facets::Facets;
use crate::scores::{Score, Scores};
use crate::table::{Column, Entry, NO_VALUE, Table};

/// A table may be copied out of its report, so its caption ends with the sweep's version, and the ways in which the run
/// differs from its file.
pub(crate) fn provenance(results: &Results) -> String {
    results.layout.version_note().iter().chain(&results.layout.caveats).map(|sentence| format!(" {sentence}")).collect()
}

/// What an experiment's numbers are, for a caption.
pub(crate) fn basis(experiment: &Experiment) -> String {
    match experiment.seeds.len() {
        1 => "one seed, which gives no intervals".to_owned(),
        n_seeds => format!("means over {n_seeds} seeds ± 95% intervals"),
    }
}

/// What one table shows.
struct Subject<'a> {
    name: String,
    /// Begins its caption.
    words: String,
    /// Each with its case and its measure's scores.
    columns: Vec<(Column, usize, &'a Scores)>,
}

/// An experiment with one case has one subject, with a column for each measure. Any other has a subject for each
/// measure, with a column for each case. Each gets a table of scores, and one of paired differences.
pub(crate) fn of(results: &Results, experiment: &Experiment, all: &[Scores]) -> Vec<Table> {
    let subjects = match experiment.cases.len() {
        1 => vec![Subject {
            name: experiment.name.clone(),
            words: format!("Scores in {}", experiment.in_a_sentence(&[0])),
            columns: all.iter().map(|scores| (Column::headed(scores.measure.label()), 0, scores)).collect(),
        }],
        _ => {
            let columns = columns_of_cases(experiment);
            let subject = |scores| subject_of(experiment, scores, &columns);
            all.iter().map(subject).collect()
        }
    };
    let both = |subject| [Some(of_scores(results, experiment, subject)), of_differences(results, experiment, subject)];
    subjects.iter().flat_map(both).flatten().collect()
}

fn subject_of<'a>(experiment: &Experiment, scores: &'a Scores, columns: &[(Column, usize)]) -> Subject<'a> {
    let by_scenario = experiment.factors.iter().any(|factor| factor.is_of_scenarios() && factor.levels.len() > 1);
    Subject {
        name: format!("{}.{}", experiment.name, scores.measure.name()),
        words: format!("{}{}", scores.measure.label(), if by_scenario { " in each scenario" } else { "" }),
        columns: columns.iter().map(|(column, case)| (column.clone(), *case, scores)).collect(),
    }
}

/// A column for each case, grouped by facet.
fn columns_of_cases(experiment: &Experiment) -> Vec<(Column, usize)> {
    let Facets { along, facets } = Facets::of(experiment);
    let mut columns = Vec::new();
    for facet in facets {
        let group = facet.levels.iter().map(|(_, level)| &*level.label).collect::<Vec<_>>().join(", ");
        for (case, level) in facet.cases.into_iter().zip(&along.levels) {
            let heading = if group.is_empty() { &experiment.cases[case].label } else { &level.label };
            columns.push((Column { group: group.clone(), heading: heading.clone() }, case));
        }
    }
    columns
}

fn of_scores(results: &Results, experiment: &Experiment, subject: &Subject) -> Table {
    let row = |policy: usize| {
        let entry = |&(_, case, scores): &(_, usize, &Scores)| {
            entry(results, experiment, [case, policy], scores.measure, &scores.by_case[case][policy])
        };
        (results.marked_label(experiment.place(0, policy)), subject.columns.iter().map(entry).collect::<Vec<_>>())
    };
    let rows: Vec<_> = (0..experiment.policies.len()).map(row).collect();
    let mut caption = format!("{}: {}", subject.words, basis(experiment));
    if let Some((.., scores)) = subject.columns.iter().find(|(.., scores)| scores.measure.needs_threshold()) {
        caption += &format!("; the threshold {}", threshold_in_words(results, experiment, scores.measure));
    }
    let has_rank = |rank| rows.iter().flat_map(|(_, entries)| entries).any(|entry| entry.rank == Some(rank));
    caption += match (has_rank(Rank::Best), has_rank(Rank::Tied)) {
        (true, true) => ". Bold is the best, and † marks those that a paired interval does not tell from it",
        (true, false) => ". Bold is the best",
        (false, _) => "",
    };
    let mut cells = experiment.places().flat_map(|place| results.scores_at(place)).flatten();
    if has_rank(Rank::Best) && cells.any(|cell| cell.evaluation.is_central) {
        caption += "; central policies are not ranked";
    }
    if rows.iter().flat_map(|(_, entries)| entries).any(|entry| entry.value == NO_VALUE && entry.warning.is_none()) {
        caption += ". A dash means that the scenario lacks the part that is measured, or the policy the learning";
    }
    Table {
        name: subject.name.clone(),
        caption: format!("{caption}.{}", provenance(results)),
        corner: "Policy",
        columns: subject.columns.iter().map(|(column, ..)| column.clone()).collect(),
        rows,
    }
}

fn of_differences(results: &Results, experiment: &Experiment, subject: &Subject) -> Option<Table> {
    let columns: Vec<_> = subject.columns.iter().filter(|(.., scores)| scores.has_differences()).collect();
    let row = |policy: usize| {
        let entry = |&&(_, case, scores): &&(_, usize, &Scores)| {
            let difference = scores.by_case[case][policy].difference;
            Entry::of(difference.map_or(NO_VALUE.to_owned(), |difference| difference.show(scores.measure)))
        };
        (results.marked_label(experiment.place(0, policy)), columns.iter().map(entry).collect())
    };
    let reference = &experiment.policies[experiment.reference];
    let rows: Vec<(_, Vec<Entry>)> =
        (0..experiment.policies.len()).filter(|&policy| policy != experiment.reference).map(row).collect();
    let differences = || {
        let of_columns = columns.iter().flat_map(|(_, case, scores)| scores.by_case[*case].iter().enumerate());
        of_columns.filter(|&(policy, _)| policy != experiment.reference).map(|(_, score)| score.difference)
    };
    let mut legend = String::new();
    if differences().flatten().any(|difference| difference.are_bounds.contains(&true)) {
        legend += " Where a seed did not reach the threshold, the difference is a bound or unknown.";
    }
    if differences().any(|difference| difference.is_none()) {
        legend += " A dash means that some seed lacks one of the two values.";
    }
    (!columns.is_empty()).then(|| Table {
        name: format!("{}.paired", subject.name),
        caption: format!(
            "{}, as differences from {reference} on the same flights: {}.{legend}{}",
            subject.words,
            basis(experiment),
            provenance(results)
        ),
        corner: "Policy",
        columns: columns.iter().map(|(column, ..)| column.clone()).collect(),
        rows,
    })
}

fn threshold_in_words(results: &Results, experiment: &Experiment, measure: Measure) -> String {
    if let Some(gap) = experiment.gap {
        let [near, far] = gap.ends.map(|policy| &experiment.policies[policy]);
        return format!(
            "lies {:.0}% of the way from the reward of {near} to that of {far}, seed by seed",
            100.0 * gap.share
        );
    }
    let mut thresholds: Vec<_> =
        experiment.cases.iter().map(|case| format!("{:.3}", results.threshold(experiment, case))).collect();
    thresholds.dedup();
    let when = if measure.needs_held_out_curve() { "" } else { " while learning" };
    format!("is a reward of {}{when}", thresholds.join(", "))
}

/// For each case, the held-out reward after each number of slots in `train.held_out_slots`.
pub(crate) fn of_held_out_slots(results: &Results, experiment: &Experiment) -> Vec<Table> {
    if experiment.held_out_slots.is_empty() {
        return Vec::new();
    }
    let columns: Vec<_> = [0].iter().chain(&experiment.held_out_slots).collect();
    let table = |case: usize| {
        let row = |policy: usize| {
            let place = experiment.place(case, policy);
            let curve = results.curve_of(place, Curve::HeldOut);
            let entry = |&&slots: &&u64| {
                let point = curve.iter().find(|point| point.0 == slots);
                let value = point.map_or(NO_VALUE.into(), |&(_, estimate)| plus_minus(Measure::default(), estimate));
                Entry { warning: point.and_then(|_| results.losses(place)), ..Entry::of(value) }
            };
            curve.first()?;
            Some((results.marked_label(place), columns.iter().map(entry).collect()))
        };
        let subject = format!("Held-out reward in {}, by the slots of learning", experiment.in_a_sentence(&[case]));
        Table {
            name: format!("{}.held-out-{}", experiment.name, case + 1),
            caption: format!("{subject}: {}.{}", basis(experiment), provenance(results)),
            corner: "Policy",
            columns: columns.iter().map(|slots| Column::headed(slots.to_string())).collect(),
            rows: (0..experiment.policies.len()).filter_map(row).collect(),
        }
    };
    (0..experiment.cases.len()).map(table).filter(|table| !table.rows.is_empty()).collect()
}

fn entry(
    results: &Results,
    experiment: &Experiment,
    [case, policy]: [usize; 2],
    measure: Measure,
    score: &Score,
) -> Entry {
    let place = experiment.place(case, policy);
    let published = experiment.published.iter().find(|row| row.measure == measure && row.policy == place.label());
    let blank = Entry {
        warning: results
            .losses(place)
            .or_else(|| results.seeds_without_gap(place).filter(|_| measure.needs_threshold())),
        published: published.and_then(|row| row.values.get(case)).map(f64::to_string),
        ..Entry::of(NO_VALUE)
    };
    let Some(statistics) = &score.statistics else { return blank };
    let n_unreached = if measure.needs_threshold() { statistics.n_lower_bounds } else { 0 };
    if n_unreached == statistics.n_values {
        return Entry { value: "not reached".into(), ..blank };
    }
    if n_unreached > 0 {
        let warning = [Some(format!("not reached by {n_unreached} of {}", statistics.n_values)), blank.warning.clone()];
        let warning = Some(warning.into_iter().flatten().collect::<Vec<_>>().join(", "));
        return Entry { value: format!("over {}", measure.show(statistics.mean.0)), warning, ..blank };
    }
    let detail = statistics.deviation.map(|deviation| {
        format!("IQM {}, SD {}", plus_minus(measure, statistics.interquartile_mean), measure.show(deviation))
    });
    Entry { value: plus_minus(measure, statistics.mean), rank: score.rank, detail, ..blank }
}
