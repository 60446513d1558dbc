//! A user's Python policy or learner, behind the Rust traits.
//!
//! This side converts arrays. `python/mmfq/_own.py` holds the adapter that it calls, which knows the user's methods.

use mmfq_env::{Action, Batched, Differentiable, LearnError, Learner, Needs, Observation, Outcome, Policy};
use mmfq_env::{PolicyError, Rng, Scenario, Sizes, Stream, Watch, WeightPart, Weights};
use mmfq_study::Error;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};

use crate::arrays::Stack;
use crate::background::{Caller, here_or_on_pool, with_caller};
use crate::convert::caught;
use crate::spares::Spares;
use crate::threads::{Threads, is_slot_large};
use crate::{actions, observation, outcome};

/// Methods, each with what a learner cannot do without it.
type Required = [(&'static str, &'static str); 2];

const FOR_WEIGHTS: Required = [
    ("weights", "hand over its weights; give it the method `weights()`, which returns a dict of arrays"),
    ("set_weights", "start from other weights; give it the method `set_weights(weights)`"),
];
const FOR_THE_META_LOOP: Required = [
    ("remember", "run under the meta loop; give it the method `remember(outcome, observation)`"),
    ("gradient", "run under the meta loop; give it the method `gradient()`, which returns a dict of arrays"),
];

/// What the adapter has read from the attributes of the user's object.
#[derive(Clone, Copy, FromPyObject)]
struct Declared {
    sensed_power: bool,
    /// If present, the object's arrays always have an axis of worlds.
    worlds_at_once: Option<usize>,
    /// False in training, where `learn` is called anyway.
    is_learning_while_scored: bool,
}

/// A user's object in its adapter.
pub struct Own {
    adapter: Py<PyAny>,
    declared: Declared,
    sizes: Sizes,
    /// NumPy's generator for the episode, seeded from its policy stream.
    rng: Option<Py<PyAny>>,
    last_call: Option<Call>,
    is_under_meta_loop: bool,
    /// `freeze` cannot fail in Rust, so its error waits for the next call.
    pending: Option<PolicyError>,
    /// The thread that runs the object's methods, if not the one that plays the episode.
    caller: Option<Caller>,
}

/// A call of `act` or `scores`, with its slot.
#[derive(Clone, Copy, PartialEq)]
enum Call {
    Act(usize),
    Scores(usize),
}

impl Own {
    pub fn new(adapter: Bound<PyAny>, scenario: &Scenario) -> PyResult<Self> {
        Ok(Self {
            declared: adapter.extract()?,
            adapter: adapter.unbind(),
            sizes: Sizes::of(scenario),
            rng: None,
            last_call: None,
            is_under_meta_loop: false,
            pending: None,
            caller: None,
        })
    }

    /// An object that is to learn.
    pub fn learner(object: &Bound<PyAny>, scenario: &Scenario) -> PyResult<Self> {
        Self::new(object.py().import("mmfq._own")?.call_method1("learner", (object,))?, scenario)
    }

    /// An object that is to be scored.
    pub fn scored(object: &Bound<PyAny>, scenario: &Scenario) -> PyResult<Self> {
        Self::new(object.py().import("mmfq._own")?.call_method1("scored", (object,))?, scenario)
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
        if threads.are_several() && is_slot_large(scenario, self.needs()) {
            return with_caller(py, threads, |watch, caller| work(&mut Self { caller: Some(caller), ..self }, watch));
        }
        here_or_on_pool(py, threads, true, |watch| work(&mut self, watch))
    }

    /// Takes up trained weights, to go on learning from them.
    pub fn adapt(&mut self, weights: &Weights) -> Result<(), PolicyError> {
        self.start_from("adapt", weights)
    }

    /// Becomes the policy of some weights alone, whatever else the object has learned.
    pub fn freeze_at(&mut self, weights: &Weights) -> Result<(), PolicyError> {
        self.start_from("freeze_at", weights)
    }

    fn start_from(&mut self, method: &str, weights: &Weights) -> Result<(), PolicyError> {
        self.require(FOR_WEIGHTS)?;
        let Sizes { pairs, channels, jammers, power_levels } = weights.sizes;
        attached(|py| {
            let values = PyArray1::from_slice(py, &weights.values);
            self.change(method, (values, (pairs, channels, jammers, power_levels)).into_pyobject(py)?)
        })
    }

    /// Calls a method of the adapter.
    fn call<'py>(&self, method: &str, arguments: Bound<'py, PyTuple>) -> PyResult<Bound<'py, PyAny>> {
        let method = self.adapter.bind(arguments.py()).getattr(method)?;
        match &self.caller {
            Some(caller) => caller.call(method, arguments),
            None => method.call1(arguments),
        }
    }

    /// Calls a method of the adapter that may replace the user's object, or change its attributes.
    fn change(&mut self, method: &str, arguments: Bound<PyTuple>) -> PyResult<()> {
        let py = arguments.py();
        self.call(method, arguments)?;
        self.declared = self.adapter.bind(py).extract()?;
        Ok(())
    }

    fn require(&self, methods: Required) -> Result<(), PolicyError> {
        for (method, ability) in methods {
            if !attached(|py| self.call("has", (method,).into_pyobject(py)?)?.is_truthy())? {
                return Err(LearnError::Unable(ability).into());
            }
        }
        Ok(())
    }

    /// The leading axis of the object's arrays for so many worlds, or none.
    fn worlds_axis(&self, n_worlds: usize) -> Vec<usize> {
        self.declared.worlds_at_once.map(|_| n_worlds).into_iter().collect()
    }

    /// The observations as the object takes them. Tells it first if they open an episode.
    fn observe<'py>(
        &mut self,
        py: Python<'py>,
        all: &[&Observation],
        call: Call,
    ) -> PyResult<Bound<'py, observation::Observation>> {
        let stack = Stack { py, sources: all, worlds: &self.worlds_axis(all.len()), spares: &mut Spares::default() };
        let observation = Bound::new(py, observation::Observation::of(stack))?;
        // Scores may be asked for before or after the first action, and the episode still begins once.
        let is_opening = match (self.last_call.replace(call), call) {
            (Some(Call::Scores(0)), _) | (Some(Call::Act(0)), Call::Scores(0)) => false,
            (_, Call::Act(slot) | Call::Scores(slot)) => slot == 0,
        };
        if is_opening {
            self.call("before_episode", (&observation,).into_pyobject(py)?)?;
        }
        Ok(observation)
    }

    /// Hands a slot's result to `learn` or `remember`, and gives the adapter's answer.
    fn tell(&self, method: &str, outcomes: &[&Outcome], next: &[&Observation]) -> Result<bool, PolicyError> {
        let (worlds, spares) = (&self.worlds_axis(next.len()), &mut Spares::default());
        attached(|py| {
            let outcome = outcome::Outcome::of(Stack { py, sources: outcomes, worlds, spares });
            let observation = observation::Observation::of(Stack { py, sources: next, worlds, spares });
            self.call(method, (outcome, observation, next.len()).into_pyobject(py)?)?.is_truthy()
        })
    }

    /// A run folder is scored from its weights, and so a sweep's cell is too, where the object has any.
    fn try_to_freeze(&mut self) -> Result<(), PolicyError> {
        if attached(|py| self.call("has_weights", PyTuple::empty(py))?.is_truthy())? {
            return self.freeze_at(&self.weights()?);
        }
        attached(|py| self.change("freeze", PyTuple::empty(py)))
    }

    /// The answer of `weights` or `gradient`, laid out as one set of [`Weights`].
    fn flat(&self, method: &str) -> Result<Vec<f32>, PolicyError> {
        let values = attached(|py| floats(self.call(method, PyTuple::empty(py))?))?;
        if values.iter().any(|value| value.is_nan()) {
            let slot = attached(|py| self.adapter.bind(py).getattr("n_slots")?.extract())?;
            let symptom = format!("`{method}()` returned NaN");
            return Err(LearnError::Diverged { slot, symptom, key: "options.<its learning rate>" }.into());
        }
        Ok(values)
    }
}

/// Does `work` with the GIL.
pub fn attached<T>(work: impl FnOnce(Python) -> PyResult<T>) -> Result<T, PolicyError> {
    Python::attach(|py| work(py).map_err(caught))
}

fn floats(array: Bound<PyAny>) -> PyResult<Vec<f32>> {
    Ok(array.extract::<PyReadonlyArray1<f32>>()?.as_slice()?.to_vec())
}

impl Policy for Own {
    fn act(&mut self, observation: &Observation, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        self.act_in_all(&[observation], rng, actions)
    }

    fn needs(&self) -> Needs {
        Needs::of_all_senses(self.declared.sensed_power)
    }

    fn scores(&mut self, observation: &Observation) -> Result<Vec<f32>, PolicyError> {
        attached(|py| {
            let observation = self.observe(py, &[observation], Call::Scores(observation.slot()))?;
            floats(self.call("scores", (observation,).into_pyobject(py)?)?)
        })
    }

    fn learns_while_scored(&self) -> bool {
        self.declared.is_learning_while_scored
    }

    fn learn_while_scored(&mut self, outcome: &Outcome, next: &Observation) -> Result<(), PolicyError> {
        self.learn(outcome, next)
    }
}

impl Learner for Own {
    fn learn(&mut self, outcome: &Outcome, next: &Observation) -> Result<(), PolicyError> {
        self.learn_from_all(&[outcome], &[next])
    }

    fn freeze(&mut self) {
        self.pending = self.try_to_freeze().err();
    }

    fn weights(&self) -> Result<Weights, PolicyError> {
        // Weights that cannot be put back are of no use, so the lack of either method is reported at once.
        self.require(FOR_WEIGHTS)?;
        if self.is_under_meta_loop {
            self.require(FOR_THE_META_LOOP)?;
        }
        Ok(Weights { sizes: self.sizes, sets: 1, values: self.flat("weights")? })
    }

    fn weight_parts(&self) -> Vec<WeightPart> {
        let parts = attached(|py| self.call("weight_parts", PyTuple::empty(py))?.extract::<Vec<_>>());
        // Whatever fails here fails in `weights` too, which can report it.
        parts.unwrap_or_default().into_iter().map(|(name, offset, shape)| WeightPart { name, offset, shape }).collect()
    }

    fn batched(&mut self) -> Option<&mut dyn Batched> {
        self.declared.worlds_at_once.map(|_| self as _)
    }

    /// The meta loop asks for the weights next, and that call names any method that the loop would miss.
    fn differentiable(&mut self) -> Option<&mut dyn Differentiable> {
        self.is_under_meta_loop = true;
        Some(self)
    }

    fn save(&self) -> Result<Vec<u8>, PolicyError> {
        attached(|py| Ok(self.call("save", PyTuple::empty(py))?.cast_into::<PyBytes>()?.as_bytes().to_vec()))
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), PolicyError> {
        attached(|py| self.change("restore", (PyBytes::new(py, saved),).into_pyobject(py)?))
    }
}

impl Batched for Own {
    fn n_worlds(&self) -> usize {
        self.declared.worlds_at_once.unwrap_or(1)
    }

    fn act_in_all(
        &mut self,
        all: &[&Observation],
        rng: &mut Stream,
        actions: &mut [Action],
    ) -> Result<(), PolicyError> {
        self.pending.take().map_or(Ok(()), Err)?;
        let slot = all[0].slot();
        let mut shape = self.worlds_axis(all.len());
        shape.push(all[0].n_pairs());
        attached(|py| {
            if slot == 0 || self.rng.is_none() {
                self.rng = Some(py.import("numpy.random")?.call_method1("default_rng", (rng.next_u64(),))?.unbind());
            }
            let observation = self.observe(py, all, Call::Act(slot))?;
            let answer = self.call("act", (observation, &self.rng).into_pyobject(py)?)?;
            actions::read_answer(answer, &shape, all[0], actions)
        })
    }

    fn learn_from_all(&mut self, outcomes: &[&Outcome], next: &[&Observation]) -> Result<(), PolicyError> {
        self.tell("learn", outcomes, next).map(drop)
    }
}

impl Differentiable for Own {
    fn set_weights(&mut self, weights: &[f32]) -> Result<(), PolicyError> {
        attached(|py| self.call("set_weights", (PyArray1::from_slice(py, weights),).into_pyobject(py)?).map(drop))
    }

    fn remember(&mut self, outcome: &Outcome, next: &Observation) -> Result<bool, PolicyError> {
        self.tell("remember", &[outcome], &[next])
    }

    fn forget(&mut self) -> Result<(), PolicyError> {
        attached(|py| self.call("forget", ().into_pyobject(py)?).map(drop))
    }

    fn gradient(&mut self, gradient: &mut [f32]) -> Result<(), PolicyError> {
        // The adapter lays it out as the weights, whose number `set_weights` has checked.
        gradient.iter_mut().zip(self.flat("gradient")?).for_each(|(entry, value)| *entry = value);
        Ok(())
    }
}
