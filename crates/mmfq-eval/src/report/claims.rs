//! Verdicts on claims, by one rule that is fixed here.

use std::fmt;

use mmfq_env::{SettingsError, invalid, nearest, within};

use super::measure::Reading;
use super::results::{Place, Results, plus_minus};
use crate::stats::{bootstrap, mean};
use crate::sweep::{Claim, Direction, Layout};

/// The rule in words, as reports state it.
pub(super) const RULE: &str = "Each comparison takes the difference seed by seed, on the same flights, and its 95% bootstrap interval. \
    A claim holds if every interval lies wholly on the claimed side of zero, and does not hold if any lies wholly on the other. \
    Otherwise we cannot tell, as also with one seed, a seed that failed, or a lower bound on the wrong side. \
    Intervals are not widened for the number of comparisons.";

/// What the results say of a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// They bear it out.
    Holds,
    /// They neither bear it out nor contradict it.
    CannotTell,
    /// They contradict it.
    DoesNotHold,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Holds => "holds",
            Self::CannotTell => "cannot tell",
            Self::DoesNotHold => "does not hold",
        })
    }
}

/// A claim with its verdict.
#[derive(Clone, Debug)]
pub struct Judgement {
    /// The claim.
    pub claim: Claim,
    /// The worst verdict of its comparisons.
    pub verdict: Verdict,
    /// Each comparison in words, its difference, and its own verdict.
    pub evidence: Vec<(String, String, Verdict)>,
}

impl Judgement {
    /// How many comparisons came out each way.
    pub(super) fn tally(&self) -> String {
        let count = |verdict: Verdict| self.evidence.iter().filter(|row| row.2 == verdict).count();
        format!(
            "{} for, {} against, {} unclear",
            count(Verdict::Holds),
            count(Verdict::DoesNotHold),
            count(Verdict::CannotTell)
        )
    }
}

/// A place, and the place that it is compared with unless that is a number.
type Comparison<'a> = (Place<'a>, Option<Place<'a>>);

fn find<'a>(key: &str, wanted: &str, names: impl Iterator<Item = &'a String> + Clone) -> Result<usize, SettingsError> {
    let missing = || {
        invalid(
            key,
            format!(
                "names `{wanted}`, which is not there; did you mean `{}`?",
                nearest(wanted, names.clone()).map_or("", |name| name)
            ),
        )
    };
    names.clone().position(|name| name == wanted).ok_or_else(missing)
}

/// What a claim compares.
pub(crate) fn comparisons<'a>(layout: &'a Layout, claim: &Claim) -> Result<Vec<Comparison<'a>>, SettingsError> {
    let experiment = match &layout.experiments[..] {
        [only] if claim.experiment.is_empty() => only,
        all => &all[find("experiment", &claim.experiment, all.iter().map(|experiment| &experiment.name))?],
    };
    if [!claim.than_policies.is_empty(), claim.than_value.is_some(), claim.than_previous_case]
        .iter()
        .filter(|&&is_set| is_set)
        .count()
        != 1
    {
        return Err(invalid(
            "than_policies",
            "or `than_value` or `than_previous_case` must be set, and only one of them",
        ));
    }
    within("than_value", claim.than_value.unwrap_or(0.0), -1e18..=1e18)?;
    within("factor", claim.factor.unwrap_or(1.0), 1e-9..=1e9)?;
    let policies = |key: &str, labels: &[String]| {
        labels.iter().map(|label| find(key, label, experiment.policies.iter())).collect::<Result<Vec<_>, _>>()
    };
    let (subjects, others) = (policies("policies", &claim.policies)?, policies("than_policies", &claim.than_policies)?);
    let named =
        |label: &String| Ok(&experiment.cases[find("cases", label, experiment.cases.iter().map(|case| &case.label))?]);
    let cases = if claim.cases.is_empty() {
        experiment.cases.iter().collect()
    } else {
        claim.cases.iter().map(named).collect::<Result<Vec<_>, _>>()?
    };
    let mut all = Vec::new();
    for (at, case) in cases.iter().enumerate() {
        for place in subjects.iter().map(|&policy| Place { experiment, case, policy }) {
            all.extend(others.iter().map(|&policy| (place, Some(Place { policy, ..place }))));
            all.extend(claim.than_value.map(|_| (place, None)));
            all.extend(
                at.checked_sub(1)
                    .filter(|_| claim.than_previous_case)
                    .map(|before| (place, Some(Place { case: cases[before], ..place }))),
            );
        }
    }
    if all.is_empty() {
        Err(invalid("policies", "and `cases` leave nothing to compare; list at least one policy"))
    } else {
        Ok(all)
    }
}

pub(super) fn judge(results: &Results, claim: &Claim) -> Result<Judgement, SettingsError> {
    let factor = claim.factor.unwrap_or(1.0);
    let weigh = |(place, other): Comparison| {
        let ours = results.readings(place, claim.measure);
        let (theirs, name) = match other {
            Some(other) if claim.than_previous_case => {
                (results.readings(other, claim.measure), format!("itself in {}", other.case.label))
            }
            Some(other) => (results.readings(other, claim.measure), other.label().to_owned()),
            None => {
                let value = claim.than_value.unwrap_or_default();
                (vec![Some(Reading { value, is_lower_bound: false }); ours.len()], value.to_string())
            }
        };
        let times = claim.factor.map_or_else(String::new, |factor| format!("{factor} × "));
        let words = format!("{}: {} less {times}{name}", place.case.label, place.label());
        let Some(pairs) =
            ours.into_iter().zip(theirs).map(|(ours, theirs)| ours.zip(theirs)).collect::<Option<Vec<_>>>()
        else {
            return (words, "a seed has no value".to_owned(), Verdict::CannotTell);
        };
        let differences: Vec<_> = pairs.iter().map(|(ours, theirs)| ours.value - factor * theirs.value).collect();
        let interval = bootstrap(&differences, mean);
        // A lower bound can show that its side is the higher, never that it is the lower.
        let is_above =
            interval.is_some_and(|interval| interval.low > 0.0) && pairs.iter().all(|pair| !pair.1.is_lower_bound);
        let is_below =
            interval.is_some_and(|interval| interval.high < 0.0) && pairs.iter().all(|pair| !pair.0.is_lower_bound);
        let verdict = match (is_above, is_below) {
            (false, false) => Verdict::CannotTell,
            _ if is_above == (claim.is == Direction::Above) => Verdict::Holds,
            _ => Verdict::DoesNotHold,
        };
        (words, plus_minus(claim.measure, (mean(&differences).unwrap_or_default(), interval)), verdict)
    };
    let evidence: Vec<_> = comparisons(&results.layout, claim)?.into_iter().map(weigh).collect();
    Ok(Judgement {
        claim: claim.clone(),
        verdict: evidence.iter().map(|row| row.2).max().unwrap_or(Verdict::CannotTell),
        evidence,
    })
}
