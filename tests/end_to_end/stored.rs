//! What earlier releases stored still opens. The files in `tests/stored` are never made again, and the figures here are
//! those that the release which wrote them gave.

use crate::sandbox::Sandbox;

const TINY: &str =
    "paper --set swarm.pairs=3 --set spectrum.channels=4 --set episode.slots=16 --set train.hidden_units=16";
const TRAINED: &str = "--set train.replay_slots=20 --set train.hidden_units=16";
const CIRCLES: &str = "small.toml --set jammers.path=circle";

/// `metrics.csv` has six decimals.
#[track_caller]
fn assert_close(got: f64, want: f64, what: &str) {
    assert!((got - want).abs() < 2e-6, "{what}: got {got}, want {want}");
}

#[test]
fn runs_of_format_1_score_and_adapt_as_they_did() {
    let sandbox = Sandbox::with_stored("format-1");
    for (run, frozen, adapting) in [
        ("cooperative", 0.495303, 0.588769),
        ("per-pair", 0.449438, 0.544397),
        ("flat", 0.310980, 0.352601),
        ("independent", 0.277509, 0.345307),
        ("table", 0.292083, 0.412864),
        ("meta", 0.474891, 0.534553),
        ("adapted", 0.449996, 0.527436),
        ("logged", 0.166435, 0.244047),
    ] {
        let (scenario, next) = if run == "logged" { ("logged.toml", "logged.toml") } else { ("small.toml", CIRCLES) };
        assert_close(sandbox.reward(&format!("{run} {scenario} --episodes 4")), frozen, run);
        sandbox.run(&format!("adapt {run} {next} --set train.episodes=1 --out next-{run}"));
        assert_close(sandbox.learning_rewards(&format!("next-{run}"))[0], adapting, run);
    }
}

#[test]
fn runs_of_format_1_go_on_as_they_would_have() {
    let sandbox = Sandbox::with_stored("format-1");
    for (run, command, episodes, last_reward) in [
        ("cooperative", format!("train small.toml {TRAINED}"), 14, 0.469760),
        ("per-pair", format!("train small.toml {TRAINED} --set train.weights=per-pair"), 14, 0.438974),
        ("flat", format!("train small.toml {TRAINED} --set train.network=flat"), 14, 0.277646),
        ("independent", format!("train small.toml {TRAINED}"), 14, 0.281779),
        ("table", "train small.toml".into(), 14, 0.348244),
        ("adapted", format!("adapt meta {CIRCLES}"), 5, 0.348474),
        ("logged", format!("train logged.toml {TRAINED}"), 14, 0.203107),
    ] {
        sandbox.run(&format!("{command} --set train.episodes={episodes} --out {run} --resume"));
        assert_close(sandbox.learning_rewards(run)[episodes - 1], last_reward, run);
    }
}

#[test]
fn an_older_cooperative_goes_on_from_its_own_file_but_is_not_repeated_with_other_features() {
    let sandbox = Sandbox::with_stored("format-1");
    sandbox.run(&format!("train small.toml {TRAINED} --set train.episodes=13 --out cooperative --resume"));
    sandbox.run("train cooperative/settings.toml --set train.episodes=14 --out cooperative --resume");
    assert_close(sandbox.learning_rewards("cooperative")[13], 0.469760, "cooperative");
    sandbox.write("old.toml", sandbox.read("cooperative/settings.toml").replace("\nfeatures =", "\n# features ="));
    sandbox.refuses("train old.toml --out again", "`run.method_version` is that of other code");
}

#[test]
fn a_meta_run_of_method_1_goes_on_under_the_new_method_and_records_that() {
    let sandbox = Sandbox::with_stored("format-1");
    sandbox.refuses("train meta/settings.toml --out again", "`run.method_version` is that of other code");
    sandbox.refuses("train adapted/settings.toml --out again", "says that this run was adapted");
    assert!(sandbox.run("scenario adapted/settings.toml").contains("\npath = \"circle\"\n"));
    sandbox.run("train meta/settings.toml --set train.episodes=14 --out meta --resume");
    // Its inner loop is no longer that of the release which gave this figure.
    assert!((sandbox.learning_rewards("meta")[13] - 0.447119).abs() < 0.03);
    let about: serde_json::Value = sandbox.read("meta/run.json").parse().unwrap();
    assert_eq!(about["method_versions"], serde_json::json!([1, mmfq_study::METHOD_VERSION]));
}

#[test]
fn the_shortest_runs_of_format_1_score_and_go_on() {
    let sandbox = Sandbox::with_stored("format-1");
    for (run, frozen) in [("mmfq", 0.362119), ("mfq", 0.373962), ("pql", 0.383528)] {
        let final_settings = "--set train.temperature_end=0.01 --set train.reconsider_end=0.5";
        assert_close(sandbox.reward(&format!("{run} {TINY} {final_settings}")), frozen, run);
        sandbox.run(&format!("train {TINY} --set train.episodes=4 --out {run} --resume"));
        assert_eq!(sandbox.learning_rewards(run).len(), 4);
    }
}

#[test]
fn a_sweep_of_format_1_gives_its_report() {
    let sandbox = Sandbox::with_stored("format-1");
    assert!(sandbox.run("report sweep").contains("holds  mfq earns something."));
    assert!(sandbox.read("sweep/tables/results.md").contains("| mfq | 0.385 ± 0.155 |"));
    assert!(sandbox.read("sweep/tables/results.md").contains("Run under model 1 and method 1"));
}

#[test]
fn runs_of_format_2_score_and_go_on_as_they_did() {
    let sandbox = Sandbox::with_stored("format-2");
    for (run, command, frozen, last_reward) in [
        ("meta", "train meta/settings.toml".to_owned(), 0.319156, 0.393809),
        ("adapted", format!("adapt recurrent {CIRCLES}"), 0.422914, 0.545830),
        ("recurrent", "train recurrent/settings.toml".to_owned(), 0.367237, 0.423102),
    ] {
        assert_close(sandbox.reward(&format!("{run} small.toml --episodes 4")), frozen, run);
        sandbox.run(&format!("{command} --set train.episodes=6 --out {run} --resume"));
        // The inner loop has changed since.
        let tolerance = if run == "meta" { 0.03 } else { 2e-6 };
        assert!((sandbox.learning_rewards(run)[5] - last_reward).abs() < tolerance, "{run}");
    }
    sandbox.refuses("train meta/settings.toml --out again", "`run.method_version` is that of other code");
}

#[test]
fn a_sweep_of_format_2_gives_its_report() {
    let sandbox = Sandbox::with_stored("format-2");
    sandbox.run("report sweep");
    assert!(sandbox.read("sweep/tables/results.md").contains("| pql | † 0.300 ± 0.159 |"));
    let said = sandbox.run("report leaderboard");
    assert!(said.contains("mfq                0.098 ± 0.315") && said.contains("The report of stored 1"), "{said}");
}

#[test]
fn a_cell_keeps_its_name_while_the_later_parts_are_off() {
    let sandbox = Sandbox::with_stored("format-2");
    sandbox.write(
        "sweep.toml",
        "scenarios = 'small.toml'\npolicies = ['random', 'mmfq']\nseeds = 1\nset.train.episodes = 2",
    );
    sandbox.run("sweep sweep.toml --out new");
    assert_eq!(
        sandbox.files("new/cells").into_keys().collect::<Vec<_>>(),
        ["3d19562a5e5f73345cff5740.json", "3fcee7ff7d6e841adab654f8.json"]
    );
}

#[test]
fn a_run_of_model_1_with_3gpp_links_opens_and_adapts_but_does_not_go_on_under_model_2() {
    let sandbox = Sandbox::with_stored("model-1");
    assert_close(sandbox.reward("3gpp 3gpp.toml --set propagation.ground=power-law"), 0.322728, "3gpp");
    assert_eq!(sandbox.evaluate("3gpp 3gpp.toml")["model_version"], 2);
    sandbox.run("adapt 3gpp 3gpp.toml --out next");
    let resume = "train 3gpp.toml --set train.replay_slots=10 --set train.hidden_units=16 --out 3gpp --resume";
    sandbox.refuses(resume, "learned under model version 1, not 2; adapt it");
    sandbox.refuses("train 3gpp/settings.toml --out again", "assumes a mast of 10 m; set it to that, or leave it out");
}
