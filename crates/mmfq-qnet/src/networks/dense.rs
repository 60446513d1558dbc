//! A dense layer as one op, for any network to use.
//!
//! `candle_nn::Linear` computes the same, but each of candle's matrix products reads `/proc/cpuinfo` unless
//! `RAYON_NUM_THREADS` is set, and its bias and ReLU each take another pass with a slow gradient.

use candle_core::{CpuStorage, CustomOp3, D, Layout, Result, Shape, Tensor};
use candle_nn::{Init, Module, VarBuilder};

use super::affine::Affine;
use crate::storage::floats;

/// y = x W + b over the last axis, or its ReLU. Its variables are `weight` (inputs, outputs) and `bias` (1, outputs).
#[derive(Clone, Debug)]
pub struct Dense {
    weight: Tensor,
    bias: Tensor,
    is_rectified: bool,
}

impl Dense {
    /// A linear layer, whose weights start uniform within 1/√inputs.
    ///
    /// # Errors
    ///
    /// If it has no inputs or no outputs, or the variables cannot be made.
    pub fn new(n_inputs: usize, n_outputs: usize, variables: VarBuilder) -> Result<Self> {
        if n_inputs.min(n_outputs) == 0 {
            candle_core::bail!("a dense layer of {n_inputs} inputs and {n_outputs} outputs; give it one of each");
        }
        let bound = (n_inputs as f64).sqrt().recip();
        let weight =
            variables.get_with_hints((n_inputs, n_outputs), "weight", Init::Uniform { lo: -bound, up: bound })?;
        let bias = variables.get_with_hints((1, n_outputs), "bias", Init::Const(0.0))?;
        Ok(Self { weight, bias, is_rectified: false })
    }

    /// The same layer followed by a ReLU.
    pub fn rectified(self) -> Self {
        Self { is_rectified: true, ..self }
    }
}

impl Module for Dense {
    fn forward(&self, inputs: &Tensor) -> Result<Tensor> {
        let mut dims = inputs.dims().to_vec();
        dims.pop();
        let rows = inputs.reshape((dims.iter().product::<usize>(), inputs.dim(D::Minus1)?))?.contiguous()?;
        dims.push(self.bias.dim(1)?);
        rows.apply_op3(&self.weight, &self.bias, DenseOp { is_rectified: self.is_rectified })?.reshape(dims)
    }
}

struct DenseOp {
    is_rectified: bool,
}

/// The product of two matrices.
fn product(left: &Tensor, right: &Tensor) -> Result<Tensor> {
    let no_bias = Tensor::zeros((1, right.dim(1)?), right.dtype(), right.device())?;
    left.contiguous()?.apply_op3_no_bwd(&right.contiguous()?, &no_bias, &DenseOp { is_rectified: false })
}

impl CustomOp3 for DenseOp {
    fn name(&self) -> &'static str {
        "dense"
    }

    fn cpu_fwd(
        &self,
        inputs: &CpuStorage,
        inputs_layout: &Layout,
        weight: &CpuStorage,
        weight_layout: &Layout,
        bias: &CpuStorage,
        bias_layout: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let (n_rows, n_given) = inputs_layout.shape().dims2()?;
        let (n_inputs, n_outputs) = weight_layout.shape().dims2()?;
        if n_given != n_inputs {
            candle_core::bail!("a dense layer of {n_inputs} inputs was given {n_given}");
        }
        let (weight, bias) = (floats(weight, weight_layout)?, floats(bias, bias_layout)?);
        let outputs = Affine { weight, bias, is_rectified: self.is_rectified }.apply(floats(inputs, inputs_layout)?);
        Ok((CpuStorage::F32(outputs), (n_rows, n_outputs).into()))
    }

    /// With G the gradient at x W + b: that of x is G Wᵀ, that of W is xᵀ G, and that of b the sum of G's rows.
    fn bwd(
        &self,
        inputs: &Tensor,
        weight: &Tensor,
        bias: &Tensor,
        outputs: &Tensor,
        of_outputs: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>, Option<Tensor>)> {
        let of_sums = match self.is_rectified {
            true => (of_outputs * outputs.detach().gt(0f32)?.to_dtype(outputs.dtype())?)?,
            false => of_outputs.contiguous()?,
        };
        let of_inputs = inputs.track_op().then(|| product(&of_sums, &weight.t()?)).transpose()?;
        let of_weight = product(&inputs.t()?, &of_sums)?;
        let of_bias = product(&Tensor::ones((1, inputs.dim(0)?), bias.dtype(), bias.device())?, &of_sums)?;
        Ok((of_inputs, Some(of_weight), Some(of_bias)))
    }
}
