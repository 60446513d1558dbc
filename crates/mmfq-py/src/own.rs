//! A user's Python policy or learner, behind the Rust traits.

use std::sync::Arc;

use mmfq_env::keys::to_table;
use mmfq_env::{Action, Episode, Needs, Observation, Outcome, Policy, PolicyError, Rng, Scenario, Stream};
use mmfq_env::{LearnError, Learner, Recipe, Start};
use mmfq_eval::{Unwatched, Watch};
use mmfq_study::{Error, Registry};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use toml::Table;

use crate::actions;
use crate::background::{Caller, with_caller};
use crate::convert::{raise, settings_dict};
use crate::observation::{Copied, array};
use crate::threads::{Threads, is_slot_large, keep_work_on_this_thread};

/// An object with `act(observation, rng)`, and perhaps `learn(outcome, observation)`, `freeze()` and `sensed_power`.
pub struct Own {
    object: Py<PyAny>,
    needs: Needs,
    /// NumPy's generator for the episode, seeded from its policy stream.
    rng: Option<Py<PyAny>>,
    /// `freeze` cannot fail in Rust, so its exception waits for the next call.
    pending: Option<PyErr>,
    /// The thread that runs the object's methods, if not the one that plays the episode.
    caller: Option<Caller>,
}

impl Own {
    pub fn new(object: &Bound<PyAny>) -> PyResult<Self> {
        if !object.hasattr("act")? || object.is_instance_of::<pyo3::types::PyType>() {
            return Err(PyTypeError::new_err(format!(
                "{object:?} is no policy; give a name, a run folder, or an instance with `act(observation, rng)`"
            )));
        }
        let sensed_power = object.getattr_opt("sensed_power")?.map_or(Ok(false), |flag| flag.is_truthy())?;
        Ok(Self {
            object: object.clone().unbind(),
            needs: Needs { sensed_power, ..Needs::default() },
            rng: None,
            pending: None,
            caller: None,
        })
    }

    /// Does `work` with the object, whose methods all run on this thread, where they meet Ctrl-C by themselves. The
    /// slots are played here too, unless they are large enough to gain from `threads`.
    pub fn drive<T: Send>(
        mut self,
        py: Python,
        scenario: &Scenario,
        threads: &mut Threads,
        work: impl FnOnce(&mut Self, &dyn Watch) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        if threads.are_several() && is_slot_large(scenario, self.needs) {
            return with_caller(py, threads, |watch, caller| work(&mut Self { caller: Some(caller), ..self }, watch));
        }
        keep_work_on_this_thread()?;
        work(&mut self, &Unwatched).map_err(raise)
    }

    fn call<'py>(&self, method: &str, arguments: Bound<'py, PyTuple>) -> PyResult<Bound<'py, PyAny>> {
        let method = self.object.bind(arguments.py()).getattr(method)?;
        match &self.caller {
            Some(caller) => caller.call(method, arguments),
            None => method.call1(arguments),
        }
    }

    /// Calls a class with the scenario as a dict, a seed if it is a learner, and the cell's options as keywords.
    fn make(class: &Py<PyAny>, scenario: &Scenario, seed: Option<u64>, options: &Table) -> Result<Self, PolicyError> {
        Python::attach(|py| {
            let (scenario, options) = (settings_dict(py, &to_table(scenario.settings()))?, settings_dict(py, options)?);
            Self::new(&match seed {
                Some(seed) => class.bind(py).call((scenario, seed), Some(&options))?,
                None => class.bind(py).call((scenario,), Some(&options))?,
            })
        })
        .map_err(PolicyError::other)
    }
}

fn observe(py: Python, seen: &Observation) -> crate::observation::Observation {
    let mut counts = vec![0; seen.n_pairs() * seen.n_channels()];
    seen.neighbours().copy_to(&mut counts);
    Copied::of(&[seen]).into_python(py, &[], array(py, counts, &[], &[seen.n_pairs(), seen.n_channels()]))
}

impl Policy for Own {
    fn act(&mut self, seen: &Observation, rng: &mut Stream, chosen: &mut [Action]) -> Result<(), PolicyError> {
        self.pending.take().map_or(Ok(()), Err).map_err(PolicyError::other)?;
        Python::attach(|py| {
            if seen.slot() == 0 {
                self.rng = Some(py.import("numpy.random")?.call_method1("default_rng", (rng.next_u64(),))?.unbind());
            }
            let answer = self.call("act", (observe(py, seen), &self.rng).into_pyobject(py)?)?;
            let shape = [seen.n_pairs()];
            // A tuple of two sequences is channels and power levels; a tuple of two numbers is two pairs' channels.
            let both = answer
                .cast::<PyTuple>()
                .ok()
                .and_then(|tuple| tuple.extract::<(Bound<PyAny>, Bound<PyAny>)>().ok())
                .filter(|both| both.0.len().is_ok());
            let (channels, levels) = both.map_or((answer, None), |(channels, levels)| (channels, Some(levels)));
            actions::read(
                "the channels that `act` returned",
                &channels,
                &shape,
                seen.n_channels(),
                chosen,
                |action| &mut action.channel,
            )?;
            chosen.iter_mut().for_each(|action| action.power_level = 0);
            levels.map_or(Ok(()), |levels| {
                actions::read(
                    "the power levels that `act` returned",
                    &levels,
                    &shape,
                    seen.n_power_levels(),
                    chosen,
                    |action| &mut action.power_level,
                )
            })
        })
        .map_err(PolicyError::other)
    }

    fn needs(&self) -> Needs {
        self.needs
    }
}

impl Learner for Own {
    fn learn(&mut self, outcome: &Outcome, next: &Observation) -> Result<(), PolicyError> {
        Python::attach(|py| {
            let outcome = crate::outcome::Outcome::of(py, &[outcome], &[]);
            self.call("learn", (outcome, observe(py, next)).into_pyobject(py)?).map(drop)
        })
        .map_err(PolicyError::other)
    }

    fn freeze(&mut self) {
        self.pending = Python::attach(|py| freeze(self.object.bind(py))).err();
    }
}

fn freeze(learner: &Bound<PyAny>) -> PyResult<()> {
    learner.getattr_opt("freeze")?.map_or(Ok(()), |freeze| freeze.call0().map(drop))
}

struct OwnRecipe {
    class: Arc<Py<PyAny>>,
    options: Table,
}

impl Recipe for OwnRecipe {
    fn learner(
        &self,
        scenario: &Scenario,
        start: Start,
        seed: u64,
        _: Episode,
    ) -> Result<Box<dyn Learner>, PolicyError> {
        match start {
            Start::Fresh => Ok(Box::new(Own::make(&self.class, scenario, Some(seed), &self.options)?)),
            _ => Err(LearnError::Unable("start from other weights").into()),
        }
    }
}

/// The `own` argument: names and their classes. A class with a `learn` method is a learner.
pub fn registry(own: Option<&Bound<PyDict>>) -> PyResult<Registry> {
    let mut registry = Registry::default();
    for (name, class) in own.into_iter().flatten() {
        let version: String = class.py().import("mmfq._version")?.call_method1("version_of", (&class,))?.extract()?;
        let (name, learns, class): (String, _, _) =
            (name.extract()?, class.hasattr("learn")?, Arc::new(class.unbind()));
        registry = match learns {
            true => registry.learner_with(&name, &version, move |options| {
                Ok(Arc::new(OwnRecipe { class: class.clone(), options: options.clone() }))
            }),
            false => registry.policy(&name, &version, move |scenario, options| {
                Ok(Box::new(Own::make(&class, scenario, None, options)?))
            }),
        };
    }
    Ok(registry)
}

/// Does `work`, which plays the classes of `own`, so that what they change in themselves gives them no new version.
pub fn keeping_versions<T>(own: Option<&Bound<PyDict>>, work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    let result = work();
    for (_, class) in own.into_iter().flatten() {
        class.py().import("mmfq._version")?.call_method1("keep_version", (&class,))?;
    }
    result
}
