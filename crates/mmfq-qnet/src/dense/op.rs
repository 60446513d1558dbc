//! A stack of dense layers as a candle op.

use std::sync::OnceLock;

use candle_core::{CpuStorage, CustomOp3, Layout, Result, Shape, Tensor};
use mmfq_simd::dispatch;

use super::rows::Rows;
use super::stack::{Kept, Stack};
use crate::storage::{floats, with_floats};

/// From the shared inputs (groups, inputs), one more tensor and all weights in one vector, to the outputs (groups ×
/// rows, outputs).
///
/// That tensor holds either each row's own inputs (groups, inputs, rows), which are features and get no gradient, or
/// offsets (groups, units) for the first layer's sums.
pub(super) struct StackOp {
    /// Each layer's number of outputs.
    pub widths: Vec<usize>,
    pub ends_rectified: bool,
    /// Whether a backward pass may follow.
    pub is_tracked: bool,
    pub kept: OnceLock<Kept>,
}

impl StackOp {
    fn rows<'a>(shared: &'a [f32], more: &'a [f32], shapes: [&Shape; 2]) -> Result<Rows<'a>> {
        let (n_groups, n_shared) = shapes[0].dims2()?;
        let plain = Rows { shared, own: &[], offsets: &[], n_groups, group_size: 1, n_shared, n_own: 0 };
        Ok(match *shapes[1].dims() {
            [_, n_own, group_size] => Rows { own: more, n_own, group_size, ..plain },
            _ => Rows { offsets: more, ..plain },
        })
    }
}

impl CustomOp3 for StackOp {
    fn name(&self) -> &'static str {
        "dense"
    }

    fn cpu_fwd(
        &self,
        shared: &CpuStorage,
        shared_at: &Layout,
        more: &CpuStorage,
        more_at: &Layout,
        weights: &CpuStorage,
        weights_at: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let rows =
            Self::rows(floats(shared, shared_at)?, floats(more, more_at)?, [shared_at.shape(), more_at.shape()])?;
        let mut stack = Stack::new(rows, &self.widths, floats(weights, weights_at)?, self.ends_rectified);
        // Rows in groups have few inputs each, so their hidden values are quicker to work out again than to fetch.
        let keeps_hidden = self.is_tracked && rows.n_own == 0;
        let (outputs, kept) = dispatch!(simd => stack.forward(simd, keeps_hidden));
        self.kept.get_or_init(|| kept);
        Ok((CpuStorage::F32(outputs), (rows.n_groups * rows.group_size, self.widths[self.widths.len() - 1]).into()))
    }

    fn bwd(
        &self,
        shared: &Tensor,
        more: &Tensor,
        weights: &Tensor,
        outputs: &Tensor,
        of_outputs: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>, Option<Tensor>)> {
        let of_sums = match self.ends_rectified {
            true => (of_outputs * outputs.detach().gt(0f32)?.to_dtype(outputs.dtype())?)?,
            false => of_outputs.contiguous()?,
        };
        let (shapes, wants_shared) = ([shared.shape(), more.shape()], shared.track_op() && shared.elem_count() > 0);
        let kept = self.kept.get().map_or(&[][..], |kept| kept);
        let gradients = with_floats([shared, more, weights, &of_sums], |[shared, more, weights, of_sums]| {
            let mut stack = Stack::new(Self::rows(shared, more, shapes)?, &self.widths, weights, self.ends_rectified);
            Ok(dispatch!(simd => stack.backward(simd, of_sums, kept, wants_shared)))
        })?;
        let like = |tensor: &Tensor, values: Vec<f32>| {
            (!values.is_empty()).then(|| Tensor::from_vec(values, tensor.shape(), tensor.device())).transpose()
        };
        Ok((
            like(shared, gradients.of_shared)?,
            like(more, gradients.of_offsets)?,
            like(weights, gradients.of_weights)?,
        ))
    }
}
