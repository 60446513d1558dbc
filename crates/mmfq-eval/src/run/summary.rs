//! A finished run beside the rules, on a few held-out episodes.

use mmfq_env::Scenario;

use super::Run;
use crate::{Contender, Error, Evaluation, Rule, Watch};

/// The most pair-slots that one policy plays, which keeps the summary quick for any swarm.
const MAX_PAIR_SLOTS: usize = 4_000_000;
const MIN_SLOTS: usize = 20;

/// A learner, random hopping and the best rule on the same flights.
#[derive(Clone, Debug)]
pub struct Summary {
    /// Each policy's name and result. Random hopping appears once even if it is the best rule.
    pub rows: Vec<(String, Evaluation)>,
    /// The length of the episodes: the scenario's, or less for a very large swarm.
    pub slots: usize,
}

impl Summary {
    /// Evaluates the run's frozen policy and the four rules.
    ///
    /// # Errors
    ///
    /// If the run does not fit the scenario, or the watch stops the job.
    pub fn of(run: Run, scenario: &Scenario, watch: &dyn Watch) -> Result<Self, Error> {
        let affordable_slots = (MAX_PAIR_SLOTS / scenario.swarm.pairs).max(MIN_SLOTS);
        let mut settings = scenario.settings().clone();
        settings.episode.slots = settings.episode.slots.min(affordable_slots);
        let (seed, slots) = (run.seed, settings.episode.slots);
        let episodes = (run.history.len() / 10).clamp(2, 10).min(affordable_slots / slots) as u64;
        let scenario = scenario.with_settings(settings)?;
        let score = |contender: Contender| {
            Ok((contender.name().to_owned(), contender.evaluate(&scenario, seed, episodes, watch)?))
        };
        let rules = Rule::ALL.into_iter().map(Contender::Rule).map(score).collect::<Result<Vec<_>, Error>>()?;
        let best = rules.iter().max_by(|a, b| a.1.mean.reward.total_cmp(&b.1.mean.reward)).unwrap_or(&rules[0]);
        let mut rows = vec![score(run.into_contender()?)?, best.clone(), rules[0].clone()];
        rows.dedup_by(|a, b| a.0 == b.0);
        Ok(Self { rows, slots })
    }
}
