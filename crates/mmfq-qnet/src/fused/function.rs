//! The Q-function of the fused ops.

use std::cell::RefCell;
use std::ops::Range;

use candle_core::{CpuStorage, Device, Result, Tensor};
use mmfq_env::{Stream, WeightPart};
use mmfq_simd::{Column, dispatch, prelude::*, share_out};

use super::layout::Layout;
use super::ops::{Read, Write};
use super::scratch::{Sample, Scratch};
use super::{channel_wise, flat};
use crate::adam::Adam;
use crate::boltzmann::{Deciders, highest, pick};
use crate::q_function::{QFunction, check_len, worst};
use crate::replay::Batch;

/// Rows that are worth handing to another thread.
const GRAIN_ROWS: usize = 512;
/// Rows that are scored before any is picked from. A pick is one long chain of steps, and several can overlap.
const AT_ONCE: usize = 16;

/// One network for all pairs, or one for each. Each tensor is (networks, weights of one).
pub struct Fused {
    layout: Layout,
    online: Tensor,
    target: Option<Tensor>,
    gradient: Tensor,
}

impl Fused {
    /// `n_networks` copies of one start, which is drawn from `rng`.
    ///
    /// # Errors
    ///
    /// If candle refuses the tensors.
    pub fn new(layout: Layout, n_networks: usize, rng: &mut Stream) -> Result<Self> {
        let online = Tensor::from_vec(layout.draw(rng).repeat(n_networks), (n_networks, layout.len()), &Device::Cpu)?;
        Ok(Self { layout, gradient: online.zeros_like()?, online, target: None })
    }
}

/// Scores one row. It is compiled once for each instruction set, not once for each caller.
#[inline(never)]
fn score<S: Simd>(simd: S, layout: &Layout, weights: &[f32], row: &[u32], scratch: &mut Scratch, scores: &mut [Block]) {
    simd.vectorize(
        #[inline(always)]
        || match layout.is_flat() {
            true => flat::score(simd, layout, weights, row, scratch, scores),
            false => channel_wise::score(simd, layout, weights, row, scratch, scores),
        },
    );
}

/// One slot's choosing.
struct Choosing<'a> {
    layout: &'a Layout,
    weights: &'a [f32],
    rows: &'a [u32],
    deciders: &'a Deciders,
    temperature: f32,
}

impl Choosing<'_> {
    /// The choices of a run of the deciders.
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, run: Range<usize>, chosen: &mut [u32]) {
        let Self { layout, weights, rows, deciders, temperature } = *self;
        let (row_len, n_blocks) = (layout.inputs.row_len(), layout.inputs.n_actions() / LANES);
        let mut scratch = Scratch::new(layout);
        let mut scores = Column::zeros(AT_ONCE * n_blocks * LANES);
        for (pairs, chosen) in deciders.agents[run].chunks(AT_ONCE).zip(chosen.chunks_mut(AT_ONCE)) {
            for (&pair, scores) in pairs.iter().zip(scores.blocks_mut().chunks_exact_mut(n_blocks)) {
                let row = &rows[pair as usize * row_len..][..row_len];
                score(simd, layout, layout.network_of(weights, pair as usize), row, &mut scratch, scores);
            }
            for ((&pair, chosen), scores) in
                pairs.iter().zip(chosen).zip(scores.blocks_mut().chunks_exact_mut(n_blocks))
            {
                *chosen = pick(simd, scores, temperature, deciders.draws[pair as usize]) as u32;
            }
        }
    }
}

/// One update's TD learning.
struct TdUpdate<'a> {
    layout: &'a Layout,
    online: &'a [f32],
    target: &'a [f32],
    batch: &'a Batch,
    per_network: usize,
    discount: f32,
}

impl TdUpdate<'_> {
    /// Writes the gradients and losses of a run of the networks.
    ///
    /// y = r + γ max Q_target(o′, ·), and the loss is the mean of (Q(o, a) − y)².
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, networks: Range<usize>, gradients: &mut [f32], losses: &mut [f32]) {
        let Self { layout, batch, per_network, discount, .. } = *self;
        let row_len = layout.inputs.row_len();
        let mut scratch = Scratch::new(layout);
        let mut scores = Column::zeros(layout.inputs.n_actions());
        for ((network, gradient), loss) in networks.zip(gradients.chunks_exact_mut(layout.len())).zip(losses) {
            let (online, target) = (layout.network_of(self.online, network), layout.network_of(self.target, network));
            gradient.fill(0.0);
            for at in network * per_network..(network + 1) * per_network {
                let mut td_target = batch.rewards[at];
                if discount > 0.0 {
                    let after = &batch.after[at * row_len..][..row_len];
                    score(simd, layout, target, after, &mut scratch, scores.blocks_mut());
                    td_target += discount * highest(simd, scores.blocks());
                }
                let row = &batch.before[at * row_len..][..row_len];
                let sample = Sample { row, action: batch.actions[at], td_target, scale: 2.0 / per_network as f32 };
                let td_error = match layout.is_flat() {
                    true => flat::learn(simd, layout, online, sample, &mut scratch, gradient),
                    false => channel_wise::learn(simd, layout, online, sample, &mut scratch, gradient),
                };
                *loss += td_error * td_error / per_network as f32;
            }
        }
    }
}

impl QFunction for Fused {
    fn row_len(&self) -> usize {
        self.layout.inputs.row_len()
    }

    fn n_networks(&self) -> usize {
        self.online.dims()[0]
    }

    /// The padding's scores are −∞.
    fn scores(&self, rows: &[u32]) -> Result<Vec<f32>> {
        let (layout, n_actions) = (&self.layout, self.layout.inputs.n_actions());
        let op = Read("q-scores", |weights: &[f32]| {
            let mut scratch = Scratch::new(layout);
            let mut scores = vec![0.0; rows.len() / self.row_len() * n_actions];
            let of_each_pair = rows.chunks_exact(self.row_len()).zip(scores.chunks_exact_mut(n_actions));
            dispatch!(simd => for (pair, (row, scores)) in of_each_pair.enumerate() {
                score(simd, layout, layout.network_of(weights, pair), row, &mut scratch, scores.as_chunks_mut().0);
            });
            let len = scores.len();
            (CpuStorage::F32(scores), len.into())
        });
        self.online.apply_op1_no_bwd(&op)?.to_vec1()
    }

    fn choose(&self, rows: &[u32], deciders: &Deciders, temperature: f32) -> Result<Vec<u32>> {
        let op = Read("q-choose", |weights: &[f32]| {
            let choosing = Choosing { layout: &self.layout, weights, rows, deciders, temperature };
            let mut chosen = vec![0; deciders.agents.len()];
            share_out(chosen.len(), GRAIN_ROWS, &mut chosen[..], |run, chosen| {
                dispatch!(simd => choosing.run(simd, run, chosen));
            });
            (CpuStorage::U32(chosen), deciders.agents.len().into())
        });
        self.online.apply_op1_no_bwd(&op)?.to_vec1()
    }

    fn find_gradient(&mut self, batch: &Batch, discount: f32) -> Result<f32> {
        let (layout, n_networks) = (&self.layout, self.n_networks());
        // Cloning a tensor would share its storage.
        let target = self.target.take().map_or_else(|| self.online.copy(), Ok)?;
        let per_network = batch.actions.len() / n_networks;
        let mut losses = vec![0.0; n_networks];
        let work = |gradients: &mut [f32], online: &[f32], target: &[f32]| {
            let update = TdUpdate { layout, online, target, batch, per_network, discount };
            let grain = GRAIN_ROWS / per_network.max(1);
            share_out(n_networks, grain, (gradients, &mut losses[..]), |networks, (gradients, losses)| {
                dispatch!(simd => update.run(simd, networks, gradients, losses));
            });
        };
        self.gradient.inplace_op3(
            &self.online,
            self.target.insert(target),
            &Write("td-gradient", RefCell::new(work)),
        )?;
        Ok(worst(losses))
    }

    fn gradient(&self) -> Result<Vec<f32>> {
        self.gradient.flatten_all()?.to_vec1()
    }

    fn adam_step(&mut self, adam: &mut Adam, rate: f32, averaging_steps: f32) -> Result<bool> {
        let mut is_finite = true;
        let work =
            |weights: &mut [f32], gradient: &[f32]| is_finite = adam.step(weights, gradient, rate, averaging_steps);
        self.online.inplace_op2(&self.gradient, &Write("adam", RefCell::new(work)))?;
        Ok(is_finite)
    }

    fn weights(&self) -> Result<Vec<f32>> {
        self.online.flatten_all()?.to_vec1()
    }

    fn set_weights(&mut self, values: &[f32]) -> Result<()> {
        check_len(values, self.online.elem_count())?;
        self.online.inplace_op1(&Write("assign", RefCell::new(|weights: &mut [f32]| weights.copy_from_slice(values))))
    }

    fn target_weights(&self) -> Result<Option<Vec<f32>>> {
        self.target.as_ref().map(|target| target.flatten_all()?.to_vec1()).transpose()
    }

    fn set_target_weights(&mut self, weights: Option<Vec<f32>>) -> Result<()> {
        weights.as_deref().map_or(Ok(()), |weights| check_len(weights, self.online.elem_count()))?;
        self.target =
            weights.map(|weights| Tensor::from_vec(weights, self.online.shape(), &Device::Cpu)).transpose()?;
        Ok(())
    }

    fn weight_parts(&self) -> Vec<WeightPart> {
        self.layout.weight_parts()
    }
}
