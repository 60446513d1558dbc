//! The `own` argument: a user's classes, under the names that they are to have in the registry.

use std::sync::Arc;

use mmfq_env::keys::{fold_name, to_table};
use mmfq_env::{Episode, Experience, Learner, PolicyError, Purpose, Recipe, Rng, Scenario, Start, Weights, stream};
use mmfq_study::Registry;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use toml::Table;

use crate::convert::{changes, settings_dict};
use crate::own::{Own, attached};

/// Names and their classes. A class with a `learn` method is a learner.
pub type Classes<'py> = Option<Bound<'py, PyDict>>;

/// A class with the values of its `options.…` keys.
struct OwnRecipe {
    class: Arc<Py<PyAny>>,
    options: Table,
}

impl OwnRecipe {
    /// A new object. Only a learner takes a seed.
    fn make(&self, scenario: &Scenario, seed: Option<u64>) -> Result<Own, PolicyError> {
        attached(|py| {
            let keys = to_table(scenario.settings()).to_string();
            let arguments = (&*self.class, keys, seed, settings_dict(py, &self.options)?);
            Own::new(py.import("mmfq._own")?.call_method1("of_class", arguments)?, scenario)
        })
    }
}

impl Recipe for OwnRecipe {
    fn learner(
        &self,
        scenario: &Scenario,
        start: Start,
        seed: u64,
        first: Episode,
    ) -> Result<Box<dyn Learner>, PolicyError> {
        let seed = match start {
            // Under the run's own seed, every task would draw the same batches.
            Start::Task { .. } => stream(seed, Purpose::Learner, first).next_u32().into(),
            Start::Fresh | Start::Adapt(_) => seed,
        };
        let mut learner = self.make(scenario, Some(seed))?;
        if let Start::Adapt(weights) = start {
            learner.adapt(weights)?;
        }
        Ok(Box::new(learner))
    }

    fn frozen(
        &self,
        scenario: &Scenario,
        weights: &Weights,
        _: Experience,
        seed: u64,
    ) -> Result<Box<dyn Learner>, PolicyError> {
        let mut learner = self.make(scenario, Some(seed))?;
        learner.freeze_at(weights)?;
        Ok(Box::new(learner))
    }
}

/// The registry for a call that stores results under each class's version.
pub fn with_versions(own: &Classes) -> PyResult<Registry> {
    build(own, |class| class.py().import("mmfq._version")?.call_method1("version_of", (class,))?.extract())
}

/// The registry for any other call, which so needs neither the time to hash a class nor its source.
pub fn without_versions(own: &Classes) -> PyResult<Registry> {
    build(own, |_| Ok(String::new()))
}

fn build(own: &Classes, version_of: impl Fn(&Bound<PyAny>) -> PyResult<String>) -> PyResult<Registry> {
    let mut registry = Registry::default();
    for (name, class) in own.iter().flatten() {
        class.py().import("mmfq._own")?.call_method1("check_class", (&name, &class))?;
        let name: String = name.extract()?;
        let version = version_of(&class)?;
        let is_learner = class.hasattr("learn")?;
        let defaults = class.py().import("mmfq._own")?.call_method1("default_options", (&class,))?;
        let defaults = changes(&Some(defaults.cast_into()?))?.into_iter().collect();
        let class = Arc::new(class.unbind());
        let recipe = move |options: &Table| OwnRecipe { class: class.clone(), options: options.clone() };
        registry = if is_learner {
            registry.learner_with(&name, &version, move |options| Ok(Arc::new(recipe(options))))
        } else {
            registry
                .policy(&name, &version, move |scenario, options| Ok(Box::new(recipe(options).make(scenario, None)?)))
        };
        registry = registry.default_options(&name, defaults);
    }
    Ok(registry)
}

/// Whether a policy's name stands for one of the classes.
pub fn is_own(own: &Classes, name: &str) -> bool {
    own.iter().flatten().any(|(known, _)| fold_name(&known.to_string()) == fold_name(name))
}

/// Does `work`, which plays the classes, so that what they change in themselves gives them no new version.
pub fn keeping_versions<T>(own: &Classes, work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    let result = work();
    for (_, class) in own.iter().flatten() {
        class.py().import("mmfq._version")?.call_method1("keep_version", (&class,))?;
    }
    result
}
