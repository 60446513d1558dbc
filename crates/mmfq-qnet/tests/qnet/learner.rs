//! Faults that Q-learners are known for.

use std::collections::HashSet;

use mmfq_env::{Episode, Scenario, Unwatched, World};
use mmfq_qnet::codec::{self, CodecError};
use mmfq_qnet::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{learning_of_two_actions, q_learner, recipe, rng, settings};

fn step(world: &mut World, learner: &mut QLearner) {
    world.step_with(learner).unwrap();
    learner.learn(world.outcome(), world.observation()).unwrap();
}

#[test]
fn replay_holds_exactly_the_transitions_that_happened_up_to_each_episodes_last() {
    let scenario = Scenario::load("paper", &["swarm.pairs=5", "episode.slots=3"]).unwrap();
    let recipe = recipe(Algorithm::Mfq, |train| {
        (train.batch_size, train.update_every_slots, train.centre_rewards) = (2000, 9, false)
    });
    let (mut world, mut learner) = (World::new(&scenario), q_learner(&recipe, &scenario));
    let (format, mut happened) = (PackedFormat::new(recipe.train(), Sizes::of(&scenario)), HashSet::new());
    let mut encoder = Encoder::new(format, &scenario);
    let row = |rows: &[u32], at: usize| rows[at * format.row_len()..][..format.row_len()].to_vec();
    for episode in 0..3 {
        encoder.encode(world.reset(0, Episode::training(episode)), Moment::First);
        for _ in 0..3 {
            let before = encoder.rows().to_vec();
            step(&mut world, &mut learner);
            encoder.encode(world.observation(), Moment::Next);
            for pair in 0..5 {
                let action = world.observation().last_action(pair).channel as u32;
                let reward = world.outcome().reward[pair].to_bits();
                happened.insert((row(&before, pair), action, reward, row(encoder.rows(), pair)));
            }
        }
    }
    let batch = learner.learning().last_batch();
    let drawn: HashSet<_> = (0..2000)
        .map(|at| (row(&batch.before, at), batch.actions[at], batch.rewards[at].to_bits(), row(&batch.after, at)))
        .collect();
    assert_eq!((drawn.len(), drawn), (45, happened));
}

#[test]
fn the_time_limit_is_not_terminal() {
    // A lone link without fading earns exactly 1 in every slot, so Q is 1 / (1 − 0.95).
    // Ending at slot 5 would give under 5.
    let lone = [
        "swarm.pairs=1",
        "spectrum.channels=1",
        "episode.slots=5",
        "jammers.count=0",
        "listeners=[]",
        "propagation.fading=none",
    ];
    let scenario = Scenario::load("paper", &lone).unwrap();
    for (algorithm, hidden_layers) in [(Algorithm::Mfq, 1), (Algorithm::Mfq, 2), (Algorithm::Pql, 1)] {
        let recipe = recipe(algorithm, |train| {
            train.hidden_layers = hidden_layers;
            (train.centre_rewards, train.batch_size, train.update_every_slots, train.target_sync_slots) =
                (false, 4, 1, 20);
        });
        let (mut world, mut learner) =
            (World::new(&scenario), recipe.learner(&scenario, Start::Fresh, 0, Episode::training(0)).unwrap());
        for episode in 0..2000 {
            learn_episode(&mut world, &mut *learner, 0, Episode::training(episode), &Unwatched).unwrap();
        }
        learner.freeze();
        let q = learner.scores(world.observation()).unwrap()[0];
        assert!((q - 20.0).abs() < 0.1, "{algorithm}: {q}");
    }
}

#[test]
fn the_target_stands_still_until_it_is_synced() {
    let scenario = Scenario::load("paper", &[]).unwrap();
    for hidden_layers in [1, 2] {
        let recipe = recipe(Algorithm::Mfq, |train| train.hidden_layers = hidden_layers);
        let (mut world, mut learner) = (World::new(&scenario), q_learner(&recipe, &scenario));
        let online = |learner: &QLearner| learner.learning().function().weights().unwrap();
        let target = |learner: &QLearner| learner.learning().function().target_weights().unwrap().unwrap();
        let first = online(&learner);
        world.reset(0, Episode::training(0));
        (0..99).for_each(|_| step(&mut world, &mut learner));
        let trained = online(&learner);
        assert!(trained != first && target(&learner) == first);
        (0..20).for_each(|_| step(&mut world, &mut learner));
        assert!(target(&learner) == trained && online(&learner) != trained);
    }
}

#[test]
fn pairs_with_their_own_weights_start_alike_and_then_differ() {
    let scenario = Scenario::load("paper", &["swarm.pairs=2", "episode.slots=40"]).unwrap();
    for hidden_layers in [1, 2] {
        let recipe =
            recipe(Algorithm::Mfq, |train| (train.weights, train.hidden_layers) = (Sharing::PerPair, hidden_layers));
        let mut learner = q_learner(&recipe, &scenario);
        let are_alike = |learner: &QLearner| {
            let values = learner.weights().unwrap().values;
            values[..values.len() / 2] == values[values.len() / 2..]
        };
        assert!(are_alike(&learner));
        learn_episode(&mut World::new(&scenario), &mut learner, 0, Episode::training(0), &Unwatched).unwrap();
        assert!(!are_alike(&learner));
    }
}

#[test]
fn schedules_run_from_their_first_to_their_last_setting() {
    let recipe = BuiltIn::defaults(Algorithm::Mfq);
    let at = |schedule: Schedule, slot: u64| (schedule.at(slot).temperature, schedule.at(slot).reconsider);
    assert_eq!(
        [0, 2500, 5000, u64::MAX].map(|slot| at(Schedule::training(recipe.train()), slot)),
        [(0.1, 0.2), (0.031_622_775, 0.35), (0.01, 0.5), (0.01, 0.5)]
    );
    let adaptation = Schedule::adaptation(recipe.train(), recipe.adapt());
    assert_eq!([0, 1000].map(|slot| at(adaptation, slot)), [(0.02, 0.5), (0.01, 0.5)]);
    let to_greedy = Schedule::training(&TrainSettings { temperature_end: 0.0, ..recipe.train().clone() });
    assert_eq!([0, 2500, 5000].map(|slot| at(to_greedy, slot).0), [0.1, 0.05, 0.0]);
}

#[test]
fn divergence_stops_training_and_names_the_rate() {
    let scenario = Scenario::load("paper", &[]).unwrap();
    for (algorithm, layers) in [(Algorithm::Mfq, 1), (Algorithm::Mfq, 2), (Algorithm::Pql, 1)] {
        let mut learner = recipe(algorithm, |train| (train.learning_rate, train.hidden_layers) = (1000.0, layers))
            .learner(&scenario, Start::Fresh, 0, Episode::training(0))
            .unwrap();
        let error = learn_episode(&mut World::new(&scenario), &mut *learner, 0, Episode::training(0), &Unwatched)
            .unwrap_err()
            .to_string();
        assert!(
            error.starts_with("training diverged at slot") && error.ends_with("lower `train.learning_rate`"),
            "{error}"
        );
    }
}

#[test]
fn weights_go_only_where_they_fit() {
    let trained_in = Scenario::load("paper", &[]).unwrap();
    let per_pair = recipe(Algorithm::Mfq, |train| train.weights = Sharing::PerPair);
    let flat = recipe(Algorithm::Mfq, |train| train.network = "flat".into());
    let (shared, table) = (BuiltIn::defaults(Algorithm::Mfq), BuiltIn::defaults(Algorithm::Pql));
    for (recipe, fits) in [
        (shared, [true, true, false]),
        (per_pair, [false, true, false]),
        (flat, [true, false, false]),
        (table, [false, false, true]),
    ] {
        let weights = recipe.learner(&trained_in, Start::Fresh, 0, Episode::training(0)).unwrap().weights().unwrap();
        for (key, fits) in ["swarm.pairs", "spectrum.channels", "jammers.count"].into_iter().zip(fits) {
            let other = Scenario::load("contested", &[&format!("{key}=7")]).unwrap();
            match recipe.learner(&other, Start::Adapt(&weights), 0, Episode::training(0)) {
                Ok(_) => assert!(fits, "{key}"),
                Err(error) => assert!(!fits && error.to_string().contains(&format!("`{key}`")), "{error}"),
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn any_cut_or_flipped_bit_in_a_checkpoint_is_caught(values: Vec<u32>, at: prop::sample::Index, bit in 0..8u8) {
        let mut file = Vec::new();
        codec::seal(&values, b"tail", &mut file).unwrap();
        let (version, content) = codec::unseal(&file).unwrap();
        prop_assert_eq!(codec::split(content), Ok((values, &b"tail"[..])));
        let at = at.index(file.len());
        prop_assert_eq!(codec::unseal(&file[..at]), Err(CodecError::Truncated(at)));
        file[at] ^= 1 << bit;
        prop_assert!(codec::unseal(&file).ok().is_none_or(|(read_as, _)| read_as != version));
    }
}

#[test]
fn once_it_has_forgotten_it_learns_from_later_slots_alone() {
    let mut learning = learning_of_two_actions(&settings(Algorithm::Mfq, |train| train.centre_rewards = false), 1, 1.0);
    let rewards_in_batch = |learning: &mut QLearning, reward: f32, slots: usize| {
        for _ in 0..slots {
            learning.act(&[0; 3], Moment::Next, &mut rng(0), &mut [0]).unwrap();
            learning.remember(&[reward], None).unwrap();
        }
        learning.find_gradient().unwrap();
        learning.last_batch().rewards.clone()
    };
    rewards_in_batch(&mut learning, 1.0, 50);
    learning.forget().unwrap();
    assert_eq!(rewards_in_batch(&mut learning, 2.0, 0), [1.0; 128]);
    assert_eq!(rewards_in_batch(&mut learning, 2.0, 4), [2.0; 128]);
}
