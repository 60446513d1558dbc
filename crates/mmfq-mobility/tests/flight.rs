//! Gauss-Markov statistics, walls and paths.

use std::f64::consts::{PI, TAU};

use mmfq_mobility::{Area, GaussMarkov, GaussMarkovFlight, Mobility, Path, Points};
use nalgebra::{Point3, Vector2};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::SeedableRng;
use rand_pcg::Pcg64Dxsm;

const LAW: GaussMarkov =
    GaussMarkov { speed_memory: 0.8, speed_deviation_m_s: 2.0, heading_memory: 0.5, heading_deviation_rad: 0.3 };

/// The swarm at the start and after each one-second step.
fn fly(law: GaussMarkov, speeds_m_s: &[f32], area: Area, seed: u64, steps: usize) -> Vec<Points> {
    let (mut flight, mut rng) = (GaussMarkovFlight::new(law, speeds_m_s), Pcg64Dxsm::seed_from_u64(seed));
    let mut drones = Points::zeros(speeds_m_s.len());
    flight.start(area, &mut rng, &mut drones);
    let mut frames = vec![drones.clone()];
    for _ in 0..steps {
        flight.advance(area, 1.0, &mut rng, &mut drones);
        frames.push(drones.clone());
    }
    frames
}

/// The standard deviation about 0 and the lag-1 correlation of several series.
fn deviation_and_memory(series: &[Vec<f64>]) -> (f64, f64) {
    let mean = |of: fn(&[f64]) -> f64| {
        let values: Vec<f64> = series.iter().flat_map(|series| series.windows(2).map(of)).collect();
        values.iter().sum::<f64>() / values.len() as f64
    };
    let variance = mean(|pair| pair[0] * pair[0]);
    (variance.sqrt(), mean(|pair| pair[0] * pair[1]) / variance)
}

#[test]
fn speed_and_heading_keep_their_own_memory_mean_and_variance() {
    let frames = fly(LAW, &[10.0; 200], Area { width_m: 1e5, depth_m: 1e5 }, 1, 1000);
    let (mut speeds, mut headings) = (Vec::new(), Vec::new());
    for drone in (0..200).filter(|&drone| frames[0].get(drone).xy().iter().all(|at_m| (12e3..88e3).contains(at_m))) {
        let steps: Vec<_> =
            frames[50..].windows(2).map(|two| (two[1].get(drone) - two[0].get(drone)).cast::<f64>()).collect();
        let course = steps.iter().sum::<nalgebra::Vector3<f64>>();
        speeds.push(steps.iter().map(|step| step.norm() - 10.0).collect::<Vec<_>>());
        headings.push(
            steps
                .iter()
                .map(|step| (step.y.atan2(step.x) - course.y.atan2(course.x) + PI).rem_euclid(TAU) - PI)
                .collect(),
        );
    }
    // About 100,000 correlated steps: standard errors are 0.02 m/s for the mean and 0.5% for the rest.
    assert!((speeds.iter().flatten().sum::<f64>() / (950 * speeds.len()) as f64).abs() < 0.07);
    let (speed, heading) = (deviation_and_memory(&speeds), deviation_and_memory(&headings));
    assert!((speed.0 - 2.0).abs() < 0.04 && (speed.1 - 0.8).abs() < 0.01, "{speed:?}");
    assert!((heading.0 - 0.3).abs() < 0.006 && (heading.1 - 0.5).abs() < 0.01, "{heading:?}");
}

#[test]
fn a_steady_drone_bounces_like_a_billiard_ball() {
    let area = Area { width_m: 500.0, depth_m: 250.0 };
    let frames =
        fly(GaussMarkov { speed_deviation_m_s: 0.0, heading_deviation_rad: 0.0, ..LAW }, &[10.0; 20], area, 2, 200);
    let clear_of_walls = |at: Point3<f32>| (10.0..490.0).contains(&at.x) && (10.0..240.0).contains(&at.y);
    for drone in (0..20).filter(|&drone| clear_of_walls(frames[0].get(drone))) {
        let start = frames[0].get(drone).cast();
        let line = Path::Line { start, velocity_m_s: (frames[1].get(drone).cast() - start).xy(), area };
        assert!((line.at(200.0) - frames[200].get(drone).cast()).norm() < 0.05);
    }
}

#[test]
fn paths_pass_through_known_points() {
    let area = Area { width_m: 100.0, depth_m: 50.0 };
    let line = Path::Line { start: Point3::new(10.0, 10.0, 80.0), velocity_m_s: Vector2::new(10.0, -5.0), area };
    assert_eq!(
        [line.at(1.0), line.at(11.0), line.at(21.0)].map(|at| (at.x, at.y)),
        [(20.0, 5.0), (80.0, 45.0), (20.0, 5.0)]
    );
    let circle =
        Path::Circle { centre: Point3::new(250.0, 125.0, 80.0), radius_m: 100.0, phase_rad: 0.0, speed_m_s: 10.0 };
    assert!((circle.at(5.0 * PI) - Point3::new(250.0, 225.0, 80.0)).norm() < 1e-9);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn drones_never_leave_the_area(
        seed: u64,
        width_m in 1f32..600.0,
        depth_m in 1f32..600.0,
        speed_m_s in 0f32..1000.0,
    ) {
        let frames = fly(LAW, &[speed_m_s; 19], Area { width_m: width_m.into(), depth_m: depth_m.into() }, seed, 50);
        let is_inside = |at: Point3<f32>| (0.0..=width_m).contains(&at.x) && (0.0..=depth_m).contains(&at.y);
        prop_assert!(frames.iter().flat_map(Points::iter).all(is_inside));
    }
}
