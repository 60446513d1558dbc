//! Verdicts on claims, by one rule that is fixed here.

use std::fmt;

use mmfq_eval::stats::{Interval, holm, p_above_zero};
use mmfq_keys::SettingsError;

use super::comparison::{Comparison, comparisons};
use super::file::{Claim, Direction};
use super::paired::Other;
use super::results::Results;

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
    /// Each of its comparisons.
    pub evidence: Vec<Evidence>,
}

/// What one comparison of a claim shows.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// The comparison in words.
    pub words: String,
    /// The difference, as tables show it.
    pub difference: String,
    /// Its own verdict.
    pub verdict: Verdict,
    /// Why we cannot tell; empty under the other verdicts.
    pub reason: String,
}

impl Judgement {
    /// How many comparisons came out each way.
    pub fn counts(&self) -> String {
        let count = |verdict: Verdict| self.evidence.iter().filter(|row| row.verdict == verdict).count();
        format!(
            "{} for, {} against, {} unclear",
            count(Verdict::Holds),
            count(Verdict::DoesNotHold),
            count(Verdict::CannotTell)
        )
    }
}

/// What one comparison shows by itself.
struct Weighed {
    words: String,
    difference: String,
    /// The one-sided p-values for the claimed side and for the other; 1 for a side that these seeds could not show.
    p_for: f64,
    p_against: f64,
    /// The reason to give if it settles nothing.
    doubt: String,
}

fn weigh(results: &Results, claim: &Claim, (place, other): Comparison) -> Weighed {
    let (other, name) = match other {
        Some(other) if claim.than_previous_case => (Other::Place(other), format!("itself in {}", other.case.label)),
        Some(other) => (Other::Place(other), other.label().to_owned()),
        None => {
            let value = claim.than_value.unwrap_or_default();
            (Other::Number(value), value.to_string())
        }
    };
    let case = if place.experiment.cases.len() > 1 { format!(" ({})", place.case.label) } else { String::new() };
    let times = claim.factor.map_or_else(String::new, |factor| format!("{factor} × "));
    let words = format!("{}{case} less {times}{name}", place.label());
    let Some(difference) = results.scaled_difference(place, other, claim.factor.unwrap_or(1.0), claim.measure) else {
        let doubt = "a seed has no value".to_owned();
        return Weighed { words, difference: "–".to_owned(), p_for: 1.0, p_against: 1.0, doubt };
    };
    let (_, interval) = difference.estimate;
    let mirrored = interval.map(|Interval { low, high }| Interval { low: -high, high: -low });
    // A lower bound can show that its side is the higher, never that it is the lower.
    let p_value = |interval: Option<Interval>, is_lower_side_a_bound: bool| {
        interval
            .filter(|_| !is_lower_side_a_bound)
            .and_then(|interval| p_above_zero(interval, place.experiment.seeds.len()))
            .unwrap_or(1.0)
    };
    let [is_ours_a_bound, is_theirs_a_bound] = difference.are_bounds;
    let p_above = p_value(interval, is_theirs_a_bound);
    let p_below = p_value(mirrored, is_ours_a_bound);
    let (p_for, p_against) = if claim.is == Direction::Above { (p_above, p_below) } else { (p_below, p_above) };
    let cause =
        if claim.measure.needs_threshold() { "the threshold was not reached" } else { "a better deviation may exist" };
    let doubt = match difference.are_bounds {
        _ if interval.is_none() => "one seed gives no interval".to_owned(),
        [true, true] => format!("both sides are only lower bounds: {cause}"),
        _ if !difference.excludes_zero() => "the interval holds zero".to_owned(),
        _ if p_against < LEVEL => {
            "it goes against the claim, but not beyond luck among this many comparisons".to_owned()
        }
        [true, false] => format!("{} has only a lower bound: {cause}", place.label()),
        [false, _] => format!("{name} has only a lower bound: {cause}"),
    };
    Weighed { words, difference: difference.show(claim.measure), p_for, p_against, doubt }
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
    let refutes = holm(&all.iter().map(|weighed| weighed.p_against).collect::<Vec<_>>(), LEVEL);
    let row = |(weighed, refutes): (Weighed, bool)| {
        let (verdict, reason) = match (refutes, weighed.p_for < LEVEL) {
            (true, _) => (Verdict::DoesNotHold, String::new()),
            (false, true) => (Verdict::Holds, String::new()),
            (false, false) => (Verdict::CannotTell, weighed.doubt),
        };
        Evidence { words: weighed.words, difference: weighed.difference, verdict, reason }
    };
    let evidence: Vec<_> = all.into_iter().zip(refutes).map(row).collect();
    let verdict = evidence.iter().map(|row| row.verdict).max().unwrap_or(Verdict::CannotTell);
    Ok(Judgement { claim: claim.clone(), verdict, evidence })
}
