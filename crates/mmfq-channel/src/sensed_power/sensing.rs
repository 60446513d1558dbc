//! What is to be sensed in one slot.

use mmfq_simd::LANES;

use crate::slot::Slot;

/// A number that every pair which sends also tells all that can hear it.
#[derive(Clone, Copy)]
pub struct Beacons<'a> {
    /// Each pair's number.
    pub reports: &'a [f32],
    /// The least mean power over the noise at which a beacon is decoded.
    pub least_snr: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Sensing<'a> {
    pub slot: &'a Slot<'a>,
    pub noise_w: f32,
    pub beacons: Option<Beacons<'a>>,
}

impl Sensing<'_> {
    /// The power, and with beacons also their number and the mean of their reports.
    #[inline(always)]
    pub fn n_planes(&self) -> usize {
        if self.beacons.is_some() { 3 } else { 1 }
    }

    /// The channels, padded to whole blocks.
    #[inline(always)]
    pub fn row_len(&self) -> usize {
        self.slot.scene.n_channels.next_multiple_of(LANES)
    }
}
