//! Idling, partial sensing and the radio's optional parts in a whole world, and all parts together.

use mmfq_env::{Action, Episode, Needs, Observation, Outcome, Preset, Scenario, Tally, World, codec};

const NEEDS: Needs = Needs { true_state: false, sensed_power: true, beacons: true, effect: true };
const EVERY_PART: &str = "swarm.may_idle=true swarm.power_levels_db=[0,-10] swarm.retune_share=0.2 \
    reward={switch_cost=0.05,energy_cost=0.1,drop_cost=0.01,incumbent_cost=0.3} spectrum.leakage_db=[-15,-25] \
    propagation={doppler_hz=1,shadowing_db=6,ground='umi-av'} traffic={kind='on-off',off_slots=4,deadline_slots=2} \
    incumbents=[{channels=[1,2],height_m=5,on_slots=3,off_slots=3}] sensing={channels_per_slot=3,miss_probability=0.1} \
    jammers={kind='pattern',synchronous=true}";

fn load(changes: &str) -> Result<Scenario, String> {
    Scenario::load("open-air", &changes.split_whitespace().collect::<Vec<_>>()).map_err(|error| error.to_string())
}

fn start(changes: &str) -> World {
    let mut world = World::new(&load(changes).unwrap());
    world.reset_for(NEEDS, 3, Episode::training(0));
    world
}

/// Actions that wander over the channels and the power levels.
fn wandering(world: &World) -> Vec<Action> {
    let (observation, slot) = (world.observation(), world.observation().slot());
    let action = |pair: usize| Action {
        channel: (pair * (slot / 2 + 1) + pair / 3) % observation.n_channels(),
        power_level: (pair + slot) % 7 % observation.n_power_levels(),
    };
    (0..observation.n_pairs()).map(action).collect()
}

fn wander(world: &mut World) -> Outcome {
    world.step(&wandering(world)).unwrap().clone()
}

#[test]
fn an_idle_pair_sends_nothing_is_nobodys_neighbour_and_still_senses() {
    // So flat a sigmoid would give even a vanishing SINR some risk.
    let mut world = start(
        "swarm.pairs=2 spectrum.channels=2 swarm.may_idle=true reward.energy_cost=0.3 risk.slope_per_db=0.001 \
         interference.neighbour_radius_m=1000 jammers={count=1,width_channels=2}",
    );
    let mut tally = Tally::default();
    let outcome =
        world.step(&[Action { channel: 1, power_level: 1 }, Action { channel: 1, power_level: 0 }]).unwrap().clone();
    tally.add(&world);
    let observation = world.observation();
    assert_eq!([outcome.reward[0], outcome.throughput[0], outcome.risk[0], outcome.success[0]], [0.0; 4]);
    assert_eq!((observation.neighbours().of(0), observation.neighbours().of(1)), (&[0, 1][..], &[0, 0][..]));
    assert!(observation.sensed_power_db(0)[1] > 0.0 && observation.sensed_power_db(1) == [0.0, 0.0]);
    assert!(observation.jammed(0) == [1, 1] && !observation.failed(0));
    assert_eq!((&**observation.sent().unwrap(), observation.throughputs()), (&[0.0, 1.0][..], &outcome.throughput));
    let metrics = tally.means();
    assert_eq!((metrics.duty_cycle, metrics.power_w), (Some(0.5), Some(0.5)));
    assert_eq!(metrics.listener_sinr_db, Some(outcome.listener_sinr_db.unwrap()[1].into()));
}

#[test]
fn a_pair_senses_its_own_channel_and_the_others_in_turn_and_remembers() {
    let sizes = "swarm.pairs=19 spectrum.channels=21 jammers.width_channels=5";
    let (mut partial, mut whole) = (start(&format!("{sizes} sensing.channels_per_slot=3")), start(sizes));
    let mut truths: Vec<Observation> = vec![whole.observation().clone()];
    for slot in 1..40 {
        assert_eq!(wander(&mut partial), wander(&mut whole));
        truths.push(whole.observation().clone());
        let observation = partial.observation();
        let readings = |of: &Observation, pair: usize, channel: usize| {
            (of.jammed(pair)[channel], of.neighbours().of(pair)[channel], of.sensed_power_db(pair)[channel])
        };
        for pair in 0..19 {
            let ages = observation.age_slots(pair).unwrap();
            assert_eq!(
                (ages.iter().filter(|&&age| age == 0).count(), ages[observation.last_action(pair).channel]),
                (3, 0)
            );
            for (channel, &age) in ages.iter().enumerate() {
                let then = truths.get(usize::wrapping_sub(slot, age.into()));
                assert_eq!(
                    readings(observation, pair, channel),
                    then.map_or((0, 0, 0.0), |then| readings(then, pair, channel))
                );
                // Two a slot go round the band in 11 slots.
                assert!(age <= 10 || (age == Observation::NEVER_SENSED && slot < 10));
            }
        }
    }
    assert!(whole.observation().age_slots(0).is_none());
}

#[test]
fn a_link_keeps_its_fade_in_time_but_each_channel_and_episode_has_its_own() {
    let still = "swarm={pairs=1,speed_m_s=0,speed_deviation_m_s=0} jammers.count=0 propagation.doppler_hz";
    let sinrs = |doppler_hz: f64, episode: u64| {
        let mut world = World::new(&load(&format!("{still}={doppler_hz}")).unwrap());
        world.reset(0, Episode::training(episode));
        [0, 0, 1, 0].map(|channel| {
            world.step(&[Action { channel, power_level: 0 }]).unwrap();
            world.kernel().sinr()[0] / world.kernel().snr_per_watt()[0]
        })
    };
    let frozen = sinrs(0.0, 0);
    assert!(frozen[0] == frozen[1] && frozen[0] == frozen[3] && frozen[0] != frozen[2] && frozen != sinrs(0.0, 1));
    let slow = sinrs(0.01, 0);
    assert!(slow[0] != slow[1] && (slow[0].sqrt() - slow[1].sqrt()).abs() < 0.02);
}

#[test]
fn a_pairs_effect_is_what_the_others_lose_by_its_not_idling() {
    for from in ["all", "neighbours"] {
        let mut world = start(&format!("swarm.pairs=23 spectrum.channels=7 interference.from={from} {EVERY_PART}"));
        (0..6).for_each(|_| drop(wander(&mut world)));
        let (before, actions) = (world.snapshot().unwrap(), wandering(&world));
        let outcome = wander(&mut world);
        let effects = outcome.effect.as_ref().unwrap();
        assert!(effects.iter().any(|effect| effect.abs() > 0.01));
        for pair in 0..23 {
            let mut silenced = actions.clone();
            silenced[pair].power_level = 2;
            let mut twin = World::restore(world.scenario(), before.clone()).unwrap();
            let without = &twin.step(&silenced).unwrap().reward;
            let by_hand: f32 =
                (0..23).filter(|&other| other != pair).map(|other| outcome.reward[other] - without[other]).sum();
            assert!((effects[pair] - by_hand).abs() < 1e-3, "{from} {pair}: {} against {by_hand}", effects[pair]);
        }
    }
}

#[test]
fn with_every_part_a_snapshot_goes_on_bit_for_bit_and_a_reset_forgets_all() {
    let changes = format!("swarm.pairs=23 spectrum.channels=7 sensing.mean_action_delay_slots=2 {EVERY_PART}");
    let go_on = |world: &mut World| (0..15).map(|_| (wander(world), seen(world))).collect::<Vec<_>>();
    let mut world = start(&changes);
    let first = go_on(&mut world);
    let saved = codec::encode(&world.snapshot().unwrap());
    let mut twin = World::restore(world.scenario(), codec::decode(&saved).unwrap()).unwrap();
    assert_eq!(twin.kernel().sinr(), world.kernel().sinr());
    assert!(go_on(&mut twin) == go_on(&mut world));
    world.reset_for(NEEDS, 3, Episode::training(0));
    assert!(go_on(&mut world) == first);
}

/// Everything that the pairs observe of each channel, and their queues.
fn seen(world: &World) -> String {
    let observation = world.observation();
    let of_pair = |pair| {
        (
            observation.jammed(pair),
            observation.neighbours().of(pair),
            observation.sensed_power_db(pair),
            observation.age_slots(pair),
        )
    };
    format!("{:?}", ((0..observation.n_pairs()).map(of_pair).collect::<Vec<_>>(), observation.backlog()))
}

#[test]
fn with_every_part_threads_change_no_bit() {
    let changes = format!("swarm.pairs=4200 spectrum.channels=20 area={{width_m=3000,depth_m=2000}} {EVERY_PART}");
    let [one, four] = [1, 4].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let mut world = World::new(&load(&changes).unwrap());
            world.reset(0, Episode::training(0));
            [wander(&mut world), wander(&mut world), wander(&mut world)]
        })
    });
    assert!(one == four && one[2].throughput.iter().any(|&throughput| throughput > 0.0));
}

#[test]
fn no_part_and_no_policy_moves_a_flight_an_arrival_or_an_incumbent() {
    let sizes = "swarm.pairs=9 spectrum.channels=7 jammers={kind='pattern',synchronous=true}";
    let [mut plain, mut busy, mut still] = ["", EVERY_PART, EVERY_PART].map(|parts| start(&format!("{sizes} {parts}")));
    for _ in 0..30 {
        let arrived = |outcome: Outcome| outcome.packets.map(|packets| packets.arrived);
        assert_eq!(arrived(wander(&mut plain)), None);
        assert_eq!(arrived(wander(&mut busy)), arrived(still.step(&[Action::default(); 9]).unwrap().clone()));
        assert_eq!((plain.scene().rx, &plain.jammers()[1].share), (busy.scene().rx, &busy.jammers()[1].share));
        assert_eq!(busy.incumbents()[0].share, still.incumbents()[0].share);
        assert_eq!(busy.kernel().snr_per_watt(), still.kernel().snr_per_watt());
    }
}

#[test]
fn under_a_3gpp_model_listeners_stand_on_its_mast() {
    for (model, mast_m) in [("rma-av", 35.0), ("uma-av", 25.0), ("umi-av", 10.0)] {
        for preset in ["open-air", "urban"] {
            let scenario = Scenario::load(preset, &[&format!("propagation.ground={model}")]).unwrap();
            assert_eq!((scenario.listeners[0].height_m, scenario.model_version()), (mast_m, 2));
        }
    }
    assert_eq!(load("").unwrap().model_version(), 1);
}

#[test]
fn every_preset_passes_its_checks_under_its_name() {
    for (preset, name) in Preset::ALL.into_iter().zip(Preset::NAMES) {
        assert_eq!((preset.name(), &*Scenario::load(name, &[]).unwrap()), (name, &preset.settings()));
    }
}

#[test]
fn bad_values_and_contradictions_are_refused_by_name() {
    for (changes, want) in [
        ("spectrum.leakage_db=[30]", "`spectrum.leakage_db` is [30.0]; list up to 16 shares between -200 and 0 dB"),
        ("spectrum.leakage_db=[nan]", "`spectrum.leakage_db.0` is NaN"),
        ("propagation.doppler_hz=-1", "`propagation.doppler_hz`"),
        ("propagation.shadowing_db=21", "`propagation.shadowing_db`"),
        ("propagation={shadowing_db=4,shadowing_distance_m=0}", "`propagation.shadowing_distance_m`"),
        ("propagation.ground=uma-av spectrum.carrier_hz=28e9", "`spectrum.carrier_hz` is 28000000000, but"),
        ("propagation.ground=uma-av listeners.0.height_m=0", "is 0, but `propagation.ground` assumes a mast of 25 m"),
        ("traffic={kind='poisson',packet_bits=800001}", "`traffic.packet_bits` is 800001, but a slot carries 800000"),
        ("traffic={kind='poisson',rate_packets_s=1e6}", "`traffic.rate_packets_s` gives 100000 packets a slot"),
        ("traffic={kind='poisson',deadline_slots=0}", "`traffic.deadline_slots`"),
        ("traffic.kind=bursts", "`traffic.kind`"),
        ("sensing.channels_per_slot=0", "`sensing.channels_per_slot`"),
        ("incumbents=[{}]", "`incumbents.0.channels` is empty"),
        ("incumbents=[{channels=[80]}]", "`incumbents.0.channels` is [80]; list each channel once"),
        ("incumbents=[{channels=[2,2]}]", "`incumbents.0.channels` is [2, 2]"),
        ("incumbents=[{channels=[2],off_slots=0.5}]", "`incumbents.0.off_slots` is 0.5"),
    ] {
        let refusal = load(changes).unwrap_err();
        assert!(refusal.contains(want), "{changes}: {refusal}");
    }
}
