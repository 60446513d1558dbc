//! The benchmark that ships with mmfq, and a method that is added to it.

use std::collections::{BTreeMap, BTreeSet};

use mmfq_study::Registry;
use serde_json::Value;

use crate::sandbox::{Row, Sandbox};

const FILE: &str = include_str!("../../crates/mmfq-study/benchmark/benchmark.toml");
const CELLS: &str = include_str!("../../crates/mmfq-study/benchmark/cells.json");
const VERSION: &str = "mmfq benchmark 1";

fn leaderboard(sandbox: &Sandbox) -> BTreeMap<String, Row> {
    sandbox.rows("results/benchmark/leaderboard.csv").into_iter().map(|row| (row["policy"].clone(), row)).collect()
}

#[test]
fn it_has_every_built_in_policy_without_running_a_cell_and_names_its_version_everywhere() {
    let sandbox = Sandbox::new();
    let said = sandbox.run("sweep benchmark");
    assert!(said.starts_with("Ran 0 cells and reused 0.\nTook 660 cells"), "run `cargo xtask benchmark`: {said}");
    let (rows, registry) = (leaderboard(&sandbox), Registry::default());
    for name in registry.learners().chain(registry.policies()) {
        assert_eq!(rows[name]["shipped_cells"], "30", "{name}");
        assert!(!rows[name]["score_low"].is_empty() && !rows[name]["seconds"].is_empty(), "{name}");
    }
    for (name, senses) in [
        ("random", ""),
        ("iql", ""),
        ("ucb", "reward"),
        ("mmfq", "neighbours"),
        ("target-sir", "power"),
        ("cooperative", "neighbours, power, beacons, effect"),
        ("planner", "state"),
    ] {
        assert_eq!(rows[name]["senses"], senses, "{name}");
    }
    // The tasks have 204 pairs between them.
    assert_eq!(rows["mmfq"]["samples"].parse(), Ok(20.0 * 2000.0 * 204.0 / 6.0));

    assert!(said.contains(VERSION) && said.contains("cooperative (shipped)"));
    for folder in ["", "/tables", "/figures", "/curves", "/marl-eval"] {
        for (name, bytes) in sandbox.files(&format!("results/benchmark{folder}")) {
            assert!(name.ends_with(".pdf") || String::from_utf8(bytes).unwrap().contains(VERSION), "{name}");
        }
    }

    // The manual shows what the command prints.
    let table = said.split("\n\n").nth(1).unwrap().replace(" (shipped)", "");
    let words = |text: &str| text.split(|c: char| c.is_whitespace() || "|`*".contains(c)).collect::<String>();
    let page = words(include_str!("../../docs/benchmark.md"));
    table.lines().for_each(|line| assert!(page.contains(&words(line)), "docs/benchmark.md lacks {line}"));
    let in_readme: Vec<_> = include_str!("../../README.md").lines().filter(|line| line.contains(" ± ")).collect();
    assert!(!in_readme.is_empty());
    for line in in_readme {
        let policy_and_score = words(line.rsplit_once(" | ").unwrap().0);
        assert!(table.lines().any(|row| words(row).starts_with(&policy_and_score)), "README.md has {line}");
    }

    assert!(sandbox.run("sweep Benchmark").starts_with("Ran 0 cells and reused 660.\nThe share"));
    // The last cell is the cheapest.
    let one_cell = "sweep benchmark --from-nothing --shard 659/660";
    assert_eq!(
        [sandbox.run(one_cell), sandbox.run(one_cell)],
        ["Ran 1 cell and reused 0.\n", "Ran 0 cells and reused 1.\n"]
    );
    sandbox.run("report results/benchmark");
    let shipped = leaderboard(&sandbox).into_values().map(|row| row["shipped_cells"].parse::<usize>().unwrap());
    assert_eq!(shipped.sum::<usize>(), 659);
}

#[test]
fn some_shipped_cells_come_out_the_same_when_they_run_again() {
    let policies = ["least-used", "ucb", "mmfq", "mappo", "cooperative"];
    let mut file: toml::Table = FILE.parse().unwrap();
    file.remove("leaderboard");
    file.extend([("policies".into(), policies.to_vec().into()), ("seeds".into(), vec![3].into())]);
    let mut keep = |list: &str, key: &str, names: &[&str]| {
        let is_named = |entry: &toml::Value| entry.get(key).is_some_and(|name| names.contains(&name.as_str().unwrap()));
        file[list].as_array_mut().unwrap().retain(is_named);
    };
    keep("variants", "label", &policies);
    keep("cases", "scenario", &["bursty", "quiet"]);
    let sandbox = Sandbox::new();
    sandbox.write("few.toml", file.to_string());
    assert!(sandbox.run("sweep few.toml").starts_with("Ran 10 cells"));

    let shipped: Value = CELLS.parse().unwrap();
    for (name, bytes) in sandbox.files("results/few/cells") {
        let again = serde_json::from_slice::<Value>(&bytes).unwrap()["outcome"]["finished"].take();
        let shipped = &shipped[name.trim_end_matches(".json")];
        if again["instruction_set"] == shipped["instruction_set"] {
            assert_eq!([&again["evaluation"], &again["learning"]], [&shipped["evaluation"], &shipped["learning"]]);
        }
        // Under other rounding, learning takes another path to about the same end.
        let [again, shipped] = [&again, shipped].map(|cell| cell["evaluation"]["reward"].as_f64().unwrap());
        assert!((again - shipped).abs() < 0.03, "{name}: {again} and {shipped}");
    }
}

#[test]
fn an_added_method_is_all_that_runs_and_gets_the_tuning_that_ours_got() {
    let sandbox = Sandbox::new();
    sandbox.write("shy.toml", "policy = 'least-used'\nin_case.quiet.options.power_level = 2\nsearch.options.give_way_chance = { low = 0.01, high = 1 }");
    let said = sandbox.run("sweep benchmark --add shy.toml");
    assert!(said.contains("shy (tuned) ") && said.contains("mfq (shipped)"), "{said}");
    let rows = leaderboard(&sandbox);
    assert_eq!((rows.len(), &*rows["shy"]["senses"]), (23, "neighbours"));
    assert!(rows["shy"]["from_leader_high"].parse::<f64>().unwrap() < 0.0);
    let by_task = sandbox.rows("results/benchmark/summary.csv");
    let on_quiet = |policy: &str| by_task.iter().find(|row| row["policy"] == policy && row["case"] == "quiet").unwrap();
    assert!(on_quiet("shy")["mean"].parse::<f64>().unwrap() > 0.1);
    assert_eq!([&on_quiet("shy")["shipped_cells"], &on_quiet("mfq")["shipped_cells"]], ["0", "5"]);
    let by_seed = sandbox.rows("results/benchmark/results.csv");
    assert!(by_seed.iter().all(|row| row["is_shipped"] == (row["policy"] != "shy").to_string()));
    let trials = sandbox.rows("results/benchmark/tuning.csv");
    assert_eq!(trials.len(), 8);
    let tuned_on: BTreeSet<_> = trials.iter().map(|row| [&*row["policy"], &row["tuned_on"]]).collect();
    assert_eq!(tuned_on, [["shy", "contested-40 and half-blind"]].into());
}

#[test]
fn an_added_method_gets_no_other_task_and_no_more_episodes() {
    let sandbox = Sandbox::new();
    for (text, message) in [
        ("policy = 'mfq'\nset.jammers.count = 0", "`set.jammers.count` is no setting of the policy's own"),
        ("policy = 'mfq'\nset.train.episodes = 99", "is no setting of the policy's own"),
        ("policy = 'mfq'\nsearch.train.episodes = [99]", "is no setting of the policy's own"),
        ("policy = 'mfq'\nin_case.quiet.listeners = []", "`in_case.quiet.listeners` is no setting"),
        ("policy = 'mfq'\nset.options.rate = 1", "`options.rate`"),
        ("policy = 'mfq'\nlabel = 'MFQ'", "which the sweep has already"),
        ("polcy = 'mfq'", "did you mean `policy`"),
        ("label = 'mine'", "is missing"),
    ] {
        sandbox.write("mine.toml", text);
        sandbox.refuses("sweep benchmark --add mine.toml", message);
    }
    sandbox.refuses("sweep benchmark --add mfqq", "mfq");
    sandbox.refuses("sweep benchmrk", "did you mean `benchmark`");
    sandbox.refuses("sweep benchmark-tuning --from-nothing", "has no effect");
    assert!(!sandbox.path("results").exists());
}

#[test]
fn a_tiny_version_of_it_and_of_its_tuning_runs_every_cell() {
    let sandbox = Sandbox::new();
    for name in ["benchmark", "benchmark-tuning"] {
        let said = sandbox.run(&format!("sweep {name} --quick --set episode.slots=20"));
        assert!(said.contains("Reduced run") && !said.contains("shipped") && !said.contains("came with"), "{said}");
        assert!(sandbox.read(&format!("results/{name}-quick/report.html")).contains(VERSION));
    }
}
