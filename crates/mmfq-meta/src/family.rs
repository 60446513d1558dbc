//! Families of tasks: scenarios that differ in some keys.

use std::cmp::Ordering;

use mmfq_env::scenario::JammerKind;
use mmfq_env::{Episode, Purpose, RngExt, Scenario, ScenarioSettings, SettingsError, Stream, invalid, stream};
use mmfq_keys::IdleKeys;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
        let mut task = scenario.settings().clone();
        let rng = &mut stream(seed, Purpose::Task, episode);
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
        let mut first = scenario.settings().clone();
        for listener in first.listeners.iter_mut().filter(|_| self.listeners_anywhere) {
            (listener.x_m, listener.y_m) = (Some(0.0), Some(0.0));
        }
        let mut tasks = with_each_jammer_kind(first, &self.jammer_kinds);
        tasks = with_extremes(tasks, &self.pairs, |task, pairs| task.swarm.pairs = pairs);
        tasks = with_extremes(tasks, &self.channels, |task, channels| task.spectrum.channels = channels);
        tasks = with_extremes(tasks, &self.covertness_weights, |task, weight| task.risk.covertness_weight = weight);
        tasks = with_extremes(tasks, &self.same_density, |task, is_same_density| {
            if is_same_density {
                keep_density(task, scenario.swarm.pairs);
            }
        });
        let checked = tasks.into_iter().map(|task| scenario.with_settings(task)).collect::<Result<_, _>>();
        checked.map_err(|error| invalid("meta.family", format!("holds a task in which {error}")))
    }

    /// The scenario's keys that every task replaces. They matter only where the scenario itself is played too.
    pub fn replaced_keys(&self, scenario: &Scenario) -> IdleKeys {
        let mut idle = IdleKeys::default();
        let mut replaces = |is_replaced: bool, keys: &[String], list: &str| {
            idle.when(is_replaced, keys, &format!("every task draws it by `meta.family.{list}`"));
        };
        replaces(!self.jammer_kinds.is_empty(), &["jammers.kind".into()], "jammer_kinds");
        // The scenario's own swarm says what the same density is.
        replaces(!self.pairs.is_empty() && !self.same_density.contains(&true), &["swarm.pairs".into()], "pairs");
        replaces(!self.channels.is_empty(), &["spectrum.channels".into()], "channels");
        replaces(!self.covertness_weights.is_empty(), &["risk.covertness_weight".into()], "covertness_weights");
        for at in 0..scenario.listeners.len() {
            replaces(
                self.listeners_anywhere,
                &["x_m", "y_m"].map(|axis| format!("listeners.{at}.{axis}")),
                "listeners_anywhere",
            );
        }
        idle
    }

    /// The keys under `meta.family.` that vary nothing in a scenario.
    pub fn idle_keys(&self, scenario: &Scenario) -> IdleKeys {
        let mut idle = IdleKeys::default();
        idle.when(
            self.pairs.is_empty(),
            ["meta.family.same_density"],
            "the swarm's size does not vary; set `meta.family.pairs`",
        );
        idle.when(
            scenario.jammers.count == 0,
            ["meta.family.jammer_kinds"],
            "there are no jammers; raise `jammers.count`",
        );
        let jammers = &scenario.jammers;
        let with_own_kind = jammers.groups.iter().filter(|group| group.kind.is_some());
        idle.when(
            with_own_kind.map(|group| group.count).sum::<usize>() == jammers.count,
            ["meta.family.jammer_kinds"],
            "every jammer is in a group that sets its own kind; remove `kind` from one of `jammers.groups`",
        );
        idle.when(
            scenario.listeners.is_empty(),
            ["meta.family.covertness_weights", "meta.family.listeners_anywhere"],
            "nobody listens; add an entry to `listeners`",
        );
        idle
    }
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
