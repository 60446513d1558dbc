//! What the costlier jobs take beside the plain ones, timed in turns.

use anyhow::Result;
use mmfq_eval::Planner;
use mmfq_study::Settings;

use crate::jobs;
use crate::timing::{Job, header, in_turns, stretch, time};

/// `paper` on 80 channels, in episodes of some slots.
fn paper(pairs: usize, slots: usize, changes: &str) -> Result<Settings> {
    jobs::settings(&format!("paper {} episode.slots={slots} {changes}", jobs::sized(pairs, 80)))
}

/// Prints the time of a slot of one job over that of another, for each pair.
fn row(label: &str, [costly, plain]: [Settings; 2], job: impl Fn(&Settings) -> Result<Job>) -> Result<()> {
    let (mut first, mut second) = (job(&costly)?, job(&plain)?);
    let (first, second) = in_turns(|| stretch(&mut first), || stretch(&mut second))?;
    let pairs = plain.scenario.swarm.pairs as f64 / costly.scenario.swarm.pairs as f64;
    println!("| {label} | {} |", first.over(&second).times(pairs));
    Ok(())
}

pub fn table() -> Result<()> {
    header(&["On `paper`, with 80 channels", "Cost"]);
    let (cooperative, mfq) =
        ("train.algorithm=cooperative train.anneal_slots=0", "train.algorithm=mfq train.anneal_slots=0");
    row("Training `cooperative` over `mfq`", [paper(100, 2000, cooperative)?, paper(100, 2000, mfq)?], jobs::training)?;
    // A short replay is soon full, so that neither size is timed while it still takes up new memory.
    let cooperative = &format!("{cooperative} train.replay_slots=40");
    let sizes = [paper(8000, 40, cooperative)?, paper(400, 800, cooperative)?];
    row("A pair of `cooperative`, at 8,000 over 400", sizes, jobs::training)?;
    let sizes = [paper(40_000, 100, "")?, paper(400, 10_000, "")?];
    row("A pair of `least-used`, at 40,000 over 400", sizes, |all| jobs::evaluating_rule("least-used", all))?;
    let noises = [paper(100, 2000, "sensing.mean_action_noise_pairs=1")?, paper(100, 2000, "")?];
    row("Noisy neighbour counts over exact ones", noises, |all| {
        Ok(jobs::simulation(&all.scenario, Default::default()))
    })?;

    let scenario = paper(10_000, 2000, "")?.scenario;
    let planning = jobs::acting(&scenario, Box::new(Planner::new(&scenario)?));
    println!("| The planner at 10,000 pairs, seconds a slot | {} |", time(planning)?);
    let largest = paper(100_000, 2, cooperative)?;
    println!("| Training `cooperative` at 100,000 pairs, seconds a slot | {} |", time(jobs::training(&largest)?)?);
    Ok(())
}
