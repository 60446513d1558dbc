//! An experiment's figures of its measures.

use std::collections::BTreeSet;

use mmfq_study::sweep::{Estimate, Experiment, Factor, Level, Place, Results};

use crate::chart::{Chart, Form, Panel, Point, Series, Style, Styles, Trace};
use crate::facets::{Facet, Facets};
use crate::key_names::in_words;
use crate::scores::Scores;

/// More would not fit a page, so further panels go on further sheets.
const PANELS_ON_A_SHEET: usize = 6;
/// Nobody reads more figures of one subject than this, and the CSV files hold all.
pub(crate) const MAX_SHEETS: usize = 12;

/// A chart with its place in the report.
pub(crate) struct Figure {
    /// Names its files.
    pub name: String,
    pub caption: String,
    pub chart: Chart,
}

/// What all figures of an experiment are made from.
pub(crate) struct Source<'a> {
    pub results: &'a Results,
    pub experiment: &'a Experiment,
    pub styles: &'a Styles<'a>,
    pub caveats: &'a [String],
}

/// What stands for a policy in a case, both given by their indices; nothing if it has no value there.
type PointOf<'a> = &'a dyn Fn(usize, usize) -> Option<Point>;

/// A figure's panels, before they are put on sheets.
struct Panels {
    form: Form,
    panels: Vec<Panel>,
    /// What changes along a line that its axis does not say.
    note: Option<String>,
}

impl Source<'_> {
    /// A figure of each measure, and one of the paired differences in the first.
    pub fn figures(&self, all: &[Scores]) -> Vec<Figure> {
        let experiment = self.experiment;
        let against = experiment.plot_against.map(|measure| Scores::of(self.results, experiment, measure));
        let against = against.filter(|scores| scores.by_case.iter().flatten().any(|score| score.statistics.is_some()));
        let is_alone = all.len() == 1;
        let shown = all
            .iter()
            .filter(|scores| is_alone || against.as_ref().is_none_or(|against| against.measure != scores.measure));
        let mut figures = Vec::new();
        for (at, Scores { measure, by_case }) in shown.enumerate() {
            let score = |case: usize, policy: usize| {
                let statistics = by_case[case][policy].statistics.as_ref()?;
                let is_bound = measure.needs_threshold() && statistics.n_lower_bounds > 0;
                Some(point(statistics.mean, is_bound))
            };
            figures.extend(self.sheets(measure.name(), measure.label(), &score, against.as_ref(), false));
            if at == 0 && against.is_none() {
                let difference = |case: usize, policy: usize| {
                    let difference = by_case[case][policy].difference.filter(|known| known.are_bounds != [true; 2])?;
                    Some(point(difference.estimate, difference.are_bounds.contains(&true)))
                };
                let label =
                    format!("{}, difference from {}", measure.label(), experiment.policies[experiment.reference]);
                figures.extend(self.sheets(&format!("{}.paired", measure.name()), &label, &difference, None, true));
            }
        }
        figures
    }

    /// What a caption says about the intervals, which are drawn as `marks`.
    pub fn basis(&self, marks: &str) -> String {
        match self.experiment.seeds.len() {
            1 => "One seed, which gives no intervals.".to_owned(),
            n_seeds => format!("Means over {n_seeds} seeds; {marks} are 95% intervals."),
        }
    }

    /// One policy's points, under its label and in its style.
    pub fn series(&self, policy: usize, trace: Trace, points: Vec<Point>) -> Series {
        let place = self.experiment.place(0, policy);
        Series { label: self.results.marked_label(place), style: self.styles.get(place.label()), trace, points }
    }

    /// One figure's panels, on as many sheets as they need.
    fn sheets(
        &self,
        name: &str,
        label: &str,
        point_of: PointOf,
        against: Option<&Scores>,
        is_paired: bool,
    ) -> Vec<Figure> {
        let Panels { form, mut panels, note } = self.panels(point_of, against);
        panels.retain(|panel| !panel.series.is_empty());
        for panel in panels.iter_mut().filter(|_| is_paired) {
            panel.series.push(Series::level(String::new(), Style::Guide, 0.0));
        }
        let has_bands = matches!(form, Form::Lines { is_measured: false, .. });
        let pairing = if is_paired { " on the same flights" } else { "" };
        let mut caption = format!("{label}{pairing}. {}", self.basis(if has_bands { "bands" } else { "bars" }));
        let most_panels = MAX_SHEETS * PANELS_ON_A_SHEET;
        if panels.len() > most_panels {
            caption += &format!(" Only the first {most_panels} of {} panels are drawn.", panels.len());
            panels.truncate(most_panels);
        }
        let notes: Vec<_> = note.into_iter().chain(self.notes(0..self.experiment.cases.len())).collect();
        let whole = Chart { form, value_label: label.to_owned(), panels, notes, also_spanned: Vec::new() };
        let figure = |(at, chart): (usize, Chart)| {
            let sheet = if at == 0 { String::new() } else { format!(".sheet-{}", at + 1) };
            Figure { name: format!("{}.{name}{sheet}", self.experiment.name), caption: caption.clone(), chart }
        };
        whole.into_sheets(PANELS_ON_A_SHEET).into_iter().enumerate().map(figure).collect()
    }

    /// The sweep's version and the run's caveats, after the places among some cases whose points lack seeds.
    pub fn notes(&self, cases: impl Iterator<Item = usize>) -> Vec<String> {
        const MOST_NAMED: usize = 3;
        let experiment = self.experiment;
        let places =
            cases.flat_map(|case| (0..experiment.policies.len()).map(move |policy| experiment.place(case, policy)));
        let loss =
            |place: Place| Some(format!("{} ({}): {}", place.label(), place.case.label, self.results.losses(place)?));
        let mut losses: Vec<_> = places.filter_map(loss).collect();
        if losses.len() > MOST_NAMED {
            let rest = format!("and {} more, which the tables mark", losses.len() - MOST_NAMED);
            losses.splice(MOST_NAMED.., [rest]);
        }
        let of_losses = (!losses.is_empty()).then(|| format!("These lack seeds: {}.", losses.join("; ")));
        of_losses.into_iter().chain(self.results.layout.version_note()).chain(self.caveats.iter().cloned()).collect()
    }

    /// Lines through the values of a number that varies, with a panel for each facet. If none does, a panel for each
    /// case. The points lie at that number, or at their value of the measure that they are plotted `against`.
    fn panels(&self, point_of: PointOf, against: Option<&Scores>) -> Panels {
        let experiment = self.experiment;
        let placed = |case: usize, policy: usize, number: f64| {
            let point = point_of(case, policy)?;
            let Some(Scores { measure, by_case }) = against else { return Some(Point { x: number, ..point }) };
            let statistics = by_case[case][policy].statistics.as_ref()?;
            let is_bound = point.is_bound || (measure.needs_threshold() && statistics.n_lower_bounds > 0);
            Some(Point { x: statistics.mean.0, is_bound, ..point })
        };
        let measured =
            against.map(|scores| Form::Lines { x_label: scores.measure.label().to_owned(), is_measured: true });
        let Facets { along, facets } = Facets::of(experiment);
        let Some((key, numbers)) = along.key.as_ref().zip(along.numbers()) else {
            let of_case = |case: usize| {
                let mut levels: Vec<_> = experiment.factors.iter().zip(experiment.levels(case)).collect();
                levels.retain(|(factor, _)| factor.levels.len() > 1);
                self.panel(&levels, |policy| Vec::from_iter(placed(case, policy, 0.0)))
            };
            let panels = (0..experiment.cases.len()).map(of_case).collect();
            return Panels { form: measured.unwrap_or(Form::Rows), panels, note: None };
        };

        let mut order: Vec<_> = (0..numbers.len()).collect();
        order.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
        let of_facet = |facet: &Facet| {
            let line =
                |policy| order.iter().filter_map(|&level| placed(facet.cases[level], policy, numbers[level])).collect();
            self.panel(&facet.levels, line)
        };
        let values_of = |key: &str| {
            order.iter().map(|&level| along.levels[level].value(key).unwrap_or("as it was")).collect::<Vec<_>>()
        };
        // The axis names one key, so the note names any other that changes along a line.
        let set_keys: BTreeSet<_> = along.levels.iter().flat_map(|level| &level.values).map(|(key, _)| key).collect();
        let is_unnamed = |other: &&String| {
            (*other != key || against.is_some()) && values_of(other).windows(2).any(|two| two[0] != two[1])
        };
        let in_a_clause = |other: &String| format!("{other} is {}", values_of(other).join(", "));
        let clauses: Vec<_> = set_keys.into_iter().filter(is_unnamed).map(in_a_clause).collect();
        Panels {
            form: measured.unwrap_or(Form::Lines { x_label: in_words(key), is_measured: false }),
            panels: facets.iter().map(of_facet).collect(),
            note: (!clauses.is_empty()).then(|| format!("From point to point, {}.", clauses.join("; "))),
        }
    }

    /// A panel under the title of some levels, with a series for each policy that has points.
    fn panel(&self, levels: &[(&Factor, &Level)], points_of: impl Fn(usize) -> Vec<Point>) -> Panel {
        let series =
            (0..self.experiment.policies.len()).map(|policy| self.series(policy, Trace::Marked, points_of(policy)));
        Panel {
            title: levels.iter().map(|(factor, level)| title_of(factor, level)).collect::<Vec<_>>().join("; "),
            series: series.filter(|series| !series.points.is_empty()).collect(),
        }
    }
}

/// A point that is yet to be placed. A bound has no interval to show.
fn point((value, interval): Estimate, is_bound: bool) -> Point {
    Point { x: 0.0, value, interval: interval.filter(|_| !is_bound), is_bound }
}

/// A level's label, with a key's name in words.
fn title_of(factor: &Factor, level: &Level) -> String {
    match level.label.split_once(" = ") {
        _ if factor.is_of_scenarios() => format!("Scenario: {}", level.label),
        Some((key, value)) if level.value(key).is_some() => format!("{}: {value}", in_words(key)),
        _ => level.label.clone(),
    }
}
