//! An experiment's figures.

use mmfq_study::sweep::{Experiment, Measure, Place, Results};

use crate::figure::{Figure, Line, Point};

/// A figure that has been drawn.
pub(crate) struct Drawn {
    /// Names its file.
    pub name: String,
    pub caption: String,
    pub svg: String,
}

/// Each measure along the key that varies, and each case's learning curves.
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
    for (at, case) in experiment.cases.iter().enumerate().filter(|_| experiment.curves) {
        let point = |(slots, (y, band)): (u64, _)| Point { x: slots as f64, y, band };
        let lines = lines(&|policy| results.curve(Place { experiment, case, policy }).into_iter().map(point).collect());
        let figure = Figure {
            x_label: "Slots simulated".into(),
            y_label: Measure::learning_reward().label().into(),
            is_x_log: true,
            lines,
            caveats: caveats.to_vec(),
        };
        draw(format!("curves-{}", at + 1), format!("Learning in {}.", case.label), figure);
    }
    drawn
}
