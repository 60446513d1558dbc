//! The sums of one block of receivers, and the rows that they become.

use std::cell::RefCell;

use mmfq_simd::math::decibels;
use mmfq_simd::{Column, prelude::*};

use super::sensing::Sensing;

thread_local! {
    static STORAGE: RefCell<Column> = RefCell::default();
}

/// Each field has a block for each channel, with a receiver in each lane.
pub(super) struct Tally<'a> {
    pub power_w: &'a mut [Block],
    pub beacons: &'a mut [Block],
    /// The sum of the beacons' reports.
    pub reports: &'a mut [Block],
    /// Room for the power before leakage.
    sent_w: &'a mut [Block],
}

impl Tally<'_> {
    /// Lends this thread's tally, with arbitrary values.
    pub fn with(sensing: Sensing, work: impl FnOnce(&mut Tally)) {
        let len = sensing.row_len();
        STORAGE.with_borrow_mut(|storage| {
            storage.resize(4 * len * LANES);
            let (first, second) = storage.blocks_mut().split_at_mut(2 * len);
            let ((power_w, sent_w), (beacons, reports)) = (first.split_at_mut(len), second.split_at_mut(len));
            work(&mut Tally { power_w, beacons, reports, sent_w });
        });
    }

    /// Counts a beacon in the lanes that hear it.
    #[inline(always)]
    pub fn hear<S: Simd>(&mut self, simd: S, is_heard: Mask<S>, channel: usize, report: f32) {
        let heard = is_heard.select(splat(simd, 1.0), splat(simd, 0.0));
        self.beacons[channel] = (load(simd, &self.beacons[channel]) + heard).to_array();
        self.reports[channel] = heard.mul_add(report, load(simd, &self.reports[channel])).to_array();
    }

    /// Adds the leakage, and gives the planes' values to `write(plane, lane, block of channels, values)`.
    #[inline(always)]
    pub fn finish<S: Simd>(&mut self, simd: S, sensing: Sensing, mut write: impl FnMut(usize, usize, usize, Block)) {
        let (leakage, n_channels) = (sensing.slot.leakage, sensing.slot.scene.n_channels);
        if leakage.reach() > 0 {
            self.sent_w.copy_from_slice(self.power_w);
            let sent_w = self.sent_w[..n_channels].as_flattened();
            leakage.add_leaked(sent_w, LANES, self.power_w[..n_channels].as_flattened_mut());
        }
        for power in self.power_w.iter_mut() {
            *power = decibels(load(simd, power).mul_add(sensing.noise_w.recip(), 1.0)).to_array();
        }
        if sensing.beacons.is_some() {
            for (sum, count) in self.reports.iter_mut().zip(&*self.beacons) {
                *sum = (load(simd, sum) / load(simd, count).max(1.0)).to_array();
            }
        }
        // A tally has a block for each channel, but a plane has a row for each receiver.
        for (plane, by_channel) in [&*self.power_w, self.beacons, self.reports][..sensing.n_planes()].iter().enumerate()
        {
            for (at, square) in by_channel.as_chunks::<LANES>().0.iter().enumerate() {
                transpose(
                    simd,
                    bytemuck::cast_ref(square),
                    #[inline(always)]
                    |lane, values| write(plane, lane, at, Floats::from_bits(values).to_array()),
                );
            }
        }
    }
}
