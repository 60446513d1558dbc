//! Short results for each preset and policy, pinned to the versions of the model and the method.
//!
//! A change that moves one must raise the preset's model version or `METHOD_VERSION`. The next run of these tests then
//! writes the files for the new versions, and fails once so that they are read and committed. A pinned file is never
//! rewritten.

use std::fs;
use std::path::Path;

use mmfq_env::Preset;
use mmfq_eval::stats::{mean, variance};
use mmfq_study::METHOD_VERSION;

use crate::sandbox::Sandbox;

/// For policies that learn nothing more, whose results only the rounding of another instruction set can move.
const FIXED_TOLERANCE: f64 = 0.001;
const FIRST_PRESETS: [&str; 3] = ["paper", "open-air", "contested"];
const RULES: [&str; 7] = ["random", "stay-on-success", "least-used", "first-fit", "planner", "constant", "target-sir"];
const MEASURES: [&str; 4] = ["reward", "throughput", "success", "risk"];

/// A named result, and how far a later one may lie from it.
struct Row {
    name: String,
    value: f64,
    tolerance: f64,
}

/// `preset` gives the model's version, which all presets of the group share.
fn check(group: &str, preset: Preset, rows: &[Row]) {
    let model_version = preset.settings().model_version();
    let folder = format!("golden/model-{model_version}-method-{METHOD_VERSION}");
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).join(format!("{group}.csv"));
    let Ok(pinned) = fs::read_to_string(&path) else {
        let lines: String =
            rows.iter().map(|row| format!("{},{:.5},{:.3}\n", row.name, row.value, row.tolerance)).collect();
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, format!("result,value,tolerance\n{lines}")).unwrap();
        panic!("wrote {}; compare it with the last version's, and commit it in that one's place", path.display());
    };
    assert_eq!(pinned.lines().count(), rows.len() + 1, "{} pins other results than these", path.display());
    for (line, row) in pinned.lines().skip(1).zip(rows) {
        let [name, value, tolerance] = line.split(',').collect::<Vec<_>>()[..] else { panic!("bad line {line}") };
        let [value, tolerance] = [value, tolerance].map(|number| number.parse::<f64>().unwrap());
        assert_eq!(name, row.name);
        assert!(
            (row.value - value).abs() <= tolerance,
            "{name} is {}, not {value} ± {tolerance}; undo the change, or raise MODEL_VERSION or METHOD_VERSION",
            row.value
        );
    }
}

fn fixed_rows(sandbox: &Sandbox, presets: &[&str], policies: &[&str], options: &str) -> Vec<Row> {
    let mut rows = Vec::new();
    for preset in presets {
        for policy in policies {
            let result = sandbox.evaluate(&format!("{policy} {preset} {options} --episodes 2"));
            rows.extend(MEASURES.map(|measure| Row {
                name: format!("{preset} {policy} {measure}"),
                value: result[measure].as_f64().unwrap(),
                tolerance: FIXED_TOLERANCE,
            }));
        }
    }
    rows
}

#[test]
fn rules_score_as_pinned() {
    check("rules", Preset::Paper, &fixed_rows(&Sandbox::new(), &FIRST_PRESETS, &RULES, "--set episode.slots=200"));
}

#[test]
fn move_together_and_the_bandits_score_as_pinned() {
    let policies = ["move-together", "ucb", "exp3"];
    let mut rows = fixed_rows(&Sandbox::new(), &["contested", "quiet"], &policies, "--set episode.slots=200");
    // Their choices turn on small differences, so that another instruction set's rounding can play another episode.
    rows.iter_mut().for_each(|row| row.tolerance = 0.02);
    check("adaptive-rules", Preset::Contested, &rows);
}

#[test]
fn rules_score_as_pinned_on_the_later_presets() {
    for preset in Preset::ALL.into_iter().filter(|preset| !FIRST_PRESETS.contains(&preset.name())) {
        let rows = fixed_rows(&Sandbox::new(), &[preset.name()], &RULES, "--set episode.slots=200");
        check(preset.name(), preset, &rows);
    }
}

#[test]
fn frozen_weights_score_as_pinned() {
    let runs = ["meta", "per-pair", "flat", "independent", "table", "cooperative", "adapted"];
    let sizes = "--set swarm.pairs=12 --set spectrum.channels=8";
    check("frozen", Preset::Paper, &fixed_rows(&Sandbox::with_stored("format-1"), &FIRST_PRESETS, &runs, sizes));
}

#[test]
fn learners_score_as_pinned() {
    let learners = [
        ("mmfq", "--algorithm mmfq"),
        ("mfq", "--algorithm mfq"),
        ("iql", "--algorithm iql"),
        ("pql", "--algorithm pql"),
        ("cooperative", "--algorithm cooperative"),
        ("per-pair", "--algorithm mfq --set train.weights=per-pair"),
        ("flat", "--algorithm mfq --set train.network=flat"),
        ("short", "--algorithm mfq --set train.anneal_slots=50000"),
    ];
    let sizes = "--set swarm.pairs=48 --set spectrum.channels=32 --set episode.slots=500";
    check("learning", Preset::Paper, &learning_rows(&FIRST_PRESETS, sizes, &learners));
}

#[test]
fn the_fields_baselines_score_as_pinned() {
    let options = ["drqn", "vdn", "qmix", "ippo", "mappo", "mfac"].map(|name| (name, format!("--algorithm {name}")));
    let learners = options.each_ref().map(|(name, options)| (*name, options.as_str()));
    let sizes = "--set swarm.pairs=12 --set spectrum.channels=8 --set episode.slots=250";
    check("baselines", Preset::OpenAir, &learning_rows(&["open-air"], sizes, &learners));
}

/// A mean over four seeds may move by one standard deviation of a seed's score, which is pinned with it.
fn learning_rows(presets: &[&str], sizes: &str, learners: &[(&str, &str)]) -> Vec<Row> {
    let sandbox = Sandbox::new();
    let mut rows = Vec::new();
    for preset in presets {
        let scenario = format!("{preset} {sizes}");
        for (label, learner) in learners {
            let (mut learning, mut frozen) = (Vec::new(), Vec::new());
            for seed in 0..4 {
                let run = format!("{preset}-{label}-{seed}");
                sandbox.run(&format!("train {scenario} {learner} --set train.episodes=12 --seed {seed} --out {run}"));
                learning.push(mean(&sandbox.learning_rewards(&run)).unwrap());
                frozen.push(sandbox.reward(&format!("{run} {scenario} --episodes 4")));
            }
            for (stage, rewards) in [("while learning", learning), ("frozen", frozen)] {
                let deviation = variance(&rewards).unwrap().sqrt();
                rows.push(Row {
                    name: format!("{preset} {label} {stage}"),
                    value: mean(&rewards).unwrap(),
                    tolerance: deviation.max(FIXED_TOLERANCE),
                });
            }
        }
    }
    rows
}
