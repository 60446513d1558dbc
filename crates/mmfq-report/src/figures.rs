//! An experiment's figures.

use mmfq_study::sweep::{Curve, Experiment, Measure, Place, Results};

use crate::figure::{Figure, Line, Point};

/// A figure that has been drawn.
pub(crate) struct Drawn {
    /// Names its file.
    pub name: String,
    pub caption: String,
    pub svg: String,
}

/// Each measure along the key that varies, and each case's curves.
pub(crate) fn of(results: &Results, experiment: &Experiment, caveats: &[String]) -> Vec<Drawn> {
    // A policy's look follows from where the sweep first names it, so it is the same in every figure.
    let mut labels: Vec<&String> = Vec::new();
    for label in results.layout.experiments.iter().flat_map(|experiment| &experiment.policies) {
        labels.extend((!labels.contains(&label)).then_some(label));
    }
    let lines = |points: &dyn Fn(usize) -> Vec<Point>| {
        let line = |(policy, label): (usize, &String)| Line {
            label: label.clone(),
            style: labels.iter().take_while(|&&other| other != label).count(),
            points: points(policy),
        };
        experiment.policies.iter().enumerate().map(line).filter(|line| !line.points.is_empty()).collect::<Vec<_>>()
    };
    let mut drawn = Vec::new();
    let mut draw = |name: String, caption: String, figure: Figure| {
        if !figure.lines.is_empty() {
            drawn.push(Drawn {
                name: format!("{}.{name}", experiment.name),
                caption: format!("{caption} Bands are 95% intervals over seeds."),
                svg: figure.svg(),
            });
        }
    };

    let x_label = experiment.plot_against.map(|measure| measure.label().to_owned()).or(experiment.varied_key.clone());
    let measures = experiment.measures.iter().filter(|&&measure| Some(measure) != experiment.plot_against);
    for &measure in measures {
        let Some(x_label) = &x_label else { break };
        let point = |place: Place| {
            let statistics = results
                .statistics(place, measure)
                .filter(|statistics| !measure.needs_threshold() || statistics.n_lower_bounds == 0)?;
            let x = experiment
                .plot_against
                .map_or(place.case.x, |against| Some(results.statistics(place, against)?.mean.0))?;
            Some(Point { x, y: statistics.mean.0, band: statistics.mean.1 })
        };
        let lines = lines(&|policy| {
            experiment.cases.iter().filter_map(|case| point(Place { experiment, case, policy })).collect()
        });
        let figure = Figure {
            x_label: x_label.clone(),
            y_label: measure.label().into(),
            is_x_log: false,
            lines,
            caveats: caveats.to_vec(),
        };
        draw(measure.name().into(), "One point for each case.".into(), figure);
    }
    let learning = ("curves", "Learning", "Slots simulated", Measure::learning_reward().label());
    let held_out =
        ("held-out", "The frozen policy on fixed flights", "Slots simulated", "Held-out reward (normalised)");
    let response = ("best-response", "Best responses", "Slots that the deviators learned for", "One pair's gain");
    for (curve, (name, subject, x_label, y_label)) in
        [(Curve::Learning, learning), (Curve::HeldOut, held_out), (Curve::BestResponse, response)]
    {
        // The last two cost extra episodes, so whoever asked for them wants them drawn.
        for (at, case) in experiment.cases.iter().enumerate().filter(|_| experiment.curves || curve != Curve::Learning)
        {
            let point = |(slots, (y, band)): (u64, _)| Point { x: slots as f64, y, band };
            let points = |policy| results.curve_of(Place { experiment, case, policy }, curve);
            let figure = Figure {
                x_label: x_label.into(),
                y_label: y_label.into(),
                is_x_log: curve == Curve::Learning,
                lines: lines(&|policy| points(policy).into_iter().map(point).collect()),
                caveats: caveats.to_vec(),
            };
            draw(format!("{name}-{}", at + 1), format!("{subject} in {}.", case.label), figure);
        }
    }
    drawn
}
