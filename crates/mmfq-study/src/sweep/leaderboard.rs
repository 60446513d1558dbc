//! One score for each policy across an experiment's cases.
//!
//! ```text
//! score = mean over cases of (R − R_from) / (R_to − R_from)
//! ```
//!
//! R is a policy's held-out reward in a case, averaged over the seeds. The two ends put cases whose rewards differ in
//! size on one scale. An interval resamples whole seeds, so it keeps the pairing, and counts the ends' own luck too.

use std::collections::BTreeSet;

use mmfq_eval::stats::{bootstrap, mean};
use rayon::prelude::*;

use super::demands::Sense;
use super::ending::CellScores;
use super::layout::Experiment;
use super::paired::{Difference, Rank};
use super::results::{Estimate, Results};

/// One policy's place on a leaderboard.
#[derive(Clone, Debug, PartialEq)]
pub struct Contestant {
    /// An index into the experiment's policies.
    pub policy: usize,
    /// Absent unless all its cells finished, and those of both ends, and the far end earns more in every case.
    pub score: Option<Estimate>,
    /// Its score less that of the best policy that is not central; absent for that one itself.
    pub from_leader: Option<Difference>,
    /// Absent with one seed.
    pub rank: Option<Rank>,
    /// The mean over its cells of the pair-slots that it learned from.
    pub samples: Option<f64>,
    /// The mean time of its cells.
    pub seconds: Option<f64>,
    /// All that it sensed in any cell; absent if an earlier release ran them.
    pub senses: Option<BTreeSet<Sense>>,
    /// How many of its cells came with mmfq, and were not run here.
    pub n_shipped: usize,
}

/// A policy's held-out rewards: (cases, seeds).
type Rewards = Vec<Vec<f64>>;

/// The score over some of the seeds, which are indices and may repeat.
fn score(rewards: &Rewards, [from, to]: [&Rewards; 2], seeds: &[usize]) -> Option<f64> {
    let of_case = |case: usize| {
        let [own, from, to] = [rewards, from, to].map(|all| seeds.iter().map(|&seed| all[case][seed]).sum::<f64>());
        (to > from).then(|| (own - from) / (to - from))
    };
    Some((0..rewards.len()).map(of_case).sum::<Option<f64>>()? / rewards.len() as f64)
}

impl Results {
    /// An experiment's policies from the highest score down, if it has a leaderboard.
    pub fn leaderboard(&self, experiment: &Experiment) -> Option<Vec<Contestant>> {
        let ends = experiment.leaderboard?;
        let policies = 0..experiment.policies.len();
        let rewards: Vec<_> = policies.clone().map(|policy| self.rewards(experiment, policy)).collect();
        let score_on = |policy: usize, seeds: &[usize]| {
            score(rewards[policy].as_ref()?, [rewards[ends[0]].as_ref()?, rewards[ends[1]].as_ref()?], seeds)
        };
        let seeds: Vec<_> = (0..experiment.seeds.len()).collect();
        let estimate =
            |statistic: &dyn Fn(&[usize]) -> Option<f64>| Some((statistic(&seeds)?, bootstrap(&seeds, statistic)));

        // A central policy is a yardstick and no rival.
        let is_rival = |policy: usize| !self.cells_of(experiment, policy).any(|cell| cell.evaluation.is_central);
        let rivals = policies.clone().filter(|&policy| is_rival(policy));
        let scored = rivals.filter_map(|policy| Some((policy, score_on(policy, &seeds)?)));
        let leader = scored.rev().max_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(policy, _)| policy);

        let contestant = |policy: usize| {
            let rival = leader.filter(|&leader| leader != policy);
            let from_leader = estimate(&|seeds| Some(score_on(policy, seeds)? - score_on(rival?, seeds)?))
                .map(|estimate| Difference { estimate, are_bounds: [false; 2] });
            let rank = match from_leader {
                _ if seeds.len() < 2 || !is_rival(policy) => None,
                Some(difference) => (!difference.excludes_zero()).then_some(Rank::Tied),
                None => (leader == Some(policy)).then_some(Rank::Best),
            };
            let cells = || self.cells_of(experiment, policy);
            let demands = || cells().filter_map(|cell| cell.demands.as_ref());
            Contestant {
                policy,
                score: estimate(&|seeds| score_on(policy, seeds)),
                from_leader,
                rank,
                samples: mean(&demands().map(|demands| demands.samples as f64).collect::<Vec<_>>()),
                seconds: mean(&demands().filter_map(|demands| demands.seconds).collect::<Vec<_>>()),
                senses: demands().next().map(|_| demands().flat_map(|demands| demands.senses.clone()).collect()),
                n_shipped: cells().filter(|cell| cell.is_shipped).count(),
            }
        };
        let mut contestants: Vec<_> = policies.into_par_iter().map(contestant).collect();
        let height = |contestant: &Contestant| contestant.score.map_or(f64::NEG_INFINITY, |(score, _)| score);
        contestants.sort_by(|a, b| height(b).total_cmp(&height(a)));
        Some(contestants)
    }

    /// Nothing unless all its cells finished, since a policy may owe its mean to a seed that it lost.
    fn rewards(&self, experiment: &Experiment, policy: usize) -> Option<Rewards> {
        let of_case = |case: usize| {
            self.scores_at(experiment.place(case, policy)).map(|cell| Some(cell?.evaluation.mean.reward)).collect()
        };
        (0..experiment.cases.len()).map(of_case).collect()
    }

    /// A policy's finished cells in all cases.
    fn cells_of<'a>(&'a self, experiment: &'a Experiment, policy: usize) -> impl Iterator<Item = &'a CellScores> {
        (0..experiment.cases.len()).flat_map(move |case| self.scores_at(experiment.place(case, policy))).flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_score_is_the_mean_share_of_the_way_between_the_ends() {
        let (from, to) = (vec![vec![0.0, 0.2], vec![-1.0, -1.0]], vec![vec![1.0, 1.2], vec![3.0, 3.0]]);
        let own = vec![vec![0.5, 0.9], vec![0.0, 0.0]];
        assert!((score(&own, [&from, &to], &[0, 1]).unwrap() - (0.6 + 0.25) / 2.0).abs() < 1e-12);
        assert!((score(&own, [&from, &to], &[1, 1]).unwrap() - (0.7 + 0.25) / 2.0).abs() < 1e-12);
        assert_eq!(score(&own, [&to, &from], &[0, 1]), None);
    }
}
