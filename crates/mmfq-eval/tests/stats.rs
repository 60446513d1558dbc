//! Statistics against values from outside.

use mmfq_env::{Episode, Purpose, RngExt, stream};
use mmfq_eval::stats::*;

#[test]
fn interquartile_mean_is_scipys_trimmed_mean() {
    assert_eq!(interquartile_mean(&[64.0, 2.0, 4.0, 8.0, 16.0, 32.0, 1.0]), Some(12.4));
}

#[test]
fn probability_of_improvement_matches_rliable() {
    let (ours, theirs) =
        ([vec![1.0, 2.0, 1.0, 2.0], vec![2.0, 2.0, 1.0, 1.0]], [vec![1.0, 2.0, 3.0], vec![1.0, 2.0, 3.0]]);
    assert!((probability_of_improvement(&ours, &theirs).unwrap() - 1.0 / 3.0).abs() < 1e-12);
}

#[test]
fn students_interval_variance_and_slope_match_tables() {
    // t is 2.7764 at four degrees of freedom, and the standard error is √0.5.
    let values = [1.0, 2.0, 3.0, 4.0, 5.0];
    let interval = t_interval(&values).unwrap();
    assert!((interval.low - 1.0368).abs() < 1e-4 && (interval.high - 4.9632).abs() < 1e-4);
    assert_eq!((variance(&values), slope(&[7.0, 5.0, 3.0, 1.0])), (Some(2.5), Some(-2.0)));
}

#[test]
fn one_value_has_no_interval_and_none_has_no_mean() {
    assert_eq!((t_interval(&[1.0]), bootstrap(&[1.0], mean), bootstrap(&[], mean)), (None, None, None));
    assert_eq!((mean(&[]), interquartile_mean(&[]), variance(&[1.0]), slope(&[1.0])), (None, None, None, None));
}

#[test]
fn bootstrap_intervals_cover_the_truth_with_only_five_seeds() {
    let mut rng = stream(1, Purpose::Statistics, Episode::training(0));
    let covers = |_: &u32| {
        let values: [f64; 5] = std::array::from_fn(|_| (0..12).map(|_| rng.random::<f64>() - 0.5).sum());
        bootstrap(&values, mean).is_some_and(|interval| interval.low < 0.0 && 0.0 < interval.high)
    };
    // The standard error of the count is 7.
    assert!((925..975).contains(&(0..1000).filter(covers).count()));
}

#[test]
fn holm_steps_down_and_stops_at_the_first_failure() {
    // The thresholds for four p-values at 0.05 are 0.0125, 0.0167, 0.025 and 0.05.
    assert_eq!(holm(&[0.01, 0.04, 0.03, 0.005], 0.05), [true, false, false, true]);
    assert_eq!(holm(&[0.013, 0.013, 0.013, 0.013], 0.05), [false; 4]);
}

#[test]
fn a_p_value_agrees_with_tables_of_students_t() {
    // With 4 degrees of freedom, t passes 2.776 with a chance of 0.025 and 4.604 with one of 0.005.
    let at = |t: f64| p_above_zero(Interval { low: t - 2.776_445, high: t + 2.776_445 }, 5).unwrap();
    assert!((at(2.776_445) - 0.025).abs() < 1e-6 && (at(4.604) - 0.005).abs() < 1e-5);
    assert_eq!([0.0, 1.0].map(|value| p_above_zero(Interval { low: value, high: value }, 5)), [Some(0.5), Some(0.0)]);
}

#[test]
fn luck_seldom_tells_two_equal_spreads_apart() {
    use mmfq_env::{Episode, Purpose, RngExt, stream};
    let mut rng = stream(1, Purpose::Statistics, Episode::evaluation(1));
    // A sum of four uniform draws is near enough to normal.
    let mut draw = || (0..4).map(|_| rng.random::<f64>()).sum::<f64>();
    let difference = |pairs: &[(f64, f64)]| {
        let (ours, theirs): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
        Some(mean(&absolute_deviations(&ours))? - mean(&absolute_deviations(&theirs))?)
    };
    for n_seeds in [2, 3, 5, 10] {
        let intervals =
            (0..200).map(|_| bootstrap(&(0..n_seeds).map(|_| (draw(), draw())).collect::<Vec<_>>(), difference));
        let n_wrong = intervals.flatten().filter(|interval| interval.low > 0.0 || interval.high < 0.0).count();
        // 5% of 200 is 10, with a standard deviation of 3.
        assert!(n_wrong <= 16, "{n_wrong} of 200 with {n_seeds} seeds");
    }
}
