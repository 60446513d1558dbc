//! How the planner and the rules answer to the costs of switching and of energy.

use mmfq_env::{Episode, Metrics, Policy, Scenario, World};
use mmfq_rules::{Planner, Rule, TargetSir, TargetSirOptions};

fn scenario(changes: &[&str]) -> Scenario {
    let small = ["swarm.pairs=30", "spectrum.channels=20", "episode.slots=200"];
    Scenario::load("open-air", &[&small, changes].concat()).unwrap()
}

fn play(mut policy: impl Policy, scenario: &Scenario) -> Metrics {
    World::new(scenario).play(&mut policy, 0, Episode::evaluation(0), |_| Ok(())).unwrap()
}

fn planned(changes: &[&str]) -> Metrics {
    let scenario = scenario(changes);
    play(Planner::new(&scenario).unwrap(), &scenario)
}

#[test]
fn the_planner_switches_less_as_switching_gets_dearer() {
    for key in ["reward.switch_cost", "swarm.retune_share"] {
        let switches = [0.0, 0.02, 0.1, 0.5].map(|value| planned(&[&format!("{key}={value}")]).switches.unwrap());
        assert!(switches.is_sorted_by(|cheaper, dearer| cheaper > dearer), "{key}: {switches:?}");
    }
    assert_eq!(planned(&["reward.switch_cost=100"]).switches, Some(0.0));
}

#[test]
fn the_planner_earns_more_by_weighing_a_high_cost_than_by_ignoring_it() {
    // The lead is about 0.04. At a cost of 0.1 it is 0.005, which one episode cannot show.
    let ignoring = planned(&["reward.switch_cost=0"]);
    assert!(planned(&["reward.switch_cost=0.5"]).reward > ignoring.reward - 0.5 * ignoring.switches.unwrap());
}

#[test]
fn a_cost_of_zero_changes_no_plan() {
    let free = ["reward.switch_cost=0", "swarm.retune_share=0", "reward.energy_cost=0"];
    assert_eq!(planned(&free).reward, planned(&[]).reward);
}

#[test]
fn the_planner_dodges_a_jammer_just_where_one_slot_repays_the_switch() {
    // Dodging lifts the throughput from 0 to 1, of which retuning takes a quarter.
    let alone = [
        "swarm={ pairs = 1, retune_share = 0.25 }",
        "jammers={ count = 1, power_w = 1e6 }",
        "propagation.fading=none",
        "listeners=[]",
    ];
    let at = |cost: &str| planned(&[&alone[..], &[cost]].concat());
    assert_eq!(at("reward.switch_cost=0.74").success, 1.0);
    let staying = at("reward.switch_cost=0.76");
    assert_eq!(staying.switches, Some(0.0));
    assert!(staying.success < 0.95);
}

#[test]
fn the_planner_lowers_its_power_just_where_the_saving_repays_the_lost_rate() {
    // At 1 m, Friis's loss is 38.468 dB, so the SNR is 30 − 38.468 + 38.468 = 30 dB, or 20 dB at the lower level. That
    // loses 1 − log2(101) / log2(1001) = 0.332 of the throughput and saves 0.9 of the cost: even at a cost of 0.369.
    let alone = [
        "swarm={ pairs = 1, link_min_m = 0.5, link_max_m = 0.5, power_levels_db = [0, -10] }",
        "spectrum={ noise_dbm = -38.468, rate_cap_bit_s_hz = inf }",
        "propagation.fading=none",
        "jammers.count=0",
        "listeners=[]",
    ];
    for (cost, want_w) in [("reward.energy_cost=0.36", 1.0), ("reward.energy_cost=0.38", 0.1)] {
        let got_w = planned(&[&alone[..], &[cost]].concat()).power_w.unwrap();
        assert!((got_w - want_w).abs() < 1e-6, "{cost}: got {got_w} W, want {want_w} W");
    }
}

#[test]
fn where_all_channels_tie_only_some_policies_stay_put() {
    // One pair, on a band that is jammed all over, too weakly to fail a packet.
    let tied = [
        "swarm.pairs=1",
        "episode.slots=2000",
        "spectrum.channels=4",
        "jammers={ count = 1, width_channels = 4, kind = 'constant', power_w = 1e-9 }",
        "propagation.fading=none",
        "reward.switch_cost=0.01",
    ];
    let scenario = scenario(&tied);
    let eager = TargetSirOptions { move_chance: 1.0, margin_db: 0.0, ..TargetSirOptions::default() };
    assert_eq!(play(TargetSir::new(eager, &scenario).unwrap(), &scenario).switches, Some(0.0));
    assert_eq!(play(Rule::StayOnSuccess, &scenario).switches, Some(0.0));
    assert_eq!(planned(&tied).switches, Some(0.0));
    // A uniform draw leaves three times in four. The tolerance is four standard errors.
    for rule in [Rule::Random, Rule::LeastUsed] {
        let switches = play(rule, &scenario).switches.unwrap();
        assert!((switches - 0.75).abs() < 0.04, "{}: {switches}", rule.name());
    }
}
