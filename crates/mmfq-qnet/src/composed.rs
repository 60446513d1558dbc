//! The network in candle's own ops: differentiable, on any device, and the standard that the fused ops are held to.

use candle_core::{Device, Result, Tensor};
use mmfq_simd::{LANES, dispatch};

use crate::inputs::ActionInputs;
use crate::{Inputs, Network, WeightPart};

impl Inputs {
    /// Unpacks rows into the pair's inputs (rows, inputs) and the actions' inputs (rows, actions, inputs).
    ///
    /// # Errors
    ///
    /// If candle fails.
    pub fn tensors(&self, rows: &[u32], device: &Device) -> Result<(Tensor, Tensor)> {
        let (n_rows, n_actions, width) = (rows.len() / self.row_len(), self.n_actions(), self.n_action_inputs());
        let (mut of_pairs, mut of_actions) = (Vec::new(), vec![0.0; n_rows * n_actions * width]);
        let mut active = ActionInputs::new();
        for (row, of_actions) in rows.chunks_exact(self.row_len()).zip(of_actions.chunks_exact_mut(n_actions * width)) {
            of_pairs.extend_from_slice(self.of_pair(row));
            for (at, of_block) in of_actions.chunks_exact_mut(LANES * width).enumerate() {
                let (level, block) = (at / self.n_channel_blocks(), at % self.n_channel_blocks());
                dispatch!(simd => self.of_actions(simd, row, level, block, &mut active));
                for (id, values) in active.iter() {
                    of_block.chunks_exact_mut(width).zip(values).for_each(|(of_action, &value)| of_action[id] = value);
                }
            }
        }
        let of_pairs = Tensor::from_vec(of_pairs, (n_rows, self.n_pair_inputs()), device)?;
        Ok((of_pairs, Tensor::from_vec(of_actions, (n_rows, n_actions, width), device)?))
    }
}

impl Network {
    fn layers(&self, weights: &Tensor) -> Result<Vec<Tensor>> {
        let layer = |WeightPart { offset, shape, .. }| {
            weights.narrow(1, offset, shape[0] * shape[1])?.reshape((weights.dim(0)?, shape[0], shape[1]))
        };
        self.shape.weight_parts().into_iter().map(layer).collect()
    }

    /// Q (rows, actions) from [`Inputs::tensors`] under `weights`, which are shaped like [`Self::tensor`]. Each set
    /// serves an equal run of the rows. The padding's scores mean nothing.
    ///
    /// # Errors
    ///
    /// If the shapes do not fit.
    pub fn forward(&self, weights: &Tensor, of_pairs: &Tensor, of_actions: &Tensor) -> Result<Tensor> {
        let layers = self.layers(weights)?;
        let [hidden_weight, hidden_bias, output_weight, output_bias] = [0, 1, 2, 3].map(|at| &layers[at]);
        let (n_rows, n_actions, _) = of_actions.dims3()?;
        let inputs = if self.shape.inputs.is_flat {
            Tensor::cat(&[of_pairs, &of_actions.transpose(1, 2)?.flatten_from(1)?], 1)?
        } else {
            Tensor::cat(&[&of_pairs.unsqueeze(1)?.broadcast_as((n_rows, n_actions, of_pairs.dim(1)?))?, of_actions], 2)?
        };
        let inputs = inputs.reshape((weights.dim(0)?, (), self.shape.fan_in()))?;
        let hidden = inputs.matmul(hidden_weight)?.broadcast_add(hidden_bias)?.relu()?;
        hidden.matmul(output_weight)?.broadcast_add(output_bias)?.reshape((n_rows, n_actions))
    }
}
