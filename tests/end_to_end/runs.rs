//! Run folders: the same bytes, resuming, signals, locks and a full disk.

use std::fs;
use std::process::Command;

use crate::sandbox::{MMFQ, Sandbox, wait_until};

const LEARNERS: [&str; 15] = [
    "--algorithm mmfq",
    "--algorithm mmfq --set train.weights=per-pair --set meta.tasks_per_round=3 --set meta.method=reptile",
    "--algorithm mfq",
    "--algorithm mfq --set train.weights=per-pair --set train.batch_size=64 --set train.network=flat",
    "--algorithm iql",
    "--algorithm pql",
    "--algorithm cooperative --set swarm.power_levels_db=[0,-20] --set sensing.false_alarm_probability=0.1",
    "--algorithm drqn",
    "--algorithm vdn --set train.features=sensing",
    "--algorithm qmix",
    "--algorithm ippo --set train.network=flat",
    "--algorithm mappo --set train.held_out_every_episodes=2",
    "--algorithm mfac --set train.features=sensing --set swarm.power_levels_db=[0,-20]",
    "--algorithm ippo --set meta.method=first-order-maml",
    "--algorithm mmfq --set meta.tasks_per_round=3 --set train.held_out_every_episodes=1",
];

#[test]
fn a_run_cut_anywhere_and_moved_ends_with_the_same_bytes_on_any_threads() {
    for learner in LEARNERS {
        let sandbox = Sandbox::new();
        for (command, name) in [
            (format!("train small.toml {learner}"), "trained"),
            ("adapt trained trained/settings.toml".into(), "adapted"),
        ] {
            sandbox.run(&format!("{command} --seed 3 --out {name} --threads 1"));
            for cut in 1..=4 {
                sandbox.run(&format!("{command} --seed 3 --out first --threads 4 --set train.episodes={cut}"));
                fs::rename(sandbox.path("first"), sandbox.path("moved")).unwrap();
                sandbox.run(&format!("{command} --out moved --threads 3 --resume"));
                assert!(
                    sandbox.files("moved") == sandbox.files(name) && !sandbox.path("first").exists(),
                    "{command} cut at {cut}"
                );
                fs::remove_dir_all(sandbox.path("moved")).unwrap();
            }
        }
    }
}

#[test]
fn a_large_swarm_trains_alike_on_one_and_four_threads() {
    let sandbox = Sandbox::new();
    let large =
        "open-air --set swarm.pairs=5000 --set area.width_m=3500 --set area.depth_m=1750 --set episode.slots=20";
    for threads in [1, 4] {
        sandbox.run(&format!("train {large} --set train.episodes=2 --out run{threads} --threads {threads}"));
    }
    assert!(sandbox.files("run1") == sandbox.files("run4"));
    assert_eq!(
        sandbox.evaluate(&format!("run1 {large} --episodes 3 --threads 1")),
        sandbox.evaluate(&format!("run4 {large} --episodes 3 --threads 4"))
    );
}

#[test]
fn a_run_folder_holds_all_that_repeats_it() {
    let sandbox = Sandbox::new();
    sandbox.run("train small.toml --algorithm mfq --seed 5 --out run");
    let names =
        [".lock", "checkpoint.bin", "curve.svg", "metrics.csv", "run.json", "settings.toml", "weights.safetensors"];
    assert!(sandbox.files("run").keys().eq(names));
    let about: serde_json::Value = serde_json::from_str(&sandbox.read("run/run.json")).unwrap();
    assert!(about["seed"] == 5 && about["episodes_done"] == 4 && about["instruction_sets"][0].is_string());
    assert_eq!(sandbox.read("run/metrics.csv").lines().count(), 5);
    sandbox.run("train run/settings.toml --seed 5 --out again");
    sandbox.run("train run/settings.toml --seed 6 --out other");
    assert!(
        sandbox.files("again") == sandbox.files("run")
            && sandbox.read("other/metrics.csv") != sandbox.read("run/metrics.csv")
    );
    sandbox.write("keys.toml", sandbox.run("scenario run/settings.toml"));
    sandbox.run("train keys.toml --seed 5 --out from-keys");
    assert!(sandbox.files("from-keys") == sandbox.files("run") && !sandbox.read("keys.toml").contains("[run]"));
}

#[test]
fn the_smallest_world_runs_with_every_learner() {
    let smallest = "paper --set swarm.pairs=1 --set spectrum.channels=1 --set episode.slots=1 \
                    --set jammers.count=0 --set listeners=[]";
    // A memory needs sequences of two slots.
    for learner in LEARNERS.into_iter().filter(|learner| !learner.contains("drqn")) {
        let sandbox = Sandbox::new();
        sandbox.run(&format!("train {smallest} {learner} --set train.episodes=40 --out run"));
        let result = sandbox.evaluate("run run/settings.toml --episodes 1");
        assert!(
            result["risk"] == 0.0 && result["listener_sinr_db"].is_null() && result["interval"].is_null(),
            "{result}"
        );
        assert!(!sandbox.read("run/metrics.csv").contains("NaN") && !sandbox.read("run/curve.svg").contains("NaN"));
    }
}

#[cfg(unix)]
#[test]
fn signals_and_kills_lose_no_checkpoint_and_leave_no_lock() {
    let sandbox = Sandbox::new();
    let train = "train small.toml --algorithm mfq";
    let done = || fs::read_to_string(sandbox.path("run/metrics.csv")).map_or(0, |csv| csv.lines().count() - 1);
    for (signal, code) in [("INT", Some(130)), ("TERM", Some(143)), ("KILL", None)] {
        let before = done();
        let child = sandbox.start(&format!("{train} --set train.episodes=1000000 --out run --resume"));
        wait_until(|| done() > before);
        sandbox.refuses(&format!("{train} --out run --resume"), "is in use by another process");
        assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap().success());
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), code);
        assert!(code.is_none() || String::from_utf8_lossy(&output.stderr).contains("add --resume"));
    }
    // The checkpoint may be one save ahead of the metrics.
    let train = format!("{train} --set train.episodes={}", done() * 3 / 2);
    sandbox.run(&format!("{train} --out run --resume"));
    sandbox.run(&format!("{train} --out unbroken"));
    assert!(sandbox.files("run") == sandbox.files("unbroken"));
}

#[test]
fn every_baseline_goes_on_after_a_kill_as_if_unbroken() {
    let sandbox = Sandbox::new();
    for algorithm in ["drqn", "vdn", "qmix", "ippo", "mappo", "mfac"] {
        let train = format!("train small.toml --algorithm {algorithm}");
        let metrics = sandbox.path(&format!("{algorithm}/metrics.csv"));
        let done = || fs::read_to_string(&metrics).map_or(0, |csv| csv.lines().count() - 1);
        let mut child = sandbox.start(&format!("{train} --set train.episodes=1000000 --out {algorithm} --threads 3"));
        wait_until(|| done() > 0);
        child.kill().and_then(|()| child.wait()).unwrap();
        // The checkpoint may be one save ahead of the metrics.
        let train = format!("{train} --set train.episodes={}", 2 * done() + 2);
        sandbox.run(&format!("{train} --out {algorithm} --resume --threads 2"));
        sandbox.run(&format!("{train} --out {algorithm}-unbroken --threads 1"));
        assert!(sandbox.files(algorithm) == sandbox.files(&format!("{algorithm}-unbroken")), "{algorithm}");
    }
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_halfway_leaves_the_run_as_it_was() {
    let sandbox = Sandbox::new();
    sandbox.run("train small.toml --algorithm mfq --out run");
    let before = sandbox.files("run");
    // A limit on the size of files fails a write just as a full disk does.
    let script = "trap '' XFSZ; ulimit -f 20; exec \"$0\" train small.toml --set train.episodes=8 --out run --resume";
    let output = Command::new("sh").args(["-c", script, MMFQ]).current_dir(sandbox.path("")).output().unwrap();
    assert!(
        output.status.code() == Some(1)
            && String::from_utf8_lossy(&output.stderr).contains("cannot write run/checkpoint.bin")
    );
    assert!(sandbox.files("run") == before);
}

#[test]
fn a_runs_settings_repeat_it_or_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("log.csv", "t,x,y,z\n0,10,10,50\n20,100,50,60\n");
    sandbox.run("train small.toml --algorithm mfq --seed 18446744073709551615 --set jammers.traces=log.csv --out run");
    sandbox.run("train run/settings.toml --out again");
    assert!(sandbox.files("again") == sandbox.files("run"));

    sandbox.run("adapt run run/settings.toml --seed 4 --out adapted");
    sandbox.write("copy.toml", sandbox.read("adapted/settings.toml"));
    sandbox.refuses("train copy.toml --out wrong", "`run.adapted_from` says that this run was adapted");
    sandbox.refuses("adapt adapted copy.toml --out wrong", "names other weights");
    sandbox.run("adapt run copy.toml --out adapted-again");
    assert!(sandbox.files("adapted-again") == sandbox.files("adapted"));

    sandbox.write("later.toml", sandbox.read("run/settings.toml").replace("model_version = ", "model_version = 1"));
    sandbox.refuses("train later.toml --out wrong", "`run.model_version` is that of other code");
    sandbox.run("train run/settings.toml --set traces.offset_x_m=5 --out moved-on-purpose");
    sandbox.write("log.csv", "t,x,y,z\n0,10,10,50\n20,100,55,60\n");
    sandbox.refuses("train run/settings.toml --out wrong", "but the flights have changed since");
    sandbox.refuses("train small.toml --set jammers.traces=log.csv --out run --resume", "`traces.checksum`");
    assert!(!sandbox.path("wrong").exists());
}
