//! A policy under the name that users type, with the way from its `options.…` keys to the policy itself.

use std::sync::Arc;

use mmfq_env::keys::{Keys, Layers, Schema, to_table};
use mmfq_env::{Policy, PolicyError, Scenario, SettingsError};
use toml::Table;

/// Makes a policy for a scenario.
pub type MakePolicy = Arc<dyn Fn(&Scenario) -> Result<Box<dyn Policy>, PolicyError> + Send + Sync>;

/// Takes the given `options.…` keys, and gives a policy with those of them that it knows, defaults filled in.
pub type Configure = dyn Fn(&Layers) -> Result<(MakePolicy, Table), SettingsError> + Send + Sync;

/// All that a registry needs to offer a policy.
#[derive(Clone)]
pub struct Listing {
    /// The name that users type.
    pub name: &'static str,
    /// What it does, in a sentence for reports.
    pub summary: &'static str,
    /// The struct that its options are fields of, if it has any.
    pub options: Option<&'static Schema>,
    /// Reads its options.
    pub configure: Arc<Configure>,
}

impl Listing {
    /// A policy whose `options.…` keys are the fields of `O`.
    pub fn new<O, P>(name: &'static str, make: fn(O, &Scenario) -> Result<P, SettingsError>) -> Self
    where
        O: Keys + Clone + Default + Send + Sync,
        P: Policy + 'static,
    {
        Self::with_keys(name, O::default(), |_| true, make)
    }

    /// A policy that has no options.
    pub fn without_options<P: Policy + 'static>(
        name: &'static str,
        make: fn(&Scenario) -> Result<P, SettingsError>,
    ) -> Self {
        let make: MakePolicy = Arc::new(move |scenario| Ok(Box::new(make(scenario)?)));
        Self { name, summary: "", options: None, configure: Arc::new(move |_| Ok((make.clone(), Table::new()))) }
    }

    /// The same with a [summary](Self::summary).
    pub fn described(self, summary: &'static str) -> Self {
        Self { summary, ..self }
    }

    /// A policy that knows only some fields of `O`. `is_its_own` is asked about whole keys, such as `options.channel`.
    pub(crate) fn with_keys<O, P>(
        name: &'static str,
        defaults: O,
        is_its_own: impl Fn(&str) -> bool + Send + Sync + 'static,
        make: impl Fn(O, &Scenario) -> Result<P, SettingsError> + Copy + Send + Sync + 'static,
    ) -> Self
    where
        O: Keys + Clone + Send + Sync,
        P: Policy + 'static,
    {
        let configure = move |given: &Layers| {
            let options = given.filter(|entry| is_its_own(&entry.key)).resolve("options", &defaults)?;
            let mut known = to_table(&options);
            known.retain(|field, _| is_its_own(&format!("options.{field}")));
            let make: MakePolicy = Arc::new(move |scenario| Ok(Box::new(make(options.clone(), scenario)?)));
            Ok((make, known))
        };
        Self { name, summary: "", options: Some(Schema::of::<O>()), configure: Arc::new(configure) }
    }
}
