//! The costs of switching and of energy, from files, `--set` and sweeps.

use crate::sandbox::Sandbox;

#[test]
fn bad_and_idle_costs_are_refused_by_name() {
    let sandbox = Sandbox::new();
    for (key, too_high) in [("reward.switch_cost", "101"), ("swarm.retune_share", "1.5"), ("reward.energy_cost", "inf")]
    {
        for value in ["-0.1", "nan", "high", too_high] {
            sandbox.refuses(&format!("evaluate random small.toml --set {key}={value}"), &format!("`{key}`"));
        }
    }
    for key in ["reward.switch_cost", "swarm.retune_share"] {
        let line = format!("evaluate random small.toml --set spectrum.channels=1 --set {key}=0.1");
        sandbox.refuses(&line, &format!("`{key}` has no effect: there is no other channel to switch to"));
    }
}

#[test]
fn costs_in_a_file_come_off_a_rules_reward() {
    let sandbox = Sandbox::new();
    let costs = "reward = { switch_cost = 0.3, energy_cost = 0.2 }\nswarm.power_levels_db = [0, -10]\n";
    sandbox.write("costly.toml", sandbox.read("small.toml") + costs);
    sandbox.write("printed.toml", sandbox.run("scenario costly.toml"));
    let score = sandbox.evaluate("random printed.toml --set options.power_level=1");
    let [reward, throughput, risk, switches, power_w] =
        ["reward", "throughput", "risk", "switches", "power_w"].map(|name| score[name].as_f64().unwrap());
    // Of 12 channels 11 are a switch. The tolerance is four standard errors over 52,000 pair-slots.
    assert!((switches - 11.0 / 12.0).abs() < 0.005, "{switches}");
    assert!((power_w - 0.1).abs() < 1e-6);
    assert!((reward - (throughput - 0.5 * risk - 0.3 * switches - 0.2 * 0.1)).abs() < 1e-6);
}

#[test]
fn a_run_resumes_only_under_its_own_costs() {
    let sandbox = Sandbox::new();
    let train = "train small.toml --algorithm cooperative --set reward.switch_cost=0.1 --set swarm.retune_share=0.2";
    sandbox.run(&format!("{train} --out whole"));
    sandbox.run(&format!("{train} --set train.episodes=2 --out parts"));
    let free = "train small.toml --set swarm.retune_share=0.2 --out parts --resume";
    sandbox.refuses(free, "`reward.switch_cost` = 0.1, not nothing");
    sandbox.run("train parts/settings.toml --set train.episodes=4 --out parts --resume");
    assert_eq!(sandbox.read("parts/metrics.csv"), sandbox.read("whole/metrics.csv"));
}

#[test]
fn the_highest_costs_are_not_taken_for_divergence() {
    let sandbox = Sandbox::new();
    for algorithm in ["mfq", "pql"] {
        let costs = "--set reward.switch_cost=100 --set reward.energy_cost=100";
        sandbox.run(&format!("train small.toml --algorithm {algorithm} {costs} --out {algorithm}"));
    }
}

#[test]
fn mfq_learns_to_switch_less_as_the_cost_rises() {
    let sandbox = Sandbox::new();
    let keys =
        "scenarios = 'small.toml'\npolicies = 'mfq'\nseeds = 2\nevaluation_episodes = 2\nmeasures = 'switches'\n";
    let cases = "set.train.episodes = 40\nvary.reward.switch_cost = [0, 0.2, 1]\n";
    sandbox.write("sweep.toml", format!("{keys}{cases}"));
    sandbox.run("sweep sweep.toml --out out");
    let rows = sandbox.rows("out/summary.csv");
    let of_switches = rows.iter().filter(|row| row["measure"] == "switches");
    let switches: Vec<f64> = of_switches.map(|row| row["mean"].parse().unwrap()).collect();
    assert_eq!(switches.len(), 3);
    assert!(switches.is_sorted_by(|cheaper, dearer| cheaper > dearer), "{switches:?}");
    assert!(switches[2] < switches[0] / 2.0, "{switches:?}");
}
