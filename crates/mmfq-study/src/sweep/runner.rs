//! Runs the cells that a sweep's folder lacks.

use std::path::Path;
use std::str::FromStr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use mmfq_env::Watch;

use super::cell::{Cell, Outcome, Pretrained};
use super::folder::{load_cell, save_cell};
use super::plan::Plan;
use crate::Error;

/// One of several equal parts of a sweep, written `I/N` with I from 0 to N − 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// The whole sweep.
    pub const WHOLE: Self = Self { index: 0, count: 1 };
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| Some((index.trim().parse().ok()?, count.trim().parse().ok()?)));
        let shard = numbers.filter(|(index, count)| index < count).map(|(index, count)| Self { index, count });
        shard.ok_or_else(|| format!("`{text}` is no shard; write I/N with I from 0 to N - 1, such as 0/4"))
    }
}

/// What a call to [`run`] did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// Cells that were played.
    pub played: usize,
    /// Cells that the folder already had.
    pub reused: usize,
    /// One line for each cell that failed, in either group.
    pub failed: Vec<String>,
    /// And for each whose learning diverged.
    pub diverged: Vec<String>,
}

/// Counts a cell's slots in pair-slots, which follow time better, and hides its stages.
struct CellWatch<'a> {
    sweep: &'a dyn Watch,
    pairs: u64,
    slots: AtomicU64,
}

/// Slots are passed on in lots, so that the cores do not fight over one counter.
const LOT: u64 = 64;

impl Watch for CellWatch<'_> {
    fn advance(&self, slots: u64) {
        let before = self.slots.fetch_add(slots, Ordering::Relaxed);
        let lots = (before + slots) / LOT - before / LOT;
        if lots > 0 {
            self.sweep.advance(lots * LOT * self.pairs);
        }
    }

    fn should_stop(&self) -> bool {
        self.sweep.should_stop()
    }
}

/// Plays the shard's cells that `folder` lacks, on as many threads as the current rayon pool has and the memory allows,
/// and saves each whole as it ends. Shards may run at the same time on one folder.
///
/// # Errors
///
/// If the folder cannot be written, or the watch stops the job. A cell that fails is no error.
pub fn run(plan: &Plan, folder: &Path, shard: Shard, watch: &dyn Watch) -> Result<Progress, Error> {
    plan.lay_out(folder)?;
    let (mut progress, mut missing) = (Progress::default(), Vec::new());
    for cell in plan.cells.iter().skip(shard.index).step_by(shard.count) {
        match load_cell(folder, &cell.id)? {
            None | Some(Outcome::Failed(_)) => missing.push(cell),
            Some(outcome) => {
                progress.reused += 1;
                progress.note(cell, &outcome);
            }
        }
    }
    let work = missing.iter().fold(0u64, |work, cell| work.saturating_add(cell.pair_slots()));
    watch.begin("sweeping", work, 0);
    let (threads, n_cells) = (rayon::current_num_threads(), missing.len() + progress.reused);
    let workers = missing.iter().map(|cell| cell.most_at_once).fold(threads.min(missing.len()), usize::min);
    let pretrained = Pretrained::default();
    let shared = Mutex::new((missing.into_iter(), progress));
    let lock = || shared.lock().expect("no worker panics while it holds the lock");
    // Each worker has a pool of its own. In a common one, a cell that waits could take up a whole other cell.
    let worker = || -> Result<(), Error> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads / workers)
            .build()
            .map_err(|error| Error::Policy(mmfq_env::PolicyError::other(error)))?;
        loop {
            let Some(cell) = lock().0.next() else { return Ok(()) };
            let counter = CellWatch { sweep: watch, pairs: cell.scenario.swarm.pairs as u64, slots: AtomicU64::new(0) };
            let outcome = pool.install(|| cell.play(&pretrained, &counter)).ok_or(Error::Stopped)?;
            save_cell(folder, cell, &outcome)?;
            let progress = &mut lock().1;
            progress.played += 1;
            progress.note(cell, &outcome);
            watch.note(&format!("{} of {n_cells} cells", progress.played + progress.reused));
        }
    };
    std::thread::scope(|scope| {
        let running: Vec<_> = (0..workers).map(|_| scope.spawn(worker)).collect();
        running.into_iter().try_for_each(|worker| worker.join().expect("a cell's panic is caught"))
    })?;
    plan.check_still_laid_out(folder)?;
    let mut progress = lock().1.clone();
    progress.failed.sort();
    progress.diverged.sort();
    Ok(progress)
}

impl Progress {
    fn note(&mut self, cell: &Cell, outcome: &Outcome) {
        match outcome {
            Outcome::Finished(_) => {}
            Outcome::Diverged(message) => self.diverged.push(format!("{}: {message}", cell.title)),
            Outcome::Failed(message) => self.failed.push(format!("{}: {message}", cell.title)),
        }
    }
}
