//! Writes a run folder.

use std::path::Path;

use mmfq_env::Metrics;
use mmfq_qnet::{BuiltIn, codec};
use serde_json::json;

use super::checkpoint::{CHECKPOINT, Run};
use crate::Error;
use crate::figure::{Figure, Line, Point};
use crate::store::{Worth, replace};

pub(super) const DERIVED: [&str; 5] = ["settings.toml", "run.json", "metrics.csv", "curve.svg", "weights.safetensors"];
const MAX_CURVE_POINTS: usize = 1000;

/// The checkpoint goes first: the other files may lag behind it after a kill, but never run ahead.
pub(super) fn write(folder: &Path, run: &Run, recipe: &BuiltIn) -> Result<(), Error> {
    replace(&folder.join(CHECKPOINT), codec::seal(run), Worth::Original)?;
    let about = json!({
        "format_version": codec::FORMAT_VERSION,
        "mmfq_version": run.mmfq_version,
        "model_version": run.model_version,
        "instruction_sets": run.instruction_sets,
        "algorithm": recipe.train().algorithm,
        "seed": run.seed,
        "episodes_done": run.history.len(),
        "adapted_from": run.parent,
    });
    let contents = [
        run.settings.clone().into_bytes(),
        format!("{about:#}\n").into_bytes(),
        metrics_csv(run).into_bytes(),
        curve(&run.history).into_bytes(),
        recipe.safetensors(&run.weights)?,
    ];
    DERIVED.iter().zip(contents).try_for_each(|(name, bytes)| replace(&folder.join(name), bytes, Worth::Derived))
}

fn metrics_csv(run: &Run) -> String {
    let row = |(episode, metrics): (u64, &Metrics)| {
        let Metrics { reward, throughput, success, risk, listener_sinr_db, rate_bit_s } = metrics;
        let (slots, heard) =
            (episode * run.episode_slots, listener_sinr_db.map_or_else(String::new, |db| format!("{db:.4}")));
        format!("{episode},{slots},{reward:.6},{throughput:.6},{success:.6},{risk:.6},{heard},{rate_bit_s:.1}\n")
    };
    let rows: String = (1..).zip(&run.history).map(row).collect();
    format!("episode,slots,reward,throughput,success,risk,listener_sinr_db,rate_bit_s\n{rows}")
}

fn curve(history: &[Metrics]) -> String {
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
    Figure { x_label: "Episode".into(), y_label: "Mean while learning (normalised)".into(), is_x_log: false, lines }
        .svg()
}
