//! Sensed power from the link between every transmitter and every receiver. The cost grows as pairs².

use std::ops::Range;

use mmfq_simd::{Points, dispatch, prelude::*, share_out};

use super::sensing::Sensing;
use super::tally::Tally;

/// Blocks of receivers times transmitters that are worth handing to another thread.
const GRAIN: usize = 30_000;

pub(super) fn sense(sensing: Sensing, planes: [&mut [Block]; 3]) {
    let slot = sensing.slot;
    share_out(slot.n_blocks(), GRAIN / slot.scene.n_pairs().max(1), planes, |blocks, planes| {
        Tally::with(sensing, |tally| {
            dispatch!(slot.set, simd => match (slot.level, slot.medium.obstacles().is_some()) {
                (true, false) => write_rows::<_, true, false>(simd, sensing, blocks, tally, planes),
                (true, true) => write_rows::<_, true, true>(simd, sensing, blocks, tally, planes),
                (false, false) => write_rows::<_, false, false>(simd, sensing, blocks, tally, planes),
                (false, true) => write_rows::<_, false, true>(simd, sensing, blocks, tally, planes),
            });
        });
    });
}

/// Writes the rows of some blocks of receivers.
#[inline(always)]
fn write_rows<S: Simd, const LEVEL: bool, const SHADOWED: bool>(
    simd: S,
    sensing: Sensing,
    blocks: Range<usize>,
    tally: &mut Tally,
    planes: [&mut [Block]; 3],
) {
    let Sensing { slot, noise_w, beacons } = sensing;
    let scene = slot.scene;
    let blocks_per_row = sensing.row_len() / LANES;
    for (nth, block) in blocks.enumerate() {
        let receivers = count_from(simd, block * LANES);
        let to = scene.rx.load(simd, block);
        tally.power_w.fill([0.0; LANES]);
        if beacons.is_some() {
            tally.beacons.fill([0.0; LANES]);
            tally.reports.fill([0.0; LANES]);
        }
        for (sender, ((from, &channel), &power_w)) in
            scene.tx.iter().zip(scene.channel.iter()).zip(scene.power_w.iter()).enumerate()
        {
            let gain = slot.link::<_, SHADOWED>(Points::splat(simd, from), to, LEVEL).mean();
            let (channel, is_other) = (channel as usize, receivers.simd_ne(sender as u32));
            let before = load(simd, &tally.power_w[channel]);
            tally.power_w[channel] = is_other.select(gain.mul_add(power_w, before), before).to_array();
            if let Some(beacons) = &beacons {
                let is_heard = is_other & (gain * power_w).simd_gt(beacons.least_snr * noise_w);
                tally.hear(simd, is_heard, channel, beacons.reports[sender]);
            }
        }
        tally.finish(
            simd,
            sensing,
            #[inline(always)]
            |plane, lane, at, values| planes[plane][(nth * LANES + lane) * blocks_per_row + at] = values,
        );
    }
}
