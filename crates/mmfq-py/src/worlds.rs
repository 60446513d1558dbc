//! Many worlds that step together.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Mutex;

use mmfq_env::scenario::MAX_CELLS;
use mmfq_env::{Action, Episode, Needs, Scenario, Split, StepError, World, to_table, within};
use mmfq_eval::Settings;
use mmfq_simd::share_out;
use numpy::{PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rayon::ThreadPool;

use crate::actions;
use crate::convert::{Changes, document, raise, raise_step, settings_dict};
use crate::jobs::pool;
use crate::observation::{Array, Copied, Observation, array};
use crate::outcome::Outcome;
use crate::picture::Picture;

/// With fewer pairs in all, waking other threads costs more than it saves.
const GRAIN_PAIRS: usize = 3000;

/// Worlds of one scenario, each on an episode of its own.
#[pyclass(module = "mmfq")]
pub struct Worlds {
    scenario: Scenario,
    /// Python may hand the object to another thread, and a world is not `Sync`.
    worlds: Mutex<Vec<World>>,
    actions: Vec<Action>,
    /// Its own pool, because the global one would not survive a fork.
    pool: Option<ThreadPool>,
    needs: Needs,
    seed: u64,
    next: Episode,
    has_begun: bool,
    /// The last two arrays of neighbour counts.
    handed_out: VecDeque<Array<u16>>,
}

#[pymethods]
impl Worlds {
    #[new]
    #[pyo3(signature = (scenario, count=1, *, set=None, seed=0, held_out=false, sensed_power=false, threads=None))]
    fn new(
        scenario: PathBuf,
        count: usize,
        set: Changes,
        seed: u64,
        held_out: bool,
        sensed_power: bool,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        let scenario = Settings::scenario_of(&document(&scenario, &set)?).map_err(raise)?;
        let cells = scenario.swarm.pairs.max(16) * scenario.spectrum.channels.max(128);
        within("count", count, 1..=(MAX_CELLS / cells).max(1)).map_err(raise)?;
        let n_pairs = count * scenario.swarm.pairs;
        // A large world spreads its own slot over the current pool, so it needs one even for a single thread.
        let is_large = scenario.swarm.pairs > 500;
        Ok(Self {
            worlds: Mutex::new((0..count).map(|_| World::new(&scenario)).collect()),
            actions: vec![Action::default(); n_pairs],
            pool: (is_large || (n_pairs > GRAIN_PAIRS && threads != Some(1))).then(|| pool(threads)).transpose()?,
            needs: Needs { sensed_power, ..Needs::default() },
            next: Episode { split: if held_out { Split::Evaluation } else { Split::Training }, index: 0 },
            has_begun: false,
            handed_out: VecDeque::new(),
            scenario,
            seed,
        })
    }

    /// Every resolved key of the scenario.
    #[getter]
    fn scenario<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        settings_dict(py, &to_table(self.scenario.settings()))
    }

    /// Starts the next episodes, one in each world. A seed starts again from its episode 0.
    #[pyo3(signature = (*, seed=None, episode=None))]
    fn reset(&mut self, py: Python, seed: Option<u64>, episode: Option<u64>) -> PyResult<Observation> {
        self.next.index = episode.or(seed.map(|_| 0)).unwrap_or(self.next.index);
        (self.seed, self.has_begun) = (seed.unwrap_or(self.seed), true);
        let (needs, seed, first) = (self.needs, self.seed, self.next);
        self.next.index = first.index.wrapping_add(self.count() as u64);
        self.each(py, |at, world, _| {
            _ = world.reset_for(needs, seed, Episode { index: first.index.wrapping_add(at as u64), ..first })
        })
    }

    /// Plays one slot in every world, with the GIL released.
    #[pyo3(signature = (channels, power_levels=None))]
    fn step(
        &mut self,
        py: Python,
        channels: &Bound<PyAny>,
        power_levels: Option<&Bound<PyAny>>,
    ) -> PyResult<(Observation, Outcome)> {
        let (shape, scenario) = ([self.count(), self.scenario.swarm.pairs], self.scenario.clone());
        if self.world(0)?.observation().is_last() {
            return Err(raise_step(StepError::NoEpisode));
        }
        actions::read("channels", channels, &shape, scenario.spectrum.channels, &mut self.actions, |action| {
            &mut action.channel
        })?;
        match power_levels {
            Some(levels) => actions::read(
                "power levels",
                levels,
                &shape,
                scenario.swarm.power_levels_db.len(),
                &mut self.actions,
                |action| &mut action.power_level,
            )?,
            None if scenario.swarm.power_levels_db.len() > 1 => {
                self.actions.iter_mut().for_each(|action| action.power_level = 0)
            }
            None => {}
        }
        let seen =
            self.each(py, |_, world, actions| _ = world.step(actions).expect("the actions have been checked"))?;
        Ok((seen, Outcome::of(py, &self.all().iter().map(World::outcome).collect::<Vec<_>>(), &shape[..1])))
    }

    /// One world's true state: for each pair the x, y and z of its transmitter and receiver, its channel and its power;
    /// for each jammer its x, y and z and its share of each channel; and each listener's x, y and z.
    #[pyo3(signature = (world=0))]
    fn state(&mut self, py: Python, world: usize) -> PyResult<Array<f32>> {
        let (scene, mut state) = (self.world(world)?.scene(), Vec::new());
        for (pair, (tx, rx)) in scene.tx.iter().zip(scene.rx.iter()).enumerate() {
            state.extend([tx.x, tx.y, tx.z, rx.x, rx.y, rx.z, scene.channel[pair] as f32, scene.power_w[pair]]);
        }
        scene.jammers.iter().for_each(|jammer| state.extend(jammer.position.iter().chain(jammer.share.iter())));
        scene.listeners.iter().for_each(|listener| state.extend(listener.position.iter()));
        let len = state.len();
        Ok(array(py, state, &[], &[len]))
    }

    /// One world from above: (height, width, RGB).
    #[pyo3(signature = (world=0))]
    fn render(&mut self, py: Python, world: usize) -> PyResult<Array<u8>> {
        let Picture { pixels, width, height, .. } = Picture::of(self.world(world)?);
        Ok(array(py, pixels, &[], &[height, width, 3]))
    }
}

impl Worlds {
    fn count(&self) -> usize {
        self.actions.len() / self.scenario.swarm.pairs
    }

    fn all(&mut self) -> &[World] {
        self.worlds.get_mut().expect("the mutex is never locked")
    }

    fn world(&mut self, at: usize) -> PyResult<&World> {
        if !self.has_begun {
            return Err(raise_step(StepError::NoEpisode));
        }
        let count = self.count();
        self.all()
            .get(at)
            .ok_or_else(|| PyIndexError::new_err(format!("there is no world {at}; choose from 0 to {}", count - 1)))
    }

    /// An array for the neighbour counts. One that nobody else refers to any more is used again, since fresh memory of
    /// this size costs as much in page faults as the slot itself.
    fn room_for_counts(&mut self, py: Python) -> Array<u16> {
        let shape = [self.count(), self.scenario.swarm.pairs, self.scenario.spectrum.channels];
        // A loop still holds the last observation while it steps, so the one before is the first that can be free.
        let older = if self.handed_out.len() > 1 { self.handed_out.pop_front() } else { None };
        let is_spare = |counts: &Array<u16>| {
            let is_ours_alone = references(py, counts) == 1;
            let counts = counts.bind(py);
            is_ours_alone && counts.shape() == shape && counts.is_c_contiguous() && counts.try_readwrite().is_ok()
        };
        let counts = older.filter(is_spare).unwrap_or_else(|| PyArrayDyn::zeros(py, &shape[..], false).unbind());
        self.handed_out.push_back(counts.clone_ref(py));
        counts
    }

    /// Changes every world with its actions, without the GIL, and gives what the pairs then see.
    fn each(&mut self, py: Python, change: impl Fn(usize, &mut World, &[Action]) + Sync) -> PyResult<Observation> {
        let (n_pairs, count, neighbours) = (self.scenario.swarm.pairs, self.count(), self.room_for_counts(py));
        let (worlds, actions, pool) =
            (self.worlds.get_mut().expect("the mutex is never locked"), &self.actions, &self.pool);
        let mut borrowed = neighbours.bind(py).try_readwrite()?;
        let (counts, grain) =
            (borrowed.as_slice_mut()?, if pool.is_some() { GRAIN_PAIRS / n_pairs / 2 } else { count });
        let mut work = || {
            let per_world = counts.len() / count;
            share_out(count, grain, (&mut worlds[..], &mut *counts), |run, (worlds, counts)| {
                for ((at, world), counts) in run.zip(worlds).zip(counts.chunks_exact_mut(per_world)) {
                    change(at, world, &actions[at * n_pairs..][..n_pairs]);
                    world.observation().neighbours().copy_to(counts);
                }
            });
            Copied::of(&worlds.iter().map(World::observation).collect::<Vec<_>>())
        };
        let copied = py.detach(|| match pool {
            Some(pool) => pool.install(work),
            None => work(),
        });
        drop(borrowed);
        Ok(copied.into_python(py, &[count], neighbours))
    }
}

#[allow(deprecated, reason = "its replacement is unsafe, and the GIL is held")]
fn references<T>(py: Python, object: &Py<T>) -> isize {
    object.get_refcnt(py)
}
