//! `target-sir`: a rule that senses what `cooperative` senses, and so tells that learner's sensing from its learning.

use mmfq_env::{Action, Needs, Observation, Policy, PolicyError, RngExt, Scenario, SettingsError, Stream, within};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::scores;

/// An empty channel has no bound on its SIR, and counts as this far over the target.
const MAX_EXCESS_DB: f32 = 40.0;

/// The `options.…` keys of `target-sir`. The defaults were tuned on `open-air`.
#[derive(Clone, Copy, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct TargetSirOptions {
    /// The mean SIR to aim for: enough to decode through fading, and low enough to leave some cover.
    #[default(23.3)]
    #[schemars(range(min = -100.0, max = 200.0))]
    pub target_db: f64,
    /// The cost of each dB over the target, where each dB under it costs 1.
    #[default(0.1)]
    #[schemars(range(min = 0.0, max = 100.0))]
    pub excess_weight: f64,
    /// The cost of a channel that is sensed as jammed.
    #[default(0.2)]
    #[schemars(range(min = 0.0, max = 1000.0))]
    pub jamming_db: f64,
    /// A pair's chance to look for a better channel in a slot. Pairs that move at once spoil each other's choices.
    #[default(0.088)]
    #[schemars(range(min = 0.0, max = 1.0))]
    pub move_chance: f64,
    /// The least saving that is worth a move.
    #[default(1.25)]
    #[schemars(range(min = 0.0, max = 1000.0))]
    pub margin_db: f64,
    /// Each cost is blurred by up to this much, so that two pairs that move seldom pick the same channel.
    #[default(0.16)]
    #[schemars(range(min = 0.0, max = 1000.0))]
    pub blur_db: f64,
    /// The entry of `swarm.power_levels_db` that every pair sends at; 0 is full power.
    pub power_level: usize,
}

/// While it has packets to send, now and then moves to the channel whose sensed SIR is nearest a target.
///
/// Its [scores](Policy::scores) are its costs in dB, negated and without the blur.
pub struct TargetSir {
    options: TargetSirOptions,
    /// The power sent, relative to full power.
    level_db: f32,
}

impl TargetSir {
    /// The rule for one scenario.
    ///
    /// # Errors
    ///
    /// If the scenario has no such power level.
    pub fn new(options: TargetSirOptions, scenario: &Scenario) -> Result<Self, SettingsError> {
        let levels_db = &scenario.swarm.power_levels_db;
        within("options.power_level", options.power_level, 0..=levels_db.len() - 1)?;
        Ok(Self { options, level_db: levels_db[options.power_level] as f32 })
    }

    /// cost = max(−x, 0) + weight × clamp(x, 0, 40) + jamming, for an SIR that lies x dB over the target.
    fn cost_db(&self, observation: &Observation, pair: usize, channel: usize) -> f32 {
        let TargetSirOptions { target_db, excess_weight, jamming_db, .. } = self.options;
        let sir_db = observation.own_snr_db()[pair] + self.level_db - observation.sensed_power_db(pair)[channel];
        let excess_db = sir_db - target_db as f32;
        (-excess_db).max(0.0)
            + excess_weight as f32 * excess_db.clamp(0.0, MAX_EXCESS_DB)
            + jamming_db as f32 * f32::from(observation.jammed(pair)[channel])
    }
}

impl Policy for TargetSir {
    fn needs(&self) -> Needs {
        Needs { sensed_power: true, ..Needs::default() }
    }

    fn act(&mut self, observation: &Observation, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        check_power_is_sensed(observation)?;
        let TargetSirOptions { move_chance, margin_db, blur_db, power_level, .. } = self.options;
        for (pair, action) in actions.iter_mut().enumerate() {
            action.power_level = power_level;
            if !observation.has_packets(pair) || !rng.random_bool(move_chance) {
                continue;
            }
            let cost_db = |channel: usize| self.cost_db(observation, pair, channel);
            let blurred = (0..observation.n_channels())
                .map(|channel| (cost_db(channel) + blur_db as f32 * rng.random::<f32>(), channel));
            let best = blurred.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(action.channel, |(_, channel)| channel);
            if cost_db(action.channel) - cost_db(best) > margin_db as f32 {
                action.channel = best;
            }
        }
        Ok(())
    }

    fn scores(&mut self, observation: &Observation) -> Result<Vec<f32>, PolicyError> {
        check_power_is_sensed(observation)?;
        let cost_db = |pair: usize, channel: usize| self.cost_db(observation, pair, channel);
        Ok(scores::from_costs(observation, self.options.power_level, cost_db))
    }
}

fn check_power_is_sensed(observation: &Observation) -> Result<(), PolicyError> {
    if observation.own_snr_db().is_empty() {
        return Err("`target-sir` senses power; reset the world with its `needs()`".into());
    }
    Ok(())
}
