//! Many worlds that step together.

use std::path::PathBuf;
use std::sync::Mutex;

use mmfq_env::keys::to_table;
use mmfq_env::scenario::{Layout2Scenario, MAX_CELLS, SavedScenario};
use mmfq_env::{Action, Episode, Layout2Snapshot, Needs, PolicyError, Scenario, Snapshot, StepError, World, within};
use mmfq_simd::share_out;
use numpy::PyArrayMethods;
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyTuple, PyType};
use serde::{Deserialize, Serialize};

use crate::arrays::{Array, Stack, array};
use crate::convert::{Changes, layers, raise, raise_step, scenario_of, settings_dict};
use crate::observation::{Observation, PLANES, Tables, copy_plane};
use crate::outcome::Outcome;
use crate::pickle::Pickled;
use crate::picture::Picture;
use crate::seeding::Seeding;
use crate::spares::Spares;
use crate::threads::{GRAIN_PAIRS, Threads, is_slot_large};
use crate::{actions, pickle, rows, state};

/// Worlds of one scenario, each on an episode of its own.
#[pyclass(module = "mmfq")]
pub struct Worlds {
    scenario: Scenario,
    /// Python may hand the object to another thread, and a world is not `Sync`.
    worlds: Mutex<Vec<World>>,
    actions: Vec<Action>,
    threads: Threads,
    /// Whether a step gains from several threads.
    is_large: bool,
    needs: Needs,
    seeding: Seeding,
    has_begun: bool,
    spares: Spares,
}

/// All that a copy of [`Worlds`] needs beside the scenario.
#[derive(Serialize, Deserialize)]
struct SavedWorlds<S = Snapshot> {
    snapshots: Vec<S>,
    threads: Option<i64>,
    sensed_power: bool,
    seeding: Seeding,
    has_begun: bool,
}

#[pymethods]
impl Worlds {
    #[new]
    #[pyo3(
        signature = (scenario, count=1, *, set=None, seed=Some(0), held_out=false, sensed_power=false, threads=None),
        text_signature = "(scenario, count=1, *, set=None, seed=0, held_out=False, sensed_power=False, threads=None)"
    )]
    fn new(
        scenario: PathBuf,
        count: usize,
        set: Changes,
        seed: Option<i128>,
        held_out: bool,
        sensed_power: bool,
        threads: Option<i64>,
    ) -> PyResult<Self> {
        let scenario = scenario_of(&layers(&scenario, &set)?)?;
        // Beside each world lie the arrays of its last two observations.
        let world = scenario.footprint(Needs::of_all_senses(sensed_power));
        let cells = scenario.swarm.pairs.max(16) * scenario.spectrum.channels.max(128);
        let of_ages = if scenario.sensing.channels_per_slot.is_some() { 2.0 } else { 0.0 };
        let bytes_per_cell = of_ages + if sensed_power { 15.0 } else { 3.0 };
        let arrays = 2.0 * scenario.swarm.pairs as f64 * scenario.spectrum.channels as f64 * bytes_per_cell;
        let footprint = world.with("swarm.pairs", arrays);
        footprint.check("one world").map_err(raise)?;
        within("count", count, 1..=(MAX_CELLS / cells).clamp(1, footprint.most_at_once())).map_err(raise)?;
        let threads = Threads::new(threads)?;
        let seeding = Seeding::new(seed, held_out)?;
        let worlds = (0..count).map(|_| World::new(&scenario)).collect();
        Ok(Self::of(scenario, worlds, threads, sensed_power, seeding))
    }

    /// The seed in use. If none was given, it is drawn by the first `reset`.
    #[getter]
    fn seed(&self) -> Option<u64> {
        self.seeding.seed()
    }

    /// The result of the last slot, which after `reset` is the unscored one that opens an episode.
    #[getter]
    fn outcome(&mut self, py: Python) -> PyResult<Outcome> {
        self.world(0)?;
        Ok(outcome_of(py, self.all(), &mut Spares::default()))
    }

    /// Every resolved key of the scenario.
    #[getter]
    fn scenario<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        settings_dict(py, &to_table(self.scenario.settings()))
    }

    /// Starts the next episodes, one in each world. A seed starts again from its episode 0.
    #[pyo3(signature = (*, seed=None, episode=None))]
    fn reset(&mut self, py: Python, seed: Option<i128>, episode: Option<i128>) -> PyResult<Observation> {
        let count = self.count();
        let needs = self.needs;
        let (seed, first) = self.seeding.take(py, seed, episode, count)?;
        let observation = self.each(py, |at, world, _| {
            _ = world.reset_for(needs, seed, Episode { index: first.index.wrapping_add(at as u64), ..first })
        })?;
        self.has_begun = true;
        Ok(observation)
    }

    /// Plays one slot in every world, with the GIL released.
    #[pyo3(signature = (channels, power_levels=None))]
    fn step(
        &mut self,
        py: Python,
        channels: &Bound<PyAny>,
        power_levels: Option<&Bound<PyAny>>,
    ) -> PyResult<(Observation, Outcome)> {
        let scenario = self.scenario.clone();
        let shape = [self.count(), scenario.swarm.pairs];
        if self.world(0)?.observation().is_last() {
            return Err(raise_step(StepError::NoEpisode));
        }
        actions::read("channels", channels, &shape, scenario.spectrum.channels, &mut self.actions, |action| {
            &mut action.channel
        })?;
        match power_levels {
            Some(levels) => {
                actions::read("power levels", levels, &shape, scenario.n_power_levels(), &mut self.actions, |action| {
                    &mut action.power_level
                })?
            }
            None if scenario.n_power_levels() > 1 => self.actions.iter_mut().for_each(|action| action.power_level = 0),
            None => {}
        }
        let observation =
            self.each(py, |_, world, actions| _ = world.step(actions).expect("the actions have been checked"))?;
        let worlds = self.worlds.get_mut().expect("the mutex is never locked");
        Ok((observation, outcome_of(py, worlds, &mut self.spares)))
    }

    /// One world's true state: for each pair the x, y and z of its transmitter and receiver, its channel and its power;
    /// for each jammer and then each incumbent its x, y and z and its share of each channel; each listener's x, y and
    /// z; and with traffic, each pair's queue.
    #[pyo3(signature = (world=0))]
    fn state(&mut self, py: Python, world: usize) -> PyResult<Array<f32>> {
        let row = state::row(self.world(world)?);
        let len = row.len();
        Ok(array(py, row, &[], &[len]))
    }

    /// The least and the greatest value of each entry of `state()`.
    fn state_bounds(&self, py: Python) -> (Array<f32>, Array<f32>) {
        low_and_high(py, &state::limits(&self.scenario))
    }

    /// The least and the greatest value of each entry of a row of `Observation.vector`.
    #[pyo3(signature = (*, sensed_power=false))]
    fn vector_bounds(&self, py: Python, sensed_power: bool) -> (Array<f32>, Array<f32>) {
        low_and_high(py, &rows::limits(&self.scenario, sensed_power))
    }

    /// One world from above: (height, width, RGB).
    #[pyo3(signature = (world=0))]
    fn render(&mut self, py: Python, world: usize) -> PyResult<Array<u8>> {
        let Picture { pixels, width, height, .. } = Picture::of(self.world(world)?);
        Ok(array(py, pixels, &[], &[height, width, 3]))
    }

    /// A copy shares the scenario, which never changes, so it costs nothing for long flight logs.
    fn __copy__(&mut self, py: Python) -> PyResult<Self> {
        Self::from_saved(py, self.scenario.clone(), self.save()?)
    }

    #[pyo3(signature = (_memo, /))]
    fn __deepcopy__(&mut self, py: Python, _memo: &Bound<PyAny>) -> PyResult<Self> {
        self.__copy__(py)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyTuple>> {
        let mut worlds = this.try_borrow_mut()?;
        let bytes =
            pickle::to_bytes(worlds.scenario.model_version(), &(SavedScenario::of(&worlds.scenario), worlds.save()?));
        pickle::reduced(this, PyBytes::new(this.py(), &bytes))
    }

    #[classmethod]
    fn _restore(class: &Bound<PyType>, bytes: &[u8]) -> PyResult<Self> {
        let pickled = Pickled::of(bytes)?;
        let restore = |scenario: SavedScenario| {
            let scenario = scenario.restore().map_err(|error| pickle::unfit(&error.to_string()))?;
            pickled.check_model(scenario.model_version()).map(|()| scenario)
        };
        if pickled.layout_version > 2 {
            let (scenario, saved): (SavedScenario, SavedWorlds) = pickled.content()?;
            return Self::from_saved(class.py(), restore(scenario)?, saved);
        }
        let (scenario, saved): (Layout2Scenario, SavedWorlds<Layout2Snapshot>) = pickled.content()?;
        let scenario = restore(scenario.into())?;
        let SavedWorlds { snapshots, threads, sensed_power, seeding, has_begun } = saved;
        let snapshots = snapshots.into_iter().map(|snapshot| snapshot.upgrade(&scenario)).collect();
        Self::from_saved(class.py(), scenario, SavedWorlds { snapshots, threads, sensed_power, seeding, has_begun })
    }
}

impl Worlds {
    fn of(scenario: Scenario, worlds: Vec<World>, threads: Threads, sensed_power: bool, seeding: Seeding) -> Self {
        let needs = Needs::of_all_senses(sensed_power);
        let n_pairs = worlds.len() * scenario.swarm.pairs;
        Self {
            worlds: Mutex::new(worlds),
            actions: vec![Action::default(); n_pairs],
            threads,
            is_large: n_pairs > GRAIN_PAIRS || is_slot_large(&scenario, needs),
            needs,
            seeding,
            has_begun: false,
            spares: Spares::default(),
            scenario,
        }
    }

    fn save(&mut self) -> PyResult<SavedWorlds> {
        let snapshots = self.all().iter().map(World::snapshot).collect::<Result<_, _>>();
        Ok(SavedWorlds {
            snapshots: snapshots.map_err(|error| raise(PolicyError::other(error)))?,
            threads: self.threads.count(),
            sensed_power: self.needs.sensed_power,
            seeding: self.seeding.for_copy(),
            has_begun: self.has_begun,
        })
    }

    fn from_saved(py: Python, scenario: Scenario, saved: SavedWorlds) -> PyResult<Self> {
        let SavedWorlds { snapshots, threads, sensed_power, seeding, has_begun } = saved;
        let mut threads = Threads::new(threads)?;
        let restore = || snapshots.into_iter().map(|snapshot| World::restore(&scenario, snapshot)).collect();
        // A copy starts no threads until it steps, since a search may make many and a wrapper may fork next.
        let worlds: Result<_, _> = py.detach(|| threads.run(false, restore))?;
        let worlds = worlds.map_err(|error| raise(PolicyError::other(error)))?;
        Ok(Self { has_begun, ..Self::of(scenario, worlds, threads, sensed_power, seeding) })
    }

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

    /// Changes every world with its actions, without the GIL, and gives what the pairs then see.
    fn each(&mut self, py: Python, change: impl Fn(usize, &mut World, &[Action]) + Sync) -> PyResult<Observation> {
        let n_pairs = self.scenario.swarm.pairs;
        let count = self.count();
        let shape = [count, n_pairs, self.scenario.spectrum.channels];
        self.spares.begin_step();
        let neighbours = self.spares.take(py, &shape);
        let mut planes = PLANES.map(|_| self.needs.sensed_power.then(|| self.spares.take(py, &shape)));
        let mut borrowed_planes = planes.each_ref().map(|plane| Some(plane.as_ref()?.bind(py).readwrite()));
        let mut values = borrowed_planes.each_mut().map(|plane| match plane {
            Some(plane) => plane.as_slice_mut().expect("a spare array is contiguous"),
            None => &mut [],
        });
        let worlds = self.worlds.get_mut().expect("the mutex is never locked");
        let actions = &self.actions;
        let mut borrowed = neighbours.bind(py).try_readwrite()?;
        let counts = borrowed.as_slice_mut()?;
        let grain = if self.is_large { GRAIN_PAIRS / n_pairs / 2 } else { count };
        let work = || {
            let per_world = counts.len() / count;
            let outputs = (&mut *counts, values.each_mut().map(|plane| &mut **plane));
            share_out(count, grain, (&mut worlds[..], outputs), |run, (worlds, (counts, planes))| {
                let mut planes = planes.map(|plane| plane.chunks_exact_mut(per_world));
                let mut last = None;
                for ((at, world), counts) in run.zip(worlds).zip(counts.chunks_exact_mut(per_world)) {
                    // Python reads no kernel, and the counts only from their copy, so a world can give them up. Its
                    // snapshot then holds counts that mean nothing.
                    if let Some(last) = last {
                        world.trade_storage(last);
                    }
                    change(at, world, &actions[at * n_pairs..][..n_pairs]);
                    world.observation().neighbours().copy_to(counts);
                    for (plane, of_worlds) in PLANES.into_iter().zip(&mut planes) {
                        copy_plane(world.observation(), plane, of_worlds.next().unwrap_or_default());
                    }
                    last = Some(world);
                }
            });
        };
        py.detach(|| self.threads.run(self.is_large, work))?;
        drop((borrowed, borrowed_planes));
        // An episode that was pickled without beacons goes on without them.
        if worlds[0].observation().heard(0).is_none() {
            planes[1..].fill_with(|| None);
        }
        let sources = &worlds.iter().map(World::observation).collect::<Vec<_>>();
        let stack = Stack { py, sources, worlds: &[count], spares: &mut self.spares };
        Ok(Observation::around(Tables { neighbours, planes }, stack))
    }
}

fn outcome_of(py: Python, worlds: &[World], spares: &mut Spares) -> Outcome {
    let sources = &worlds.iter().map(World::outcome).collect::<Vec<_>>();
    Outcome::of(Stack { py, sources, worlds: &[worlds.len()], spares })
}

fn low_and_high(py: Python, limits: &[(f64, f64)]) -> (Array<f32>, Array<f32>) {
    let (low, high) = limits.iter().map(|&(low, high)| (low as f32, high as f32)).unzip();
    (array(py, low, &[], &[limits.len()]), array(py, high, &[], &[limits.len()]))
}
