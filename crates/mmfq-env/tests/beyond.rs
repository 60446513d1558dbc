//! What a scenario can hold beyond the paper.

use mmfq_env::channel::{ChannelModel, LineOfSight, MeanLink, PathLoss, db_to_ratio, least_detection_error};
use mmfq_env::{Action, Episode, JammerModel, Needs, Scenario, Stream, World};

const ALL: Needs = Needs { true_state: false, sensed_power: true, beacons: true, effect: true };

fn start(scenario: &Scenario) -> World {
    let mut world = World::new(scenario);
    world.reset_for(ALL, 3, Episode::training(0));
    world
}

fn world(changes: &[&str]) -> World {
    start(&Scenario::load("open-air", changes).unwrap())
}

fn step(world: &mut World, channel_of: impl Fn(usize) -> usize) {
    let actions: Vec<_> =
        (0..world.scenario().swarm.pairs).map(|pair| Action { channel: channel_of(pair), power_level: 0 }).collect();
    world.step(&actions).unwrap();
}

/// The channels that a lone jammer covers at the end of each of some slots.
fn jammed_channels(changes: &[&str], slots: usize, channel_at: impl Fn(usize) -> usize) -> Vec<Vec<usize>> {
    let mut world = world(&[&["jammers.count=1", "jammers.dwell_slots=1", "swarm.pairs=3"], changes].concat());
    let slot = |slot: usize| {
        step(&mut world, |_| channel_at(slot));
        (0..80).filter(|&channel| world.observation().jammed(0)[channel] == 1).collect()
    };
    (0..slots).map(slot).collect()
}

#[test]
fn each_kind_of_jammer_moves_as_it_says() {
    let share_of_moves = |changes: &[&str], by: usize| {
        jammed_channels(changes, 2000, |_| 0).windows(2).filter(|two| (two[0][0] + by) % 80 == two[1][0]).count() as f64
            / 1999.0
    };
    assert_eq!(share_of_moves(&["jammers.kind=constant"], 0), 1.0);
    assert_eq!(share_of_moves(&["jammers.stride_channels=-7"], 73), 1.0);
    assert!(share_of_moves(&["jammers.kind=random"], 1) < 0.03);
    for (by, want) in [(0, 0.2), (1, 0.6), (79, 0.2)] {
        assert!((share_of_moves(&["jammers.kind=markov"], by) - want).abs() < 0.04);
    }
    let comb = jammed_channels(&["jammers.kind=comb", "jammers.width_channels=4"], 5, |_| 0);
    assert!(comb.iter().all(|teeth| *teeth == [0, 20, 40, 60].map(|gap| comb[0][0] + gap)));
    let reactive = jammed_channels(&["jammers.kind=reactive", "jammers.delay_slots=3"], 40, |slot| slot * 7 % 80);
    assert!((3..40).all(|slot| reactive[slot] == [(slot - 3) * 7 % 80]));
}

#[test]
fn the_listener_that_hears_best_sets_the_risk() {
    let heard_db = |listeners: &str| {
        world(&["propagation.fading=none", &format!("listeners=[{listeners}]")])
            .outcome()
            .listener_sinr_db
            .clone()
            .unwrap()
    };
    let (west, deaf, both) =
        (heard_db("{x_m=0}"), heard_db("{x_m=400, noise_dbm=-60}"), heard_db("{x_m=0}, {x_m=400, noise_dbm=-60}"));
    assert!((0..100).all(|pair| both[pair] == west[pair].max(deaf[pair])) && both != west && both != deaf);
    let mut moving = world(&["listeners=[{path='line', speed_m_s=20}]"]);
    step(&mut moving, |_| 0);
    let at = moving.scene().listeners[0].position;
    assert!(((at.x - 250.0).hypot(at.y - 125.0) - 2.0).abs() < 1e-3);
}

#[test]
fn the_energy_detector_can_be_the_risk() {
    let world = world(&["risk.model=energy-detector", "risk.detector_samples=30"]);
    for (risk, &heard_db) in world.outcome().risk.iter().zip(world.outcome().listener_sinr_db.as_ref().unwrap().iter())
    {
        assert!((f64::from(1.0 - risk) - least_detection_error(30, db_to_ratio(heard_db.into()))).abs() < 1e-3);
    }
}

#[test]
fn groups_have_their_own_power_height_speed_link_and_weight() {
    let mut world = world(&[
        "swarm.groups=[{pairs=10, power_w=0.1, height_m=30, speed_m_s=0, link_min_m=2, link_max_m=3, \
         covertness_weight=2}]",
        "swarm.speed_deviation_m_s=0",
    ]);
    let before = world.scene().tx.clone();
    step(&mut world, |pair| pair % 80);
    let (scene, outcome) = (world.scene(), world.outcome());
    for pair in 0..100 {
        let (power_w, height_m, weight) = if pair < 10 { (0.1, 30.0, 2.0) } else { (1.0, 80.0, 0.5) };
        assert_eq!(
            (scene.power_w[pair], scene.rx.z[pair], scene.tx.get(pair) == before.get(pair)),
            (power_w, height_m, pair < 10)
        );
        assert!(pair >= 10 || (scene.tx.get(pair) - scene.rx.get(pair)).norm() <= 3.001);
        assert!((outcome.reward[pair] - outcome.throughput[pair] + weight * outcome.risk[pair]).abs() < 1e-6);
    }
}

#[test]
fn lower_power_is_heard_less_and_throughput_stays_normalised_at_full_power() {
    let changes = [
        "swarm.pairs=1",
        "jammers.count=0",
        "propagation.fading=none",
        "spectrum.rate_cap_bit_s_hz=inf",
        "swarm.power_levels_db=[0, -30]",
    ];
    let [(full, snr), (low, _)] = [0, 1].map(|power_level| {
        let mut world = world(&changes);
        (world.step(&[Action { channel: 0, power_level }]).unwrap().clone(), world.kernel().snr_per_watt()[0])
    });
    assert!((full.listener_sinr_db.unwrap()[0] - low.listener_sinr_db.unwrap()[0] - 30.0).abs() < 1e-3);
    assert!((low.throughput[0] - (1.0 + snr / 1000.0).log2() / (1.0 + snr).log2()).abs() < 1e-5);
}

#[test]
fn sensing_can_miss_lag_blur_and_hide_without_changing_the_truth() {
    let mut true_view = world(&["jammers.width_channels=20"]);
    let faulty = |keys: &str| world(&["jammers.width_channels=20", &format!("sensing={{{keys}}}")]);
    let mut late = faulty("risk_delay_slots=2, jammer_distance_delay_slots=2, mean_action_delay_slots=2");
    let mut hidden = faulty("risk_hidden=true, jammer_distance_hidden=true, mean_action_hidden=true");
    let mut noisy = faulty(
        "miss_probability=0.3, false_alarm_probability=0.1, risk_noise=0.1, jammer_distance_noise_m=5, \
         mean_action_noise_pairs=1, sensed_power_noise_db=2",
    );
    let (mut history, mut reports, mut squared_m) = (vec![true_view.observation().clone()], [[0.0f64; 2]; 2], 0.0);
    for slot in 1..=40usize {
        [&mut true_view, &mut late, &mut hidden, &mut noisy]
            .into_iter()
            .for_each(|world| step(world, |pair| (pair + slot) % 80));
        assert!([&late, &hidden, &noisy].iter().all(|world| world.outcome() == true_view.outcome()));
        history.push(true_view.observation().clone());
        let (truth, then, late, hidden, noisy) = (
            &history[slot],
            &history[slot.saturating_sub(2)],
            late.observation(),
            hidden.observation(),
            noisy.observation(),
        );
        assert!(late.risks() == then.risks() && late.jammer_distances_m() == then.jammer_distances_m());
        assert!(
            late.neighbours().of(5) == then.neighbours().of(5) && late.sensed_power_db(5) == then.sensed_power_db(5)
        );
        assert!(
            hidden
                .risks()
                .iter()
                .chain(hidden.jammer_distances_m()[0].iter())
                .chain(hidden.sensed_power_db(99))
                .all(|&value| value == 0.0)
        );
        assert!(hidden.mean_action(5).all(|share| share == 0.0));
        assert!(
            noisy.risks() != truth.risks()
                && noisy.neighbours().of(5) != truth.neighbours().of(5)
                && noisy.sensed_power_db(5) != truth.sensed_power_db(5)
        );
        assert!(noisy.neighbours().of(5).iter().all(|&count| count < 10) && noisy.jammed(0) != noisy.jammed(1));
        for pair in 0..100 {
            squared_m += (noisy.jammer_distances_m()[0][pair] - truth.jammer_distances_m()[0][pair]).powi(2) / 4000.0;
            truth
                .jammed(pair)
                .iter()
                .zip(noisy.jammed(pair))
                .for_each(|(&is, &seems)| reports[usize::from(is)][usize::from(seems)] += 1.0);
        }
    }
    let [false_alarms, detections] = reports.map(|[clear, jammed]| jammed / (clear + jammed));
    assert!(
        (false_alarms - 0.1).abs() < 0.005 && (detections - 0.7).abs() < 0.005 && (squared_m.sqrt() - 5.0).abs() < 0.3
    );
}

#[test]
fn a_pairs_effect_is_what_the_others_would_lose_or_gain_without_it() {
    for from in ["all", "neighbours"] {
        let changes = [
            &format!("interference.from={from}"),
            "listeners=[{}, {x_m=0}]",
            "swarm.groups=[{pairs=30, height_m=40, covertness_weight=2}]",
        ];
        // Channel 0 holds more than a block of pairs. A pair that moves to the unused channel 79 is silent to the rest.
        let channel_of = |pair: usize| if pair < 20 { 0 } else { pair % 30 };
        for silent in [0, 19, 47, 99] {
            let (mut with, mut without) = (world(&changes), world(&changes));
            step(&mut with, channel_of);
            step(&mut without, |pair| if pair == silent { 79 } else { channel_of(pair) });
            let change: f32 = (0..100)
                .filter(|&pair| pair != silent)
                .map(|pair| with.outcome().reward[pair] - without.outcome().reward[pair])
                .sum();
            assert!((with.outcome().effect.as_ref().unwrap()[silent] - change).abs() < 1e-3, "{from}, pair {silent}");
        }
    }
}

#[test]
fn sensed_power_is_the_mean_power_of_the_others() {
    let world = world(&[
        "propagation.fading=rician",
        "swarm.pairs=37",
        "spectrum.channels=21",
        "swarm.groups=[{pairs=9, height_m=20, power_w=3}]",
    ]);
    let (scene, loss) = (world.scene(), PathLoss::new(2e9, 2.2));
    let snr = |from: usize, to: usize| {
        f64::from(scene.power_w[from]) * loss.gain((scene.tx.get(from) - scene.rx.get(to)).norm().into())
            / 10f64.powf(-14.5)
    };
    for (pair, channel) in (0..37).flat_map(|pair| (0..21).map(move |channel| (pair, channel))) {
        let total: f64 = (0..37)
            .filter(|&other| other != pair && scene.channel[other] == channel as u32)
            .map(|other| snr(other, pair))
            .sum();
        assert!(
            (f64::from(world.observation().sensed_power_db(pair)[channel]) - 10.0 * (1.0 + total).log10()).abs() < 0.01
        );
        assert!((f64::from(world.observation().own_snr_db()[pair]) - 10.0 * snr(pair, pair).log10()).abs() < 0.01);
    }
}

#[test]
fn aerial_models_are_refused_outside_their_range() {
    for (change, want) in [
        ("swarm.height_m=20", "`swarm.height_m` is 20, but `propagation.ground` holds only from 22.5 to 300 m"),
        ("jammers.height_m=400", "`jammers.height_m` is 400"),
        ("area.width_m=9000", "holds to 4000 m"),
    ] {
        assert!(
            Scenario::load("open-air", &["propagation.ground=uma-av", change]).unwrap_err().to_string().contains(want)
        );
    }
    assert!(world(&["propagation.ground=uma-av"]).outcome().risk != world(&[]).outcome().risk);
}

#[test]
fn own_models_take_the_place_of_the_built_in_ones() {
    #[derive(Debug)]
    struct Steep;
    impl ChannelModel for Steep {
        fn link(&self, ground_range_m: f64, from_height_m: f64, to_height_m: f64) -> MeanLink {
            let rise_m = (from_height_m - to_height_m).abs();
            let los_probability = LineOfSight::SUBURBAN.probability(rise_m.atan2(ground_range_m).to_degrees());
            MeanLink { gain: PathLoss::new(2e9, 3.0).gain(rise_m.hypot(ground_range_m)), los_probability }
        }
    }
    #[derive(Clone)]
    struct Twice;
    impl JammerModel for Twice {
        fn hop(&mut self, _: usize, _: &[f32], _: &mut Stream, covered: &mut Vec<usize>) {
            covered.extend([5, 85]);
        }
    }
    let own = start(&Scenario::load("open-air", &[]).unwrap().with_channel_model(Steep));
    let built_in = world(&["propagation.exponent=3", "propagation.environment=suburban"]);
    assert!(own.outcome().reward.iter().zip(built_in.outcome().reward.iter()).all(|(a, b)| (a - b).abs() < 1e-3));
    let own = start(&Scenario::load("open-air", &[]).unwrap().with_jammer_model(Twice));
    assert!(
        own.scene().jammers[0]
            .share
            .iter()
            .enumerate()
            .all(|(channel, share)| (share - f32::from(channel == 5)).abs() < 1e-6)
    );
}

#[test]
fn logs_drive_pairs_jammers_and_listeners_once_they_fit() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("west.csv", "t,x,y,z\n100,0,10,50\n110,-100,10,60\n");
    write("flat.csv", "t,x,y\n0,5,5\n10,5,25\n");
    write(
        "mine.toml",
        "swarm.traces = ['west.csv', 'flat.csv']\njammers.traces = ['west.csv']\n[[listeners]]\ntrace = 'flat.csv'\n",
    );
    let load =
        |changes: &[&str]| Scenario::load(folder.path().join("mine.toml"), changes).map_err(|error| error.to_string());
    let refusal = load(&[]).unwrap_err();
    assert!(
        ["set `episode.slots` to 100 or less", "set `traces.offset_x_m` to 100", "10 s; x -100 to 0 m"]
            .iter()
            .all(|part| refusal.contains(part)),
        "{refusal}"
    );
    let mended = ["episode.slots=100", "traces.offset_x_m=100"];
    assert!(load(&[mended[0], mended[1], "swarm.pairs=100"]).unwrap_err().contains("the traces hold 2 flights"));
    assert!(
        load(&[mended[0], mended[1], "traces.axes=ned", "traces.offset_y_m=100"])
            .unwrap_err()
            .contains("under the ground")
    );

    let scenario = load(&mended).unwrap();
    let mut world = start(&scenario);
    (0..25).for_each(|_| step(&mut world, |_| 0));
    let scene = world.scene();
    let places = [scene.tx.get(0), scene.tx.get(1), scene.jammers[0].position, scene.listeners[0].position]
        .map(<[f32; 3]>::from);
    assert_eq!(
        (places, scene.jammers.len()),
        ([[75.0, 10.0, 52.5], [105.0, 10.0, 80.0], [75.0, 10.0, 52.5], [105.0, 10.0, 0.0]], 1)
    );
    write("flat.csv", "t,x,y\n0,5,5\n10,5,26\n");
    assert_ne!(load(&mended).unwrap().traces.checksum, scenario.traces.checksum);
}
