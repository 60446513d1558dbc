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
