//! Differences that are taken seed by seed. Policies meet the same flights under a seed, so the flights' luck cancels.

use mmfq_eval::stats::{bootstrap, mean};

use super::layout::Place;
use super::learning_measures::Reading;
use super::measure::Measure;
use super::results::{Estimate, Results, plus_minus};

/// One side's mean over the seeds less the other's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    /// The difference, and its interval.
    pub estimate: Estimate,
    /// For each side, whether some seed's value is only a lower bound.
    pub are_bounds: [bool; 2],
}

/// How a policy stands among those of its case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rank {
    /// It has the best mean.
    Best,
    /// The interval of its difference from the best holds 0.
    Tied,
}

impl Rank {
    /// Its name in CSV.
    pub fn name(self) -> &'static str {
        match self {
            Self::Best => "best",
            Self::Tied => "tied",
        }
    }
}

/// What a place is compared with.
#[derive(Clone, Copy)]
pub(super) enum Other<'a> {
    Place(Place<'a>),
    Number(f64),
}

impl Difference {
    /// It with its sign and half its interval's width, and a mark where the truth lies to one side of it.
    pub fn show(&self, measure: Measure) -> String {
        let value = plus_minus(measure, self.estimate);
        let sign = if value.starts_with('-') { "" } else { "+" };
        match self.are_bounds {
            [false, false] => format!("{sign}{value}"),
            [true, false] => format!("≥ {sign}{value}"),
            [false, true] => format!("≤ {sign}{value}"),
            [true, true] => "unknown".to_owned(),
        }
    }

    /// Whether its interval lies wholly on one side of 0.
    pub fn excludes_zero(&self) -> bool {
        self.estimate.1.is_some_and(|interval| interval.low > 0.0 || interval.high < 0.0)
    }
}

impl Results {
    /// A place's measure less another's; nothing unless every seed has both values.
    pub fn difference(&self, place: Place, other: Place, measure: Measure) -> Option<Difference> {
        self.scaled_difference(place, Other::Place(other), 1.0, measure)
    }

    /// `mean(place) − factor × mean(other)`, whose interval resamples whole seeds.
    pub(super) fn scaled_difference(
        &self,
        place: Place,
        other: Other,
        factor: f64,
        measure: Measure,
    ) -> Option<Difference> {
        let ours = self.samples(place, measure);
        let theirs = match other {
            Other::Place(other) => self.samples(other, measure),
            Other::Number(value) => vec![Some(Reading::exact(value)); ours.len()],
        };
        let pairs: Vec<_> =
            ours.into_iter().zip(theirs).map(|(ours, theirs)| Some([ours?, theirs?])).collect::<Option<_>>()?;
        let difference = |pairs: &[[Reading; 2]]| {
            let [ours, theirs] = [0, 1].map(|side| pairs.iter().map(|pair| pair[side].value).collect::<Vec<_>>());
            let theirs = if matches!(other, Other::Place(_)) { measure.across_seeds(&theirs) } else { theirs };
            Some(mean(&measure.across_seeds(&ours))? - factor * mean(&theirs)?)
        };
        Some(Difference {
            estimate: (difference(&pairs)?, bootstrap(&pairs, difference)),
            are_bounds: [0, 1].map(|side| pairs.iter().any(|pair| pair[side].is_lower_bound)),
        })
    }

    /// The rank of each of some places of one case.
    ///
    /// A central policy is a yardstick and no rival, and one that lost a seed may owe its mean to that, so neither has
    /// a rank. Nor has any, with one seed, with one rival alone, or under a measure that has no better end.
    pub fn ranks(&self, places: &[Place], measure: Measure) -> Vec<Option<Rank>> {
        let exact_mean = |place: Place| {
            let readings: Vec<_> = self.readings(place, measure).into_iter().collect::<Option<_>>()?;
            let values: Vec<_> = readings.iter().map(|reading| reading.value).collect();
            let is_central = self.scores_at(place).flatten().any(|cell| cell.evaluation.is_central);
            let is_exact = readings.iter().all(|reading| !reading.is_lower_bound);
            mean(&values).filter(|_| values.len() > 1 && !is_central).map(|mean| (mean, is_exact))
        };
        let sign = if measure.is_more_better() == Some(false) { -1.0 } else { 1.0 };
        let means: Vec<_> = places.iter().map(|&place| exact_mean(place)).collect();
        let rivals = means.iter().enumerate().filter_map(|(at, mean)| Some((at, (*mean)?)));
        let leader = rivals.clone().max_by(|(_, a), (_, b)| (sign * a.0).total_cmp(&(sign * b.0)));
        let Some((best, (best_mean, true))) =
            leader.filter(|_| measure.is_more_better().is_some() && rivals.count() > 1)
        else {
            return vec![None; places.len()];
        };
        let rank = |(&place, mean): (&Place, Option<(f64, bool)>)| match mean? {
            (mean, true) if mean == best_mean => Some(Rank::Best),
            (_, true) => (!self.difference(place, places[best], measure)?.excludes_zero()).then_some(Rank::Tied),
            (_, false) => None,
        };
        places.iter().zip(means).map(rank).collect()
    }
}
