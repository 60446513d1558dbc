//! The costs of switching and of energy in a world, against sums by hand and brute force.

use mmfq_env::{Action, Episode, Needs, Scenario, Tally, World};

const COSTS: [&str; 3] = ["reward.switch_cost=0.1", "swarm.retune_share=0.25", "reward.energy_cost=0.2"];
const LEVELS: &str = "swarm.power_levels_db=[0, -10]";
/// A few roundings of single precision, on values near 1.
const TOLERANCE: f64 = 2e-6;

fn start(preset: &str, changes: &[&[&str]]) -> World {
    let mut world = World::new(&Scenario::load(preset, &changes.concat()).unwrap());
    world.reset_for(Needs { effect: true, ..Needs::default() }, 3, Episode::training(0));
    world
}

/// Plays a slot in which each pair's action follows from its number and its last channel.
fn step(world: &mut World, choose: impl Fn(usize, usize) -> Action) {
    let last_channels = world.observation().channels().iter();
    let actions: Vec<_> = last_channels.enumerate().map(|(pair, &last)| choose(pair, last as usize)).collect();
    world.step(&actions).unwrap();
}

/// Every third pair moves up a channel, and every second sends at the lower level.
fn mixed(pair: usize, last: usize) -> Action {
    Action { channel: (last + usize::from(pair.is_multiple_of(3))) % 80, power_level: pair % 2 }
}

#[track_caller]
fn assert_close(got: impl Into<f64>, want: f64, what: &str) {
    let got = got.into();
    assert!((got - want).abs() <= TOLERANCE, "{what}: got {got}, want {want}");
}

#[test]
fn a_lone_pair_earns_what_sums_by_hand_say() {
    // Its link is far above the rate cap at either level, so a whole slot carries 8 Mbit/s, a throughput of 1.
    let alone = ["swarm.pairs=1", "swarm.power_w=2", "jammers.count=0", "listeners=[]", "propagation.fading=none"];
    let mut world = start("open-air", &[&alone, &[LEVELS], &COSTS]);
    let mut tally = Tally::default();
    for (channels_up, power_level, throughput, reward) in [
        (1, 0, 0.75, 0.75 - 0.1 - 0.2),
        (0, 0, 1.0, 1.0 - 0.2),
        (0, 1, 1.0, 1.0 - 0.02),
        (7, 1, 0.75, 0.75 - 0.1 - 0.02),
        (0, 1, 1.0, 1.0 - 0.02),
    ] {
        step(&mut world, |_, last| Action { channel: (last + channels_up) % 80, power_level });
        tally.add(&world);
        let outcome = world.outcome();
        assert_close(outcome.reward[0], reward, "reward");
        assert_close(outcome.throughput[0], throughput, "throughput");
        assert_close(outcome.rate_bit_s[0] / 8e6, throughput, "rate");
        assert_eq!(outcome.success[0], 1.0);
    }
    let metrics = tally.means();
    assert_eq!(metrics.switches, Some(2.0 / 5.0));
    assert_close(metrics.power_w.unwrap(), (2.0 + 2.0 + 0.2 + 0.2 + 0.2) / 5.0, "mean power");
}

#[test]
fn each_pair_of_a_swarm_pays_its_own_costs_and_nothing_else_changes() {
    // The group's energy is measured against its own full power.
    let swarm = [LEVELS, "swarm.groups=[{ pairs = 30, power_w = 3 }]"];
    let mut free = start("paper", &[&swarm]);
    let mut costly = start("paper", &[&swarm, &COSTS]);
    for _ in 0..3 {
        step(&mut free, mixed);
        step(&mut costly, mixed);
        assert_eq!(costly.outcome().risk, free.outcome().risk);
        assert_eq!(costly.outcome().success, free.outcome().success);
        for pair in 0..100_usize {
            let switched = f64::from(pair.is_multiple_of(3));
            let kept_share = 1.0 - 0.25 * switched;
            let throughput = kept_share * f64::from(free.outcome().throughput[pair]);
            let costs = 0.1 * switched + 0.2 * [1.0, 0.1][pair % 2];
            let reward = throughput - 0.5 * f64::from(free.outcome().risk[pair]) - costs;
            assert_close(costly.outcome().reward[pair], reward, "reward");
            let with_all = kept_share * f64::from(free.throughput_with_all(pair));
            assert_close(costly.throughput_with_all(pair), with_all, "throughput with every interferer");
        }
    }
}

#[test]
fn costs_of_zero_only_turn_their_metrics_on() {
    let play = |changes: &[&str]| {
        let mut world = start("open-air", &[&[LEVELS], changes]);
        let mut tally = Tally::default();
        step(&mut world, mixed);
        tally.add(&world);
        (world.outcome().reward.clone(), tally.means().switches, tally.means().power_w.is_some())
    };
    let rewards = play(&[]).0;
    assert_eq!(play(&[]), (rewards.clone(), None, false));
    assert_eq!(play(&["reward.switch_cost=0"]), (rewards.clone(), Some(0.34), false));
    assert_eq!(play(&["swarm.retune_share=0"]), (rewards.clone(), Some(0.34), false));
    assert_eq!(play(&["reward.energy_cost=0"]), (rewards, None, true));
}

#[test]
fn the_opening_slot_is_no_switch_whatever_the_last_episode_did() {
    let mut used = start("open-air", &[&[LEVELS], &COSTS]);
    let fresh = used.outcome().clone();
    assert_eq!(fresh.switched.as_deref(), Some(&[0.0; 100][..]));
    step(&mut used, mixed);
    used.reset_for(Needs { effect: true, ..Needs::default() }, 3, Episode::training(0));
    assert_eq!(*used.outcome(), fresh);
}

#[test]
fn a_pairs_effect_counts_that_a_retuning_victim_has_less_to_lose() {
    // Each of some fifty terms is the difference of two single-precision rewards.
    const EFFECT_TOLERANCE: f32 = 1e-4;
    // Channel 0 holds more than a block of pairs. A pair that moves to the unused channel 79 is silent to the rest.
    let channel_of = |pair: usize| if pair < 20 { 0 } else { pair % 30 };
    let play = |changes: &[&str], silent: Option<usize>| {
        let mut world = start("paper", &[&[LEVELS], changes]);
        // Every third pair starts elsewhere, and so retunes in the second slot.
        step(&mut world, |pair, _| mixed(pair, channel_of(pair)));
        let channel = |pair: usize| if Some(pair) == silent { 79 } else { channel_of(pair) };
        step(&mut world, |pair, _| Action { channel: channel(pair), power_level: pair % 2 });
        world.outcome().clone()
    };
    let with_all = play(&COSTS, None);
    let effect = with_all.effect.as_ref().unwrap();
    for silent in 0..100 {
        let without = play(&COSTS, Some(silent));
        let others = (0..100).filter(|&pair| pair != silent);
        let want: f32 = others.map(|pair| with_all.reward[pair] - without.reward[pair]).sum();
        assert!((effect[silent] - want).abs() < EFFECT_TOLERANCE, "pair {silent}: got {}, want {want}", effect[silent]);
    }
    let free_effect = play(&[], None).effect.unwrap();
    assert!(effect.iter().sum::<f32>() > free_effect.iter().sum::<f32>() + 0.1);
}

#[test]
fn a_restored_world_knows_who_has_just_switched() {
    let mut original = start("paper", &[&[LEVELS], &COSTS]);
    step(&mut original, mixed);
    let mut copy = World::restore(original.scenario(), original.snapshot().unwrap()).unwrap();
    for _ in 0..2 {
        assert_eq!(copy.outcome(), original.outcome());
        assert!((0..100).all(|pair| copy.throughput_with_all(pair) == original.throughput_with_all(pair)));
        step(&mut original, mixed);
        step(&mut copy, mixed);
    }
}
