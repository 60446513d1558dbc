//! The kernel against its plain version and against sums by hand.

mod plain;
#[path = "plain/parts.rs"]
mod plain_parts;

use mmfq_channel::{
    Aerial, Beacons, Column, Fading, InstructionSet, Interference, Jammer, Kernel, Leakage, Listener, Propagation,
    Shadowing,
};
use nalgebra::Point3;
use plain::{NOISE_W, Swarm};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const TOLERANCE_DB: f64 = 0.01;

fn db(ratio: impl Into<f64>) -> f64 {
    10.0 * ratio.into().log10()
}

fn kernel(exponent: f64, radius_m: f64, interference: Interference) -> Kernel {
    Kernel::new(&Propagation { exponent, ..Propagation::default() }, NOISE_W, radius_m, interference)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 120,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn sinrs_and_counts_match_the_plain_version(
        seed: u64,
        n_pairs in prop_oneof![1..40usize, 180..420usize],
        n_channels in 1..100usize,
        is_mixed: bool,
        exponent in 2.0..4.5,
        radius_m in prop_oneof![0.0..60.0, 60.0..700.0],
        interference in prop_oneof![Just(Interference::All), Just(Interference::Neighbours)],
    ) {
        let swarm = Swarm::random(seed, n_pairs, n_channels, is_mixed);
        let scene = swarm.scene();
        let plain_sinrs = |pair| plain::sinrs(&scene, pair, exponent, interference, radius_m);
        let want: Vec<_> = (0..n_pairs).map(plain_sinrs).collect();
        for set in InstructionSet::available() {
            let mut kernel = kernel(exponent, radius_m, interference).with_instruction_set(set);
            // Storage left by a swarm of another size must not leak into this one.
            kernel.transmit(&Swarm::random(1, 230, 37, !is_mixed).scene());
            kernel.transmit(&scene);
            for (pair, &(sinr, heard)) in want.iter().enumerate() {
                let ranges_m: Vec<_> = scene.tx.iter().map(|tx| plain::range_m(tx, scene.rx.get(pair))).collect();
                if ranges_m.iter().any(|range_m| (range_m - radius_m).abs() < 1e-3) {
                    continue; // Rounding decides whether this one is a neighbour.
                }
                let error_db = db(kernel.sinr()[pair]) - db(sinr);
                prop_assert!(error_db.abs() < TOLERANCE_DB, "{} receiver {pair}", set.name());
                prop_assert!((f64::from(kernel.listener_sinr_db().unwrap()[pair]) - db(heard)).abs() < TOLERANCE_DB);
                let mut counts = vec![0; n_channels];
                for other in (0..n_pairs).filter(|&other| other != pair && ranges_m[other] <= radius_m) {
                    counts[scene.channel[other] as usize] += 1;
                }
                prop_assert_eq!(kernel.neighbours().of(pair), counts);
            }
            let with_all = plain::sinrs(&scene, n_pairs - 1, exponent, Interference::All, radius_m).0;
            prop_assert!((db(kernel.sinr_with_all(&scene, n_pairs - 1)) - db(with_all)).abs() < TOLERANCE_DB);
        }
    }

    #[test]
    fn with_every_optional_law_they_match_too(
        seed: u64,
        n_pairs in prop_oneof![4 => 1..40usize, 1 => 195..230usize],
        n_channels in 1..60usize,
        is_mixed: bool,
        is_3gpp: bool,
        interference in prop_oneof![Just(Interference::All), Just(Interference::Neighbours)],
        leakage_db in prop::collection::vec(-50.0..0.0, 0..4),
        normalised_doppler in 0.0..9.0,
        slot in 0..2000usize,
        deviation_db in 0.0..8.0,
        distance_m in 30.0..200.0,
    ) {
        // A deep fade magnifies the rounding of the phases.
        const TOLERANCE_DB: f64 = 0.05;
        let mut swarm = Swarm::random(seed, n_pairs, n_channels, is_mixed);
        swarm.power_w.iter_mut().skip(3).step_by(4).for_each(|idle_w| *idle_w = 0.0);
        if is_3gpp {
            swarm.tx.z.iter_mut().for_each(|height_m| *height_m = height_m.max(22.5));
            swarm.jammers.iter_mut().for_each(|jammer| jammer.position.z = jammer.position.z.max(22.5));
            swarm.listeners.iter_mut().for_each(|listener| listener.position.z = 10.0);
        }
        let scene = swarm.scene();
        let propagation = Propagation {
            normalised_doppler: Some(normalised_doppler),
            shadowing: Some(Shadowing { deviation_db, distance_m }),
            ground: is_3gpp.then_some(Aerial::UrbanMicro),
            ..Propagation::default()
        };
        let mut first = Kernel::new(&propagation, NOISE_W, 150.0, interference).with_leakage(Leakage::new(&leakage_db));
        first.medium_mut().start_episode(seed);
        first.medium_mut().set_slot(slot);
        let laws = plain_parts::Laws {
            noise_w: NOISE_W,
            interference,
            radius_m: 150.0,
            leakage_db: &leakage_db,
            normalised_doppler,
            slot,
            deviation_db,
            distance_m,
            obstacles: first.medium().obstacles().unwrap(),
            sinusoids: first.medium().sinusoids().unwrap().draws(),
            is_3gpp,
        };
        let senders: Vec<_> = (0..n_pairs).filter(|&pair| scene.power_w[pair] > 0.0).collect();
        let want: Vec<_> = senders.iter().filter_map(|&pair| Some((pair, laws.sinrs(&scene, pair)?))).collect();
        let with_all = plain_parts::Laws { interference: Interference::All, ..laws.clone() }.sinrs(&scene, 0);
        let sensed: Vec<_> = (0..n_channels).map(|channel| laws.sensed(&scene, 0, channel)).collect();
        for set in InstructionSet::available() {
            let mut kernel = first.clone().with_instruction_set(set);
            kernel.transmit(&scene);
            for &(pair, (sinr, heard)) in &want {
                prop_assert!((db(kernel.sinr()[pair]) - db(sinr)).abs() < TOLERANCE_DB, "{} {pair}", set.name());
                prop_assert!((f64::from(kernel.listener_sinr_db().unwrap()[pair]) - db(heard)).abs() < TOLERANCE_DB);
                let is_near = |&&other: &&usize| other != pair && plain::range_m(scene.tx.get(other), scene.rx.get(pair)) <= 150.0;
                prop_assert_eq!(kernel.neighbours().of(pair).iter().sum::<u16>(), senders.iter().filter(is_near).count() as u16);
            }
            prop_assert!(with_all.is_none_or(|(sinr, _)| (db(kernel.sinr_with_all(&scene, 0)) - db(sinr)).abs() < TOLERANCE_DB));
            let mut sensed_db = Column::default();
            kernel.sense_power(&scene, &mut sensed_db);
            prop_assert!(sensed.iter().zip(&*sensed_db).all(|(&want, &got)| (f64::from(got) - db(want)).abs() < TOLERANCE_DB));
        }
    }
}

/// The worst error in dB of some pairs' sensed power against a plain sum, once their beacons have proved exact.
fn worst_sensing_error_db(swarm: &Swarm, exponent: f64, least_snr: f32, set: InstructionSet) -> f64 {
    let (scene, n_pairs) = (swarm.scene(), swarm.tx.len());
    let laws = Propagation { exponent, fading: Fading::None, ..Propagation::default() };
    let path_loss = mmfq_channel::PathLoss::new(laws.carrier_hz, exponent);
    // Against noise this low, even the farthest pair counts.
    let noise_w = path_loss.gain(20_000.0);
    let mut kernel = Kernel::new(&laws, noise_w, 150.0, Interference::Neighbours).with_instruction_set(set);
    let reports: Vec<f32> = (0..n_pairs).map(|pair| (pair % 10) as f32 / 10.0).collect();
    let mut planes = Column::default();
    kernel.transmit(&scene);
    kernel.sense_power_and_beacons(&scene, Beacons { reports: &reports, least_snr }, &mut planes);
    let (plane_len, row_len) = (planes.len() / 3, scene.n_channels.next_multiple_of(16));
    let mut worst_db = 0.0f64;
    for pair in (0..n_pairs).step_by(7) {
        let mut want = vec![[0.0; 3]; scene.n_channels];
        let mut is_on_edge = false;
        for other in (0..n_pairs).filter(|&other| other != pair) {
            let gain = path_loss.gain(plain::range_m(scene.tx.get(other), scene.rx.get(pair)));
            let snr = f64::from(scene.power_w[other]) * gain / noise_w;
            let heard = f64::from(snr > least_snr.into());
            is_on_edge |= (snr / f64::from(least_snr) - 1.0).abs() < 1e-4;
            let [power, beacons, reported] = &mut want[scene.channel[other] as usize];
            (*power, *beacons, *reported) =
                (*power + snr, *beacons + heard, *reported + heard * f64::from(reports[other]));
        }
        for (channel, [snr, beacons, reported]) in want.into_iter().enumerate() {
            let [power_db, n_heard, mean] =
                [0, 1, 2].map(|at| f64::from(planes[at * plane_len + pair * row_len + channel]));
            worst_db = worst_db.max((power_db - db(1.0 + snr)).abs());
            assert!(snr > 0.0 || power_db == 0.0, "an empty channel must be sensed as empty");
            assert!(is_on_edge || (n_heard == beacons && (mean - reported / beacons.max(1.0)).abs() < 1e-4));
        }
    }
    worst_db
}

#[test]
fn a_large_swarm_senses_power_within_half_a_decibel_and_beacons_exactly() {
    let mut worst_db = 0.0f64;
    for (seed, exponent) in [1.0, 2.2, 2.4, 3.0, 3.6, 4.5, 6.0].into_iter().enumerate() {
        for n_channels in [3, 80, 1500] {
            let mut swarm = Swarm::random(seed as u64, 3000, n_channels, false);
            match seed % 3 {
                // Tight flocks far apart, with links that are longer than a flock is wide.
                0 => swarm
                    .tx
                    .x
                    .iter_mut()
                    .chain(&mut *swarm.rx.x)
                    .for_each(|x| *x = (*x / 500.0).round() * 900.0 + *x / 20.0),
                1 => swarm
                    .power_w
                    .iter_mut()
                    .zip([0.0, 1e-3, 1.0, 30.0].iter().cycle())
                    .for_each(|(old, new)| *old = *new),
                _ => swarm.rx.y.fill(100.0),
            }
            let sets = InstructionSet::available();
            let least_snr = 40f32.powf(exponent as f32);
            let error_db = worst_sensing_error_db(&swarm, exponent, least_snr, sets[n_channels % sets.len()]);
            assert!(error_db < 0.5, "{error_db} dB at an exponent of {exponent}, on {n_channels} channels");
            worst_db = worst_db.max(error_db);
        }
    }
    println!("worst: {worst_db} dB");
    assert!(worst_db > TOLERANCE_DB, "nothing was interpolated");
    let small = Swarm::random(0, 2048, 80, false);
    assert!(worst_sensing_error_db(&small, 3.6, 1e6, InstructionSet::best()) < TOLERANCE_DB);
}

#[test]
fn one_signal_that_dwarfs_its_channel_keeps_its_accuracy() {
    let mut swarm = Swarm::random(3, 6, 1, false);
    swarm.jammers.clear();
    let mut span_db = (f64::MAX, f64::MIN);
    for step in 0..130 {
        swarm.power_w.fill(10f32.powf(-0.1 * step as f32));
        (swarm.power_w[0], swarm.fading_key) = (100.0, step);
        for set in InstructionSet::available() {
            let mut kernel = kernel(2.0, 150.0, Interference::All).with_instruction_set(set);
            kernel.transmit(&swarm.scene());
            for pair in 0..6 {
                let (sinr, heard) = plain::sinrs(&swarm.scene(), pair, 2.0, Interference::All, 150.0);
                assert!((db(kernel.sinr()[pair]) - db(sinr)).abs() < TOLERANCE_DB);
                assert!((f64::from(kernel.listener_sinr_db().unwrap()[pair]) - db(heard)).abs() < TOLERANCE_DB);
                span_db = (span_db.0.min(db(heard)), span_db.1.max(db(heard)));
            }
        }
    }
    assert!(span_db.0 < -40.0 && span_db.1 > 80.0, "{span_db:?}");
}

#[test]
fn three_co_channel_links_match_a_sum_by_hand_in_any_order() {
    // In free space without fading, power falls as 1/d². Transmitters stand at 0, 100 and 300 m on a line, each
    // receiver 10 m further on, and the listener at 200 m. Noise is negligible.
    let at = [0.0, 100.0, 300.0];
    let inverse_square = |metres: f64| metres.powi(-2);
    let sinr = [(90.0, 290.0), (110.0, 190.0), (310.0, 210.0)]
        .map(|(a, b)| inverse_square(10.0) / (inverse_square(a) + inverse_square(b)));
    let heard = [0.25 / 2.0, 1.0 / 1.25, 1.0 / 1.25];
    for order in [[0, 1, 2], [2, 0, 1], [1, 2, 0], [2, 1, 0]] {
        for interference in [Interference::All, Interference::Neighbours] {
            let line = |shift_m: f32| order.iter().map(|&link| Point3::new(at[link] + shift_m, 0.0, 0.0)).collect();
            let listeners = vec![Listener { position: Point3::new(200.0, 0.0, 0.0), noise_w: 1e-20 }];
            let swarm =
                Swarm { tx: line(0.0), rx: line(10.0), jammers: vec![], listeners, ..Swarm::random(0, 3, 1, false) };
            let laws = Propagation { exponent: 2.0, fading: Fading::None, ..Propagation::default() };
            let mut kernel = Kernel::new(&laws, 1e-20, 1000.0, interference);
            kernel.transmit(&swarm.scene());
            for (pair, &link) in order.iter().enumerate() {
                assert!((db(kernel.sinr()[pair]) - db(sinr[link])).abs() < 1e-3);
                assert!((f64::from(kernel.listener_sinr_db().unwrap()[pair]) - db(heard[link])).abs() < 1e-3);
            }
        }
    }
}

#[test]
fn leakage_matches_a_sum_by_hand() {
    // The links of the last test are on channels 0, 1 and 3, and a jammer beside the listener is on 2. A tenth of any
    // power leaks one channel away, a hundredth two, and none three.
    let line =
        |shift_m: f32| [0.0, 100.0, 300.0].into_iter().map(|at_m| Point3::new(at_m + shift_m, 0.0, 0.0)).collect();
    let jammer = Jammer {
        position: Point3::new(250.0, 0.0, 0.0),
        power_w: 1.0,
        share: Column::from_slice(&[0.0, 0.0, 1.0, 0.0]),
    };
    let swarm = Swarm {
        tx: line(0.0),
        rx: line(10.0),
        channel: Column::from_slice(&[0, 1, 3]),
        jammers: vec![jammer],
        listeners: vec![Listener { position: Point3::new(200.0, 0.0, 0.0), noise_w: 1e-20 }],
        ..Swarm::random(0, 3, 4, false)
    };
    let ratio = |own_m: f64, others: &[(f64, f64)]| {
        own_m.powi(-2) / others.iter().map(|(share, range_m)| share / range_m.powi(2)).sum::<f64>()
    };
    let sinr = [
        ratio(10.0, &[(0.1, 90.0), (0.01, 240.0)]),
        ratio(10.0, &[(0.1, 110.0), (0.01, 190.0), (0.1, 140.0)]),
        ratio(10.0, &[(0.01, 210.0), (0.1, 60.0)]),
    ];
    let heard = [
        ratio(200.0, &[(0.1, 100.0), (0.01, 50.0)]),
        ratio(100.0, &[(0.1, 200.0), (0.01, 100.0), (0.1, 50.0)]),
        ratio(100.0, &[(0.01, 100.0), (0.1, 50.0)]),
    ];
    for interference in [Interference::All, Interference::Neighbours] {
        let laws = Propagation { exponent: 2.0, fading: Fading::None, ..Propagation::default() };
        let mut kernel = Kernel::new(&laws, 1e-20, 1000.0, interference).with_leakage(Leakage::new(&[-10.0, -20.0]));
        kernel.transmit(&swarm.scene());
        for pair in 0..3 {
            assert!((db(kernel.sinr()[pair]) - db(sinr[pair])).abs() < 1e-3);
            assert!((f64::from(kernel.listener_sinr_db().unwrap()[pair]) - db(heard[pair])).abs() < 1e-3);
        }
    }
}

#[test]
fn drones_in_one_spot_count_as_a_metre_apart() {
    let mut swarm = Swarm::random(0, 300, 300, false);
    swarm.tx = std::iter::repeat_n(Point3::new(5.0, 5.0, 0.0), 300).collect();
    (swarm.rx, swarm.channel) = (swarm.tx.clone(), (0..300).collect::<Column<u32>>());
    let mut kernel =
        Kernel::new(&Propagation { fading: Fading::None, ..Propagation::default() }, 1.0, 150.0, Interference::All);
    kernel.transmit(&swarm.scene());
    assert!(kernel.snr_per_watt().iter().all(|&snr| (db(snr) + 38.468).abs() < 1e-3));
    assert_eq!(kernel.neighbours().of(7).iter().sum::<u16>(), 299);
}

#[test]
fn threads_change_no_bit() {
    let swarm = Swarm::random(5, 9000, 80, true);
    for interference in [Interference::All, Interference::Neighbours] {
        let results = [1, 4].map(|threads| {
            let mut kernel = kernel(2.2, 150.0, interference);
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| kernel.transmit(&swarm.scene()));
            let counts: Vec<_> = (0..9000).map(|pair| kernel.neighbours().of(pair).to_vec()).collect();
            (kernel.sinr().clone(), kernel.listener_sinr_db().cloned(), counts)
        });
        assert!(results[0] == results[1]);
        for pair in [0, 4321, 8999] {
            assert!(
                (db(results[1].0[pair]) - db(plain::sinrs(&swarm.scene(), pair, 2.2, interference, 150.0).0)).abs()
                    < TOLERANCE_DB
            );
        }
    }
}
