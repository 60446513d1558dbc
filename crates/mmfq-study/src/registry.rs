//! Every policy and learner that a user can name, built in or their own.

use std::sync::Arc;

use mmfq_env::channel::ChannelModel;
use mmfq_env::mobility::Mobility;
use mmfq_env::{JammerModel, Policy, PolicyError, Scenario};
use mmfq_keys::{Layers, fold_name, invalid};
use mmfq_qnet::nn::{Module, VarBuilder};
use mmfq_qnet::{Algorithm, Features, InputShape, Parts, Recipe, TrainSettings, candle};
use mmfq_rules::Configure;
use serde::Serialize;
use serde::de::DeserializeOwned;
use toml::Table;

use crate::built_in::family;
use crate::family::{Family, Own};
use crate::models::Model;

/// What a name stands for.
#[derive(Clone)]
pub(crate) enum Kind {
    Policy(Arc<Configure>),
    Learner(Arc<dyn Family>),
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub name: String,
    /// Absent for a built-in one, which has [`crate::METHOD_VERSION`].
    pub version: Option<String>,
    /// What it is, in a sentence for reports.
    pub summary: String,
    pub kind: Kind,
    /// The defaults of options that its own code fills in unseen.
    default_options: Table,
}

/// The names of policies and learners. The default holds the built-in ones.
///
/// A cell of a sweep is reused only while the version and the options of your own policy are unchanged, so raise the
/// version when its code changes.
#[derive(Clone)]
pub struct Registry {
    entries: Vec<Entry>,
    parts: Parts,
    pub(crate) models: Vec<Model>,
}

impl Default for Registry {
    fn default() -> Self {
        let built_in = |name: &str, summary: String, kind: Kind| Entry {
            name: name.to_owned(),
            version: None,
            summary,
            kind,
            default_options: Table::new(),
        };
        let learners = Algorithm::ALL.map(|algorithm| {
            built_in(algorithm.name(), algorithm.summary(), Kind::Learner(family(algorithm, &Parts::default())))
        });
        let rules = mmfq_rules::listings()
            .into_iter()
            .map(|rule| built_in(rule.name, rule.summary.to_owned(), Kind::Policy(rule.configure)));
        Self { entries: learners.into_iter().chain(rules).collect(), parts: Parts::default(), models: Vec::new() }
    }
}

impl Registry {
    /// Adds a learner whose settings are `R` itself, read from the `options.…` keys.
    pub fn learner<R: Recipe + Serialize + DeserializeOwned + 'static>(self, name: &str, version: &str) -> Self {
        let make = |given: &Layers| {
            let recipe: R = given.read_typed("options", given.table("options")?)?;
            let options =
                Table::try_from(&recipe).map_err(|error| invalid("options", format!("cannot be saved: {error}")))?;
            Ok((Arc::new(recipe) as _, options))
        };
        self.with(name, version, Kind::Learner(Arc::new(Own(Box::new(make)))))
    }

    /// Adds a learner that is made from the `options.…` keys.
    pub fn learner_with(
        self,
        name: &str,
        version: &str,
        make: impl Fn(&Table) -> Result<Arc<dyn Recipe>, PolicyError> + Send + Sync + 'static,
    ) -> Self {
        let make = move |given: &Layers| {
            let options = given.table("options")?;
            let recipe =
                make(&options).map_err(|error| invalid("options", format!("do not suit the learner: {error}")))?;
            Ok((recipe, options))
        };
        self.with(name, version, Kind::Learner(Arc::new(Own(Box::new(make)))))
    }

    /// Adds a policy that learns nothing. It is made from the scenario and the `options.…` keys.
    pub fn policy(
        self,
        name: &str,
        version: &str,
        make: impl Fn(&Scenario, &Table) -> Result<Box<dyn Policy>, PolicyError> + Send + Sync + 'static,
    ) -> Self {
        let make = Arc::new(make);
        let configure = move |given: &Layers| {
            let options = given.table("options")?;
            let (make, kept) = (make.clone(), options.clone());
            Ok((Arc::new(move |scenario: &Scenario| make(scenario, &kept)) as _, options))
        };
        self.with(name, version, Kind::Policy(Arc::new(configure)))
    }

    /// Tells tuning the values that a policy takes for the options that it is not given, so that those are tried first.
    /// [`Self::learner`] needs none of this.
    pub fn default_options(mut self, name: &str, defaults: Table) -> Self {
        if let Some(entry) = self.entries.iter_mut().find(|entry| fold_name(&entry.name) == fold_name(name)) {
            entry.default_options = defaults;
        }
        self
    }

    /// Adds a network for the key `train.network`: a module from (pairs, actions, inputs) to scores (pairs, actions). See
    /// [`mmfq_qnet::NetworkRecipe::new`].
    pub fn network<M: Module + Send + 'static>(
        self,
        name: &str,
        version: &str,
        make: impl Fn(InputShape, &TrainSettings, VarBuilder) -> candle::Result<M> + Send + Sync + 'static,
    ) -> Self {
        self.with_parts(|parts| parts.with_network(name, version, make))
    }

    /// Adds a feature set for the key `train.features`.
    pub fn features<F: Features + 'static>(
        self,
        name: &str,
        version: &str,
        make: impl Fn(&Scenario) -> Result<F, PolicyError> + Send + Sync + 'static,
    ) -> Self {
        self.with_parts(|parts| parts.with_features(name, version, make))
    }

    /// Lets every built-in learner name more parts.
    fn with_parts(mut self, add: impl FnOnce(Parts) -> Parts) -> Self {
        self.parts = add(self.parts);
        for entry in self.entries.iter_mut().filter(|entry| entry.version.is_none()) {
            if let Some(&algorithm) = Algorithm::ALL.iter().find(|algorithm| algorithm.name() == entry.name) {
                entry.kind = Kind::Learner(family(algorithm, &self.parts));
            }
        }
        self
    }

    /// Adds a way for jammers to choose channels, for the key `models.jammer`.
    pub fn jammer(self, name: &str, version: &str, model: impl JammerModel + Clone + Sync + 'static) -> Self {
        self.with_model("jammer", name, version, move |scenario| scenario.with_jammer_model(model.clone()))
    }

    /// Adds a way for pairs to fly, for the key `models.mobility`.
    pub fn mobility(self, name: &str, version: &str, model: impl Mobility + Clone + Sync + 'static) -> Self {
        self.with_model("mobility", name, version, move |scenario| scenario.with_mobility(model.clone()))
    }

    /// Adds a law of path loss and line of sight, for the key `models.channel`.
    pub fn channel_model(self, name: &str, version: &str, model: impl ChannelModel + Clone + 'static) -> Self {
        self.with_model("channel", name, version, move |scenario| scenario.with_channel_model(model.clone()))
    }

    fn with_model(
        mut self,
        part: &'static str,
        name: &str,
        version: &str,
        install: impl Fn(Scenario) -> Scenario + Send + Sync + 'static,
    ) -> Self {
        self.models.push(Model {
            part,
            name: name.to_owned(),
            version: version.to_owned(),
            install: Arc::new(install),
        });
        self
    }

    fn with(mut self, name: &str, version: &str, kind: Kind) -> Self {
        self.entries.retain(|entry| fold_name(&entry.name) != fold_name(name));
        let noun = if matches!(kind, Kind::Learner(_)) { "learner" } else { "policy" };
        self.entries.push(Entry {
            name: name.to_owned(),
            version: Some(version.to_owned()),
            summary: format!("A {noun} that is not part of mmfq, at version {version}."),
            kind,
            default_options: Table::new(),
        });
        self
    }

    /// The names of the learners.
    pub fn learners(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter(|entry| matches!(entry.kind, Kind::Learner(_))).map(|entry| entry.name.as_str())
    }

    /// The names of the policies that need no training.
    pub fn policies(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter(|entry| matches!(entry.kind, Kind::Policy(_))).map(|entry| entry.name.as_str())
    }

    /// The value that a policy's option has unless it is given, where that is known.
    pub(crate) fn default_option(&self, policy: &str, option: &str) -> Option<toml::Value> {
        let entry = self.find(policy)?;
        let options = match &entry.kind {
            _ if !entry.default_options.is_empty() => entry.default_options.clone(),
            Kind::Policy(configure) => configure(&Layers::default()).ok()?.1,
            Kind::Learner(family) => {
                family.configure(&Layers::default()).ok()?.keys.remove("options")?.try_into().ok()?
            }
        };
        mmfq_keys::lookup(&options, option).cloned()
    }

    /// The entry with a name, in any letter case.
    pub(crate) fn find(&self, name: &str) -> Option<&Entry> {
        let name = fold_name(name);
        self.entries.iter().find(|entry| fold_name(&entry.name) == name)
    }
}
