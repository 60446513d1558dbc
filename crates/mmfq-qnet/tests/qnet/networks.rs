//! The general path: any module, any depth, a memory, and features of the user's own.

use std::collections::HashMap;
use std::sync::Arc;

use mmfq_env::{Episode, Observation, Policy, RngExt, Scenario, Unwatched, World};
use mmfq_qnet::candle::{DType, Device, Result, Tensor};
use mmfq_qnet::nn::{Module, VarBuilder, VarMap};
use mmfq_qnet::*;

use crate::support::*;

fn random(dims: &[usize], seed: u64) -> Result<Tensor> {
    let mut rng = rng(seed);
    let values = (0..dims.iter().product()).map(|_| rng.random_range(-1.0..1.0f32)).collect();
    Tensor::from_vec(values, dims, &Device::Cpu)
}

#[test]
fn a_dense_layer_equals_a_linear_one_forwards_and_backwards() -> Result<()> {
    for (is_rectified, n_outputs) in [(false, 1), (true, 5), (false, 32), (true, 37)] {
        let mut variables = VarMap::new();
        let dense = Dense::new(7, n_outputs, VarBuilder::from_varmap(&variables, DType::F32, &Device::Cpu))?;
        let dense = if is_rectified { dense.rectified() } else { dense };
        variables.set([("weight", random(&[7, n_outputs], 0)?), ("bias", random(&[1, n_outputs], 1)?)].into_iter())?;
        let [weight, bias] = ["weight", "bias"].map(|name| variables.data().lock().unwrap()[name].clone());
        let linear = nn::Linear::new(weight.t()?, Some(bias.squeeze(0)?));
        let inputs = candle::Var::from_tensor(&random(&[4, 3, 7], 2)?)?;
        // A view that is not contiguous.
        let view = inputs.transpose(0, 1)?;
        let sums = linear.forward(&view.contiguous()?)?;
        let outputs = [dense.forward(&view)?, if is_rectified { sums.relu()? } else { sums }];
        assert_equal_both_ways(outputs, [&inputs, &weight, &bias].into_iter())?;
    }
    Ok(())
}

/// Gives every variable random values, and lists them in the order of their names.
fn scramble(variables: &VarMap) -> Result<Vec<(String, candle::Var)>> {
    let mut named: Vec<_> = variables.data().lock().unwrap().clone().into_iter().collect();
    named.sort_by(|a, b| a.0.cmp(&b.0));
    (10..).zip(&named).try_for_each(|(seed, (_, variable))| variable.set(&(random(variable.dims(), seed)? * 0.4)?))?;
    Ok(named)
}

/// Holds two results, and the gradients of one random sum of each, to be equal.
fn assert_equal_both_ways<'a>(outputs: [Tensor; 2], variables: impl Iterator<Item = &'a candle::Var>) -> Result<()> {
    assert!(largest_gap(&values(&outputs[0]), &values(&outputs[1])) < 1e-4);
    let [ours, theirs] = outputs.map(|outputs| (random(outputs.dims(), 3)? * outputs)?.sum_all()?.backward());
    let (ours, theirs) = (ours?, theirs?);
    for variable in variables {
        let want = values(theirs.get(variable).unwrap());
        let size = want.iter().fold(1f32, |size, value| size.max(value.abs()));
        assert!(largest_gap(&values(ours.get(variable).unwrap()), &want) < 1e-4 * size, "{:?}", variable.dims());
    }
    Ok(())
}

/// A perceptron with some variables, out of candle's own layers.
fn by_linear_layers(named: &[(String, candle::Var)], inputs: &Tensor, mut offsets: Option<&Tensor>) -> Result<Tensor> {
    let mut values = inputs.clone();
    for layer in named.chunks(2) {
        let [(name, bias), (_, weight)] = layer else { unreachable!() };
        values = nn::Linear::new(weight.t()?, Some(bias.squeeze(0)?)).forward(&values)?;
        values = offsets.take().map_or(Ok(values.clone()), |offsets| &values + offsets)?;
        values = if name.starts_with("hidden") { values.relu()? } else { values };
    }
    Ok(values)
}

#[test]
fn a_perceptron_equals_linear_layers_on_joined_inputs_forwards_and_backwards() -> Result<()> {
    // The sizes leave every kind of remainder in tiles, blocks and runs of rows.
    for (n_agents, n_actions, n_layers, n_units, n_outputs) in
        [(19, 15, 1, 32, 1), (3, 131, 3, 48, 1), (150, 1, 2, 16, 21), (40, 7, 1, 21, 32)]
    {
        let train = settings(Algorithm::Mfq, |train| (train.hidden_layers, train.hidden_units) = (n_layers, n_units));
        let variables = VarMap::new();
        let builder = VarBuilder::from_varmap(&variables, DType::F32, &Device::Cpu);
        let perceptron = Perceptron::new(19 + 7, n_outputs, &train, builder)?;
        let named = scramble(&variables)?;
        let of_agents = candle::Var::from_tensor(&random(&[n_agents, 19], 0)?)?;
        let inputs =
            Inputs { of_agents: of_agents.as_tensor().clone(), of_actions: random(&[n_agents, 7, n_actions], 1)? };

        let want = by_linear_layers(&named, &inputs.joined()?, None)?;
        let all = named.iter().map(|(_, variable)| variable).chain([&of_agents]);
        assert_equal_both_ways([perceptron.for_each_action(&inputs)?, want], all)?;
    }
    Ok(())
}

#[test]
fn wide_rows_of_any_sparsity_with_offsets_equal_linear_layers_forwards_and_backwards() -> Result<()> {
    for (n_rows, n_inputs, n_units, cut) in
        [(130, 245, 64, 0.8), (7, 64, 112, 0.6), (200, 70, 21, 0.33), (9, 80, 16, 1.0), (5, 99, 32, -1.0)]
    {
        let train = settings(Algorithm::Mfq, |train| (train.hidden_layers, train.hidden_units) = (2, n_units));
        let variables = VarMap::new();
        let perceptron =
            Perceptron::new(n_inputs, 3, &train, VarBuilder::from_varmap(&variables, DType::F32, &Device::Cpu))?;
        let named = scramble(&variables)?;
        let inputs = (random(&[n_rows, n_inputs], 0)?
            * random(&[n_rows, n_inputs], 1)?.gt(cut as f32)?.to_dtype(DType::F32)?)?;
        let offsets = candle::Var::from_tensor(&random(&[n_rows, n_units], 2)?)?;
        let all = || named.iter().map(|(_, variable)| variable);
        assert_equal_both_ways([perceptron.forward(&inputs)?, by_linear_layers(&named, &inputs, None)?], all())?;
        let outputs = [perceptron.with_offsets(&inputs, &offsets)?, by_linear_layers(&named, &inputs, Some(&offsets))?];
        assert_equal_both_ways(outputs, all().chain([&offsets]))?;
    }
    Ok(())
}

#[test]
fn a_gru_equals_that_of_candle_forwards_and_backwards() -> Result<()> {
    use nn::RNN;
    const UNITS: usize = 21;
    let variables = VarMap::new();
    let ours = Gru::new(7, UNITS, VarBuilder::from_varmap(&variables, DType::F32, &Device::Cpu))?;
    let named = scramble(&variables)?;
    let mut theirs = HashMap::new();
    for (layer, short) in named.chunks(2).zip(["ih", "hh"]) {
        theirs.insert(format!("bias_{short}_l0"), layer[0].1.squeeze(0)?);
        theirs.insert(format!("weight_{short}_l0"), layer[1].1.t()?);
    }
    let theirs = nn::gru(7, UNITS, Default::default(), VarBuilder::from_tensors(theirs, DType::F32, &Device::Cpu))?;
    let inputs = candle::Var::from_tensor(&random(&[4, 7], 4)?)?;
    let state = candle::Var::from_tensor(&random(&[4, UNITS], 5)?)?;
    let want = theirs.step(&inputs, &nn::rnn::GRUState { h: state.as_tensor().clone() })?.h;
    let all = named.iter().map(|(_, variable)| variable).chain([&inputs, &state]);
    assert_equal_both_ways([ours.step(&inputs, &state)?, want], all)
}

/// The share of right answers at the end of learning a task that pays for naming the cue of two slots ago.
fn recall(memory: Memory) -> f32 {
    const AGENTS: usize = 32;
    let train = settings(Algorithm::Mfq, |train| {
        (train.memory, train.hidden_units, train.discount, train.learning_rate) = (memory, 16, 0.5, 0.01);
        (train.reconsider_start, train.reconsider_end, train.anneal_slots) = (1.0, 1.0, 500);
    });
    let mut learning = learning_of_two_actions(&train, AGENTS, 1.0);

    let (mut rng, mut actions, mut right) = (rng(2), [0; AGENTS], Vec::new());
    let mut cues = vec![[0; AGENTS]; 2];
    for slot in 0..1000 {
        cues.push(std::array::from_fn(|_| rng.random_range(0..2)));
        let rows = cues[slot + 2].map(|cue| [2.0 * cue as f32 - 1.0, -1.0, 1.0].map(f32::to_bits));
        let moment = if slot == 0 { Moment::First } else { Moment::Next };
        learning.act(rows.as_flattened(), moment, &mut rng, &mut actions).unwrap();
        let rewards: [f32; AGENTS] = std::array::from_fn(|agent| f32::from(actions[agent] == cues[slot][agent]));
        learning.learn(&rewards, None).unwrap();
        right.extend(rewards);
    }
    right[900 * AGENTS..].iter().sum::<f32>() / (100 * AGENTS) as f32
}

#[test]
fn a_gru_learns_what_only_a_memory_can() {
    let [with, without] = [Memory::Gru, Memory::None].map(recall);
    assert!(with > 0.97 && (without - 0.5).abs() < 0.05, "{with} with a memory, {without} without");
}

fn general_recipes() -> [BuiltIn; 6] {
    [
        BuiltIn::defaults(Algorithm::Vdn),
        recipe(Algorithm::Qmix, |train| train.memory = Memory::Gru),
        recipe(Algorithm::Mfq, |train| train.hidden_layers = 2),
        recipe(Algorithm::Cooperative, |train| train.memory = Memory::Gru),
        recipe(Algorithm::Cooperative, |train| train.network = "flat".into()),
        recipe(Algorithm::Iql, |train| {
            (train.weights, train.memory, train.batch_size) = (Sharing::PerPair, Memory::Gru, 16);
            train.network = "flat".into();
        }),
    ]
}

fn small_scenario() -> Scenario {
    let small = ["swarm.pairs=6", "spectrum.channels=5", "jammers.width_channels=1", "episode.slots=30"];
    Scenario::load("paper", &small).unwrap()
}

#[test]
fn a_restored_learner_goes_on_bit_for_bit() {
    let scenario = small_scenario();
    for recipe in general_recipes() {
        assert!(!recipe.is_fused());
        let learn = |learner: &mut QLearner, episode| {
            learn_episode(&mut World::new(&scenario), learner, 0, Episode::training(episode), &Unwatched).unwrap();
            learner.save().unwrap()
        };
        let (mut learner, mut restored) = (q_learner(&recipe, &scenario), q_learner(&recipe, &scenario));
        let saved = learn(&mut learner, 0);
        restored.restore(&saved).unwrap();
        let next = learn(&mut learner, 1);
        assert!(next != saved && next == learn(&mut restored, 1), "{:?}", recipe.train());
    }
}

#[test]
fn asking_for_scores_changes_neither_the_memory_nor_the_choices() {
    let scenario = small_scenario();
    for recipe in general_recipes().into_iter().chain([BuiltIn::defaults(Algorithm::Cooperative)]) {
        let [asked, not_asked] = [true, false].map(|is_asked| {
            let (mut world, mut learner) = (World::new(&scenario), q_learner(&recipe, &scenario));
            world.reset_for(learner.needs(), 0, Episode::training(0));
            for _ in 0..12 {
                if is_asked {
                    let scores = learner.scores(world.observation()).unwrap();
                    assert_eq!((scores.len(), &scores), (6 * 5, &learner.scores(world.observation()).unwrap()));
                }
                world.step_with(&mut learner).unwrap();
                learner.learn(world.outcome(), world.observation()).unwrap();
            }
            learner.save().unwrap()
        });
        assert!(asked == not_asked, "{:?}", recipe.train());
    }
}

#[test]
fn a_memory_needs_room_for_its_sequences() {
    let refusal = |change: &dyn Fn(&mut TrainSettings)| {
        let mut train = settings(Algorithm::Mfq, |train| train.memory = Memory::Gru);
        change(&mut train);
        let recipe = BuiltIn::new(train.clone(), AdaptSettings::defaults(&train)).map_err(|error| error.to_string())?;
        recipe.q_learner(&small_scenario(), Start::Fresh, rng(0)).map(drop).map_err(|error| error.to_string())
    };
    assert_eq!(refusal(&|train| train.sequence_slots = 30), Ok(()));
    assert!(refusal(&|train| train.sequence_slots = 31).unwrap_err().contains("`episode.slots` is only 30"));
    assert!(refusal(&|train| train.sequence_slots = 1).unwrap_err().contains("`train.sequence_slots`"));
    assert!(refusal(&|train| train.replay_slots = 7).unwrap_err().contains("`train.replay_slots` is only 7"));
    assert!(refusal(&|train| train.batch_size = 7).unwrap_err().contains("`train.batch_size` is only 7"));
}

#[test]
fn a_gradient_summed_over_lots_equals_that_of_the_whole_batch() -> Result<()> {
    // A network of the user's own learns in lots of 1,024 actions, so the batch that is repeated needs several.
    let shape = InputShape { n_agent_inputs: 2, n_actions: 40, n_action_inputs: 1 };
    let train = settings(Algorithm::Mfq, |train| (train.memory, train.sequence_slots) = (Memory::Gru, 3));
    let mut network = Autograd::new(&NetworkRecipe::new(ChannelWise::new), Arc::new(shape), &train, 1, &mut rng(0))?;
    let rows = |seed| bytemuck::cast_slice(&values(&random(&[6, shape.row_len()], seed).unwrap())).to_vec();
    let [whole, in_lots] = [1, 11].map(|copies| {
        let batch = Batch {
            before: rows(0).repeat(copies),
            actions: [3, 0, 39, 7, 7, 20].repeat(copies),
            rewards: [0.5, -1.0, 0.0, 1.0, 0.2, 9.0].repeat(copies),
            after: rows(1).repeat(copies),
            lengths: [3, 2].repeat(copies),
            team_size: 1,
        };
        let loss = network.find_gradient(&batch, 0.9).unwrap();
        [vec![loss], network.gradient().unwrap()].concat()
    });
    // The reward of 9 only fills a sequence up, and would put the loss past 10.
    assert!(largest_gap(&whole, &in_lots) < 1e-5 && whole[0] < 2.0);
    Ok(())
}

/// Tells each action whether its channel is jammed, or tells it nothing.
struct Jamming {
    is_blind: bool,
}

impl Features for Jamming {
    fn n_pair_inputs(&self) -> usize {
        0
    }

    fn n_action_inputs(&self) -> usize {
        1
    }

    fn describe(&self, observation: &Observation, pair: usize, _: &mut [f32], of_actions: &mut [f32]) {
        for (input, &jammed) in of_actions.iter_mut().zip(observation.jammed(pair)) {
            *input = if self.is_blind { 0.0 } else { jammed.into() };
        }
    }
}

#[test]
fn a_learner_sees_the_features_that_its_user_supplies() {
    let parts = Parts::default().with_features("jamming", "1", |_| Ok(Jamming { is_blind: false }));
    let parts = parts.with_features("blind", "1", |_| Ok(Jamming { is_blind: true }));
    let half_jammed =
        ["swarm.pairs=2", "spectrum.channels=40", "jammers.width_channels=10", "episode.slots=500", "listeners=[]"];
    let scenario = Scenario::load("paper", &half_jammed).unwrap();
    let [told, blind] = ["Jamming", "blind"].map(|name| {
        let recipe = recipe_with(&parts, Algorithm::Mfq, |train| {
            (train.features, train.discount, train.anneal_slots) = (name.into(), 0.0, 500);
            train.reconsider_end = 1.0;
        });
        let (mut world, mut learner) = (World::new(&scenario), q_learner(&recipe, &scenario));
        let mut learn = |episode| learn_episode(&mut world, &mut learner, 0, Episode::training(episode), &Unwatched);
        learn(0).and_then(|_| learn(1)).unwrap().slot_rewards().iter().sum::<f32>() / 500.0
    });
    assert!(told > blind + 0.1, "{told} against {blind}");
}

#[test]
fn a_network_that_breaks_its_contract_is_refused_with_the_mend() {
    let unsqueezed =
        |shape: InputShape, _: &TrainSettings, variables: VarBuilder| Dense::new(shape.width(), 1, variables);
    let parts = Parts::default().with_network("unsqueezed", "1", unsqueezed);
    let parts = parts.with_network("weightless", "1", |_, _, _| Ok(nn::Activation::Relu));
    let scenario = small_scenario();
    for (network, mend) in [("unsqueezed", "it must give (agents, actions)"), ("weightless", "`VarBuilder`")] {
        let recipe = recipe_with(&parts, Algorithm::Mfq, |train| train.network = network.into());
        let learn = |mut learner: QLearner| {
            learn_episode(&mut World::new(&scenario), &mut learner, 0, Episode::training(0), &Unwatched)
        };
        let error = recipe.q_learner(&scenario, Start::Fresh, rng(0)).and_then(learn).unwrap_err().to_string();
        assert!(error.contains(mend), "{error}");
    }
}
