//! `--add`: one more policy in every experiment of a sweep.

use std::path::Path;

use mmfq_keys::{Layers, Schema, SettingsError, fold_name, invalid};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::Table;

use super::file::{AnyKeys, ExperimentKeys, SweepFile, Variant};
use super::tuner::check_is_policys_own;
use crate::registry::Registry;

const FLAG: &str = "--add";

/// A policy with settings of its own, as a TOML file gives it.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Added {
    /// Its name in the tables; if left out, the file's.
    label: Option<String>,
    /// An algorithm, rule, run folder, or a policy of your own.
    policy: String,
    /// Words on it, for the report's list of policies.
    note: String,
    /// Its settings, under `train.`, `adapt.`, `meta.` or `options.`
    #[schemars(with = "AnyKeys")]
    set: Table,
    /// Under a case's label, further settings in that case alone.
    #[schemars(with = "AnyKeys")]
    in_case: Table,
    /// Keys to tune, as under `tuning.search.LABEL`. They get the sweep's trials, seeds and cases.
    #[schemars(with = "AnyKeys")]
    search: Table,
}

impl Added {
    /// `name` is a policy, a run folder, or a TOML file.
    pub(super) fn read(name: &str, registry: &Registry) -> Result<Self, SettingsError> {
        let path = Path::new(name);
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
            let policy = from_anywhere(name, Path::new(""), registry);
            return Ok(Self { label: Some(name.to_owned()), policy, ..Self::default() });
        }
        let given = Layers::read(path)?;
        given.check_known(Schema::of::<Self>())?;
        let added: Self = given.resolve("", &Self::default())?;
        if added.policy.is_empty() {
            let problem = "is missing; name an algorithm, a rule, a run folder or a policy of your own";
            return Err(invalid(&format!("policy in {name}"), problem));
        }
        for (key, _) in mmfq_keys::leaves(&added.set) {
            check_is_policys_own(&key, &format!("set.{key}")).map_err(|error| given.blame(error))?;
        }
        for (key, _) in mmfq_keys::leaves(&added.in_case) {
            // A label may hold dots, so the setting may start after any of them.
            let check = |setting: &str| check_is_policys_own(setting, &format!("in_case.{key}"));
            let settings = key.match_indices('.').map(|(at, _)| &key[at + 1..]);
            settings.map(check).fold(check(""), Result::or).map_err(|error| given.blame(error))?;
        }
        Ok(Self {
            label: added
                .label
                .filter(|label| !label.trim().is_empty())
                .or(path.file_stem().map(|stem| stem.to_string_lossy().into_owned())),
            policy: from_anywhere(&added.policy, path.parent().unwrap_or(path), registry),
            ..added
        })
    }

    pub(super) fn join(self, file: &mut SweepFile, top: &mut ExperimentKeys) -> Result<(), SettingsError> {
        let Self { label, policy, note, set, in_case, search } = self;
        let label = label.unwrap_or_default();
        if !search.is_empty() {
            top.tuning.search.insert(label.clone(), search.into());
        }
        for policies in file.experiments.iter_mut().chain([top]).filter_map(|keys| keys.policies.as_mut()) {
            if policies.iter().any(|known| fold_name(known) == fold_name(&label)) {
                let problem = format!(
                    "names `{label}`, which the sweep has already; for other settings, add a TOML file with a `label`, \
                     the `policy` and its `set`"
                );
                return Err(invalid(FLAG, problem));
            }
            policies.push(label.clone());
        }
        file.variants.push(Variant { label, policy: Some(policy), note, set, in_case, ..Variant::default() });
        Ok(())
    }
}

/// A sweep looks for run folders beside its own file, so one that lies in `folder` gets its whole path.
fn from_anywhere(policy: &str, folder: &Path, registry: &Registry) -> String {
    let run = folder.join(policy).canonicalize().ok().filter(|_| registry.find(policy).is_none());
    run.map_or_else(|| policy.to_owned(), |path| path.to_string_lossy().into_owned())
}
