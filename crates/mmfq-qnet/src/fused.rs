//! The network's hot paths as candle custom ops.
//!
//! Composed ops would build a (pairs, channels, hidden) tensor for every choice, and candle's matrix product reads
//! `/proc/cpuinfo` on each call. These read the packed rows and touch nothing else.

use std::cell::RefCell;

use candle_core::{CpuStorage, CustomOp1, InplaceOp1, InplaceOp2, InplaceOp3, Layout, Result, Tensor};
use mmfq_simd::{Column, dispatch, prelude::*, share_out};

use crate::boltzmann::{Movers, highest, pick};
use crate::inputs::ActionInputs;
use crate::network::Shape;
use crate::{Adam, Batch, Network, channel_wise, flat};

/// Rows that are worth handing to another thread.
const GRAIN_ROWS: usize = 512;
/// Rows that are scored before any is picked from. A pick is one long chain of steps, and several can overlap.
const AT_ONCE: usize = 16;

/// One action's Q, and the goal that it should move toward.
pub(crate) struct Sample<'a> {
    pub row: &'a [u32],
    pub action: u32,
    pub goal: f32,
    /// The loss's slope for each unit of error.
    pub scale: f32,
}

/// Room to work on one row.
pub(crate) struct Scratch {
    /// One value for each hidden unit.
    pub sums: Column,
    pub active: ActionInputs,
    pub nonzero: Vec<(usize, f32)>,
}

impl Shape {
    fn scratch(&self) -> Scratch {
        Scratch { sums: Column::zeros(self.hidden), active: ActionInputs::new(), nonzero: Vec::new() }
    }

    /// The weights that serve a pair.
    #[inline(always)]
    fn set_of<'a>(&self, weights: &'a [f32], pair: usize) -> &'a [f32] {
        if weights.len() == self.len() { weights } else { &weights[pair * self.len()..][..self.len()] }
    }

    /// Scores one row. It is compiled once for each instruction set, not once for each caller.
    #[inline(never)]
    fn score<S: Simd>(&self, simd: S, weights: &[f32], row: &[u32], scratch: &mut Scratch, scores: &mut [Block]) {
        simd.vectorize(
            #[inline(always)]
            || match self.inputs.is_flat {
                true => flat::score(simd, self, weights, row, scratch, scores),
                false => channel_wise::score(simd, self, weights, row, scratch, scores),
            },
        );
    }
}

impl Network {
    /// Q for each row and action: (rows, [`crate::Inputs::n_actions`]), with −∞ in the padding. If each pair has its own
    /// weights there must be one row for each.
    ///
    /// # Errors
    ///
    /// If candle fails.
    pub fn scores(&self, rows: &[u32]) -> Result<Tensor> {
        let (shape, row_len) = (&self.shape, self.shape.inputs.row_len());
        let op = Read("q-scores", |weights: &[f32]| {
            let (mut scratch, mut scores) =
                (shape.scratch(), vec![0.0; rows.len() / row_len * shape.inputs.n_actions()]);
            let rows_and_scores = rows.chunks_exact(row_len).zip(scores.chunks_exact_mut(shape.inputs.n_actions()));
            dispatch!(simd => for (pair, (row, scores)) in rows_and_scores.enumerate() {
                shape.score(simd, shape.set_of(weights, pair), row, &mut scratch, scores.as_chunks_mut().0);
            });
            (CpuStorage::F32(scores), (rows.len() / row_len, shape.inputs.n_actions()).into())
        });
        self.tensor.apply_op1_no_bwd(&op)
    }

    /// The number of each mover's Boltzmann choice.
    pub(crate) fn choose(&self, rows: &[u32], movers: &Movers, temperature: f32) -> Result<Vec<u32>> {
        let (shape, row_len) = (&self.shape, self.shape.inputs.row_len());
        let op = Read("q-choose", |weights: &[f32]| {
            let mut chosen = vec![0; movers.pairs.len()];
            share_out(chosen.len(), GRAIN_ROWS, &mut chosen[..], |run, chosen| {
                let (mut scratch, mut scores) = (shape.scratch(), Column::zeros(AT_ONCE * shape.inputs.n_actions()));
                dispatch!(simd => for (pairs, chosen) in movers.pairs[run].chunks(AT_ONCE).zip(chosen.chunks_mut(AT_ONCE)) {
                    let n_blocks = shape.inputs.n_actions() / LANES;
                    for (&pair, scores) in pairs.iter().zip(scores.blocks_mut().chunks_exact_mut(n_blocks)) {
                        let row = &rows[pair as usize * row_len..][..row_len];
                        shape.score(simd, shape.set_of(weights, pair as usize), row, &mut scratch, scores);
                    }
                    for ((&pair, chosen), scores) in pairs.iter().zip(chosen).zip(scores.blocks_mut().chunks_exact_mut(n_blocks)) {
                        *chosen = pick(simd, scores, temperature, movers.draws[pair as usize]) as u32;
                    }
                });
            });
            (CpuStorage::U32(chosen), movers.pairs.len().into())
        });
        self.tensor.apply_op1_no_bwd(&op)?.to_vec1()
    }

    /// Overwrites `gradient` with each set's gradient of the mean of `(Q − reward − discount × max target Q)²` over
    /// its equal part of the batch, and returns the greatest of those means. No transition is terminal.
    ///
    /// # Errors
    ///
    /// If candle fails.
    pub fn td_gradient(&self, target: &Self, batch: &Batch, discount: f32, gradient: &Tensor) -> Result<f32> {
        let (shape, row_len, n_sets) = (&self.shape, self.shape.inputs.row_len(), self.n_sets());
        let per_set = batch.actions.len() / n_sets;
        let mut losses = vec![0.0; n_sets];
        let work = |gradient: &mut [f32], weights: &[f32], target: &[f32]| {
            share_out(n_sets, GRAIN_ROWS / per_set.max(1), (gradient, &mut losses[..]), |sets, (gradients, losses)| {
                let (mut scratch, mut scores) = (shape.scratch(), Column::zeros(shape.inputs.n_actions()));
                dispatch!(simd => for ((set, gradient), loss) in sets.zip(gradients.chunks_exact_mut(shape.len())).zip(losses) {
                    let (weights, target) = (shape.set_of(weights, set), shape.set_of(target, set));
                    gradient.fill(0.0);
                    for at in set * per_set..(set + 1) * per_set {
                        let mut goal = batch.rewards[at];
                        if discount > 0.0 {
                            shape.score(simd, target, &batch.after[at * row_len..][..row_len], &mut scratch, scores.blocks_mut());
                            goal += discount * highest(simd, scores.blocks());
                        }
                        let sample = Sample { row: &batch.before[at * row_len..][..row_len], action: batch.actions[at], goal, scale: 2.0 / per_set as f32 };
                        let error = match shape.inputs.is_flat {
                            true => flat::learn(simd, shape, weights, sample, &mut scratch, gradient),
                            false => channel_wise::learn(simd, shape, weights, sample, &mut scratch, gradient),
                        };
                        *loss += error * error / per_set as f32;
                    }
                });
            });
        };
        gradient.inplace_op3(&self.tensor, &target.tensor, &Write("td-gradient", RefCell::new(work)))?;
        // Unlike `max`, this keeps a NaN.
        Ok(losses.into_iter().fold(0.0, |worst, loss| if loss > worst || loss.is_nan() { loss } else { worst }))
    }

    /// [`Adam::step`] on the weights, in place.
    ///
    /// # Errors
    ///
    /// If candle fails.
    pub fn adam_step(&self, adam: &mut Adam, gradient: &Tensor, rate: f32, averaging_steps: f32) -> Result<bool> {
        let mut is_finite = true;
        let work =
            |weights: &mut [f32], gradient: &[f32]| is_finite = adam.step(weights, gradient, rate, averaging_steps);
        self.tensor.inplace_op2(gradient, &Write("adam", RefCell::new(work)))?;
        Ok(is_finite)
    }

    /// Overwrites the weights.
    pub(crate) fn assign(&self, values: &[f32]) -> Result<()> {
        if values.len() != self.tensor.elem_count() {
            candle_core::bail!("got {} weights for a network of {}", values.len(), self.tensor.elem_count());
        }
        self.tensor.inplace_op1(&Write("assign", RefCell::new(|weights: &mut [f32]| weights.copy_from_slice(values))))
    }
}

fn span(layout: &Layout) -> Result<std::ops::Range<usize>> {
    let (start, end) =
        layout.contiguous_offsets().ok_or_else(|| candle_core::Error::msg("a fused op needs a contiguous tensor"))?;
    Ok(start..end)
}

fn floats<'a>(storage: &'a CpuStorage, layout: &Layout) -> Result<&'a [f32]> {
    Ok(&storage.as_slice()?[span(layout)?])
}

fn floats_mut<'a>(storage: &'a mut CpuStorage, layout: &Layout) -> Result<&'a mut [f32]> {
    let CpuStorage::F32(values) = storage else { candle_core::bail!("a fused op needs a tensor of f32") };
    Ok(&mut values[span(layout)?])
}

/// A named closure that reads one tensor and makes another.
struct Read<F>(&'static str, F);

impl<F: Fn(&[f32]) -> (CpuStorage, candle_core::Shape)> CustomOp1 for Read<F> {
    fn name(&self) -> &'static str {
        self.0
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, candle_core::Shape)> {
        Ok(self.1(floats(storage, layout)?))
    }
}

/// A named closure that changes one tensor and reads up to two more.
struct Write<F>(&'static str, RefCell<F>);

impl<F: FnMut(&mut [f32])> InplaceOp1 for Write<F> {
    fn name(&self) -> &'static str {
        self.0
    }

    fn cpu_fwd(&self, out: &mut CpuStorage, at: &Layout) -> Result<()> {
        self.1.borrow_mut()(floats_mut(out, at)?);
        Ok(())
    }
}

impl<F: FnMut(&mut [f32], &[f32])> InplaceOp2 for Write<F> {
    fn name(&self) -> &'static str {
        self.0
    }

    fn cpu_fwd(&self, out: &mut CpuStorage, at: &Layout, a: &CpuStorage, a_at: &Layout) -> Result<()> {
        self.1.borrow_mut()(floats_mut(out, at)?, floats(a, a_at)?);
        Ok(())
    }
}

impl<F: FnMut(&mut [f32], &[f32], &[f32])> InplaceOp3 for Write<F> {
    fn name(&self) -> &'static str {
        self.0
    }

    fn cpu_fwd(
        &self,
        out: &mut CpuStorage,
        at: &Layout,
        a: &CpuStorage,
        a_at: &Layout,
        b: &CpuStorage,
        b_at: &Layout,
    ) -> Result<()> {
        self.1.borrow_mut()(floats_mut(out, at)?, floats(a, a_at)?, floats(b, b_at)?);
        Ok(())
    }
}
