//! A tensor's values as a slice, for custom ops.

use candle_core::{CpuStorage, Layout, Result, Storage, Tensor};

fn span(layout: &Layout) -> Result<std::ops::Range<usize>> {
    let (start, end) =
        layout.contiguous_offsets().ok_or_else(|| candle_core::Error::msg("a fused op needs a contiguous tensor"))?;
    Ok(start..end)
}

pub(crate) fn floats<'a>(storage: &'a CpuStorage, layout: &Layout) -> Result<&'a [f32]> {
    Ok(&storage.as_slice()?[span(layout)?])
}

pub(crate) fn floats_mut<'a>(storage: &'a mut CpuStorage, layout: &Layout) -> Result<&'a mut [f32]> {
    let CpuStorage::F32(values) = storage else { candle_core::bail!("a fused op needs a tensor of f32") };
    Ok(&mut values[span(layout)?])
}

/// Calls `read` with the values of some contiguous tensors, without copying them.
///
/// # Errors
///
/// If one is not contiguous, or holds no `f32` on the CPU, or as `read`.
pub fn with_floats<T, const N: usize>(tensors: [&Tensor; N], read: impl FnOnce([&[f32]; N]) -> Result<T>) -> Result<T> {
    let locked = tensors.map(Tensor::storage_and_layout);
    let mut values = [&[][..]; N];
    for (values, (storage, layout)) in values.iter_mut().zip(&locked) {
        let Storage::Cpu(storage) = &**storage else { candle_core::bail!("a fused op needs a tensor on the CPU") };
        *values = floats(storage, layout)?;
    }
    read(values)
}
