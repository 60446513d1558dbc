//! The curve in a run folder.

use mmfq_env::Metrics;
use mmfq_eval::HeldOutScore;
use mmfq_study::run::Run;

use crate::figure::{Figure, Line, Point};

const MAX_CURVE_POINTS: usize = 1000;

/// Reward, throughput and risk by episode, and any held-out rewards, as SVG.
pub fn run_curve(run: &Run) -> String {
    let history = &run.history;
    let per_point = history.len().div_ceil(MAX_CURVE_POINTS).max(1);
    let line = |style: usize, label: &str, measure: fn(&Metrics) -> f64| {
        let point = |(at, episodes): (usize, &[Metrics])| Point {
            x: (at * per_point + episodes.len()) as f64,
            y: episodes.iter().map(measure).sum::<f64>() / episodes.len() as f64,
            band: None,
        };
        Line { label: label.into(), style, points: history.chunks(per_point).enumerate().map(point).collect() }
    };
    let mut lines =
        vec![line(0, "reward", |m| m.reward), line(2, "throughput", |m| m.throughput), line(1, "risk", |m| m.risk)];
    if !run.held_out.is_empty() {
        let point = |score: &HeldOutScore| Point {
            x: score.slots as f64 / run.episode_slots as f64,
            y: score.mean.reward,
            band: None,
        };
        let points = run.held_out.iter().step_by(run.held_out.len().div_ceil(MAX_CURVE_POINTS)).map(point).collect();
        lines.push(Line { label: "held-out reward, frozen".into(), style: 6, points });
    }
    Figure {
        x_label: "Episode".into(),
        y_label: "Mean while learning (normalised)".into(),
        is_x_log: false,
        lines,
        caveats: Vec::new(),
    }
    .svg()
}
