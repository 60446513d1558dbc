//! What the tests share.

use std::sync::Arc;

use mmfq_env::{Action, Episode, Needs, Purpose, RngExt, Scenario, Stream, World, stream};
use mmfq_qnet::*;

pub const PAIRS: usize = 24;
pub const CHANNELS: usize = 21;

pub fn rng(seed: u64) -> Stream {
    stream(seed, Purpose::Learner, Episode::training(0))
}

pub fn settings(algorithm: Algorithm, change: impl Fn(&mut TrainSettings)) -> TrainSettings {
    let mut train = TrainSettings::defaults(algorithm, Sharing::Shared);
    change(&mut train);
    train
}

pub fn recipe(algorithm: Algorithm, change: impl Fn(&mut TrainSettings)) -> BuiltIn {
    recipe_with(&Parts::default(), algorithm, change)
}

pub fn recipe_with(parts: &Parts, algorithm: Algorithm, change: impl Fn(&mut TrainSettings)) -> BuiltIn {
    let train = settings(algorithm, change);
    BuiltIn::with_parts(train.clone(), AdaptSettings::defaults(&train), parts).unwrap()
}

pub fn q_learner(recipe: &BuiltIn, scenario: &Scenario) -> QLearner {
    recipe.q_learner(scenario, Start::Fresh, rng(0)).unwrap()
}

/// Q-learning without radios. A row holds one input about the agent, and one about each of its two actions.
pub fn learning_of_two_actions(train: &TrainSettings, n_agents: usize, reward_scale: f64) -> QLearning {
    let shape = InputShape { n_agent_inputs: 1, n_actions: 2, n_action_inputs: 1 };
    let network = Autograd::new(&NetworkRecipe::channel_wise(), Arc::new(shape), train, 1, &mut rng(0));
    let schedule = LearningSchedule::new(train, &AdaptSettings::defaults(train), Start::Fresh);
    let agents = Agents { n_choosing: n_agents, recording_stride: 1, reward_scale };
    QLearning::new(Box::new(network.unwrap()), train, schedule, agents, rng(1))
}

/// A small swarm whose band does not fill a whole number of blocks.
pub fn crowded_scenario(levels: &str) -> Scenario {
    let levels = format!("swarm.power_levels_db={levels}");
    Scenario::load("paper", &["swarm.pairs=24", "spectrum.channels=21", "jammers.width_channels=2", &levels]).unwrap()
}

/// Plays random actions, most of them on two channels, and shows `each` the world after the reset and after each slot.
pub fn play_crowded(scenario: &Scenario, slots: usize, mut each: impl FnMut(&World, Moment)) {
    let (mut world, mut rng) = (World::new(scenario), rng(0));
    world.reset_for(Needs::of_all_senses(true), 0, Episode::training(0));
    each(&world, Moment::First);
    for _ in 0..slots {
        let Sizes { channels, power_levels, .. } = Sizes::of(scenario);
        let choose = |pair| Action {
            channel: rng.random_range(0..if pair < 14 { 2 } else { channels }),
            power_level: rng.random_range(0..power_levels),
        };
        world.step(&(0..PAIRS).map(choose).collect::<Vec<_>>()).unwrap();
        each(&world, Moment::Next);
    }
}

pub fn largest_gap(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    assert!(a.iter().chain(b).all(|value| value.is_finite()));
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

pub fn values(tensor: &candle::Tensor) -> Vec<f32> {
    tensor.flatten_all().unwrap().to_vec1().unwrap()
}
