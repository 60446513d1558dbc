//! Tuning in sweep files.

use crate::sandbox::{Row, Sandbox};

const HEAD: &str = "scenarios = 'small.toml'\npolicies = ['mfq', 'target-sir', 'random']\nseeds = 2\n\
                    evaluation_episodes = 1\nvary.spectrum.channels = [8, 12]\n";
const SEARCH: &str = "[tuning]\ntrials = 4\n\
                      [tuning.search.mfq]\ntrain.learning_rate = { low = 1e-7, high = 1e-2, log = true }\n\
                      train.hidden_units = [16, 32]\n\
                      [tuning.search.Target_SIR]\noptions.move_chance = { low = 0, high = 1 }\n";

fn with_sweep(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("sweep.toml", text);
    sandbox
}

fn trials_of(sandbox: &Sandbox, policy: &str) -> Vec<Row> {
    sandbox.rows("out/tuning.csv").into_iter().filter(|row| row["policy"] == policy).collect()
}

/// A policy's rewards for each case and seed.
fn rewards(sandbox: &Sandbox, folder: &str, policy: &str) -> Vec<f64> {
    let rows = sandbox.rows(&format!("{folder}/results.csv"));
    let of_policy = rows.iter().filter(|row| row["policy"] == policy && row["measure"] == "reward");
    of_policy.map(|row| row["value"].parse().unwrap()).collect()
}

#[test]
fn the_best_trial_on_its_own_seeds_is_what_the_reported_seeds_run() {
    let sandbox = with_sweep(&format!("{HEAD}{SEARCH}"));
    // Two policies have four trials on two cases and two seeds, and then all three have two cases and two seeds.
    assert!(sandbox.run("sweep sweep.toml --out out").contains("Ran 44 cells"));
    assert!(sandbox.run("sweep sweep.toml --out out").contains("Ran 0 cells and reused 44"));
    for policy in ["mfq", "target-sir"] {
        let trials = trials_of(&sandbox, policy);
        let mean = |row: &Row| row["mean"].parse::<f64>().unwrap();
        let best: Vec<_> = trials.iter().filter(|row| row["is_best"] == "true").collect();
        assert!(trials.iter().all(|row| mean(row) <= mean(best[0])) && trials[trials.len() - 1]["trial"] == "4");

        let keys: String = best.iter().map(|row| format!("set.{} = {}\n", row["key"], row["value"])).collect();
        let by_hand = HEAD.replace("['mfq', 'target-sir', 'random']", &format!("'{policy}'")) + &keys;
        sandbox.write(&format!("{policy}.toml"), by_hand);
        sandbox.run(&format!("sweep {policy}.toml --out {policy}"));
        assert_eq!(rewards(&sandbox, policy, policy), rewards(&sandbox, "out", policy));
        sandbox.run(&format!("sweep {policy}.toml --out {policy} --seed 1000000"));
        assert!((rewards(&sandbox, policy, policy).iter().sum::<f64>() / 4.0 - mean(best[0])).abs() < 1e-12);
    }
    // A chance is no whole number, though both ends of its range are written as such.
    assert!(trials_of(&sandbox, "target-sir").iter().all(|row| row["value"].starts_with("0.")));
    let page = sandbox.read("out/report.md");
    assert!(page.contains("| mfq (tuned) |") && page.contains("| random |") && page.contains("seeds 1000000, 1000001"));

    // More trials keep the first ones, and the report keeps none of the tuning once the file has none.
    sandbox.write("sweep.toml", format!("{HEAD}{}", SEARCH.replace("trials = 4", "trials = 5")));
    assert!(sandbox.run("sweep sweep.toml --out out --before-winners").contains("Ran 8 cells and reused 36"));
    sandbox.write("sweep.toml", HEAD);
    sandbox.run("sweep sweep.toml --out out");
    assert!(
        !sandbox.path("out/tuning.csv").exists()
            && sandbox.files("out/tables").keys().all(|name| !name.contains("tuning"))
    );
}

#[test]
fn one_run_of_each_shard_completes_it_in_any_order_or_at_once() {
    let sandbox = with_sweep(&format!("{HEAD}{SEARCH}"));
    sandbox.run("sweep sweep.toml --out whole");
    for shard in [2, 0, 1] {
        sandbox.run(&format!("sweep sweep.toml --out in-turn --shard {shard}/3"));
    }
    let shards = [0, 1, 2].map(|shard| sandbox.start(&format!("sweep sweep.toml --out at-once --shard {shard}/3")));
    assert!(shards.into_iter().all(|shard| shard.wait_with_output().unwrap().status.success()));
    for folder in ["in-turn", "at-once"] {
        sandbox.run(&format!("report {folder}"));
        assert!(sandbox.files(folder) == sandbox.files("whole"), "{folder}");
        assert!(sandbox.files(&format!("{folder}/cells")) == sandbox.files("whole/cells"), "{folder}");
    }
}

#[test]
fn no_winner_is_reported_while_a_trial_is_missing() {
    let sandbox = with_sweep(&format!("{HEAD}{SEARCH}"));
    sandbox.run("sweep sweep.toml --out out --shard 0/2 --before-winners");
    assert!(sandbox.run("report out").contains("have not run yet"));
    assert!(rewards(&sandbox, "out", "mfq").is_empty() && !sandbox.read("out/report.md").contains("(best)"));
}

#[test]
fn a_best_value_at_the_edge_is_flagged_and_a_diverged_trial_cannot_win() {
    let head = "scenarios = 'small.toml'\npolicies = 'mfq'\nseeds = 1\nevaluation_episodes = 1\n";
    for (keys, winner, edge) in [
        ("tuning.search.mfq.train.learning_rate = [1e-7, 1e-6, 3e-3]", "0.003", Some("highest")),
        ("tuning.search.mfq.train.learning_rate = [1e-7, 3e-3, 1e6]", "0.003", None),
        // A rate can be no lower than 0.
        ("tuning = { best = 'lowest', search.mfq.train.learning_rate = [0, 3e-3] }", "0", None),
        ("tuning = { best = 'lowest', search.mfq.train.learning_rate = [1e-9, 3e-3] }", "0.000000001", Some("lowest")),
    ] {
        let sandbox = with_sweep(&format!("{head}set.train.episodes = 20\n{keys}"));
        let said = sandbox.run("sweep sweep.toml --out out");
        let trials = trials_of(&sandbox, "mfq");
        assert_eq!(trials.iter().find(|row| row["is_best"] == "true").unwrap()["value"], winner, "{keys}");
        assert_eq!(trials.iter().any(|row| row["status"] == "diverged"), keys.contains("1e6"));
        assert!(!sandbox.read("out/report.md").contains("cells diverged"));
        for text in [said, sandbox.read("out/report.html")] {
            assert_eq!(text.contains(&format!("the {} tried", edge.unwrap_or("highest"))), edge.is_some(), "{keys}");
        }
    }
}

#[test]
fn settings_that_act_alike_are_one_trial_and_a_search_without_a_score_is_not_called_tuned() {
    let sandbox = with_sweep(
        "scenarios = 'small.toml'\npolicies = ['mfq', 'iql']\nseeds = 1\nevaluation_episodes = 1\n\
         tuning.search.mfq.train = { memory = ['none', 'gru'], sequence_slots = [2, 4], discount = [0, 0.0] }\n\
         tuning.search.iql.train.learning_rate = [1e5, 1e6]",
    );
    sandbox.start("sweep sweep.toml --out out").wait_with_output().unwrap();
    let values = |policy: &str, key: &str| {
        let of_key = trials_of(&sandbox, policy).into_iter().filter(|row| row["key"] == key);
        let mut values: Vec<_> = of_key.map(|row| row["value"].clone()).collect();
        values.sort();
        values
    };
    assert_eq!(values("mfq", "train.memory"), ["\"gru\"", "\"gru\"", "\"none\""]);
    assert_eq!(values("iql", "train.learning_rate").len(), 2);
    let page = sandbox.read("out/report.md");
    assert!(page.contains("mfq (tuned)") && page.contains("iql (no trial scored)"), "{page}");
}

#[test]
fn trials_run_on_the_listed_cases_or_on_each_by_itself() {
    for (keys, tuned_on) in [
        ("cases = ['spectrum.channels = 12']", &["spectrum.channels = 12"][..]),
        ("each_case = true", &["spectrum.channels = 8", "spectrum.channels = 12"]),
    ] {
        let sandbox = with_sweep(&format!("{HEAD}{}", SEARCH.replace("trials = 4", &format!("trials = 4\n{keys}"))));
        // `--quick` keeps to two trials, of two policies on two seeds.
        let said = sandbox.run("sweep sweep.toml --out out --quick");
        assert!(said.contains(&format!("Ran {} cells", 12 + 8 * tuned_on.len())), "{said}");
        let trials = trials_of(&sandbox, "target-sir");
        assert!(trials.iter().filter(|row| row["is_best"] == "true").map(|row| &row["tuned_on"]).eq(tuned_on));
        assert_eq!(rewards(&sandbox, "out", "target-sir").len(), 4);
    }
}

#[test]
fn tuning_that_is_unfair_or_does_nothing_is_refused_by_name() {
    let rate = "tuning.search.mfq.train.learning_rate";
    for (keys, message) in [
        (format!("{rate} = [0.1, 0.2]\ntuning.seeds = [1, 7]"), "`tuning.seeds` has 1, which is also reported"),
        (format!("{rate} = [0.1, 0.2]\ntuning.cases = 'nine'"), "`tuning.cases` lists `nine`"),
        (format!("{rate} = [0.1, 0.2]\ntuning.measure = 'convergence-slots'"), "`tuning.measure`"),
        (format!("{rate} = [0.1, 0.2]\nset.train.learning_rate = 0.1"), "`set`: `train.learning_rate` has no effect"),
        (format!("{rate} = [0.1, 0.2]\ntuning.measure = 'risk'"), "`tuning.best` is missing"),
        (
            format!(
                "{rate} = [0.1, 0.2]\ntuning.cases = 'a, spectrum.channels = 8'\n\
                 cases = [{{ label = 'a', set.train.learning_rate = 0.3 }}, {{ label = 'b' }}]"
            ),
            "replaces it in every trial",
        ),
        (format!("{rate} = 0.1"), "give a list of values, or a range"),
        (format!("{rate} = []"), "give a list of values, or a range"),
        (format!("{rate} = {{ low = 0.1 }}"), "give a list of values, or a range"),
        (format!("{rate} = {{ low = 0.1, high = nan }}"), "needs numbers"),
        (format!("{rate} = {{ low = 0.2, high = 0.1 }}"), "`low` must be under `high`"),
        (format!("{rate} = {{ low = 0, high = 0.1, log = true }}"), "over 0 with `log`"),
        (format!("{rate} = {{ low = -1, high = 0.1 }}"), &format!("`{rate}`")),
        ("tuning.search.mfq.train.network = { low = 1, high = 2 }".into(), "is no number"),
        ("tuning.search.mfq.train.hidden_units = { low = 16, high = 64 }".into(), "give a list such as [32, 64, 128]"),
        ("tuning.search.mfq.train.learning_rat = [0.1]".into(), "did you mean `train.learning_rate`?"),
        ("tuning.search.mfq.train.clip = [0.1, 0.2]".into(), "`train.clip` has no effect"),
        ("tuning.search.mfq.train.episodes = [1, 9]".into(), "all policies get the same scenario and episodes"),
        ("tuning.search.mfq.swarm.pairs = [1, 9]".into(), "all policies get the same scenario and episodes"),
        ("tuning.search.mfq = [1, 9]".into(), "`tuning.search.mfq`"),
        ("tuning.search.mfqq.train.discount = [0, 0.5]".into(), "did you mean `mfq`?"),
        ("tuning.trials = 3".into(), "no policy is searched"),
        (format!("{rate} = [0.1]\ntuning.trials = 1001"), "`tuning.trials`"),
    ] {
        let sandbox = with_sweep(&format!("{HEAD}{keys}"));
        sandbox.refuses("sweep sweep.toml --out out", message);
        assert!(!sandbox.path("out").exists());
    }
    let twins = "scenarios = 'small.toml'\npolicies = ['a-b', 'a_b']\ntuning.search.a-b.train.discount = [0, 0.5]\n\
                 variants = [{ label = 'a-b', policy = 'mfq' }, { label = 'a_b', policy = 'iql' }]";
    with_sweep(twins).refuses("sweep sweep.toml --out out", "could also mean `a_b`");
    let sandbox = with_sweep(&format!("{HEAD}{SEARCH}"));
    sandbox.refuses("sweep sweep.toml --out out --set train.hidden_units=64", "replaces it in every trial");
}
