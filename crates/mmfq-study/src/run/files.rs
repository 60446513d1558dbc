//! Writes a run folder.

use std::path::Path;

use mmfq_env::{Metric, PolicyError, WeightPart, Weights, codec};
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
const HELD_OUT: &str = "held-out.csv";

/// The files that follow from the checkpoint, in the order in which they are written.
const DERIVED: [&str; 5] = [SETTINGS, FACTS, "metrics.csv", CURVE, "weights.safetensors"];

/// All that a run under some settings writes beside its checkpoint.
pub(super) fn names(settings: &Settings) -> impl Iterator<Item = &'static str> {
    DERIVED.into_iter().chain(settings.learner.held_out.is_on().then_some(HELD_OUT))
}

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
    draw_curve: Option<fn(&Run) -> String>,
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
        draw_curve.map(|draw| draw(run).into_bytes()),
        Some(safetensors(&run.weights, &run.weight_parts).map_err(PolicyError::other)?),
    ];
    if settings.learner.held_out.is_on() {
        replace(&folder.join(HELD_OUT), held_out_csv(run), Worth::Derived)?;
    }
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
    let rows =
        (1..).zip(&run.history).map(|(episode, metrics)| (episode * run.episode_slots, |name: &str| metrics.get(name)));
    csv(run, Metric::OF_EVERY_EPISODE, rows)
}

fn held_out_csv(run: &Run) -> String {
    let rows = run.held_out.iter().map(|score| (score.slots, |name: &str| score.mean.get(name)));
    csv(run, Metric::ALL, rows)
}

/// Rows by the slots learned so far, with a column for each metric that is empty where the metric has no value.
fn csv(run: &Run, metrics: &[Metric], rows: impl Iterator<Item = (u64, impl Fn(&str) -> Option<f64>)>) -> String {
    let names: String = metrics.iter().map(|metric| format!(",{}", metric.name)).collect();
    let mut csv = format!("episode,slots{names}\n");
    for (slots, value_of) in rows {
        let field = |metric: &Metric| match value_of(metric.name) {
            Some(value) => format!(",{value:.*}", metric.csv_decimals),
            None => ",".to_owned(),
        };
        let fields: String = metrics.iter().map(field).collect();
        csv += &format!("{},{slots}{fields}\n", slots.div_ceil(run.episode_slots));
    }
    csv
}
