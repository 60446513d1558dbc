//! The mean power of other pairs on every channel, leakage included, and their beacons, as each receiver senses them.

use std::cell::RefCell;
use std::ops::Range;

use mmfq_simd::math::decibels;
use mmfq_simd::{Column, Points, dispatch, prelude::*, share_out};

use crate::slot::Slot;

/// Blocks of receivers times transmitters that are worth handing to another thread.
const GRAIN: usize = 30_000;

thread_local! {
    /// Four tallies for one block of receivers, each a block for each channel: the power, the same before leakage, the
    /// beacons, and the sum of their reports.
    static TALLIES: RefCell<Column> = RefCell::default();
}

/// A number that every pair which sends also tells all that can hear it.
#[derive(Clone, Copy)]
pub struct Beacons<'a> {
    /// Each pair's number.
    pub reports: &'a [f32],
    /// The least mean power over the noise at which a beacon is decoded.
    pub least_snr: f32,
}

/// Writes 10 log₁₀(1 + power / noise) as a plane of rows: one of whole blocks for each pair, and for the padding after
/// the last. With beacons two more planes follow: the number that were heard, and the mean of their reports.
pub(crate) fn sense(slot: &Slot, noise_w: f32, beacons: Option<Beacons>, planes: &mut Column) {
    let row_len = slot.scene.n_channels.next_multiple_of(LANES);
    let plane_len = slot.n_blocks() * row_len;
    planes.resize(if beacons.is_some() { 3 } else { 1 } * plane_len * LANES);
    let (power_db, heard) = planes.blocks_mut().split_at_mut(plane_len);
    let (counts, reports) = heard.split_at_mut(heard.len() / 2);
    let grain = GRAIN / slot.scene.n_pairs().max(1);
    share_out(slot.n_blocks(), grain, [power_db, counts, reports], |blocks, planes| {
        TALLIES.with_borrow_mut(|tallies| {
            tallies.resize(4 * row_len * LANES);
            let tallies = tallies.blocks_mut();
            let sensing = Sensing { slot, noise_w, beacons };
            dispatch!(slot.set, simd => match (slot.level, slot.medium.obstacles().is_some()) {
                (true, false) => sensing.run::<_, true, false>(simd, blocks, tallies, planes),
                (true, true) => sensing.run::<_, true, true>(simd, blocks, tallies, planes),
                (false, false) => sensing.run::<_, false, false>(simd, blocks, tallies, planes),
                (false, true) => sensing.run::<_, false, true>(simd, blocks, tallies, planes),
            });
        });
    });
}

struct Sensing<'a> {
    slot: &'a Slot<'a>,
    noise_w: f32,
    beacons: Option<Beacons<'a>>,
}

impl Sensing<'_> {
    /// Writes the rows of some blocks of receivers.
    #[inline(always)]
    fn run<S: Simd, const LEVEL: bool, const SHADOWED: bool>(
        &self,
        simd: S,
        blocks: Range<usize>,
        tallies: &mut [Block],
        [power_db, heard_counts, heard_reports]: [&mut [Block]; 3],
    ) {
        let Self { slot, noise_w, beacons } = *self;
        let (scene, len, zero) = (slot.scene, tallies.len() / 4, splat(simd, 0.0));
        let (powers, rest) = tallies.split_at_mut(len);
        let (sent_w, heard) = rest.split_at_mut(len);
        let (counts, reports) = heard.split_at_mut(len);
        for (at, block) in blocks.enumerate() {
            let receivers = count_from(simd, block * LANES);
            let to = scene.rx.load(simd, block);
            powers.fill([0.0; LANES]);
            if beacons.is_some() {
                counts.fill([0.0; LANES]);
                reports.fill([0.0; LANES]);
            }
            for (sender, ((from, &channel), &power_w)) in
                scene.tx.iter().zip(scene.channel.iter()).zip(scene.power_w.iter()).enumerate()
            {
                let gain = slot.link::<_, SHADOWED>(Points::splat(simd, from), to, LEVEL).mean();
                let (channel, is_other) = (channel as usize, receivers.simd_ne(sender as u32));
                let before = load(simd, &powers[channel]);
                powers[channel] = is_other.select(gain.mul_add(power_w, before), before).to_array();
                if let Some(beacons) = &beacons {
                    let is_heard = is_other & (gain * power_w).simd_gt(beacons.least_snr * noise_w);
                    let heard = is_heard.select(splat(simd, 1.0), zero);
                    counts[channel] = (load(simd, &counts[channel]) + heard).to_array();
                    reports[channel] = heard.mul_add(beacons.reports[sender], load(simd, &reports[channel])).to_array();
                }
            }
            if slot.leakage.reach() > 0 {
                sent_w.copy_from_slice(powers);
                slot.leakage.add_leaked(
                    sent_w[..scene.n_channels].as_flattened(),
                    LANES,
                    powers[..scene.n_channels].as_flattened_mut(),
                );
            }
            for powers in powers.iter_mut() {
                *powers = decibels(load(simd, powers).mul_add(noise_w.recip(), 1.0)).to_array();
            }
            write_rows(simd, powers, &mut power_db[at * len..]);
            if beacons.is_some() {
                for (sum, count) in reports.iter_mut().zip(&*counts) {
                    *sum = (load(simd, sum) / load(simd, count).max(1.0)).to_array();
                }
                write_rows(simd, counts, &mut heard_counts[at * len..]);
                write_rows(simd, reports, &mut heard_reports[at * len..]);
            }
        }
    }
}

/// A tally has a block for each channel, but the result has a row for each receiver.
#[inline(always)]
fn write_rows<S: Simd>(simd: S, tally: &[Block], rows: &mut [Block]) {
    let squares = tally.as_chunks::<LANES>().0;
    for (at, square) in squares.iter().enumerate() {
        for (lane, values) in transpose(simd, bytemuck::cast_ref(square)).iter().enumerate() {
            rows[lane * squares.len() + at] = Floats::from_bits(*values).to_array();
        }
    }
}
