//! The order of a slot, the streams, the observation, snapshots, and the model's edges.

use mmfq_env::{
    Action, Bounds, Episode, JammerModel, Needs, Outcome, Scenario, SnapshotError, StepError, Stream, World,
};

const EXTRAS: Needs = Needs { true_state: false, sensed_power: true, beacons: true, effect: true };

fn world(preset: &str, changes: &[&str]) -> World {
    let mut world = World::new(&Scenario::load(preset, changes).unwrap());
    world.reset(7, Episode::training(0));
    world
}

fn on(channels: impl IntoIterator<Item = usize>) -> Vec<Action> {
    channels.into_iter().map(|channel| Action { channel, power_level: 0 }).collect()
}

fn outcomes(world: &mut World, seed: u64, episode: Episode) -> Vec<Outcome> {
    world.reset(seed, episode);
    let n_pairs = world.scenario().swarm.pairs;
    (0..30).map(|slot| world.step(&on((0..n_pairs).map(|pair| (pair * 7 + slot) % 80))).unwrap().clone()).collect()
}

#[test]
fn a_seed_and_an_episode_fix_every_bit_and_others_differ() {
    let (mut used, mut fresh) = (world("contested", &[]), world("contested", &[]));
    let others = [(1, Episode::training(0)), (0, Episode::training(1)), (0, Episode::evaluation(0))]
        .map(|(seed, episode)| outcomes(&mut used, seed, episode));
    let first = outcomes(&mut fresh, 0, Episode::training(0));
    assert!(outcomes(&mut used, 0, Episode::training(0)) == first);
    assert!(others.iter().all(|other| other[0].reward != first[0].reward));
}

#[test]
fn one_and_four_threads_agree_on_a_large_swarm() {
    let [one, four] = [1, 4].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            outcomes(
                &mut world("paper", &["swarm.pairs=9000", "area.width_m=5000", "area.depth_m=2500"]),
                0,
                Episode::training(0),
            )
        })
    });
    assert!(one == four);
}

#[test]
fn policies_meet_the_same_flights_jamming_and_fading() {
    let (mut a, mut b) = (world("paper", &[]), world("paper", &[]));
    for slot in 0..50 {
        // Pair 0 is alone on channel 0 in both.
        a.step(&on((0..100).map(|pair| pair.min(1)))).unwrap();
        b.step(&on((0..100).map(|pair| if pair == 0 { 0 } else { 1 + (pair + slot) % 79 }))).unwrap();
        assert_eq!((a.scene().tx, a.observation().jammed(0)), (b.scene().tx, b.observation().jammed(0)));
        assert_eq!(a.outcome().reward[0], b.outcome().reward[0]);
    }
}

#[test]
fn the_mean_action_is_a_histogram_of_neighbours_alone() {
    let (mut a, mut b) = (world("paper", &[]), world("paper", &[]));
    a.step(&on((0..100).map(|pair| pair % 4))).unwrap();
    let is_near = |pair: usize| pair != 0 && (a.scene().tx.get(pair) - a.scene().rx.get(0)).norm() <= 150.0;
    b.step(&on((0..100).map(|pair| if is_near(pair) { pair % 4 } else { 79 }))).unwrap();
    let n_near = (0..100).filter(|&pair| is_near(pair)).count();
    let share =
        |channel: usize| (0..100).filter(|&pair| is_near(pair) && pair % 4 == channel).count() as f32 / n_near as f32;
    assert!((5..95).contains(&n_near));
    for world in [&a, &b] {
        assert!(world.observation().mean_action(0).eq((0..80).map(share)));
    }
    let lonely = world("paper", &["interference.neighbour_radius_m=0"]);
    assert!(lonely.observation().mean_action(0).all(|share| share == 0.0));
}

#[test]
fn the_observation_describes_the_slot_just_played() {
    let mut world = world("paper", &["risk.covertness_weight=0.25"]);
    assert_eq!(world.observation().slot(), 0);
    for slot in 1..=300 {
        let actions = on((0..100).map(|pair| (pair + slot) % 60));
        world.step(&actions).unwrap();
        let (observation, outcome, scene) = (world.observation(), world.outcome(), world.scene());
        assert_eq!(
            (observation.slot(), observation.risks(), observation.successes()),
            (slot, &outcome.risk, &outcome.success)
        );
        for (pair, &action) in actions.iter().enumerate() {
            let (tx, rx) = (scene.tx.get(pair), scene.rx.get(pair));
            assert_eq!(observation.last_action(pair), action);
            assert!((0.0..=500.0).contains(&rx.x) && (0.0..=250.0).contains(&rx.y) && (rx - tx).norm() <= 50.001);
            assert!(
                (observation.jammer_distances_m()[1][pair] - (scene.jammers[1].position - rx).norm().max(1.0)).abs()
                    < 1e-3
            );
            assert!((outcome.reward[pair] - (outcome.throughput[pair] - 0.25 * outcome.risk[pair])).abs() < 1e-6);
            assert_eq!(outcome.success[pair] == 1.0, outcome.rate_bit_s[pair] > 0.0);
        }
    }
}

#[test]
fn a_lone_link_without_fading_has_shannons_rate_and_a_throughput_of_one() {
    let lone = [
        "swarm.pairs=1",
        "spectrum.channels=1",
        "episode.slots=1",
        "jammers.count=0",
        "listeners=[]",
        "propagation.fading=none",
    ];
    let mut world = world("paper", &lone);
    let outcome = world.step(&on([0])).unwrap().clone();
    let range_m = f64::from((world.scene().tx.get(0) - world.scene().rx.get(0)).norm());
    let snr_db = 30.0 - 38.468 - 36.0 * range_m.log10() + 115.0;
    assert!((f64::from(outcome.rate_bit_s[0]) / (1e6 * (1.0 + 10f64.powf(snr_db / 10.0)).log2()) - 1.0).abs() < 1e-4);
    assert!((outcome.reward[0] - 1.0).abs() < 1e-6);
    assert_eq!((outcome.risk[0], outcome.listener_sinr_db), (0.0, None));
    assert!(world.observation().is_last());
}

#[test]
fn a_sweep_gives_each_channel_its_true_share_counted_once() {
    for (width, dwell_slots, n_channels) in
        [(1, 1.93, 80), (10, 1.93, 80), (100, 1.93, 80), (1, 0.25, 80), (3, 0.1, 4), (50, 0.4, 80)]
    {
        let changes = [
            format!("jammers.width_channels={width}"),
            format!("jammers.dwell_slots={dwell_slots}"),
            format!("spectrum.channels={n_channels}"),
        ];
        let mut world = world("paper", &[&changes[0], &changes[1], &changes[2], "jammers.count=1"]);
        let (covered, mut totals) = (width.min(n_channels), vec![0.0; n_channels]);
        for _ in 0..1544 {
            let planned = world.coming_jammers()[0].share.clone();
            world.step(&on([0; 100])).unwrap();
            let share = &world.scene().jammers[0].share;
            assert!(*share == planned && share.iter().all(|&share| share <= 1.00001));
            assert!((share.iter().sum::<f32>() - covered as f32).abs() < 1e-3);
            assert_eq!(world.observation().jammed(0).iter().filter(|&&flag| flag == 1).count(), covered);
            totals.iter_mut().zip(share.iter()).for_each(|(total, share)| *total += share / 1544.0);
        }
        assert!(
            totals.iter().all(|total| (total - covered as f32 / n_channels as f32).abs() < 2e-3),
            "{width} {dwell_slots}"
        );
    }
}

#[test]
fn pairs_sense_the_channel_that_is_jammed_as_the_slot_ends() {
    let mut world = world("paper", &["jammers.count=1"]);
    let sensed = |world: &World| world.observation().jammed(0).iter().position(|&flag| flag == 1).unwrap();
    let mut hops = 0;
    for _ in 0..193 {
        let before = sensed(&world);
        world.step(&on([0; 100])).unwrap();
        let share = &world.scene().jammers[0].share;
        let hopped = share[before] < 1.0;
        assert_eq!(sensed(&world), (before + usize::from(hopped)) % 80);
        hops += usize::from(hopped);
    }
    assert_eq!(hops, 100);
}

#[test]
fn jammers_circle_the_centre() {
    let mut world = world("paper", &["jammers.path=circle"]);
    let before = world.scene().jammers[0].position;
    world.step(&on([0; 100])).unwrap();
    let now = world.scene().jammers[0].position;
    assert!(((now.x - 250.0).hypot(now.y - 125.0) - 100.0).abs() < 1e-3 && ((now - before).norm() - 1.0).abs() < 1e-3);
}

#[test]
fn bad_steps_are_refused_and_change_nothing() {
    let mut world = world("paper", &["swarm.pairs=2", "episode.slots=1"]);
    assert_eq!(world.step(&on([0])), Err(StepError::Count { n_actions: 1, n_pairs: 2 }));
    assert_eq!(world.step(&on([0, 80])).unwrap_err().to_string(), "pair 1 chose channel 80; choose from 0 to 79");
    assert!(matches!(
        world.step(&[Action { channel: 0, power_level: 1 }; 2]),
        Err(StepError::PowerLevel { pair: 0, .. })
    ));
    assert!(world.step(&on([0, 79])).is_ok());
    assert_eq!(world.step(&on([0, 79])), Err(StepError::NoEpisode));
    assert_eq!(World::new(world.scenario()).step(&on([0, 0])), Err(StepError::NoEpisode));
}

/// All that a caller can read of a world. Floats are printed with every digit that tells them apart.
fn readings(world: &World) -> String {
    let observation = world.observation();
    let mut text = format!("{:?}{:?}{:?}", world.scene(), world.outcome(), world.coming_jammers());
    text += &format!("{:?}{}", world.kernel().sinr(), world.throughput_with_all(0));
    text += &format!(
        "{}{:?}{:?}{:?}",
        observation.slot(),
        observation.risks(),
        observation.jammer_distances_m(),
        observation.own_snr_db()
    );
    for pair in 0..observation.n_pairs() {
        text += &format!(
            "{:?}{:?}{:?}",
            observation.last_action(pair),
            observation.jammed(pair),
            observation.neighbours().of(pair)
        );
        if !observation.own_snr_db().is_empty() {
            text += &format!("{:?}", observation.sensed_power_db(pair));
        }
    }
    text
}

#[test]
fn a_plain_reset_forgets_the_extras_of_the_episode_before() {
    let changes = ["swarm.pairs=5", "sensing.mean_action_delay_slots=2"];
    let (mut used, mut fresh) = (world("paper", &changes), world("paper", &changes));
    assert_eq!(used.reset_for(EXTRAS, 1, Episode::training(0)).own_snr_db().len(), 5);
    used.step(&on([0; 5])).unwrap();
    assert!(used.reset(7, Episode::training(0)).own_snr_db().is_empty());
    assert_eq!(readings(&used), readings(&fresh));
    for world in [&mut used, &mut fresh] {
        world.reset_for(EXTRAS, 2, Episode::training(0));
    }
    assert_eq!(readings(&used), readings(&fresh));
}

#[test]
fn a_restored_world_goes_on_bit_for_bit() {
    for kind in ["sweep", "constant", "comb", "random", "markov", "reactive", "pattern"] {
        let kind = format!("jammers.kind={kind}");
        let changes = [
            &kind,
            "swarm.pairs=21",
            "swarm.power_levels_db=[0, -10]",
            "spectrum.channels=9",
            "episode.slots=40",
            "listeners=[{ path = 'circle' }, { path = 'line' }]",
            "sensing={ miss_probability = 0.1, risk_noise = 0.1, jammer_distance_noise_m = 9 }",
            "sensing.sensed_power_noise_db=2",
            "sensing.risk_delay_slots=2",
            "sensing.jammer_distance_delay_slots=3",
            "sensing.mean_action_delay_slots=4",
        ];
        let mut original = world("paper", &changes);
        original.reset_for(EXTRAS, 3, Episode::evaluation(5));
        let mut copy = World::restore(original.scenario(), original.snapshot().unwrap()).unwrap();
        for slot in 0..40 {
            let action = |pair: usize| Action { channel: (pair * slot) % 9, power_level: (pair + slot) % 2 };
            let actions: Vec<_> = (0..21).map(action).collect();
            original.step(&actions).unwrap();
            copy.step(&actions).unwrap();
            if slot % 13 == 0 {
                copy = World::restore(copy.scenario(), copy.snapshot().unwrap()).unwrap();
            }
            assert_eq!(readings(&copy), readings(&original), "{kind}, slot {slot}");
        }
        assert_eq!(copy.step(&on([0; 21])), Err(StepError::NoEpisode));
    }
}

#[test]
fn a_snapshot_is_refused_on_another_scenario_and_for_a_model_that_cannot_be_saved() {
    #[derive(Clone)]
    struct Lowest;

    impl JammerModel for Lowest {
        fn hop(&mut self, _: usize, _: &[f32], _: &mut Stream, covered: &mut Vec<usize>) {
            covered.push(0);
        }
    }

    let plain = world("paper", &[]);
    let with_own = plain.scenario().clone().with_jammer_model(Lowest);
    for other in [&Scenario::load("paper", &["swarm.pairs=99"]).unwrap(), &with_own] {
        assert_eq!(World::restore(other, plain.snapshot().unwrap()).err(), Some(SnapshotError::OtherScenario));
    }
    let mut own = World::new(&with_own);
    own.reset(0, Episode::training(0));
    assert_eq!(
        own.snapshot().err().unwrap().to_string(),
        "a model of your own cannot be saved; implement `JammerModel::save` and `JammerModel::restore` for it"
    );
}

#[test]
fn bounds_follow_from_the_area_the_powers_and_the_noise() {
    let changes = ["jammers.height_m=120", "swarm.height_m=80", "sensing.jammer_distance_noise_m=10"];
    let bounds = Bounds::of(&Scenario::load("paper", &changes).unwrap());
    // The diagonal of 502 × 252 × 122 m, margins included, and 5.8 deviations of noise.
    assert!((bounds.max_jammer_distance_m - (574.797 + 58.0)).abs() < 1e-3);
    // 30 dBm sent, 38.468 dB lost in the first metre, −115 dBm of noise, and the margin of 1 dB.
    assert!((bounds.max_own_snr_db - 107.532).abs() < 1e-3);
    // The 99 other pairs are 19.956 dB more than one.
    assert!((bounds.max_sensed_power_db - 127.488).abs() < 2e-3);
    // A link of 50 m loses 36 log₁₀ 50 = 61.163 dB more, and mean fading up to 3.010 dB.
    assert!((bounds.min_own_snr_db - 41.359).abs() < 2e-3);
}
