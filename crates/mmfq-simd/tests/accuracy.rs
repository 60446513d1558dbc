//! Every function against the standard library in double precision, on every instruction set.

use mmfq_simd::{Column, InstructionSet, dispatch, math, noise, prelude::*, share_out};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

macro_rules! assert_close {
    ($simd:ident => $got:expr, $want:expr, $tolerance:expr) => {
        for set in InstructionSet::available() {
            let got = f64::from(dispatch!(set, $simd => $got[0]));
            prop_assert!((got - $want).abs() <= $tolerance, "{}: got {got}, want {}", set.name(), $want);
        }
    };
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn exp2_is_good_to_a_millionth(x in -100f32..100.0) {
        let want = f64::from(x).exp2();
        assert_close!(simd => math::exp2(splat(simd, x)), want, 1e-6 * want);
    }

    #[test]
    fn log2_is_good_to_a_millionth(exponent in -120f32..120.0, near_one in 0.99f32..1.01) {
        for x in [exponent.exp2(), near_one] {
            let want = f64::from(x).log2();
            assert_close!(simd => math::log2(splat(simd, x)), want, 1e-6 * want.abs());
        }
    }

    #[test]
    fn cosine_is_good_to_a_millionth(turns in -5f32..5.0) {
        let want = (f64::from(turns) * std::f64::consts::TAU).cos();
        assert_close!(simd => math::cos_turns(splat(simd, turns)), want, 1e-6);
        assert_close!(simd => math::quick_cos_turns(splat(simd, turns)), want, 5e-5);
    }

    #[test]
    fn slopes_are_good_to_a_ten_thousandth_of_a_degree(rise in 0f32..500.0, run in 0f32..500.0) {
        let want = f64::from(rise).atan2(f64::from(run)).to_degrees();
        assert_close!(simd => math::slope_degrees(splat(simd, rise), splat(simd, run)), want, 1e-4);
    }

    #[test]
    fn sums_and_bounds_ignore_padding(values in prop::collection::vec(1f32..2.0, 1..100)) {
        let column = Column::from_slice(&values);
        let (sum, (low, high)) = dispatch!(simd => (math::sum(simd, &column), math::bounds(simd, &column)));
        prop_assert!((sum - values.iter().map(|&v| f64::from(v)).sum::<f64>()).abs() < 1e-3);
        prop_assert_eq!(low, values.iter().copied().fold(9.0, f32::min));
        prop_assert_eq!(high, values.iter().copied().fold(0.0, f32::max));
    }
}

#[test]
fn transpose_swaps_rows_and_lanes() {
    let square: [Block<u32>; LANES] = std::array::from_fn(|row| std::array::from_fn(|lane| (100 * row + lane) as u32));
    for set in InstructionSet::available() {
        let mut turned = [[0; LANES]; LANES];
        dispatch!(set, simd => transpose(simd, &square, |lane, words| turned[lane] = words.to_array()));
        assert!((0..LANES).all(|row| (0..LANES).all(|lane| turned[row][lane] == square[lane][row])));
    }
}

#[test]
fn rows_are_summed_to_the_same_bits_on_every_instruction_set() {
    let square: [Block; LANES] =
        std::array::from_fn(|row| std::array::from_fn(|lane| ((37 * row + 11 * lane) as f32).sin() * (row + 1) as f32));
    let sums_on =
        |set: InstructionSet| dispatch!(set, simd => sum_rows(simd, |row| load(simd, &square[row])).to_array());
    let sums = sums_on(InstructionSet::best());
    assert!(square.iter().zip(sums).all(|(row, sum)| (row.iter().sum::<f32>() - sum).abs() < 1e-4));
    assert!(InstructionSet::available().into_iter().all(|set| sums_on(set) == sums));
}

#[test]
fn normals_have_the_right_moments_and_no_correlation() {
    let draws: Vec<(f64, f64)> = (0..25_000)
        .flat_map(|block| {
            let (a, b) = dispatch!(simd => {
                let (a, b) = noise::normals(noise::bits(7, count_from(simd, block * LANES)));
                (a.to_array(), b.to_array())
            });
            a.map(f64::from).into_iter().zip(b.map(f64::from))
        })
        .collect();
    let mean = |of: &dyn Fn(usize) -> f64| (1..draws.len()).map(of).sum::<f64>() / draws.len() as f64;
    // Standard errors over 400,000 draws: 0.0016 for a mean or a product, 0.0022 for a square, 0.015 for a fourth
    // power.
    assert!(mean(&|i| draws[i].0).abs() < 0.007 && mean(&|i| draws[i].1).abs() < 0.007);
    assert!((mean(&|i| draws[i].0.powi(2)) - 1.0).abs() < 0.009);
    assert!((mean(&|i| draws[i].1.powi(4)) - 3.0).abs() < 0.06);
    assert!(mean(&|i| draws[i].0 * draws[i].1).abs() < 0.007);
    assert!(mean(&|i| draws[i].0 * draws[i - 1].0).abs() < 0.007);
}

#[test]
fn shared_out_work_reaches_each_item_once() {
    let (mut singles, mut triples) = (vec![0; 101], vec![0; 303]);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    pool.install(|| {
        share_out(101, 4, [&mut singles[..], &mut triples[..]], |run, [singles, triples]| {
            for (at, item) in run.enumerate() {
                singles[at] += item;
                triples[3 * at + 2] += item;
            }
        });
    });
    assert!((0..101).all(|item| singles[item] == item && triples[3 * item + 2] == item));
}
