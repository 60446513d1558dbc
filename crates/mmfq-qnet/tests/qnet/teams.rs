//! Value decomposition on games without radios.

use std::sync::Arc;

use mmfq_qnet::candle::Result;
use mmfq_qnet::*;

use crate::support::{largest_gap, rng, settings};

/// The two-step game of the QMIX paper (Rashid et al. 2018). The first agent picks one of two matrix games. In one,
/// every joint action pays 7. In the other, the team gets 8 if both pick B, 1 if one does, and else nothing.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Start,
    Safe,
    Risky,
    /// Nothing is ever terminal here, so the game ends in a state that pays nothing and is never left.
    Over,
}

impl State {
    /// Each agent is told the state and which agent it is, and each action which of the two it is.
    fn rows(self) -> Vec<u32> {
        let of_agent = |agent: f32| {
            let is = |state: Self| f32::from(self == state);
            [is(Self::Start), is(Self::Safe), is(Self::Risky), agent, -1.0, 1.0].map(f32::to_bits)
        };
        [of_agent(-1.0), of_agent(1.0)].concat()
    }

    fn step(self, actions: [u32; 2]) -> (Self, f32) {
        match (self, actions) {
            (Self::Start, [0, _]) => (Self::Safe, 0.0),
            (Self::Start, _) => (Self::Risky, 0.0),
            (Self::Safe, _) => (Self::Over, 7.0),
            (Self::Risky, [first, second]) => (Self::Over, [0.0, 1.0, 8.0][(first + second) as usize]),
            (Self::Over, _) => (Self::Over, 0.0),
        }
    }
}

/// The return of the greedy team, after learning from uniformly random play as in the paper.
fn greedy_return(algorithm: Algorithm, seed: u64) -> f32 {
    let train = settings(algorithm, |train| {
        (train.discount, train.learning_rate, train.batch_size) = (0.9, 0.005, 32);
        (train.temperature_start, train.temperature_end) = (1e6, 1e6);
        (train.reconsider_start, train.reconsider_end) = (1.0, 1.0);
        (train.update_every_slots, train.replay_slots, train.centre_rewards) = (2, 2000, false);
    });
    let shape = InputShape { n_agent_inputs: 4, n_actions: 2, n_action_inputs: 1 };
    let network = Autograd::new(&NetworkRecipe::channel_wise(), Arc::new(shape), &train, 1, &mut rng(seed)).unwrap();
    let schedule = LearningSchedule::new(&train, &AdaptSettings::defaults(&train), Start::Fresh);
    let agents = Agents { n_choosing: 2, recording_stride: 1, reward_scale: 8.0 };
    let mut learning = QLearning::new(Box::new(network), &train, schedule, agents, rng(seed + 100));

    let (mut rng, mut actions) = (rng(seed + 200), [0; 2]);
    for _ in 0..2000 {
        let mut state = State::Start;
        for (slot, moment) in [Moment::First, Moment::Next, Moment::Next].into_iter().enumerate() {
            learning.act(&state.rows(), moment, &mut rng, &mut actions).unwrap();
            let (next, reward) = state.step(actions);
            learning.learn(&[reward; 2], (slot == 2).then(|| next.rows()).as_deref()).unwrap();
            state = next;
        }
    }
    learning.freeze();
    let greedy = |state: State| {
        let q = learning.function().scores(&state.rows()).unwrap();
        state.step([u32::from(q[1] > q[0]), u32::from(q[3] > q[2])])
    };
    greedy(greedy(State::Start).0).1
}

#[test]
fn qmix_solves_the_two_step_game_where_vdn_does_not() {
    // A sum values the risky game at 6.5 at most, and so settles for 7.
    assert_eq!([0, 1, 2].map(|seed| greedy_return(Algorithm::Vdn, seed)), [7.0; 3]);
    assert_eq!([0, 1, 2].map(|seed| greedy_return(Algorithm::Qmix, seed)), [8.0; 3]);
}

#[test]
fn a_teams_loss_is_that_of_its_mean_q_and_mean_reward_in_each_slot() -> Result<()> {
    let shape = InputShape { n_agent_inputs: 1, n_actions: 2, n_action_inputs: 1 };
    let train = settings(Algorithm::Vdn, |train| (train.memory, train.sequence_slots) = (Memory::Gru, 2));
    let mut network = Autograd::new(&NetworkRecipe::channel_wise(), Arc::new(shape), &train, 1, &mut rng(0))?;
    let row = |seen: f32| [seen, -1.0, 1.0].map(f32::to_bits);
    // One team of three agents over two slots, as (agents, slots).
    let (seen, rewards) = ([0.1, 0.9, -0.7, 0.4, 2.0, -1.5], [1.0, 4.0, 2.0, 0.0, 3.0, -1.0]);
    let before = seen.map(row).concat();
    let actions = vec![0, 1, 1, 1, 0, 0];
    let batch =
        Batch { after: before.clone(), before, actions, rewards: rewards.into(), lengths: vec![2; 3], team_size: 3 };

    let mut want = 0.0;
    for (slot, moment) in [Moment::First, Moment::Next].into_iter().enumerate() {
        let rows = [0, 1, 2].map(|agent| row(seen[2 * agent + slot])).concat();
        network.observe(&rows, moment)?;
        let q = network.scores(&rows)?;
        let error = |agent: usize| q[2 * agent + batch.actions[2 * agent + slot] as usize] - rewards[2 * agent + slot];
        want += ((0..3).map(error).sum::<f32>() / 3.0).powi(2) / 2.0;
    }
    assert!(largest_gap(&[network.find_gradient(&batch, 0.0)?], &[want]) < 1e-5);
    Ok(())
}
