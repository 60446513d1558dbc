//! Families of learners, each of which reads its own keys.

use std::sync::Arc;

use mmfq_keys::{IdleKeys, Layers, SettingsError, invalid, is_same_value, lookup, to_table};
use mmfq_meta::{MetaSettings, Method};
use mmfq_qnet::{Algorithm, BuiltIn, Parts, Recipe, TrainSettings};
use toml::Table;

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

/// The built-in Q-learners, with the networks and feature sets that their keys may name.
pub(crate) struct QLearning(pub Algorithm, pub Parts);

impl Family for QLearning {
    fn configure(&self, given: &Layers) -> Result<Configured, SettingsError> {
        let recipe = BuiltIn::resolve(self.0, given, &self.1)?;
        let meta = given.resolve("meta", &MetaSettings::defaults(recipe.train()))?;
        if self.0 == Algorithm::Pql && meta.method != Method::None {
            return Err(given.blame(invalid("meta.method", "needs gradients, which `pql` lacks; set it to \"none\"")));
        }
        let mut idle = recipe.idle_keys();
        idle.all_but("options", &[], "built-in learners take no options; their keys are under `train.`");
        let are_rates_given =
            given.is_given("meta.outer_rate") && (meta.method == Method::Joint || given.is_given("meta.inner_rate"));
        let mut for_later = IdleKeys::default();
        if meta.method != Method::None {
            let reason = "the meta loop averages by its own steps; set `meta.averaging_steps`";
            for_later.all_but("train.averaging_slots", &[], reason);
            let reason =
                "under the meta loop it only scales the default of `meta.outer_rate`, which is set; change that";
            for_later.when(are_rates_given, ["train.learning_rate"], reason);
        }
        let sections = [("train", to_table(recipe.train())), ("adapt", to_table(recipe.adapt()))];
        let keys: Table = sections.into_iter().map(|(name, keys)| (name.to_owned(), keys.into())).collect();
        let defaults = to_table(&TrainSettings::defaults(self.0, recipe.train().weights));
        let is_default = |key: &&str| lookup(&keys, key) == defaults.get(key.trim_start_matches("train."));
        Ok(Configured {
            keys_of_algorithm: TrainSettings::KEYS_OF_ALGORITHM.into_iter().filter(is_default).collect(),
            keys,
            idle: idle.and(for_later.for_another_command()),
            version_of_parts: recipe.own_version(),
            recipe: Arc::new(recipe),
            meta,
        })
    }

    fn idle_in_adaptation(&self) -> IdleKeys {
        BuiltIn::idle_in_adaptation()
    }

    fn keys_of_weights(&self, recorded: &Layers) -> Vec<&'static str> {
        // Shared weights can be copied to every pair, but there is no way back.
        let is_per_pair = recorded.get("train.weights").is_some_and(|owner| owner.as_str() == Some("per-pair"));
        TrainSettings::KEYS_OF_WEIGHTS.into_iter().chain(is_per_pair.then_some("train.weights")).collect()
    }

    fn when_frozen(&self, recorded: &Layers, given: &Layers) -> Result<(Layers, IdleKeys), SettingsError> {
        let mut changes = Layers::default();
        for (end, starts) in [
            ("train.temperature_end", &["train.temperature_start", "adapt.temperature_start"][..]),
            ("train.reconsider_end", &["train.reconsider_start"]),
        ] {
            let Some(value) = given.get(end) else { continue };
            // The file that the run was trained from says where its schedule ends, not that it got there.
            if !given.is_changed(end) && recorded.get(end).is_some_and(|own| is_same_value(own, value)) {
                continue;
            }
            changes = changes.and(&given.filter(|entry| entry.key == end));
            // The value is checked under its own name before it is copied to others.
            BuiltIn::resolve(self.0, &recorded.clone().and(&changes), &self.1)?;
            starts.iter().try_for_each(|start| changes.set(start, value.clone()))?;
        }
        let mut idle = IdleKeys::default();
        let reason = "a frozen run learns nothing; only `train.temperature_end` and `train.reconsider_end` change it";
        idle.all_but("train", &["train.temperature_end", "train.reconsider_end"], reason);
        idle.when(true, ["adapt", "meta", "options"], reason);
        Ok((changes, idle))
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
        idle.all_but("train", &["train.algorithm", "train.episodes"], reason);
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
