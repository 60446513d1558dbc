//! A dense layer's variables, and the way through several.

use candle_core::{D, DType, Result, Tensor};
use candle_nn::{Init, Module, VarBuilder};

use super::op::StackOp;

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
        through(std::slice::from_ref(self), inputs, None)
    }
}

/// Some layers one after another, of which all but the last must be rectified.
///
/// By itself `inputs` is (…, inputs), and gives (…, outputs). With `of_rows` (groups, more inputs, rows) it is
/// (groups, inputs), and is put in front of each row's own inputs. That gives (groups, rows, outputs).
pub(crate) fn through(layers: &[Dense], inputs: &Tensor, of_rows: Option<&Tensor>) -> Result<Tensor> {
    let n_wanted = layers[0].weight.dim(0)?;
    let n_given = inputs.dim(D::Minus1)? + of_rows.map_or(Ok(0), |of_rows| of_rows.dim(1))?;
    if n_given != n_wanted {
        candle_core::bail!("a dense layer of {n_wanted} inputs was given {n_given}");
    }
    let widths = layers.iter().map(|layer| layer.bias.dim(1)).collect::<Result<Vec<_>>>()?;
    let n_outputs = widths[widths.len() - 1];
    let op = StackOp { widths, ends_rectified: layers[layers.len() - 1].is_rectified };
    let variables = layers.iter().flat_map(|layer| [layer.weight.flatten_all(), layer.bias.flatten_all()]);
    let weights = Tensor::cat(&variables.collect::<Result<Vec<_>>>()?, 0)?;
    if let Some(of_rows) = of_rows {
        return inputs.contiguous()?.apply_op3(&of_rows.contiguous()?, &weights, op);
    }
    let outer = &inputs.dims()[..inputs.rank() - 1];
    let n_rows = outer.iter().product::<usize>();
    let nothing = Tensor::zeros((n_rows, 0, 1), DType::F32, inputs.device())?;
    let outputs = inputs.reshape((n_rows, n_given))?.contiguous()?.apply_op3(&nothing, &weights, op)?;
    outputs.reshape([outer, &[n_outputs]].concat())
}
