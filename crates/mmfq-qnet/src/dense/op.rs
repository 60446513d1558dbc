//! A stack of dense layers as a candle op.

use candle_core::{CpuStorage, CustomOp3, Layout, Result, Shape, Tensor};
use mmfq_simd::dispatch;

use super::stack::{Rows, Stack};
use crate::storage::{floats, with_floats};

/// From the shared inputs (groups, inputs), each row's own (groups, inputs, rows) and all weights in one vector, to the
/// outputs (groups × rows, outputs). The rows' own inputs are features, and get no gradient.
#[derive(Clone)]
pub(super) struct StackOp {
    /// Each layer's number of outputs.
    pub widths: Vec<usize>,
    pub ends_rectified: bool,
}

impl StackOp {
    fn stack<'a>(&self, [shared, own, weights]: [&'a [f32]; 3], shapes: [&Shape; 2]) -> Result<Stack<'a>> {
        let (n_groups, n_shared) = shapes[0].dims2()?;
        let (_, n_own, group_size) = shapes[1].dims3()?;
        let rows = Rows { shared, own, n_groups, group_size, n_shared, n_own };
        Ok(Stack::new(rows, &self.widths, weights, self.ends_rectified))
    }
}

impl CustomOp3 for StackOp {
    fn name(&self) -> &'static str {
        "dense"
    }

    fn cpu_fwd(
        &self,
        shared: &CpuStorage,
        shared_layout: &Layout,
        own: &CpuStorage,
        own_layout: &Layout,
        weights: &CpuStorage,
        weights_layout: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let values = [floats(shared, shared_layout)?, floats(own, own_layout)?, floats(weights, weights_layout)?];
        let mut stack = self.stack(values, [shared_layout.shape(), own_layout.shape()])?;
        let (n_groups, _, group_size) = own_layout.shape().dims3()?;
        let shape = (n_groups * group_size, self.widths[self.widths.len() - 1]);
        Ok((CpuStorage::F32(dispatch!(simd => stack.forward(simd))), shape.into()))
    }

    fn bwd(
        &self,
        shared: &Tensor,
        own: &Tensor,
        weights: &Tensor,
        outputs: &Tensor,
        of_outputs: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>, Option<Tensor>)> {
        let of_sums = match self.ends_rectified {
            true => (of_outputs * outputs.detach().gt(0f32)?.to_dtype(outputs.dtype())?)?,
            false => of_outputs.contiguous()?,
        };
        let wants_shared = shared.track_op() && shared.elem_count() > 0;
        let (of_weights, of_shared) = with_floats([shared, own, weights, &of_sums], |[inputs @ .., of_sums]| {
            let mut stack = self.stack(inputs, [shared.shape(), own.shape()])?;
            Ok(dispatch!(simd => stack.backward(simd, of_sums, wants_shared)))
        })?;
        let of_shared = wants_shared.then(|| Tensor::from_vec(of_shared, shared.shape(), shared.device()));
        Ok((of_shared.transpose()?, None, Some(Tensor::from_vec(of_weights, weights.shape(), weights.device())?)))
    }
}
