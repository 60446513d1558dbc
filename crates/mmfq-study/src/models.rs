//! `[models]`: the user's own jammer, mobility and channel models, by name.

use std::sync::Arc;

use mmfq_env::Scenario;
use mmfq_keys::{IdleKeys, Layers, SettingsError, fold_name, hint, invalid};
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
                let problem = format!("is {name:?}, which this program lacks; {mend}");
                given.blame(invalid(&format!("models.{part}"), problem))
            })
        };
        let named = [("jammer", jammer), ("mobility", mobility), ("channel", channel)].into_iter();
        named.filter_map(|(part, name)| Some(find(part, name?))).collect::<Result<_, _>>().map(Self)
    }

    fn has(&self, part: &str) -> bool {
        self.0.iter().any(|model| model.part == part)
    }

    /// The scenario with these models in place of its built-in ones.
    pub fn install(&self, scenario: Scenario) -> Result<Scenario, SettingsError> {
        if self.has("mobility") && !scenario.flights().pairs.is_empty() {
            return Err(invalid("models.mobility", "and `swarm.traces` both fly the pairs; remove one of them"));
        }
        Ok(self.0.iter().fold(scenario, |scenario, model| (model.install)(scenario)))
    }

    /// The keys of the meta loop that these models leave without effect.
    pub fn idle_meta_keys(&self) -> IdleKeys {
        let mut idle = IdleKeys::default();
        idle.when(self.has("jammer"), ["meta.family.jammer_kinds"], "`models.jammer` chooses the channels");
        idle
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

/// The keys that change nothing in a scenario, those under `models.` included.
pub(crate) fn idle_keys(scenario: &Scenario) -> IdleKeys {
    let mut idle = scenario.idle_keys();
    idle.when(scenario.jammers.count == 0, ["models.jammer"], "there are no jammers; raise `jammers.count`");
    idle
}
