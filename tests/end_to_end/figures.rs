//! Scores against those of an independent implementation of the model, and against theory.

use std::f64::consts::PI;

use crate::sandbox::Sandbox;

#[test]
fn the_rules_score_as_in_an_independent_model() {
    let sandbox = Sandbox::new();
    for (scenario, rewards) in [
        ("paper", [0.483, 0.610, 0.698, 0.801]),
        ("open-air", [0.448, 0.534, 0.559, 0.508]),
        ("contested", [0.434, 0.498, 0.524, 0.479]),
        ("paper --set swarm.pairs=40 --set spectrum.channels=20", [0.443, 0.619, 0.756, 0.745]),
        (
            "open-air --set swarm.pairs=250 --set spectrum.channels=100 \
             --set area.width_m=790.6 --set area.depth_m=395.3",
            [0.486, 0.588, 0.582, 0.443],
        ),
        (
            "contested --set swarm.pairs=60 --set spectrum.channels=30 --set jammers.path=circle",
            [0.37, 0.417, 0.276, 0.447],
        ),
    ] {
        for (rule, want) in ["random", "stay-on-success", "least-used", "first-fit"].into_iter().zip(rewards) {
            // In a narrow band the gap between the two sweeps, drawn once an episode, makes episodes differ widely.
            let episodes = if scenario.contains("circle") { 300 } else { 40 };
            let got = sandbox.reward(&format!("{rule} {scenario} --episodes {episodes}"));
            assert!((got - want).abs() < 0.01, "{rule} on {scenario}: got {got}, want {want}");
        }
    }
}

#[test]
fn the_rules_that_sense_power_score_as_in_an_independent_model() {
    let sandbox = Sandbox::new();
    let alone = "{target_db=26.4,move_chance=0.05,margin_db=0.87,excess_weight=0.2,blur_db=0.6}";
    let together = "{target_db=26.8,move_chance=0.021,margin_db=0.37,excess_weight=0.19,blur_db=0.04,jamming_db=1.5}";
    for (arguments, want) in [
        ("target-sir open-air".to_owned(), 0.627),
        (format!("target-sir contested --set options={alone}"), 0.584),
        ("move-together open-air".to_owned(), 0.635),
        (format!("move-together contested --set options={together}"), 0.597),
    ] {
        // The independent figures are on these flights, and those of another seed can differ by the whole tolerance.
        let got = sandbox.reward(&format!("{arguments} --seed 7919 --episodes 20"));
        assert!((got - want).abs() < 0.01, "{arguments}: got {got}, want {want}");
    }
}

#[test]
fn the_parts_of_the_reward_match_too_and_far_interference_is_shown() {
    let sandbox = Sandbox::new();
    for (rule, wants) in [("random", [0.700, 0.917, 0.434, 4.2]), ("first-fit", [0.919, 0.995, 0.237, -3.8])] {
        let result = sandbox.evaluate(&format!("{rule} paper --episodes 40"));
        for ((key, tolerance), want) in
            [("throughput", 0.01), ("success", 0.01), ("risk", 0.01), ("listener_sinr_db", 0.3)].into_iter().zip(wants)
        {
            assert!((result[key].as_f64().unwrap() - want).abs() < tolerance, "{rule} {key}: {result}");
        }
        // These rules ignore their outcomes, so they act alike when all interference counts.
        let counted = sandbox.evaluate(&format!("{rule} paper --episodes 40 --set interference.from=all"));
        assert!(
            (result["throughput_all_interference"].as_f64().unwrap() - counted["throughput"].as_f64().unwrap()).abs()
                < 0.004
        );
        assert!(counted["throughput_all_interference"].is_null());
    }
}

#[test]
fn a_large_swarm_succeeds_as_a_poisson_network_does() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "poisson.toml",
        "listeners = []
         jammers.count = 0
         episode.slots = 2
         area = { width_m = 8000, depth_m = 8000 }
         swarm = { pairs = 8000, link_min_m = 30, link_max_m = 30 }
         spectrum = { channels = 2, noise_dbm = -200, decoding_threshold_db = 5 }
         propagation = { exponent = 4, fading = 'rician', rician_k_db = -100 }",
    );
    // Under Rayleigh fading, success = exp(−density on a channel × π r² θ^δ πδ / sin πδ), with δ = 2 / η.
    let (pairs_per_m2, link_m, threshold, delta) = (4000.0 / 64e6, 30.0, 10f64.powf(0.5), 0.5);
    let want = (-pairs_per_m2 * PI * link_m * link_m * threshold.powf(delta) * PI * delta / (PI * delta).sin()).exp();
    let got = sandbox.evaluate("random poisson.toml --episodes 20")["success"].as_f64().unwrap();
    // Pairs near the area's edge have fewer interferers than on an endless plane.
    assert!((want..want + 0.015).contains(&got), "got {got}, want a little over {want}");
}

fn frozen_rewards(options: &str, seeds: u64) -> Vec<f64> {
    let sandbox = Sandbox::new();
    let reward = |seed: u64| {
        sandbox.run(&format!("train paper {options} --seed {seed} --out run{seed} --threads 1"));
        sandbox.reward(&format!("run{seed} paper --episodes 4 --seed {seed} --threads 1"))
    };
    (0..seeds).map(reward).collect()
}

#[test]
fn mean_field_q_learns_with_either_kind_of_weights() {
    for options in ["--set train.episodes=6", "--set train.episodes=20 --set train.weights=per-pair"] {
        let rewards = frozen_rewards(&format!("--algorithm mfq {options}"), 10);
        println!("{options}: {rewards:.3?}");
        assert!(rewards.iter().sum::<f64>() / 10.0 >= 0.76 && rewards.iter().all(|&reward| reward >= 0.72));
    }
}

#[test]
fn a_deeper_network_learns_as_well() {
    let rewards = frozen_rewards("--algorithm mfq --set train.episodes=6 --set train.hidden_layers=3", 3);
    assert!(rewards.iter().sum::<f64>() / 3.0 >= 0.76, "{rewards:.3?}");
}

#[test]
fn the_meta_loop_learns_by_each_method_and_the_mean_action_matters() {
    for method in ["first-order-maml", "reptile", "joint"] {
        assert!(
            frozen_rewards(&format!("--set train.episodes=10 --set meta.method={method}"), 1)[0] > 0.72,
            "{method}"
        );
    }
    assert!(frozen_rewards("--algorithm iql --set train.episodes=6", 1)[0] < 0.62);
}

#[test]
fn a_start_learned_on_lines_carries_to_circles() {
    let sandbox = Sandbox::new();
    sandbox.run("train paper --set train.episodes=10 --out lines");
    let summary = sandbox.run("adapt lines paper --set jammers.path=circle --set train.episodes=2 --out circles");
    assert!(["mmfq", "first-fit", "random"].iter().all(|name| summary.contains(name)), "{summary}");
    let first_episode: f64 =
        sandbox.read("circles/metrics.csv").lines().nth(1).unwrap().split(',').nth(2).unwrap().parse().unwrap();
    assert!(first_episode > 0.72 && sandbox.reward("circles paper --set jammers.path=circle --episodes 4") > 0.72);
}

#[test]
fn the_planner_is_as_strong_as_an_independent_one_and_is_flagged() {
    let sandbox = Sandbox::new();
    for (preset, want) in [("paper", 0.876), ("open-air", 0.681), ("contested", 0.676)] {
        let result = sandbox.evaluate(&format!("planner {preset} --episodes 40 --set episode.slots=200"));
        assert!(result["reward"].as_f64().unwrap() > want - 0.01 && result["is_central"] == true, "{preset}: {result}");
    }
}

#[test]
fn cooperative_beats_the_best_rule() {
    let sandbox = Sandbox::new();
    for (preset, best_rule) in [("paper", "first-fit"), ("contested", "least-used")] {
        sandbox.run(&format!("train {preset} --algorithm cooperative --set train.episodes=6 --out {preset}-run"));
        let [ours, theirs] = [&format!("{preset}-run"), best_rule]
            .map(|policy| sandbox.reward(&format!("{policy} {preset} --episodes 2")));
        assert!(ours > theirs + 0.02, "{preset}: {ours} against {theirs}");
    }
}

#[test]
fn crowding_hides_a_pair_and_gives_away_its_channel() {
    let sandbox = Sandbox::new();
    let errors = |channels: usize| {
        let quiet = "open-air --set listeners.0.noise_dbm=-50 --set jammers.count=0";
        let result = sandbox.evaluate(&format!("random {quiet} --episodes 2 --set spectrum.channels={channels}"));
        ["pair_detection_error", "channel_detection_error"].map(|key| result[key].as_f64().unwrap())
    };
    let ([pair_alone, channel_alone], [pair_crowded, channel_crowded]) = (errors(800), errors(4));
    assert!(pair_crowded > pair_alone + 0.1 && channel_crowded < channel_alone - 0.1);
}
