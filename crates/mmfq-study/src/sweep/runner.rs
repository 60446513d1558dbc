//! Runs the cells that a sweep's folder lacks.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::str::FromStr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use mmfq_env::{PolicyError, Watch};

use super::cell::{Cell, PretrainedRuns};
use super::ending::{CellEnding, CellScores};
use super::folder::{load_cell, load_cells, save_cell};
use super::kept::{KeptRun, KeptStatus};
use super::plan::Plan;
use crate::Error;

/// One of several equal parts of a sweep, written `I/N` with I from 0 to N − 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
    has_winners: bool,
}

impl Shard {
    /// The whole sweep.
    pub const WHOLE: Self = Self { index: 0, count: 1, has_winners: true };

    /// The same part without the cells that wait for the winner of a search.
    pub fn before_winners(self) -> Self {
        Self { has_winners: false, ..self }
    }

    fn of<T>(self, all: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        all.into_iter().skip(self.index).step_by(self.count)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| Some((index.trim().parse().ok()?, count.trim().parse().ok()?)));
        let shard =
            numbers.filter(|(index, count)| index < count).map(|(index, count)| Self { index, count, ..Self::WHOLE });
        shard.ok_or_else(|| format!("`{text}` is no shard; write I/N with I from 0 to N - 1, such as 0/4"))
    }
}

/// What a call to [`run`] did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CellsDone {
    /// Cells that were played.
    pub played: usize,
    /// Cells that the folder already had.
    pub reused: usize,
    /// Cells whose scores come with mmfq, and were copied into the folder.
    pub shipped: usize,
    /// One line for each cell that failed.
    pub failed: Vec<String>,
    /// One line for each cell whose learning diverged, whether it was played or reused.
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
/// The winners of its searches come last. If they wait for trials that no other shard has saved yet, it plays those
/// too, so that one run of every shard completes the sweep whatever their order.
///
/// # Errors
///
/// If the folder cannot be written, or the watch stops the job. A cell that fails is no error.
pub fn run(plan: &Plan, folder: &Path, shard: Shard, watch: &dyn Watch) -> Result<CellsDone, Error> {
    plan.lay_out(folder)?;
    let mut runner = Runner {
        folder,
        watch,
        pretrained: PretrainedRuns::default(),
        done: CellsDone::default(),
        met: HashSet::new(),
    };
    runner.play("sweeping", shard.of(&plan.cells))?;
    if shard.has_winners {
        runner.play_winners(plan, shard)?;
    }
    plan.check_still_laid_out(folder)?;
    let mut done = runner.done;
    done.failed.sort();
    done.diverged.sort();
    Ok(done)
}

/// One call to [`run`], as it goes from stage to stage.
struct Runner<'a> {
    folder: &'a Path,
    watch: &'a dyn Watch,
    pretrained: PretrainedRuns,
    done: CellsDone,
    /// The cells that it has played or reused, and whether each kept its policy.
    met: HashSet<(&'a str, bool)>,
}

impl<'a> Runner<'a> {
    fn play_winners(&mut self, plan: &'a Plan, shard: Shard) -> Result<(), Error> {
        // A shard's part is fixed by place and seed, so it does not depend on which trials win.
        let searches: Vec<_> = plan.layout.searches().collect();
        let places = searches.iter().enumerate().flat_map(|(at, (experiment, _, search))| {
            (0..search.reported_on.len())
                .flat_map(move |case| (0..experiment.seeds.len()).map(move |seed| (at, case, seed)))
        });
        let places: Vec<_> = shard.of(places).collect();
        let needed: BTreeSet<_> = places.iter().map(|&(search, ..)| search).collect();
        let trial_ids = || needed.iter().flat_map(|&at| searches[at].2.cell_ids());

        let endings = load_cells(self.folder, trial_ids())?;
        let is_awaited = |cell: &&Cell| matches!(endings.get(&cell.id), Some(None | Some(CellEnding::Failed(_))));
        // Their own shards take these from the front. Each helper starts elsewhere, and goes backwards.
        let mut awaited: Vec<_> = plan.cells.iter().rev().filter(is_awaited).collect();
        let start = awaited.len() / shard.count * shard.index;
        awaited.rotate_left(start);
        self.play("tuning for other shards", awaited.into_iter())?;

        let endings = load_cells(self.folder, trial_ids())?;
        let winner_of = |&at: &usize| {
            let (_, tuning, search) = searches[at];
            Some((at, &search.trials[tuning.winner(&tuning.standings(search, |id| endings[id].as_ref()))?]))
        };
        let winners: HashMap<_, _> = needed.iter().filter_map(winner_of).collect();
        let cell_at = |&(search, case, seed): &(usize, usize, usize)| {
            plan.candidates.get(&winners.get(&search)?.if_it_wins[case][seed])
        };
        let mut cells: Vec<_> = places.iter().filter_map(cell_at).collect();
        cells.sort_by_key(|cell| std::cmp::Reverse(cell.pair_slots()));
        self.play("sweeping the winners", cells.into_iter())
    }

    /// Plays those of some cells that the folder lacks.
    fn play(&mut self, stage: &str, cells: impl Iterator<Item = &'a Cell>) -> Result<(), Error> {
        let mut missing = Vec::new();
        for cell in cells.filter(|cell| self.met.insert((&cell.id, cell.keeps_policy))) {
            match (reusable(cell, self.folder)?, &cell.shipped) {
                (Some(ending), _) => self.done.reuse(cell, &ending),
                (None, Some(scores)) => {
                    save_cell(self.folder, cell, &CellEnding::Finished(Box::new(CellScores::clone(scores))))?;
                    self.done.shipped += 1;
                }
                (None, None) => missing.push(cell),
            }
        }
        if missing.is_empty() {
            return Ok(());
        }
        let work = missing.iter().fold(0u64, |work, cell| work.saturating_add(cell.pair_slots()));
        self.watch.begin(stage, work, 0);
        let n_threads = rayon::current_num_threads();
        let n_workers = missing.iter().map(|cell| cell.most_at_once).fold(n_threads.min(missing.len()), usize::min);
        let queue = Queue {
            folder: self.folder,
            watch: self.watch,
            n_cells: missing.len() + self.done.played + self.done.reused,
            waiting: Mutex::new(missing.into_iter()),
            done: Mutex::new(&mut self.done),
            pretrained: &self.pretrained,
        };
        std::thread::scope(|scope| {
            let workers: Vec<_> = (0..n_workers).map(|_| scope.spawn(|| queue.work(n_threads / n_workers))).collect();
            workers.into_iter().try_for_each(|worker| worker.join().expect("a cell's panic is caught"))
        })
    }
}

/// How a cell ended before, if it need not run again.
fn reusable(cell: &Cell, folder: &Path) -> Result<Option<CellEnding>, Error> {
    Ok(load_cell(folder, &cell.id)?.filter(|ending| is_reusable(cell, ending, folder)))
}

fn is_reusable(cell: &Cell, ending: &CellEnding, folder: &Path) -> bool {
    match ending {
        CellEnding::Finished(scores) if scores.is_shipped => cell.shipped.is_some(),
        CellEnding::Finished(scores) if cell.keeps_policy => {
            KeptRun::of(folder, &cell.id, scores).is_some_and(|kept| kept.status != KeptStatus::Missing)
        }
        CellEnding::Finished(_) | CellEnding::Diverged(_) => true,
        CellEnding::Failed(_) => false,
    }
}

const NEVER_POISONED: &str = "no worker panics while it holds a lock";

/// The cells that are still to be played, and all else that the workers share.
struct Queue<'a> {
    folder: &'a Path,
    watch: &'a dyn Watch,
    /// The shard's cells, those that are reused included.
    n_cells: usize,
    waiting: Mutex<std::vec::IntoIter<&'a Cell>>,
    done: Mutex<&'a mut CellsDone>,
    pretrained: &'a PretrainedRuns,
}

impl Queue<'_> {
    /// Plays and saves cells until none is left.
    fn work(&self, n_threads: usize) -> Result<(), Error> {
        // Each worker has a pool of its own. In a common one, a cell that waits could take up a whole other cell.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(n_threads).build().map_err(PolicyError::other)?;
        loop {
            let Some(cell) = self.waiting.lock().expect(NEVER_POISONED).next() else { return Ok(()) };
            // Another shard may have needed this trial, and played it meanwhile.
            if let Some(ending) = reusable(cell, self.folder)? {
                self.watch.advance(cell.pair_slots());
                self.done.lock().expect(NEVER_POISONED).reuse(cell, &ending);
                continue;
            }
            let pairs = cell.scenario.swarm.pairs as u64;
            let watch = CellWatch { sweep: self.watch, pairs, slots: AtomicU64::new(0) };
            let ending = pool.install(|| cell.play(self.folder, self.pretrained, &watch)).ok_or(Error::Stopped)?;
            // A cell that runs again only for its run folder keeps the scores that it has if it fails now.
            let would_lose_scores = matches!(ending, CellEnding::Failed(_))
                && matches!(load_cell(self.folder, &cell.id), Ok(Some(CellEnding::Finished(_))));
            if !would_lose_scores {
                save_cell(self.folder, cell, &ending)?;
            }
            let mut done = self.done.lock().expect(NEVER_POISONED);
            done.played += 1;
            done.note(cell, &ending);
            self.watch.note(&format!("{} of {} cells", done.played + done.reused, self.n_cells));
        }
    }
}

impl CellsDone {
    fn reuse(&mut self, cell: &Cell, ending: &CellEnding) {
        self.reused += 1;
        self.note(cell, ending);
    }

    fn note(&mut self, cell: &Cell, ending: &CellEnding) {
        match ending {
            CellEnding::Finished(_) => {}
            CellEnding::Diverged(message) => self.diverged.push(format!("{}: {message}", cell.title)),
            CellEnding::Failed(message) => self.failed.push(format!("{}: {message}", cell.title)),
        }
    }
}
