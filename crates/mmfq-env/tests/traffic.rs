//! Queues against conservation, Little's law, the M/D/1 queue and sums by hand. `--nocapture` shows the figures.

use mmfq_env::{Action, Episode, Scenario, Tally, World};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Each pair has a channel of its own on which a slot carries 800,000 bits, and nobody jams or listens.
const CLEAR: &str = "swarm.pairs=16 spectrum.channels=16 jammers.count=0 listeners=[] propagation.fading=none";

fn scenario(changes: &str) -> Scenario {
    Scenario::load("open-air", &changes.split_whitespace().collect::<Vec<_>>()).unwrap()
}

fn total(values: &[f32]) -> f64 {
    values.iter().copied().map(f64::from).sum()
}

/// Plays an episode, and shows `each` the world after each slot.
fn play(
    scenario: &Scenario,
    action_of: impl Fn(usize, usize) -> Action,
    mut each: impl FnMut(&World),
) -> mmfq_env::Metrics {
    let (mut world, mut tally) = (World::new(scenario), Tally::default());
    world.reset(1, Episode::training(0));
    for slot in 0..scenario.episode.slots {
        world.step(&(0..scenario.swarm.pairs).map(|pair| action_of(slot, pair)).collect::<Vec<_>>()).unwrap();
        tally.add(&world);
        each(&world);
    }
    tally.means()
}

fn own_channel(_slot: usize, pair: usize) -> Action {
    Action { channel: pair, power_level: 0 }
}

fn arrivals(scenario: &Scenario, action_of: impl Fn(usize, usize) -> Action) -> Vec<f64> {
    let mut counts = Vec::new();
    play(scenario, action_of, |world| counts.extend(world.outcome().packets.as_ref().unwrap().arrived.iter()));
    counts.into_iter().map(|count: f32| count.into()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 60,
        rng_seed: RngSeed::Fixed(11),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn every_packet_is_accounted_for_and_every_drop_is_paid(
        kind in prop_oneof![Just("poisson"), Just("on-off")],
        rate in 1.0..900.0,
        packet_bits in 5_000..400_000u32,
        room in 1..200u32,
        deadline in proptest::option::of(1..6u32),
    ) {
        let deadline = deadline.map_or(String::new(), |slots| format!("traffic.deadline_slots={slots}"));
        let scenario = scenario(&format!(
            "swarm.pairs=21 spectrum.channels=6 episode.slots=150 swarm.may_idle=true swarm.retune_share=0.3 \
             reward.drop_cost=0.01 traffic.kind={kind} traffic.rate_packets_s={rate} traffic.packet_bits={packet_bits} \
             traffic.queue_packets={room} {deadline}"
        ));
        let mut queued = [0.0; 21];
        let wander = |slot: usize, pair: usize| Action { channel: pair * (slot / 3) % 6, power_level: (slot + pair) % 5 / 4 };
        play(&scenario, wander, |world| {
            let (outcome, observation) = (world.outcome(), world.observation());
            let packets = outcome.packets.as_ref().unwrap();
            for (pair, queued) in queued.iter_mut().enumerate() {
                let sends = *queued > 0.0 && observation.last_action(pair).power_level == 0;
                assert_eq!(outcome.sent.as_ref().unwrap()[pair], f32::from(sends));
                assert!(packets.delivered[pair] <= *queued * f32::from(sends));
                *queued += packets.arrived[pair] - packets.delivered[pair] - packets.dropped[pair];
                assert_eq!(observation.backlog().unwrap().queued[pair], *queued);
                assert!(*queued <= room as f32);
                let bits = packets.delivered[pair] * packet_bits as f32;
                assert!((outcome.rate_bit_s[pair] * 0.1 - bits).abs() <= 1e-5 * bits);
                let by_hand = outcome.throughput[pair] - 0.5 * outcome.risk[pair] - 0.01 * packets.dropped[pair];
                assert!((outcome.reward[pair] - by_hand).abs() < 1e-5);
                let longest_wait = scenario.traffic.deadline_slots.unwrap_or(150) as f32;
                assert!((packets.delivered[pair]..=longest_wait * packets.delivered[pair]).contains(&packets.waited_slots[pair]));
            }
        });
    }
}

#[test]
fn the_mean_queue_is_the_rate_times_the_mean_wait() {
    // Pairs share channels under jamming and fading, so service is irregular. Nothing is dropped.
    let scenario = scenario(
        "swarm.pairs=20 spectrum.channels=16 episode.slots=20000 \
         traffic={kind='on-off',rate_packets_s=40,packet_bits=100000,queue_packets=100000}",
    );
    let (mut queued, mut arrived) = (0.0, 0.0);
    let hop = |slot: usize, pair: usize| Action { channel: (pair + slot * (pair / 2)) % 16, power_level: 0 };
    let metrics = play(&scenario, hop, |world| {
        queued += total(&world.observation().backlog().unwrap().queued);
        arrived += total(&world.outcome().packets.as_ref().unwrap().arrived);
    });
    let (mean_queue, by_little) = (queued / 400_000.0, arrived / 400_000.0 / 0.1 * metrics.delay_s.unwrap());
    println!("the mean queue is {mean_queue:.4} packets, and the rate times the wait {by_little:.4}");
    assert!((mean_queue / by_little - 1.0).abs() < 0.001 && mean_queue > 2.1);
    assert!(metrics.delivered.unwrap() > 0.999);
}

#[test]
fn one_packet_a_slot_waits_as_in_the_m_d_1_queue() {
    let scenario = scenario(&format!(
        "{CLEAR} episode.slots=100000 traffic={{kind='poisson',rate_packets_s=7,packet_bits=800000}}"
    ));
    let metrics = play(&scenario, own_channel, |_| {});
    // Pollaczek and Khinchine: 1 + ρ / 2(1 − ρ) slots at a load ρ of 0.7, which is also the share of time spent sending.
    println!("a packet waits {:.3} slots", metrics.delay_s.unwrap() / 0.1);
    assert!((metrics.delay_s.unwrap() / 0.1 - 2.1667).abs() < 0.025);
    for share in [metrics.duty_cycle.unwrap(), metrics.throughput, metrics.power_w.unwrap()] {
        assert!((share - 0.7).abs() < 0.003);
    }
    assert_eq!(metrics.success, 1.0);
}

#[test]
fn arrivals_are_poisson_at_any_rate() {
    for mean in [0.01, 1.0, 40.0, 9000.0] {
        let changes = format!("{CLEAR} episode.slots=10000 traffic={{kind='poisson',rate_packets_s={}}}", mean * 10.0);
        let counts = arrivals(&scenario(&changes), own_channel);
        let average = |of: &dyn Fn(f64) -> f64| counts.iter().map(|&count| of(count)).sum::<f64>() / 160_000.0;
        // Four standard errors each.
        assert!((average(&|count| count) - mean).abs() < 0.01 * mean.sqrt(), "{mean}");
        assert!(
            (average(&|count| (count - mean).powi(2)) - mean).abs() < 0.01 * (mean + 2.0 * mean * mean).sqrt(),
            "{mean}"
        );
        assert!((average(&|count| f64::from(count == 0.0)) - (-mean).exp()).abs() < 0.005, "{mean}");
    }
}

#[test]
fn on_off_sources_keep_their_spells_whatever_the_pairs_do() {
    // With 40 arrivals a slot, a source that is on is never empty.
    let scenario = scenario(&format!("{CLEAR} episode.slots=20000 traffic={{kind='on-off',on_slots=5,off_slots=15}}"));
    let counts = arrivals(&scenario, own_channel);
    assert_eq!(counts, arrivals(&scenario, |_, _| Action::default()));
    let n_on = counts.iter().filter(|&&count| count > 0.0).count() as f64;
    let n_spells =
        counts.iter().zip(&counts[16..]).filter(|&(&before, &now)| before == 0.0 && now > 0.0).count() as f64;
    assert!((n_on / 320_000.0 - 0.25).abs() < 0.008 && (n_on / n_spells - 5.0).abs() < 0.12);
}

#[test]
fn a_silent_pair_loses_each_packet_at_its_deadline() {
    let scenario =
        scenario(&format!("{CLEAR} episode.slots=50 swarm.may_idle=true traffic={{kind='poisson',deadline_slots=3}}"));
    let mut history = vec![0.0; 3];
    let metrics = play(
        &scenario,
        |_, _| Action { channel: 0, power_level: 1 },
        |world| {
            let packets = world.outcome().packets.as_ref().unwrap();
            assert_eq!(packets.dropped[0], history[history.len() - 3]);
            history.push(packets.arrived[0]);
            assert_eq!(world.observation().backlog().unwrap().due[0], history[history.len() - 3]);
        },
    );
    assert_eq!((metrics.delivered, metrics.delay_s, metrics.success), (Some(0.0), None, 0.0));
}
