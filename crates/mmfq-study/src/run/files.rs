//! Writes a run folder.

use std::path::Path;

use mmfq_env::{Metric, Metrics, PolicyError, WeightPart, Weights, codec};
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Value, json};

use super::checkpoint::{CHECKPOINT, Run};
use super::record::{Record, SETTINGS};
use crate::store::{Worth, read, remove, replace, replace_with};
use crate::{Error, Settings};

/// The file in a run folder that holds its learning curve.
pub const CURVE: &str = "curve.svg";
const FACTS: &str = "run.json";

/// The files that follow from the checkpoint, in the order in which they are written.
pub(super) const DERIVED: [&str; 5] = [SETTINGS, FACTS, "metrics.csv", CURVE, "weights.safetensors"];

/// Whether a folder has every file of a run, but for the curve, which not every caller draws.
pub(crate) fn are_all_in(folder: &Path) -> bool {
    Run::is_in(folder) && DERIVED.iter().all(|&name| name == CURVE || folder.join(name).exists())
}

/// The `train.episodes` of the run in a folder, found without reading its checkpoint, which may be large.
pub(crate) fn planned_episodes(folder: &Path) -> Option<u64> {
    let facts: Value = serde_json::from_slice(&read(&folder.join(FACTS)).ok()?).ok()?;
    facts["episodes_planned"].as_u64().filter(|_| Run::is_in(folder))
}

/// The checkpoint goes first: the other files may lag behind it after a kill, but never run ahead.
pub(crate) fn write(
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

/// A row for each episode and a column for each metric, which is empty where the metric has no value.
fn metrics_csv(run: &Run) -> String {
    let names: String = Metric::OF_EVERY_EPISODE.iter().map(|metric| format!(",{}", metric.name)).collect();
    let row = |(episode, metrics): (u64, &Metrics)| {
        let field = |metric: &Metric| match metrics.get(metric.name) {
            Some(value) => format!(",{value:.*}", metric.csv_decimals),
            None => ",".to_owned(),
        };
        let fields: String = Metric::OF_EVERY_EPISODE.iter().map(field).collect();
        format!("{episode},{}{fields}\n", episode * run.episode_slots)
    };
    let rows: String = (1..).zip(&run.history).map(row).collect();
    format!("episode,slots{names}\n{rows}")
}
