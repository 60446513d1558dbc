//! Scores a fixed policy on episodes that no learner has seen.

use mmfq_env::{Policy, PolicyError, Scenario, World, within};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::stats::{Interval, mean, t_interval};
use crate::{Error, Score, Watch};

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
}

impl Evaluation {
    fn of(scores: &[Score], seed: u64, is_central: bool) -> Self {
        let (mean, interval) = (Score::across(scores, mean).unwrap_or_default(), Score::across(scores, t_interval));
        Self { mean, interval, episodes: scores.len() as u64, seed, is_central }
    }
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
) -> Result<Evaluation, Error> {
    within("episodes", episodes, 1..=MAX_EPISODES)?;
    let is_central = make()?.needs().true_state;
    let scores = (0..episodes as usize)
        .into_par_iter()
        .map_init(|| World::new(scenario), |world, index| Score::play(world, &mut *make()?, seed, index as u64, watch))
        .collect::<Result<Vec<_>, _>>()?;
    Ok(Evaluation::of(&scores, seed, is_central))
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
) -> Result<Evaluation, Error> {
    within("episodes", episodes, 1..=MAX_EPISODES)?;
    let mut world = World::new(scenario);
    let scores = (0..episodes)
        .map(|index| Score::play(&mut world, policy, seed, index, watch))
        .collect::<Result<Vec<_>, _>>()?;
    Ok(Evaluation::of(&scores, seed, policy.needs().true_state))
}
