//! The table of each pair's neighbours on each channel.

use std::ops::Range;

use mmfq_simd::fearless_simd::u16x16;
use mmfq_simd::{Column, dispatch, prelude::*};
use serde::{Deserialize, Serialize};

/// Rows are padded to a multiple of this. The kernel counts two channels in each 32-bit word, and turns squares of
/// `LANES` × `LANES` words into rows.
pub(crate) const CHANNELS_PER_SQUARE: usize = 2 * LANES;

/// For each pair and channel, how many other transmitters on that channel are near the pair's receiver.
///
/// A count must stay below 65,536.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct NeighbourCounts {
    /// Rows in the order that the kernel met the receivers in.
    pub(crate) rows: Column<u16>,
    /// Each pair's row.
    pub(crate) row_of: Column<u32>,
    pub(crate) n_channels: usize,
}

impl NeighbourCounts {
    /// Counts of zero.
    pub fn zeros(n_pairs: usize, n_channels: usize) -> Self {
        let rows = Column::zeros(n_pairs * n_channels.next_multiple_of(CHANNELS_PER_SQUARE));
        Self { rows, row_of: (0..n_pairs as u32).collect(), n_channels }
    }

    #[inline(always)]
    fn row(&self, pair: usize) -> Range<usize> {
        let stride = self.n_channels.next_multiple_of(CHANNELS_PER_SQUARE);
        let start = self.row_of[pair] as usize * stride;
        start..start + stride
    }

    /// One pair's count on each channel.
    #[inline(always)]
    pub fn of(&self, pair: usize) -> &[u16] {
        &self.rows[self.row(pair)][..self.n_channels]
    }

    /// One pair's counts, padded to a multiple of 32 with zeros that must stay so.
    #[inline(always)]
    pub fn padded_mut(&mut self, pair: usize) -> &mut [u16] {
        let row = self.row(pair);
        &mut self.rows[row]
    }

    /// Takes a channel for each pair, and gives each pair's count on it.
    ///
    /// In a large swarm this is quicker than asking pair by pair, since it reads the rows in the order that they lie in.
    pub fn on_channels(&self, channels: &[u32]) -> impl Fn(usize) -> u16 + use<'_> {
        let rows = self.rows.chunks_exact(self.n_channels.next_multiple_of(CHANNELS_PER_SQUARE));
        let (row_of, mut by_row) = (&*self.row_of, vec![0; rows.len()]);
        for (&row, &channel) in row_of.iter().zip(channels) {
            by_row[row as usize] = channel;
        }
        for (channel_then_count, row) in by_row.iter_mut().zip(rows) {
            *channel_then_count = row[*channel_then_count as usize].into();
        }
        move |pair| by_row[row_of[pair] as usize] as u16
    }

    /// Copies all counts into a dense (pairs, channels) array.
    pub fn copy_to(&self, dense: &mut [u16]) {
        dispatch!(simd => self.copy_rows(simd, dense));
    }

    #[inline(always)]
    fn copy_rows<S: Simd>(&self, simd: S, dense: &mut [u16]) {
        for pair in 0..self.row_of.len() {
            let blocks = self.blocks_of(pair);
            let rest = &mut dense[pair * self.n_channels..];
            // Whole blocks are quicker than an exact copy, and the next row overwrites their padding.
            let Some(room) = rest.as_chunks_mut::<LANES>().0.get_mut(..blocks.len()) else {
                rest[..self.n_channels].copy_from_slice(self.of(pair));
                continue;
            };
            for (room, block) in room.iter_mut().zip(blocks) {
                u16x16::load_array_ref(simd, block).store_array(room);
            }
        }
    }

    /// One pair's counts as whole blocks, padded with zeros.
    #[inline(always)]
    pub fn blocks_of(&self, pair: usize) -> &[Block<u16>] {
        &self.rows[self.row(pair)].as_chunks().0[..self.n_channels.div_ceil(LANES)]
    }
}
