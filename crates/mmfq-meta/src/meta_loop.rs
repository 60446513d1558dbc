//! The inner and outer loop, on plain weights and gradients.

use mmfq_env::{LearnError, PolicyError};
use mmfq_qnet::Adam;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::settings::{MetaSettings, Method};

/// The part of a task's data that a gradient is taken on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Data {
    /// What the inner loop adapts on.
    Support,
    /// What judges the adapted weights.
    Query,
}

/// Something to adapt to.
pub trait Task: Send {
    /// How many learners adapt side by side, each with its own copy of the weights.
    fn copies(&self) -> usize {
        1
    }

    /// Comes before the first gradient of the inner loop, and before that of the query. None of the data that gradients
    /// were taken on so far should be used again.
    ///
    /// # Errors
    ///
    /// Any error ends the loop.
    fn forget(&mut self) -> Result<(), PolicyError> {
        Ok(())
    }

    /// Sets the gradient of the weights that do not adapt to 0.
    fn restrict_to_adapted(&mut self, _gradient: &mut [f32]) {}

    /// Writes the gradient of each copy's loss at `weights`, or returns `false` if the task has no more data.
    ///
    /// # Errors
    ///
    /// Any error ends the loop.
    fn gradient(&mut self, data: Data, weights: &[f32], gradient: &mut [f32]) -> Result<bool, PolicyError>;
}

/// A start that is being learned, with its optimiser.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MetaLoop {
    weights: Vec<f32>,
    adam: Adam,
}

impl MetaLoop {
    /// Begins from untrained weights.
    pub fn new(weights: Vec<f32>) -> Self {
        Self { weights, adam: Adam::default() }
    }

    /// The start that has been learned.
    pub fn start(&self) -> &[f32] {
        self.adam.average().unwrap_or(&self.weights)
    }

    /// One outer step over some tasks, which adapt in parallel. Returns `false` once none of them has data left.
    ///
    /// # Errors
    ///
    /// The first task's error, or [`LearnError::Diverged`] at slot 0, since the loop knows no slots.
    pub fn step<T: Task>(&mut self, settings: &MetaSettings, tasks: &mut [T]) -> Result<bool, PolicyError> {
        let directions: Vec<_> = tasks.par_iter_mut().map(|task| inner_loop(settings, &self.weights, task)).collect();
        // Summed in the tasks' order, so that threads change nothing.
        let directions: Vec<Vec<f32>> =
            directions.into_iter().filter_map(Result::transpose).collect::<Result<_, _>>()?;
        if directions.is_empty() {
            return Ok(false);
        }
        let gradient = mean(&directions.concat(), self.weights.len());
        if !self.adam.step(&mut self.weights, &gradient, settings.outer_rate as f32, settings.averaging_steps as f32) {
            let symptom = "a weight of the start is no longer finite".into();
            return Err(LearnError::Diverged { slot: 0, symptom, key: "meta.outer_rate" }.into());
        }
        Ok(true)
    }
}

/// Adapts to one task from `start`, and returns the direction that the start should move against.
///
/// With θ′ the start θ after the inner steps, that is θ − θ′ for Reptile, and else the query's gradient at θ′.
fn inner_loop(settings: &MetaSettings, start: &[f32], task: &mut impl Task) -> Result<Option<Vec<f32>>, PolicyError> {
    let mut weights = start.repeat(task.copies());
    if settings.method != Method::Joint && !adapt(settings, &mut weights, task)? {
        return Ok(None);
    }
    if settings.method == Method::Reptile {
        let adapted = mean(&weights, start.len());
        return Ok(Some(start.iter().zip(adapted).map(|(start, adapted)| start - adapted).collect()));
    }
    // A query on the support's own data would reward weights that fit those samples, not weights that play well.
    if settings.method == Method::FirstOrderMaml {
        task.forget()?;
    }
    let mut gradient = vec![0.0; weights.len()];
    Ok(task.gradient(Data::Query, &weights, &mut gradient)?.then(|| mean(&gradient, start.len())))
}

/// Takes the steps that adaptation would: those of a fresh Adam, on data that is all new. Says whether the data lasted.
fn adapt(settings: &MetaSettings, weights: &mut [f32], task: &mut impl Task) -> Result<bool, PolicyError> {
    let (mut adam, mut gradient) = (Adam::default(), vec![0.0; weights.len()]);
    task.forget()?;
    for step in 0..settings.steps_of_inner_loop() {
        let data = if settings.method == Method::Reptile && step % 2 == 1 { Data::Query } else { Data::Support };
        if !task.gradient(data, weights, &mut gradient)? {
            return Ok(false);
        }
        // Reptile learns only what its inner loop moves, so that has to move every weight.
        if settings.method != Method::Reptile {
            task.restrict_to_adapted(&mut gradient);
        }
        adam.step(weights, &gradient, settings.inner_rate as f32, 0.0);
    }
    Ok(true)
}

/// The mean of vectors of `len` values that lie one after another.
fn mean(vectors: &[f32], len: usize) -> Vec<f32> {
    let share = len as f32 / vectors.len() as f32;
    let mut mean = vec![0.0; len];
    for vector in vectors.chunks_exact(len) {
        mean.iter_mut().zip(vector).for_each(|(mean, value)| *mean += share * value);
    }
    mean
}
