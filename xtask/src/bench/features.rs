//! What each optional part of a scenario costs, and reading a long flight log.

use std::fmt::Write;

use anyhow::Result;
use mmfq_env::Needs;
use mmfq_env::mobility::logs::LogReader;

use super::jobs;
use super::timing::{header, in_turns, stretch, time};

const PARTS: [(&str, &str); 11] = [
    ("Four listeners, one moving", "listeners=[{},{x_m=0},{y_m=0},{path='circle'}]"),
    ("Energy detector as the risk", "risk.model=energy-detector"),
    ("A group at another height", "swarm.groups=[{pairs=10,height_m=40,power_w=0.5}]"),
    ("Four power levels", "swarm.power_levels_db=[0,-10,-20,-30]"),
    ("Markov jammers", "jammers.kind=markov"),
    ("Reactive jammers", "jammers.kind=reactive"),
    ("Misses and false alarms", "sensing={miss_probability=0.1,false_alarm_probability=0.1}"),
    ("Everything delayed", "sensing={risk_delay_slots=5,jammer_distance_delay_slots=5,mean_action_delay_slots=5}"),
    ("Everything noised", "sensing={risk_noise=0.1,jammer_distance_noise_m=5,mean_action_noise_pairs=1}"),
    ("Rician fading and 3GPP links", "propagation={fading='rician',ground='uma-av'}"),
    ("Sensed power and effects, for `cooperative`", ""),
];

pub fn table() -> Result<()> {
    header(&["Time of an `open-air` slot with the part, over that without", "100 × 80", "1,500 × 200"]);
    for (label, changes) in PARTS {
        let cell = |(pairs, channels): (usize, usize)| {
            let job = |changes: &str, needs| {
                jobs::settings(&format!("open-air {} {changes}", jobs::sized(pairs, channels)))
                    .map(|all| jobs::simulation(&all.scenario, needs))
            };
            let needs = Needs { sensed_power: changes.is_empty(), effect: changes.is_empty(), true_state: false };
            let (mut with, mut without) = (job(changes, needs)?, job("", Needs::default())?);
            in_turns(|| stretch(&mut with), || stretch(&mut without)).map(|(with, without)| with.over(&without))
        };
        println!("| {label} | {} | {} |", cell((100, 80))?, cell((1500, 200))?);
    }

    let (folder, mut text) = (tempfile::tempdir()?, String::from("t,x,y,z\n"));
    for row in (0..1_000_000).map(f64::from) {
        writeln!(
            text,
            "{:.2},{:.4},{:.4},80.5",
            row / 100.0,
            250.0 + 200.0 * (row / 900.0).sin(),
            125.0 + 100.0 * (row / 700.0).cos()
        )?;
    }
    let (log, swarm) = (folder.path().join("log.csv"), folder.path().join("swarm.tcl"));
    std::fs::write(&log, text)?;
    let order = |n: usize| {
        format!(
            "$node_({0}) set X_ 9\n$node_({0}) set Y_ 9\n$ns_ at {1} \"$node_({0}) setdest {2} {3} 9\"\n",
            n % 100,
            n / 100,
            n * 7 % 499,
            n * 3 % 241
        )
    };
    std::fs::write(&swarm, (0..30_000).map(order).collect::<String>())?;
    let mut flown = mmfq_env::Preset::OpenAir.settings();
    flown.swarm.traces = vec![swarm.display().to_string()];
    header(&["Flight logs", "Time"]);
    println!(
        "| Read a million rows, seconds | {} |",
        time(Box::new(|| Ok(LogReader::default().read(&log).map(|_| 1)?)))?
    );
    println!(
        "| A slot of 100 pairs on logged flights, µs | {} |",
        time(jobs::simulation(&mmfq_env::Scenario::new(flown)?, Needs::default()))?.times(1e6)
    );
    Ok(())
}
