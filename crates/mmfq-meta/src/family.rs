//! Families of tasks: scenarios that differ in some keys.

use mmfq_env::scenario::JammerKind;
use mmfq_env::{
    Episode, Purpose, RngExt, Scenario, ScenarioSettings, SettingsError, Stream, Template, invalid, stream,
};
use serde::{Deserialize, Serialize};

/// `[meta.family]`. Each task draws one value from every list; an empty list keeps the scenario's value.
///
/// Every task also has flights of its own, which is all that the paper's tasks differ in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Family {
    /// Values of `jammers.kind`.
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
    /// If the values drawn do not fit the scenario, which [`Self::check`] finds beforehand.
    pub fn draw(&self, scenario: &Scenario, seed: u64, episode: Episode) -> Result<Scenario, SettingsError> {
        fn pick<T: Copy>(value: &mut T, choices: &[T], rng: &mut Stream) {
            if !choices.is_empty() {
                *value = choices[rng.random_range(0..choices.len())];
            }
        }
        if *self == Self::default() {
            return Ok(scenario.clone());
        }
        let (mut task, rng) = (scenario.settings().clone(), &mut stream(seed, Purpose::Task, episode));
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

    /// Checks the family's extremes, so that no task fails halfway through a run.
    ///
    /// # Errors
    ///
    /// Says what is wrong with the first task that cannot be played.
    pub fn check(&self, scenario: &Scenario) -> Result<(), SettingsError> {
        let try_with = |change: &dyn Fn(&mut ScenarioSettings)| {
            let mut task = scenario.settings().clone();
            change(&mut task);
            scenario
                .with_settings(task)
                .map(drop)
                .map_err(|error| invalid("meta.family", format!("holds a task in which {error}")))
        };
        for pairs in [self.pairs.iter().min(), self.pairs.iter().max()] {
            let (fewest, most) = (self.channels.iter().min(), self.channels.iter().max());
            for (channels, density) in
                [(fewest, self.same_density.iter().min()), (most, self.same_density.iter().max())]
            {
                try_with(&|task| {
                    task.swarm.pairs = *pairs.unwrap_or(&task.swarm.pairs);
                    task.spectrum.channels = *channels.unwrap_or(&task.spectrum.channels);
                    if density == Some(&true) {
                        keep_density(task, scenario.swarm.pairs);
                    }
                    for listener in task.listeners.iter_mut().filter(|_| self.listeners_anywhere) {
                        (listener.x_m, listener.y_m) = (Some(0.0), Some(0.0));
                    }
                })?;
            }
        }
        self.covertness_weights.iter().try_for_each(|&weight| try_with(&|task| task.risk.covertness_weight = weight))
    }
}

/// Scales an area that was meant for `usual_pairs` pairs.
fn keep_density(task: &mut ScenarioSettings, usual_pairs: usize) {
    let scale = (task.swarm.pairs as f64 / usual_pairs as f64).sqrt();
    (task.area.width_m, task.area.depth_m) = (scale * task.area.width_m, scale * task.area.depth_m);
}

impl Template for Family {
    fn template() -> Self {
        let jammer_kinds = vec![JammerKind::Sweep];
        Self {
            jammer_kinds,
            pairs: vec![0],
            same_density: vec![false],
            channels: vec![0],
            covertness_weights: vec![0.0],
            listeners_anywhere: false,
        }
    }
}
