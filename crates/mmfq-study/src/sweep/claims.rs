//! Verdicts on claims, by one rule that is fixed here.

use std::fmt;

use mmfq_eval::stats::{Interval, bootstrap, holm, mean, p_above_zero};
use mmfq_keys::SettingsError;

use super::comparison::{Comparison, comparisons};
use super::file::{Claim, Direction};
use super::learning_measures::Reading;
use super::results::{Results, plus_minus};

/// The rule in words, as reports state it.
pub const RULE: &str = "Each comparison takes the difference seed by seed, on the same flights, and its 95% \
    bootstrap interval. A claim holds if every interval lies wholly on the claimed side of zero. It does not hold if \
    any comparison goes against it after Holm's correction for their number, which keeps the chance that luck refutes \
    a true claim to 2.5%. Otherwise we cannot tell, as also with one seed, a seed that failed, or a lower bound on the \
    wrong side.";

/// The chance that a 95% interval lies wholly on one given side of the truth.
const LEVEL: f64 = 0.025;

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
    pub fn counts(&self) -> String {
        let count = |verdict: Verdict| self.evidence.iter().filter(|row| row.2 == verdict).count();
        format!(
            "{} for, {} against, {} unclear",
            count(Verdict::Holds),
            count(Verdict::DoesNotHold),
            count(Verdict::CannotTell)
        )
    }
}

/// What one comparison shows by itself.
struct Evidence {
    words: String,
    difference: String,
    /// The one-sided p-values for the claimed side and for the other; 1 for a side that these seeds could not show.
    p_for: f64,
    p_against: f64,
}

fn weigh(results: &Results, claim: &Claim, (place, other): Comparison) -> Evidence {
    let measure = claim.measure;
    let ours = results.samples(place, measure);
    let (theirs, name) = match other {
        Some(other) if claim.than_previous_case => {
            (results.samples(other, measure), format!("itself in {}", other.case.label))
        }
        Some(other) => (results.samples(other, measure), other.label().to_owned()),
        None => {
            let value = claim.than_value.unwrap_or_default();
            (vec![Some(Reading::exact(value)); ours.len()], value.to_string())
        }
    };
    let times = claim.factor.map_or_else(String::new, |factor| format!("{factor} × "));
    let words = format!("{}: {} less {times}{name}", place.case.label, place.label());
    let pairs: Option<Vec<_>> = ours.into_iter().zip(theirs).map(|(ours, theirs)| ours.zip(theirs)).collect();
    let Some(pairs) = pairs else {
        return Evidence { words, difference: "a seed has no value".to_owned(), p_for: 1.0, p_against: 1.0 };
    };
    let difference = |pairs: &[(Reading, Reading)]| {
        let (ours, theirs): (Vec<_>, Vec<_>) = pairs.iter().map(|(ours, theirs)| (ours.value, theirs.value)).unzip();
        let theirs = if other.is_some() { measure.across_seeds(&theirs) } else { theirs };
        Some(mean(&measure.across_seeds(&ours))? - claim.factor.unwrap_or(1.0) * mean(&theirs)?)
    };
    let interval = bootstrap(&pairs, difference);
    let mirrored = interval.map(|Interval { low, high }| Interval { low: -high, high: -low });
    // A lower bound can show that its side is the higher, never that it is the lower.
    let p_value = |interval: Option<Interval>, is_lower_side_a_bound: bool| {
        interval
            .filter(|_| !is_lower_side_a_bound)
            .and_then(|interval| p_above_zero(interval, pairs.len()))
            .unwrap_or(1.0)
    };
    let p_above = p_value(interval, pairs.iter().any(|(_, theirs)| theirs.is_lower_bound));
    let p_below = p_value(mirrored, pairs.iter().any(|(ours, _)| ours.is_lower_bound));
    let (p_for, p_against) = if claim.is == Direction::Above { (p_above, p_below) } else { (p_below, p_above) };
    Evidence {
        words,
        difference: plus_minus(measure, (difference(&pairs).unwrap_or_default(), interval)),
        p_for,
        p_against,
    }
}

/// A claim with its verdict.
///
/// To hold, a claim must pass every comparison, which more of them only make harder. To fail, it need lose just one,
/// which more of them make easier, so only that side is corrected for their number.
///
/// # Errors
///
/// If the claim names what the sweep lacks.
pub fn judge(results: &Results, claim: &Claim) -> Result<Judgement, SettingsError> {
    let all: Vec<_> = comparisons(&results.layout, claim)?.into_iter().map(|one| weigh(results, claim, one)).collect();
    let refutes = holm(&all.iter().map(|evidence| evidence.p_against).collect::<Vec<_>>(), LEVEL);
    let row = |(evidence, refutes): (Evidence, bool)| {
        let verdict = match (refutes, evidence.p_for < LEVEL) {
            (true, _) => Verdict::DoesNotHold,
            (false, true) => Verdict::Holds,
            (false, false) => Verdict::CannotTell,
        };
        (evidence.words, evidence.difference, verdict)
    };
    let evidence: Vec<_> = all.into_iter().zip(refutes).map(row).collect();
    let verdict = evidence.iter().map(|row| row.2).max().unwrap_or(Verdict::CannotTell);
    Ok(Judgement { claim: claim.clone(), verdict, evidence })
}
