//! A central planner: one pass of local search on the expected total reward, in every slot.

mod fading;
mod forecast;
mod plan;

use mmfq_env::{
    Action, Needs, Observation, Policy, PolicyError, Rng, Scenario, SettingsError, Stopped, Stream, Unwatched, Watch,
    World, invalid,
};
use mmfq_simd::{Simd, dispatch};
use rand::seq::SliceRandom;

use self::forecast::Forecast;
use self::plan::Plan;

/// A slot costs pairs × (pairs + channels) trials.
const MAX_PAIRS: usize = 10_000;

/// Moves each pair in turn to the action that adds most to the swarm's expected reward.
///
/// It sees all positions and the coming jamming, but not the fading. It is a yardstick and no upper bound. It looks
/// one slot ahead, so it switches only where that slot alone repays the cost.
pub struct Planner {
    plan: Plan,
    n_power_levels: usize,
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
        Ok(Self { plan: Plan::new(scenario), n_power_levels: scenario.swarm.power_levels_db.len() })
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
        for pair in order {
            watch.check()?;
            self.move_to_best(simd, forecast, pair, &mut actions[pair]);
        }
        Ok(())
    }

    /// `action ← argmax of (the swarm's expected reward with the pair − without it)`, while all others stay.
    #[inline(always)]
    fn move_to_best<S: Simd>(&mut self, simd: S, forecast: &Forecast, pair: usize, action: &mut Action) {
        self.plan.leave(simd, forecast, pair, action.channel);
        let mut best_worth = f32::NEG_INFINITY;
        for power_level in 0..self.n_power_levels {
            self.plan.set_power(pair, power_level);
            for channel in 0..forecast.scene.n_channels {
                let worth = self.plan.worth_of_joining(simd, pair, channel);
                if worth > best_worth {
                    best_worth = worth;
                    *action = Action { channel, power_level };
                }
            }
        }
        self.plan.join(simd, forecast, pair, *action);
    }
}

impl Policy for Planner {
    fn act(&mut self, _: &Observation, _: &mut Stream, _: &mut [Action]) -> Result<(), PolicyError> {
        Err("the planner needs the true state; reset the world with its `needs()`".into())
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
        let forecast = Forecast::of(world);
        Ok(dispatch!(simd => self.search(simd, &forecast, rng, actions, watch))?)
    }
}
