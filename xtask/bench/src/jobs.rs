//! The work that is timed.

use std::path::Path;

use anyhow::Result;
use mmfq_env::keys::Layers;
use mmfq_env::{Action, Episode, Policy, Purpose, RngExt, Scenario, World, stream};
use mmfq_eval::{Training, Unwatched};
use mmfq_study::{Contender, Error, Registry, Settings};

use crate::timing::Job;

/// A preset with `KEY=VALUE` changes, all separated by spaces.
pub fn settings(words: &str) -> Result<Settings> {
    let words: Vec<_> = words.split_whitespace().collect();
    Ok(Settings::load(words[0], &words[1..])?)
}

/// The changes for a swarm at the paper's density.
pub fn sized(pairs: usize, channels: usize) -> String {
    let depth_m = (25.0 * (pairs as f64).sqrt()).round();
    format!("swarm.pairs={pairs} spectrum.channels={channels} area.width_m={} area.depth_m={depth_m}", 2.0 * depth_m)
}

/// Steps a world from episode to episode. Reading the clock after every slot would show in the smallest ones.
fn stepping<'a>(
    scenario: &Scenario,
    needs: mmfq_env::Needs,
    mut step: impl FnMut(&mut World) -> Result<()> + Send + 'a,
) -> Job<'a> {
    let (mut world, mut episode, slots) = (World::new(scenario), 0, (2000 / scenario.swarm.pairs as u64).max(1));
    world.reset_for(needs, 0, Episode::training(episode));
    Box::new(move || {
        for _ in 0..slots {
            if world.observation().is_last() {
                episode += 1;
                world.reset_for(needs, 0, Episode::training(episode));
            }
            step(&mut world)?;
        }
        Ok(slots)
    })
}

/// Slots on random actions that were drawn beforehand, with full observations.
pub fn simulation(scenario: &Scenario, needs: mmfq_env::Needs) -> Job<'static> {
    let mut rng = stream(0, Purpose::Policy, Episode::training(0));
    let mut draw = |_| Action {
        channel: rng.random_range(0..scenario.spectrum.channels),
        power_level: rng.random_range(0..scenario.n_power_levels()),
    };
    let actions: Vec<Vec<_>> = (0..(1_000_000 / scenario.swarm.pairs).clamp(2, 64))
        .map(|_| (0..scenario.swarm.pairs).map(&mut draw).collect())
        .collect();
    stepping(scenario, needs, move |world| {
        Ok(world.step(&actions[world.observation().slot() % actions.len()]).map(drop)?)
    })
}

pub fn acting(scenario: &Scenario, mut policy: Box<dyn Policy>) -> Job<'static> {
    stepping(scenario, policy.needs(), move |world| Ok(world.step_with(&mut *policy).map(drop).map_err(Error::from)?))
}

/// Whole episodes, or rounds of them, of one growing run.
pub fn episodes<'a>(mut training: Training<'a>) -> Job<'a> {
    Box::new(move || {
        Ok(training.advance(u64::MAX, &Unwatched)?.iter().map(|tally| tally.slot_rewards().len() as u64).sum())
    })
}

pub fn training(settings: &Settings) -> Result<Job<'_>> {
    Ok(episodes(Training::new(&*settings.learner.recipe, &settings.scenario, &settings.learner.meta, 0)?))
}

/// Held-out episodes with all their metrics, as `mmfq evaluate` plays them.
pub fn evaluating(contender: Contender, settings: &Settings) -> Job<'_> {
    Box::new(move || {
        Ok(contender.evaluate(&settings.scenario, 0, 1, &Unwatched).map(|_| settings.scenario.episode.slots as u64)?)
    })
}

pub fn evaluating_rule<'a>(rule: &str, settings: &'a Settings) -> Result<Job<'a>> {
    let (_, mut contenders) = Contender::open_all(&Registry::default(), &[Path::new(rule)], &Layers::default())?;
    Ok(evaluating(contenders.remove(0), settings))
}
