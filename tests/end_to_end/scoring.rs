//! What is scored is what was learned: no diverged run, no unmarked part of one, and fair company in the summary.

use crate::sandbox::{Sandbox, wait_until};

const SWEEP: &str = "scenarios = 'small.toml'\npolicies = 'run'\nseeds = 2\nevaluation_episodes = 1\n";

fn assert_refused_everywhere(sandbox: &Sandbox, message: &str) {
    sandbox.write("sweep.toml", SWEEP);
    for command in [
        "evaluate run small.toml",
        "adapt run small.toml --out next",
        "replay run small.toml --out page.html",
        "sweep sweep.toml --out out",
    ] {
        sandbox.refuses(command, message);
    }
}

#[test]
fn a_run_that_diverged_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.refuses("train small.toml --algorithm mfq --set train.learning_rate=1000 --out run", "diverged");
    assert_refused_everywhere(&sandbox, "holds no usable weights: training diverged");
    assert!(sandbox.read("run/run.json").contains("\"divergence\": \"training diverged"));
}

#[test]
fn a_run_that_diverged_after_a_checkpoint_is_refused_until_it_is_ended_there() {
    let sandbox = Sandbox::new();
    // The first update comes in the second episode.
    let train = "train small.toml --algorithm mfq --set train.learning_rate=1e6 --set train.update_every_slots=140";
    sandbox.run(&format!("{train} --set train.episodes=1 --out run"));
    let reward = sandbox.reward("run small.toml");
    sandbox.refuses(&format!("{train} --out run --resume"), "diverged");
    assert_refused_everywhere(&sandbox, "with --resume and `train.episodes` = 1");
    sandbox.run(&format!("{train} --set train.episodes=1 --out run --resume"));
    assert_eq!(sandbox.reward("run small.toml"), reward);
}

#[test]
fn a_run_that_was_stopped_is_refused_before_an_episode_and_marked_after_one() {
    let sandbox = Sandbox::new();
    let stop_once = |line: &str, is_due: &dyn Fn() -> bool| {
        let mut child = sandbox.start(line);
        wait_until(|| sandbox.path("run/run.json").exists() && is_due());
        child.kill().and_then(|()| child.wait()).unwrap();
    };
    stop_once("train paper --set episode.slots=10000000 --out run", &|| true);
    assert_refused_everywhere(&sandbox, "before it finished an episode");

    std::fs::remove_dir_all(sandbox.path("run")).unwrap();
    sandbox.run("train small.toml --out run");
    assert!(sandbox.evaluate("run small.toml")["unfinished"].is_null());
    let is_extended = || sandbox.read("run/run.json").contains("\"episodes_planned\": 1000000");
    stop_once("train small.toml --set train.episodes=1000000 --out run --resume", &is_extended);
    assert_eq!(sandbox.evaluate("run small.toml")["unfinished"]["episodes_planned"], 1_000_000);
    sandbox.run("replay run small.toml --out page.html");
    sandbox.run("sweep sweep.toml --out out");
    let pages = ["page.html", "out/tables/results.tex", "out/results.csv"].map(|file| sandbox.read(file));
    for text in pages.into_iter().chain([sandbox.run("evaluate run small.toml")]) {
        assert!(text.contains("unfinished: ") && text.contains("1000000"));
    }
}

#[test]
fn a_short_run_is_frozen_where_it_stands() {
    let sandbox = Sandbox::new();
    let short = "paper --set episode.slots=200";
    sandbox.run(&format!("train {short} --algorithm cooperative --set train.episodes=5 --out run"));
    // A fifth of the way from (0.1, 0.2) to (0.015, 1), the temperature falling geometrically.
    let frozen = sandbox.evaluate(&format!("run {short}"));
    let [temperature, reconsider, reward] =
        ["temperature", "reconsider", "reward"].map(|key| frozen[key].as_f64().unwrap());
    assert!((temperature - 0.1 * 0.15f64.powf(0.2)).abs() < 1e-6 && reconsider == 0.36);
    assert!(reward > 0.74 && frozen == sandbox.evaluate("run run/settings.toml"), "{reward}");
    let at_the_end =
        sandbox.reward(&format!("run {short} --set train.temperature_end=0.015 --set train.reconsider_end=1"));
    assert!(at_the_end < reward - 0.03, "{at_the_end} against {reward}");
    let greedy = sandbox.evaluate(&format!("run {short} --set train.temperature_end=0"));
    assert!(greedy["temperature"] == 0.0 && greedy["reconsider"] == 0.36 && greedy["reward"].as_f64() > Some(0.6));

    sandbox.run(&format!("adapt run {short} --set train.episodes=1 --out adapted"));
    let temperature = sandbox.evaluate(&format!("adapted {short}"))["temperature"].as_f64().unwrap();
    assert!((temperature - 0.03 * 0.5f64.powf(0.2)).abs() < 1e-6);
}

#[test]
fn the_summary_tries_every_rule_at_every_power_level() {
    let sandbox = Sandbox::new();
    let keys = "episode.slots = 300\nswarm.power_levels_db = [0, -20, -40, -60]\n\
                risk = { model = 'energy-detector', covertness_weight = 1.5 }";
    sandbox.write("quiet.toml", keys);
    let summary = sandbox.run("train quiet.toml --algorithm mfq --set train.episodes=1 --out run");
    let mut best = (f64::MIN, String::new());
    for rule in ["random", "stay-on-success", "least-used", "first-fit", "constant"] {
        for (level, db) in [0, -20, -40, -60].into_iter().enumerate() {
            let reward = sandbox.reward(&format!("{rule} quiet.toml --episodes 2 --set options.power_level={level}"));
            if reward > best.0 {
                best = (reward, format!("{rule} at {db} dB"));
            }
        }
    }
    assert_eq!(best.1, "constant at -60 dB");
    assert!(summary.contains(&best.1) && summary.contains(&format!("{:.3} ±", best.0)), "{summary}");
    sandbox.refuses("evaluate first-fit quiet.toml --set options.power_level=4", "set it between 0 and 3");
}

#[test]
fn the_planner_stops_in_the_middle_of_a_slot() {
    use mmfq_env::{PolicyError, Scenario};
    use mmfq_eval::{Planner, Watch, evaluate_one};

    /// Asks to stop at once, and fails the test if a whole slot is played first.
    struct Impatient;
    impl Watch for Impatient {
        fn advance(&self, _: u64) {
            panic!("the planner finished its slot");
        }
        fn should_stop(&self) -> bool {
            true
        }
    }
    let scenario = Scenario::load("open-air", &[]).unwrap();
    let result = evaluate_one(&mut Planner::new(&scenario).unwrap(), &scenario, 0, 1, &Impatient);
    assert!(matches!(result, Err(PolicyError::Stopped(_))));
}
