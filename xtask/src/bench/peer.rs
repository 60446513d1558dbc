//! Ours and the Numba and JAX peer in turns, on one core.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use anyhow::{Context, Result};
use mmfq_eval::Planner;

use super::jobs;
use super::timing::{STRETCH_S, header, in_turns, stretch};
use crate::python::Venv;

const CASES: [(&str, &str, usize, usize); 13] = [
    ("simulate", "paper", 100, 80),
    ("simulate", "open-air", 100, 80),
    ("simulate", "contested", 100, 80),
    ("simulate", "paper", 20, 10),
    ("simulate", "paper", 70, 50),
    ("simulate", "open-air", 150, 110),
    ("simulate", "paper", 260, 130),
    ("simulate", "open-air", 1000, 800),
    ("train", "paper", 100, 80),
    ("train", "contested", 100, 80),
    ("train", "paper", 70, 50),
    ("train", "open-air", 150, 110),
    ("plan", "paper", 100, 80),
];

pub fn table() -> Result<()> {
    let venv = Venv::with("peer-venv", "xtask/peer/requirements.txt")?;
    header(&["Job", "Preset", "Pairs × channels", "mmfq, µs a slot", "Peer, µs a slot", "Times as fast"]);
    for (job, preset, pairs, channels) in CASES {
        let settings = jobs::settings(&format!("{preset} {} train.algorithm=mfq", jobs::sized(pairs, channels)))?;
        let (scenario, area) = (&settings.scenario, settings.scenario.area);
        let mut ours = match job {
            "simulate" => jobs::simulation(scenario, Default::default()),
            "train" => jobs::training(&settings)?,
            _ => jobs::acting(scenario, Box::new(Planner::new(scenario)?)),
        };
        let mut peer = venv.python(&format!(
            "xtask/peer/serve.py {job} {preset} {pairs} {channels} {} {}",
            area.width_m, area.depth_m
        ));
        let mut peer = peer.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (mut ask, mut answers) =
            (peer.stdin.take().context("no pipe")?, BufReader::new(peer.stdout.take().context("no pipe")?).lines());
        let their_stretch = move || {
            writeln!(ask, "{STRETCH_S}")?;
            Ok(answers.next().context("the peer stopped")??.parse()?)
        };
        let (theirs, ours) = in_turns(their_stretch, || stretch(&mut ours))?;
        peer.wait()?;
        println!(
            "| {job} | `{preset}` | {pairs} × {channels} | {} | {} | {} |",
            ours.times(1e6),
            theirs.times(1e6),
            theirs.over(&ours)
        );
    }
    Ok(())
}
