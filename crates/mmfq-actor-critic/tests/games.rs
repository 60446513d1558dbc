//! The actor-critic loop on games without radios.

use std::sync::Arc;

use mmfq_actor_critic::{CriticKind, Networks, PolicyGradient, PolicyGradientSettings};
use mmfq_env::{Episode, Purpose, RngExt, Start, Stream, stream};
use mmfq_qnet::{
    AdaptSettings, Agents, Algorithm, InputShape, LearningSchedule, Moment, NetworkRecipe, Sharing, TrainSettings,
};

const AGENTS: usize = 16;
const SLOTS: usize = 3000;

fn rng(seed: u64) -> Stream {
    stream(seed, Purpose::Learner, Episode::training(0))
}

/// Each agent is told one number, and each of its two actions which it is.
fn rows(seen: &[f32]) -> Vec<u32> {
    seen.iter().flat_map(|&seen| [seen, -1.0, 1.0].map(f32::to_bits)).collect()
}

/// The share of action 1 over the second half of learning. `step` gives the rewards, and changes what the agents see.
fn share_of_ones(
    algorithm: Algorithm,
    discount: f64,
    reconsider: f64,
    mut step: impl FnMut(&[u32], &mut [f32; AGENTS]) -> [f32; AGENTS],
) -> f32 {
    let train = TrainSettings {
        discount,
        learning_rate: 0.01,
        reconsider_start: reconsider,
        reconsider_end: reconsider,
        ..TrainSettings::defaults(algorithm, Sharing::Shared)
    };
    let settings = PolicyGradientSettings::defaults(algorithm);
    let format = Arc::new(InputShape { n_agent_inputs: 1, n_actions: 2, n_action_inputs: 1 });
    let networks = Networks::new(&NetworkRecipe::channel_wise(), settings.critic, format, &train, &mut rng(0)).unwrap();
    let schedule = LearningSchedule::new(&train, &AdaptSettings::defaults(&train), Start::Fresh);
    let agents = Agents { n_choosing: AGENTS, recording_stride: 1, reward_scale: 3.0 };
    let mut learning = PolicyGradient::new(networks, &train, &settings, schedule, agents, rng(1)).unwrap();
    assert_eq!(learning.needs_mean_actions(), settings.critic == CriticKind::MeanField);

    let (mut rng, mut seen, mut n_ones) = (rng(2), [0.0; AGENTS], 0);
    let mut actions = [0; AGENTS];
    for slot in 0..SLOTS {
        learning
            .act(&rows(&seen), if slot == 0 { Moment::First } else { Moment::Next }, &mut rng, &mut actions)
            .unwrap();
        let ones = actions.iter().sum::<u32>();
        n_ones += if slot >= SLOTS / 2 { ones } else { 0 };
        let of_others = |&own: &u32| [AGENTS as u32 - 1 - (ones - own), ones - own].map(|n| n as f32 / AGENTS as f32);
        let mean_actions: Vec<_> = actions.iter().flat_map(of_others).collect();
        let rewards = step(&actions, &mut seen);
        if learning.reward(&rewards, &mean_actions).unwrap() {
            learning.end_rollout(&rows(&seen)).and_then(|()| learning.update()).unwrap();
        }
    }
    n_ones as f32 / (AGENTS * SLOTS / 2) as f32
}

const ALL: [Algorithm; 3] = [Algorithm::Ippo, Algorithm::Mappo, Algorithm::Mfac];

#[test]
fn each_gives_up_a_reward_now_for_more_later_only_if_it_looks_ahead() {
    // Action 1 costs 1 at once, and pays 3 in the next slot.
    let invest = |actions: &[u32], seen: &mut [f32; AGENTS]| {
        std::array::from_fn(|agent| 3.0 * std::mem::replace(&mut seen[agent], actions[agent] as f32) - seen[agent])
    };
    for algorithm in ALL {
        let [far, near] = [0.8, 0.0].map(|discount| share_of_ones(algorithm, discount, 1.0, invest));
        assert!(far > 0.95 && near < 0.05, "{algorithm}: {far} and {near}");
    }
}

#[test]
fn each_finds_the_mixed_equilibrium_of_a_congestion_game() {
    // An action pays its worth less the share of the others that take it. Worths of 0 and 0.4 are level at 70%.
    for (algorithm, reconsider) in ALL.into_iter().flat_map(|algorithm| [(algorithm, 1.0), (algorithm, 0.3)]) {
        let mut noise = rng(3);
        let share = share_of_ones(algorithm, 0.0, reconsider, |actions, _| {
            std::array::from_fn(|agent| {
                let n_alike = actions.iter().filter(|&&other| other == actions[agent]).count() - 1;
                0.4 * actions[agent] as f32 - n_alike as f32 / (AGENTS - 1) as f32 + noise.random_range(-0.1..0.1)
            })
        });
        assert!((share - 0.7).abs() < 0.04, "{algorithm}: {share}");
    }
}
