//! One pass over the transmitters near each receiver: counts them by channel and, if asked, sums their interference.

use std::cell::RefCell;
use std::ops::Range;

use mmfq_simd::fearless_simd::{u16x16, u16x32};
use mmfq_simd::{Column, dispatch, prelude::*, share_out};
use serde::{Deserialize, Serialize};

use crate::grid::Grid;
use crate::kernel::{GRAIN_BLOCKS, Slot};
use crate::medium::{ground_range_squared, range_squared};

/// Two channels share each word of a tally, so a square of words covers this many.
const CHANNELS_PER_SQUARE: usize = 2 * LANES;

/// For each pair and channel, how many other transmitters on that channel are near the pair's receiver.
///
/// A count must stay below 65,536.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct NeighbourCounts {
    /// Rows in the order that the kernel met the receivers in.
    rows: Column<u16>,
    row_of: Column<u32>,
    n_channels: usize,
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

    /// Copies all counts into a dense (pairs, channels) array.
    pub fn copy_to(&self, dense: &mut [u16]) {
        dispatch!(simd => for pair in 0..self.row_of.len() {
            let (blocks, rest) = (self.blocks_of(pair), &mut dense[pair * self.n_channels..]);
            // Whole blocks are quicker than an exact copy, and the next row overwrites their padding.
            match rest.as_chunks_mut::<LANES>().0.get_mut(..blocks.len()) {
                Some(room) => room.iter_mut().zip(blocks).for_each(|(room, block)| u16x16::load_array_ref(simd, block).store_array(room)),
                None => rest[..self.n_channels].copy_from_slice(self.of(pair)),
            }
        });
    }

    /// One pair's counts as whole blocks, padded with zeros.
    #[inline(always)]
    pub fn blocks_of(&self, pair: usize) -> &[Block<u16>] {
        &self.rows[self.row(pair)].as_chunks().0[..self.n_channels.div_ceil(LANES)]
    }
}

/// What the pass needs of one transmitter, in one half of a cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Sender {
    position: [f32; 3],
    power_w: f32,
    pair: u32,
    channel: u32,
    /// One, in the half of a word that counts its channel.
    increment: u32,
    /// The block of the tally that counts its channel.
    block: u32,
}

thread_local! {
    /// Counts for one block of receivers: a block for every two channels.
    static TALLY: RefCell<Column<u32>> = RefCell::default();
}

#[derive(Clone, Default)]
pub(crate) struct Neighbourhood {
    grid: Grid,
    senders: Vec<Block<Sender>>,
    sorted_w: Column,
}

impl Neighbourhood {
    /// Fills `counts`, and `interference_w` if there is one.
    pub fn survey(&mut self, slot: &Slot, counts: &mut NeighbourCounts, interference_w: Option<&mut Column>) {
        self.grid.sort(slot);
        self.senders.resize(slot.n_blocks(), Default::default());
        let order = self.grid.transmitters().blocks();
        share_out(slot.n_blocks(), GRAIN_BLOCKS, &mut self.senders[..], |blocks, senders| {
            describe(slot, &order[blocks], senders);
        });

        let n_blocks = self.grid.receivers.len();
        counts.n_channels = slot.scene.n_channels;
        counts.rows.resize(n_blocks * LANES * counts.n_channels.next_multiple_of(CHANNELS_PER_SQUARE));
        self.sorted_w.resize(n_blocks * LANES);
        let pass = Pass { slot, grid: &self.grid, senders: self.senders.as_flattened() };
        let interferes = interference_w.is_some();
        let outputs = (&mut *counts.rows, self.sorted_w.blocks_mut());
        share_out(n_blocks, GRAIN_BLOCKS, outputs, |blocks, (rows, sums)| {
            TALLY.with_borrow_mut(|tally| {
                tally.resize(slot.scene.n_channels.next_multiple_of(CHANNELS_PER_SQUARE) / 2 * LANES);
                let out = (tally.blocks_mut(), bytemuck::cast_slice_mut(rows), sums);
                dispatch!(slot.set, simd => match (slot.level, interferes) {
                    (true, true) => pass.run::<_, true, true>(simd, blocks, out),
                    (true, false) => pass.run::<_, true, false>(simd, blocks, out),
                    (false, true) => pass.run::<_, false, true>(simd, blocks, out),
                    (false, false) => pass.run::<_, false, false>(simd, blocks, out),
                });
            });
        });

        counts.row_of.resize(slot.scene.n_pairs());
        counts.row_of.copy_from_slice(&self.grid.place);
        if let Some(interference_w) = interference_w {
            let sorted_w = &*self.sorted_w;
            for (power_w, &place) in interference_w.iter_mut().zip(self.grid.place.iter()) {
                *power_w = sorted_w[place as usize];
            }
        }
    }
}

fn describe(slot: &Slot, order: &[Block<u32>], senders: &mut [Block<Sender>]) {
    let scene = slot.scene;
    let channels = &**scene.channel;
    let [x, y, z, power_w] = [&scene.tx.x, &scene.tx.y, &scene.tx.z, scene.power_w].map(|c| &c[..channels.len()]);
    for (pairs, senders) in order.iter().zip(senders) {
        for (sender, &pair) in senders.iter_mut().zip(pairs) {
            let at = pair as usize;
            let channel = channels[at];
            // Words are read back as pairs of `u16`, in the machine's byte order.
            let increment = 1 << (16 * ((channel & 1) ^ u32::from(cfg!(target_endian = "big"))));
            *sender = Sender {
                position: [x[at], y[at], z[at]],
                power_w: power_w[at],
                pair,
                channel,
                increment,
                block: channel / 2,
            };
        }
    }
}

struct Pass<'a> {
    slot: &'a Slot<'a>,
    grid: &'a Grid,
    senders: &'a [Sender],
}

impl Pass<'_> {
    #[inline(always)]
    fn run<S: Simd, const LEVEL: bool, const INTERFERES: bool>(
        &self,
        simd: S,
        blocks: Range<usize>,
        (tally, rows, sums): (&mut [Block<u32>], &mut [Block<u32>], &mut [Block]),
    ) {
        let Slot { scene, medium, radius_m, .. } = *self.slot;
        let n_squares = tally.len() / LANES;
        for ((pairs, rows), sum) in self.grid.receivers[blocks].iter().zip(rows.chunks_exact_mut(tally.len())).zip(sums)
        {
            let (me, to) = (load_words(simd, pairs), scene.rx.gather(simd, pairs));
            let (own, hearer) = (load_words(simd, &gather(scene.channel, pairs)), scene.hearer_tags(me));
            let mut total = splat(simd, 0.0);
            tally.fill([0; LANES]);
            for run in self.grid.near(to[0], to[1], radius_m) {
                for senders in self.senders[run].chunks(64) {
                    // Noting the few interferers and returning to them keeps this loop free of branches.
                    let mut hits = [0u16; 64];
                    for (sender, hit) in senders.iter().zip(&mut hits) {
                        let from = sender.lanes(simd);
                        let apart = if LEVEL { ground_range_squared(from, to) } else { range_squared(from, to) };
                        let near = apart.simd_le(radius_m * radius_m) & me.simd_ne(sender.pair);
                        let count = &mut tally[sender.block as usize];
                        let before = load_words(simd, count);
                        *count = near.select(before + sender.increment, before).to_array();
                        if INTERFERES {
                            *hit = (near & own.simd_eq(sender.channel)).to_bitmask() as u16;
                        }
                    }
                    let (low, high) = (u16x32::from_slice(simd, &hits[..32]), u16x32::from_slice(simd, &hits[32..]));
                    let mut left = low.simd_ne(0).to_bitmask() | high.simd_ne(0).to_bitmask() << 32;
                    while INTERFERES && left != 0 {
                        let at = left.trailing_zeros() as usize;
                        let (sender, lanes) = (&senders[at], hits[at]);
                        left &= left - 1;
                        let tag = hearer + scene.sender_tags(Words::splat(simd, sender.pair));
                        let gain = medium.link(sender.lanes(simd), to, LEVEL).faded(tag);
                        total =
                            Mask::from_bitmask(simd, lanes.into()).select(gain.mul_add(sender.power_w, total), total);
                    }
                }
            }
            *sum = total.to_array();
            for (at, square) in tally.as_chunks().0.iter().enumerate() {
                for (lane, counts) in transpose(simd, square).iter().enumerate() {
                    rows[lane * n_squares + at] = counts.to_array();
                }
            }
        }
    }
}

impl Sender {
    #[inline(always)]
    fn lanes<S: Simd>(&self, simd: S) -> [Floats<S>; 3] {
        [splat(simd, self.position[0]), splat(simd, self.position[1]), splat(simd, self.position[2])]
    }
}
