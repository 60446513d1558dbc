//! Families of tasks: scenarios that differ in some keys.

use std::cmp::Ordering;

use mmfq_env::scenario::JammerKind;
use mmfq_env::{Episode, Purpose, RngExt, Scenario, ScenarioSettings, SettingsError, Stream, invalid, stream};
use mmfq_keys::{IdleKeys, Kind, Layers};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use crate::varied_keys::{SECTION, VariedKey, locate_files};

/// The most combinations of extreme values, each of which is checked before a run.
const MAX_COMBINATIONS: usize = 4096;

/// `[meta.family]`. Each task draws one value from every list; an empty list keeps the scenario's value.
///
/// Every task also has flights of its own, which is all that the paper's tasks differ in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Family {
    /// Values of `jammers.kind`. A group that sets its own kind keeps it.
    pub jammer_kinds: Vec<JammerKind>,
    /// Values of `swarm.pairs`.
    pub pairs: Vec<usize>,
    /// Whether the area grows and shrinks with the swarm. List both values for tasks of both sorts.
    pub same_density: Vec<bool>,
    /// Values of `spectrum.channels`.
    pub channels: Vec<usize>,
    /// Values of `risk.covertness_weight`.
    pub covertness_weights: Vec<f64>,
    /// Whether each listener is placed anywhere in the area.
    pub listeners_anywhere: bool,
    /// Values of any other keys of the scenario, each list under its key.
    #[serde(skip_serializing_if = "Table::is_empty")]
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub vary: Table,
    /// Tells the files that `vary` names from others. A run records it, so that it is not repeated on other files.
    pub checksum: Option<String>,
}

impl Family {
    /// The scenario of one task.
    ///
    /// # Errors
    ///
    /// If the values drawn do not fit the scenario, which [`Self::extremes`] finds beforehand.
    pub fn draw(&self, scenario: &Scenario, seed: u64, episode: Episode) -> Result<Scenario, SettingsError> {
        fn pick<T: Copy>(value: &mut T, choices: &[T], rng: &mut Stream) {
            if !choices.is_empty() {
                *value = choices[rng.random_range(0..choices.len())];
            }
        }
        if *self == Self::default() {
            return Ok(scenario.clone());
        }
        let rng = &mut stream(seed, Purpose::Task, episode);
        let varied = self.varied_keys()?;
        let mut task = changed(scenario, varied.iter().map(|varied| (&*varied.key, varied.draw(rng))))?;
        pick(&mut task.jammers.kind, &self.jammer_kinds, rng);
        pick(&mut task.swarm.pairs, &self.pairs, rng);
        let mut is_same_density = false;
        pick(&mut is_same_density, &self.same_density, rng);
        if is_same_density {
            keep_density(&mut task, scenario.swarm.pairs);
        }
        pick(&mut task.spectrum.channels, &self.channels, rng);
        pick(&mut task.risk.covertness_weight, &self.covertness_weights, rng);
        for listener in task.listeners.iter_mut().filter(|_| self.listeners_anywhere) {
            let at = task.area.random_point(rng);
            (listener.x_m, listener.y_m) = (Some(at.x), Some(at.y));
        }
        scenario.with_settings(task)
    }

    /// The family's extreme tasks, so that none fails halfway through a run.
    ///
    /// # Errors
    ///
    /// Says what is wrong with the first task that cannot be played.
    pub fn extremes(&self, scenario: &Scenario) -> Result<Vec<Scenario>, SettingsError> {
        if *self == Self::default() {
            return Ok(vec![scenario.clone()]);
        }
        let in_family = |error: SettingsError| invalid("meta.family", format!("holds a task in which {error}"));
        let varied = self.varied_keys()?;
        let mut tasks = Vec::new();
        let with_two_extremes =
            [self.pairs.len(), self.channels.len(), self.covertness_weights.len(), self.same_density.len()];
        let n_named = with_each_jammer_kind(scenario.settings().clone(), &self.jammer_kinds).len()
            << with_two_extremes.iter().filter(|&&n_values| n_values > 0).count();
        for changes in combinations(&varied, MAX_COMBINATIONS / n_named)? {
            let mut task = changed(scenario, changes).map_err(in_family)?;
            for listener in task.listeners.iter_mut().filter(|_| self.listeners_anywhere) {
                (listener.x_m, listener.y_m) = (Some(0.0), Some(0.0));
            }
            tasks.extend(with_each_jammer_kind(task, &self.jammer_kinds));
        }
        tasks = with_extremes(tasks, &self.pairs, |task, pairs| task.swarm.pairs = pairs);
        tasks = with_extremes(tasks, &self.channels, |task, channels| task.spectrum.channels = channels);
        tasks = with_extremes(tasks, &self.covertness_weights, |task, weight| task.risk.covertness_weight = weight);
        tasks = with_extremes(tasks, &self.same_density, |task, is_same_density| {
            if is_same_density {
                keep_density(task, scenario.swarm.pairs);
            }
        });
        tasks.into_iter().map(|task| scenario.with_settings(task).map_err(in_family)).collect()
    }

    /// Makes the paths under `vary` absolute, and takes the checksum of their files. Gives the extreme tasks.
    ///
    /// # Errors
    ///
    /// As [`Self::extremes`], or if the files are not those that a given checksum was taken from.
    pub fn read_files(&mut self, scenario: &Scenario, given: &Layers) -> Result<Vec<Scenario>, SettingsError> {
        self.vary.iter_mut().for_each(|(name, value)| locate_files(&format!("{SECTION}.{name}"), value, given));
        let tasks = self.extremes(scenario)?;
        let names_files = self.varied_keys()?.iter().flat_map(VariedKey::keys_set).any(|key| Scenario::is_a_path(&key));
        let checksum = names_files.then(|| checksum_of_files(&tasks));
        const KEY: &str = "meta.family.checksum";
        let has_lapsed = !given.is_changed(KEY) && given.is_changed(SECTION);
        if self.checksum.is_some() && self.checksum != checksum && !has_lapsed {
            let mend = "restore them, or delete this key to use them as they are now";
            return Err(invalid(KEY, format!("is not that of the files in `{SECTION}`; {mend}")));
        }
        self.checksum = checksum;
        Ok(tasks)
    }

    /// The lists under `vary`. One for a key that has a list of its own is refused.
    fn varied_keys(&self) -> Result<Vec<VariedKey>, SettingsError> {
        let varied = VariedKey::all_in(&self.vary)?;
        for key in varied.iter().flat_map(VariedKey::keys_set) {
            let is_a_place = key.starts_with("listeners.") && (key.ends_with(".x_m") || key.ends_with(".y_m"));
            let own_list = self.named_lists().find(|(_, listed)| *listed == key).map(|(list, _)| list);
            if let Some(list) = own_list.or((self.listeners_anywhere && is_a_place).then_some("listeners_anywhere")) {
                return Err(invalid(
                    &format!("{SECTION}.{key}"),
                    format!("and `meta.family.{list}` both draw it; keep one"),
                ));
            }
        }
        Ok(varied)
    }

    /// Each list that is in use, by its name and the key that it draws.
    fn named_lists(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let lists = [
            (self.jammer_kinds.len(), "jammer_kinds", "jammers.kind"),
            (self.pairs.len(), "pairs", "swarm.pairs"),
            (self.channels.len(), "channels", "spectrum.channels"),
            (self.covertness_weights.len(), "covertness_weights", "risk.covertness_weight"),
        ];
        lists.into_iter().filter(|&(n_values, ..)| n_values > 0).map(|(_, list, key)| (list, key))
    }

    /// The scenario's keys that every task replaces. They matter only where the scenario itself is played too.
    pub fn replaced_keys(&self, scenario: &Scenario) -> IdleKeys {
        let mut idle = IdleKeys::default();
        let drawn_by = |list: &str| format!("every task draws it by `meta.family.{list}`");
        // The scenario's own swarm says what the same density is.
        let is_replaced = |key: &str| key != "swarm.pairs" || !self.same_density.contains(&true);
        for (list, key) in self.named_lists() {
            idle.when(is_replaced(key), [key], &drawn_by(list));
        }
        // A section's values replace only the keys that they hold.
        let is_a_section = |key: &str| Scenario::schema().get(key).is_none_or(|of| matches!(of.kind, Kind::Section(_)));
        for VariedKey { key, .. } in self.varied_keys().unwrap_or_default() {
            idle.when(is_replaced(&key) && !is_a_section(&key), [&key], &drawn_by("vary"));
        }
        for at in 0..scenario.listeners.len() {
            let place = ["x_m", "y_m"].map(|axis| format!("listeners.{at}.{axis}"));
            idle.when(self.listeners_anywhere, place, &drawn_by("listeners_anywhere"));
        }
        idle
    }

    /// The keys under `meta.family.` that vary nothing in a scenario, given the keys that are `idle_in_all_tasks`.
    pub fn idle_keys(&self, idle_in_all_tasks: &IdleKeys) -> IdleKeys {
        let mut idle = IdleKeys::default();
        let varied = self.varied_keys().unwrap_or_default();
        idle.when(
            self.pairs.is_empty() && varied.iter().all(|varied| !varied.keys_set().contains("swarm.pairs")),
            ["meta.family.same_density"],
            "the swarm's size does not vary; set `meta.family.pairs`",
        );
        let named = self.named_lists().map(|(list, key)| (format!("meta.family.{list}"), [key.to_owned()].into()));
        let others = varied.iter().map(|varied| (format!("{SECTION}.{}", varied.key), varied.keys_set()));
        for (list, keys) in named.chain(others) {
            let reasons: Option<Vec<_>> = keys.iter().map(|key| idle_in_all_tasks.reason(key)).collect();
            reasons.iter().flatten().take(1).for_each(|reason| idle.all_but(&list, &[], reason));
        }
        // The keys of risk are idle just where nobody listens.
        let nobody_listens = idle_in_all_tasks.reason("risk");
        nobody_listens.into_iter().for_each(|reason| idle.all_but("meta.family.listeners_anywhere", &[], reason));
        idle
    }
}

/// A scenario's settings with some keys changed.
fn changed<'a>(
    scenario: &Scenario,
    values: impl IntoIterator<Item = (&'a str, &'a Value)>,
) -> Result<ScenarioSettings, SettingsError> {
    let mut changes = Layers::default();
    values.into_iter().try_for_each(|(key, value)| changes.set(key, value.clone()))?;
    scenario.changed_settings(&changes)
}

/// Tells the files of some tasks from others, and from the same files in other places of the lists.
fn checksum_of_files(tasks: &[Scenario]) -> String {
    let mut hasher = crc32fast::Hasher::new();
    for task in tasks {
        let checksums = task.incumbents.iter().map(|incumbent| &incumbent.checksum).chain([&task.traces.checksum]);
        checksums.flatten().for_each(|checksum| hasher.update(checksum.as_bytes()));
    }
    format!("{:08x}", hasher.finalize())
}

/// Every way to give each key one of its extreme values, if there is `room` for them, and then each other value once.
fn combinations(varied: &[VariedKey], room: usize) -> Result<Vec<Vec<(&str, &Value)>>, SettingsError> {
    let mut combinations = vec![Vec::new()];
    for varied in varied {
        let values = varied.extremes();
        if combinations.len() * values.len() > room {
            let mend = "vary fewer keys, or list whole sections as the values of one";
            return Err(invalid(
                SECTION,
                format!("gives the family over {MAX_COMBINATIONS} combinations to check; {mend}"),
            ));
        }
        let with = |earlier: &Vec<_>, value| [&earlier[..], &[(&*varied.key, value)]].concat();
        combinations =
            combinations.iter().flat_map(|earlier| values.iter().map(move |&value| with(earlier, value))).collect();
    }
    for (at, varied) in varied.iter().enumerate() {
        for value in varied.middle_values() {
            let mut with_it = combinations[0].clone();
            with_it[at].1 = value;
            combinations.push(with_it);
        }
    }
    Ok(combinations)
}

/// A task with each of `kinds` once, or as it is if there are none. Kinds have no order, and so no extremes.
fn with_each_jammer_kind(task: ScenarioSettings, kinds: &[JammerKind]) -> Vec<ScenarioSettings> {
    let mut tasks: Vec<ScenarioSettings> = Vec::new();
    for &kind in kinds {
        if tasks.iter().all(|known| known.jammers.kind != kind) {
            let mut of_kind = task.clone();
            of_kind.jammers.kind = kind;
            tasks.push(of_kind);
        }
    }
    if tasks.is_empty() { vec![task] } else { tasks }
}

/// Each task with the least of some values and with the greatest. NaN counts as both.
fn with_extremes<T: Copy + PartialOrd>(
    tasks: Vec<ScenarioSettings>,
    values: &[T],
    set: impl Fn(&mut ScenarioSettings, T),
) -> Vec<ScenarioSettings> {
    let extreme = |beyond| {
        let is_beyond =
            |value: &T, known: &T| value.partial_cmp(value).is_none() || value.partial_cmp(known) == Some(beyond);
        values.iter().copied().reduce(|known, value| if is_beyond(&value, &known) { value } else { known })
    };
    let Some((least, greatest)) = extreme(Ordering::Less).zip(extreme(Ordering::Greater)) else { return tasks };
    let with = |mut task: ScenarioSettings, value: T| {
        set(&mut task, value);
        task
    };
    tasks.into_iter().flat_map(|task| [with(task.clone(), least), with(task, greatest)]).collect()
}

/// Scales an area that was meant for `usual_pairs` pairs.
fn keep_density(task: &mut ScenarioSettings, usual_pairs: usize) {
    let scale = (task.swarm.pairs as f64 / usual_pairs as f64).sqrt();
    task.area.width_m *= scale;
    task.area.depth_m *= scale;
}
