//! The neighbour counts: their noise, doing without them, and sharing their storage.

use mmfq_env::{Action, Episode, Scenario, World};
use statrs::distribution::{ContinuousCDF, Normal};

/// Every count of some slots in which each pair keeps to one channel.
fn counts(changes: &[&str]) -> Vec<f64> {
    let scenario = Scenario::load("paper", &[&["swarm.pairs=600", "spectrum.channels=3"], changes].concat()).unwrap();
    let actions: Vec<_> = (0..600).map(|pair| Action { channel: pair % 3, power_level: 0 }).collect();
    let (mut world, mut counts) = (World::new(&scenario), Vec::new());
    world.reset(0, Episode::training(0));
    for _ in 0..100 {
        world.step(&actions).unwrap();
        for pair in 0..600 {
            let neighbours = world.observation().neighbours();
            assert!(neighbours.blocks_of(pair)[0][3..].iter().all(|&padding| padding == 0));
            counts.extend(neighbours.of(pair).iter().map(|&count| f64::from(count)));
        }
    }
    counts
}

#[test]
fn errors_of_counts_are_rounded_normals_and_independent() {
    let exact = counts(&[]);
    for deviation in [0.3, 1.0, 2.5, 6.0, 6.5] {
        let noisy = counts(&[&format!("sensing.mean_action_noise_pairs={deviation}")]);
        // Counts this large are never held at 0.
        let both = noisy.iter().zip(&exact).filter(|(_, exact)| **exact > 35.0);
        let errors: Vec<_> = both.map(|(noisy, exact)| noisy - exact).collect();
        let n = errors.len() as f64;
        assert!(n > 100_000.0);
        for most in -12..=12 {
            let share = errors.iter().filter(|&&error| error <= most.into()).count() as f64 / n;
            let want = Normal::standard().cdf((f64::from(most) + 0.5) / deviation);
            assert!((share - want).abs() < 0.005, "{share}, not {want}, up to {most} at {deviation}");
        }
        let variance = errors.iter().map(|error| error * error).sum::<f64>() / n;
        for lag in 1..=6 {
            let covariance = errors.iter().zip(&errors[lag..]).map(|(a, b)| a * b).sum::<f64>() / n;
            assert!((covariance / variance).abs() < 0.012, "at a lag of {lag}");
        }
    }
}

#[test]
fn without_the_counts_nothing_else_in_a_slot_changes() {
    let faults = "sensing={mean_action_noise_pairs=1,risk_noise=0.1,miss_probability=0.1,channels_per_slot=2}";
    for (preset, pairs, channels) in [("paper", 100, 80), ("paper", 300, 200), ("paper", 300, 4), ("open-air", 50, 20)]
    {
        let sizes = [format!("swarm.pairs={pairs}"), format!("spectrum.channels={channels}")];
        let scenario = Scenario::load(preset, &[faults, &sizes[0], &sizes[1]]).unwrap();
        let played = |are_counted| {
            let mut world = World::new(&scenario);
            world.count_neighbours(are_counted);
            world.reset(0, Episode::training(0));
            let slot = |slot: usize| {
                let action = |pair: usize| Action { channel: (pair * pair / 7 + slot) % channels, power_level: 0 };
                let reward = world.step(&(0..pairs).map(action).collect::<Vec<_>>()).unwrap().reward.clone();
                (reward, world.observation().risks().clone(), world.observation().jammed(1).to_vec())
            };
            (0..10).map(slot).collect::<Vec<_>>()
        };
        assert_eq!(played(true), played(false));
    }
}

#[test]
fn worlds_that_trade_their_storage_play_as_they_would_have() {
    let faults = "sensing={mean_action_noise_pairs=1,mean_action_delay_slots=2,channels_per_slot=5}";
    for (preset, pairs) in [("paper", 60), ("paper", 400), ("urban", 250)] {
        let scenario = Scenario::load(preset, &[faults, &format!("swarm.pairs={pairs}")]).unwrap();
        let played = |do_trade| {
            let mut worlds = [0, 1].map(|_| World::new(&scenario));
            (0..).zip(&mut worlds).for_each(|(index, world)| _ = world.reset(0, Episode::training(index)));
            let turn = |turn: usize| {
                worlds.swap(0, 1);
                let [world, other] = &mut worlds;
                if do_trade {
                    world.trade_storage(other);
                }
                let action = |pair: usize| Action { channel: (pair * turn) % 17, power_level: 0 };
                let reward = world.step(&(0..pairs).map(action).collect::<Vec<_>>()).unwrap().reward.clone();
                (reward, world.observation().neighbours().of(pairs - 1).to_vec())
            };
            (0..12).map(turn).collect::<Vec<_>>()
        };
        assert_eq!(played(true), played(false));
    }
}
