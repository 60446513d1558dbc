//! Whether a saved run may go on under the settings that were given now.

use mmfq_env::{Scenario, ScenarioSettings, Split};
use mmfq_eval::Training;
use mmfq_keys::{leaves, lookup, to_table};
use toml::Value;

use super::checkpoint::{Parent, Run};
use crate::{Error, Registry, Settings};

/// The reason why a saved run cannot go on, if there is one. It completes a sentence that starts with the folder.
///
/// `seed` and `split` are those that the user named, by an argument or by the `[run]` section of a file.
pub(super) fn objection(
    registry: &Registry,
    saved: &Run,
    settings: &Settings,
    parent: Option<&Parent>,
    seed: Option<u64>,
    split: Option<Split>,
) -> Result<Option<String>, Error> {
    let model_version = settings.model_version;
    Ok(Some(match (saved.parent.as_ref(), parent) {
        _ if saved.model_version != model_version => {
            format!("learned under model version {}, not {model_version}; adapt it into a new run", saved.model_version)
        }
        (Some(recorded), Some(parent)) if recorded != parent => {
            "was adapted from other weights; name the run that it began from, as it was then".into()
        }
        (Some(_), None) => "holds an adapted run; resume it with `mmfq adapt`".into(),
        (None, Some(_)) => "holds a run trained from scratch; resume it with `mmfq train`".into(),
        _ if seed.is_some_and(|seed| seed != saved.seed) => {
            format!("was started with seed {}; resume with that --seed, or none", saved.seed)
        }
        _ if split.is_some_and(|split| split != saved.split()) => {
            "learned on other episodes than `run.on_adaptation_episodes` says; name its own settings.toml".into()
        }
        _ => match first_difference(registry, saved, settings)? {
            Some(difference) => format!(
                "was started with {difference}; only `train.episodes` may change on --resume, so name the folder's \
                 settings.toml as the scenario to go on as it began"
            ),
            None if settings.learner.episodes < saved.history.len() as u64 => {
                format!("already has {} episodes; set `train.episodes` to that or more", saved.history.len())
            }
            None => return Ok(None),
        },
    }))
}

/// Why a run that lacks its learner's state cannot go on. It completes a sentence that starts with the folder.
pub(super) fn objection_without_state(training: &Training) -> String {
    let cause = match training.save() {
        Err(unable) => unable.to_string(),
        Ok(_) => "it was saved without its learner's state".to_owned(),
    };
    format!("cannot be resumed: {cause}. Go on from its weights with `mmfq adapt`, or train again into another folder")
}

fn first_difference(registry: &Registry, saved: &Run, settings: &Settings) -> Result<Option<String>, Error> {
    // Resolving fills in the keys that were added after the run was saved.
    let mut before = to_table(&saved.layers()?.resolve("", &ScenarioSettings::default())?);
    before.extend(saved.layers()?.table("")?.remove("models").map(|models| ("models".to_owned(), models)));
    before.extend(saved.learner(registry)?.keys);
    let now = settings.to_table();
    // Files may have moved with the folder, and their checksums vouch for what is in them.
    let may_differ = |key: &str| key == "train.episodes" || Scenario::is_a_path(key) || settings.idle.contains(key);
    let show = |value: Option<&Value>| value.map_or_else(|| "nothing".into(), Value::to_string);
    let keys = leaves(&now).into_iter().chain(leaves(&before)).map(|(key, _)| key);
    Ok(keys.filter(|key| !may_differ(key)).find_map(|key| {
        let was = lookup(&before, &key);
        let is = lookup(&now, &key);
        (was.map(without_paths) != is.map(without_paths)).then(|| format!("`{key}` = {}, not {}", show(was), show(is)))
    }))
}

/// A value without the files that its sections name, as those in a family's lists may.
fn without_paths(value: &Value) -> Value {
    match value {
        Value::Array(list) => Value::Array(list.iter().map(without_paths).collect()),
        Value::Table(table) => {
            let kept = table.iter().filter(|(name, _)| !Scenario::is_a_path(name));
            Value::Table(kept.map(|(name, value)| (name.clone(), without_paths(value))).collect())
        }
        plain => plain.clone(),
    }
}
