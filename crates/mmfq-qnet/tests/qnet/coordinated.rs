//! The features `coordinated`: the beacons, and the map that all pairs share.

use std::collections::{BTreeMap, BTreeSet};

use mmfq_env::{Action, Episode, Needs, Scenario, World};
use mmfq_qnet::*;

use crate::support::*;

/// Where some of an action's inputs lie.
const JAMMED: usize = 0;
const DUE: usize = 5;
const EMPTY: usize = 7;
const MARK: usize = 10;

fn encoder(scenario: &Scenario, change: impl Fn(&mut TrainSettings)) -> (PackedFormat, Encoder) {
    let format = PackedFormat::new(&settings(Algorithm::Cooperative, change), Sizes::of(scenario));
    (format, Encoder::new(format, scenario))
}

/// The inputs as (pairs, inputs, actions).
fn of_actions((format, encoder): &(PackedFormat, Encoder)) -> Vec<Vec<Vec<f32>>> {
    let rows: Vec<_> = encoder.rows().chunks(format.row_len()).collect();
    Inputs::unpack(format, &rows).unwrap().of_actions.to_vec3().unwrap()
}

#[test]
fn where_pairs_sense_differently_it_is_extended_with_the_beacons_and_no_map() {
    let keys = ["swarm.pairs=24", "spectrum.channels=21", "sensing.channels_per_slot=3"];
    let scenario = Scenario::load("open-air", &keys).unwrap();
    let mut both = ["extended", "coordinated"].map(|name| encoder(&scenario, |train| train.features = name.into()));
    play_crowded(&scenario, 30, |world, moment| {
        let observation = world.observation();
        both.iter_mut().for_each(|(_, encoder)| encoder.encode(observation, moment));
        for (pair, (old, new)) in of_actions(&both[0]).iter().zip(of_actions(&both[1])).enumerate() {
            let (heard, own) = (observation.heard(pair).unwrap(), observation.last_action(pair).channel);
            let mark = (0..CHANNELS).map(|channel| f32::from(channel == own));
            let further = heard.pairs.iter().map(|count| count.clamp(1.0, 4.0) - 1.0);
            let risk = heard.pairs.iter().zip(heard.risk).map(|(count, risk)| count.min(1.0) * (2.0 * risk - 0.7));
            let want: Vec<_> = old.concat().into_iter().chain(mark).chain(further).chain(risk).collect();
            // The staleness is kept to one part in 127.
            assert!(largest_gap(&new.concat(), &want) < 0.004);
        }
    });
}

#[test]
fn pairs_that_follow_their_mark_leave_every_threat_and_keep_their_groups() {
    let scenario = Scenario::load("contested", &["swarm.pairs=60", "spectrum.channels=75"]).unwrap();
    let (mut world, mut encoder) = (World::new(&scenario), encoder(&scenario, |_| {}));
    world.reset_for(Needs::of_all_senses(true), 0, Episode::training(0));
    world.step(&(0..60).map(|pair| Action { channel: pair / 2, power_level: 0 }).collect::<Vec<_>>()).unwrap();
    let mut n_moves = 0;
    for slot in 0..100 {
        encoder.1.encode(world.observation(), if slot == 0 { Moment::First } else { Moment::Next });
        let inputs = of_actions(&encoder);
        let marked = |of_pair: &Vec<Vec<f32>>| of_pair[MARK].iter().position(|&mark| mark == 1.0).unwrap();
        let channels: Vec<_> = inputs.iter().map(marked).collect();
        let groups: BTreeMap<_, _> = channels.chunks(2).map(|group| (group[0], group[1])).collect();
        assert!(groups.len() == 30 && groups.iter().all(|(first, second)| first == second), "slot {slot}");
        for (of_pair, &channel) in inputs.iter().zip(&channels) {
            assert_eq!(of_pair[JAMMED][channel] + of_pair[DUE][channel], 0.0, "slot {slot}");
            let shown_in_use: BTreeSet<_> = (0..75).filter(|&channel| of_pair[EMPTY][channel] == 0.0).collect();
            assert!(shown_in_use.iter().eq(groups.keys()), "slot {slot}");
        }
        n_moves += channels
            .iter()
            .zip(world.observation().channels().iter())
            .filter(|(to, from)| **to as u32 != **from)
            .count();
        world.step(&channels.iter().map(|&channel| Action { channel, power_level: 0 }).collect::<Vec<_>>()).unwrap();
    }
    assert!(n_moves > 300, "{n_moves}");
}
