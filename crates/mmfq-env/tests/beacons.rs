//! What pairs hear of each other's beacons.

use mmfq_env::{Action, Episode, Needs, Scenario, World};

fn actions(slot: usize) -> Vec<Action> {
    (0..37).map(|pair| Action { channel: (pair * pair + slot) % 19, power_level: pair % 3 }).collect()
}

fn played(keys: &[&str], needs: Needs, slots: usize) -> World {
    let sizes = ["swarm.pairs=37", "spectrum.channels=19", "swarm.power_levels_db=[0,-10]", "swarm.may_idle=true"];
    let mut world = World::new(&Scenario::load("paper", &[&sizes[..], keys].concat()).unwrap());
    world.reset_for(needs, 0, Episode::training(0));
    (0..slots).for_each(|slot| _ = world.step(&actions(slot)).unwrap());
    world
}

fn all_heard(world: &World) -> Vec<f32> {
    let of_pair = |pair| world.observation().heard(pair).map(|heard| [heard.pairs, heard.risk].concat()).unwrap();
    (0..37).flat_map(of_pair).collect()
}

#[test]
fn a_pair_hears_just_those_whose_power_it_could_decode() {
    let world = played(&[], Needs::of_all_senses(true), 3);
    let (observation, scene, mut n_unheard) = (world.observation(), world.scene(), 0);
    let (senders, receivers): (Vec<_>, Vec<_>) = (scene.tx.iter().collect(), scene.rx.iter().collect());
    for (pair, receiver) in receivers.iter().enumerate() {
        // All fly at one height, so a link's mean SNR follows from the pair's own by the power law.
        let range_m = |sender: usize| (senders[sender] - receiver).norm().max(1.0);
        let level_db = |sender: usize| [0.0, -10.0, f32::NEG_INFINITY][sender % 3];
        let snr_db = |sender| {
            observation.own_snr_db()[pair] + level_db(sender) - 36.0 * (range_m(sender) / range_m(pair)).log10()
        };
        for channel in 0..19 {
            let others = (0..37).filter(|&other| other != pair && scene.channel[other] == channel as u32);
            let risks: Vec<_> =
                others.clone().filter(|&other| snr_db(other) > 5.0).map(|other| observation.risks()[other]).collect();
            n_unheard += others.filter(|other| other % 3 != 2).count() - risks.len();
            let heard = observation.heard(pair).unwrap();
            assert_eq!(heard.pairs[channel], risks.len() as f32, "pair {pair}, channel {channel}");
            assert!((heard.risk[channel] - risks.iter().sum::<f32>() / risks.len().max(1) as f32).abs() < 1e-6);
        }
    }
    assert!((50..800).contains(&n_unheard), "{n_unheard}");
}

#[test]
fn the_faults_of_sensing_reach_the_beacons() {
    let heard = |keys: &[&str], slots| all_heard(&played(keys, Needs::of_all_senses(true), slots));
    assert_eq!(heard(&["sensing.mean_action_delay_slots=2"], 5), heard(&[], 3));
    assert!(heard(&["sensing.mean_action_hidden=true"], 5).iter().all(|&value| value == 0.0));
    assert!(heard(&["sensing.risk_hidden=true"], 5).chunks(38).all(|of_pair| of_pair[19..] == [0.0; 19]));
    assert_ne!(heard(&["sensing.mean_action_noise_pairs=1"], 5), heard(&[], 5));

    let partial = played(&["sensing.channels_per_slot=2"], Needs::of_all_senses(true), 0);
    for (pair, (partly, wholly)) in all_heard(&partial).chunks(38).zip(heard(&[], 0).chunks(38)).enumerate() {
        let is_sensed = |at: usize| partial.observation().age_slots(pair).unwrap()[at % 19] == 0;
        assert!((0..38).all(|at| partly[at] == if is_sensed(at) { wholly[at] } else { 0.0 }));
    }
}

#[test]
fn hearing_changes_nothing_else_and_goes_on_after_a_snapshot() {
    let keys =
        ["sensing={channels_per_slot=5,mean_action_noise_pairs=1,sensed_power_noise_db=2,mean_action_delay_slots=1}"];
    let deaf = played(&keys, Needs { sensed_power: true, ..Needs::default() }, 6);
    let mut world = played(&keys, Needs::of_all_senses(true), 6);
    assert!(deaf.observation().heard(0).is_none());
    assert!((0..37).all(|pair| deaf.observation().sensed_power_db(pair) == world.observation().sensed_power_db(pair)));

    let saved = mmfq_env::codec::encode(&world.snapshot().unwrap());
    let mut twin = World::restore(world.scenario(), mmfq_env::codec::decode(&saved).unwrap()).unwrap();
    for slot in 6..9 {
        assert_eq!(twin.step(&actions(slot)).unwrap(), world.step(&actions(slot)).unwrap());
        assert_eq!(all_heard(&twin), all_heard(&world));
    }
}
