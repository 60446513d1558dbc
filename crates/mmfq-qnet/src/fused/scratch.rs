//! What the passes of both networks work on.

use mmfq_simd::Column;

use super::classes::{ClassedBlock, Tiles};
use super::layout::Layout;
use crate::features::ActionInputs;

/// One action's Q, and the TD target that it should move toward.
pub(super) struct Sample<'a> {
    pub row: &'a [u32],
    pub action: u32,
    pub td_target: f32,
    /// The loss's derivative for each unit of TD error.
    pub scale: f32,
}

/// Room to work on one row.
pub(super) struct Scratch {
    /// One value for each hidden unit.
    pub sums: Column,
    pub active: ActionInputs,
    pub tiles: Tiles,
    /// The blocks of actions that are scored together.
    pub classed: [ClassedBlock; 8],
    /// The flat network's inputs that are not 0, each with its place.
    pub nonzero: Vec<(usize, f32)>,
}

impl Scratch {
    pub fn new(layout: &Layout) -> Self {
        Self {
            sums: Column::zeros(layout.hidden),
            active: ActionInputs::new(),
            tiles: Tiles::default(),
            classed: [ClassedBlock::ZEROS; _],
            nonzero: Vec::new(),
        }
    }
}
