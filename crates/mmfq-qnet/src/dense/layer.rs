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
        Run::of(std::slice::from_ref(self))?.forward(inputs)
    }
}

/// Some layers one after another, of which all but the last must be rectified. It holds a copy of their weights as they
/// are now, so it serves a single pass, however many steps that has.
pub(crate) struct Run {
    widths: Vec<usize>,
    ends_rectified: bool,
    n_inputs: usize,
    weights: Tensor,
}

impl Run {
    pub fn of(layers: &[Dense]) -> Result<Self> {
        let widths = layers.iter().map(|layer| layer.bias.dim(1)).collect::<Result<_>>()?;
        let ends_rectified = layers[layers.len() - 1].is_rectified;
        let variables = layers.iter().flat_map(|layer| [layer.weight.flatten_all(), layer.bias.flatten_all()]);
        let weights = Tensor::cat(&variables.collect::<Result<Vec<_>>>()?, 0)?;
        Ok(Self { widths, ends_rectified, n_inputs: layers[0].weight.dim(0)?, weights })
    }

    /// From (…, inputs) to (…, outputs).
    pub fn forward(&self, inputs: &Tensor) -> Result<Tensor> {
        let n_given = inputs.dim(D::Minus1)?;
        let outer = &inputs.dims()[..inputs.rank() - 1];
        if let &[n_rows] = outer {
            return self.forward_in_groups(inputs, &Tensor::zeros((n_rows, 0, 1), DType::F32, inputs.device())?);
        }
        let outputs = self.forward(&inputs.reshape((outer.iter().product::<usize>(), n_given))?)?;
        outputs.reshape([outer, &[outputs.dim(1)?]].concat())
    }

    /// The outputs (groups × rows, outputs) for rows that have their group's inputs, from `shared` (groups, inputs), and
    /// then their own, from `own` (groups, inputs, rows).
    pub fn forward_in_groups(&self, shared: &Tensor, own: &Tensor) -> Result<Tensor> {
        self.apply(shared, own, shared.dim(1)? + own.dim(1)?)
    }

    /// The outputs (rows, outputs) for `inputs` (rows, inputs), with `offsets` (rows, units) added to the first layer's
    /// sums. They are the share of further inputs, which many rows may have in common.
    pub fn forward_with_offsets(&self, inputs: &Tensor, offsets: &Tensor) -> Result<Tensor> {
        if offsets.dims2()?.1 != self.widths[0] {
            candle_core::bail!("a dense layer of {} outputs was given offsets of {:?}", self.widths[0], offsets.dims());
        }
        self.apply(inputs, offsets, inputs.dim(1)?)
    }

    fn apply(&self, inputs: &Tensor, more: &Tensor, n_given: usize) -> Result<Tensor> {
        if n_given != self.n_inputs {
            candle_core::bail!("a dense layer of {} inputs was given {n_given}", self.n_inputs);
        }
        if inputs.dim(0)? != more.dim(0)? {
            candle_core::bail!("a dense layer was given {:?} beside {:?}", inputs.dims(), more.dims());
        }
        let op = StackOp {
            widths: self.widths.clone(),
            ends_rectified: self.ends_rectified,
            is_tracked: self.weights.track_op(),
            kept: Default::default(),
        };
        inputs.contiguous()?.apply_op3(&more.contiguous()?, &self.weights, op)
    }
}
