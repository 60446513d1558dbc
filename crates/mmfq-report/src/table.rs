//! An experiment's tables, before they are given a format.

use mmfq_study::sweep::{Case, Curve, Experiment, Measure, Place, Results, plus_minus};

pub(crate) struct Table {
    /// Names its files.
    pub name: String,
    pub caption: String,
    /// What each row stands for.
    pub corner: &'static str,
    pub columns: Vec<String>,
    pub rows: Vec<(String, Vec<Entry>)>,
}

#[derive(Default)]
pub(crate) struct Entry {
    /// The mean and its interval, or why there is none.
    pub value: String,
    /// The interquartile mean and the standard deviation.
    pub detail: Option<String>,
    /// Seeds that are not in the value, or only as bounds.
    pub warning: Option<String>,
    pub published: Option<String>,
}

impl Table {
    /// The header and each row as one line, with every entry escaped and joined by `between`.
    pub fn lines(&self, escape: fn(&str) -> String, between: &str) -> Vec<String> {
        let line = |first: &str, rest: Vec<String>| {
            [escape(first)].into_iter().chain(rest.iter().map(|text| escape(text))).collect::<Vec<_>>().join(between)
        };
        let header = line(self.corner, self.columns.clone());
        let rows =
            self.rows.iter().map(|(label, entries)| line(label, entries.iter().map(Entry::in_one_line).collect()));
        [header].into_iter().chain(rows).collect()
    }
}

impl Entry {
    fn in_one_line(&self) -> String {
        let notes = [self.published.as_ref().map(|value| format!("paper {value}")), self.warning.clone()];
        notes.into_iter().flatten().fold(self.value.clone(), |line, note| format!("{line} ({note})"))
    }
}

/// A table may be copied out of its report, so its caption ends with the ways in which the run differs from its file.
pub(crate) fn caveats(results: &Results) -> String {
    results.layout.caveats.iter().map(|caveat| format!(" {caveat}")).collect()
}

/// An experiment with one case has one table, with a column for each measure. Any other has a table for each measure,
/// with a column for each case.
pub(crate) fn of(results: &Results, experiment: &Experiment) -> Vec<Table> {
    let caveats = caveats(results);
    let table = |name: String, subject: &str, columns: Vec<(String, usize, Measure)>| {
        let row = |policy: usize| {
            let place = |case: usize| Place { experiment, case: &experiment.cases[case], policy };
            let entries =
                columns.iter().map(|&(_, case, measure)| entry(results, place(case), case, measure)).collect();
            (results.marked_label(place(0)), entries)
        };
        let mut caption = format!("{subject}: means over {} seeds ± 95% intervals", experiment.seeds.len());
        if let Some((.., measure)) = columns.iter().find(|column| column.2.needs_threshold()) {
            caption += &format!("; the threshold {}", threshold_in_words(results, experiment, *measure));
        }
        let rows = (0..experiment.policies.len()).map(row).collect();
        Table {
            name,
            caption: format!("{caption}.{caveats}"),
            corner: "Policy",
            rows,
            columns: columns.into_iter().map(|column| column.0).collect(),
        }
    };
    if let [case] = &experiment.cases[..] {
        let columns = experiment.measures.iter().map(|&measure| (measure.label().to_owned(), 0, measure)).collect();
        return vec![table(experiment.name.clone(), &format!("In {}", case.label), columns)];
    }
    let by_case = |measure: Measure| {
        experiment.cases.iter().enumerate().map(|(at, case)| (case.label.clone(), at, measure)).collect()
    };
    experiment
        .measures
        .iter()
        .map(|&measure| table(format!("{}.{}", experiment.name, measure.name()), measure.label(), by_case(measure)))
        .collect()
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
    let table = |(at, case): (usize, &Case)| {
        let row = |policy: usize| {
            let place = Place { experiment, case, policy };
            let curve = results.curve_of(place, Curve::HeldOut);
            let entry = |&&slots: &&u64| {
                let point = curve.iter().find(|point| point.0 == slots);
                let value = point.map_or("–".into(), |&(_, estimate)| plus_minus(Measure::default(), estimate));
                Entry { value, warning: point.and_then(|_| results.losses(place)), ..Entry::default() }
            };
            curve.first()?;
            Some((results.marked_label(place), columns.iter().map(entry).collect()))
        };
        let subject = format!("Held-out reward in {}, by the slots of learning", case.label);
        Table {
            name: format!("{}.held-out-{at}", experiment.name),
            caption: format!(
                "{subject}: means over {} seeds ± 95% intervals.{}",
                experiment.seeds.len(),
                caveats(results)
            ),
            corner: "Policy",
            columns: columns.iter().map(|slots| slots.to_string()).collect(),
            rows: (0..experiment.policies.len()).filter_map(row).collect(),
        }
    };
    (1..).zip(&experiment.cases).map(table).filter(|table| !table.rows.is_empty()).collect()
}

fn entry(results: &Results, place: Place, case: usize, measure: Measure) -> Entry {
    let published = place.experiment.published.iter().find(|row| row.measure == measure && row.policy == place.label());
    let blank = Entry {
        value: "–".into(),
        detail: None,
        warning: results
            .losses(place)
            .or_else(|| results.seeds_without_gap(place).filter(|_| measure.needs_threshold())),
        published: published.and_then(|row| row.values.get(case)).map(f64::to_string),
    };
    let Some(statistics) = results.statistics(place, measure) else { return blank };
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
    Entry { value: plus_minus(measure, statistics.mean), detail, ..blank }
}
