//! The mean power of other pairs on every channel, leakage included, as each receiver senses it.

use std::cell::RefCell;
use std::ops::Range;

use mmfq_simd::math::decibels;
use mmfq_simd::{Column, Points, dispatch, prelude::*, share_out};

use crate::slot::Slot;

/// Blocks of receivers times transmitters that are worth handing to another thread.
const GRAIN: usize = 30_000;

thread_local! {
    /// Power for one block of receivers: a block for each channel, and as many again to work out leakage.
    static TALLY: RefCell<Column> = RefCell::default();
}

/// Writes a row of whole blocks for each pair, and for the padding after the last: 10 log₁₀(1 + power / noise).
pub(crate) fn sense(slot: &Slot, noise_w: f32, rows_db: &mut Column) {
    let row_len = slot.scene.n_channels.next_multiple_of(LANES);
    rows_db.resize(slot.n_blocks() * LANES * row_len);
    share_out(slot.n_blocks(), GRAIN / slot.scene.n_pairs().max(1), rows_db.blocks_mut(), |blocks, rows| {
        TALLY.with_borrow_mut(|tally| {
            tally.resize(2 * row_len * LANES);
            let tally = tally.blocks_mut();
            dispatch!(slot.set, simd => match (slot.level, slot.medium.obstacles().is_some()) {
                (true, false) => sense_blocks::<_, true, false>(simd, slot, noise_w, blocks, tally, rows),
                (true, true) => sense_blocks::<_, true, true>(simd, slot, noise_w, blocks, tally, rows),
                (false, false) => sense_blocks::<_, false, false>(simd, slot, noise_w, blocks, tally, rows),
                (false, true) => sense_blocks::<_, false, true>(simd, slot, noise_w, blocks, tally, rows),
            });
        });
    });
}

#[inline(always)]
fn sense_blocks<S: Simd, const LEVEL: bool, const SHADOWED: bool>(
    simd: S,
    slot: &Slot,
    noise_w: f32,
    blocks: Range<usize>,
    tally: &mut [Block],
    rows: &mut [Block],
) {
    let scene = slot.scene;
    let (tally, sent_w) = tally.split_at_mut(tally.len() / 2);
    let n_squares = tally.len() / LANES;
    for (block, rows) in blocks.zip(rows.chunks_exact_mut(tally.len())) {
        let receivers = count_from(simd, block * LANES);
        let to = scene.rx.load(simd, block);
        tally.fill([0.0; LANES]);
        for (sender, ((from, &channel), &power_w)) in
            scene.tx.iter().zip(scene.channel.iter()).zip(scene.power_w.iter()).enumerate()
        {
            let gain = slot.link::<_, SHADOWED>(Points::splat(simd, from), to, LEVEL).mean();
            let before = load(simd, &tally[channel as usize]);
            tally[channel as usize] =
                receivers.simd_ne(sender as u32).select(gain.mul_add(power_w, before), before).to_array();
        }
        if slot.leakage.reach() > 0 {
            sent_w.copy_from_slice(tally);
            slot.leakage.add_leaked(
                sent_w[..scene.n_channels].as_flattened(),
                LANES,
                tally[..scene.n_channels].as_flattened_mut(),
            );
        }
        for powers in tally.iter_mut() {
            *powers = decibels(load(simd, powers).mul_add(noise_w.recip(), 1.0)).to_array();
        }
        // The tally has a block for each channel, but the result has a row for each receiver.
        for (at, square) in tally.as_chunks::<LANES>().0.iter().enumerate() {
            for (lane, powers) in transpose(simd, bytemuck::cast_ref(square)).iter().enumerate() {
                rows[lane * n_squares + at] = Floats::from_bits(*powers).to_array();
            }
        }
    }
}
