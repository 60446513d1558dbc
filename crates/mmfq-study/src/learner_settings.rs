//! A named learner with its keys resolved, for learning from scratch, for adaptation, or frozen.

use std::sync::Arc;

use mmfq_env::{LearnError, Recipe, Scenario};
use mmfq_eval::HeldOutSettings;
use mmfq_keys::{IdleKeys, Layers, Origin, SettingsError, hint, invalid, is_same_value, lookup, to_table};
use mmfq_meta::{MetaSettings, Method};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use crate::Error;
use crate::family::{Configured, Family};
use crate::registry::{Kind, Registry};

const ALGORITHM: &str = "train.algorithm";
const TRAINING_EPISODES: u64 = 200;
const ADAPTATION_EPISODES: u64 = 10;

/// The keys of `[train]` that every learner has.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Common {
    /// The learner.
    algorithm: String,
    /// Episodes to simulate, inner and outer loop alike.
    #[schemars(range(min = 1, max = 1_000_000))]
    episodes: u64,
}

/// How to learn.
#[derive(Clone)]
pub struct LearnerSettings {
    /// `train.algorithm`.
    pub name: String,
    /// The version that the user's own learner, network or features were registered with.
    pub version: Option<String>,
    /// `train.episodes`.
    pub episodes: u64,
    /// The keys on held-out scores during training.
    pub held_out: HeldOutSettings,
    /// Makes the learners.
    pub recipe: Arc<dyn Recipe>,
    /// `[meta]`.
    pub meta: MetaSettings,
    /// All its keys with their values, in their sections.
    pub(crate) keys: Table,
    pub(crate) idle: IdleKeys,
    /// The keys that only spell out its algorithm, and still have that algorithm's values.
    pub(crate) keys_of_algorithm: Vec<&'static str>,
    family: Arc<dyn Family>,
}

impl LearnerSettings {
    /// For learning from scratch.
    pub(crate) fn for_training(registry: &Registry, given: &Layers) -> Result<Self, SettingsError> {
        let learner = Self::recorded(registry, &without_replaced_method(given))?;
        let problem = match learner.meta.method {
            Method::None if learner.name == "mmfq" => {
                invalid("meta.method", "is \"none\", which makes `mmfq` plain `mfq`; choose that algorithm")
            }
            Method::None if learner.meta.family != Default::default() => {
                invalid("meta.family", "is used only by the meta loop; set `meta.method`, or remove it")
            }
            _ => return Ok(learner),
        };
        Err(given.blame(problem))
    }

    /// The learner whose keys a run recorded.
    pub(crate) fn recorded(registry: &Registry, given: &Layers) -> Result<Self, SettingsError> {
        let common = given.resolve("train", &Common { algorithm: "mmfq".into(), episodes: TRAINING_EPISODES })?;
        match registry.find(&common.algorithm).map(|entry| (entry, &entry.kind)) {
            Some((entry, Kind::Learner(family))) => Self::configure(&entry.name, &entry.version, family, given),
            _ => {
                let hint = hint(&common.algorithm, registry.learners());
                let problem = format!("is {:?}, which is no learner of this program; {hint}", common.algorithm);
                Err(given.blame(invalid(ALGORITHM, problem)))
            }
        }
    }

    fn configure(
        name: &str,
        version: &Option<String>,
        family: &Arc<dyn Family>,
        given: &Layers,
    ) -> Result<Self, SettingsError> {
        let Common { episodes, .. } =
            given.resolve("train", &Common { algorithm: String::new(), episodes: TRAINING_EPISODES })?;
        let mut held_out = given.resolve("train", &HeldOutSettings::default())?;
        let Configured { recipe, mut keys, mut idle, keys_of_algorithm, version_of_parts, meta } =
            family.configure(given)?;
        if let Value::Table(train) = keys.entry("train").or_insert(Table::new().into()) {
            train.extend(to_table(&Common { algorithm: name.to_owned(), episodes }));
            train.extend(to_table(&held_out));
        }
        keys.insert("meta".into(), to_table(&meta).into());
        if meta.method != Method::None {
            held_out.held_out_slots.clear();
            let mut for_later = IdleKeys::default();
            let reason = "the meta loop is scored between rounds; set `train.held_out_every_episodes`";
            for_later.when(true, ["train.held_out_slots"], reason);
            idle = idle.and(for_later.for_another_command());
        }
        idle.when(
            !held_out.is_on(),
            [HeldOutSettings::KEYS[1]],
            "no score is asked for; set `train.held_out_every_episodes` or `train.held_out_slots`",
        );
        let idle = idle.and(meta.idle_keys());
        Ok(Self {
            name: name.to_owned(),
            version: version_of_parts.or_else(|| version.clone()),
            episodes,
            held_out,
            recipe,
            meta,
            keys,
            idle,
            keys_of_algorithm,
            family: family.clone(),
        })
    }

    /// Finds the files of its task family, and records them among its keys. Gives the family's extreme tasks.
    pub(crate) fn read_family(&mut self, scenario: &Scenario, given: &Layers) -> Result<Vec<Scenario>, SettingsError> {
        let tasks = self.meta.family.read_files(scenario, given)?;
        self.keys.insert("meta".into(), to_table(&self.meta).into());
        Ok(tasks)
    }

    /// Its own keys as the lowest layer.
    fn as_layers(&self) -> Result<Layers, SettingsError> {
        Layers::of(self.keys.clone(), Origin { is_file: true, ..Origin::default() })
    }

    /// For going on from weights that this learner learned. Its keys are the defaults, but for the episodes.
    pub(crate) fn for_adaptation(&self, given: &Layers) -> Result<Self, Error> {
        let mut unused = self.family.idle_in_adaptation();
        unused.all_but("meta", &[], "adaptation has no meta loop; its keys are under `adapt.`");
        let unused = unused.for_another_command();
        let recorded = self.as_layers()?;
        let used = given.filter(|entry| !unused.contains(&entry.key));
        self.check_weights_keep_their_meaning(&recorded, &used)?;

        // The run's first temperature of adaptation suits its own final one, and follows that to any other.
        const END: &str = "train.temperature_end";
        let has_new_end = used.get(END).zip(recorded.get(END)).is_some_and(|(new, own)| !is_same_value(new, own));
        let is_outdated =
            |key: &str| mmfq_keys::covers("meta", key) || (has_new_end && key == "adapt.temperature_start");
        let mut layers = recorded.filter(|entry| !is_outdated(&entry.key));
        layers.set("meta.method", "none".into())?;
        layers.set("train.episodes", (ADAPTATION_EPISODES as i64).into())?;
        let adapting = Self::configure(&self.name, &self.version, &self.family, &layers.and(&used))?;
        Ok(Self { idle: unused.and(adapting.idle), ..adapting })
    }

    /// For scoring the weights that this learner learned.
    pub(crate) fn frozen(&self, given: &Layers) -> Result<Self, Error> {
        let recorded = self.as_layers()?;
        // A scenario file may have been written to train any learner.
        self.check_weights_keep_their_meaning(&recorded, &given.filter(|entry| !entry.origin.is_file))?;
        let (changes, idle) = self.family.when_frozen(&recorded, given)?;
        let frozen = Self::configure(&self.name, &self.version, &self.family, &recorded.and(&changes))?;
        Ok(Self { idle: idle.for_another_command(), ..frozen })
    }

    /// The keys that may be given only with the values that they have here, as a check on what the weights are.
    pub(crate) fn keys_of_weights(&self) -> Vec<&'static str> {
        let of_family = self.as_layers().map(|recorded| self.family.keys_of_weights(&recorded));
        [ALGORITHM].into_iter().chain(of_family.unwrap_or_default()).collect()
    }

    fn check_weights_keep_their_meaning(&self, recorded: &Layers, given: &Layers) -> Result<(), LearnError> {
        // The meta loop changes how weights are learned, not what they are.
        let meaning = |value: &Value| if is_same_value(value, &"mmfq".into()) { "mfq".into() } else { value.clone() };
        for key in self.keys_of_weights() {
            let is_ignored = self.idle.contains(key) || (key == "train.weights" && self.name == "pql");
            let is_for_another_learner = is_ignored && !given.is_changed(key);
            if let Some((trained, wanted)) = recorded.get(key).zip(given.get(key)).filter(|_| !is_for_another_learner)
                && !is_same_value(&meaning(trained), &meaning(wanted))
            {
                let reason = "its weights depend on that; leave the key out";
                return Err(LearnError::Mismatch {
                    key,
                    trained: trained.to_string(),
                    wanted: wanted.to_string(),
                    reason,
                });
            }
        }
        Ok(())
    }

    /// Learns for at most so many episodes.
    pub(crate) fn cap_episodes(&mut self, most: u64) {
        self.episodes = self.episodes.min(most);
        self.keys["train"]["episodes"] = (self.episodes as i64).into();
    }

    /// The keys that only act over more slots than an inner loop plays, and so only once the start is adapted.
    pub(crate) fn keys_beyond_inner_loop(&self) -> IdleKeys {
        let whole = |key: &str| self.get(key).and_then(Value::as_integer).unwrap_or(0);
        let n_steps = self.meta.steps_of_inner_loop() as i64;
        if n_steps == 0 {
            return IdleKeys::default();
        }
        let mut idle = IdleKeys::default();
        let reason = "each inner loop starts afresh, and is too short for it; raise `meta.inner_steps`";
        let is_never_full = whole("train.replay_slots") > n_steps * whole("train.update_every_slots");
        idle.when(is_never_full, ["train.replay_slots"], reason);
        idle.when(n_steps == 1, ["train.target_sync_slots"], reason);
        idle
    }

    /// The value of one of its keys.
    pub(crate) fn get(&self, key: &str) -> Option<&Value> {
        lookup(&self.keys, key)
    }
}

/// The name `mmfq` stands for `mfq` with the meta loop, so a file's `meta.method` is part of its choice for or against
/// that name. Naming another algorithm in place of `mmfq` takes the loop away, and naming `mmfq` brings it.
fn without_replaced_method(given: &Layers) -> Layers {
    let of_file = given.filter(|entry| entry.origin.is_file);
    let says = |layers: &Layers, key: &str, name: &str| layers.get(key).map(|value| is_same_value(value, &name.into()));
    let is_replaced = match (says(&of_file, ALGORITHM, "mmfq"), says(given, ALGORITHM, "mmfq")) {
        (Some(true), Some(false)) => true,
        (Some(false), Some(true)) => says(&of_file, "meta.method", "none") == Some(true),
        _ => false,
    };
    given.filter(|entry| !(is_replaced && entry.origin.is_file && entry.key == "meta.method"))
}
