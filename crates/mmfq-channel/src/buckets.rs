//! A counting sort that keeps its storage between slots.

use std::ops::Range;

use mmfq_simd::{Column, LANES};

/// Items grouped by a small key, in their own order within each group.
#[derive(Clone, Default)]
pub(crate) struct Buckets {
    /// The items, group after group. One more block of valid items follows, so a block can be read from any place.
    pub order: Column<u32>,
    /// Where each group begins in `order`.
    starts: Vec<u32>,
}

impl Buckets {
    /// Groups `0..keys.len()`.
    pub fn sort(&mut self, keys: &[u32], n_keys: usize) {
        self.starts.clear();
        self.starts.resize(n_keys + 2, 0);
        let starts = &mut self.starts[..];
        for &key in keys {
            starts[key as usize + 2] += 1;
        }
        let mut total = 0;
        for start in starts.iter_mut() {
            total += *start;
            *start = total;
        }
        self.order.resize(keys.len() + LANES);
        let order = self.order.blocks_mut().as_flattened_mut();
        order[keys.len()..].fill(0);
        // Placing its items moves each group's cursor on to where the next group starts.
        for (item, &key) in keys.iter().enumerate() {
            let cursor = &mut starts[key as usize + 1];
            order[*cursor as usize] = item as u32;
            *cursor += 1;
        }
    }

    /// The places in `order` of the items whose keys lie in `keys`.
    #[inline(always)]
    pub fn span(&self, keys: Range<usize>) -> Range<usize> {
        self.starts[keys.start] as usize..self.starts[keys.end] as usize
    }
}
