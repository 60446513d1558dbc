//! A slot allocates nothing once the world is warm.

use mmfq_env::{Action, Episode, Scenario, World};

#[test]
fn slots_do_not_allocate() {
    for (preset, pairs) in [("paper", 100), ("contested", 100), ("paper", 1000), ("open-air", 1000)] {
        let mut world = World::new(&Scenario::load(preset, &[&format!("swarm.pairs={pairs}")]).unwrap());
        let actions: Vec<_> = (0..pairs).map(|pair| Action { channel: pair % 80, power_level: 0 }).collect();
        world.reset(0, Episode::training(0));
        let mut play = |slots: usize| (0..slots).for_each(|_| assert!(world.step(&actions).is_ok()));
        // A large swarm's grid changes shape now and then, and its storage grows to the largest.
        play(if pairs > 100 { 1000 } else { 3 });
        assert_eq!(allocation_counter::measure(|| play(500)).count_total, 0, "{preset} with {pairs} pairs");
    }
}
