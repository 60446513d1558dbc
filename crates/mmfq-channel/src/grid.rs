//! Sorts transmitters and receivers into cells, so that a receiver meets only the transmitters near it.

use std::ops::Range;

use mmfq_simd::math::bounds;
use mmfq_simd::{Column, Points, dispatch, prelude::*};

use crate::buckets::Buckets;
use crate::slot::Slot;

/// Up to this many pairs, testing every transmitter is quicker than sorting them.
const UNSORTED_PAIRS: usize = 192;
const CELLS_PER_ROW_HEIGHT: f32 = 4.0;

/// Rows of narrow cells over the swarm. A row is about as tall as a block of its receivers is long.
#[derive(Clone, Copy, Default)]
struct Cells {
    corner_m: [f32; 2],
    per_m: [f32; 2],
    /// Columns and rows.
    size: [usize; 2],
}

impl Cells {
    fn over(slot: &Slot) -> Self {
        let tx = slot.scene.tx;
        let n_pairs = slot.scene.n_pairs();
        if n_pairs <= UNSORTED_PAIRS {
            return Self { size: [1, 1], ..Self::default() };
        }
        let ((west, east), (south, north)) = dispatch!(slot.set, simd => (bounds(simd, &tx.x), bounds(simd, &tx.y)));
        let extent_m = [(east - west).max(1.0), (north - south).max(1.0)];
        let square_m = (extent_m[0] * extent_m[1] * LANES as f32 / n_pairs as f32).sqrt();
        // With a whole number of rows to the radius, a search covers no row that it needs only a sliver of.
        let radius_m = slot.radius_m.min(extent_m[0] + extent_m[1]);
        let row_m = if square_m > 1.5 * radius_m { square_m } else { radius_m / (radius_m / square_m).round() };
        let per_m = [CELLS_PER_ROW_HEIGHT / row_m, 0.999 / row_m];
        let size = [0, 1].map(|axis| ((extent_m[axis] * per_m[axis]) as usize + 1).min(n_pairs));
        Self { corner_m: [west, south], per_m, size }
    }

    /// The column (axis 0) or row (axis 1) of each coordinate. The outermost cells reach to infinity.
    #[inline(always)]
    fn along<S: Simd>(&self, axis: usize, metres: Floats<S>) -> Words<S> {
        to_words(((metres - self.corner_m[axis]) * self.per_m[axis]).max(0.0).min((self.size[axis] - 1) as f32))
    }
}

/// Points grouped by cell. A point's key is the number of its cell, counted row by row.
#[derive(Clone, Default)]
struct Sorted {
    keys: Column<u32>,
    buckets: Buckets,
}

impl Sorted {
    fn sort(&mut self, slot: &Slot, cells: Cells, points: &Points) {
        self.keys.resize(points.len());
        dispatch!(slot.set, simd => for (block, keys) in self.keys.blocks_mut().iter_mut().enumerate() {
            let [x, y, _] = points.load(simd, block);
            *keys = (cells.along(1, y) * cells.size[0] as u32 + cells.along(0, x)).to_array();
        });
        self.buckets.sort(&self.keys, cells.size[0] * cells.size[1]);
    }
}

/// The swarm in cell order.
#[derive(Clone, Default)]
pub(crate) struct Grid {
    cells: Cells,
    tx: Sorted,
    rx: Sorted,
    /// The receivers in blocks that keep to one row. A short block repeats its first receiver.
    pub receivers: Vec<Block<u32>>,
    /// Each pair's place among `receivers`.
    pub place: Column<u32>,
}

impl Grid {
    pub fn sort(&mut self, slot: &Slot) {
        let scene = slot.scene;
        let cells = Cells::over(slot);
        // In a single cell the order never changes, so the last slot's still holds.
        let unchanged = cells.size == [1, 1] && self.cells.size == [1, 1] && self.place.len() == scene.n_pairs();
        self.cells = cells;
        if unchanged {
            return;
        }
        let Self { tx, rx, receivers, place, .. } = self;
        let sort_receivers = || {
            rx.sort(slot, cells, scene.rx);
            receivers.clear();
            receivers.reserve(slot.n_blocks() + cells.size[1]);
            place.resize(scene.n_pairs());
            let place = &mut **place;
            for row in 0..cells.size[1] {
                let in_row = rx.buckets.span(row * cells.size[0]..(row + 1) * cells.size[0]);
                for pairs in rx.buckets.order[in_row].chunks(LANES) {
                    let mut block = [pairs[0]; LANES];
                    for (lane, &pair) in pairs.iter().enumerate() {
                        block[lane] = pair;
                        place[pair as usize] = (receivers.len() * LANES + lane) as u32;
                    }
                    receivers.push(block);
                }
            }
        };
        slot.both(|| tx.sort(slot, cells, scene.tx), sort_receivers);
    }

    /// The most blocks that [`Self::receivers`] can have with these cells: each row may end in a short one.
    pub fn most_blocks(&self, slot: &Slot) -> usize {
        slot.n_blocks() + self.cells.size[1] - 1
    }

    /// The pairs in the cell order of their transmitters, padded with valid pairs. [`Self::near`] gives runs of it.
    pub fn transmitters(&self) -> &Column<u32> {
        &self.tx.buckets.order
    }

    /// Runs of transmitters that include all within `radius_m` of the receivers at `x`, `y`.
    #[inline(always)]
    pub fn near<S: Simd>(&self, x: Floats<S>, y: Floats<S>, radius_m: f32) -> impl Iterator<Item = Range<usize>> {
        // The margin covers the rounding of the distance test.
        let cells = &self.cells;
        let reach_m = radius_m * 1.0001;
        let (west, east) = (cells.along(0, x - reach_m).reduce_min(), cells.along(0, x + reach_m).reduce_max());
        let (south, north) = (cells.along(1, y - reach_m).reduce_min(), cells.along(1, y + reach_m).reduce_max());
        (south..north + 1).map(move |row| {
            let first = row as usize * cells.size[0];
            self.tx.buckets.span(first + west as usize..first + east as usize + 1)
        })
    }
}
