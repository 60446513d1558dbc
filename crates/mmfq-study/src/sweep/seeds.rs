//! The seeds that an experiment reports, and those that it tunes on.

use std::collections::BTreeSet;

use mmfq_keys::{SettingsError, invalid};

use super::cases::MAX_CELLS;
use super::file::{ExperimentKeys, Seeds};
use super::lists::listed;
use super::overrides::Overrides;

const REPORTED: Seeds = Seeds::Count(5);
const FOR_TUNING: Seeds = Seeds::Count(2);
/// A count of seeds for tuning starts here, far from any count of reported ones.
const FIRST_FOR_TUNING: u64 = 1_000_000;

/// The seeds to report and those to tune on, from the top level's keys and the experiment's own.
pub(super) fn reported_and_for_tuning(
    [top, own]: [&ExperimentKeys; 2],
    is_tuned: bool,
    overrides: &Overrides,
) -> Result<[Vec<u64>; 2], SettingsError> {
    let reported = expand("seeds", own.seeds.as_ref().or(top.seeds.as_ref()).unwrap_or(&REPORTED), 0)?;
    let for_tuning = own.tuning.seeds.as_ref().or(top.tuning.seeds.as_ref()).unwrap_or(&FOR_TUNING);
    let for_tuning = expand("tuning.seeds", for_tuning, FIRST_FOR_TUNING)?;
    let known: BTreeSet<_> = reported.iter().collect();
    if let Some(seed) = for_tuning.iter().find(|seed| is_tuned && known.contains(seed)) {
        let problem = format!("has {seed}, which is also reported, and would flatter the winner; choose others");
        return Err(invalid("tuning.seeds", problem));
    }
    let most = overrides.quick.map_or(usize::MAX, |quick| quick.seeds);
    let as_run =
        |seeds: Vec<u64>| seeds.into_iter().take(most).map(|seed| seed.wrapping_add(overrides.seed_offset)).collect();
    Ok([reported, for_tuning].map(as_run))
}

/// The seeds that `key` gives. A count of them starts from `first`.
fn expand(key: &str, seeds: &Seeds, first: u64) -> Result<Vec<u64>, SettingsError> {
    let seeds = match seeds {
        Seeds::Count(count) => (0..*count).take(MAX_CELLS + 1).map(|seed| first + seed).collect(),
        Seeds::List(seeds) => seeds.clone(),
    };
    listed(key, Some(seeds))
}
