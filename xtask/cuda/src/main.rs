//! Times a training slot on the fused CPU path, and the network's share of one on CUDA. Needs the CUDA toolkit:
//!
//! `cargo run --release --manifest-path xtask/cuda/Cargo.toml`

use std::hint::black_box;
use std::time::Instant;

use candle_core::{Device, Tensor, Var};
use mmfq_env::{Action, Episode, PolicyError, Purpose, Scenario, World, stream};
use mmfq_qnet::{Algorithm, Batch, BuiltIn, Encoder, Learner, QLearner, Start, learn_episode};
use rayon::ThreadPoolBuilder;

type Result<T = ()> = std::result::Result<T, PolicyError>;

const STRETCHES: usize = 9;
const EPISODE: Episode = Episode { split: mmfq_env::Split::Training, index: 0 };

fn main() -> Result {
    let gpu = Device::new_cuda(0)?;
    // SAFETY: events only order work between streams, and there is one stream. They would slow every op.
    unsafe { gpu.as_cuda_device()?.disable_event_tracking() };
    measure(&gpu, 2000, &[])?;
    measure(&gpu, 200, &["swarm.pairs=10000", "area.width_m=5000", "area.depth_m=2500"])
}

/// Prints microseconds per slot over stretches of `slots`, after one stretch to warm up.
fn time(name: &str, slots: usize, mut stretch: impl FnMut() -> Result) -> Result {
    stretch()?;
    let mut times = [0.0; STRETCHES];
    for time in &mut times {
        let start = Instant::now();
        stretch()?;
        *time = start.elapsed().as_secs_f64() * 1e6 / slots as f64;
    }
    times.sort_by(f64::total_cmp);
    println!("  {name:<36}{:>9.1}  ({:.1} to {:.1})", times[STRETCHES / 2], times[0], times[STRETCHES - 1]);
    Ok(())
}

fn measure(gpu: &Device, slots: usize, changes: &[&str]) -> Result {
    let scenario = Scenario::load("paper", &[changes, &[&format!("episode.slots={slots}")]].concat())?;
    let (recipe, n_pairs) = (BuiltIn::defaults(Algorithm::Mfq), scenario.swarm.pairs);
    println!("{n_pairs} pairs: microseconds per slot, median (range) of {STRETCHES} stretches of {slots} slots");
    let mut world = World::new(&scenario);
    let mut learner = QLearner::new(&recipe, &scenario, Start::Fresh, stream(0, Purpose::Learner, EPISODE))?;
    // Fewer pairs reconsider until annealing ends, which would flatter the CPU.
    for _ in 0..recipe.train().anneal_slots.div_ceil(slots as u64) {
        learn_episode(&mut world, &mut learner, 0, EPISODE, || Ok(()))?;
    }

    // The simulation's cost depends on the channels in use, so it replays the learner's own choices.
    let (mut encoder, mut rows) = (Encoder::new(learner.online().inputs(), &scenario), Vec::new());
    let mut played: Vec<Vec<Action>> = Vec::new();
    world.reset(0, EPISODE);
    for _ in 0..slots {
        rows = encoder.encode(world.observation()).to_vec();
        world.step_with(&mut learner)?;
        learner.learn(world.outcome(), world.observation())?;
        played.push((0..n_pairs).map(|pair| world.observation().last_action(pair)).collect());
    }
    for threads in [1, rayon::current_num_threads()] {
        ThreadPoolBuilder::new().num_threads(threads).build()?.install(|| {
            time(&format!("simulation alone, threads = {threads}"), slots, || {
                world.reset(0, EPISODE);
                Ok(played.iter().try_for_each(|actions| world.step(actions).map(drop))?)
            })?;
            time(&format!("whole fused training, threads = {threads}"), slots, || {
                learn_episode(&mut world, &mut learner, 0, EPISODE, || Ok(())).map(drop)
            })
        })?;
    }
    let n_movers = (n_pairs as f64 * recipe.train().reconsider_end) as usize;
    measure_cuda(gpu, slots, &recipe, &learner, &rows[..n_movers * learner.online().inputs().row_len()])
}

/// Leaves out what would only slow the GPU's side: encoding, replay, Boltzmann draws and the averaging of weights.
fn measure_cuda(gpu: &Device, slots: usize, recipe: &BuiltIn, learner: &QLearner, movers: &[u32]) -> Result {
    let (train, network, inputs) = (recipe.train(), learner.online(), learner.online().inputs());
    let Batch { before, actions, rewards, after } = learner.last_batch();
    let target = network.tensor().to_device(gpu)?;
    let weights = Var::from_tensor(&target.copy()?)?;
    let (mut mean, mut square) = (target.zeros_like()?, target.zeros_like()?);

    let upload_batch = || -> Result<_> {
        // Like the fused path, the online pass scores only the action that was taken.
        let (of_pairs, of_actions) = inputs.tensors(before, &Device::Cpu)?;
        let taken: Vec<u32> =
            (0..).step_by(inputs.n_actions()).zip(actions).map(|(row, action)| row + action).collect();
        let of_taken = of_actions.flatten_to(1)?.index_select(&Tensor::new(taken, &Device::Cpu)?, 0)?.unsqueeze(1)?;
        let before = (of_pairs.to_device(gpu)?, of_taken.to_device(gpu)?);
        Ok((before, inputs.tensors(after, gpu)?, Tensor::from_slice(rewards, (rewards.len(), 1), gpu)?))
    };
    let (resident_movers, resident_batch) = (inputs.tensors(movers, gpu)?, upload_batch()?);

    // 80 channels leave no padding to mask.
    let scores = network.forward(&target, &resident_movers.0, &resident_movers.1)?.to_device(&Device::Cpu)?;
    let gaps = (scores - network.scores(movers)?)?.abs()?.flatten_all()?.to_vec1::<f32>()?;
    let gap = gaps.into_iter().max_by(f32::total_cmp).ok_or("no scores")?;
    assert!(gap < 1e-4, "the CUDA scores are off by {gap}");

    for (name, is_resident) in [("CUDA network, inputs resident", true), ("CUDA network, unpack and upload", false)] {
        time(name, slots, || {
            for slot in 0..slots as u64 {
                let seen = if is_resident { resident_movers.clone() } else { inputs.tensors(movers, gpu)? };
                black_box(network.forward(&weights.detach(), &seen.0, &seen.1)?.argmax(1)?.to_vec1::<u32>()?);
                if !slot.is_multiple_of(train.update_every_slots) {
                    continue;
                }
                let (before, after, rewards) = if is_resident { resident_batch.clone() } else { upload_batch()? };
                let best = network.forward(&target, &after.0, &after.1)?.max_keepdim(1)?;
                let goal = (rewards + (best * train.discount)?)?;
                let loss = (network.forward(&weights, &before.0, &before.1)? - goal)?.sqr()?.mean_all()?;
                let slope = loss.backward()?.remove(&weights).ok_or("no gradient")?.detach();
                // Adam. Its bias correction is a scalar, and costs nothing.
                mean = ((&mean * 0.9)? + (&slope * 0.1)?)?;
                square = ((&square * 0.999)? + (slope.sqr()? * 0.001)?)?;
                let step = ((&mean / (square.sqrt()? + 1e-8)?)? * train.learning_rate)?;
                weights.set(&(weights.detach() - step)?)?;
            }
            Ok(gpu.synchronize()?)
        })?;
    }
    println!("  CUDA scores are within {gap:.1e} of the fused ones");
    Ok(())
}
