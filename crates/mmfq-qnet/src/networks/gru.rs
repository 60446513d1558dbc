//! A gated recurrent unit (Cho et al. 2014). It computes what `candle_nn::GRU` does, in three ops to a step.

use candle_core::{CpuStorage, CustomOp3, Layout, Result, Shape, Tensor};
use candle_nn::VarBuilder;
use mmfq_simd::{dispatch, math::sigmoid, prelude::*};

use crate::dense::{Dense, Run};
use crate::storage::{floats, with_floats};

/// Its layers are `input` and `state`. Each gives the sums of the reset gate, the update gate and the candidate.
#[derive(Clone, Debug)]
pub struct Gru {
    input: Dense,
    state: Dense,
}

impl Gru {
    /// # Errors
    ///
    /// As [`Dense::new`].
    pub fn new(n_inputs: usize, n_units: usize, variables: VarBuilder) -> Result<Self> {
        Ok(Self {
            input: Dense::new(n_inputs, 3 * n_units, variables.pp("input"))?,
            state: Dense::new(n_units, 3 * n_units, variables.pp("state"))?,
        })
    }

    /// The state (rows, units) that follows `state` after `inputs` (rows, inputs).
    ///
    /// # Errors
    ///
    /// If the shapes do not fit.
    pub fn step(&self, inputs: &Tensor, state: &Tensor) -> Result<Tensor> {
        Ok(self.steps([Ok(inputs.clone())], state)?.remove(0))
    }

    /// The state after each of some steps.
    pub(super) fn steps(
        &self,
        inputs: impl IntoIterator<Item = Result<Tensor>>,
        start: &Tensor,
    ) -> Result<Vec<Tensor>> {
        let by_input = Run::of(std::slice::from_ref(&self.input))?;
        let by_state = Run::of(std::slice::from_ref(&self.state))?;
        let mut states = Vec::new();
        for inputs in inputs {
            let (inputs, state) = (inputs?, states.last().unwrap_or(start));
            if inputs.dims2()?.0 != state.dims2()?.0 {
                candle_core::bail!("a GRU was given inputs of {:?} and a state of {:?}", inputs.dims(), state.dims());
            }
            states.push(by_input.forward(&inputs)?.apply_op3(
                &by_state.forward(state)?,
                &state.contiguous()?,
                Gates,
            )?);
        }
        Ok(states)
    }
}

/// From the sums W x and U h (rows, 3 × units) and the state h (rows, units) to the next state.
struct Gates;

/// Where up to a block of one row's units lie.
#[derive(Clone, Copy)]
struct Units {
    in_state: usize,
    /// For the reset gate, the update gate and the candidate.
    in_sums: [usize; 3],
    len: usize,
}

impl Units {
    fn all(n_rows: usize, n_units: usize) -> impl Iterator<Item = Self> {
        (0..n_rows).flat_map(move |row| {
            (0..n_units).step_by(LANES).map(move |first| Self {
                in_state: row * n_units + first,
                in_sums: [0, 1, 2].map(|gate| (3 * row + gate) * n_units + first),
                len: LANES.min(n_units - first),
            })
        })
    }

    #[inline(always)]
    fn load<S: Simd>(self, simd: S, values: &[f32], first: usize) -> Floats<S> {
        if self.len == LANES {
            return Floats::from_slice(simd, &values[first..][..LANES]);
        }
        let mut block = [0.0; LANES];
        block[..self.len].copy_from_slice(&values[first..][..self.len]);
        load(simd, &block)
    }

    #[inline(always)]
    fn store<S: Simd>(self, block: Floats<S>, values: &mut [f32], first: usize) {
        match self.len {
            LANES => values[first..][..LANES].copy_from_slice(block.as_array()),
            len => values[first..][..len].copy_from_slice(&block.as_array()[..len]),
        }
    }

    /// r = σ(Wᵣ x + Uᵣ h), z = σ(W_z x + U_z h), and n = tanh(Wₙ x + r Uₙ h), where tanh v = 2 σ(2 v) − 1.
    #[inline(always)]
    fn gates<S: Simd>(self, simd: S, by_input: &[f32], by_state: &[f32]) -> [Floats<S>; 3] {
        let [reset, update, candidate] = self.in_sums;
        let reset = sigmoid(self.load(simd, by_input, reset) + self.load(simd, by_state, reset));
        let update = sigmoid(self.load(simd, by_input, update) + self.load(simd, by_state, update));
        let sum = self.load(simd, by_input, candidate) + reset * self.load(simd, by_state, candidate);
        [reset, update, sigmoid(sum * 2.0) * 2.0 - 1.0]
    }
}

impl CustomOp3 for Gates {
    fn name(&self) -> &'static str {
        "gru-gates"
    }

    /// h′ = n + z (h − n).
    fn cpu_fwd(
        &self,
        by_input: &CpuStorage,
        by_input_layout: &Layout,
        by_state: &CpuStorage,
        by_state_layout: &Layout,
        state: &CpuStorage,
        state_layout: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let (by_input, by_state) = (floats(by_input, by_input_layout)?, floats(by_state, by_state_layout)?);
        let (n_rows, n_units) = state_layout.shape().dims2()?;
        let state = floats(state, state_layout)?;
        let mut next = vec![0.0; state.len()];
        dispatch!(simd => for units in Units::all(n_rows, n_units) {
            let [_, update, candidate] = units.gates(simd, by_input, by_state);
            let before = units.load(simd, state, units.in_state);
            units.store(candidate + update * (before - candidate), &mut next, units.in_state);
        });
        Ok((CpuStorage::F32(next), state_layout.shape().clone()))
    }

    fn bwd(
        &self,
        by_input: &Tensor,
        by_state: &Tensor,
        state: &Tensor,
        _: &Tensor,
        of_next: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>, Option<Tensor>)> {
        let mut gradients = [by_input, by_state, state].map(|tensor| vec![0.0; tensor.elem_count()]);
        let (n_rows, n_units) = state.dims2()?;
        with_floats([by_input, by_state, state, &of_next.contiguous()?], |values| {
            dispatch!(simd => for units in Units::all(n_rows, n_units) {
                back_through_gates(simd, units, values, &mut gradients);
            });
            Ok(())
        })?;
        let [of_by_input, of_by_state, of_state] = gradients;
        let like = |tensor: &Tensor, values| Tensor::from_vec(values, tensor.shape(), tensor.device()).map(Some);
        Ok((like(by_input, of_by_input)?, like(by_state, of_by_state)?, like(state, of_state)?))
    }
}

/// The chain rule, with σ′ = σ (1 − σ) and tanh′ = 1 − tanh².
#[inline(always)]
fn back_through_gates<S: Simd>(
    simd: S,
    units: Units,
    [by_input, by_state, state, of_next]: [&[f32]; 4],
    [of_by_input, of_by_state, of_state]: &mut [Vec<f32>; 3],
) {
    let one = splat(simd, 1.0);
    let [reset, update, candidate] = units.gates(simd, by_input, by_state);
    let of_next = units.load(simd, of_next, units.in_state);
    let of_candidate = of_next * (one - update) * (one - candidate * candidate);
    let of_update = of_next * (units.load(simd, state, units.in_state) - candidate) * update * (one - update);
    let of_reset = of_candidate * units.load(simd, by_state, units.in_sums[2]) * reset * (one - reset);
    units.store(of_next * update, of_state, units.in_state);
    for (first, gradient) in units.in_sums.into_iter().zip([of_reset, of_update, of_candidate]) {
        units.store(gradient, of_by_input, first);
    }
    for (first, gradient) in units.in_sums.into_iter().zip([of_reset, of_update, of_candidate * reset]) {
        units.store(gradient, of_by_state, first);
    }
}
