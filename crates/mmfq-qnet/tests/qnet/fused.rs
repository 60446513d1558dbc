//! The fused ops against the general path, whose gradients are candle's own.

use std::sync::Arc;

use mmfq_env::{Action, RngExt, Scenario};
use mmfq_qnet::candle::{Device, Result, Tensor};
use mmfq_qnet::*;

use crate::support::*;

/// One slot of a crowded swarm, after enough slots to know the sweep. Its actions are yet to be numbered.
fn transitions(scenario: &Scenario, format: PackedFormat) -> (Batch, Vec<Action>) {
    let (mut encoder, mut batch, mut actions) = (Encoder::new(format, scenario), Batch::default(), Vec::new());
    play_crowded(scenario, 20, |world, moment| {
        encoder.encode(world.observation(), moment);
        batch.before = std::mem::replace(&mut batch.after, encoder.rows().to_vec());
        batch.rewards = world.outcome().reward.to_vec();
        actions = (0..PAIRS).map(|pair| world.observation().last_action(pair)).collect();
    });
    (Batch { lengths: vec![1; PAIRS], team_size: 1, ..batch }, actions)
}

/// For each of the general path's weights, the place of the same weight in the fused layout, which pads the actions.
fn places(general: &Autograd, fused: &Fused, format: PackedFormat, is_flat: bool) -> Vec<usize> {
    let InputShape { n_agent_inputs, n_actions, .. } = format.shape();
    let padded = |action: usize| Numbering::padded(CHANNELS).number(Numbering::dense(CHANNELS).action(action as u32));
    let n_padded = n_actions / CHANNELS * 32;
    let input = |input: usize| match input.checked_sub(n_agent_inputs) {
        Some(at) if is_flat => n_agent_inputs + at / n_actions * n_padded + padded(at % n_actions) as usize,
        _ => input,
    };
    let mut of_one = Vec::new();
    for (part, twin) in general.weight_parts().iter().zip(fused.weight_parts()) {
        assert_eq!(part.name, twin.name);
        for at in 0..part.shape[0] * part.shape[1] {
            let (row, column) = (at / part.shape[1], at % part.shape[1]);
            let row = if part.name == "hidden.weight" { input(row) } else { row };
            let column = if part.name.starts_with("output") || part.name == "action_bias" {
                padded(column) as usize
            } else {
                column
            };
            of_one.push(twin.offset + row * twin.shape[1] + column);
        }
    }
    let stride = fused.weights().unwrap().len() / fused.n_networks();
    (0..fused.n_networks()).flat_map(|network| of_one.iter().map(move |at| network * stride + at)).collect()
}

fn scrambled(len: usize, seed: u64) -> Vec<f32> {
    let mut rng = rng(seed);
    (0..len).map(|_| rng.random_range(-0.4..0.4)).collect()
}

fn compare(algorithm: Algorithm, network: &str, n_networks: usize, levels: &str) -> Result<()> {
    let case = format!("{algorithm} {network} {n_networks} {levels}");
    let train = settings(algorithm, |train| (train.network, train.hidden_units) = (network.into(), 48));
    compare_in(&crowded_scenario(levels), train, n_networks, &case)
}

#[test]
fn the_fused_ops_cover_the_later_features_and_a_bias_for_each_action() -> Result<()> {
    let parts = ["traffic.kind=poisson", "sensing.channels_per_slot=3", "swarm.may_idle=true"];
    let scenario =
        Scenario::load("paper", &[&["swarm.pairs=24", "spectrum.channels=21"], &parts[..]].concat()).unwrap();
    for (features, action_bias) in [("sensing", false), ("extended", false), ("coordinated", true), ("paper", true)] {
        let train =
            settings(Algorithm::Mfq, |train| (train.features, train.action_bias) = (features.into(), action_bias));
        compare_in(&scenario, train, 1, features)?;
    }
    Ok(())
}

fn compare_in(scenario: &Scenario, train: TrainSettings, n_networks: usize, case: &str) -> Result<()> {
    let format = PackedFormat::new(&train, Sizes::of(scenario));
    let is_flat = train.network == "flat";
    let recipe = if is_flat { NetworkRecipe::flat() } else { NetworkRecipe::channel_wise() };
    let mut general = Autograd::new(&recipe, Arc::new(format), &train, n_networks, &mut rng(0))?;
    let mut fused = Fused::new(Layout::new(&train, Sizes::of(scenario)), n_networks, &mut rng(0))?;

    // Unlike fresh networks, these have biases, differ from their targets, and differ from each other.
    let places = places(&general, &fused, format, is_flat);
    let unpadded = |values: &[f32]| places.iter().map(|&at| values[at]).collect::<Vec<_>>();
    let [online, target] = [1, 2].map(|seed| scrambled(fused.weights().unwrap().len(), seed));
    general.set_weights(&unpadded(&online))?;
    general.set_target_weights(Some(unpadded(&target)))?;
    fused.set_weights(&online)?;
    fused.set_target_weights(Some(target))?;

    let (batch, actions) = transitions(scenario, format);
    let (dense, padded) = (Numbering::dense(CHANNELS), Numbering::padded(CHANNELS));
    let fused_scores = padded.without_padding(&fused.scores(&batch.before)?, CHANNELS);
    assert!(largest_gap(&fused_scores, &general.scores(&batch.before)?) < 1e-5, "{case}");

    let numbered = |numbering: Numbering| Batch {
        actions: actions.iter().map(|&action| numbering.number(action)).collect(),
        ..batch.clone()
    };
    let losses = [fused.find_gradient(&numbered(padded), 0.95)?, general.find_gradient(&numbered(dense), 0.95)?];
    assert!((losses[0] - losses[1]).abs() < 1e-4, "{case}: {losses:?}");
    assert!(largest_gap(&unpadded(&fused.gradient()?), &general.gradient()?) < 1e-4, "{case}");
    assert!(general.gradient()?.iter().any(|gradient| gradient.abs() > 0.01), "{case}");
    Ok(())
}

#[test]
fn fused_scores_and_gradients_equal_those_of_autograd() -> Result<()> {
    for (algorithm, network) in [
        (Algorithm::Mfq, "channel-wise"),
        (Algorithm::Mfq, "flat"),
        (Algorithm::Iql, "channel-wise"),
        (Algorithm::Iql, "flat"),
        (Algorithm::Cooperative, "channel-wise"),
    ] {
        for (n_networks, levels) in [(1, "[0]"), (PAIRS, "[0]"), (1, "[0, -10, -20]")] {
            compare(algorithm, network, n_networks, levels)?;
        }
    }
    Ok(())
}

#[test]
fn adam_equals_that_of_candle() -> Result<()> {
    use nn::Optimizer;
    let mut weights = scrambled(100, 0);
    let variable = candle::Var::new(&weights[..], &Device::Cpu)?;
    let params = nn::ParamsAdamW { lr: 0.01, weight_decay: 0.0, ..Default::default() };
    let (mut ours, mut theirs) = (Adam::default(), nn::AdamW::new(vec![variable.clone()], params)?);
    for step in 1..=20 {
        let gradient = scrambled(100, step);
        theirs.backward_step(&(variable.as_tensor() * Tensor::new(&gradient[..], &Device::Cpu)?)?.sum_all()?)?;
        assert!(ours.step(&mut weights, &gradient, 0.01, 0.0));
        assert!(largest_gap(&weights, &variable.to_vec1()?) < 1e-5);
    }
    assert_eq!(ours.average().unwrap(), weights);
    assert!(!ours.step(&mut weights, &[f32::NAN; 100], 0.01, 0.0));
    Ok(())
}
