//! One pass over the transmitters near each receiver: counts them by channel and, if asked, sums their interference.

use std::cell::RefCell;
use std::ops::Range;

use mmfq_simd::fearless_simd::u16x32;
use mmfq_simd::{Column, dispatch, prelude::*, share_out};

use crate::grid::Grid;
use crate::medium::{ground_range_squared, range_squared};
use crate::neighbour_counts::{CHANNELS_PER_SQUARE, NeighbourCounts};
use crate::slot::{GRAIN_BLOCKS, Slot};

/// Transmitters are taken this many at a time: one for each bit of a `u64`.
const BATCH: usize = 64;

/// What the pass needs of one transmitter, in one half of a cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Sender {
    position: [f32; 3],
    power_w: f32,
    pair: u32,
    channel: u32,
    /// What it adds to a word of the tally: 1 in the half that counts its channel, or nothing if it is idle.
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
    /// The interference at each receiver, in the grid's order.
    sorted_w: Column,
}

impl Neighbourhood {
    /// Fills `counts`, and `interference_w` if there is one.
    pub fn survey(&mut self, slot: &Slot, counts: &mut NeighbourCounts, interference_w: Option<&mut Column>) {
        self.grid.sort(slot);
        self.senders.resize(slot.n_blocks(), Default::default());
        let order = self.grid.transmitters().blocks();
        share_out(slot.n_blocks(), GRAIN_BLOCKS, &mut self.senders[..], |blocks, senders| {
            gather_senders(slot, &order[blocks], senders);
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
                dispatch!(slot.set, simd => match (slot.level, interferes, slot.has_parts()) {
                    (true, false, _) => pass.run::<_, true, false, false>(simd, blocks, out),
                    (true, true, false) => pass.run::<_, true, true, false>(simd, blocks, out),
                    (true, true, true) => pass.run::<_, true, true, true>(simd, blocks, out),
                    (false, false, _) => pass.run::<_, false, false, false>(simd, blocks, out),
                    (false, true, false) => pass.run::<_, false, true, false>(simd, blocks, out),
                    (false, true, true) => pass.run::<_, false, true, true>(simd, blocks, out),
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

/// Copies the transmitters into `senders` in the given order.
fn gather_senders(slot: &Slot, order: &[Block<u32>], senders: &mut [Block<Sender>]) {
    let scene = slot.scene;
    let channels = &**scene.channel;
    let [x, y, z, power_w] = [&scene.tx.x, &scene.tx.y, &scene.tx.z, scene.power_w].map(|c| &c[..channels.len()]);
    for (pairs, senders) in order.iter().zip(senders) {
        for (sender, &pair) in senders.iter_mut().zip(pairs) {
            let at = pair as usize;
            let channel = channels[at];
            // Words are read back as pairs of `u16`, in the machine's byte order.
            let half = (channel & 1) ^ u32::from(cfg!(target_endian = "big"));
            let increment = u32::from(power_w[at] > 0.0) << (16 * half);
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
    fn run<S: Simd, const LEVEL: bool, const INTERFERES: bool, const PARTS: bool>(
        &self,
        simd: S,
        blocks: Range<usize>,
        (tally, rows, sums): (&mut [Block<u32>], &mut [Block<u32>], &mut [Block]),
    ) {
        let Slot { scene, leakage, radius_m, .. } = *self.slot;
        let n_squares = tally.len() / LANES;
        for ((pairs, rows), sum) in self.grid.receivers[blocks].iter().zip(rows.chunks_exact_mut(tally.len())).zip(sums)
        {
            let receivers = load_words(simd, pairs);
            let to = scene.rx.gather(simd, pairs);
            let own_channel = load_words(simd, &gather(scene.channel, pairs));
            let hearer = scene.hearer_tags(receivers);
            let mut total = splat(simd, 0.0);
            tally.fill([0; LANES]);
            for run in self.grid.near(to[0], to[1], radius_m) {
                for senders in self.senders[run].chunks(BATCH) {
                    // For each sender, a bit for each receiver that it interferes with. Few senders do, so noting
                    // them here and summing their power afterwards keeps this loop free of branches.
                    let mut hits = [0u16; BATCH];
                    for (sender, hit) in senders.iter().zip(&mut hits) {
                        let from = sender.lanes(simd);
                        let apart_squared =
                            if LEVEL { ground_range_squared(from, to) } else { range_squared(from, to) };
                        let near = apart_squared.simd_le(radius_m * radius_m) & receivers.simd_ne(sender.pair);
                        let count = &mut tally[sender.block as usize];
                        let before = load_words(simd, count);
                        *count = near.select(before + sender.increment, before).to_array();
                        if INTERFERES {
                            let channel = Words::splat(simd, sender.channel);
                            let is_in_band = if PARTS {
                                leakage.are_near(channel, own_channel)
                            } else {
                                own_channel.simd_eq(channel)
                            };
                            *hit = (near & is_in_band).to_bitmask() as u16;
                        }
                    }
                    let (low, high) = (u16x32::from_slice(simd, &hits[..32]), u16x32::from_slice(simd, &hits[32..]));
                    let mut interferers = low.simd_ne(0).to_bitmask() | high.simd_ne(0).to_bitmask() << 32;
                    while INTERFERES && interferers != 0 {
                        let at = interferers.trailing_zeros() as usize;
                        let sender = &senders[at];
                        let lanes = hits[at];
                        interferers &= interferers - 1;
                        let channel = Words::splat(simd, sender.channel);
                        let tag = hearer + self.slot.pair_tags(Words::splat(simd, sender.pair), channel);
                        let mut gain = self.slot.gain::<_, PARTS>(sender.lanes(simd), to, LEVEL, tag);
                        if PARTS {
                            gain *= leakage.lanes(channel, own_channel);
                        }
                        total =
                            Mask::from_bitmask(simd, lanes.into()).select(gain.mul_add(sender.power_w, total), total);
                    }
                }
            }
            *sum = total.to_array();
            // The tally has a block for every two channels, but the result has a row for each receiver.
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
