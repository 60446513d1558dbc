//! Families of learners, each of which reads its own keys.

use std::sync::Arc;

use mmfq_env::Recipe;
use mmfq_eval::HeldOutSettings;
use mmfq_keys::{IdleKeys, Layers, SettingsError};
use mmfq_meta::{MetaSettings, Method};
use toml::Table;

const KEYS_OF_EVERY_LEARNER: [&str; 5] =
    ["train.algorithm", "train.episodes", HeldOutSettings::KEYS[0], HeldOutSettings::KEYS[1], HeldOutSettings::KEYS[2]];

/// A learner under the keys that the user gave.
pub(crate) struct Configured {
    pub recipe: Arc<dyn Recipe>,
    /// Its own keys with their values, in their sections.
    pub keys: Table,
    pub idle: IdleKeys,
    /// The keys that only spell out its algorithm, and still have that algorithm's values.
    pub keys_of_algorithm: Vec<&'static str>,
    /// The version of the user's own network and features, if it has either.
    pub version_of_parts: Option<String>,
    /// The meta loop's settings, given or not.
    pub meta: MetaSettings,
}

/// Learners that share their keys.
pub(crate) trait Family: Send + Sync {
    fn configure(&self, given: &Layers) -> Result<Configured, SettingsError>;

    /// The keys that only learning from scratch uses.
    fn idle_in_adaptation(&self) -> IdleKeys {
        IdleKeys::default()
    }

    /// The keys that cannot differ from a run's, because its weights depend on them.
    fn keys_of_weights(&self, _recorded: &Layers) -> Vec<&'static str> {
        Vec::new()
    }

    /// The changes that the given keys make to a run's frozen policy, and the keys that it ignores.
    fn when_frozen(&self, _recorded: &Layers, _given: &Layers) -> Result<(Layers, IdleKeys), SettingsError> {
        let mut idle = IdleKeys::default();
        idle.when(true, ["train", "adapt", "meta", "options"], "a frozen run keeps the keys that it learned with");
        Ok((Layers::default(), idle))
    }
}

/// Takes the given `options.…` keys, and gives a recipe with those of them that it knows, defaults filled in.
pub(crate) type MakeRecipe = dyn Fn(&Layers) -> Result<(Arc<dyn Recipe>, Table), SettingsError> + Send + Sync;

/// A learner of the user's own, whose keys are under `options.`.
pub(crate) struct Own(pub Box<MakeRecipe>);

impl Family for Own {
    fn configure(&self, given: &Layers) -> Result<Configured, SettingsError> {
        let (recipe, options) = self.0(given)?;
        let mut idle = unknown_options(given, &options)?;
        let reason = "it is for the built-in learners; this one's keys are under `options.`";
        idle.all_but("train", &KEYS_OF_EVERY_LEARNER, reason);
        idle.all_but("adapt", &[], reason);
        let meta = given.resolve("meta", &MetaSettings { method: Method::None, ..MetaSettings::default() })?;
        Ok(Configured {
            recipe,
            keys: Table::from_iter([("options".to_owned(), options.into())]),
            idle,
            keys_of_algorithm: Vec::new(),
            version_of_parts: None,
            meta,
        })
    }
}

/// The given options that are not among those that a policy has.
pub(crate) fn unknown_options(given: &Layers, known: &Table) -> Result<IdleKeys, SettingsError> {
    let mut idle = IdleKeys::default();
    for name in given.table("options")?.keys().filter(|name| !known.contains_key(*name)) {
        let reason = match known.is_empty() {
            true => "this policy has no options".to_owned(),
            false => format!("this policy has no such option; {}", mmfq_keys::hint(name, known.keys())),
        };
        idle.all_but(&format!("options.{name}"), &[], &reason);
    }
    Ok(idle)
}
