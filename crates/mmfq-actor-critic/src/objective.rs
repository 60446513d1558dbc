//! The actor's policy, and the derivative of its loss at the logits. Autograd takes that on through any network.

use std::f32::consts::LOG2_E;

use mmfq_simd::{Column, math::exp2, prelude::*};

/// Odds are counted as no lower than e to this power, so that p log p stays a number in the padding.
const LEAST_LOG_ODDS: f32 = -60.0;

/// π(a | o) = exp(zₐ) / Σ exp(z) for one agent's logits z.
pub(crate) struct Softmax {
    /// z less the highest of them.
    log_odds: Column,
    odds: Column,
    /// The sum of the odds.
    total: f32,
    /// log Σ exp(z).
    log_normaliser: f32,
}

impl Softmax {
    pub fn new(n_actions: usize) -> Self {
        Self { log_odds: Column::zeros(n_actions), odds: Column::zeros(n_actions), total: 1.0, log_normaliser: 0.0 }
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, simd: S, logits: &[f32]) {
        let (whole, rest) = logits.as_chunks::<LANES>();
        let blocks = self.log_odds.blocks_mut();
        let mut highest = splat(simd, f32::NEG_INFINITY);
        for (at, block) in blocks.iter_mut().enumerate() {
            *block = whole.get(at).copied().unwrap_or([f32::NEG_INFINITY; LANES]);
            if at == whole.len() {
                block[..rest.len()].copy_from_slice(rest);
            }
            highest = highest.max(load(simd, block));
        }
        let (highest, mut total) = (highest.reduce_max(), splat(simd, 0.0));
        for (log_odds, odds) in blocks.iter_mut().zip(self.odds.blocks_mut()) {
            *log_odds = (load(simd, log_odds) - highest).max(LEAST_LOG_ODDS).to_array();
            *odds = exp2(load(simd, log_odds) * LOG2_E).to_array();
            total += load(simd, odds);
        }
        self.total = total.reduce_sum();
        self.log_normaliser = highest + self.total.ln();
    }

    /// log π of the action with some logit.
    #[inline(always)]
    pub fn log_probability(&self, logit: f32) -> f32 {
        logit - self.log_normaliser
    }

    /// Σ π(a) value(a).
    #[inline(always)]
    pub fn expectation(&self, values: &[f32]) -> f32 {
        self.odds.iter().zip(values).map(|(odds, value)| odds * value).sum::<f32>() / self.total
    }
}

/// One action that was taken.
pub(crate) struct Sample {
    pub action: usize,
    /// log π(a | o) when it was drawn.
    pub old_log_probability: f32,
    pub advantage: f32,
    /// Its share of the loss.
    pub share: f32,
}

/// The clipped objective of PPO (Schulman et al. 2017), with ρ = π(a | o) / π_old(a | o):
///
/// loss = −min(ρ A, clip(ρ, 1 − ε, 1 + ε) A) − β H(π).
///
/// Without the clip, and on fresh samples where ρ = 1, its gradient is the plain policy gradient −A ∇ log π.
pub(crate) struct Objective {
    /// ε, or 0 for no clip.
    pub clip: f32,
    /// β.
    pub entropy_weight: f32,
}

impl Objective {
    /// Appends ∂loss/∂z_b = ρ A (π_b − [b = a]) + β π_b (log π_b + H) for each action b, times the sample's share.
    /// The first term is 0 where the clip holds.
    #[inline(always)]
    pub fn derivative<S: Simd>(
        &self,
        simd: S,
        logits: &[f32],
        sample: Sample,
        policy: &mut Softmax,
        out: &mut Vec<f32>,
    ) {
        policy.set(simd, logits);
        let ratio = (policy.log_probability(logits[sample.action]) - sample.old_log_probability).exp();
        let is_clipped = self.clip > 0.0 && (ratio - 1.0) * sample.advantage.signum() > self.clip;
        let pull = if is_clipped { 0.0 } else { ratio * sample.advantage };

        // log π_b + H is the log-odds of b less their mean under π.
        let of_actions = || policy.odds.blocks().iter().zip(policy.log_odds.blocks());
        let mut weighted = splat(simd, 0.0);
        for (odds, log_odds) in of_actions() {
            weighted = load(simd, odds).mul_add(load(simd, log_odds), weighted);
        }
        let mean_log_odds = weighted.reduce_sum() / policy.total;

        let first = out.len();
        for (odds, log_odds) in of_actions() {
            let per_probability = (load(simd, log_odds) - mean_log_odds) * self.entropy_weight + pull;
            out.extend_from_slice((load(simd, odds) * per_probability * (sample.share / policy.total)).as_array());
        }
        out.truncate(first + logits.len());
        out[first + sample.action] -= sample.share * pull;
    }
}

#[cfg(test)]
mod tests {
    use candle_core::{Device, Result, Tensor, Var};
    use mmfq_env::{Episode, Purpose, RngExt, stream};
    use mmfq_simd::dispatch;

    use super::*;

    #[test]
    fn the_derivative_equals_that_of_the_textbook_loss_under_autograd() -> Result<()> {
        let mut rng = stream(0, Purpose::Learner, Episode::training(0));
        let mut n_clipped = 0;
        for case in 0..200 {
            let n_actions = [2, 16, 21, 48][case % 4];
            let logits: Vec<f32> = (0..n_actions).map(|_| rng.random_range(-3.0..3.0)).collect();
            let (action, advantage) = (rng.random_range(0..n_actions), rng.random_range(-2.0..2.0f32));
            let objective = Objective { clip: [0.2, 0.2, 0.0][case % 3], entropy_weight: 0.3 };

            let variable = Var::new(&logits[..], &Device::Cpu)?;
            let log_policy = candle_nn::ops::log_softmax(&variable, 0)?;
            let old_log_probability = log_policy.get(action)?.to_scalar::<f32>()? + rng.random_range(-0.5..0.5);
            let ratio = (log_policy.get(action)? - f64::from(old_log_probability))?.exp()?;
            let reach = if objective.clip > 0.0 { objective.clip } else { 1e6 };
            let gains = [&ratio, &ratio.clamp(1.0 - reach, 1.0 + reach)?].map(|ratio| ratio * f64::from(advantage));
            let gains = Tensor::stack(&gains.into_iter().collect::<Result<Vec<_>>>()?, 0)?;
            let least = gains.argmin(0)?.to_scalar::<u32>()? as usize;
            n_clipped += least;
            let entropy = (log_policy.exp()? * &log_policy)?.sum_all()?.neg()?;
            let loss = ((gains.get(least)? + (entropy * 0.3)?)? * -0.5)?;
            let want = loss.backward()?.get(&variable).expect("the loss depends on it").to_vec1::<f32>()?;

            let (mut got, mut policy) = (vec![7.0], Softmax::new(n_actions));
            let sample = Sample { action, old_log_probability, advantage, share: 0.5 };
            dispatch!(simd => objective.derivative(simd, &logits, sample, &mut policy, &mut got));
            assert_eq!((got.len(), got[0]), (1 + n_actions, 7.0));
            assert!(got[1..].iter().zip(&want).all(|(got, want)| (got - want).abs() < 1e-5), "{got:?} {want:?}");
        }
        assert!(n_clipped > 20);
        Ok(())
    }
}
