//! Adam in one pass, with state that can be saved.

use mmfq_simd::dispatch;
use serde::{Deserialize, Serialize};

const DECAY: (f32, f32) = (0.9, 0.999);
const EPSILON: f32 = 1e-8;
/// Adding and subtracting this turns the decaying moments of a dead unit to zero before they become slow subnormals.
const TINY: f32 = 1e-25;

/// Adam (Kingma and Ba) with the usual constants, and a moving average of the weights that it has produced.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Adam {
    steps: u64,
    mean: Vec<f32>,
    square: Vec<f32>,
    average: Vec<f32>,
}

impl Adam {
    /// Moves the weights against the gradient, and says whether they are all still finite.
    ///
    /// m ← β₁ m + (1 − β₁) g, v ← β₂ v + (1 − β₂) g², and w ← w − rate × m̂ / (√v̂ + ε), where the hats undo the bias.
    ///
    /// The average reaches back about `averaging_steps` steps, but never more than a fifth of all steps so far, so that
    /// the untrained start drops out of it.
    pub fn step(&mut self, weights: &mut [f32], gradients: &[f32], rate: f32, averaging_steps: f32) -> bool {
        for state in [&mut self.mean, &mut self.square, &mut self.average] {
            state.resize(weights.len(), 0.0);
        }
        self.steps += 1;
        let unbiased = |decay: f32| (1.0 - f64::from(decay).powf(self.steps as f64)).recip() as f32;
        let (stride, square_scale) = (rate * unbiased(DECAY.0), unbiased(DECAY.1));
        let keep = 1.0 - averaging_steps.min(self.steps as f32 / 5.0).max(1.0).recip();
        let state = self.mean.iter_mut().zip(&mut self.square).zip(&mut self.average);
        dispatch!(_simd => {
            let mut is_finite = true;
            for ((weight, &gradient), ((mean, square), average)) in weights.iter_mut().zip(gradients).zip(state) {
                *mean = (DECAY.0 * *mean + (1.0 - DECAY.0) * gradient + TINY) - TINY;
                *square = (DECAY.1 * *square + (1.0 - DECAY.1) * gradient * gradient).max(TINY);
                *weight -= stride * *mean / ((*square * square_scale).sqrt() + EPSILON);
                *average = *weight + keep * (*average - *weight);
                is_finite &= weight.abs() < f32::MAX;
            }
            is_finite
        })
    }

    /// The averaged weights, once there has been a step.
    pub fn average(&self) -> Option<&[f32]> {
        (self.steps > 0).then_some(&self.average)
    }
}
