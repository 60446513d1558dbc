//! How the cost grows with the swarm and falls with threads.

use anyhow::Result;
use mmfq_eval::{Rule, Unwatched, evaluate};

use crate::jobs;
use crate::timing::{Job, header, in_turns, pool, stretch, time};

pub fn threads() -> Result<()> {
    let (one, two) = (pool(1), pool(2));
    header(&["Job", "Speed on two threads over one"]);
    let row = |label: &str, job: Job| {
        let job = std::sync::Mutex::new(job);
        let turn = || stretch(&mut job.lock().expect("no turn has panicked"));
        in_turns(|| one.install(turn), || two.install(turn))
            .map(|(one, two)| println!("| {label} | {} |", one.over(&two)))
    };
    let paper = jobs::settings("paper")?;
    row(
        "Evaluate 20 episodes",
        Box::new(|| Ok(evaluate(&|| Ok(Box::new(Rule::FirstFit)), &paper.scenario, 0, 20, &Unwatched)?.episodes)),
    )?;
    row("Train `mmfq`, two tasks a round", jobs::training(&paper)?)?;
    for preset in ["paper", "open-air"] {
        let large =
            jobs::settings(&format!("{preset} {} train.algorithm=mfq episode.slots=100", jobs::sized(10_000, 80)))?;
        row(&format!("Simulate 10,000 pairs, `{preset}`"), jobs::simulation(&large.scenario, Default::default()))?;
        row(&format!("Train `mfq` on 10,000 pairs, `{preset}`"), jobs::training(&large)?)?;
    }
    Ok(())
}

pub fn sizes() -> Result<()> {
    header(&[
        "Pairs on 80 channels",
        "Simulate `paper`, ns a pair",
        "Train `mfq`, ns a pair",
        "Simulate `open-air`, ns a co-channel link",
    ]);
    for pairs in [20, 100, 400, 2000, 10_000, 100_000] {
        let changes = format!("{} train.algorithm=mfq train.anneal_slots=0", jobs::sized(pairs, 80));
        let (near, all) =
            (jobs::settings(&format!("paper {changes}"))?, jobs::settings(&format!("open-air {changes}"))?);
        let short = jobs::settings(&format!("paper {changes} episode.slots={}", (2_000_000 / pairs).min(2000)))?;
        let (per_pair, links_per_pair) = (1e9 / pairs as f64, 1.0 + (pairs - 1) as f64 / 80.0);
        println!(
            "| {pairs} | {} | {} | {} |",
            time(jobs::simulation(&near.scenario, Default::default()))?.times(per_pair),
            time(jobs::training(&short)?)?.times(per_pair),
            time(jobs::simulation(&all.scenario, Default::default()))?.times(per_pair / links_per_pair),
        );
    }
    Ok(())
}
