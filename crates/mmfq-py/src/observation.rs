//! Observations as NumPy arrays that belong to the user.

use mmfq_env::{Bounds, ObservationArrays, Scenario, Sizes};
use mmfq_simd::dispatch;
use numpy::ndarray::{ArrayD, IxDyn};
use numpy::{Element, PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple, PyType};

use crate::pickle::{attribute, attributes, reduced};

pub type Array<T> = Py<PyArrayDyn<T>>;

/// Hands a vector to NumPy without a copy.
pub fn array<T: Element>(py: Python, values: Vec<T>, outer: &[usize], inner: &[usize]) -> Array<T> {
    let values = ArrayD::from_shape_vec(IxDyn(&[outer, inner].concat()), values).expect("the values fill the shape");
    PyArrayDyn::from_owned_array(py, values).unbind()
}

/// One column of each world, end to end.
pub fn stack<'a, T: Copy + 'a>(columns: impl ExactSizeIterator<Item = &'a [T]>, len: usize) -> Vec<T> {
    let mut all = Vec::with_capacity(columns.len() * len);
    columns.for_each(|column| all.extend_from_slice(column));
    all
}

/// Copies of some worlds' observations, made without the GIL. The neighbour counts are large, and go their own way.
pub struct Copied {
    slot: usize,
    is_last: bool,
    /// Pairs, channels, jammers, power levels, and the views of jamming in a world.
    sizes: [usize; 5],
    channel: Vec<i64>,
    power_level: Vec<i64>,
    success: Vec<f32>,
    risk: Vec<f32>,
    jammer_distance_m: Vec<f32>,
    jammed: Vec<u8>,
    power_db: Option<(Vec<f32>, Vec<f32>)>,
}

impl Copied {
    pub fn of(all: &[&mmfq_env::Observation]) -> Self {
        let first = all[0];
        let (n_pairs, n_channels) = (first.n_pairs(), first.n_channels());
        let n_jammers = first.jammer_distances_m().len();
        let n_views = if first.is_jamming_common() { 1 } else { n_pairs };
        let whole_numbers = |column: fn(&mmfq_env::Observation) -> &[u32]| {
            let mut numbers = Vec::with_capacity(all.len() * n_pairs);
            all.iter()
                .for_each(|observation| numbers.extend(column(observation).iter().map(|&number| i64::from(number))));
            numbers
        };
        let rows =
            |per_world: usize| (0..all.len() * per_world).map(move |row| (all[row / per_world], row % per_world));
        let mut jammer_distance_m = vec![0.0; all.len() * n_pairs * n_jammers];
        for (observation, of_world) in all.iter().zip(jammer_distance_m.chunks_mut((n_pairs * n_jammers).max(1))) {
            for (jammer, distances_m) in observation.jammer_distances_m().iter().enumerate() {
                of_world
                    .chunks_exact_mut(n_jammers)
                    .zip(distances_m.iter())
                    .for_each(|(row, &distance_m)| row[jammer] = distance_m);
            }
        }
        let power_db = (!first.own_snr_db().is_empty()).then(|| {
            (
                stack(rows(n_pairs).map(|(observation, pair)| observation.sensed_power_db(pair)), n_channels),
                stack(all.iter().map(|observation| &**observation.own_snr_db()), n_pairs),
            )
        });
        Self {
            slot: first.slot(),
            is_last: first.is_last(),
            sizes: [n_pairs, n_channels, n_jammers, first.n_power_levels(), n_views],
            channel: whole_numbers(|observation| observation.channels()),
            power_level: whole_numbers(|observation| observation.power_levels()),
            success: stack(all.iter().map(|observation| &**observation.successes()), n_pairs),
            risk: stack(all.iter().map(|observation| &**observation.risks()), n_pairs),
            jammed: stack(rows(n_views).map(|(observation, pair)| observation.jammed(pair)), n_channels),
            jammer_distance_m,
            power_db,
        }
    }

    /// `worlds` is the leading axis of every array, or empty for none.
    pub fn into_python(self, py: Python, worlds: &[usize], neighbours: Array<u16>) -> Observation {
        let [n_pairs, n_channels, n_jammers, n_power_levels, n_views] = self.sizes;
        let (sensed_db, own_db) = self.power_db.unzip();
        Observation {
            slot: self.slot,
            is_last: self.is_last,
            n_channels,
            n_power_levels,
            channel: array(py, self.channel, worlds, &[n_pairs]),
            power_level: array(py, self.power_level, worlds, &[n_pairs]),
            success: array(py, self.success, worlds, &[n_pairs]),
            risk: array(py, self.risk, worlds, &[n_pairs]),
            jammer_distance_m: array(py, self.jammer_distance_m, worlds, &[n_pairs, n_jammers]),
            jammed: array(py, self.jammed.into_iter().map(|flag| flag != 0).collect(), worlds, &[n_views, n_channels]),
            neighbours,
            sensed_power_db: sensed_db.map(|values| array(py, values, worlds, &[n_pairs, n_channels])),
            own_snr_db: own_db.map(|values| array(py, values, worlds, &[n_pairs])),
            shape: [worlds, &[n_pairs]].concat(),
        }
    }
}

/// What the pairs know when a slot ends. The simulator never touches these arrays again.
#[pyclass(frozen, module = "mmfq")]
pub struct Observation {
    #[pyo3(get)]
    slot: usize,
    #[pyo3(get)]
    is_last: bool,
    #[pyo3(get)]
    n_channels: usize,
    #[pyo3(get)]
    n_power_levels: usize,
    #[pyo3(get)]
    channel: Array<i64>,
    #[pyo3(get)]
    power_level: Array<i64>,
    #[pyo3(get)]
    success: Array<f32>,
    #[pyo3(get)]
    risk: Array<f32>,
    #[pyo3(get)]
    jammer_distance_m: Array<f32>,
    #[pyo3(get)]
    neighbours: Array<u16>,
    #[pyo3(get)]
    sensed_power_db: Option<Array<f32>>,
    #[pyo3(get)]
    own_snr_db: Option<Array<f32>>,
    jammed: Array<bool>,
    /// That of `channel`.
    shape: Vec<usize>,
}

#[pymethods]
impl Observation {
    /// Whether each pair sensed jamming on each channel, as a read-only view.
    #[getter]
    fn jammed<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        py.import("numpy")?.call_method1("broadcast_to", (&self.jammed, [&self.shape[..], &[self.n_channels]].concat()))
    }

    /// The share of each pair's neighbours on each channel, worked out on each access.
    #[getter]
    fn mean_action(&self, py: Python) -> PyResult<Array<f32>> {
        let counts = self.neighbours.bind(py).try_readonly()?;
        let counts = counts.as_slice()?;
        let mut shares = Vec::with_capacity(counts.len());
        dispatch!(_simd => for counts in counts.chunks_exact(self.n_channels) {
            shares.extend(mmfq_env::mean_action(counts));
        });
        Ok(array(py, shares, &self.shape, &[self.n_channels]))
    }

    /// Each pair's observation as one row: success, risk, each jammer's distance in km, then for each channel whether
    /// it was the pair's, whether it was jammed, and the mean action; with power control, also which level it used.
    /// With `sensed_power`, the row ends with the power sensed on each channel and the pair's own SNR, both in dB.
    #[pyo3(signature = (*, sensed_power=false))]
    fn vector(&self, py: Python, sensed_power: bool) -> PyResult<Array<f32>> {
        if sensed_power && self.sensed_power_db.is_none() {
            return Err(PyValueError::new_err(
                "this observation holds no sensed power; set `sensed_power` to True on the worlds or the policy",
            ));
        }
        let sizes = self.sizes(py);
        let n_powers = if sensed_power { sizes.channels + 1 } else { 0 };
        let width = 2 + sizes.jammers + 3 * sizes.channels + n_level_flags(sizes) + n_powers;
        let mut rows = Vec::with_capacity(self.shape.iter().product::<usize>() * width);
        self.with_arrays(py, |worlds| {
            dispatch!(_simd => for world in worlds {
                append_rows(world, sizes, sensed_power, &mut rows);
            });
            Ok(())
        })?;
        Ok(array(py, rows, &self.shape, &[width]))
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyTuple>> {
        let names = [
            "slot",
            "is_last",
            "n_channels",
            "n_power_levels",
            "channel",
            "power_level",
            "success",
            "risk",
            "jammer_distance_m",
            "neighbours",
            "sensed_power_db",
            "own_snr_db",
        ];
        let state = attributes(this, &names)?;
        // The attribute `jammed` repeats a common view for every pair, which a pickle would write out in full.
        state.set_item("jammed", &this.get().jammed)?;
        reduced(this, state)
    }

    #[classmethod]
    fn _restore(_class: &Bound<PyType>, state: &Bound<PyDict>) -> PyResult<Self> {
        let channel: Array<i64> = attribute(state, "channel")?;
        Ok(Self {
            slot: attribute(state, "slot")?,
            is_last: attribute(state, "is_last")?,
            n_channels: attribute(state, "n_channels")?,
            n_power_levels: attribute(state, "n_power_levels")?,
            shape: channel.bind(state.py()).shape().to_vec(),
            channel,
            power_level: attribute(state, "power_level")?,
            success: attribute(state, "success")?,
            risk: attribute(state, "risk")?,
            jammer_distance_m: attribute(state, "jammer_distance_m")?,
            neighbours: attribute(state, "neighbours")?,
            sensed_power_db: attribute(state, "sensed_power_db")?,
            own_snr_db: attribute(state, "own_snr_db")?,
            jammed: attribute(state, "jammed")?,
        })
    }
}

impl Observation {
    /// A copy of some worlds' observations. `worlds` is the leading axis of every array, or empty for none.
    pub fn of(py: Python, all: &[&mmfq_env::Observation], worlds: &[usize]) -> Self {
        let (n_pairs, n_channels) = (all[0].n_pairs(), all[0].n_channels());
        let mut counts = vec![0; all.len() * n_pairs * n_channels];
        for (observation, counts) in all.iter().zip(counts.chunks_exact_mut(n_pairs * n_channels)) {
            observation.neighbours().copy_to(counts);
        }
        Copied::of(all).into_python(py, worlds, array(py, counts, worlds, &[n_pairs, n_channels]))
    }

    /// The axis of worlds if there is one, and then that of pairs.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Those of the scenario that it comes from.
    pub fn sizes(&self, py: Python) -> Sizes {
        Sizes {
            pairs: self.shape.last().copied().unwrap_or(0),
            channels: self.n_channels,
            // The user may have reshaped the array, which leaves its length as it was.
            jammers: self.jammer_distance_m.bind(py).len() / self.shape.iter().product::<usize>().max(1),
            power_levels: self.n_power_levels,
        }
    }

    /// Lends `work` each world's part of the arrays.
    pub fn with_arrays<T>(&self, py: Python, work: impl FnOnce(&[ObservationArrays]) -> PyResult<T>) -> PyResult<T> {
        let n_worlds = self.shape.iter().rev().skip(1).product();
        let channel = self.channel.bind(py).try_readonly()?;
        let power_level = self.power_level.bind(py).try_readonly()?;
        let success = self.success.bind(py).try_readonly()?;
        let risk = self.risk.bind(py).try_readonly()?;
        let jammer_distance_m = self.jammer_distance_m.bind(py).try_readonly()?;
        let jammed = self.jammed.bind(py).try_readonly()?;
        let neighbours = self.neighbours.bind(py).try_readonly()?;
        let sensed_db = self.sensed_power_db.as_ref().map(|array| array.bind(py).try_readonly()).transpose()?;
        let own_snr_db = self.own_snr_db.as_ref().map(|array| array.bind(py).try_readonly()).transpose()?;
        let of_world = |world: usize| -> PyResult<ObservationArrays> {
            let sensed_db = sensed_db.as_ref().map(|array| part(array, world, n_worlds)).transpose()?;
            let own_snr_db = own_snr_db.as_ref().map(|array| part(array, world, n_worlds)).transpose()?;
            Ok(ObservationArrays {
                slot: self.slot,
                channel: part(&channel, world, n_worlds)?,
                power_level: part(&power_level, world, n_worlds)?,
                success: part(&success, world, n_worlds)?,
                risk: part(&risk, world, n_worlds)?,
                jammer_distance_m: part(&jammer_distance_m, world, n_worlds)?,
                jammed: part(&jammed, world, n_worlds)?,
                neighbours: part(&neighbours, world, n_worlds)?,
                sensed_power_and_own_snr_db: sensed_db.zip(own_snr_db),
            })
        };
        work(&(0..n_worlds).map(of_world).collect::<PyResult<Vec<_>>>()?)
    }
}

/// Without power control, a row of [`Observation::vector`] leaves the level out.
fn n_level_flags(sizes: Sizes) -> usize {
    if sizes.power_levels > 1 { sizes.power_levels } else { 0 }
}

/// Appends one world's rows of [`Observation::vector`].
#[inline(always)]
fn append_rows(world: &ObservationArrays, sizes: Sizes, sensed_power: bool, rows: &mut Vec<f32>) {
    let n_channels = sizes.channels;
    let n_jammers = sizes.jammers;
    let view_stride = if world.jammed.len() == n_channels { 0 } else { n_channels };
    let powers = world.sensed_power_and_own_snr_db.filter(|_| sensed_power);
    for (pair, counts) in world.neighbours.chunks_exact(n_channels).enumerate() {
        let distances_m = &world.jammer_distance_m[pair * n_jammers..][..n_jammers];
        let own_channel = world.channel[pair] as i32;
        rows.extend([world.success[pair], world.risk[pair]]);
        rows.extend(distances_m.iter().map(|distance_m| distance_m / 1000.0));
        rows.extend((0..n_channels as i32).map(|channel| f32::from(channel == own_channel)));
        rows.extend(world.jammed[pair * view_stride..][..n_channels].iter().map(|&flag| f32::from(flag)));
        rows.extend(mmfq_env::mean_action(counts));
        rows.extend((0..n_level_flags(sizes) as i64).map(|level| f32::from(level == world.power_level[pair])));
        if let Some((sensed_db, own_snr_db)) = powers {
            rows.extend_from_slice(&sensed_db[pair * n_channels..][..n_channels]);
            rows.push(own_snr_db[pair]);
        }
    }
}

/// One world's values in an array that holds those of `n_worlds`.
pub fn part<'a, T: Element>(array: &'a PyReadonlyArrayDyn<T>, world: usize, n_worlds: usize) -> PyResult<&'a [T]> {
    let values = array.as_slice()?;
    let len = values.len() / n_worlds;
    Ok(&values[world * len..][..len])
}

/// The least and the greatest value of each entry of [`Observation::vector`].
pub fn vector_limits(scenario: &Scenario, sensed_power: bool) -> Vec<(f64, f64)> {
    const SHARE: (f64, f64) = (0.0, 1.0);
    let bounds = Bounds::of(scenario);
    let n_channels = scenario.spectrum.channels;
    let n_levels = scenario.swarm.power_levels_db.len();
    let mut limits = vec![SHARE; 2];
    limits.extend([(0.0, bounds.max_jammer_distance_m / 1000.0)].repeat(scenario.jammers.count));
    limits.extend([SHARE].repeat(3 * n_channels));
    if n_levels > 1 {
        limits.extend([SHARE].repeat(n_levels));
    }
    if sensed_power {
        limits.extend([(0.0, bounds.max_sensed_power_db)].repeat(n_channels));
        limits.push((bounds.min_own_snr_db, bounds.max_own_snr_db));
    }
    limits
}
