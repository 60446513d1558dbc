//! Scores a fixed policy on episodes that no learner has seen.

use std::fmt;

use mmfq_env::{Episode, Footprint, HeldOutTally, Policy, PolicyError, Scenario, Score, Watch, World, within};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::stats::{Interval, mean, t_interval};

const MAX_EPISODES: u64 = 1_000_000;

/// Makes a policy for one episode.
pub type MakePolicy<'a> = dyn Fn() -> Result<Box<dyn Policy>, PolicyError> + Sync + 'a;

/// A policy's result over some held-out episodes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evaluation {
    /// The means over episodes.
    #[serde(flatten)]
    pub mean: Score,
    /// Student's 95% intervals for those means; absent after a single episode.
    pub interval: Option<Score<Interval>>,
    /// How many episodes were played.
    pub episodes: u64,
    /// The seed that chose them.
    pub seed: u64,
    /// Whether the policy saw the true state, as no real pair could.
    pub is_central: bool,
    /// Whether it went on learning within each episode.
    #[serde(default)]
    pub is_learning: bool,
    /// The temperature that a Boltzmann policy was frozen at.
    pub temperature: Option<f64>,
    /// Its pairs' chance to choose again in a slot.
    pub reconsider: Option<f64>,
    /// Present if the policy comes from a run that has not had all its episodes.
    pub unfinished: Option<Unfinished>,
}

/// How far a run had come that was stopped, or is still under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unfinished {
    /// The episodes in its checkpoint.
    pub episodes_done: u64,
    /// Its `train.episodes`.
    pub episodes_planned: u64,
}

impl fmt::Display for Unfinished {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "unfinished: {} of {} episodes", self.episodes_done, self.episodes_planned)
    }
}

impl Evaluation {
    fn of(scores: &[Score], seed: u64, policy: &dyn Policy) -> Self {
        // Widening 0.01 by a cast would record 0.009999999776.
        let as_written = |value: f32| value.to_string().parse().ok();
        Self {
            mean: Score::across(scores, mean).unwrap_or_default(),
            interval: Score::across(scores, t_interval),
            episodes: scores.len() as u64,
            seed,
            is_central: policy.needs().true_state,
            is_learning: policy.learns_while_scored(),
            temperature: policy.exploration().and_then(|exploration| as_written(exploration.temperature)),
            reconsider: policy.exploration().and_then(|exploration| as_written(exploration.reconsider)),
            unfinished: None,
        }
    }
}

/// Plays one held-out episode.
fn score_episode(
    world: &mut World,
    policy: &mut dyn Policy,
    seed: u64,
    index: u64,
    watch: &dyn Watch,
) -> Result<Score, PolicyError> {
    let episode = Episode::evaluation(index);
    let mut held_out = HeldOutTally::new(seed, episode);
    world.count_neighbours(policy.reads_neighbours());
    let tally = world.play_watched(policy, seed, episode, watch, |_, world| {
        held_out.add(world);
        Ok(())
    })?;
    Ok(held_out.score(&tally))
}

/// Plays `episodes` episodes in parallel, each with a fresh policy. Under one seed all policies meet the same flights.
///
/// # Errors
///
/// If `episodes` is 0, a policy fails, or the watch stops the job.
pub fn evaluate(
    make: &MakePolicy,
    scenario: &Scenario,
    seed: u64,
    episodes: u64,
    watch: &dyn Watch,
) -> Result<Evaluation, PolicyError> {
    evaluate_within(make, &scenario.footprint(make()?.needs()), scenario, seed, episodes, watch)
}

/// [`evaluate`] on no more threads than the memory allows, if one policy and its world hold `footprint`.
///
/// # Errors
///
/// As [`evaluate`], or if that is too much memory.
pub fn evaluate_within(
    make: &MakePolicy,
    footprint: &Footprint,
    scenario: &Scenario,
    seed: u64,
    episodes: u64,
    watch: &dyn Watch,
) -> Result<Evaluation, PolicyError> {
    within("episodes", episodes, 1..=MAX_EPISODES)?;
    footprint.check("the policy")?;
    let n_worlds = rayon::current_num_threads().min(footprint.most_at_once()).min(episodes as usize);
    let callers_span = tracing::Span::current();
    let play_share = |first: usize| {
        // A span is entered on one thread only, and this share may be played on another.
        let _span = callers_span.enter();
        let mut world = World::new(scenario);
        let indices = (first as u64..episodes).step_by(n_worlds);
        indices.map(|index| score_episode(&mut world, &mut *make()?, seed, index, watch)).collect()
    };
    let shares: Vec<Vec<Score>> = (0..n_worlds).into_par_iter().map(play_share).collect::<Result<_, _>>()?;
    let scores: Vec<_> = (0..episodes as usize).map(|index| shares[index % n_worlds][index / n_worlds]).collect();
    Ok(Evaluation::of(&scores, seed, &*make()?))
}

/// [`evaluate`] for a policy that cannot be made again: it plays the episodes in turn.
///
/// # Errors
///
/// As [`evaluate`].
pub fn evaluate_one(
    policy: &mut dyn Policy,
    scenario: &Scenario,
    seed: u64,
    episodes: u64,
    watch: &dyn Watch,
) -> Result<Evaluation, PolicyError> {
    within("episodes", episodes, 1..=MAX_EPISODES)?;
    scenario.footprint(policy.needs()).check("the policy")?;
    let mut world = World::new(scenario);
    let scores = (0..episodes)
        .map(|index| score_episode(&mut world, policy, seed, index, watch))
        .collect::<Result<Vec<_>, _>>()?;
    Ok(Evaluation::of(&scores, seed, policy))
}
