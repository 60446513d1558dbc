//! `mmfq.load_policy`: a run or a rule, called on observations that the user holds.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use mmfq_env::{Action, Episode, Observation, ObservationArrays, Policy, PolicyError, Purpose};
use mmfq_env::{Scenario, Sizes, stream};
use mmfq_study::Contender;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use rayon::prelude::*;

use crate::arrays::{Array, array};
use crate::convert::{Changes, layers, raise};
use crate::observation;
use crate::outcome::Outcome;
use crate::registry::{self, Classes};
use crate::threads::{GRAIN_PAIRS, Threads, keep_work_on_this_thread};

/// A policy that was given by its name or its run folder.
#[derive(Clone)]
pub struct Named {
    pub contender: Contender,
    /// What a replay calls it.
    pub label: String,
    /// Whether it is a class of the user's.
    pub is_python: bool,
}

impl Named {
    pub fn new(policy: &Path, contender: Contender, own: &Classes) -> Self {
        let label = contender.label(&policy.to_string_lossy());
        Self { label, is_python: registry::is_own(own, contender.name()), contender }
    }
}

/// One world's policy, once that world has been shown.
type WorldState = Option<Box<dyn Policy>>;

/// A run or a rule that can be called on observations. It remembers the slots before, for each world apart.
#[pyclass(module = "mmfq")]
pub struct LoadedPolicy {
    named: Named,
    scenario: Scenario,
    /// Whether its observations must hold the sensed power.
    #[pyo3(get)]
    sensed_power: bool,
    /// Whether `learn` should follow every `act`.
    #[pyo3(get)]
    learns_while_scored: bool,
    /// The mutex is there because a policy is not `Sync`.
    states: Mutex<Vec<WorldState>>,
    threads: Threads,
    /// The call of `load_policy` that made it.
    load_again: Py<PyAny>,
}

/// Opens a rule's name or a run folder as a policy for observations of a scenario.
#[pyfunction]
#[pyo3(signature = (policy, scenario, *, own=None, set=None, threads=None))]
pub fn load_policy(
    py: Python,
    policy: PathBuf,
    scenario: PathBuf,
    own: Classes,
    set: Changes,
    threads: Option<i64>,
) -> PyResult<LoadedPolicy> {
    keep_work_on_this_thread()?;
    let keywords = PyDict::new(py);
    keywords.set_item("own", own.as_ref().map(|own| own.copy()).transpose()?)?;
    keywords.set_item("set", set.as_ref().map(|set| set.copy()).transpose()?)?;
    keywords.set_item("threads", threads)?;
    let call = (py.import("mmfq._core")?.getattr("load_policy")?, &policy, &scenario);
    let load_again = py.import("functools")?.call_method("partial", call, Some(&keywords))?.unbind();

    let registry = registry::without_versions(&own)?;
    let (scenario, mut contenders) =
        Contender::open_all(&registry, &[&policy], &layers(&scenario, &set)?).map_err(raise)?;
    let named = Named::new(&policy, contenders.remove(0), &own);
    let first = named.contender.policy(&scenario).map_err(raise)?;
    if first.needs().true_state {
        return Err(PyValueError::new_err(format!(
            "`{}` acts on the true state of a world, which no observation holds; \
             give its name to `mmfq.trace` or `mmfq.evaluate`",
            named.label
        )));
    }
    Ok(LoadedPolicy {
        named,
        scenario,
        sensed_power: first.needs().sensed_power,
        learns_while_scored: first.learns_while_scored(),
        states: Mutex::default(),
        threads: Threads::new(threads)?,
        load_again,
    })
}

#[pymethods]
impl LoadedPolicy {
    /// Each pair's channel, or with power control a tuple of channels and power levels.
    fn act<'py>(
        &mut self,
        observation: &observation::Observation,
        rng: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = rng.py();
        let seed = draw_seed(rng)?;
        let actions = self.in_each_world(py, observation, |world, policy, observation| {
            let mut actions = last_actions(observation);
            let mut rng = stream(seed, Purpose::Policy, Episode::evaluation(world as u64));
            policy.act(observation, &mut rng, &mut actions).map(|()| actions)
        })?;
        let column = |field: fn(&Action) -> usize| {
            let mut values = Vec::with_capacity(observation.shape().iter().product());
            actions.iter().for_each(|of_world| values.extend(of_world.iter().map(|action| field(action) as i64)));
            array(py, values, observation.shape(), &[]).into_bound(py).into_any()
        };
        let channels = column(|action| action.channel);
        if self.scenario.n_power_levels() == 1 {
            return Ok(channels);
        }
        Ok((channels, column(|action| action.power_level)).into_pyobject(py)?.into_any())
    }

    /// How much each pair likes each action: (…, pairs, actions), where an action is level × channels + channel.
    fn scores(&mut self, py: Python, observation: &observation::Observation) -> PyResult<Array<f32>> {
        let sizes = Sizes::of(&self.scenario);
        let n_actions = sizes.power_levels * sizes.channels;
        let scores = self.in_each_world(py, observation, |_, policy, observation| {
            let scores = policy.scores(observation)?;
            if scores.len() != sizes.pairs * n_actions {
                return Err(format!("the policy gave {} scores, not {n_actions} for each pair", scores.len()).into());
            }
            Ok(scores)
        })?;
        Ok(array(py, scores.concat(), observation.shape(), &[n_actions]))
    }

    /// Tells a policy that learns while it is scored what followed its last `act`. Any other ignores this.
    fn learn(&mut self, py: Python, outcome: &Outcome, observation: &observation::Observation) -> PyResult<()> {
        if self.learns_while_scored {
            let outcomes = outcome.of_each_world(py, observation.shape())?;
            self.in_each_world(py, observation, |world, policy, next| {
                policy.learn_while_scored(&outcomes[world], next)
            })?;
        }
        Ok(())
    }

    fn __repr__(&self) -> String {
        format!("<mmfq.LoadedPolicy {}>", self.named.label)
    }

    /// A copy is loaded anew, and remembers no slots.
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (&self.load_again, PyTuple::empty(py)).into_pyobject(py)
    }
}

impl LoadedPolicy {
    pub fn named(&self) -> &Named {
        &self.named
    }

    /// Calls `work` with each world's number, policy and observation, without the GIL.
    fn in_each_world<T: Send>(
        &mut self,
        py: Python,
        observation: &observation::Observation,
        work: impl Fn(usize, &mut dyn Policy, &Observation) -> Result<T, PolicyError> + Sync,
    ) -> PyResult<Vec<T>> {
        self.check_sizes(observation.sizes(py))?;
        let Self { named, scenario, sensed_power, states, threads, .. } = self;
        let states = states.get_mut().unwrap_or_else(PoisonError::into_inner);
        let in_world = |(world, (state, arrays)): (usize, (&mut WorldState, &ObservationArrays))| {
            let powers = arrays.sensed_power_and_own_snr_db.filter(|_| *sensed_power);
            if *sensed_power && powers.is_none() {
                return Err(NO_SENSED_POWER.into());
            }
            let arrays = ObservationArrays { sensed_power_and_own_snr_db: powers, ..*arrays };
            let observation = Observation::from_arrays(scenario, &arrays).map_err(PolicyError::other)?;
            let policy = match state {
                Some(policy) => policy,
                None => state.insert(begin(&named.contender, scenario, arrays)?),
            };
            work(world, &mut **policy, &observation)
        };
        observation.with_arrays(py, |worlds| {
            states.resize_with(worlds.len(), || None);
            let is_large = !named.is_python && worlds.len() * scenario.swarm.pairs > GRAIN_PAIRS;
            let in_all = || -> Result<Vec<T>, PolicyError> {
                match is_large {
                    true => states.par_iter_mut().zip(worlds).enumerate().map(in_world).collect(),
                    false => states.iter_mut().zip(worlds).enumerate().map(in_world).collect(),
                }
            };
            py.detach(|| threads.run(is_large, in_all))?.map_err(raise)
        })
    }

    fn check_sizes(&self, given: Sizes) -> PyResult<()> {
        let loaded = Sizes::of(&self.scenario);
        let sizes = [
            ("pairs", given.pairs, loaded.pairs),
            ("channels", given.channels, loaded.channels),
            ("jammers", given.jammers, loaded.jammers),
            ("power levels", given.power_levels, loaded.power_levels),
        ];
        match sizes.into_iter().find(|(_, given, loaded)| given != loaded) {
            None => Ok(()),
            Some((what, given, loaded)) => Err(PyValueError::new_err(format!(
                "the observation has {given} {what}, but the policy was loaded for {loaded}; \
                 give `load_policy` the scenario and the `set` of the worlds"
            ))),
        }
    }
}

const NO_SENSED_POWER: &str = "this policy needs the sensed power, which the observation lacks; \
                               set `sensed_power` to True on the worlds, or on the policy that calls this one";

/// A world's policy. Policies set up their memory in slot 0, so one that joins later is first shown an opening slot.
fn begin(
    contender: &Contender,
    scenario: &Scenario,
    arrays: ObservationArrays,
) -> Result<Box<dyn Policy>, PolicyError> {
    let mut policy = contender.policy(scenario)?;
    if arrays.slot > 0 {
        let opening = ObservationArrays { slot: 0, ..arrays };
        let opening = Observation::from_arrays(scenario, &opening).map_err(PolicyError::other)?;
        policy.act(&opening, &mut stream(0, Purpose::Policy, Episode::evaluation(0)), &mut last_actions(&opening))?;
    }
    Ok(policy)
}

fn last_actions(observation: &Observation) -> Vec<Action> {
    (0..observation.n_pairs()).map(|pair| observation.last_action(pair)).collect()
}

fn draw_seed(rng: &Bound<PyAny>) -> PyResult<u64> {
    let py = rng.py();
    let Some(bits) = rng.getattr_opt(intern!(py, "bit_generator"))? else {
        return Err(PyTypeError::new_err(format!("`rng` is {rng:?}; give a generator, as `np.random.default_rng(0)`")));
    };
    bits.call_method0(intern!(py, "random_raw"))?.extract()
}
