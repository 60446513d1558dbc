//! Rounds of timing, and their spread.

use std::fmt;
use std::time::Instant;

use anyhow::Result;

pub const ROUNDS: usize = 5;
pub const STRETCH_S: f64 = 0.3;

/// Does some work, and says how many slots (or calls) that was.
pub type Job<'a> = Box<dyn FnMut() -> Result<u64> + Send + 'a>;

pub fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads can be started")
}

/// Seconds for each slot over one stretch.
pub fn stretch(job: &mut Job) -> Result<f64> {
    let (began, mut slots) = (Instant::now(), 0);
    while began.elapsed().as_secs_f64() < STRETCH_S {
        slots += job()?;
    }
    Ok(began.elapsed().as_secs_f64() / slots as f64)
}

/// Seconds for each slot in every round, after one round to warm up.
pub fn time(mut job: Job) -> Result<Rounds> {
    stretch(&mut job)?;
    (0..ROUNDS).map(|_| stretch(&mut job)).collect::<Result<_>>().map(Rounds)
}

/// Times two things in turns, so that a noisy machine disturbs both alike.
pub fn in_turns(
    mut first: impl FnMut() -> Result<f64>,
    mut second: impl FnMut() -> Result<f64>,
) -> Result<(Rounds, Rounds)> {
    let turns = (0..=ROUNDS).map(|_| Ok((first()?, second()?))).collect::<Result<Vec<_>>>()?;
    let (first, second) = turns.into_iter().skip(1).unzip();
    Ok((Rounds(first), Rounds(second)))
}

pub struct Rounds(Vec<f64>);

impl Rounds {
    pub fn times(&self, factor: f64) -> Self {
        Self(self.0.iter().map(|value| value * factor).collect())
    }

    pub fn over(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(a, b)| a / b).collect())
    }
}

impl fmt::Display for Rounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        let (low, median, high) = (sorted[0], sorted[sorted.len() / 2], sorted[sorted.len() - 1]);
        let digits = (2.0 - median.log10().floor()).max(0.0) as usize;
        write!(f, "{median:.digits$} ({low:.digits$}–{high:.digits$})")
    }
}

pub fn header(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}
