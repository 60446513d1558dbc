//! The curve in a run folder.

use mmfq_env::Metrics;
use mmfq_eval::HeldOutScore;
use mmfq_study::run::Run;

use crate::chart::{Chart, Drawing, Form, Panel, Point, Series, Style, Trace};

const MAX_CURVE_POINTS: usize = 1000;

/// Reward, throughput and risk by episode, and any held-out rewards, as SVG.
pub fn run_curve(run: &Run) -> String {
    let history = &run.history;
    let per_point = history.len().div_ceil(MAX_CURVE_POINTS).max(1);
    let curve = |style: usize, label: &str, points: Vec<Point>| Series {
        label: label.into(),
        style: Style::Numbered(style),
        trace: Trace::Curve,
        points,
    };
    let by_episode = |measure: fn(&Metrics) -> f64| {
        let point = |(at, episodes): (usize, &[Metrics])| {
            let mean = episodes.iter().map(measure).sum::<f64>() / episodes.len() as f64;
            Point::at((at * per_point + episodes.len()) as f64, (mean, None))
        };
        history.chunks(per_point).enumerate().map(point).collect()
    };
    let mut series = vec![
        curve(0, "reward", by_episode(|metrics| metrics.reward)),
        curve(2, "throughput", by_episode(|metrics| metrics.throughput)),
        curve(1, "risk", by_episode(|metrics| metrics.risk)),
    ];
    if !run.held_out.is_empty() {
        let point =
            |score: &HeldOutScore| Point::at(score.slots as f64 / run.episode_slots as f64, (score.mean.reward, None));
        let points = run.held_out.iter().step_by(run.held_out.len().div_ceil(MAX_CURVE_POINTS)).map(point).collect();
        series.push(curve(6, "held-out reward, frozen", points));
    }
    let chart = Chart {
        form: Form::Lines { x_label: "Episode".into(), is_measured: false },
        value_label: "Mean while learning (normalised)".into(),
        panels: vec![Panel { title: String::new(), series }],
        notes: Vec::new(),
        also_spanned: Vec::new(),
    };
    Drawing::of(&chart).svg()
}
