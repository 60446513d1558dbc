//! Held-out scores during training, and the best response's curve.

use crate::sandbox::Sandbox;

const EVERY_TWO: &str = "--set train.held_out_every_episodes=2 --set train.held_out_episodes=3";

#[test]
fn each_score_is_what_a_run_that_stopped_there_would_score_and_learning_is_untouched() {
    for algorithm in ["mfq", "mmfq", "pql", "mappo"] {
        let sandbox = Sandbox::new();
        let train = format!("train small.toml --algorithm {algorithm} --seed 5");
        sandbox.run(&format!("{train} {EVERY_TWO} --out scored"));
        let rows = sandbox.rows("scored/held-out.csv");
        assert!(rows.iter().map(|row| &row["slots"]).eq(["0", "260", "520"]), "{rows:?}");
        for (episodes, row) in [(2, &rows[1]), (4, &rows[2])] {
            sandbox.run(&format!("{train} --set train.episodes={episodes} --out run{episodes}"));
            let want = sandbox.reward(&format!("run{episodes} small.toml --seed 5 --episodes 3"));
            assert!((row["reward"].parse::<f64>().unwrap() - want).abs() < 1e-6, "{algorithm} after {episodes}");
        }
        let [scored, plain] = ["scored", "run4"].map(|run| sandbox.files(run));
        assert!(scored["weights.safetensors"] == plain["weights.safetensors"] && !plain.contains_key("held-out.csv"));
        assert!(sandbox.read("scored/curve.svg").contains("held-out reward"));
    }
}

#[test]
fn the_last_episode_is_always_scored_and_a_longer_run_drops_that_score() {
    for algorithm in ["mfq", "mmfq"] {
        let sandbox = Sandbox::new();
        let train = format!("train small.toml --algorithm {algorithm} --set train.held_out_every_episodes=4");
        sandbox.run(&format!("{train} --set train.episodes=2 --out extended"));
        assert!(sandbox.rows("extended/held-out.csv").iter().map(|row| &row["slots"]).eq(["0", "260"]));
        sandbox.run(&format!("{train} --set train.episodes=5 --out extended --resume"));
        sandbox.run(&format!("{train} --set train.episodes=5 --out planned"));
        assert!(sandbox.rows("planned/held-out.csv").iter().map(|row| &row["slots"]).eq(["0", "520", "650"]));
        assert!(sandbox.files("extended") == sandbox.files("planned"), "{algorithm}");
    }
}

#[test]
fn listed_slots_are_scored_within_episodes_and_timed_against_a_gap() {
    let sandbox = Sandbox::new();
    let train = "train small.toml --algorithm mfq --set train.episodes=2";
    sandbox.run(&format!("{train} --set train.held_out_slots=[130,3,40,9999,40] --out scored"));
    sandbox.run(&format!("{train} --out plain"));
    assert!(sandbox.rows("scored/held-out.csv").iter().map(|row| &row["slots"]).eq(["0", "3", "40", "130", "260"]));
    assert!(sandbox.files("scored")["weights.safetensors"] == sandbox.files("plain")["weights.safetensors"]);

    let head = "scenarios = 'small.toml'\npolicies = ['mfq', 'random', 'least-used']\nseeds = 2\n\
                evaluation_episodes = 4\nmeasures = ['held-out-slots', 'reward']\n";
    let slots = "set.train = { episodes = 10, held_out_slots = [50, 200, 500] }\n";
    let gap = |share: f64| format!("gap = {{ from = 'random', to = 'least-used', share = {share} }}\n");
    for (share, want) in [(10.0, "not reached"), (0.3, "±")] {
        sandbox.write("sweep.toml", format!("{head}{slots}{}", gap(share)));
        sandbox.run("sweep sweep.toml --out out");
        let table = sandbox.read("out/tables/results.md");
        assert!(
            table.lines().find(|line| line.starts_with("| mfq")).unwrap().split('|').nth(2).unwrap().contains(want),
            "{table}"
        );
    }
    sandbox.write("sweep.toml", format!("{head}{slots}gap = {{ from = 'least-used', to = 'random', share = 0.5 }}"));
    sandbox.run("sweep sweep.toml --out out");
    assert!(sandbox.read("out/tables/results.md").contains("| mfq | – (no gap on 2 of 2) |"));
    assert!(sandbox.read("out/tables/results.held-out-1.md").contains("| Policy | 0 | 50 | 200 | 500 |"));
    for (keys, message) in [
        (gap(0.5), "set `train.held_out_slots`"),
        (slots.into(), "set `gap` or `threshold`"),
        (format!("{slots}threshold = 0.5\n{}", gap(0.5)), "both set the threshold"),
        (format!("{slots}{}", gap(0.5).replace("random", "randm")), "did you mean `random`?"),
        (format!("{slots}{}", gap(0.5).replace("random", "least-used")), "is the same as `gap.from`"),
        (format!("{}{}", slots.replace(" }", ", held_out_episodes = 2 }"), gap(0.5)), "on the same flights"),
        (format!("{slots}gap.share = 0.5"), "from"),
    ] {
        sandbox.write("sweep.toml", format!("{head}{keys}"));
        sandbox.refuses("sweep sweep.toml --out other", message);
    }
}

#[test]
fn a_file_of_the_users_own_is_never_taken_for_the_scores() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("run")).unwrap();
    sandbox.write("run/held-out.csv", "mine");
    sandbox.refuses(&format!("train small.toml {EVERY_TWO} --out run"), "holds a held-out.csv");
    sandbox.write("sweep.toml", "scenarios = 'small.toml'\npolicies = 'mfq'\nseeds = 1\nevaluation_episodes = 1\n");
    sandbox.run("sweep sweep.toml --out run");
    sandbox.refuses(&format!("sweep sweep.toml {EVERY_TWO} --out run"), "holds a held-out.csv");
    assert_eq!(sandbox.read("run/held-out.csv"), "mine");
}

#[test]
fn a_sweep_draws_and_lists_both_curves() {
    let sandbox = Sandbox::new();
    let keys = "scenarios = 'small.toml'\npolicies = ['mfq', 'iql', 'random']\npretrained = 'iql'\nseeds = 2\n\
                evaluation_episodes = 3\nbest_response_episodes = 4\nmeasures = ['reward', 'best-response-gain']\n";
    sandbox.write("sweep.toml", keys);
    sandbox.run(&format!("sweep sweep.toml {EVERY_TWO} --set train.episodes=4 --out out"));
    let column = |file: &str, policy: &str, name: &str| -> Vec<f64> {
        let rows = sandbox.rows(&format!("out/{file}.csv"));
        rows.iter().filter(|row| row["policy"] == policy).map(|row| row[name].parse().unwrap()).collect()
    };
    for policy in ["mfq", "iql"] {
        assert_eq!(column("held-out", policy, "slots"), [0.0, 260.0, 520.0]);
        let [reward, gain] = column("summary", policy, "mean")[..] else { panic!("two measures") };
        assert!((column("held-out", policy, "reward")[2] - reward).abs() < 1e-12, "{policy}");
        assert!((column("best-response", policy, "gain")[3] - gain).abs() < 1e-12, "{policy}");
    }
    assert!(column("held-out", "random", "slots").is_empty());
    assert_eq!(column("best-response", "random", "slots"), [0.0, 130.0, 260.0, 520.0]);
    let figures =
        || sandbox.files("out/figures").into_keys().filter_map(|name| Some(name.strip_suffix(".svg")?.to_owned()));
    assert!(figures().filter(|name| name.ends_with("-1")).eq([
        "results.best-response-1",
        "results.curves-1",
        "results.held-out-1"
    ]));
    assert!(!sandbox.path("out/tables/results.held-out-1.md").exists(), "no slots are listed");

    sandbox.write("sweep.toml", "scenarios = 'small.toml'\npolicies = 'random'\nseeds = 1\n");
    sandbox.run("sweep sweep.toml --out out");
    assert!(figures().eq(["results.reward"]) && !sandbox.path("out/held-out.csv").exists());
}
