//! Groups of jammers, hops on slot boundaries, cycles of channels, and the fixed-pattern task.

use std::collections::BTreeSet;

use mmfq_env::channel::Jammer;
use mmfq_env::{Action, Bounds, Episode, Observation, Policy, PolicyError, Scenario, Stream, World};

/// One pair on eight channels, under the keys of `[jammers]` in `jammers`.
fn scenario(jammers: &str, more: &[&str]) -> Scenario {
    let jammers = format!("jammers={{ {jammers} }}");
    Scenario::load("open-air", &[&["swarm.pairs=1", "spectrum.channels=8", &jammers], more].concat()).unwrap()
}

fn start(scenario: &Scenario, episode: u64) -> World {
    let mut world = World::new(scenario);
    world.reset(5, Episode::training(episode));
    world
}

fn step(world: &mut World, channel: usize) {
    world.step(&[Action { channel, power_level: 0 }]).unwrap();
}

fn channels_of(jammer: &Jammer) -> Vec<usize> {
    (0..jammer.share.len()).filter(|&channel| jammer.share[channel] > 0.0).collect()
}

/// The channels that one jammer touches in each of some slots, while the pair is on channel `3 × slot mod 8`.
fn hops(scenario: &Scenario, episode: u64, jammer_idx: usize, slots: usize) -> Vec<Vec<usize>> {
    let mut world = start(scenario, episode);
    let slot = |slot: usize| {
        step(&mut world, 3 * slot % 8);
        channels_of(&world.scene().jammers[jammer_idx])
    };
    (0..slots).map(slot).collect()
}

const EVERY_SLOT: &str = "synchronous = true, dwell_slots = 1";
const MIXED: &str = "count = 4, kind = 'markov', groups = [{ count = 1, kind = 'reactive', delay_slots = 2 }, \
                     { count = 2, kind = 'pattern', synchronous = true, power_w = 3 }]";

#[test]
fn a_group_has_its_own_values_and_the_sections_for_the_rest() {
    let groups = "{ count = 1, power_w = 5, kind = 'comb' }, { count = 0, power_w = 7 }, \
                  { count = 2, height_m = 120, width_channels = 3, path = 'circle', circle_radius_m = 60 }";
    let keys = format!("count = 4, power_w = 2, width_channels = 2, {EVERY_SLOT}, groups = [{groups}]");
    let scenario = scenario(&keys, &[]);
    let world = start(&scenario, 0);
    let jammers = world.scene().jammers;
    let values = jammers.iter().map(|jammer| (jammer.power_w, jammer.position.z, channels_of(jammer).len()));
    assert_eq!(values.collect::<Vec<_>>(), [(5.0, 80.0, 2), (2.0, 120.0, 3), (2.0, 120.0, 3), (2.0, 80.0, 2)]);
    let teeth = channels_of(&jammers[0]);
    assert_eq!(teeth[1] - teeth[0], 4);
    assert!(((jammers[1].position.x - 250.0).hypot(jammers[1].position.y - 125.0) - 60.0).abs() < 1e-3);
    // The bounds have a margin of 1 m.
    assert_eq!(Bounds::of(&scenario).jammers.high.z, 121.0);
}

#[test]
fn the_powers_of_groups_add_up_at_a_receiver() {
    // In an area of 1 m the pair's link counts as 1 m, and the jammers are 100 m and 200 m above it. In free space,
    // SIR = 1 / (10 / 100² + 120 / 200²) = 250. The 1.4 m that a jammer can stray, and noise, change that by 0.02%.
    let keys = "kind = 'constant', width_channels = 8, power_w = 120, height_m = 280, \
                groups = [{ count = 1, power_w = 10, height_m = 180 }]";
    let place = ["area={ width_m = 1, depth_m = 1 }", "swarm.link_min_m=0.5", "swarm.link_max_m=0.5"];
    let laws = ["propagation={ exponent = 2, fading = 'none' }"];
    let mut world = start(&scenario(keys, &[&place[..], &laws].concat()), 0);
    step(&mut world, 0);
    // log₂ 251 = 7.97154 bit/s/Hz, on 1 MHz.
    assert!((world.outcome().rate_bit_s[0] - 7.97154e6).abs() < 500.0, "{}", world.outcome().rate_bit_s[0]);
}

#[test]
fn a_group_that_sets_nothing_changes_nothing() {
    let [plain, grouped] =
        ["", ", groups = [{ count = 1 }]"].map(|more| scenario(&format!("kind = 'markov'{more}"), &[]));
    assert!((0..2).all(|jammer_idx| hops(&plain, 0, jammer_idx, 50) == hops(&grouped, 0, jammer_idx, 50)));
}

#[test]
fn a_synchronous_jammer_fills_whole_slots_and_keeps_its_mean_dwell() {
    for (dwell_slots, want_spells, want_hops) in [(1.0, vec![1], 600), (3.0, vec![3], 200), (2.5, vec![2, 3], 240)] {
        let scenario = scenario(&format!("count = 1, synchronous = true, dwell_slots = {dwell_slots}"), &[]);
        let channels = hops(&scenario, 0, 0, 601);
        assert!(channels.iter().all(|covered| covered.len() == 1));
        let hop_slots: Vec<_> = (1..601).filter(|&slot| channels[slot] != channels[slot - 1]).collect();
        let spells: BTreeSet<_> = hop_slots.windows(2).map(|two| two[1] - two[0]).collect();
        assert_eq!((Vec::from_iter(spells), hop_slots.len()), (want_spells, want_hops));
    }
}

#[test]
fn pairs_sense_the_slot_just_played_and_the_planner_sees_the_next() {
    let mut world = start(&scenario(&format!("count = 1, {EVERY_SLOT}"), &[]), 0);
    for _ in 0..20 {
        let before = channels_of(&world.scene().jammers[0])[0];
        let coming = world.coming_jammers()[0].clone();
        step(&mut world, 0);
        let want: Vec<_> = (0..8).map(|channel| u8::from(channel == (before + 1) % 8)).collect();
        assert_eq!(world.observation().jammed(0), want);
        for jammer in [&coming, &world.scene().jammers[0]] {
            assert!(jammer.share.iter().zip(&want).all(|(&share, &flag)| share == f32::from(flag)));
        }
    }
}

#[test]
fn each_group_of_reactive_jammers_has_its_own_delay() {
    let scenario =
        scenario(&format!("kind = 'reactive', {EVERY_SLOT}, groups = [{{ count = 1, delay_slots = 3 }}]"), &[]);
    for (jammer_idx, delay_slots) in [(0, 3), (1, 1)] {
        let channels = hops(&scenario, 0, jammer_idx, 20);
        assert!((3..20).all(|slot| channels[slot] == [3 * (slot - delay_slots) % 8]));
    }
}

#[test]
fn a_pattern_jammer_follows_the_given_cycle_from_any_place_in_it() {
    let keys = format!("kind = 'pattern', pattern_channels = [5, 0, 7, 0], width_channels = 2, {EVERY_SLOT}");
    let scenario = scenario(&keys, &[]);
    let cycle = [[5, 6], [0, 1], [0, 7], [0, 1]];
    let first_place = |episode| {
        let channels = hops(&scenario, episode, 0, 12);
        (0..4).find(|first| (0..12).all(|slot| channels[slot] == cycle[(first + slot) % 4])).unwrap()
    };
    assert_eq!((0..40).map(first_place).collect::<BTreeSet<_>>().len(), 4);
}

#[test]
fn a_drawn_cycle_covers_the_band_once_and_differs_between_episodes() {
    let scenario = scenario(&format!("kind = 'pattern', width_channels = 2, {EVERY_SLOT}"), &[]);
    let cycle = |episode| {
        let channels = hops(&scenario, episode, 0, 12);
        assert_eq!(channels[..8], channels[4..]);
        assert_eq!(BTreeSet::from_iter(channels[..4].concat()), (0..8).collect());
        channels[..4].to_vec()
    };
    // Four blocks have 4! orders.
    assert_eq!((0..300).map(cycle).collect::<BTreeSet<_>>().len(), 24);
}

#[test]
fn a_jammer_that_listens_leaves_the_draws_of_the_others_alone() {
    // Until it has heard anything it hops at random, which a longer delay draws out as a silent swarm would.
    let [soon, late] = [2, 30].map(|slots| scenario(MIXED, &[&format!("jammers.groups.0.delay_slots={slots}")]));
    assert_ne!(hops(&soon, 0, 0, 60), hops(&late, 0, 0, 60));
    assert!((1..4).all(|jammer_idx| hops(&soon, 0, jammer_idx, 60) == hops(&late, 0, jammer_idx, 60)));
}

#[test]
fn mixed_jammers_go_on_from_a_snapshot_and_allocate_nothing() {
    let mut world = start(&scenario(MIXED, &[]), 0);
    for slot in 0..40 {
        let mut twin = World::restore(world.scenario(), world.snapshot().unwrap()).unwrap();
        step(&mut twin, slot % 8);
        step(&mut world, slot % 8);
        assert_eq!(format!("{:?}", twin.coming_jammers()), format!("{:?}", world.coming_jammers()));
        assert_eq!(twin.outcome(), world.outcome());
    }
    assert_eq!(allocation_counter::measure(|| (0..40).for_each(|slot| step(&mut world, slot % 8))).count_total, 0);
}

#[test]
fn groups_set_the_heights_of_logged_jammers() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("flat.csv");
    std::fs::write(&log, "t,x,y\n0,10,10\n300,100,50\n").unwrap();
    let log = format!("'{}'", log.display());
    let groups = "groups = [{ count = 2, height_m = 30 }, { count = 1 }]";
    let world = start(&scenario(&format!("traces = [{log}, {log}, {log}], {groups}"), &[]), 0);
    assert_eq!(world.scene().jammers.iter().map(|jammer| jammer.position.z).collect::<Vec<_>>(), [30.0, 30.0, 80.0]);
}

#[test]
fn contradictions_are_refused_under_the_key_that_gave_the_value() {
    for (changes, want) in [
        ("jammers.groups=[{count=3}]", "`jammers.count` is 2, but `jammers.groups` hold 3; raise it or shrink them"),
        ("jammers.groups=[{count=1,power_w=0}]", "`jammers.groups.0.power_w` is 0"),
        (
            "jammers.dwell_slots=0.5 jammers.groups=[{count=1,synchronous=true}]",
            "`jammers.dwell_slots` is 0.5, but `jammers.groups.0.synchronous` allows one hop a slot; raise it to 1, or \
             set that to false",
        ),
        (
            "jammers.kind=pattern jammers.pattern_channels=[3,80]",
            "`jammers.pattern_channels` holds 80, but `spectrum.channels` is 80; list channels from 0 to 79, or raise \
             that",
        ),
        ("jammers.pattern_channels=[-1]", "`jammers.pattern_channels.0` cannot be read"),
        ("jammers.groups=[{count=1,path='circle',circle_radius_m=200}]", "`jammers.groups.0.circle_radius_m` is 200"),
        ("propagation.ground=uma-av jammers.groups=[{count=1,height_m=5}]", "`jammers.groups.0.height_m` is 5"),
        (
            "spectrum.channels=16384 jammers={count=256,groups=[{count=256,kind='reactive',delay_slots=1000}]}",
            "`jammers.groups.N.delay_slots` makes one world need 16.9 GB",
        ),
    ] {
        let refusal = Scenario::load("open-air", &changes.split(' ').collect::<Vec<_>>()).unwrap_err().to_string();
        assert!(refusal.contains(want), "{changes}: {refusal}");
    }
}

/// Moves up one channel after a success, and stays after a failure.
struct MoveOnAfterSuccess;

impl Policy for MoveOnAfterSuccess {
    fn act(&mut self, observation: &Observation, _: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        assert_eq!(observation.jammed(0), [0; 16], "the pair must learn only whether it succeeded");
        actions[0].channel = (observation.last_action(0).channel + usize::from(observation.succeeded(0))) % 16;
        Ok(())
    }
}

#[test]
fn the_best_policy_of_the_fixed_pattern_task_scores_p() {
    // Each slot succeeds with chance p. Over 200,000 slots the deviation is at most √(0.75 × 0.25 / 200,000) = 0.001.
    const TOLERANCE: f64 = 0.003;
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scenarios/fixed-pattern.toml");
    for p in [0.75, 0.8, 0.85, 0.9, 0.95] {
        let stay = format!("jammers.stay_probability={}", 1.0 - p);
        let mut world = World::new(&Scenario::load(file, &[&stay, "episode.slots=200000"]).unwrap());
        let metrics = world.play(&mut MoveOnAfterSuccess, 0, Episode::evaluation(0), |_| Ok(())).unwrap();
        println!("p = {p}: {}", metrics.reward);
        assert!((metrics.reward - p).abs() < TOLERANCE, "p = {p}: scored {}", metrics.reward);
        assert!((metrics.reward - metrics.success).abs() < 1e-6);
    }
}
