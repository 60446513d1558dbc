//! Writes a run folder.

use std::path::Path;

use mmfq_env::{Metrics, PolicyError};
use mmfq_env::{WeightPart, Weights, codec};
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::json;

use super::checkpoint::{CHECKPOINT, Run};
use super::record::{Record, SETTINGS};
use crate::store::{Worth, remove, replace, replace_with};
use crate::{Error, Settings};

pub(super) const DERIVED: [&str; 5] = [SETTINGS, "run.json", "metrics.csv", "curve.svg", "weights.safetensors"];

/// The checkpoint goes first: the other files may lag behind it after a kill, but never run ahead.
pub(super) fn write(
    folder: &Path,
    run: &Run,
    settings: &Settings,
    draw_curve: Option<fn(&[Metrics]) -> String>,
) -> Result<(), Error> {
    replace_with(&folder.join(CHECKPOINT), Worth::Original, |file| run.to_file(file))?;
    let about = json!({
        "format_version": codec::FORMAT_VERSION,
        "mmfq_version": run.mmfq_version,
        "model_version": run.model_version,
        "method_versions": run.method_versions,
        "learner_versions": run.learner_versions,
        "instruction_sets": run.instruction_sets,
        "algorithm": settings.learner.name,
        "seed": run.seed,
        "episodes_done": run.history.len(),
        "episodes_planned": settings.learner.episodes,
        "divergence": run.divergence,
        "adapted_from": run.parent,
    });
    let contents = [
        Some(settings.to_toml_of_run(&Record::of_run(run)).into_bytes()),
        Some(format!("{about:#}\n").into_bytes()),
        Some(metrics_csv(run).into_bytes()),
        draw_curve.map(|draw| draw(&run.history).into_bytes()),
        Some(safetensors(&run.weights, &run.weight_parts).map_err(PolicyError::other)?),
    ];
    DERIVED.iter().zip(contents).try_for_each(|(name, bytes)| match bytes {
        Some(bytes) => replace(&folder.join(name), bytes, Worth::Derived),
        None => remove(&folder.join(name)),
    })
}

/// One tensor for each part, with the sets of weights as its first axis.
fn safetensors(weights: &Weights, parts: &[WeightPart]) -> Result<Vec<u8>, safetensors::SafeTensorError> {
    let values: Vec<_> = parts.iter().map(|part| weights.of_part(part)).collect();
    let view = |(part, values): (&WeightPart, _)| {
        let shape = [&[weights.sets], &part.shape[..]].concat();
        TensorView::new(Dtype::F32, shape, bytemuck::cast_slice::<f32, u8>(values))
            .map(|view| (part.name.clone(), view))
    };
    let views = parts.iter().zip(values.iter().map(Vec::as_slice)).map(view).collect::<Result<Vec<_>, _>>()?;
    safetensors::serialize(views, None)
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
