//! Observations as NumPy arrays that belong to the user.

use mmfq_env::{ObservationArrays, Sizes};
use mmfq_simd::dispatch;
use numpy::ndarray::{ArrayD, IxDyn};
use numpy::{Element, PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple, PyType};

use crate::pickle::{attribute, attributes, later_attribute, reduced};
use crate::rows::RowLayout;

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

/// Writes those of one world's sensed power, beacons and their risk for which there is room, each as (pairs, channels).
pub fn copy_planes(observation: &mmfq_env::Observation, planes: [Option<&mut [f32]>; 3]) {
    let [power_db, mut pairs, mut risk] =
        planes.map(|plane| plane.unwrap_or_default().chunks_exact_mut(observation.n_channels()));
    for (pair, row) in power_db.enumerate() {
        row.copy_from_slice(observation.sensed_power_db(pair));
        if let (Some(heard), Some(pairs), Some(risk)) = (observation.heard(pair), pairs.next(), risk.next()) {
            pairs.copy_from_slice(heard.pairs);
            risk.copy_from_slice(heard.risk);
        }
    }
}

/// Copies of some worlds' observations, made without the GIL. The neighbour counts and the [planes](copy_planes) are
/// large, and go their own way.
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
    own_snr_db: Option<Vec<f32>>,
    throughput: Vec<f32>,
    rows_hold_throughput: bool,
    sent: Option<Vec<f32>>,
    queued: Option<Vec<f32>>,
    due: Option<Vec<f32>>,
    age_slots: Option<Vec<u16>>,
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
        // The worlds share a scenario, so a field is in all of them or in none.
        let optional = |of: fn(&mmfq_env::Observation) -> Option<&[f32]>| {
            of(first).map(|_| stack(all.iter().map(|observation| of(observation).unwrap_or_default()), n_pairs))
        };
        let ages = || rows(n_pairs).map(|(observation, pair)| observation.age_slots(pair).unwrap_or_default());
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
            own_snr_db: optional(|observation| Some(&**observation.own_snr_db()).filter(|snr_db| !snr_db.is_empty())),
            throughput: stack(all.iter().map(|observation| &**observation.throughputs()), n_pairs),
            rows_hold_throughput: first.rows_hold_throughput(),
            sent: optional(|observation| Some(observation.sent()?)),
            queued: optional(|observation| Some(&observation.backlog()?.queued)),
            due: optional(|observation| Some(&observation.backlog()?.due)),
            age_slots: first.age_slots(0).map(|_| stack(ages(), n_channels)),
        }
    }

    /// `worlds` is the leading axis of every array, or empty for none.
    pub fn into_python(
        self,
        py: Python,
        worlds: &[usize],
        neighbours: Array<u16>,
        [sensed_power_db, heard_pairs, heard_risk]: [Option<Array<f32>>; 3],
    ) -> Observation {
        let [n_pairs, n_channels, n_jammers, n_power_levels, n_views] = self.sizes;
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
            sensed_power_db,
            own_snr_db: self.own_snr_db.map(|values| array(py, values, worlds, &[n_pairs])),
            heard_pairs,
            heard_risk,
            throughput: array(py, self.throughput, worlds, &[n_pairs]),
            rows_hold_throughput: self.rows_hold_throughput,
            sent: self.sent.map(|values| array(py, values, worlds, &[n_pairs])),
            queued: self.queued.map(|values| array(py, values, worlds, &[n_pairs])),
            due: self.due.map(|values| array(py, values, worlds, &[n_pairs])),
            age_slots: self.age_slots.map(|values| array(py, values, worlds, &[n_pairs, n_channels])),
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
    #[pyo3(get)]
    heard_pairs: Option<Array<f32>>,
    #[pyo3(get)]
    heard_risk: Option<Array<f32>>,
    #[pyo3(get)]
    throughput: Array<f32>,
    #[pyo3(get)]
    sent: Option<Array<f32>>,
    #[pyo3(get)]
    queued: Option<Array<f32>>,
    #[pyo3(get)]
    due: Option<Array<f32>>,
    #[pyo3(get)]
    age_slots: Option<Array<u16>>,
    jammed: Array<bool>,
    rows_hold_throughput: bool,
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
    /// Optional parts add its throughput, whether it sent, its packets queued and due, and 1 / (1 + age) of each channel.
    /// With `sensed_power`, the row ends with the power sensed on each channel and the pair's own SNR, both in dB.
    #[pyo3(signature = (*, sensed_power=false))]
    fn vector(&self, py: Python, sensed_power: bool) -> PyResult<Array<f32>> {
        if sensed_power && self.sensed_power_db.is_none() {
            return Err(PyValueError::new_err(
                "this observation holds no sensed power; set `sensed_power` to True on the worlds or the policy",
            ));
        }
        let layout = RowLayout {
            sizes: self.sizes(py),
            has_throughput: self.rows_hold_throughput,
            has_sensed_power: sensed_power,
        };
        self.with_arrays(py, |worlds| {
            let width = layout.width(&worlds[0]);
            let mut rows = Vec::with_capacity(self.shape.iter().product::<usize>() * width);
            dispatch!(_simd => for world in worlds {
                layout.append(world, &mut rows);
            });
            Ok(array(py, rows, &self.shape, &[width]))
        })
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
            "heard_pairs",
            "heard_risk",
            "throughput",
            "sent",
            "queued",
            "due",
            "age_slots",
        ];
        let state = attributes(this, &names)?;
        // The attribute `jammed` repeats a common view for every pair, which a pickle would write out in full.
        state.set_item("jammed", &this.get().jammed)?;
        state.set_item("rows_hold_throughput", this.get().rows_hold_throughput)?;
        reduced(this, state)
    }

    #[classmethod]
    fn _restore(_class: &Bound<PyType>, state: &Bound<PyDict>) -> PyResult<Self> {
        let channel: Array<i64> = attribute(state, "channel")?;
        let shape = channel.bind(state.py()).shape().to_vec();
        let zeros = || PyArrayDyn::zeros(state.py(), &shape[..], false).unbind();
        Ok(Self {
            slot: attribute(state, "slot")?,
            is_last: attribute(state, "is_last")?,
            n_channels: attribute(state, "n_channels")?,
            n_power_levels: attribute(state, "n_power_levels")?,
            channel,
            power_level: attribute(state, "power_level")?,
            success: attribute(state, "success")?,
            risk: attribute(state, "risk")?,
            jammer_distance_m: attribute(state, "jammer_distance_m")?,
            neighbours: attribute(state, "neighbours")?,
            sensed_power_db: attribute(state, "sensed_power_db")?,
            own_snr_db: attribute(state, "own_snr_db")?,
            heard_pairs: later_attribute(state, "heard_pairs")?,
            heard_risk: later_attribute(state, "heard_risk")?,
            jammed: attribute(state, "jammed")?,
            throughput: later_attribute(state, "throughput")?.unwrap_or_else(zeros),
            rows_hold_throughput: later_attribute(state, "rows_hold_throughput")?.unwrap_or(false),
            sent: later_attribute(state, "sent")?,
            queued: later_attribute(state, "queued")?,
            due: later_attribute(state, "due")?,
            age_slots: later_attribute(state, "age_slots")?,
            shape,
        })
    }
}

impl Observation {
    /// A copy of some worlds' observations. `worlds` is the leading axis of every array, or empty for none.
    pub fn of(py: Python, all: &[&mmfq_env::Observation], worlds: &[usize]) -> Self {
        let (n_pairs, n_channels) = (all[0].n_pairs(), all[0].n_channels());
        let mut counts = vec![0; all.len() * n_pairs * n_channels];
        let (has_power, has_beacons) = (!all[0].own_snr_db().is_empty(), all[0].heard(0).is_some());
        let mut planes = [has_power, has_beacons, has_beacons].map(|has| has.then(|| vec![0.0; counts.len()]));
        let mut of_worlds = planes
            .each_mut()
            .map(|plane| plane.as_deref_mut().unwrap_or_default().chunks_exact_mut(n_pairs * n_channels));
        for (observation, counts) in all.iter().zip(counts.chunks_exact_mut(n_pairs * n_channels)) {
            observation.neighbours().copy_to(counts);
            copy_planes(observation, of_worlds.each_mut().map(Iterator::next));
        }
        let planes = planes.map(|plane| Some(array(py, plane?, worlds, &[n_pairs, n_channels])));
        Copied::of(all).into_python(py, worlds, array(py, counts, worlds, &[n_pairs, n_channels]), planes)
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
        let throughput = self.throughput.bind(py).try_readonly()?;
        let sensed_db = lend(py, &self.sensed_power_db)?;
        let own_snr_db = lend(py, &self.own_snr_db)?;
        let heard_pairs = lend(py, &self.heard_pairs)?;
        let heard_risk = lend(py, &self.heard_risk)?;
        let sent = lend(py, &self.sent)?;
        let queued = lend(py, &self.queued)?;
        let due = lend(py, &self.due)?;
        let age_slots = lend(py, &self.age_slots)?;
        let of_world = |world: usize| -> PyResult<ObservationArrays> {
            let optional = |array| optional_part(array, world, n_worlds);
            Ok(ObservationArrays {
                slot: self.slot,
                channel: part(&channel, world, n_worlds)?,
                power_level: part(&power_level, world, n_worlds)?,
                success: part(&success, world, n_worlds)?,
                risk: part(&risk, world, n_worlds)?,
                jammer_distance_m: part(&jammer_distance_m, world, n_worlds)?,
                jammed: part(&jammed, world, n_worlds)?,
                neighbours: part(&neighbours, world, n_worlds)?,
                sensed_power_and_own_snr_db: optional(&sensed_db)?.zip(optional(&own_snr_db)?),
                heard_pairs_and_risk: optional(&heard_pairs)?.zip(optional(&heard_risk)?),
                throughput: part(&throughput, world, n_worlds)?,
                sent: optional(&sent)?,
                queued_and_due: optional(&queued)?.zip(optional(&due)?),
                age_slots: optional_part(&age_slots, world, n_worlds)?,
            })
        };
        work(&(0..n_worlds).map(of_world).collect::<PyResult<Vec<_>>>()?)
    }
}

fn lend<'py, T: Element>(py: Python<'py>, array: &Option<Array<T>>) -> PyResult<Option<PyReadonlyArrayDyn<'py, T>>> {
    Ok(array.as_ref().map(|array| array.bind(py).try_readonly()).transpose()?)
}

fn optional_part<'a, T: Element>(
    array: &'a Option<PyReadonlyArrayDyn<T>>,
    world: usize,
    n_worlds: usize,
) -> PyResult<Option<&'a [T]>> {
    array.as_ref().map(|array| part(array, world, n_worlds)).transpose()
}

/// One world's values in an array that holds those of `n_worlds`.
pub fn part<'a, T: Element>(array: &'a PyReadonlyArrayDyn<T>, world: usize, n_worlds: usize) -> PyResult<&'a [T]> {
    let values = array.as_slice()?;
    let len = values.len() / n_worlds;
    Ok(&values[world * len..][..len])
}
