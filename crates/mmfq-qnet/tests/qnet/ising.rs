//! Mean-field Q-learning on the Ising model (Yang et al. 2018), with no radio in sight.

use mmfq_env::RngExt;
use mmfq_qnet::*;

use crate::support::{learning_of_two_actions, rng, settings};

const SIDE: usize = 20;
const SITES: usize = SIDE * SIDE;
const SLOTS: usize = 3000;

fn spin(action: u32) -> f32 {
    2.0 * action as f32 - 1.0
}

/// The sum of the four neighbours' spins on the torus.
fn field(actions: &[u32], site: usize) -> f32 {
    let (row, column) = (site / SIDE, site % SIDE);
    let steps = [(1, 0), (SIDE - 1, 0), (0, 1), (0, SIDE - 1)];
    steps.iter().map(|(down, right)| spin(actions[(row + down) % SIDE * SIDE + (column + right) % SIDE])).sum()
}

/// The order parameter |N↑ − N↓| / N, over the last third of a run that cools to `temperature`.
fn order(temperature: f64) -> f32 {
    let train = settings(Algorithm::Mfq, |train| {
        (train.discount, train.learning_rate, train.hidden_units) = (0.0, 0.01, 16);
        (train.temperature_start, train.temperature_end, train.anneal_slots) = (1.6, temperature, 1000);
        (train.reconsider_start, train.reconsider_end) = (0.2, 0.2);
    });
    // A site is told its neighbours' mean action, and each action its own spin: Q(a, ā).
    let mut learning = learning_of_two_actions(&train, SITES, 2.0);

    let mut rng = rng(2);
    let mut actions: Vec<u32> = (0..SITES).map(|_| rng.random_range(0..2)).collect();
    let mut orders = Vec::new();
    for slot in 0..SLOTS {
        let rows = (0..SITES).flat_map(|site| [field(&actions, site) / 4.0, spin(0), spin(1)].map(f32::to_bits));
        let moment = if slot == 0 { Moment::First } else { Moment::Next };
        learning.act(&rows.collect::<Vec<_>>(), moment, &mut rng, &mut actions).unwrap();
        let rewards: Vec<f32> = (0..SITES).map(|site| 0.5 * spin(actions[site]) * field(&actions, site)).collect();
        learning.learn(&rewards, None).unwrap();
        orders.push(actions.iter().map(|&action| spin(action)).sum::<f32>().abs() / SITES as f32);
    }
    orders[2 * SLOTS / 3..].iter().sum::<f32>() / (SLOTS / 3) as f32
}

#[test]
fn spins_order_when_cold_and_not_when_hot() {
    let orders = [0.8, 1.0, 1.6].map(order);
    assert!(orders[0] > 0.9 && orders[1] > 0.9 && orders[2] < 0.25, "{orders:?}");
}
