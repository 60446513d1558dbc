//! One pass over the transmitters near each receiver: counts them by channel and, if asked, sums their interference.

use std::cell::RefCell;
use std::ops::Range;

use mmfq_simd::fearless_simd::u16x32;
use mmfq_simd::{Column, dispatch, prelude::*, share_out};

use crate::grid::Grid;
use crate::medium::{ground_range_squared, range_squared};
use crate::near_links::{NearLink, NearLinks};
use crate::neighbour_counts::{CHANNELS_PER_SQUARE, NeighbourCounts};
use crate::slot::{GRAIN_BLOCKS, Slot};

/// Transmitters are taken this many at a time: one for each bit of a `u64`.
const BATCH: usize = 64;

/// What the pass needs of one transmitter, in one half of a cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Sender {
    position: [f32; 3],
    pair: u32,
    /// What it adds to a word of the tally: 1 in the half that counts its channel, or nothing if it is idle.
    increment: u32,
    channel: u32,
}

/// Room for the work on one block of receivers.
#[derive(Default)]
struct Room {
    /// The counts: a block for every two channels.
    tally: Column<u32>,
    /// For each channel, a bit for each receiver that power on it would reach. All are 0 between blocks.
    lanes_reached: Vec<u16>,
    links: NearLinks,
}

thread_local! {
    static ROOM: RefCell<Room> = RefCell::default();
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
        // The number of blocks changes from slot to slot, so room is made for the most that there can be.
        let block_len = LANES * counts.n_channels.next_multiple_of(CHANNELS_PER_SQUARE);
        counts.rows.resize(self.grid.most_blocks(slot) * block_len);
        counts.rows.resize(n_blocks * block_len);
        self.sorted_w.resize(n_blocks * LANES);
        let pass = Pass { slot, grid: &self.grid, senders: self.senders.as_flattened() };
        let interferes = interference_w.is_some();
        let outputs = (&mut *counts.rows, self.sorted_w.blocks_mut());
        share_out(n_blocks, GRAIN_BLOCKS, outputs, |blocks, (rows, sums)| {
            ROOM.with_borrow_mut(|room| {
                room.tally.resize(slot.scene.n_channels.next_multiple_of(CHANNELS_PER_SQUARE) / 2 * LANES);
                room.lanes_reached.resize(slot.scene.n_channels, 0);
                let out = (bytemuck::cast_slice_mut(rows), sums.as_flattened_mut());
                dispatch!(slot.set, simd => match (slot.level, interferes) {
                    (true, false) => pass.run::<_, true, false>(simd, blocks, room, out),
                    (true, true) => pass.run::<_, true, true>(simd, blocks, room, out),
                    (false, false) => pass.run::<_, false, false>(simd, blocks, room, out),
                    (false, true) => pass.run::<_, false, true>(simd, blocks, room, out),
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
            *sender = Sender { position: [x[at], y[at], z[at]], pair, increment, channel };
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
        Room { tally, lanes_reached, links }: &mut Room,
        (rows, sums_w): (&mut [Block<u32>], &mut [f32]),
    ) {
        let Slot { scene, radius_m, .. } = *self.slot;
        let (tally, lanes_reached) = (tally.blocks_mut(), &mut lanes_reached[..]);
        let (n_squares, radius_squared) = (tally.len() / LANES, splat(simd, radius_m * radius_m));
        let receivers_of_run = &self.grid.receivers[blocks];
        sums_w.fill(0.0);
        for (nth, (pairs, rows)) in receivers_of_run.iter().zip(rows.chunks_exact_mut(tally.len())).enumerate() {
            let receivers = load_words(simd, pairs);
            let to = scene.rx.gather(simd, pairs);
            tally.fill([0; LANES]);
            if INTERFERES {
                self.flip_lanes_reached(pairs, lanes_reached);
            }
            for run in self.grid.near(to[0], to[1], radius_m) {
                for senders in self.senders[run].chunks(BATCH) {
                    // For each sender, a bit for each receiver that it interferes with. Few senders do, so noting
                    // them here and listing them afterwards keeps this loop free of branches.
                    let mut hits = [0u16; BATCH];
                    for (sender, hit) in senders.iter().zip(&mut hits) {
                        let [x, y, z] = sender.position;
                        let from = [splat(simd, x), splat(simd, y), splat(simd, z)];
                        let apart_squared =
                            if LEVEL { ground_range_squared(from, to) } else { range_squared(from, to) };
                        let near = apart_squared.simd_le(radius_squared) & receivers.simd_ne(sender.pair);
                        let count = &mut tally[sender.channel as usize / 2];
                        let added = near.to_vector().cast_unsigned() & sender.increment;
                        *count = (load_words(simd, count) + added).to_array();
                        if INTERFERES {
                            *hit = near.to_bitmask() as u16 & lanes_reached[sender.channel as usize];
                        }
                    }
                    if INTERFERES {
                        list_links(simd, &hits, senders, (pairs, nth * LANES), links);
                        if links.is_full() {
                            links.work_off(self.slot, sums_w);
                        }
                    }
                }
            }
            if INTERFERES {
                self.flip_lanes_reached(pairs, lanes_reached);
            }
            // The tally has a block for every two channels, but the result has a row for each receiver.
            for (at, square) in tally.as_chunks().0.iter().enumerate() {
                transpose(
                    simd,
                    square,
                    #[inline(always)]
                    |lane, counts| rows[lane * n_squares + at] = counts.to_array(),
                );
            }
        }
        if INTERFERES {
            links.work_off(self.slot, sums_w);
        }
    }

    /// Sets each receiver's bit on the channels that reach it, or clears it again.
    #[inline(always)]
    fn flip_lanes_reached(&self, pairs: &Block<u32>, lanes_reached: &mut [u16]) {
        let (channels, leakage) = (&**self.slot.scene.channel, self.slot.leakage);
        // A short block repeats its first receiver.
        for (lane, &pair) in pairs.iter().enumerate().take_while(|&(lane, &pair)| lane == 0 || pair != pairs[0]) {
            let channel = channels[pair as usize] as usize;
            if leakage.reach() == 0 {
                lanes_reached[channel] ^= 1 << lane;
            } else {
                leakage.near(channel, lanes_reached.len()).for_each(|near| lanes_reached[near] ^= 1 << lane);
            }
        }
    }
}

/// Lists a link for each bit of `hits`, to a block of receivers whose sums begin at a place.
#[inline(always)]
fn list_links<S: Simd>(
    simd: S,
    hits: &[u16; BATCH],
    senders: &[Sender],
    (receivers, first_sum): (&Block<u32>, usize),
    links: &mut NearLinks,
) {
    let (low, high) = (u16x32::from_slice(simd, &hits[..32]), u16x32::from_slice(simd, &hits[32..]));
    let mut interferers = low.simd_ne(0).to_bitmask() | high.simd_ne(0).to_bitmask() << 32;
    while interferers != 0 {
        let at = interferers.trailing_zeros() as usize % BATCH;
        interferers &= interferers - 1;
        let mut lanes = hits[at];
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize;
            links.push(NearLink { from: senders[at].pair, to: receivers[lane], sum: (first_sum + lane) as u32 });
            lanes &= lanes - 1;
        }
    }
}
