//! Bad input gets an error that names the cause, and nothing is lost.

use std::fs;

use crate::sandbox::Sandbox;

#[test]
fn bad_settings_are_refused_before_a_folder_is_made() {
    let sandbox = Sandbox::new();
    for (options, message) in [
        ("--set train.episode=3", "unknown key `train.episode`; did you mean `train.episodes`?"),
        ("--set trian.episodes=3", "did you mean `train.episodes`?"),
        ("--set train.discount=1", "`train.discount` is 1.0; set it between 0.0 and 0.9999"),
        ("--set meta.outer_rate=nan", "`meta.outer_rate` is NaN"),
        ("--set train.weights=each", "expected `shared` or `per-pair`"),
        ("--set swarm.pairs=2000000", "`swarm.pairs` is 2000000; set it between 1 and 1000000"),
        (
            "--set swarm.pairs=30000 --set train.weights=per-pair --set train.replay_slots=9000",
            "`train.replay_slots` makes the learner need",
        ),
        (
            "--set swarm.pairs=5000 --set train.weights=per-pair --set meta.tasks_per_round=64",
            "`meta.tasks_per_round` makes the learner need",
        ),
        (
            "--set train.weights=per-pair --set meta.family.pairs=[5,30000] --set train.replay_slots=9000",
            "`train.replay_slots` makes the learner need",
        ),
        ("--algorithm pql --set meta.method=reptile", "`meta.method` needs gradients"),
        ("--algorithm mfq --set meta.family.pairs=[5]", "`meta.family` is used only by the meta loop"),
        ("--algorithm dqn", "possible values: mmfq, mfq, iql, pql, cooperative"),
    ] {
        sandbox.refuses(&format!("train paper {options} --out run"), message);
        assert!(!sandbox.path("run").exists(), "{options}");
    }
    sandbox.refuses("evaluate firstfit paper", "did you mean `first-fit`?");
    sandbox.refuses("evaluate random paper --episodes 0", "`episodes` is 0");
    let listeners = format!("--set listeners=[{}]", "{},".repeat(64));
    let lone = "--set swarm.pairs=1 --set spectrum.channels=1 --set episode.slots=1000000";
    sandbox.refuses(&format!("replay random paper {lone} {listeners} --out page.html"), "set it to 30303 or less");
    sandbox.refuses("evaluate . paper", "holds no checkpoint.bin");
}

#[test]
fn nothing_is_overwritten_or_resumed_as_something_else() {
    let sandbox = Sandbox::new();
    sandbox.run("train small.toml --algorithm mfq --seed 2 --out run");
    let before = sandbox.files("run");
    for (command, message) in [
        ("train small.toml --out run", "run already holds a run; add --resume"),
        ("train small.toml --out run --resume --seed 3", "was started with seed 2"),
        ("train small.toml --out run --resume --algorithm iql", "`train.algorithm` = \"mfq\", not \"iql\""),
        ("train small.toml --out run --resume --set swarm.pairs=21", "`swarm.pairs` = 20, not 21"),
        ("train small.toml --out run --resume --set train.episodes=3", "already has 4 episodes"),
        ("adapt run small.toml --out run", "already holds a run"),
        ("adapt run small.toml --out run --resume", "resume it with `mmfq train`"),
    ] {
        sandbox.refuses(command, message);
    }
    assert!(sandbox.files("run") == before);
    sandbox.write("metrics.csv", "mine");
    sandbox.refuses("train small.toml --out . --resume", "holds a metrics.csv but no checkpoint");
    assert_eq!(sandbox.read("metrics.csv"), "mine");
}

#[test]
fn damaged_newer_and_mismatched_checkpoints_are_named() {
    let sandbox = Sandbox::new();
    sandbox.run("train small.toml --algorithm mfq --set train.weights=per-pair --out run");
    sandbox.refuses("evaluate run paper", "does not fit: it has `swarm.pairs` = 20, not 100");
    sandbox.refuses("evaluate run small.toml --set jammers.count=3", "`jammers.count` = 2, not 3");
    sandbox.refuses("adapt run small.toml --set train.hidden_units=64 --out next", "`train.hidden_units` = 32, not 64");
    let whole = fs::read(sandbox.path("run/checkpoint.bin")).unwrap();
    let changed = |at: usize| [&whole[..at], &[whole[at] ^ 64], &whole[at + 1..]].concat();
    for (bytes, message) in [
        (whole[..whole.len() / 2].to_vec(), "truncated"),
        (Vec::new(), "truncated"),
        (changed(whole.len() / 2), "corrupt"),
        (changed(8), "newer than the 2 that this mmfq reads; upgrade mmfq"),
        (b"hello, world".to_vec(), "not an mmfq checkpoint"),
    ] {
        sandbox.write("run/checkpoint.bin", &bytes);
        for command in
            ["evaluate run small.toml", "adapt run small.toml --out next", "train small.toml --out run --resume"]
        {
            sandbox.refuses(command, message);
        }
        assert!(sandbox.files("run")["checkpoint.bin"] == bytes);
    }
}

#[test]
fn training_that_diverges_stops_and_says_so() {
    let sandbox = Sandbox::new();
    sandbox.refuses("train small.toml --algorithm mfq --set train.learning_rate=1000 --out plain", "diverged");
    sandbox.refuses("train small.toml --set train.learning_rate=1000 --out scaled", "diverged");
    sandbox.refuses("train small.toml --set meta.outer_rate=1000 --out meta", "diverged");
}

#[test]
fn the_instruction_set_can_be_chosen_among_those_that_the_processor_has() {
    let sandbox = Sandbox::new();
    let under = |set: &str| {
        let mut command = sandbox.command("evaluate random paper --episodes 1 --set episode.slots=5 --json");
        command.env("MMFQ_INSTRUCTION_SET", set).output().unwrap()
    };
    for set in mmfq_env::InstructionSet::available() {
        let score: serde_json::Value = serde_json::from_slice(&under(&set.name().to_uppercase()).stdout).unwrap();
        assert_eq!(score["instruction_set"], set.name());
    }
    let refused = under("avx3");
    assert!(!refused.status.success());
    assert!(String::from_utf8_lossy(&refused.stderr).contains("MMFQ_INSTRUCTION_SET is `avx3`"));
}

#[test]
fn a_large_swarm_senses_power_only_if_it_is_level() {
    let sandbox = Sandbox::new();
    let train = "train paper --algorithm cooperative --set swarm.pairs=20001 --set spectrum.channels=200 \
                 --set area={width_m=7000,depth_m=3500} --set episode.slots=1 --set train.episodes=1";
    for change in ["propagation.shadowing_db=4", "swarm.groups=[{pairs=1,height_m=30}]"] {
        sandbox.refuses(&format!("{train} --set {change} --out refused"), "keep to 20000");
    }
    sandbox.run(&format!("{train} --out level"));
    assert_eq!(sandbox.learning_rewards("level").len(), 1);
}
