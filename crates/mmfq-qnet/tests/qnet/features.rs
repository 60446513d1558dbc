//! The packed rows against the features worked out plainly from the observation, as the manual defines them.

use mmfq_env::{Action, Observation, Scenario};
use mmfq_qnet::*;

use crate::support::*;

const SLOTS: usize = 30;
/// The sweep moves on by the jammers' width.
const STRIDE: usize = 2;
const DIAGONAL_M: f32 = 559.017;

/// What one pair observed in one slot.
#[derive(Clone)]
struct Seen {
    last: Action,
    success: f32,
    risk: f32,
    counts: Vec<f32>,
    jammed: Vec<f32>,
    distances_m: Vec<f32>,
    sensed_db: Vec<f32>,
    own_snr_db: f32,
    covertness_weight: f32,
}

fn seen(observation: &Observation, pair: usize, hears_neighbours: bool) -> Seen {
    let counts = observation.neighbours().of(pair).iter();
    Seen {
        last: observation.last_action(pair),
        success: observation.successes()[pair],
        risk: observation.risks()[pair],
        counts: counts.map(|&count| if hears_neighbours { f32::from(count) } else { 0.0 }).collect(),
        jammed: observation.jammed(pair).iter().map(|&flag| flag.into()).collect(),
        distances_m: observation.jammer_distances_m().iter().map(|distances_m| distances_m[pair]).collect(),
        sensed_db: observation.sensed_power_db(pair).to_vec(),
        own_snr_db: observation.own_snr_db()[pair],
        covertness_weight: observation.covertness_weights()[pair],
    }
}

fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let values: Vec<_> = values.collect();
    values.iter().sum::<f32>() / values.len() as f32
}

/// A plain mean at first, and a moving average once its weight has fallen to `least_weight`.
fn smoothed(values: impl Iterator<Item = f32>, least_weight: f32) -> f32 {
    values.zip(1..).fold(0.0, |mean, (value, n)| mean + (value - mean) * least_weight.max(1.0 / n as f32))
}

fn of_pair(history: &[Seen], is_sensing: bool) -> Vec<f32> {
    let now = history.last().unwrap();
    let mut inputs = vec![now.success, now.risk, now.counts[now.last.channel].min(3.0) / 2.0];
    if !is_sensing {
        inputs.extend(now.distances_m.iter().map(|distance_m| distance_m / DIAGONAL_M));
        return inputs;
    }
    let n_here = history.iter().rev().take_while(|seen| seen.last.channel == now.last.channel).count();
    let stay = &history[history.len() - n_here..];
    let odds = |seen: &Seen| 0.1 * ((seen.risk + 1e-6) / (1.0 - seen.risk + 1e-6)).log2();
    let sir = |sensed_db: f32| (now.own_snr_db - sensed_db - 20.0) / 20.0;
    inputs.extend([
        (now.own_snr_db - 60.0) / 20.0,
        sir(now.sensed_db[now.last.channel]).clamp(-1.5, 1.5),
        2.0 * smoothed(history.iter().map(|seen| seen.risk), 0.05),
        smoothed(history.iter().map(odds), 0.05),
        2.0 * smoothed(stay.iter().map(|seen| seen.risk), 0.1),
        smoothed(stay.iter().map(odds), 0.1),
        1.0 / n_here as f32,
        3.0 * mean(now.counts.iter().map(|count| count.min(1.0))) - 1.0,
        mean(now.sensed_db.iter().map(|&db| f32::from(db == 0.0))),
        sir(mean(now.sensed_db.iter().copied().filter(|&db| db > 0.0))),
        100.0 / (100.0 + now.distances_m[0].min(now.distances_m[1])),
        2.0 * mean(now.jammed.iter().copied()),
        now.covertness_weight,
    ]);
    inputs
}

fn of_channel(history: &[Seen], channel: usize, is_sensing: bool) -> Vec<f32> {
    let [.., earlier, now] = history else { unreachable!() };
    let behind = (channel + CHANNELS - STRIDE) % CHANNELS;
    let (count, sensed_db) = (now.counts[channel], now.sensed_db[channel]);
    let index = if is_sensing { 0.0 } else { channel as f32 / 10.0 - 1.0 };
    let mut inputs = vec![now.jammed[channel], now.jammed[behind], index, f32::from(channel == now.last.channel)];
    if is_sensing {
        let sir = ((now.own_snr_db - sensed_db - 20.0) / 10.0).clamp(-3.0, 3.0);
        inputs.extend([count.min(1.0), now.jammed[behind] * earlier.jammed[behind], sir, f32::from(sensed_db == 0.0)]);
    } else {
        inputs.extend([count.min(3.0) / 2.0, count.min(1.0)]);
    }
    inputs
}

/// Checks every pair's row in the last slots, by when the sweep's stride is known.
fn check(algorithm: Algorithm, levels: &str) {
    let (train, scenario) = (
        settings(algorithm, |train| train.features = train.features.replace("coordinated", "sensing")),
        crowded_scenario(levels),
    );
    let (format, n_levels) = (PackedFormat::new(&train, Sizes::of(&scenario)), Sizes::of(&scenario).power_levels);
    let is_sensing = algorithm == Algorithm::Cooperative;
    let (mut encoder, mut histories) = (Encoder::new(format, &scenario), vec![Vec::new(); PAIRS]);
    let mut was_ever_used = vec![false; format.shape().n_action_inputs];
    play_crowded(&scenario, SLOTS, |world, moment| {
        encoder.encode(world.observation(), moment);
        // Seeing a slot twice must change nothing.
        encoder.encode(world.observation(), if moment == Moment::First { moment } else { Moment::Again });
        for (pair, (row, history)) in encoder.rows().chunks(format.row_len()).zip(&mut histories).enumerate() {
            history.push(seen(world.observation(), pair, train.mean_action));
            if history.len() < SLOTS - 10 {
                continue;
            }
            let mut want = of_pair(history, is_sensing);
            for (level, channel) in (0..n_levels).flat_map(|level| (0..CHANNELS).map(move |channel| (level, channel))) {
                let mut of_action = of_channel(history, channel, is_sensing);
                if n_levels > 1 {
                    let was_last = level == history.last().unwrap().last.power_level;
                    of_action.extend([level as f32 / (n_levels - 1) as f32, f32::from(was_last)]);
                }
                was_ever_used.iter_mut().zip(&of_action).for_each(|(was, &input)| *was |= input != 0.0);
                want.extend(of_action);
            }
            let got = <[_; 2]>::from(unpacked(&format, row)).concat();
            assert!(largest_gap(&got, &want) < 1e-4, "{algorithm} {levels}, pair {pair}:\n{got:?}\n{want:?}");
        }
    });
    let switched_off = if is_sensing { 1 } else { 2 * usize::from(!train.mean_action) };
    assert_eq!(was_ever_used.iter().filter(|&&was| !was).count(), switched_off, "{algorithm}");
}

/// A row's inputs about the agent, and then those of one action after another.
fn unpacked(format: &PackedFormat, row: &[u32]) -> (Vec<f32>, Vec<f32>) {
    let Inputs { of_agents, of_actions } = Inputs::unpack(format, &[row]).unwrap();
    (values(&of_agents), values(&of_actions.transpose(1, 2).unwrap()))
}

#[test]
fn rows_unpack_to_what_the_pair_observed() {
    for algorithm in [Algorithm::Mfq, Algorithm::Iql, Algorithm::Cooperative] {
        check(algorithm, "[0]");
        check(algorithm, "[0, -10, -20]");
    }
}

#[test]
fn the_flat_network_is_given_the_observation_of_the_paper() {
    let (train, scenario) = (settings(Algorithm::Mfq, |train| train.network = "flat".into()), crowded_scenario("[0]"));
    let format = PackedFormat::new(&train, Sizes::of(&scenario));
    let mut encoder = Encoder::new(format, &scenario);
    play_crowded(&scenario, 5, |world, moment| {
        encoder.encode(world.observation(), moment);
        for (pair, row) in encoder.rows().chunks(format.row_len()).enumerate() {
            let now = seen(world.observation(), pair, true);
            let n_neighbours = now.counts.iter().sum::<f32>().max(1.0);
            let of_channel =
                |at: usize| [now.jammed[at], f32::from(at == now.last.channel), now.counts[at] / n_neighbours];
            let (of_agent, of_actions) = unpacked(&format, row);
            assert!(largest_gap(&of_agent, &of_pair(std::slice::from_ref(&now), false)) < 1e-5);
            assert!(largest_gap(&of_actions, &(0..CHANNELS).flat_map(of_channel).collect::<Vec<_>>()) < 1e-5);
        }
    });
}

#[test]
fn extended_is_sensing_with_the_pairs_queue_and_the_ages_of_its_readings() {
    // A slot carries 80 packets.
    let parts = ["traffic={kind='on-off',deadline_slots=2}", "sensing.channels_per_slot=3", "swarm.may_idle=true"];
    let scenario =
        Scenario::load("open-air", &[&["swarm.pairs=24", "spectrum.channels=21"], &parts[..]].concat()).unwrap();
    let [mut sensing, mut extended] = ["sensing", "extended"].map(|features| {
        let train = settings(Algorithm::Mfq, |train| train.features = features.into());
        let format = PackedFormat::new(&train, Sizes::of(&scenario));
        (format, Encoder::new(format, &scenario))
    });
    play_crowded(&scenario, SLOTS, |world, moment| {
        let observation = world.observation();
        let backlog = observation.backlog().unwrap();
        sensing.1.encode(observation, moment);
        extended.1.encode(observation, moment);
        for pair in 0..PAIRS {
            let [(of_pair, of_actions), (got_of_pair, got_of_actions)] =
                [&sensing, &extended].map(|(format, encoder)| {
                    unpacked(format, &encoder.rows()[pair * format.row_len()..][..format.row_len()])
                });
            let added = [
                world.outcome().throughput[pair],
                f32::from(world.scene().power_w[pair] == 0.0),
                (backlog.queued[pair] / 80.0).min(2.0) - 1.0,
                backlog.due[pair] / 80.0,
                backlog.queued[pair] / 256.0,
                1.0,
            ];
            assert!(largest_gap(&got_of_pair, &[&of_pair[..], &added].concat()) < 1e-6);
            for (action, (got, old)) in got_of_actions.chunks(12).zip(of_actions.chunks(10)).enumerate() {
                let age = f32::from(observation.age_slots(pair).unwrap()[action % CHANNELS]);
                let added = [((1.0 + age).log2() / 4.0).min(2.0), f32::from(action >= CHANNELS)];
                assert!(largest_gap(got, &[&old[..8], &added, &old[8..]].concat()) < 1e-5);
            }
        }
    });
}
