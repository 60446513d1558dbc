//! The mean power of other pairs on every channel, leakage included, and their beacons, as each receiver senses them.

mod every_link;
mod far_field;
mod region;
mod sensing;
mod tally;

use mmfq_simd::{Column, LANES};

pub use self::sensing::Beacons;
use self::sensing::Sensing;
use crate::slot::Slot;

/// Up to this many pairs, working out every link is about as quick as interpolating the far ones.
const EXACT_PAIRS: usize = 2048;

/// Writes 10 log₁₀(1 + power / noise) as a plane of rows: one of whole blocks for each pair. Rows of arbitrary values
/// fill up the last block of pairs. With beacons two more planes follow: the number that were heard, and the mean of
/// their reports.
pub(crate) fn sense(slot: &Slot, noise_w: f32, beacons: Option<Beacons>, planes: &mut Column) {
    let sensing = Sensing { slot, noise_w, beacons };
    let plane_len = slot.n_blocks() * sensing.row_len();
    planes.resize(sensing.n_planes() * plane_len * LANES);
    let (power_db, heard) = planes.blocks_mut().split_at_mut(plane_len);
    let (counts, reports) = heard.split_at_mut(heard.len() / 2);
    // Power is smooth in space only without obstacles, and is interpolated in one plane.
    if slot.scene.n_pairs() > EXACT_PAIRS && slot.level && slot.medium.obstacles().is_none() {
        far_field::sense(sensing, [power_db, counts, reports]);
    } else {
        every_link::sense(sensing, [power_db, counts, reports]);
    }
}
