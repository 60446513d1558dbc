//! An experiment's figures of its curves, one for each kind of curve in each case.

use mmfq_study::sweep::{Curve, Measure};

use crate::chart::{Chart, Form, Panel, Point, Series, Style, Trace};
use crate::figures::{Figure, MAX_SHEETS, Source};

/// One kind of curve, and the words for it.
struct Kind {
    curve: Curve,
    name: &'static str,
    subject: &'static str,
    x_label: &'static str,
    value_label: &'static str,
}

/// Every curve's figure. Held-out scores and best responses cost extra episodes, so whoever has them wants them drawn.
pub(crate) fn of(source: &Source) -> Vec<Figure> {
    let learning = Kind {
        curve: Curve::Learning,
        name: "curves",
        subject: "Learning",
        x_label: "Slots simulated",
        value_label: Measure::learning_reward().label(),
    };
    let held_out = Kind {
        curve: Curve::HeldOut,
        name: "held-out",
        subject: "The frozen policy on fixed flights",
        x_label: "Slots simulated",
        value_label: "Held-out reward (normalised)",
    };
    let best_response = Kind {
        curve: Curve::BestResponse,
        name: "best-response",
        subject: "Best responses",
        x_label: "Slots that the deviators learned for",
        value_label: "One pair's gain",
    };
    let kinds = source.experiment.curves.then_some(learning).into_iter().chain([held_out, best_response]);
    let of_kind = |kind: Kind| {
        let figures = (0..source.experiment.cases.len()).filter_map(move |case| figure(source, &kind, case));
        figures.take(4 * MAX_SHEETS)
    };
    kinds.flat_map(of_kind).collect()
}

fn figure(source: &Source, kind: &Kind, case: usize) -> Option<Figure> {
    let Source { results, experiment, .. } = *source;
    let curve = |policy: usize| {
        let points = results.curve_of(experiment.place(case, policy), kind.curve).into_iter();
        source.series(policy, Trace::Curve, points.map(|(slots, estimate)| Point::at(slots as f64, estimate)).collect())
    };
    let mut series: Vec<_> = (0..experiment.policies.len()).map(curve).filter(|one| !one.points.is_empty()).collect();
    series.first()?;
    let mut caption = format!("{} in {}. {}", kind.subject, experiment.in_a_sentence(&[case]), source.basis("bands"));
    if kind.curve != Curve::BestResponse {
        let levels: Vec<_> = (0..experiment.policies.len()).filter_map(|policy| level(source, case, policy)).collect();
        caption +=
            if levels.is_empty() { "" } else { " Broken lines are the scores of policies that need no training." };
        series.extend(levels);
        series.extend(threshold(source, kind.curve, case));
    }
    Some(Figure {
        name: format!("{}.{}-{}", experiment.name, kind.name, case + 1),
        caption,
        chart: Chart {
            form: Form::Lines { x_label: kind.x_label.into(), is_measured: false },
            value_label: kind.value_label.into(),
            panels: vec![Panel { title: String::new(), series }],
            notes: source.notes(case..case + 1),
            also_spanned: Vec::new(),
        },
    })
}

/// The mean reward of a policy that needs no training.
fn level(source: &Source, case: usize, policy: usize) -> Option<Series> {
    let cells = source.results.scores_at(source.experiment.place(case, policy)).flatten();
    let rewards: Vec<_> =
        cells.filter(|cell| cell.learning.is_none()).map(|cell| cell.evaluation.mean.reward).collect();
    Some(source.series(policy, Trace::Level, vec![Point::at(0.0, (mmfq_eval::stats::mean(&rewards)?, None))]))
}

/// The reward that counts as converged, if the file sets it or a measure or claim reads it off this kind of curve.
fn threshold(source: &Source, curve: Curve, case: usize) -> Option<Series> {
    let Source { results, experiment, .. } = *source;
    let claims = results.layout.claims.iter().filter(|claim| [&*experiment.name, ""].contains(&&*claim.experiment));
    let mut measures = experiment.measures.iter().chain(claims.map(|claim| &claim.measure));
    let is_read = measures
        .any(|measure| measure.needs_threshold() && measure.needs_held_out_curve() == (curve == Curve::HeldOut));
    let label = if experiment.gap.is_some() { "threshold, mean over seeds" } else { "threshold" };
    let value = results
        .mean_threshold(experiment, &experiment.cases[case])
        .filter(|_| is_read || experiment.threshold.is_some())?;
    Some(Series::level(label.into(), Style::Guide, value))
}
