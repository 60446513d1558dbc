//! The crates and a Python script in turns, on one core.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use mmfq_env::{InstructionSet, Needs};
use mmfq_eval::Planner;

use crate::jobs;
use crate::timing::{Job, Rounds, STRETCH_S, header, in_turns, stretch};
use xtask::python::Venv;
use xtask::shell;

const CASES: [(&str, &str, usize, usize); 19] = [
    ("simulate", "paper", 100, 80),
    ("simulate", "open-air", 100, 80),
    ("simulate", "contested", 100, 80),
    ("simulate", "paper", 20, 10),
    ("simulate", "paper", 70, 50),
    ("simulate", "open-air", 150, 110),
    ("simulate", "paper", 260, 130),
    ("simulate", "open-air", 1000, 800),
    ("evaluate", "paper", 100, 80),
    ("evaluate", "open-air", 150, 110),
    ("train", "paper", 100, 80),
    ("train", "contested", 100, 80),
    ("train", "paper", 70, 50),
    ("train", "open-air", 150, 110),
    ("ippo", "open-air", 30, 16),
    ("ippo", "paper", 70, 50),
    ("ippo", "paper", 100, 80),
    ("ippo", "open-air", 150, 110),
    ("plan", "paper", 100, 80),
];

/// The settings of `ippo.py`.
const IPPO: &str = "train.algorithm=ippo train.update_every_slots=32 train.batch_size=512 train.epochs=2 train.discount=0.5 \
 train.reconsider_start=1 train.reconsider_end=1";

/// Holds Numba, XLA and NumPy to AVX2 when mmfq is held back too.
const WITHOUT_AVX512: [(&str, &str); 3] = [
    ("NUMBA_CPU_FEATURES", "+avx,+avx2,+fma,+bmi,+bmi2,+popcnt,+lzcnt,-avx512f"),
    ("XLA_FLAGS", "--xla_cpu_max_isa=AVX2"),
    ("NPY_DISABLE_CPU_FEATURES", "X86_V4 AVX512_ICL AVX512_SPR"),
];

pub fn table() -> Result<()> {
    let venv = Venv::with("peer-venv", "xtask/peer/requirements.txt")?;
    header(&["Job", "Preset", "Pairs × channels", "mmfq, µs a slot", "Peer, µs a slot", "Times as fast"]);
    for (job, preset, pairs, channels) in CASES {
        let algorithm = if job == "ippo" { IPPO } else { "train.algorithm=mfq" };
        let settings = jobs::settings(&format!("{preset} {} {algorithm}", jobs::sized(pairs, channels)))?;
        let (scenario, area) = (&settings.scenario, settings.scenario.area);
        let mut ours = match job {
            "simulate" => jobs::simulation(scenario, Default::default()),
            "evaluate" => jobs::evaluating_rule("random", &settings)?,
            "train" | "ippo" => jobs::training(&settings)?,
            _ => jobs::acting(scenario, Box::new(Planner::new(scenario)?)),
        };
        let mut peer = venv.python(&format!(
            "xtask/peer/serve.py {job} {preset} {pairs} {channels} {} {}",
            area.width_m, area.depth_m
        ));
        if InstructionSet::best().name() != InstructionSet::available()[0].name() {
            peer.envs(WITHOUT_AVX512);
        }
        let (theirs, ours) = race(peer, &mut ours)?;
        println!(
            "| {job} | `{preset}` | {pairs} × {channels} | {} | {} | {} |",
            ours.times(1e6),
            theirs.times(1e6),
            theirs.over(&ours)
        );
    }
    Ok(())
}

/// `mappo` and `qmix` against BenchMARL's through PettingZoo, and the batched TorchRL environment against that wrapper.
pub fn benchmarl() -> Result<()> {
    let venv = Venv::with_torch()?;
    header(&["Learner", "Pairs × channels", "mmfq, µs a slot", "BenchMARL, µs a slot", "Times as fast"]);
    for (algorithm, (pairs, channels)) in
        ["mappo", "qmix"].into_iter().flat_map(|algorithm| [(10, 6), (30, 16), (100, 80)].map(|size| (algorithm, size)))
    {
        let scenario = format!("open-air {}", jobs::sized(pairs, channels));
        let keys = shell::read(&mut venv.python(&format!("xtask/peer/serve_marl.py keys {algorithm} {pairs}")))?;
        let settings = jobs::settings(&format!("{scenario} train.algorithm={algorithm} {keys}"))?;
        let mut peer = venv.python(&format!("xtask/peer/serve_marl.py {algorithm} {scenario}"));
        peer.env("TQDM_DISABLE", "1");
        let (theirs, ours) = race(peer, &mut jobs::training(&settings)?)?;
        let ratio = theirs.over(&ours);
        println!("| `{algorithm}` | {pairs} × {channels} | {} | {} | {ratio} |", ours.times(1e6), theirs.times(1e6));
    }

    header(&["TorchRL environment", "Worlds", "Pairs × channels", "µs a slot of one world"]);
    for (worlds, pairs, channels) in [(0, 100, 80), (1, 100, 80), (64, 100, 80), (0, 30, 16), (64, 30, 16)] {
        let scenario = format!("paper {}", jobs::sized(pairs, channels));
        let mut native = jobs::simulation(&jobs::settings(&scenario)?.scenario, Default::default());
        let (python, _) = race(venv.python(&format!("xtask/peer/ours.py TorchRL {worlds} {scenario}")), &mut native)?;
        let (name, worlds) = if worlds == 0 { ("`PettingZooWrapper`", 1) } else { ("`mmfq.torchrl.SwarmEnv`", worlds) };
        println!("| {name} | {worlds} | {pairs} × {channels} | {} |", python.times(1e6 / f64::from(worlds)));
    }
    Ok(())
}

/// mmfq's own Python interfaces against the crate.
pub fn python() -> Result<()> {
    let venv = Venv::with_package()?;
    header(&["Interface", "Worlds", "Pairs × channels", "µs a slot of one world", "Share of the crate's speed, %"]);
    let batched = [(1, 100, 80), (16, 100, 80), (64, 100, 80), (256, 100, 80), (64, 30, 25), (4, 2000, 130)]
        .map(|case| ("batched", case));
    for (job, (worlds, pairs, channels)) in batched.into_iter().chain([
        ("sensing", (16, 100, 80)),
        ("PettingZoo", (1, 100, 80)),
        ("PettingZoo", (1, 700, 130)),
    ]) {
        let scenario = format!("paper {}", jobs::sized(pairs, channels));
        let needs = Needs::of_all_senses(job == "sensing");
        let mut native = jobs::simulation(&jobs::settings(&scenario)?.scenario, needs);
        let (python, native) =
            race(venv.python(&format!("xtask/peer/ours.py {job} {worlds} {scenario}")), &mut native)?;
        let python = python.times(1.0 / f64::from(worlds));
        println!(
            "| {job} | {worlds} | {pairs} × {channels} | {} | {} |",
            python.times(1e6),
            native.over(&python).times(100.0)
        );
    }
    Ok(())
}

/// Times a script that speaks as `serve.py` does, and a job of ours, in turns.
fn race(mut script: Command, ours: &mut Job) -> Result<(Rounds, Rounds)> {
    let mut script = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut ask, mut answers) =
        (script.stdin.take().context("no pipe")?, BufReader::new(script.stdout.take().context("no pipe")?).lines());
    let their_stretch = move || {
        writeln!(ask, "{STRETCH_S}")?;
        Ok(answers.next().context("the script stopped")??.parse()?)
    };
    let rounds = in_turns(their_stretch, || stretch(ours));
    script.wait()?;
    rounds
}
