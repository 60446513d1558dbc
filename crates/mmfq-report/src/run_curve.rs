//! The curve in a run folder.

use mmfq_env::Metrics;

use crate::figure::{Figure, Line, Point};

const MAX_CURVE_POINTS: usize = 1000;

/// Reward, throughput and risk by episode, as SVG.
pub fn run_curve(history: &[Metrics]) -> String {
    let per_point = history.len().div_ceil(MAX_CURVE_POINTS).max(1);
    let line = |style: usize, label: &str, measure: fn(&Metrics) -> f64| {
        let point = |(at, episodes): (usize, &[Metrics])| Point {
            x: (at * per_point + episodes.len()) as f64,
            y: episodes.iter().map(measure).sum::<f64>() / episodes.len() as f64,
            band: None,
        };
        Line { label: label.into(), style, points: history.chunks(per_point).enumerate().map(point).collect() }
    };
    let lines =
        vec![line(0, "reward", |m| m.reward), line(2, "throughput", |m| m.throughput), line(1, "risk", |m| m.risk)];
    Figure {
        x_label: "Episode".into(),
        y_label: "Mean while learning (normalised)".into(),
        is_x_log: false,
        lines,
        caveats: Vec::new(),
    }
    .svg()
}
