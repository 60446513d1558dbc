//! What `move-together` adds to `target-sir`, and the power control of both.

use std::collections::HashMap;

use mmfq_env::{Episode, Policy, Scenario, World};
use mmfq_rules::{MoveTogether, TargetSir, TargetSirOptions};

#[test]
fn pairs_that_share_a_channel_dodge_a_sweep_as_one_and_join_no_others() {
    let keys =
        ["swarm.pairs=12", "spectrum.channels=20", "jammers.count=1", "jammers.stride_channels=3", "episode.slots=300"];
    let scenario = Scenario::load("open-air", &keys).unwrap();
    let mut rule =
        MoveTogether::new(TargetSirOptions { move_chance: 0.0, ..MoveTogether::defaults() }, &scenario).unwrap();
    let mut world = World::new(&scenario);
    let first = world.reset_for(rule.needs(), 0, Episode::evaluation(0)).channels().clone();
    let mut n_moves = 0;
    while !world.observation().is_last() {
        let before = world.observation().channels().clone();
        world.step_with(&mut rule).unwrap();
        let seen = world.observation();
        let mut came_from = HashMap::new();
        let mut went_to = HashMap::new();
        for (&was, &is) in first.iter().zip(seen.channels().iter()) {
            assert!(*came_from.entry(is).or_insert(was) == was && *went_to.entry(was).or_insert(is) == is);
            // It needs to have seen one hop to know the stride.
            assert!(seen.slot() < 50 || seen.jammed(0)[is as usize] == 0);
        }
        assert!(went_to.len() < 12);
        n_moves += usize::from(**seen.channels() != *before);
    }
    assert!(n_moves > 5);
}

#[test]
fn power_control_takes_the_least_power_that_reaches_the_target() {
    let keys = ["swarm.pairs=1", "jammers.count=0", "swarm.power_levels_db=[0,-10,-20]", "swarm.may_idle=true"];
    let scenario = Scenario::load("open-air", &keys).unwrap();
    // The target lies so many dB under the pair's SNR at full power.
    for (headroom_db, power_level, want) in [(-5.0, 0, 0), (1.0, 0, 0), (12.0, 0, 1), (50.0, 0, 2), (1.0, 1, 1)] {
        let mut world = World::new(&scenario);
        let needs = TargetSir::new(TargetSirOptions::default(), &scenario).unwrap().needs();
        let snr_db = world.reset_for(needs, 0, Episode::evaluation(0)).own_snr_db()[0];
        let options = TargetSirOptions {
            target_db: f64::from(snr_db) - headroom_db,
            move_chance: 1.0,
            margin_db: 0.0,
            power_level,
            power_control: true,
            power_weight: 0.1,
            ..TargetSirOptions::default()
        };
        world.step_with(&mut TargetSir::new(options, &scenario).unwrap()).unwrap();
        assert_eq!(world.observation().last_action(0).power_level, want, "{headroom_db} dB");
    }
}
