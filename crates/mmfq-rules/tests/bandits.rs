//! The bandits against their equations, Auer's law of regret, and a random choice.

use mmfq_env::{Episode, Policy, Purpose, RngExt, Scenario, World, stream};
use mmfq_rules::{Arms, Bandit, Exp3, Exp3Options, Rule, Ucb, UcbOptions};

fn assert_scores<A: Arms>(arms: &A, options: &A::Options, wants: &[f32]) {
    let scores: Vec<_> = arms.scores(options).collect();
    assert_eq!(scores.len(), wants.len());
    assert!(scores.iter().zip(wants).all(|(got, want)| got == want || (got - want).abs() < 1e-5), "{scores:?}");
}

#[test]
fn ucb_discounts_as_sums_by_hand_say_and_plays_the_highest_bound() {
    let options = UcbOptions { discount: 0.9, exploration: 0.5 };
    let rng = &mut stream(0, Purpose::Task, Episode::training(0));
    let mut arms = Ucb::new(3);
    [(0, -1.0), (1, -3.0), (0, -2.0)].into_iter().for_each(|(arm, reward)| arms.learn(&options, arm, reward));
    let bonus = |plays: f32| 0.5 * (2.71f32.ln() / plays).sqrt();
    assert_scores(&arms, &options, &[-2.81 / 1.81 + bonus(1.81), -3.0 + bonus(0.9), f32::INFINITY]);
    assert_eq!(arms.choose(&options, rng), 2);
    arms.learn(&options, 2, -5.0);
    assert_eq!(arms.choose(&options, rng), 0);
    arms.learn(&options, 1, 9.0);
    assert_eq!(arms.choose(&options, rng), 1);
}

#[test]
fn exp3_weighs_as_sums_by_hand_say_and_draws_by_its_chances() {
    let options = Exp3Options { exploration: 0.2, rate: 0.5, baseline: 0.25 };
    let mut arms = Exp3::new(2);
    arms.learn(&options, 1, 1.25);
    let chance = 0.8 * std::f32::consts::E / (1.0 + std::f32::consts::E) + 0.1;
    assert_scores(&arms, &options, &[1.0 - chance, chance]);
    let rng = &mut stream(0, Purpose::Task, Episode::training(0));
    let n_second: usize = (0..100_000).map(|_| arms.choose(&options, rng)).sum();
    assert!((n_second as f32 / 100_000.0 - chance).abs() < 0.005);
}

/// UCB1 plays an arm that is worse by Δ about 2 ln t / Δ² times, so its regret tends to 2 ln t × Σ 1 / Δ.
#[test]
fn without_a_discount_ucbs_regret_grows_as_the_logarithm_of_time() {
    const CHANCES: [f64; 4] = [0.6, 0.9, 0.5, 0.3];
    const N_RUNS: u64 = 10;
    let options = UcbOptions { discount: 1.0, exploration: 2f64.sqrt() };
    let mut regret_by_decade = [0.0; 6];
    for run in 0..N_RUNS {
        let rng = &mut stream(run, Purpose::Task, Episode::training(0));
        let mut arms = Ucb::new(CHANCES.len());
        for slot in 1..1_000_000u32 {
            let arm = arms.choose(&options, rng);
            arms.learn(&options, arm, f32::from(rng.random_bool(CHANCES[arm])));
            regret_by_decade[slot.ilog10() as usize] += (0.9 - CHANCES[arm]) / N_RUNS as f64;
        }
    }
    let want = 2.0 * (1.0 / 0.3 + 1.0 / 0.4 + 1.0 / 0.6);
    for (n_decades, tolerance) in [(4, 0.25), (5, 0.1), (6, 0.1)] {
        let got = regret_by_decade[..n_decades].iter().sum::<f64>() / (n_decades as f64 * 10f64.ln());
        println!("regret / ln t after 10^{n_decades} slots: {got:.1}, against {want:.1}");
        assert!((got / want - 1.0).abs() < tolerance);
    }
}

fn rewards(policy: &mut dyn Policy, scenario: &Scenario, episodes: std::ops::Range<u64>) -> Vec<f64> {
    let mut world = World::new(scenario);
    episodes.map(|at| world.play(policy, 0, Episode::evaluation(at), |_| Ok(())).unwrap().reward).collect()
}

#[test]
fn each_bandit_beats_a_random_choice_and_starts_every_episode_afresh() {
    let scenario = Scenario::load("open-air", &["swarm.pairs=30", "spectrum.channels=16"]).unwrap();
    let of_random: f64 = rewards(&mut Rule::Random, &scenario, 0..5).iter().sum();
    let ucb = Bandit::<Ucb>::new(UcbOptions::default(), &scenario).unwrap();
    let exp3 = Bandit::<Exp3>::new(Exp3Options::default(), &scenario).unwrap();
    for mut bandit in [Box::new(ucb) as Box<dyn Policy>, Box::new(exp3)] {
        let own = rewards(&mut *bandit, &scenario, 0..5);
        assert!((own.iter().sum::<f64>() - of_random) / 5.0 > 0.02);
        assert_eq!(rewards(&mut *bandit, &scenario, 0..1), own[..1]);
    }
}

#[test]
fn a_bandit_learns_silence_where_sending_only_costs() {
    let scenario = Scenario::load(
        "open-air",
        &["swarm.pairs=5", "spectrum.channels=4", "swarm.may_idle=true", "reward.energy_cost=5"],
    )
    .unwrap();
    let mut ucb = Bandit::<Ucb>::new(UcbOptions::default(), &scenario).unwrap();
    assert!(rewards(&mut ucb, &scenario, 0..1)[0] > -0.1);
}
