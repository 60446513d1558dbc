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
fn inner_loop(settings: &MetaSettings, start: &[f32], task: &mut impl Task) -> Result<Option<Vec<f32>>, PolicyError> {
    let mut weights = start.repeat(task.copies());
    let mut gradient = vec![0.0; weights.len()];
    // A fresh Adam is what adaptation will use, and its steps are bounded. Plain steps diverge as the weights grow.
    let mut adam = Adam::default();
    for step in 0..settings.steps_of_inner_loop() {
        let data = if settings.method == Method::Reptile && step % 2 == 1 { Data::Query } else { Data::Support };
        if !task.gradient(data, &weights, &mut gradient)? {
            return Ok(None);
        }
        adam.step(&mut weights, &gradient, settings.inner_rate as f32, 0.0);
    }
    if settings.method == Method::Reptile {
        let adapted = mean(&weights, start.len());
        return Ok(Some(start.iter().zip(adapted).map(|(start, adapted)| start - adapted).collect()));
    }
    Ok(task.gradient(Data::Query, &weights, &mut gradient)?.then(|| mean(&gradient, start.len())))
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
