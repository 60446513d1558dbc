//! Each fused op against candle's composed ops, and the packed inputs against the observation.

use mmfq_env::{Action, Episode, Needs, Purpose, RngExt, Scenario, World, stream};
use mmfq_qnet::candle::{D, Device, Result, Tensor, Var};
use mmfq_qnet::{
    Adam, Algorithm, Architecture, Batch, Encoder, Inputs, Network, Sharing, Sizes, TrainSettings, Weights,
};

const PAIRS: usize = 24;

/// One slot of a crowded swarm, after enough slots to know the sweep.
fn transitions(scenario: &Scenario, inputs: Inputs) -> (World, Batch) {
    let (mut world, mut encoder, mut batch) = (World::new(scenario), Encoder::new(inputs, scenario), Batch::default());
    let mut rng = stream(0, Purpose::Policy, Episode::training(0));
    batch.after = encoder
        .encode(world.reset_for(Needs { sensed_power: true, ..Needs::default() }, 0, Episode::training(0)))
        .to_vec();
    for _ in 0..20 {
        let Sizes { channels, power_levels, .. } = Sizes::of(scenario);
        let mut choose = |pair| Action {
            channel: rng.random_range(0..if pair < 14 { 2 } else { channels }),
            power_level: rng.random_range(0..power_levels),
        };
        let actions: Vec<_> = (0..PAIRS).map(&mut choose).collect();
        batch.rewards = world.step(&actions).unwrap().reward.to_vec();
        batch.actions = actions.iter().map(|&action| inputs.number(action)).collect();
        batch.before = std::mem::replace(&mut batch.after, encoder.encode(world.observation()).to_vec());
    }
    (world, batch)
}

fn scenario(levels: &str) -> Scenario {
    Scenario::load(
        "paper",
        &[
            "swarm.pairs=24",
            "spectrum.channels=21",
            "jammers.width_channels=2",
            &format!("swarm.power_levels_db={levels}"),
        ],
    )
    .unwrap()
}

/// Unlike a fresh network, this one has biases, and sets that differ.
fn scrambled(train: &TrainSettings, sizes: Sizes, sets: usize, seed: u64) -> Result<Network> {
    let mut rng = stream(seed, Purpose::Learner, Episode::training(0));
    let values =
        Network::random(train, sizes, sets, &mut rng)?.to_vec()?.iter().map(|_| rng.random_range(-0.4..0.4)).collect();
    Network::from_weights(train, sizes, &Weights { sizes, sets, values })
}

fn largest_gap(a: &Tensor, b: &Tensor) -> Result<f32> {
    (a - b)?.abs()?.max_all()?.to_scalar()
}

#[test]
fn fused_scores_and_gradients_equal_the_composed_ones() -> Result<()> {
    for (algorithm, network) in Algorithm::ALL
        .into_iter()
        .flat_map(|algorithm| [(algorithm, Architecture::ChannelWise), (algorithm, Architecture::Flat)])
    {
        if (algorithm, network) == (Algorithm::Cooperative, Architecture::Flat) {
            continue;
        }
        for (sets, levels) in [(1, "[0]"), (PAIRS, "[0]"), (1, "[0, -10, -20]")] {
            let train =
                TrainSettings { network, hidden_units: 48, ..TrainSettings::defaults(algorithm, Sharing::Shared) };
            let scenario = scenario(levels);
            let (online, target) =
                (scrambled(&train, Sizes::of(&scenario), sets, 1)?, scrambled(&train, Sizes::of(&scenario), sets, 2)?);
            let (inputs, batch) = (online.inputs(), transitions(&scenario, online.inputs()).1);
            let composed = |weights: &Tensor, rows: &[u32]| {
                let (of_pairs, of_actions) = inputs.tensors(rows, &Device::Cpu)?;
                online.forward(weights, &of_pairs, &of_actions)
            };
            let real: Vec<u32> =
                (0..inputs.n_actions() as u32).filter(|&number| inputs.action(number).channel < 21).collect();
            let real = Tensor::new(real, &Device::Cpu)?;

            let weights = Var::from_tensor(&online.tensor().copy()?)?;
            let q = composed(&weights, &batch.before)?;
            assert!(
                largest_gap(&online.scores(&batch.before)?.index_select(&real, 1)?, &q.index_select(&real, 1)?)? < 1e-5
            );

            let best_next = composed(target.tensor(), &batch.after)?.index_select(&real, 1)?.max(D::Minus1)?;
            let goal = (Tensor::new(&batch.rewards[..], &Device::Cpu)? + (best_next * 0.95)?)?;
            let taken = q.gather(&Tensor::new(&batch.actions[..], &Device::Cpu)?.unsqueeze(1)?, 1)?.squeeze(1)?;
            let losses = (taken - goal)?.sqr()?.reshape((sets, ()))?.mean(1)?;
            let gradient = online.tensor().ones_like()?;
            let loss = online.td_gradient(&target, &batch, 0.95, &gradient)?;
            assert!((loss - losses.max_all()?.to_scalar::<f32>()?).abs() < 1e-4);
            assert!(
                largest_gap(&gradient, losses.sum_all()?.backward()?.get(&weights).unwrap())? < 1e-4,
                "{algorithm} {network:?} {sets} {levels}"
            );
        }
    }
    Ok(())
}

#[test]
fn fused_adam_equals_the_composed_one() -> Result<()> {
    let (train, sizes) = (TrainSettings::defaults(Algorithm::Mfq, Sharing::Shared), Sizes::of(&scenario("[0]")));
    let (network, mut adam) = (scrambled(&train, sizes, 2, 0)?, Adam::default());
    let mut weights = network.tensor().copy()?;
    let (mut mean, mut square) = (weights.zeros_like()?, weights.zeros_like()?);
    for step in 1..=20 {
        let gradient = scrambled(&train, sizes, 2, step as u64)?.tensor().clone();
        mean = ((mean * 0.9)? + (&gradient * 0.1)?)?;
        square = ((square * 0.999)? + (gradient.sqr()? * 0.001)?)?;
        let stride =
            ((&mean / (1.0 - 0.9f64.powi(step)))? / ((&square / (1.0 - 0.999f64.powi(step)))?.sqrt()? + 1e-8)?)?;
        weights = (weights - (stride * 0.01)?)?;
        assert!(network.adam_step(&mut adam, &gradient, 0.01, 0.0)?);
        assert!(largest_gap(network.tensor(), &weights)? < 1e-5);
    }
    assert_eq!(adam.average().unwrap(), network.to_vec()?);
    assert!(!network.adam_step(&mut adam, &(weights * f64::NAN)?, 0.01, 0.0)?);
    Ok(())
}

#[test]
fn rows_unpack_to_what_the_pair_observed() -> Result<()> {
    let scenario = scenario("[0]");
    for algorithm in [Algorithm::Mfq, Algorithm::Iql] {
        let inputs = Inputs::new(&TrainSettings::defaults(algorithm, Sharing::Shared), Sizes::of(&scenario));
        let (world, batch) = transitions(&scenario, inputs);
        let (of_pairs, of_actions) = inputs.tensors(&batch.after, &Device::Cpu)?;
        let (seen, of_pairs, of_actions) =
            (world.observation(), of_pairs.to_vec2::<f32>()?, of_actions.to_vec3::<f32>()?);
        assert!((0..PAIRS).any(|pair| seen.neighbours().of(pair)[0] > 3));
        for pair in 0..PAIRS {
            let count = |channel: usize| {
                if algorithm == Algorithm::Mfq { f32::from(seen.neighbours().of(pair)[channel]) } else { 0.0 }
            };
            let (own, distance) =
                (seen.last_action(pair).channel, |jammer: usize| seen.jammer_distances_m()[jammer][pair] / 559.017);
            let mut want =
                vec![seen.successes()[pair], seen.risks()[pair], count(own).min(3.0) / 2.0, distance(0), distance(1)];
            for channel in 0..21 {
                let (jammed, next) =
                    (seen.jammed(pair)[channel].into(), seen.jammed(pair)[(channel + 21 - 2) % 21].into());
                want.extend([
                    jammed,
                    next,
                    channel as f32 / 10.0 - 1.0,
                    f32::from(channel == own),
                    count(channel).min(3.0) / 2.0,
                    count(channel).min(1.0),
                ]);
            }
            let got = of_pairs[pair].iter().chain(of_actions[pair][..21].iter().flatten());
            assert!(got.zip(want).all(|(got, want)| (got - want).abs() < 1e-5), "{algorithm} pair {pair}");
        }
    }
    Ok(())
}
