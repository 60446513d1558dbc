//! `target-sir`: a rule that senses what `cooperative` senses, and so tells that learner's sensing from its learning.

use std::ops::Range;

use mmfq_env::keys::Keys;
use mmfq_env::{
    Action, Heard, Needs, Observation, Policy, PolicyError, RngExt, Scenario, SettingsError, Stream, within,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::{Listing, scores};

/// An empty channel has no bound on its SIR, and counts as this far over the target.
const MAX_EXCESS_DB: f32 = 40.0;

/// The `options.…` keys of `target-sir` and `move-together`. The defaults are `target-sir`'s, tuned on `open-air`.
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
    /// The cost of a channel that is sensed as jammed, or to `move-together` is about to be.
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
    /// The entry of `swarm.power_levels_db` that every pair sends at, or at most under power control; 0 is full power.
    pub power_level: usize,
    /// Whether a pair chooses its power level along with its channel.
    #[default(true)]
    pub power_control: bool,
    /// Under power control, the cost of each dB that a pair sends over the lowest level; tuned on `quiet`.
    #[default(1.0)]
    #[schemars(range(min = 0.0, max = 100.0))]
    pub power_weight: f64,
    /// The cost of each beacon after the first that is heard on a channel.
    #[schemars(range(min = -1000.0, max = 1000.0))]
    pub crowd_db: f64,
    /// The saving on a channel whose beacons tell a risk of 1, and whose pairs so need cover.
    #[schemars(range(min = -1000.0, max = 1000.0))]
    pub cover_db: f64,
    /// To `move-together`, whether a jammer threatens its next channels only once it has stayed for two slots.
    pub waits_for_hop: bool,
    /// To `move-together`, a channel is in use if its sensed power lies more than this over the noise.
    #[default(3.0)]
    #[schemars(range(min = 0.0, max = 300.0))]
    pub in_use_db: f64,
}

/// While it has packets to send, now and then moves to the action whose sensed SIR is nearest a target.
///
/// Its [scores](Policy::scores) are its costs in dB, negated and without the blur.
pub struct TargetSir {
    pub(crate) options: TargetSirOptions,
    /// The levels that a pair may choose.
    levels: Range<usize>,
    /// The power sent at each level of the scenario, relative to full power.
    levels_db: Vec<f32>,
}

impl TargetSir {
    /// The rule for one scenario.
    ///
    /// # Errors
    ///
    /// If an option is out of range, or the scenario has no such power level.
    pub fn new(options: TargetSirOptions, scenario: &Scenario) -> Result<Self, SettingsError> {
        let levels_db: Vec<_> = scenario.swarm.power_levels_db.iter().map(|&level_db| level_db as f32).collect();
        options.check_ranges("options")?;
        within("options.power_level", options.power_level, 0..=levels_db.len() - 1)?;
        let end = if options.power_control { levels_db.len() } else { options.power_level + 1 };
        Ok(Self { options, levels: options.power_level..end, levels_db })
    }

    pub(crate) fn listing() -> Listing {
        Listing::with_keys(
            "target-sir",
            TargetSirOptions::default(),
            |key| !["options.in_use_db", "options.waits_for_hop"].contains(&key),
            Self::new,
        )
    }

    /// cost = max(−x, 0) + weight × clamp(x, 0, 40) + jamming + power + beacons, for an SIR that lies x dB over the target.
    fn cost_db(&self, observation: &Observation, pair: usize, threatened: &[u8], action: Action) -> f32 {
        let TargetSirOptions { target_db, excess_weight, jamming_db, power_weight, .. } = self.options;
        let level_db = self.levels_db[action.power_level];
        let sir_db = observation.own_snr_db()[pair] + level_db - observation.sensed_power_db(pair)[action.channel];
        let excess_db = sir_db - target_db as f32;
        let of_beacons = |Heard { pairs, risk }: Heard| {
            let TargetSirOptions { crowd_db, cover_db, .. } = self.options;
            crowd_db as f32 * (pairs[action.channel] - 1.0).max(0.0) - cover_db as f32 * risk[action.channel]
        };
        (-excess_db).max(0.0)
            + excess_weight as f32 * excess_db.clamp(0.0, MAX_EXCESS_DB)
            + jamming_db as f32 * f32::from(threatened[action.channel])
            + power_weight as f32 * (level_db - self.levels_db[self.levels.end - 1])
            + self.hears_beacons().then(|| observation.heard(pair)).flatten().map_or(0.0, of_beacons)
    }

    fn hears_beacons(&self) -> bool {
        self.options.crowd_db != 0.0 || self.options.cover_db != 0.0
    }

    /// Refuses an observation that lacks what `rule` senses.
    pub(crate) fn check_senses(&self, rule: &str, observation: &Observation) -> Result<(), PolicyError> {
        if observation.own_snr_db().is_empty() || (self.hears_beacons() && observation.heard(0).is_none()) {
            return Err(format!("`{rule}` senses power; reset the world with its `needs()`").into());
        }
        Ok(())
    }

    /// A pair's last action, at the first level that it may choose if it may not keep its own.
    pub(crate) fn staying(&self, last: Action) -> Action {
        if self.levels.contains(&last.power_level) { last } else { Action { power_level: self.levels.start, ..last } }
    }

    /// Whether a pair looks for a better action in this slot.
    pub(crate) fn looks(&self, observation: &Observation, pair: usize, rng: &mut Stream) -> bool {
        observation.has_packets(pair) && rng.random_bool(self.options.move_chance)
    }

    /// The action of least blurred cost, if it saves the margin over the pair's `own`.
    pub(crate) fn best(
        &self,
        observation: &Observation,
        pair: usize,
        threatened: &[u8],
        own: Action,
        rng: &mut Stream,
    ) -> Action {
        let TargetSirOptions { margin_db, blur_db, .. } = self.options;
        let cost_db = |action: Action| self.cost_db(observation, pair, threatened, action);
        let mut best = own;
        let mut best_blurred_db = f32::INFINITY;
        for action in self.actions(observation) {
            let blurred_db = cost_db(action) + blur_db as f32 * rng.random::<f32>();
            if blurred_db < best_blurred_db {
                best = action;
                best_blurred_db = blurred_db;
            }
        }
        if cost_db(own) - cost_db(best) > margin_db as f32 { best } else { own }
    }

    fn actions(&self, observation: &Observation) -> impl Iterator<Item = Action> + use<> {
        let channels = 0..observation.n_channels();
        self.levels
            .clone()
            .flat_map(move |power_level| channels.clone().map(move |channel| Action { channel, power_level }))
    }

    /// Adds one pair's row of [`Policy::scores`].
    pub(crate) fn add_scores(&self, observation: &Observation, pair: usize, threatened: &[u8], scores: &mut Vec<f32>) {
        let cost_db = |action: Action| self.cost_db(observation, pair, threatened, action);
        scores::add_row(observation, self.levels.clone(), cost_db, scores);
    }
}

impl Policy for TargetSir {
    fn needs(&self) -> Needs {
        Needs { sensed_power: true, beacons: self.hears_beacons(), ..Needs::default() }
    }

    fn reads_neighbours(&self) -> bool {
        false
    }

    fn act(&mut self, observation: &Observation, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        self.check_senses("target-sir", observation)?;
        for (pair, action) in actions.iter_mut().enumerate() {
            *action = self.staying(*action);
            if self.looks(observation, pair, rng) {
                *action = self.best(observation, pair, observation.jammed(pair), *action, rng);
            }
        }
        Ok(())
    }

    fn scores(&mut self, observation: &Observation) -> Result<Vec<f32>, PolicyError> {
        self.check_senses("target-sir", observation)?;
        let mut scores = Vec::new();
        (0..observation.n_pairs())
            .for_each(|pair| self.add_scores(observation, pair, observation.jammed(pair), &mut scores));
        Ok(scores)
    }
}
