//! What each optional part of a scenario costs, and reading long files.

use std::fmt::Write;

use anyhow::Result;
use mmfq_env::Needs;
use mmfq_env::mobility::logs::LogReader;

use crate::jobs;
use crate::timing::{header, in_turns, stretch, time};

const THE_LAST_NINE: &str = "The last nine together";

const PARTS: [(&str, &str); 21] = [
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
    ("Costs of switching and energy", "swarm.retune_share=0.2 reward={switch_cost=0.1,energy_cost=0.1}"),
    ("Silence as an action", "swarm.may_idle=true"),
    ("Groups of synchronous and pattern jammers", "jammers={synchronous=true,groups=[{count=1,kind='pattern'}]}"),
    ("Fading in time", "propagation.doppler_hz=1"),
    ("Shadowing", "propagation.shadowing_db=6"),
    ("Leakage over two channels", "spectrum.leakage_db=[-30,-43]"),
    ("On-off traffic with deadlines", "traffic={kind='on-off',deadline_slots=5} reward.drop_cost=0.01"),
    ("Two incumbents", "incumbents=[{channels=[0,1,2,3]},{channels=[8,9,10,11]}] reward.incumbent_cost=1"),
    ("Partial sensing, of four channels", "sensing.channels_per_slot=4"),
    (THE_LAST_NINE, ""),
    ("Sensed power, beacons and effects, for `cooperative`", ""),
];

pub fn table() -> Result<()> {
    header(&["Time of an `open-air` slot with the part, over that without", "100 × 80", "1,500 × 200"]);
    for (at, (label, changes)) in PARTS.into_iter().enumerate() {
        let together = || PARTS[at - 9..at].iter().map(|(_, changes)| *changes).collect::<Vec<_>>().join(" ");
        let changes = &if label == THE_LAST_NINE { together() } else { changes.to_owned() };
        let cell = |(pairs, channels): (usize, usize)| {
            let job = |changes: &str, needs| {
                jobs::settings(&format!("open-air {} {changes}", jobs::sized(pairs, channels)))
                    .map(|all| jobs::simulation(&all.scenario, needs))
            };
            let needs = Needs { effect: changes.is_empty(), ..Needs::of_all_senses(changes.is_empty()) };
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
    header(&["Files", "Time"]);
    println!(
        "| Read a flight log of a million rows, seconds | {} |",
        time(Box::new(|| Ok(LogReader::default().read(&log).map(|_| 1)?)))?
    );
    println!(
        "| A slot of 100 pairs on logged flights, µs | {} |",
        time(jobs::simulation(&mmfq_env::Scenario::new(flown)?, Needs::default()))?.times(1e6)
    );

    let table = folder.path().join("occupancy.csv");
    let row = |slot: usize| (0..100).map(|channel| format!(";{}", slot * channel / 7 % 2)).collect::<String>();
    std::fs::write(&table, (0..10_000).map(|slot| format!("{slot}{}\r\n", row(slot))).collect::<String>())?;
    let incumbent = format!("incumbents=[{{occupancy={table:?}}}]");
    let load = || Ok(mmfq_env::Scenario::load("open-air", &["spectrum.channels=100", &incumbent]).map(|_| 1)?);
    println!("| Load an occupancy table of a million cells, seconds | {} |", time(Box::new(load))?);
    Ok(())
}
