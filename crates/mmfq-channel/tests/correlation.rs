//! Fading in time, shadowing and the states of 3GPP links, against values from outside. `--nocapture` shows the figures.

use std::f64::consts::TAU;
use std::ops::Range;

use mmfq_channel::*;
use mmfq_simd::{dispatch, noise, prelude::*};
use nalgebra::Point3;

/// Abramowitz and Stegun's table 9.1, with J₀'s first zero and its first two extremes.
const J0: [(f64, f64); 9] = [
    (0.0, 1.0),
    (0.5, 0.938_470),
    (1.0, 0.765_198),
    (2.0, 0.223_891),
    (2.404_826, 0.0),
    (3.831_706, -0.402_759),
    (7.015_587, 0.300_116),
    (10.0, -0.245_936),
    (17.5, -0.103_110),
];

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn covariance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>() / a.len() as f64 - mean(a) * mean(b)
}

fn correlation(a: &[f64], b: &[f64]) -> f64 {
    covariance(a, b) / (covariance(a, a) * covariance(b, b)).sqrt()
}

/// The fading of some links in one episode, under a Rice factor `k` and a normalised Doppler frequency: (slots, links).
fn fading(k: f64, normalised_doppler: f64, slots: Range<usize>, n_links: usize) -> Vec<f64> {
    let laws = Propagation { fading: Fading::FixedRician(k), ..Propagation::default() };
    let mut medium = Medium::new(&Propagation { normalised_doppler: Some(normalised_doppler), ..laws });
    medium.start_episode(slots.start as u64);
    let mut powers = Vec::new();
    for slot in slots {
        medium.set_slot(slot);
        dispatch!(simd => for block in 0..n_links / LANES {
            let link = medium.link([splat(simd, 0.0); 3], [splat(simd, 9.0); 3], true);
            let faded = medium.faded(link, noise::bits(5, count_from(simd, block * LANES)));
            powers.extend((faded / link.mean()).to_array().map(f64::from));
        });
    }
    powers
}

#[test]
fn the_scattered_rays_have_the_autocorrelation_j0() {
    let (mut of_rays, mut of_power) = (0f64, 0f64);
    for (first_slot, lag) in [(0, 1), (777, 5), (9_970_000, 3)] {
        for (x, j0) in J0 {
            let at_lag = |k: f64| {
                let powers = fading(k, x / TAU / lag as f64, first_slot..first_slot + 20_000, 64);
                correlation(&powers[64 * lag..], &powers[..powers.len() - 64 * lag])
            };
            // Beside a strong direct ray, the power follows the real part of the scattered ones.
            of_rays = of_rays.max((at_lag(1e4) - j0).abs());
            // Without one, the power's correlation is the square of theirs.
            of_power = of_power.max((at_lag(0.0) - j0 * j0).abs());
        }
    }
    println!(
        "the autocorrelation is within {of_rays:.4} of J0, and that of the power within {of_power:.4} of its square"
    );
    assert!(of_rays < 0.01 && of_power < 0.025);
}

#[test]
fn each_link_alone_has_that_autocorrelation_and_owes_little_to_any_other() {
    let powers = fading(1e4, 0.5 / TAU, 0..50_000, LANES);
    let links: Vec<Vec<_>> =
        (0..LANES).map(|link| powers.iter().skip(link).step_by(LANES).copied().collect()).collect();
    for (lag, j0) in [(1, J0[1].1), (2, J0[2].1), (4, J0[3].1), (20, J0[7].1)] {
        let correlations: Vec<_> =
            links.iter().map(|link| correlation(&link[lag..], &link[..link.len() - lag])).collect();
        assert!(correlations.iter().all(|got| (got - j0).abs() < 0.03), "{correlations:?}");
    }
    // Two links share 64 sinusoids under other signs, which leaves a correlation of ±1/8.
    let squares: Vec<_> = links.windows(2).map(|two| correlation(&two[0], &two[1]).powi(2)).collect();
    assert!(mean(&squares).sqrt() < 0.2);
}

#[test]
fn fading_in_time_keeps_rayleighs_law_and_its_deep_fades() {
    let mut powers = fading(0.0, 6.7, 0..1000, 1024);
    assert!((mean(&powers) - 1.0).abs() < 0.004);
    powers.sort_by(f64::total_cmp);
    let share_below = |power: f64| powers.partition_point(|&other| other < power) as f64 / powers.len() as f64;
    let gap = |step: u32| (share_below(f64::from(step) / 50.0) - (1.0 - (-f64::from(step) / 50.0).exp())).abs();
    let distance = (1..400).map(gap).fold(0.0, f64::max);
    println!("within {distance:.4} of Rayleigh's law; {:.5} of slots fade by 20 dB", share_below(0.01));
    assert!(distance < 0.004);
    assert!((share_below(0.01) - 0.009_95).abs() < 0.0003);
}

const SHADOWING: Shadowing = Shadowing { deviation_db: 6.0, distance_m: 50.0 };
type Ends = (Point3<f32>, Point3<f32>);

/// The shadowing in dB of each link, under each of many draws of the obstacles.
fn shadowing_db<const N: usize>(links: [Ends; N]) -> [Vec<f64>; N] {
    let laws = Propagation { fading: Fading::None, ..Propagation::default() };
    let mut shadowed = Medium::new(&Propagation { shadowing: Some(SHADOWING), ..laws });
    let mut losses_db = [const { Vec::new() }; N];
    for key in 0..20_000 {
        shadowed.start_episode(key);
        for ((from, to), losses_db) in links.iter().zip(&mut losses_db) {
            let gain =
                dispatch!(simd => shadowed.link(Points::splat(simd, *from), Points::splat(simd, *to), false).gain[0]);
            losses_db.push(10.0 * (PathLoss::new(2e9, 2.2).gain((to - from).norm().into()) / f64::from(gain)).log10());
        }
    }
    losses_db
}

#[test]
fn shadowing_is_log_normal_and_the_same_both_ways_on_links_of_any_length() {
    let start = Point3::new(310.0, 120.0, 80.0);
    let [near, far] = [20.0, 900.0].map(|east_m| Point3::new(start.x + east_m, start.y, start.z));
    let [short, long, back] = shadowing_db([(start, near), (start, far), (far, start)]);
    assert_eq!(long, back);
    for losses_db in [short, long] {
        let deviation_db = covariance(&losses_db, &losses_db).sqrt();
        let share_past =
            |deviations: f64| mean(&losses_db.iter().map(|&db| f64::from(db > 6.0 * deviations)).collect::<Vec<_>>());
        println!("shadowing of 6 dB has a deviation of {deviation_db:.2} dB");
        // The standard errors are 0.04 dB, 0.03 dB, 0.0026 and 0.001.
        assert!(mean(&losses_db).abs() < 0.13 && (deviation_db - 6.0).abs() < 0.1);
        assert!((share_past(1.0) - 0.1587).abs() < 0.008 && (share_past(2.0) - 0.0228).abs() < 0.003);
    }
}

#[test]
fn shadowing_decorrelates_exponentially_as_either_end_moves_any_way() {
    let (from, to) = (Point3::new(0.0, 0.0, 0.0), Point3::new(700.0, 300.0, 80.0));
    let moves_m = [[10.0, 0.0, 0.0], [0.0, 25.0, 0.0], [0.0, 0.0, 50.0], [60.0, -80.0, 0.0], [0.0, 400.0, 0.0]];
    let moved = moves_m.map(nalgebra::Vector3::from);
    let [first, one, two, three, four, five] = shadowing_db([
        (from, to),
        (from, to + moved[0]),
        (from + moved[1], to),
        (from, to + moved[2]),
        (from + moved[3], to),
        (from, to + moved[4]),
    ]);
    for (later, moved_m) in [one, two, three, four, five].iter().zip(moved) {
        let (got, want) = (correlation(&first, later), (-f64::from(moved_m.norm()) / 50.0).exp());
        println!("after {} m: {got:.3} against {want:.3}", moved_m.norm());
        // The standard error is 0.007 at most.
        assert!((got - want).abs() < 0.02);
    }
}

#[test]
fn on_a_short_link_the_correlation_is_that_of_the_two_fields_together() {
    let east = |east_m: f32| Point3::new(east_m, 0.0, 80.0);
    let [before, after] = shadowing_db([(east(0.0), east(30.0)), (east(0.0), east(80.0))]);
    // [ρ(50) + ρ(30) ρ(80)] / √[(1 + ρ(30)²) (1 + ρ(80)²)], where ρ(50) is 0.368.
    println!("a link of 30 m that grows by 50 m: {:.3}", correlation(&before, &after));
    assert!((correlation(&before, &after) - 0.4114).abs() < 0.02);
}

#[test]
fn under_shadowing_a_3gpp_link_keeps_its_state_over_a_like_distance() {
    let shadowing = Some(Shadowing { deviation_db: 0.0, ..SHADOWING });
    let mut medium =
        Medium::new(&Propagation { ground: Some(Aerial::UrbanMicro), shadowing, ..Propagation::default() });
    let [probability, ..] = Aerial::UrbanMicro.evaluate(2e9, 50.0, 400.0);
    // Each lane is further round a circle of 400 m about the mast, and draws with another tag.
    let arcs_m = [0.0, 0.0, 5.0, 50.0, 500.0];
    let on_circle = |lane: usize| (arcs_m[lane % 5] / 400.0f32).sin_cos();
    let drones: Points =
        (0..LANES).map(on_circle).map(|(sin, cos)| Point3::new(400.0 * cos, 400.0 * sin, 50.0)).collect();
    let mut are_clear = [const { Vec::new() }; 5];
    for key in 0..20_000 {
        medium.start_episode(key);
        let direct = dispatch!(simd => {
            let mast = Points::splat(simd, Point3::new(0.0, 0.0, 10.0));
            medium.listener_link(drones.load(simd, 0), mast, count_from(simd, 0)).direct.to_array()
        });
        are_clear.iter_mut().zip(direct).for_each(|(are_clear, direct)| are_clear.push(f64::from(direct > 0.0)));
    }
    let correlations = are_clear.each_ref().map(|later| correlation(&are_clear[0], later));
    println!("clear {:.3} of the time against {probability:.3}; {correlations:.2?}", mean(&are_clear[0]));
    assert!((mean(&are_clear[0]) - probability).abs() < 0.011);
    // Sheppard's (2/π) asin ρ, which holds for a threshold at the median.
    for (got, want) in correlations.into_iter().zip([1.0, 1.0, 0.72, 0.24, 0.0]) {
        assert!((got - want).abs() < 0.03, "{correlations:?}");
    }
}

#[test]
fn fading_takes_nothing_off_a_3gpp_loss_and_a_blocked_link_has_no_direct_ray() {
    let [_, clear_db, blocked_db] = Aerial::UrbanMicro.evaluate(2e9, 50.0, 400.0);
    for fading in [Fading::Mix, Fading::Rician, Fading::FixedRician(10.0)] {
        let medium = Medium::new(&Propagation { ground: Some(Aerial::UrbanMicro), fading, ..Propagation::default() });
        let mut powers = [Vec::new(), Vec::new()];
        dispatch!(simd => for block in 0..10_000 {
            let from = Points::splat(simd, Point3::new(400.0, 0.0, 50.0));
            let tags = noise::bits(4, count_from(simd, block * LANES));
            let link = medium.listener_link(from, Points::splat(simd, Point3::new(0.0, 0.0, 10.0)), tags);
            for (direct, gain) in link.direct.to_array().into_iter().zip(medium.faded(link, tags).to_array()) {
                let loss_db = if direct > 0.0 { clear_db } else { blocked_db };
                powers[usize::from(direct > 0.0)].push(f64::from(gain) * db_to_ratio(loss_db));
            }
        });
        let [blocked, clear] = powers;
        assert!((mean(&clear) - 1.0).abs() < 0.015 && (mean(&blocked) - 1.0).abs() < 0.015, "{fading:?}");
        // A Rayleigh link's power has a variance of 1.
        assert!((covariance(&blocked, &blocked) - 1.0).abs() < 0.04, "{fading:?}");
    }
}
