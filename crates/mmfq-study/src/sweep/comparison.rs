//! The comparisons that a claim stands for.

use mmfq_keys::{SettingsError, invalid, within};

use super::file::Claim;
use super::layout::{Case, Experiment, Layout, Place, find};

/// A place, and the place that it is compared with unless that is a number.
pub(super) type Comparison<'a> = (Place<'a>, Option<Place<'a>>);

/// What a claim compares.
pub(super) fn comparisons<'a>(layout: &'a Layout, claim: &Claim) -> Result<Vec<Comparison<'a>>, SettingsError> {
    let experiment = match &layout.experiments[..] {
        [only] if claim.experiment.is_empty() => only,
        all => &all[find("experiment", &claim.experiment, all.iter().map(|experiment| &experiment.name))?],
    };
    check_other_side(claim)?;
    experiment.check_has("measure", claim.measure)?;
    let policies = |key: &str, labels: &[String]| {
        labels.iter().map(|label| find(key, label, experiment.policies.iter())).collect::<Result<Vec<_>, _>>()
    };
    let subjects = policies("policies", &claim.policies)?;
    let others = policies("than_policies", &claim.than_policies)?;
    let cases = cases_of(claim, experiment)?;
    let mut all = Vec::new();
    for (at, case) in cases.iter().enumerate() {
        for place in subjects.iter().map(|&policy| Place { experiment, case, policy }) {
            all.extend(others.iter().map(|&policy| (place, Some(Place { policy, ..place }))));
            if claim.than_value.is_some() {
                all.push((place, None));
            }
            if claim.than_previous_case && at > 0 {
                all.push((place, Some(Place { case: cases[at - 1], ..place })));
            }
        }
    }
    if all.is_empty() {
        return Err(invalid("policies", "and `cases` leave nothing to compare; list at least one policy"));
    }
    Ok(all)
}

/// Refuses a claim that does not name exactly one thing to compare with.
fn check_other_side(claim: &Claim) -> Result<(), SettingsError> {
    let are_set = [!claim.than_policies.is_empty(), claim.than_value.is_some(), claim.than_previous_case];
    if are_set.into_iter().filter(|&is_set| is_set).count() != 1 {
        let problem = "or `than_value` or `than_previous_case` must be set, and only one of them";
        return Err(invalid("than_policies", problem));
    }
    within("than_value", claim.than_value.unwrap_or(0.0), -1e18..=1e18)?;
    within("factor", claim.factor.unwrap_or(1.0), 1e-9..=1e9)
}

/// The cases that a claim names, or all if it names none.
fn cases_of<'a>(claim: &Claim, experiment: &'a Experiment) -> Result<Vec<&'a Case>, SettingsError> {
    if claim.cases.is_empty() {
        return Ok(experiment.cases.iter().collect());
    }
    let labels = experiment.cases.iter().map(|case| &case.label);
    claim.cases.iter().map(|label| Ok(&experiment.cases[find("cases", label, labels.clone())?])).collect()
}
