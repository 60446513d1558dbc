//! The run folders that a sweep keeps under `keep_policies`.

use std::collections::BTreeMap;
use std::fs;

use crate::sandbox::{Row, Sandbox};

const SWEEP: &str = "scenarios = 'small.toml'\nseeds = [2]\nevaluation_episodes = 2\n";
const KEEP: &str = "keep_policies = true\n";

/// A run folder's files but for the lock, which only a command that learns into it makes.
fn run_files(sandbox: &Sandbox, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let mut files = sandbox.files(folder);
    files.remove(".lock");
    files
}

/// Runs a sweep into `out`, checks that `evaluate` scores each kept run as its cell did, and lists them.
fn kept_runs(sandbox: &Sandbox, keys: &str) -> Vec<Row> {
    sandbox.write("sweep.toml", format!("{SWEEP}{KEEP}{keys}"));
    sandbox.run("sweep sweep.toml --out out");
    let rows = sandbox.rows("out/kept-policies.csv");
    for row in &rows {
        let run = format!("out/{}", row["folder"]);
        let episodes = format!("--seed {} --episodes {}", row["seed"], row["evaluation_episodes"]);
        let scored = sandbox.evaluate(&format!("{run} {run}/settings.toml {episodes}"));
        let cell: serde_json::Value = sandbox.read(&format!("{}.json", run.replace("runs", "cells"))).parse().unwrap();
        for (key, value) in cell["outcome"]["finished"]["evaluation"].as_object().unwrap() {
            assert_eq!(scored[key], *value, "{key} of {row:?}");
        }
    }
    rows
}

#[test]
fn a_kept_run_is_the_one_that_train_makes() {
    let sandbox = Sandbox::new();
    let variants = "variants = [{ label = 'own-weights', policy = 'mfq', set.train.weights = 'per-pair' }, \
                    { label = 'recurrent', policy = 'mfq', set.train.memory = 'gru' }]";
    let learners = ["mmfq", "mfq", "iql", "pql", "cooperative", "own-weights", "recurrent"];
    let policies = format!("policies = ['{}', 'random']\n", learners.join("', '"));
    let rows = kept_runs(&sandbox, &format!("{policies}set.train.episodes = 3\n{variants}"));
    assert!(rows.iter().map(|row| &row["policy"]).eq(learners));
    for row in rows {
        let kept = format!("out/{}", row["folder"]);
        let name = &row["policy"];
        let learner = match name.as_str() {
            "own-weights" => "mfq --set train.weights=per-pair",
            "recurrent" => "mfq --set train.memory=gru",
            name => name,
        };
        let train = format!("train small.toml --algorithm {learner} --seed 2");
        sandbox.run(&format!("{train} --set train.episodes=3 --out {name}"));
        assert!(run_files(&sandbox, &kept) == run_files(&sandbox, name), "{name}");
    }
}

#[test]
fn pretrained_runs_and_their_peers_repeat_and_go_on_as_they_began() {
    let sandbox = Sandbox::new();
    let keys = "policies = ['mfq', 'iql', 'mmfq']\npretrained = 'mfq'\npretrain.jammers.path = 'circle'\n";
    let rows = kept_runs(&sandbox, keys);
    assert_eq!(rows.iter().map(|row| row["pretraining"].is_empty()).collect::<Vec<_>>(), [false, true, true]);
    for row in &rows {
        let kept = format!("out/{}", row["folder"]);
        let name = &row["policy"];
        let command = match row["pretraining"].as_str() {
            "" => format!("train {kept}/settings.toml"),
            parent => format!("adapt out/{parent} {kept}/settings.toml"),
        };
        sandbox.run(&format!("{command} --out {name}-again"));
        assert!(run_files(&sandbox, &kept) == run_files(&sandbox, &format!("{name}-again")), "{name}");
        sandbox.run(&format!("{command} --set train.episodes=7 --out {name}-longer"));
        sandbox.run(&format!("{command} --set train.episodes=7 --out {kept} --resume"));
        assert!(sandbox.files(&kept) == sandbox.files(&format!("{name}-longer")), "{name}");
    }

    // A peer's keys alone start another run, but go on with the peer's own episodes.
    sandbox.run("train small.toml --algorithm iql --seed 2 --out ordinary");
    assert!(sandbox.learning_rewards("ordinary") != sandbox.learning_rewards("iql-again"));
    sandbox.refuses("train ordinary/settings.toml --out iql-again --resume", "learned on other episodes");
    sandbox.refuses("train iql-again/settings.toml --out ordinary --resume", "learned on other episodes");
    sandbox.run("train small.toml --set train.episodes=7 --out iql-again --resume");
    assert!(sandbox.files("iql-again") == sandbox.files("iql-longer"));

    let parent = format!("out/{}", rows[0]["pretraining"]);
    sandbox.refuses("train mfq-again/settings.toml --out wrong", "says that this run was adapted");
    sandbox.run(&format!("train {parent}/settings.toml --out parent"));
    assert!(sandbox.files(&parent)["weights.safetensors"] == sandbox.files("parent")["weights.safetensors"]);
    sandbox.refuses(&format!("train {parent}/settings.toml --out {parent} --resume"), "without its learner's state");
}

#[test]
fn kept_runs_are_cached_and_sharded_like_their_cells() {
    let sandbox = Sandbox::new();
    let sweep = format!("{SWEEP}policies = ['mfq', 'iql', 'random']\n");
    sandbox.write("sweep.toml", &sweep);
    sandbox.run("sweep sweep.toml --out out");
    let cells = sandbox.files("out/cells");
    assert!(!sandbox.path("out/runs").exists() && !sandbox.path("out/kept-policies.csv").exists());

    sandbox.write("sweep.toml", format!("{KEEP}{sweep}"));
    assert!(sandbox.run("sweep sweep.toml --out out").starts_with("Ran 2 cells and reused 1."));
    assert!(sandbox.run("sweep sweep.toml --out out").starts_with("Ran 0 cells and reused 3."));
    assert!(sandbox.files("out/cells") == cells);
    let listed = sandbox.rows("out/kept-policies.csv");
    let [first, second] = [0, 1].map(|at| format!("out/{}", listed[at]["folder"]));
    for index in [1, 0] {
        sandbox.run(&format!("sweep sweep.toml --out shards --shard {index}/2"));
    }
    sandbox.run("report shards");
    assert_eq!(sandbox.rows("shards/kept-policies.csv"), listed);
    assert!(sandbox.files(&first) == sandbox.files(&first.replace("out/", "shards/")));

    sandbox.run(&format!("adapt {first} small.toml --out adapted"));
    sandbox.run(&format!("replay {first} small.toml --out replay.html"));
    fs::remove_dir_all(sandbox.path(&first)).unwrap();
    sandbox.run(&format!("train {second}/settings.toml --set train.episodes=5 --out {second} --resume"));
    let statuses = || sandbox.rows("out/kept-policies.csv").iter().map(|row| row["status"].clone()).collect::<Vec<_>>();
    sandbox.run("report out");
    assert_eq!(statuses(), ["missing", "extended"]);
    assert!(sandbox.run("sweep sweep.toml --out out").starts_with("Ran 1 cell and reused 2."));
    assert_eq!(statuses(), ["as-scored", "extended"]);
    fs::remove_dir_all(sandbox.path("out/cells")).unwrap();
    sandbox.run("sweep sweep.toml --out out");
    assert_eq!(sandbox.learning_rewards(&second).len(), 5, "the user's further episodes stay");

    sandbox.write("sweep.toml", &sweep);
    assert!(sandbox.run("sweep sweep.toml --out out").starts_with("Ran 0 cells and reused 3."));
    assert!(sandbox.path(&first).exists() && !sandbox.path("out/kept-policies.csv").exists());
}

#[test]
fn a_run_that_cannot_be_written_costs_no_scores_and_one_that_diverged_is_not_tried_again() {
    let sandbox = Sandbox::new();
    let sweep = format!("{SWEEP}policies = 'mfq'\nvary.train.learning_rate = [0.001, 1000]\n");
    sandbox.write("sweep.toml", &sweep);
    sandbox.run("sweep sweep.toml --out out");
    let cells = sandbox.files("out/cells");
    sandbox.write("out/runs", "a file in the folder's way");
    sandbox.write("sweep.toml", format!("{KEEP}{sweep}"));
    sandbox.refuses("sweep sweep.toml --out out", "cannot create out/runs/");
    assert!(sandbox.files("out/cells") == cells);
    fs::remove_file(sandbox.path("out/runs")).unwrap();
    assert!(sandbox.run("sweep sweep.toml --out out").starts_with("Ran 1 cell and reused 1."));
    assert_eq!(sandbox.rows("out/kept-policies.csv").len(), 1);
}

#[test]
fn each_experiment_keeps_its_own_and_a_key_that_keeps_nothing_is_refused() {
    let sandbox = Sandbox::new();
    let experiments = "policies = 'mfq'\n[[experiments]]\nkeep_policies = false\n[[experiments]]\nname = 'kept'\n";
    let rows = kept_runs(&sandbox, experiments);
    assert!(rows.iter().map(|row| &row["experiment"]).eq(["kept"]));
    for keys in [
        "keep_policies = true\npolicies = 'random'",
        "keep_policies = true\npolicies = 'mfq'\n[[experiments]]\nkeep_policies = false",
        "policies = 'mfq'\n[[experiments]]\n[[experiments]]\npolicies = 'random'\nkeep_policies = true",
    ] {
        sandbox.write("idle.toml", format!("{SWEEP}{keys}"));
        sandbox.refuses("sweep idle.toml --out idle", "`keep_policies` has no effect");
    }
}
