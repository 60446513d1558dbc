//! Learners and policies from outside mmfq, by name.

use std::collections::BTreeMap;
use std::sync::Arc;

use mmfq_env::{Policy, PolicyError, Scenario};
use mmfq_qnet::Recipe;
use serde::Serialize;
use serde::de::DeserializeOwned;
use toml::Table;

use crate::{Contender, Error};

/// Makes a policy for a scenario.
pub type MakePolicy = Arc<dyn Fn(&Scenario) -> Result<Box<dyn Policy>, PolicyError> + Send + Sync>;

/// What a name stands for, once its options are known.
#[derive(Clone)]
pub(crate) enum Made {
    Learner(Arc<dyn Recipe>),
    Policy(MakePolicy),
}

/// Takes a cell's options, and gives them back with their defaults filled in.
type Maker = Box<dyn Fn(&Table) -> Result<(Table, Made), PolicyError> + Send + Sync>;

/// Names that a sweep file may use beside the built-in ones.
///
/// A cell is reused only while the version and the options are unchanged, so raise the version when the code changes.
#[derive(Default)]
pub struct Registry {
    pub(crate) entries: BTreeMap<String, (String, Maker)>,
}

impl Registry {
    /// Adds a learner whose settings are `R` itself, read from a cell's `options.…` keys.
    pub fn learner<R: Recipe + Serialize + DeserializeOwned + 'static>(self, name: &str, version: &str) -> Self {
        self.with(name, version, |options| {
            let recipe: R = options.clone().try_into()?;
            let resolved = Table::try_from(&recipe)?;
            match options.keys().find(|key| !resolved.contains_key(*key)) {
                Some(key) => {
                    Err(format!("it has no option `{key}`; choose from {:?}", resolved.keys().collect::<Vec<_>>())
                        .into())
                }
                None => Ok((resolved, Made::Learner(Arc::new(recipe)))),
            }
        })
    }

    /// Adds a learner that is made from a cell's `options.…` keys.
    pub fn learner_with(
        self,
        name: &str,
        version: &str,
        make: impl Fn(&Table) -> Result<Arc<dyn Recipe>, PolicyError> + Send + Sync + 'static,
    ) -> Self {
        self.with(name, version, move |options| Ok((options.clone(), Made::Learner(make(options)?))))
    }

    /// Adds a policy that learns nothing. It is made once for each cell, from the scenario and the `options.…` keys.
    pub fn policy(
        self,
        name: &str,
        version: &str,
        make: impl Fn(&Scenario, &Table) -> Result<Box<dyn Policy>, PolicyError> + Send + Sync + 'static,
    ) -> Self {
        let make = Arc::new(make);
        self.with(name, version, move |options| {
            let (make, kept) = (make.clone(), options.clone());
            Ok((options.clone(), Made::Policy(Arc::new(move |scenario| make(scenario, &kept)))))
        })
    }

    /// A registered policy with its default options, or else as [`Contender::open`].
    ///
    /// # Errors
    ///
    /// If the name is a learner's, or as [`Contender::open`].
    pub fn contender(&self, policy: &std::path::Path) -> Result<Contender, Error> {
        let Some((name, (_, make))) = policy.to_str().and_then(|name| self.entries.get_key_value(name)) else {
            return Contender::open(policy);
        };
        match make(&Table::new())?.1 {
            Made::Policy(make) => Ok(Contender::Own(name.clone(), make)),
            Made::Learner(_) => Err(Error::folder(policy, "is a learner, which has to be trained; list it in a sweep")),
        }
    }

    fn with(
        mut self,
        name: &str,
        version: &str,
        make: impl Fn(&Table) -> Result<(Table, Made), PolicyError> + Send + Sync + 'static,
    ) -> Self {
        self.entries.insert(name.to_owned(), (version.to_owned(), Box::new(make)));
        self
    }
}
