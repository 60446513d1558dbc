//! An experiment's cases as a grid: one factor runs along a table's columns or a figure's axis, and each combination
//! of the others is a facet.

use std::collections::BTreeMap;

use mmfq_study::sweep::{Experiment, Factor, Level};

pub(crate) struct Facets<'a> {
    /// Of the factors that are numbers, or else of all, the one with the most levels.
    pub along: &'a Factor,
    pub facets: Vec<Facet<'a>>,
}

pub(crate) struct Facet<'a> {
    /// The other factors that vary, each with its level here.
    pub levels: Vec<(&'a Factor, &'a Level)>,
    /// A case's index for each level of the factor that runs along.
    pub cases: Vec<usize>,
}

impl<'a> Facets<'a> {
    pub fn of(experiment: &'a Experiment) -> Self {
        let factors = &experiment.factors;
        let merit = |&at: &usize| (factors[at].numbers().is_some(), factors[at].levels.len());
        let along = (0..factors.len()).max_by_key(merit).unwrap_or_default();
        let mut cases_by_others: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for case in 0..experiment.cases.len() {
            let mut others: Vec<_> = experiment.level_indices(case).into_iter().enumerate().collect();
            others.retain(|&(factor, _)| factor != along && factors[factor].levels.len() > 1);
            cases_by_others.entry(others).or_default().push(case);
        }
        let facet = |(others, cases): (Vec<(usize, usize)>, _)| Facet {
            levels: others
                .into_iter()
                .map(|(factor, level)| (&factors[factor], &factors[factor].levels[level]))
                .collect(),
            cases,
        };
        Self { along: &factors[along], facets: cases_by_others.into_iter().map(facet).collect() }
    }
}
