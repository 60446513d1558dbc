//! A slot allocates nothing once the world is warm, and a world holds no more than it says.

use mmfq_env::{Action, Episode, Needs, Scenario, World};

#[test]
fn slots_do_not_allocate() {
    for (preset, pairs) in [
        ("paper", 100),
        ("contested", 100),
        ("paper", 1000),
        ("open-air", 1000),
        ("half-blind", 90),
        ("urban", 90),
        ("quiet", 90),
    ] {
        let mut world = World::new(&Scenario::load(preset, &[&format!("swarm.pairs={pairs}")]).unwrap());
        let n_channels = world.scenario().spectrum.channels;
        let actions: Vec<_> = (0..pairs).map(|pair| Action { channel: pair % n_channels, power_level: 0 }).collect();
        world.reset(0, Episode::training(0));
        let mut play = |slots: usize| (0..slots).for_each(|_| assert!(world.step(&actions).is_ok()));
        // A large swarm's grid changes shape now and then, and its storage grows to the largest.
        play(if pairs > 100 { 1000 } else { 3 });
        assert_eq!(allocation_counter::measure(|| play(500)).count_total, 0, "{preset} with {pairs} pairs");
    }
}

#[test]
fn a_worlds_footprint_is_its_real_peak() {
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let needs = Needs { sensed_power: true, beacons: true, effect: true, true_state: false };
    for changes in [
        "swarm.pairs=3000 spectrum.channels=1",
        "swarm.pairs=3000 spectrum.channels=500 sensing.miss_probability=0.1",
        "swarm.pairs=1000 spectrum.channels=3 sensing.mean_action_delay_slots=20",
        "swarm.pairs=1000 jammers.count=100 sensing.jammer_distance_delay_slots=20 sensing.risk_delay_slots=20",
        "swarm.pairs=5 spectrum.channels=2000 jammers={kind='reactive',count=50,delay_slots=20}",
        "swarm.pairs=5 spectrum.channels=2000 jammers={count=50,groups=[{count=20,kind='reactive',delay_slots=20}]}",
        "swarm.pairs=5 spectrum.channels=2000 jammers={kind='pattern',count=200}",
        "swarm.pairs=1000 spectrum.channels=500 sensing.channels_per_slot=200",
        "swarm.pairs=3000 spectrum.channels=1 traffic={kind='poisson',deadline_slots=20,queue_packets=9999}",
        &format!(
            "swarm.pairs=5 spectrum={{channels=2000,leakage_db=[-9]}} incumbents=[{}]",
            "{channels=[1]},".repeat(200)
        ),
        &format!("swarm.pairs=2000 spectrum.channels=40 listeners=[{}]", "{},".repeat(64)),
    ] {
        let scenario = Scenario::load("open-air", &changes.split(' ').collect::<Vec<_>>()).unwrap();
        let action = |pair: usize| Action { channel: pair % scenario.spectrum.channels, power_level: 0 };
        let play = || {
            let actions: Vec<_> = (0..scenario.swarm.pairs).map(action).collect();
            let mut world = World::new(&scenario);
            world.reset_for(needs, 0, Episode::training(0));
            (0..25).for_each(|_| assert!(world.step(&actions).is_ok()));
        };
        let peak = one_thread.install(|| allocation_counter::measure(play)).bytes_max as f64;
        let stated = scenario.footprint(needs).bytes();
        assert!((0.5 * stated..=stated).contains(&peak), "{changes}: held {peak} bytes of {stated}");
    }
}
