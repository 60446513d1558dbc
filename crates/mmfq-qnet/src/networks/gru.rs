//! A gated recurrent unit (Cho et al. 2014). It computes what `candle_nn::GRU` does, on the faster [`Dense`].

use candle_core::{Result, Tensor};
use candle_nn::ops::sigmoid;
use candle_nn::{Module, VarBuilder};

use super::dense::Dense;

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
    /// r = σ(Wᵣ x + Uᵣ h), z = σ(W_z x + U_z h), n = tanh(Wₙ x + r Uₙ h), and h′ = n + z (h − n).
    ///
    /// # Errors
    ///
    /// If the shapes do not fit.
    pub fn step(&self, inputs: &Tensor, state: &Tensor) -> Result<Tensor> {
        let of_inputs = self.input.forward(inputs)?.chunk(3, 1)?;
        let of_state = self.state.forward(state)?.chunk(3, 1)?;
        let reset = sigmoid(&(&of_inputs[0] + &of_state[0])?)?;
        let update = sigmoid(&(&of_inputs[1] + &of_state[1])?)?;
        let candidate = (&of_inputs[2] + (reset * &of_state[2])?)?.tanh()?;
        &candidate + (update * (state - &candidate)?)?
    }
}
