//! A central planner: one pass of local search on the expected total reward, in every slot.

mod fading;
mod forecast;
mod listeners;
mod plan;
mod shortlist;

use mmfq_env::channel::Jammer;
use mmfq_env::{
    Action, Needs, Observation, Policy, PolicyError, Rng, Scenario, SettingsError, Stopped, Stream, Unwatched, Watch,
    World, invalid,
};
use mmfq_simd::{Simd, dispatch};
use rand::seq::SliceRandom;

use self::forecast::Forecast;
use self::plan::Plan;

/// A slot costs pairs × (pairs + channels) trials, or as many estimates.
const MAX_PAIRS: usize = 10_000;

/// Moves each pair in turn to the action that adds most to the swarm's expected reward.
///
/// It sees all positions, shadowing and queues, and the coming jamming and incumbents, but neither the fading nor the
/// coming packets. It is a yardstick and no upper bound. It looks one slot ahead, so it switches only where that slot
/// alone repays the cost. Past 1,000 pairs and 12 channels, without leakage, a pair tries only the channels that an
/// estimate ranks highest.
pub struct Planner {
    plan: Plan,
    n_power_levels: usize,
    /// The channels that the moving pair tries.
    channels: Vec<usize>,
    /// The coming jammers with their leakage.
    spread_jammers: Vec<Jammer>,
}

impl Planner {
    /// A planner for one scenario.
    ///
    /// # Errors
    ///
    /// If the swarm has more than 10,000 pairs.
    pub fn new(scenario: &Scenario) -> Result<Self, SettingsError> {
        let n_pairs = scenario.swarm.pairs;
        if n_pairs > MAX_PAIRS {
            return Err(invalid(
                "swarm.pairs",
                format!("is {n_pairs}, but the planner weighs every pair against every other; keep to {MAX_PAIRS}"),
            ));
        }
        Ok(Self {
            plan: Plan::new(scenario),
            n_power_levels: scenario.n_power_levels(),
            channels: Vec::new(),
            spread_jammers: Vec::new(),
        })
    }

    /// One pass over the pairs, in a random order.
    #[inline(always)]
    fn search<S: Simd>(
        &mut self,
        simd: S,
        forecast: &Forecast,
        rng: &mut Stream,
        actions: &mut [Action],
        watch: &dyn Watch,
    ) -> Result<(), Stopped> {
        self.plan.fading.shuffle(rng);
        let mut order: Vec<usize> = (0..actions.len()).collect();
        order.shuffle(rng);
        self.plan.start(simd, forecast, actions, rng.next_u64());
        // A pair with nothing to send harms nobody, and has no cause to move.
        for pair in order.into_iter().filter(|&pair| forecast.has_packets(pair)) {
            watch.check()?;
            self.move_to_best(simd, forecast, pair, &mut actions[pair]);
        }
        Ok(())
    }

    /// `action ← argmax of (the swarm's expected reward with the pair − without it)`, while all others stay.
    #[inline(always)]
    fn move_to_best<S: Simd>(&mut self, simd: S, forecast: &Forecast, pair: usize, action: &mut Action) {
        self.plan.leave(simd, forecast, pair, action.channel);
        *action = match self.plan.has_parts(forecast) {
            true => self.best_action::<_, true>(simd, forecast, pair, *action),
            false => self.best_action::<_, false>(simd, forecast, pair, *action),
        };
        self.plan.join(simd, pair, *action);
    }

    /// The moving pair's action of the highest worth, or `last` if none has a worth that is a number.
    #[inline(always)]
    fn best_action<S: Simd, const PARTS: bool>(
        &mut self,
        simd: S,
        forecast: &Forecast,
        pair: usize,
        last: Action,
    ) -> Action {
        let mut best = last;
        let mut best_worth = f32::NEG_INFINITY;
        for power_level in 0..self.n_power_levels {
            self.plan.set_power(pair, power_level);
            self.plan.list_channels(simd, forecast, pair, &mut self.channels);
            for &channel in &self.channels {
                let worth = self.plan.worth_of_joining::<_, PARTS>(simd, pair, channel);
                if worth > best_worth {
                    best_worth = worth;
                    best = Action { channel, power_level };
                }
            }
        }
        best
    }
}

impl Policy for Planner {
    fn act(&mut self, _: &Observation, _: &mut Stream, _: &mut [Action]) -> Result<(), PolicyError> {
        Err("the planner needs the true state; reset the world with its `needs()`".into())
    }

    fn reads_neighbours(&self) -> bool {
        false
    }

    fn needs(&self) -> Needs {
        Needs { true_state: true, ..Needs::default() }
    }

    fn act_centrally(&mut self, world: &World, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        self.plan(world, rng, actions, &Unwatched)
    }

    fn plan(
        &mut self,
        world: &World,
        rng: &mut Stream,
        actions: &mut [Action],
        watch: &dyn Watch,
    ) -> Result<(), PolicyError> {
        let mut spread_jammers = std::mem::take(&mut self.spread_jammers);
        let forecast = Forecast::of(world, &mut spread_jammers);
        let searched = dispatch!(simd => self.search(simd, &forecast, rng, actions, watch));
        self.spread_jammers = spread_jammers;
        Ok(searched?)
    }
}
