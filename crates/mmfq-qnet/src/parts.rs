//! The networks and feature sets that `train.network` and `train.features` can name.

use std::sync::Arc;

use candle_nn::{Module, VarBuilder};
use mmfq_env::{PolicyError, Scenario};
use mmfq_keys::{SettingsError, fold_name, hint, invalid};

use crate::features::Features;
use crate::networks::{self, NetworkRecipe};
use crate::q_function::InputShape;
use crate::settings::{COORDINATED, EXTENDED, PAPER, SENSING, TrainSettings};

type MakeFeatures = Arc<dyn Fn(&Scenario) -> Result<Box<dyn Features>, PolicyError> + Send + Sync>;

/// Where a learner's inputs come from.
#[derive(Clone)]
pub(crate) enum FeatureSource {
    /// Built-in, and packed into a few bits for each channel.
    Packed,
    Own(MakeFeatures),
}

/// A part under its name. Only the user's own have a version.
#[derive(Clone)]
pub(crate) struct Named<T> {
    name: String,
    pub version: Option<String>,
    pub part: T,
}

/// Networks and feature sets by name. The default holds the built-in ones.
#[derive(Clone)]
pub struct Parts {
    networks: Vec<Named<NetworkRecipe>>,
    features: Vec<Named<FeatureSource>>,
}

impl Default for Parts {
    fn default() -> Self {
        Self {
            networks: networks::built_in()
                .map(|(name, part)| Named { name: name.into(), version: None, part })
                .collect(),
            features: [PAPER, SENSING, EXTENDED, COORDINATED]
                .map(|name| Named { name: name.into(), version: None, part: FeatureSource::Packed })
                .into(),
        }
    }
}

impl Parts {
    /// Adds a network: a module from (agents, actions, inputs) to Q (agents, actions). See [`NetworkRecipe::new`].
    pub fn with_network<M: Module + Send + 'static>(
        mut self,
        name: &str,
        version: &str,
        make: impl Fn(InputShape, &TrainSettings, VarBuilder) -> candle_core::Result<M> + Send + Sync + 'static,
    ) -> Self {
        self.networks.push(Named {
            name: fold_name(name),
            version: Some(version.into()),
            part: NetworkRecipe::new(make),
        });
        self
    }

    /// Adds a feature set. One is made for each learner.
    pub fn with_features<F: Features + 'static>(
        mut self,
        name: &str,
        version: &str,
        make: impl Fn(&Scenario) -> Result<F, PolicyError> + Send + Sync + 'static,
    ) -> Self {
        let part = FeatureSource::Own(Arc::new(move |scenario| Ok(Box::new(make(scenario)?))));
        self.features.push(Named { name: fold_name(name), version: Some(version.into()), part });
        self
    }

    pub(crate) fn network(&self, name: &str) -> Result<Named<NetworkRecipe>, SettingsError> {
        find(&self.networks, "train.network", name)
    }

    pub(crate) fn features(&self, name: &str) -> Result<Named<FeatureSource>, SettingsError> {
        find(&self.features, "train.features", name)
    }
}

/// The last part that was added under a name.
fn find<T: Clone>(parts: &[Named<T>], key: &str, name: &str) -> Result<Named<T>, SettingsError> {
    parts.iter().rfind(|part| part.name == name).cloned().ok_or_else(|| {
        let hint = hint(name, parts.iter().map(|part| &part.name));
        invalid(key, format!("is {name:?}, which this program lacks; {hint}"))
    })
}
