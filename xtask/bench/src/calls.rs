//! Everything else that users call, on one core.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Result, ensure};
use mmfq_env::{Scenario, Split};
use mmfq_eval::{Training, Unwatched};
use mmfq_qnet::{Experience, Start};
use mmfq_study::run::{self, Job, Run};
use mmfq_study::{Contender, Registry, Settings};

use crate::jobs;
use crate::timing::{self, header, time};
use xtask::shell;

const LEARNERS: [(&str, &str); 15] = [
    ("`mfq`", "train.algorithm=mfq"),
    ("`mmfq`", "train.algorithm=mmfq"),
    ("`iql`", "train.algorithm=iql"),
    ("`pql`", "train.algorithm=pql"),
    ("`cooperative`", "train.algorithm=cooperative"),
    ("`drqn`", "train.algorithm=drqn"),
    ("`vdn`", "train.algorithm=vdn"),
    ("`qmix`", "train.algorithm=qmix"),
    ("`ippo`", "train.algorithm=ippo"),
    ("`mappo`", "train.algorithm=mappo"),
    ("`mfac`", "train.algorithm=mfac"),
    ("`mfq`, flat network", "train.algorithm=mfq train.network=flat"),
    (
        "`mfq`, per pair, as many samples as shared",
        "train.algorithm=mfq train.weights=per-pair train.update_every_slots=EQUAL",
    ),
    ("`mfq`, per pair", "train.algorithm=mfq train.weights=per-pair"),
    ("`mmfq`, per pair", "train.algorithm=mmfq train.weights=per-pair"),
];
const SIZES: [(usize, usize); 3] = [(100, 80), (30, 25), (700, 130)];

/// Networks that run under autograd, after the fused one.
const NETWORKS: [(&str, &str); 5] = [
    ("One hidden layer, fused", ""),
    ("Two", "train.hidden_layers=2"),
    ("Three", "train.hidden_layers=3"),
    ("Three, flat", "train.hidden_layers=3 train.network=flat"),
    ("One, with a GRU", "train.memory=gru"),
];

/// 60 cells, whose report is timed.
const SWEEP: &str = "scenarios = 'paper'\npolicies = ['random', 'least-used', 'first-fit', 'mfq']\nseeds = 5\n\
                     vary.spectrum.channels = [40, 80, 120]\nset = { episode.slots = 100, train.episodes = 4 }";

type MakeJob<'j> = dyn for<'a> Fn(&'a Settings) -> Result<timing::Job<'a>> + 'j;

fn header_of_sizes(title: &str) {
    let titles = SIZES.map(|(pairs, channels)| format!("{pairs} × {channels}"));
    header(&[title, &titles[0], &titles[1], &titles[2]]);
}

/// Prints a job's µs a slot at each size, in episodes of `pair_slots`.
fn row_of_sizes(label: &str, changes: &str, pair_slots: usize, job: &MakeJob) -> Result<()> {
    let cell = |(pairs, channels): (usize, usize)| {
        // Sixteen samples a pair this often are the 32 a slot that a shared network learns from.
        let changes = changes.replace("EQUAL", &(pairs / 2).to_string());
        let (sized, slots) = (jobs::sized(pairs, channels), pair_slots / pairs);
        let settings = jobs::settings(&format!("paper {sized} episode.slots={slots} {changes}"))?;
        Ok(time(job(&settings)?)?.times(1e6).to_string())
    };
    println!("| {label} | {} |", SIZES.into_iter().map(cell).collect::<Result<Vec<_>>>()?.join(" | "));
    Ok(())
}

pub fn networks() -> Result<()> {
    header_of_sizes("Train `mfq` on `paper`, µs a slot");
    for (label, changes) in NETWORKS {
        row_of_sizes(label, &format!("train.algorithm=mfq {changes}"), 20_000, &jobs::training)?;
    }
    Ok(())
}

pub fn policies() -> Result<()> {
    header_of_sizes("µs a slot on `paper`");
    let row = |label: &str, changes: &str, job: &MakeJob| row_of_sizes(label, changes, 200_000, job);
    for (label, changes) in LEARNERS {
        row(&format!("Train {label}"), changes, &jobs::training)?;
    }
    let trained = |settings: &Settings| {
        let mut training = Training::new(&*settings.learner.recipe, &settings.scenario, &settings.learner.meta, 0)?;
        training.run(4, &Unwatched, drop).and_then(|()| training.weights())
    };
    row("Adapt `mmfq`", "", &|settings| {
        let weights = trained(settings)?;
        Ok(jobs::episodes(Training::plain(
            &*settings.learner.recipe,
            &settings.scenario,
            Start::Adapt(&weights),
            Split::Adaptation,
            0,
        )?))
    })?;
    row("Evaluate `mmfq`", "", &|settings| {
        let annealed = Experience { slots: u64::MAX, is_adapted: false };
        Ok(jobs::evaluating(Contender::frozen(&settings.learner, trained(settings)?, annealed, 0), settings))
    })?;
    for rule in ["random", "stay-on-success", "least-used", "first-fit", "target-sir", "move-together", "ucb", "exp3"] {
        row(&format!("Evaluate `{rule}`"), "", &|settings| jobs::evaluating_rule(rule, settings))?;
    }
    Ok(())
}

pub fn commands() -> Result<()> {
    let (mmfq, folder) = (shell::mmfq()?, tempfile::tempdir()?);
    header(&["Call", "Milliseconds"]);
    for weights in ["shared", "per-pair"] {
        let given = Scenario::layers("paper", &["train.episodes=1", &format!("train.weights={weights}")])?;
        let (registry, out) = (Registry::default(), folder.path().join(weights));
        let job = Job {
            registry: &registry,
            out: &out,
            seed: None,
            resume: true,
            draw_curve: Some(mmfq_report::run_curve),
            watch: &Unwatched,
        };
        run::train(&given, Some("mfq"), job)?;
        println!("| Load a run, {weights} | {} |", time(Box::new(|| Ok(Run::open(job.out).map(|_| 1)?)))?.times(1e3));
        println!(
            "| Load and save it | {} |",
            time(Box::new(|| Ok(run::train(&given, Some("mfq"), job).map(|_| 1)?)))?.times(1e3)
        );
    }
    std::fs::write(folder.path().join("sweep.toml"), SWEEP)?;
    shell::read(shell::command(&mmfq, "sweep sweep.toml --out swept").current_dir(folder.path()))?;
    for line in [
        "scenario paper",
        "schema sweep",
        "report swept",
        "evaluate shared paper --episodes 1 --set episode.slots=1",
        "evaluate shared paper --threads 1",
        "replay shared paper --out replay.html",
    ] {
        let call = || shell::read(shell::command(&mmfq, line).current_dir(folder.path())).map(|_| 1);
        println!("| `mmfq {line}` | {} |", time(Box::new(call))?.times(1e3));
    }
    header(&["Command, once", "Seconds", "Peak MB"]);
    let largest = jobs::sized(100_000, 80).replace(' ', " --set ");
    for line in [
        "train paper --threads 1",
        "train paper --threads 2",
        "train paper --threads 1 --algorithm mfq",
        "train paper --threads 1 --algorithm mfq --tensorboard boards",
        &format!("train paper --threads 2 --set {largest} --set episode.slots=250 --set train.episodes=2"),
    ] {
        let began = std::time::Instant::now();
        let peak_mb = peak_mb(&mmfq, line)?.map_or_else(|| "not measured".into(), |mb| mb.to_string());
        println!("| `mmfq {line}` | {:.1} | {peak_mb} |", began.elapsed().as_secs_f64());
    }
    Ok(())
}

/// Runs a command into a scratch folder, and gives the most memory that Linux saw it hold.
fn peak_mb(mmfq: &Path, line: &str) -> Result<Option<u64>> {
    let folder = tempfile::tempdir()?;
    let mut child =
        shell::command(mmfq, line).args(["--out", "run"]).current_dir(folder.path()).stdout(Stdio::null()).spawn()?;
    let mut peak_kb = None;
    while child.try_wait()?.is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        peak_kb = peak_kb.max(
            status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1).and_then(|kb| kb.parse::<u64>().ok()),
        );
        std::thread::sleep(Duration::from_millis(20));
    }
    ensure!(child.wait()?.success(), "`mmfq {line}` failed");
    Ok(peak_kb.map(|kb| kb / 1000))
}
