//! What the kernel's passes over one slot share.

use mmfq_simd::{InstructionSet, LANES};

use crate::{Medium, Scene};

/// Blocks of pairs that are worth handing to another thread.
pub(crate) const GRAIN_BLOCKS: usize = 128;

/// What every pass over one slot needs.
pub(crate) struct Slot<'a> {
    pub scene: &'a Scene<'a>,
    pub medium: &'a Medium,
    pub set: InstructionSet,
    pub radius_m: f32,
    /// All pairs fly at one height, so their links need no elevation angles.
    pub level: bool,
}

impl Slot<'_> {
    pub fn n_blocks(&self) -> usize {
        self.scene.n_pairs().div_ceil(LANES)
    }

    /// Does two jobs, on two threads if the swarm is large.
    pub fn both(&self, first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
        if self.n_blocks() > GRAIN_BLOCKS {
            rayon::join(first, second);
        } else {
            first();
            second();
        }
    }
}
