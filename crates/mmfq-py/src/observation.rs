//! Observations as NumPy arrays that belong to the user.

use mmfq_env::{ObservationArrays, Sizes};
use mmfq_simd::dispatch;
use numpy::{Element, PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple, PyType};

use crate::arrays::{Array, Stack, array, part};
use crate::pickle::{attribute, attributes, later_attribute, reduced};
use crate::rows::RowLayout;

/// One pair's row of a table of floats, if the observation has that table.
type Plane = fn(&mmfq_env::Observation, usize) -> Option<&[f32]>;

/// The sensed power, the beacons and their risk.
pub const PLANES: [Plane; 3] = [
    |observation, pair| (!observation.own_snr_db().is_empty()).then(|| observation.sensed_power_db(pair)),
    |observation, pair| Some(observation.heard(pair)?.pairs),
    |observation, pair| Some(observation.heard(pair)?.risk),
];

/// Writes one world's plane as (pairs, channels).
pub fn copy_plane(observation: &mmfq_env::Observation, plane: Plane, rows: &mut [f32]) {
    for (pair, row) in rows.chunks_exact_mut(observation.n_channels()).enumerate() {
        if let Some(values) = plane(observation, pair) {
            row.copy_from_slice(values);
        }
    }
}

/// The arrays with a value for each pair and channel. They are large, so a step copies them on its own threads.
pub struct Tables {
    pub neighbours: Array<u16>,
    /// Those of [`PLANES`].
    pub planes: [Option<Array<f32>>; 3],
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
    /// A copy of some worlds' observations.
    pub fn of(mut stack: Stack<mmfq_env::Observation>) -> Self {
        let first = stack.sources[0];
        let shape = [first.n_pairs(), first.n_channels()];
        let neighbours = stack.written(&shape, |observation, counts| observation.neighbours().copy_to(counts));
        let planes = PLANES.map(|plane| {
            plane(first, 0).map(|_| stack.written(&shape, |observation, rows| copy_plane(observation, plane, rows)))
        });
        Self::around(Tables { neighbours, planes }, stack)
    }

    /// The same, given the copies of their tables.
    pub fn around(tables: Tables, mut stack: Stack<mmfq_env::Observation>) -> Self {
        let Tables { neighbours, planes: [sensed_power_db, heard_pairs, heard_risk] } = tables;
        let first = stack.sources[0];
        let (n_pairs, n_channels) = (first.n_pairs(), first.n_channels());
        let n_jammers = first.jammer_distances_m().len();
        let n_views = if first.is_jamming_common() { 1 } else { n_pairs };
        let mut whole_numbers = |column: fn(&mmfq_env::Observation) -> &[u32]| {
            stack.written(&[n_pairs], |observation, numbers: &mut [i64]| {
                numbers.iter_mut().zip(column(observation)).for_each(|(wide, &number)| *wide = number.into());
            })
        };
        Self {
            slot: first.slot(),
            is_last: first.is_last(),
            n_channels,
            n_power_levels: first.n_power_levels(),
            channel: whole_numbers(|observation| observation.channels()),
            power_level: whole_numbers(|observation| observation.power_levels()),
            success: stack.column(|observation| observation.successes()),
            risk: stack.column(|observation| observation.risks()),
            jammer_distance_m: stack.written(&[n_pairs, n_jammers], |observation, rows| {
                for (jammer, distances_m) in observation.jammer_distances_m().iter().enumerate() {
                    let rows = rows.chunks_exact_mut(n_jammers);
                    rows.zip(distances_m.iter()).for_each(|(row, &distance_m)| row[jammer] = distance_m);
                }
            }),
            jammed: stack.written(&[n_views, n_channels], |observation, views| {
                for (pair, view) in views.chunks_exact_mut(n_channels).enumerate() {
                    view.iter_mut().zip(observation.jammed(pair)).for_each(|(is_jammed, &flag)| *is_jammed = flag != 0);
                }
            }),
            neighbours,
            sensed_power_db,
            own_snr_db: stack.optional(|observation| Some(&**observation.own_snr_db()).filter(|db| !db.is_empty())),
            heard_pairs,
            heard_risk,
            throughput: stack.column(|observation| observation.throughputs()),
            rows_hold_throughput: first.rows_hold_throughput(),
            sent: stack.optional(|observation| Some(observation.sent()?)),
            queued: stack.optional(|observation| Some(&observation.backlog()?.queued)),
            due: stack.optional(|observation| Some(&observation.backlog()?.due)),
            age_slots: first.age_slots(0).map(|_| {
                stack.written(&[n_pairs, n_channels], |observation, rows| {
                    for (pair, row) in rows.chunks_exact_mut(n_channels).enumerate() {
                        row.copy_from_slice(observation.age_slots(pair).unwrap_or_default());
                    }
                })
            }),
            shape: [stack.worlds, &[n_pairs]].concat(),
        }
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
