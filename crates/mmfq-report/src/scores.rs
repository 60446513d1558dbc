//! An experiment's statistics, worked out once for its tables, figures and CSV, since each takes a bootstrap.

use mmfq_study::sweep::{Difference, Experiment, Measure, Place, Rank, Results, SeedStatistics};
use rayon::prelude::*;

/// One measure of one policy in one case.
pub(crate) struct Score {
    /// Absent if no seed has a value.
    pub statistics: Option<SeedStatistics>,
    /// From the experiment's reference; absent for that policy itself, or if a seed has no value.
    pub difference: Option<Difference>,
    pub rank: Option<Rank>,
}

/// The scores of one measure, by case and then by policy.
pub(crate) struct Scores {
    pub measure: Measure,
    pub by_case: Vec<Vec<Score>>,
}

impl Scores {
    pub fn of(results: &Results, experiment: &Experiment, measure: Measure) -> Self {
        let of_case = |case: usize| {
            let places: Vec<_> = (0..experiment.policies.len()).map(|policy| experiment.place(case, policy)).collect();
            let reference = places[experiment.reference];
            let score = |(&place, rank): (&Place, _)| Score {
                statistics: results.statistics(place, measure),
                // Two lower bounds say nothing about their difference.
                difference: (place.policy != reference.policy && !measure.needs_best_response())
                    .then(|| results.difference(place, reference, measure))
                    .flatten(),
                rank,
            };
            places.iter().zip(results.ranks(&places, measure)).map(score).collect()
        };
        Self { measure, by_case: (0..experiment.cases.len()).into_par_iter().map(of_case).collect() }
    }

    pub fn has_differences(&self) -> bool {
        self.by_case.iter().flatten().any(|score| score.difference.is_some())
    }
}
