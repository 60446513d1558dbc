//! A finished run beside the rules, on a few held-out episodes.

use mmfq_env::{Scenario, Watch};
use mmfq_eval::{Evaluation, evaluate};
use mmfq_rules::{Rule, RuleOptions};

use super::job::Finished;
use crate::{Contender, Error};

/// The most pair-slots that one policy plays, which keeps the comparison quick for any swarm.
const MAX_PAIR_SLOTS: usize = 4_000_000;
const MIN_SLOTS: usize = 20;
/// With all pairs on one channel a slot costs pairs², so `constant` is tried only up to this many.
const MAX_CONSTANT_PAIRS: usize = 1000;

/// A learner, the best rule at any power level and random hopping, on the same flights.
#[derive(Clone, Debug)]
pub struct BesideRules {
    /// Each policy's name and result. Random hopping at full power appears once even if it is the best rule.
    pub rows: Vec<(String, Evaluation)>,
    /// The length of the episodes: the scenario's, or less for a very large swarm.
    pub slots: usize,
    /// A rule that would have taken too long.
    pub left_out: Option<Rule>,
}

impl BesideRules {
    /// Evaluates the run's frozen policy, every rule at every power level, and silence if pairs may idle.
    ///
    /// # Errors
    ///
    /// If the watch stops the job.
    pub fn of(Finished { run, settings }: Finished, watch: &dyn Watch) -> Result<Self, Error> {
        let n_pairs = settings.scenario.swarm.pairs;
        let affordable_slots = (MAX_PAIR_SLOTS / n_pairs).max(MIN_SLOTS);
        let mut keys = settings.scenario.settings().clone();
        keys.episode.slots = keys.episode.slots.min(affordable_slots);
        let seed = run.seed;
        let slots = keys.episode.slots;
        let episodes = (run.history.len() / 10).clamp(2, 10).min(affordable_slots / slots) as u64;
        let scenario = settings.scenario.with_settings(keys)?;
        let learned = Contender::of_run(&settings.learner, run).evaluate(&scenario, seed, episodes, watch)?;

        let left_out = (n_pairs > MAX_CONSTANT_PAIRS).then_some(Rule::Constant);
        let mut rules = Vec::new();
        for power_level in 0..scenario.swarm.power_levels_db.len() {
            for rule in Rule::ALL.into_iter().filter(|&rule| Some(rule) != left_out) {
                let label = label(rule, power_level, &scenario);
                let options = RuleOptions { power_level, ..RuleOptions::default() };
                watch.begin(&format!("evaluating {label}"), episodes * slots as u64, 0);
                let make = || Ok(Box::new(rule.with(options, &scenario)?) as _);
                rules.push((label, evaluate(&make, &scenario, seed, episodes, watch)?));
            }
        }
        if let Some(power_level) = scenario.idle_level() {
            let options = RuleOptions { power_level, ..RuleOptions::default() };
            let make = || Ok(Box::new(Rule::StayOnSuccess.with(options, &scenario)?) as _);
            watch.begin("evaluating silence", episodes * slots as u64, 0);
            rules.push(("silence".into(), evaluate(&make, &scenario, seed, episodes, watch)?));
        }
        let random = &rules[0];
        let best = rules.iter().max_by(|a, b| a.1.mean.reward.total_cmp(&b.1.mean.reward)).unwrap_or(random);
        let mut rows = vec![(settings.learner.name, learned), best.clone(), random.clone()];
        rows.dedup_by(|a, b| a.0 == b.0);
        Ok(Self { rows, slots, left_out })
    }
}

fn label(rule: Rule, power_level: usize, scenario: &Scenario) -> String {
    match power_level {
        0 => rule.name().to_owned(),
        _ => format!("{} at {} dB", rule.name(), scenario.swarm.power_levels_db[power_level]),
    }
}
