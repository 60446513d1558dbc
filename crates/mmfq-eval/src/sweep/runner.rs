//! Runs the cells that a sweep's folder lacks, and reads those that it has.

use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::cell::{Cell, Outcome, Pretrained};
use super::layout::{Layout, is_file_name};
use super::plan::Plan;
use crate::store::{Worth, create_folder, replace};
use crate::{Error, Watch};

const FORMAT_VERSION: u32 = 1;
const LAYOUT: &str = "sweep.json";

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

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format_version: u32,
    #[serde(flatten)]
    content: T,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    settings: String,
    outcome: Outcome,
}

fn write(path: &Path, content: impl Serialize) -> Result<(), Error> {
    let json =
        serde_json::to_vec(&Versioned { format_version: FORMAT_VERSION, content }).expect("results are plain data");
    replace(path, json, Worth::Original)
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let bytes = fs::read(path).map_err(Error::io("read", path))?;
    let damaged = |error: serde_json::Error| {
        Error::folder(path, format!("is damaged ({error}); delete it and run the sweep again"))
    };
    let Versioned { format_version, content: serde::de::IgnoredAny } =
        serde_json::from_slice(&bytes).map_err(damaged)?;
    if format_version > FORMAT_VERSION {
        return Err(Error::folder(
            path,
            format!(
                "has format version {format_version}, newer than the {FORMAT_VERSION} that this mmfq reads; upgrade mmfq"
            ),
        ));
    }
    serde_json::from_slice(&bytes).map_err(damaged)
}

fn cell_path(folder: &Path, id: &str) -> PathBuf {
    folder.join("cells").join(format!("{id}.json"))
}

/// How a cell ended, if it has run.
///
/// # Errors
///
/// If its file is damaged or too new.
pub fn load_cell(folder: &Path, id: &str) -> Result<Option<Outcome>, Error> {
    let path = cell_path(folder, id);
    path.exists().then(|| read(&path).map(|saved: Saved| saved.outcome)).transpose()
}

impl Layout {
    /// Reads a sweep's folder.
    ///
    /// # Errors
    ///
    /// If it holds no sweep, or a damaged or newer one.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        if !folder.join(LAYOUT).exists() {
            return Err(Error::folder(folder, format!("holds no {LAYOUT}; name a folder that `mmfq sweep` wrote")));
        }
        let layout: Self = read(&folder.join(LAYOUT))?;
        let is_whole = layout.experiments.iter().all(|experiment| {
            let is_full = |cells: &[Vec<String>]| {
                cells.len() == experiment.policies.len() && cells.iter().all(|ids| ids.len() == experiment.seeds.len())
            };
            is_file_name(&experiment.name)
                && !experiment.cases.is_empty()
                && experiment.cases.iter().all(|case| is_full(&case.cells))
        });
        if is_whole {
            Ok(layout)
        } else {
            Err(Error::folder(&folder.join(LAYOUT), "has been edited; delete it and run the sweep again"))
        }
    }
}

impl Plan {
    /// Writes the layout into a sweep's folder. Cells of earlier plans stay there, to be reused if they come back.
    ///
    /// # Errors
    ///
    /// If the folder holds other files under a sweep's or a report's names, or cannot be written.
    pub fn lay_out(&self, folder: &Path) -> Result<(), Error> {
        // A report is only ever written after the layout, so the layout is looked for last: a shard that starts late
        // must not take the others' report for a stranger's.
        if let Some(name) = crate::report::FILES.iter().find(|name| folder.join(name).exists())
            && !folder.join(LAYOUT).exists()
        {
            return Err(Error::folder(
                folder,
                format!("holds a {name} that no sweep wrote; move it, or choose another folder"),
            ));
        }
        if folder.join(LAYOUT).exists() {
            Layout::open(folder)?;
        }
        create_folder(&folder.join("cells"))?;
        write(&folder.join(LAYOUT), &self.layout)
    }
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

/// Plays the shard's cells that `folder` lacks, on as many threads as the current rayon pool has, and saves each whole
/// as it ends. Shards may run at the same time on one folder.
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
    let work = missing
        .iter()
        .fold(0u64, |work, cell| work.saturating_add(cell.slots().saturating_mul(cell.scenario.swarm.pairs as u64)));
    watch.begin("sweeping", work, 0);
    let (threads, n_cells) = (rayon::current_num_threads(), missing.len() + progress.reused);
    let (workers, pretrained) = (threads.min(missing.len()), Pretrained::default());
    let shared = Mutex::new((missing.into_iter(), progress));
    let lock = || shared.lock().expect("no worker panics while it holds the lock");
    // Each worker has a pool of its own. In a common one, a cell that waits could take up a whole other cell.
    let worker = || -> Result<(), Error> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads / workers)
            .build()
            .map_err(|error| Error::Policy(error.into()))?;
        loop {
            let Some(cell) = lock().0.next() else { return Ok(()) };
            let counter = CellWatch { sweep: watch, pairs: cell.scenario.swarm.pairs as u64, slots: AtomicU64::new(0) };
            let outcome = pool.install(|| cell.play(&pretrained, &counter)).ok_or(Error::Stopped)?;
            write(&cell_path(folder, &cell.id), Saved { settings: cell.settings.clone(), outcome: outcome.clone() })?;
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
