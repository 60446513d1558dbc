//! Statistics over episodes and seeds. Each gives nothing where it is undefined.

use mmfq_env::{Episode, Purpose, RngExt, stream};
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

const RESAMPLES: usize = 4000;

/// A 95% confidence interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

/// The mean.
pub fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

/// The unbiased variance.
pub fn variance(values: &[f64]) -> Option<f64> {
    let average = mean(values).filter(|_| values.len() > 1)?;
    Some(values.iter().map(|value| (value - average).powi(2)).sum::<f64>() / (values.len() - 1) as f64)
}

/// The mean of what is left when a quarter, rounded down, is cut from each end.
pub fn interquartile_mean(values: &[f64]) -> Option<f64> {
    let cut = values.len() / 4;
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    mean(&sorted[cut..values.len() - cut])
}

/// The least-squares slope of values at 0, 1, 2 and so on.
pub fn slope(values: &[f64]) -> Option<f64> {
    let n = values.len() as f64;
    let middle = (n - 1.0) / 2.0;
    let moment: f64 = values.iter().enumerate().map(|(at, value)| (at as f64 - middle) * value).sum();
    (values.len() > 1).then(|| moment * 12.0 / (n * (n * n - 1.0)))
}

/// The value that Student's t exceeds 2.5% of the time, for the mean of `n` values.
fn t_critical(n: usize) -> Option<f64> {
    Some(StudentsT::new(0.0, 1.0, n as f64 - 1.0).ok()?.inverse_cdf(0.975))
}

/// Student's interval for the mean.
pub fn t_interval(values: &[f64]) -> Option<Interval> {
    let half = (variance(values)? / values.len() as f64).sqrt() * t_critical(values.len())?;
    mean(values).map(|estimate| Interval { low: estimate - half, high: estimate + half })
}

/// A bootstrap interval for any statistic: the statistic ± t × its bootstrap standard error × √(n / (n − 1)).
///
/// Plain percentiles would cover only about 85% with five seeds. For a paired comparison, pass the pairs. The
/// resampling has a fixed seed, so the same values give the same interval.
pub fn bootstrap<T: Copy>(values: &[T], statistic: impl Fn(&[T]) -> Option<f64>) -> Option<Interval> {
    let n = values.len();
    let critical = t_critical(n)?;
    let estimate = statistic(values)?;
    let mut rng = stream(0, Purpose::Statistics, Episode::evaluation(0));
    let mut resample = values.to_vec();
    let estimates = (0..RESAMPLES).filter_map(|_| {
        resample.fill_with(|| values[rng.random_range(0..n)]);
        statistic(&resample)
    });
    let half = critical * (variance(&estimates.collect::<Vec<_>>())? * n as f64 / (n - 1) as f64).sqrt();
    Some(Interval { low: estimate - half, high: estimate + half })
}

/// Each value's distance from the mean of all. They are not independent, so resample the values and not these.
pub fn absolute_deviations(values: &[f64]) -> Vec<f64> {
    let average = mean(values).unwrap_or_default();
    values.iter().map(|value| (value - average).abs()).collect()
}

/// The one-sided p-value for "the truth lies above 0", from an interval of `n` values.
///
/// It is under 0.025 just when the whole interval lies above 0.
pub fn p_above_zero(Interval { low, high }: Interval, n: usize) -> Option<f64> {
    let standard_error = (high - low) / 2.0 / t_critical(n)?;
    let t = (low + high) / 2.0 / standard_error;
    // Values that are all exactly 0 give 0 / 0, and show nothing.
    Some(if t.is_nan() { 0.5 } else { StudentsT::new(0.0, 1.0, n as f64 - 1.0).ok()?.sf(t) })
}

/// Holm's step-down test: which hypotheses are rejected, with a chance of at most `level` that any is wrongly.
///
/// The k-th smallest of m p-values, counted from 0, must be under level / (m − k), and so must all before it.
pub fn holm(p_values: &[f64], level: f64) -> Vec<bool> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut is_rejected = vec![false; p_values.len()];
    let passing = order.iter().enumerate().take_while(|&(k, &at)| p_values[at] < level / (p_values.len() - k) as f64);
    passing.for_each(|(_, &at)| is_rejected[at] = true);
    is_rejected
}

/// The chance that a run of `ours` beats a run of `theirs` on a task drawn at random, with ties counting half.
/// Each holds one list of runs for each task.
pub fn probability_of_improvement(ours: &[Vec<f64>], theirs: &[Vec<f64>]) -> Option<f64> {
    let on_task = |(ours, theirs): (&Vec<f64>, &Vec<f64>)| {
        let duels = ours.iter().flat_map(|a| theirs.iter().map(move |b| if a == b { 0.5 } else { f64::from(a > b) }));
        mean(&duels.collect::<Vec<_>>())
    };
    mean(&ours.iter().zip(theirs).map(on_task).collect::<Option<Vec<_>>>()?)
}
