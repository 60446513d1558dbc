//! The laws of propagation and detection against values from outside.

use mmfq_channel::*;
use mmfq_simd::{dispatch, noise, prelude::*};
use nalgebra::Point3;

fn assert_near(got: f64, want: f64, tolerance: f64) {
    assert!((got - want).abs() <= tolerance, "got {got}, want {want}");
}

#[test]
fn loss_at_one_metre_is_friis() {
    assert_near(free_space_loss_db(1.0, 2e9), 38.468, 5e-4);
}

#[test]
fn received_power_matches_the_ns3_propagation_tests() {
    const POWER_W: f64 = 0.050_357_02;
    let free_space = [(100.0, 4.98265e-10), (500.0, 1.99306e-11), (1000.0, 4.98265e-12), (2000.0, 1.24566e-12)];
    let log_distance = [(10.0, 4.98265e-9), (20.0, 6.22831e-10), (40.0, 7.78539e-11), (80.0, 9.73173e-12)];
    for (exponent, cases) in [(2.0, free_space), (3.0, log_distance)] {
        let loss = PathLoss::new(2_398_339_664.0, exponent);
        assert_near(loss.loss_at_1m_db, 40.045_997, 1e-6);
        let medium = Medium::new(&Propagation { carrier_hz: 2_398_339_664.0, exponent, ..Propagation::default() });
        for (range_m, want_w) in cases {
            // The values have six digits.
            assert_near(POWER_W * loss.gain(range_m), want_w, 5e-6 * want_w);
            assert_near(loss.range_m(want_w / POWER_W), range_m, 5e-6 * range_m);
            let to = Point3::new(range_m as f32, 0.0, 0.0);
            let fast = dispatch!(simd => {
                medium.link(Points::splat(simd, Point3::origin()), Points::splat(simd, to), true).gain[0]
            });
            assert_near(POWER_W * f64::from(fast), want_w, 1e-5 * want_w);
        }
    }
}

#[test]
fn line_of_sight_takes_degrees() {
    assert_near(LineOfSight::URBAN.probability(0.0), 0.021_873, 5e-7);
    assert_near(LineOfSight::URBAN.probability(9.61), 1.0 / 10.61, 1e-12);
    let environments = [LineOfSight::SUBURBAN, LineOfSight::URBAN, LineOfSight::DENSE_URBAN, LineOfSight::HIGH_RISE];
    assert_eq!(environments.map(|los| (los.a, los.b)), [(4.88, 0.43), (9.61, 0.16), (12.08, 0.11), (27.23, 0.08)]);
}

/// The Rice law of power as a Poisson mixture of gamma laws.
fn rice_cdf(k: f64, mean: f64, power: f64) -> f64 {
    let mut weight = (-k).exp();
    let term = |j: u32| {
        let term = weight * statrs::function::gamma::gamma_lr(f64::from(j + 1), power * (k + 1.0) / mean);
        weight *= k / f64::from(j + 1);
        term
    };
    (0..80).map(term).sum()
}

#[test]
fn fading_follows_the_rice_law() {
    const N: usize = 16_000;
    for elevation_degrees in [0.0f64, 22.0, 32.0] {
        let p = LineOfSight::URBAN.probability(elevation_degrees);
        let (k, mix_power) = ((p / (1.0 - p)).powi(2), p * p + (1.0 - p) * (1.0 - p));
        let above = Point3::new(100.0, 0.0, 100.0 * elevation_degrees.to_radians().tan() as f32);
        for (fading, k, mean) in
            [(Fading::Mix, k, mix_power), (Fading::Rician, k, 1.0), (Fading::FixedRician(5.0), 5.0, 1.0)]
        {
            let medium = Medium::new(&Propagation { fading, ..Propagation::default() });
            let path_gain = PathLoss::new(2e9, 2.2).gain(above.coords.norm().into());
            let mut powers = Vec::new();
            dispatch!(simd => for block in 0..N / LANES {
                let to = Points::splat(simd, Point3::origin());
                let link = medium.link(Points::splat(simd, above), to, elevation_degrees == 0.0);
                assert_near(f64::from(link.mean()[0]) / path_gain, mean, 1e-4);
                let gains = link.faded(noise::bits(9, count_from(simd, block * LANES)));
                powers.extend(gains.to_array().map(|gain| f64::from(gain) / path_gain));
            });
            assert_near(powers.iter().sum::<f64>() / N as f64, mean, 0.03 * mean);
            powers.sort_by(f64::total_cmp);
            let gap = |(rank, &power): (usize, &f64)| (rice_cdf(k, mean, power) - (rank as f64 + 0.5) / N as f64).abs();
            let distance = powers.iter().enumerate().step_by(4).map(gap).fold(0.0, f64::max);
            // Kolmogorov and Smirnov's bound at the 0.1% level.
            assert!(distance < 1.95 / (N as f64).sqrt(), "{fading:?} at {elevation_degrees} degrees: {distance}");
        }
    }
}

#[test]
fn energy_detector_matches_derived_values() {
    for (samples, sinr, want, tolerance) in [
        (1, 1.0, 0.75, 1e-9),
        (10, 1.0, 0.278_672_213, 1e-9),
        (100, 0.1, 0.633_986_088, 1e-9),
        (100, db_to_ratio(-2.1), 0.0166, 5e-5),
    ] {
        assert_near(least_detection_error(samples, sinr), want, tolerance);
        assert_near(EnergyDetector::new(samples).error(10.0 * sinr.log10() as f32).into(), want, 1e-4);
    }
    for samples in [1, 1000, 1_000_000] {
        let table = EnergyDetector::new(samples);
        for sinr_db in (-300..300).map(|step| f64::from(step) * 0.37) {
            assert_near(table.error(sinr_db as f32).into(), least_detection_error(samples, db_to_ratio(sinr_db)), 1e-3);
        }
    }
}

#[test]
fn rate_has_a_threshold_and_a_cap_and_risk_is_a_sigmoid() {
    let rate = Rate { threshold: 3.0, cap_bit_s_hz: 8.0 };
    for (sinr, want_bit_s_hz) in [(0.0, 0.0), (2.9, 0.0), (3.0, 2.0), (15.0, 4.0), (1e6, 8.0)] {
        assert_near(dispatch!(simd => rate.decoded(splat(simd, sinr))[0]).into(), want_bit_s_hz, 1e-6);
    }
    let risk = Risk::Sigmoid { midpoint_db: 5.0, slope_per_db: 2.0 };
    for (sinr_db, want) in [(5.0, 0.5), (5.5, 0.731_058_6), (-370.0, 0.0), (370.0, 1.0)] {
        assert_near(risk.of(sinr_db).into(), want, 1e-6);
    }
}

#[test]
fn aerial_models_match_their_formulas() {
    // Worked out separately in double precision, at 2 GHz, to the mast: height, ground range, then P(LoS) and the two losses.
    let cases = [
        (Aerial::RuralMacro, 20.0, 900.0, [0.8119, 102.1517, 109.4917]),
        (Aerial::RuralMacro, 200.0, 3000.0, [1.0000, 108.0179, 108.0179]),
        (Aerial::UrbanMacro, 50.0, 40.0, [1.0000, 70.8412, 78.0464]),
        (Aerial::UrbanMacro, 50.0, 1500.0, [0.6708, 103.8959, 129.2920]),
        (Aerial::UrbanMacro, 150.0, 1500.0, [1.0000, 103.9277, 118.7286]),
        (Aerial::UrbanMicro, 25.0, 300.0, [0.4347, 90.3168, 119.1321]),
        (Aerial::UrbanMicro, 280.0, 2000.0, [0.1692, 106.4119, 119.7277]),
    ];
    for (model, height_m, ground_range_m, want) in cases {
        for (got, want) in model.evaluate(2e9, height_m, ground_range_m).into_iter().zip(want) {
            assert_near(got, want, 2e-4);
        }
    }
}

#[test]
fn an_aerial_link_is_clear_as_often_as_its_model_says() {
    let medium =
        Medium::new(&Propagation { ground: Some(Aerial::UrbanMicro), fading: Fading::None, ..Propagation::default() });
    let [probability, clear_db, blocked_db] = Aerial::UrbanMicro.evaluate(2e9, 50.0, 400.0);
    let mast = Point3::new(0.0, 0.0, 10.0);
    let mut n_clear = 0.0;
    dispatch!(simd => for block in 0..2000 {
        let (from, to) = (Points::splat(simd, Point3::new(400.0, 0.0, 50.0)), Points::splat(simd, mast));
        for gain in medium.to_listener(from, to, noise::bits(4, count_from(simd, block * LANES))).to_array() {
            let loss_db = -10.0 * f64::from(gain).log10();
            assert!((loss_db - clear_db).abs().min((loss_db - blocked_db).abs()) < 1e-3);
            n_clear += f64::from((loss_db - clear_db).abs() < 1e-3);
        }
    });
    assert_near(n_clear / 32_000.0, probability, 0.01);
}
