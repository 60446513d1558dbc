//! The two families of built-in learners, with the networks and feature sets that their keys may name.

use std::sync::Arc;

use mmfq_actor_critic::{ActorCritic, PolicyGradientSettings};
use mmfq_keys::{IdleKeys, Layers, Schema, SettingsError, invalid, is_same_value, lookup, to_table};
use mmfq_meta::{MetaSettings, Method};
use mmfq_qnet::{AdaptSettings, Algorithm, Architecture, BuiltIn, Parts, Recipe, TrainSettings};
use toml::Table;

use crate::family::{Configured, Family};

/// The keys of an actor-critic that decide what its weights mean, and that make its algorithm what it is.
const CRITIC: &str = "train.critic";
const KEYS_OF_POLICY_GRADIENT: [&str; 2] = [CRITIC, "train.clip"];

/// The family of an algorithm.
pub(crate) fn family(algorithm: Algorithm, parts: &Parts) -> Arc<dyn Family> {
    match algorithm.is_actor_critic() {
        true => Arc::new(ActorCritics(algorithm, parts.clone())),
        false => Arc::new(QLearning(algorithm, parts.clone())),
    }
}

/// What both families configure alike.
fn configure(
    recipe: Arc<dyn Recipe>,
    architecture: &Architecture,
    adapt: &AdaptSettings,
    mut idle: IdleKeys,
    given: &Layers,
) -> Result<Configured, SettingsError> {
    let train = architecture.train();
    let mut defaults = MetaSettings::defaults(train);
    // A rate of 0 asks for a start to be scored as it is, not for one that was learned without inner steps.
    if adapt.learning_rate > 0.0 {
        defaults.inner_rate = adapt.learning_rate;
    }
    let meta = given.resolve("meta", &defaults)?;
    idle.all_but("options", &[], "built-in learners take no options; their keys are under `train.`");
    let are_rates_given =
        given.is_given("meta.outer_rate") && (meta.method == Method::Joint || given.is_given("meta.inner_rate"));
    let mut for_later = IdleKeys::default();
    if meta.method != Method::None {
        let reason = "the meta loop averages by its own steps; set `meta.averaging_steps`";
        for_later.all_but("train.averaging_slots", &[], reason);
        let reason = "under the meta loop it only scales the default of `meta.outer_rate`, which is set; change that";
        for_later.when(are_rates_given, ["train.learning_rate"], reason);
    }
    let sections = [("train", to_table(train)), ("adapt", to_table(adapt))];
    let keys: Table = sections.into_iter().map(|(name, keys)| (name.to_owned(), keys.into())).collect();
    let defaults = to_table(&TrainSettings::defaults(train.algorithm, train.weights));
    Ok(Configured {
        keys_of_algorithm: at_their_defaults(&TrainSettings::KEYS_OF_ALGORITHM, &keys, &defaults),
        keys,
        idle: idle.and(for_later.for_another_command()),
        version_of_parts: architecture.own_version(),
        recipe,
        meta,
    })
}

fn at_their_defaults(names: &[&'static str], keys: &Table, of_train: &Table) -> Vec<&'static str> {
    names.iter().copied().filter(|key| lookup(keys, key) == of_train.get(key.trim_start_matches("train."))).collect()
}

/// The key at which a schedule ends, and those from which it starts.
type Ends = (&'static str, &'static [&'static str]);
const TEMPERATURE: Ends = ("train.temperature_end", &["train.temperature_start", "adapt.temperature_start"]);
const RECONSIDER: Ends = ("train.reconsider_end", &["train.reconsider_start"]);

/// [`Family::when_frozen`] for a learner whose schedules can be held at the end that the user gives.
fn frozen_at(
    family: &dyn Family,
    schedules: &[Ends],
    recorded: &Layers,
    given: &Layers,
) -> Result<(Layers, IdleKeys), SettingsError> {
    let mut changes = Layers::default();
    for &(end, starts) in schedules {
        let Some(value) = given.get(end) else { continue };
        // The file that the run was trained from says where its schedule ends, not that it got there.
        if !given.is_changed(end) && recorded.get(end).is_some_and(|own| is_same_value(own, value)) {
            continue;
        }
        changes = changes.and(&given.filter(|entry| entry.key == end));
        // The value is checked under its own name before it is copied to others.
        family.configure(&recorded.clone().and(&changes))?;
        starts.iter().try_for_each(|start| changes.set(start, value.clone()))?;
    }
    let ends: Vec<_> = schedules.iter().map(|(end, _)| format!("`{end}`")).collect();
    let reason = format!("a frozen run learns nothing; it is changed only by {}", ends.join(" and "));
    let mut idle = IdleKeys::default();
    idle.all_but("train", &[TEMPERATURE.0, RECONSIDER.0], &reason);
    idle.when(!schedules.contains(&TEMPERATURE), [TEMPERATURE.0], &reason);
    idle.when(true, ["adapt", "meta", "options"], &reason);
    Ok((changes, idle))
}

struct ActorCritics(Algorithm, Parts);

impl Family for ActorCritics {
    fn configure(&self, given: &Layers) -> Result<Configured, SettingsError> {
        let recipe = Arc::new(ActorCritic::resolve(self.0, given, &self.1)?);
        let mut all = configure(recipe.clone(), recipe.architecture(), recipe.adapt(), recipe.idle_keys(), given)?;
        if let Some(train) = all.keys["train"].as_table_mut() {
            train.extend(to_table(recipe.settings()));
        }
        let defaults = to_table(&PolicyGradientSettings::defaults(self.0));
        all.keys_of_algorithm.extend(at_their_defaults(&KEYS_OF_POLICY_GRADIENT, &all.keys, &defaults));
        let mut for_later = IdleKeys::default();
        let reason = "the meta loop takes one gradient from all slots since the last; set `train.update_every_slots`";
        for_later.when(all.meta.method != Method::None, ["train.epochs", "train.batch_size", "train.clip"], reason);
        Ok(Configured { idle: all.idle.and(for_later.for_another_command()), ..all })
    }

    fn idle_in_adaptation(&self) -> IdleKeys {
        ActorCritic::idle_in_adaptation()
    }

    fn keys_of_weights(&self, _: &Layers) -> Vec<&'static str> {
        TrainSettings::KEYS_OF_WEIGHTS.into_iter().chain([CRITIC]).collect()
    }

    fn when_frozen(&self, recorded: &Layers, given: &Layers) -> Result<(Layers, IdleKeys), SettingsError> {
        frozen_at(self, &[RECONSIDER], recorded, given)
    }
}

struct QLearning(Algorithm, Parts);

impl Family for QLearning {
    fn configure(&self, given: &Layers) -> Result<Configured, SettingsError> {
        let recipe = Arc::new(BuiltIn::resolve(self.0, given, &self.1)?);
        let mut idle = recipe.idle_keys();
        let keys = Schema::of::<PolicyGradientSettings>().keys().into_iter().map(|(name, _)| format!("train.{name}"));
        idle.when(true, keys, "it is for the actor-critics; choose `ippo`, `mappo` or `mfac`");
        let all = configure(recipe.clone(), recipe.architecture(), recipe.adapt(), idle, given)?;
        if self.0 == Algorithm::Pql && all.meta.method != Method::None {
            return Err(given.blame(invalid("meta.method", "needs gradients, which `pql` lacks; set it to \"none\"")));
        }
        Ok(all)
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
        frozen_at(self, &[TEMPERATURE, RECONSIDER], recorded, given)
    }
}
