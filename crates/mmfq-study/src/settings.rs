//! A whole settings file: the scenario, and how to learn in it.

use std::path::Path;
use std::sync::LazyLock;

use mmfq_actor_critic::PolicyGradientSettings;
use mmfq_env::{Footprint, Preset, Scenario};
use mmfq_eval::HeldOutSettings;
use mmfq_keys::{Audit, IdleKeys, Layers, Schema, SettingsError, UNSET, covers, invalid, lookup, to_table, to_toml};
use mmfq_meta::{MetaSettings, MetaTrainer, Method};
use mmfq_qnet::{AdaptSettings, TrainSettings};
use toml::{Table, Value};

use crate::models::{self, ModelSettings, Models};
use crate::run::Record;
use crate::{Error, LearnerSettings, Registry};

/// Every key that a settings file may hold.
static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    (Scenario::schema())
        .with("models", Schema::of::<ModelSettings>())
        .with(
            "train",
            &Schema::of::<TrainSettings>()
                .clone()
                .and(Schema::of::<PolicyGradientSettings>())
                .and(Schema::of::<HeldOutSettings>()),
        )
        .with("adapt", Schema::of::<AdaptSettings>())
        .with("meta", Schema::of::<MetaSettings>())
        .with("options", &Schema::free())
        .with("run", Schema::of::<Record>())
});

/// Every key of a job that learns, resolved and checked.
#[derive(Clone)]
pub struct Settings {
    /// The game.
    pub scenario: Scenario,
    /// How to learn in it.
    pub learner: LearnerSettings,
    models: Models,
    pub(crate) given: Layers,
    pub(crate) idle: IdleKeys,
    /// The latest model version among the scenario and its tasks.
    pub(crate) model_version: u32,
}

impl Settings {
    /// Every key that a settings file may hold.
    pub fn schema() -> &'static Schema {
        &SCHEMA
    }

    /// For training a built-in learner: a preset's name or a TOML file, with `KEY=VALUE` changes.
    ///
    /// # Errors
    ///
    /// Names the file or the key that cannot be used, or a change that would have no effect.
    pub fn load(scenario: impl AsRef<Path>, changes: &[&str]) -> Result<Self, SettingsError> {
        let settings = Self::for_training(&Registry::default(), &Scenario::layers(scenario, changes)?)?;
        Audit::of(&settings.given, &settings.idle).finish().map(|()| settings)
    }

    /// For printing as a file, which may serve any command.
    ///
    /// # Errors
    ///
    /// Names the key that cannot be used, or a change that no command would use.
    pub fn for_any_command(registry: &Registry, given: &Layers) -> Result<Self, SettingsError> {
        // An adapted run had no meta loop, whatever its algorithm, so its file says nothing about one.
        let is_of_adapted_run = Record::of_file(given).is_ok_and(|record| record.adapted_from.is_some());
        let given = &given.filter(|entry| !(is_of_adapted_run && entry.origin.is_file && covers("meta", &entry.key)));
        let settings = Self::for_training(registry, given)?;
        let idle = &settings.idle;
        Audit::of(&given.filter(|entry| !idle.contains(&entry.key) || idle.is_useless(&entry.key)), idle).finish()?;
        Ok(settings)
    }

    /// For learning from scratch. The caller audits the changes.
    pub(crate) fn for_training(registry: &Registry, given: &Layers) -> Result<Self, SettingsError> {
        let (scenario, models) = resolve_scenario(registry, given)?;
        let mut learner = LearnerSettings::for_training(registry, given)?;
        let tasks = learner.read_family(&scenario, given).map_err(|error| given.blame(error))?;
        let is_flat = learner.get("train.network") == Some(&"flat".into());
        if (is_flat || learner.get("train.action_bias") == Some(&true.into()))
            && tasks.iter().any(|task| task.spectrum.channels != scenario.spectrum.channels)
        {
            let key = if learner.meta.family.channels.is_empty() { "meta.family.vary" } else { "meta.family.channels" };
            return Err(
                given.blame(invalid(key, "cannot vary the channels under a flat network or `train.action_bias`; use a channel-wise one without it"))
            );
        }
        Ok(Self::new(scenario, &tasks, models, learner, given))
    }

    /// For going on from weights that `trained` learned. The caller audits the changes.
    pub(crate) fn for_adaptation(
        registry: &Registry,
        trained: &LearnerSettings,
        given: &Layers,
    ) -> Result<Self, Error> {
        let (scenario, models) = resolve_scenario(registry, given)?;
        Ok(Self::new(scenario, &[], models, trained.for_adaptation(given)?, given))
    }

    /// A key of the scenario acts if it does in the scenario itself, or in any of the `tasks` of its family.
    fn new(scenario: Scenario, tasks: &[Scenario], models: Models, learner: LearnerSettings, given: &Layers) -> Self {
        let idle_in_each: Vec<_> = [&scenario].into_iter().chain(tasks).map(models::idle_keys).collect();
        let idle_in_tasks = IdleKeys::common_to(&idle_in_each[tasks.len().min(1)..]);
        let idle = IdleKeys::common_to(&idle_in_each)
            .and(learner.idle.clone())
            .and(learner.meta.family.idle_keys(&idle_in_tasks))
            .and(models.idle_meta_keys());
        let model_version = tasks.iter().map(|task| task.model_version()).fold(scenario.model_version(), u32::max);
        Self { scenario, learner, models, given: given.clone(), idle, model_version }
    }

    /// The scenario alone, for a job with no learner or policy of ours.
    ///
    /// # Errors
    ///
    /// Names the key that cannot be used, or a change that would have no effect.
    pub fn scenario_of(registry: &Registry, given: &Layers) -> Result<Scenario, SettingsError> {
        let (scenario, _) = resolve_scenario(registry, given)?;
        let mut for_jobs = IdleKeys::default();
        for_jobs.when(
            true,
            Scenario::JOB_SECTIONS,
            "only the scenario is used here, and nothing of ours learns or acts",
        );
        Audit::of(given, &models::idle_keys(&scenario).and(for_jobs.for_another_command())).finish()?;
        Ok(scenario)
    }

    /// The most memory that learning holds.
    pub(crate) fn footprint(&self) -> Result<Footprint, SettingsError> {
        let LearnerSettings { recipe, meta, .. } = &self.learner;
        match meta.method {
            Method::None => Ok(recipe.footprint(&self.scenario)),
            _ => MetaTrainer::footprint(&**recipe, &self.scenario, meta),
        }
    }

    /// The version of all code of the user's own that it runs, if there is any.
    pub(crate) fn own_version(&self) -> Option<String> {
        let versions: Vec<_> = self.learner.version.iter().cloned().chain(self.models.versions()).collect();
        (!versions.is_empty()).then(|| versions.join(", "))
    }

    /// Every key with its value.
    pub fn to_table(&self) -> Table {
        let mut table = to_table(self.scenario.settings());
        table.extend(self.models.section());
        table.extend(self.learner.keys.clone());
        table
    }

    /// A file to start from. What the user gave and the scenario's keys are set. Other keys on learning are comments,
    /// so that they still follow the algorithm, the command and each other.
    pub fn to_toml(&self) -> String {
        let is_about_a_job = |key: &str| Scenario::JOB_SECTIONS.iter().any(|section| covers(section, key));
        let is_derived = |key: &str| is_about_a_job(key) || key.ends_with(".checksum");
        self.print(self.to_table(), &|key| !self.given.is_given(key) && (is_derived(key) || self.idle.contains(key)))
    }

    /// The file that repeats a run, in which every key that acts is set. Those that only spell out the algorithm stay
    /// with it, so that naming another algorithm over this file does not run the same one under a new name.
    pub(crate) fn to_toml_of_run(&self, record: &Record) -> String {
        let mut table = self.to_table();
        table.insert("run".into(), to_table(record).into());
        let is_adapted = record.adapted_from.is_some();
        let follows_algorithm = |key: &str| self.learner.keys_of_algorithm.contains(&key) && !self.given.is_given(key);
        self.print(table, &|key| {
            self.idle.is_useless(key) || (is_adapted && covers("meta", key)) || follows_algorithm(key)
        })
    }

    fn print(&self, mut table: Table, is_comment: &dyn Fn(&str) -> bool) -> String {
        let flights = self.scenario.flights().iter().map(|trace| format!("Read {}: {}", trace.name, trace.description));
        let tables = self.scenario.incumbents.iter().enumerate().filter_map(|(at, keys)| {
            let (file, table) = keys.occupancy.as_ref().zip(self.scenario.occupancy(at))?;
            Some(format!("Read {file}: {} slots of {} channels", table.n_slots(), table.n_channels()))
        });
        let files: String =
            flights.chain(tables).map(|line| format!("# {}\n", line.replace(char::is_control, " "))).collect();
        let preset = Preset::base_of(&self.given).unwrap_or(Preset::OpenAir);
        let base = preset.name();
        mark_unset(&mut table, &to_table(&preset.settings()));
        let is_unset = |key: &String| lookup(&table, key).is_none();
        let optional = Schema::of::<mmfq_env::ScenarioSettings>().keys().into_iter().map(|(key, _)| key);
        let unset: String = optional.filter(is_unset).map(|key| format!("#   {key}\n")).collect();
        format!(
            "{files}# A key in a comment shows a default, or has no effect here.\nbase = \"{base}\"\n\n{}\n\
             # Optional keys that are not set:\n{unset}",
            to_toml(&table, is_comment)
        )
    }
}

/// Marks the keys that a preset sets and `table` does not, or a printed file would get the preset's values back.
fn mark_unset(table: &mut Table, of_preset: &Table) {
    for (name, value) in of_preset {
        if let (Value::Table(inner), Value::Table(of_preset)) = (table.entry(name).or_insert(UNSET.into()), value) {
            mark_unset(inner, of_preset);
        }
    }
}

/// The scenario, once every given key is known to exist.
pub(crate) fn resolve_scenario(registry: &Registry, given: &Layers) -> Result<(Scenario, Models), SettingsError> {
    given.check_known(&SCHEMA)?;
    if let Some(entry) = given.entry("run").filter(|entry| !entry.origin.is_file) {
        return Err(invalid(&entry.key, "only records how a run was made; give the seed as an argument of its own"));
    }
    let models = Models::resolve(&registry.models, given)?;
    let scenario = models.install(Scenario::resolve(given)?).map_err(|error| given.blame(error))?;
    Ok((scenario, models))
}
