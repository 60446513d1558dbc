//! `[models]`: the user's own jammer, mobility and channel models, by name.

use std::sync::Arc;

use mmfq_env::Scenario;
use mmfq_keys::{Layers, SettingsError, fold_name, hint, invalid};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::Table;

/// `[models]`. Each key names a model that the program has registered.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ModelSettings {
    /// In place of `jammers.kind`.
    jammer: Option<String>,
    /// In place of Gauss-Markov flight.
    mobility: Option<String>,
    /// In place of the path loss and the line-of-sight curve.
    channel: Option<String>,
}

/// A registered model.
#[derive(Clone)]
pub(crate) struct Model {
    /// The key under `models.` that can name it.
    pub part: &'static str,
    pub name: String,
    pub version: String,
    pub install: Arc<dyn Fn(Scenario) -> Scenario + Send + Sync>,
}

/// The models that a job uses.
#[derive(Clone, Default)]
pub(crate) struct Models(Vec<Model>);

impl Models {
    /// Those of `registered` that the given keys name.
    pub fn resolve(registered: &[Model], given: &Layers) -> Result<Self, SettingsError> {
        let ModelSettings { jammer, mobility, channel } = given.resolve("models", &ModelSettings::default())?;
        let find = |part: &str, name: String| {
            let of_part = || registered.iter().rev().filter(|model| model.part == part);
            of_part().find(|model| fold_name(&model.name) == fold_name(&name)).cloned().ok_or_else(|| {
                let mend = match of_part().next() {
                    Some(_) => hint(&name, of_part().map(|model| &model.name)),
                    None => "run the program that registers it".to_owned(),
                };
                given
                    .blame(invalid(&format!("models.{part}"), format!("is {name:?}, which this program lacks; {mend}")))
            })
        };
        let named = [("jammer", jammer), ("mobility", mobility), ("channel", channel)].into_iter();
        named.filter_map(|(part, name)| Some(find(part, name?))).collect::<Result<_, _>>().map(Self)
    }

    pub fn install(&self, scenario: Scenario) -> Scenario {
        self.0.iter().fold(scenario, |scenario, model| (model.install)(scenario))
    }

    /// The section with its keys, unless none is set.
    pub fn section(&self) -> Option<(String, toml::Value)> {
        let keys: Table = self.0.iter().map(|model| (model.part.to_owned(), model.name.as_str().into())).collect();
        (!keys.is_empty()).then(|| ("models".to_owned(), keys.into()))
    }

    /// Each model's name and version, which results depend on.
    pub fn versions(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|model| format!("{} {}", model.name, model.version))
    }
}
