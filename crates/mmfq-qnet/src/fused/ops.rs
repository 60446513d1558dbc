//! Closures as candle custom ops.

use std::cell::RefCell;

use candle_core::{CpuStorage, CustomOp1, InplaceOp1, InplaceOp2, InplaceOp3, Layout, Result};

use crate::storage::{floats, floats_mut};

/// A named closure that reads one tensor and makes another.
pub(super) struct Read<F>(pub &'static str, pub F);

impl<F: Fn(&[f32]) -> (CpuStorage, candle_core::Shape)> CustomOp1 for Read<F> {
    fn name(&self) -> &'static str {
        self.0
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, candle_core::Shape)> {
        Ok(self.1(floats(storage, layout)?))
    }
}

/// A named closure that changes one tensor and reads up to two more.
pub(super) struct Write<F>(pub &'static str, pub RefCell<F>);

impl<F: FnMut(&mut [f32])> InplaceOp1 for Write<F> {
    fn name(&self) -> &'static str {
        self.0
    }

    fn cpu_fwd(&self, out: &mut CpuStorage, at: &Layout) -> Result<()> {
        self.1.borrow_mut()(floats_mut(out, at)?);
        Ok(())
    }
}

impl<F: FnMut(&mut [f32], &[f32])> InplaceOp2 for Write<F> {
    fn name(&self) -> &'static str {
        self.0
    }

    fn cpu_fwd(&self, out: &mut CpuStorage, at: &Layout, a: &CpuStorage, a_at: &Layout) -> Result<()> {
        self.1.borrow_mut()(floats_mut(out, at)?, floats(a, a_at)?);
        Ok(())
    }
}

impl<F: FnMut(&mut [f32], &[f32], &[f32])> InplaceOp3 for Write<F> {
    fn name(&self) -> &'static str {
        self.0
    }

    fn cpu_fwd(
        &self,
        out: &mut CpuStorage,
        at: &Layout,
        a: &CpuStorage,
        a_at: &Layout,
        b: &CpuStorage,
        b_at: &Layout,
    ) -> Result<()> {
        self.1.borrow_mut()(floats_mut(out, at)?, floats(a, a_at)?, floats(b, b_at)?);
        Ok(())
    }
}
