//! The links on which neighbours interfere. They are few and scattered, so they are listed and then worked out in full
//! blocks.

use mmfq_simd::{dispatch, prelude::*};

use crate::slot::Slot;

/// The list is worked off once it is this long.
const FULL: usize = 16 * LANES;

/// From one pair's transmitter to another's receiver.
#[derive(Clone, Copy, Default)]
pub(crate) struct NearLink {
    pub from: u32,
    pub to: u32,
    /// The place of the sum that its power is added to.
    pub sum: u32,
}

pub(crate) struct NearLinks(Vec<NearLink>);

impl Default for NearLinks {
    /// It has room for what one batch of senders can add to a list that is nearly full.
    fn default() -> Self {
        Self(Vec::with_capacity(5 * FULL))
    }
}

impl NearLinks {
    #[inline(always)]
    pub fn push(&mut self, link: NearLink) {
        self.0.push(link);
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.0.len() >= FULL
    }

    /// [`add_powers`], after which the list is empty.
    pub fn work_off(&mut self, slot: &Slot, sums_w: &mut [f32]) {
        add_powers(slot, &self.0, sums_w);
        self.0.clear();
    }
}

/// Adds `gain × power × leaked share` of each link to its sum.
#[inline(never)]
pub(crate) fn add_powers(slot: &Slot, links: &[NearLink], sums_w: &mut [f32]) {
    dispatch!(slot.set, simd => for links in links.chunks(LANES) {
        let powers_w = match slot.has_parts() {
            true => powers_w::<_, true>(simd, slot, links),
            false => powers_w::<_, false>(simd, slot, links),
        };
        for (link, power_w) in links.iter().zip(powers_w.as_array()) {
            sums_w[link.sum as usize] += power_w;
        }
    });
}

/// The power at the receiver of each of up to a block of links.
#[inline(always)]
fn powers_w<S: Simd, const PARTS: bool>(simd: S, slot: &Slot, links: &[NearLink]) -> Floats<S> {
    let scene = slot.scene;
    let (mut senders, mut receivers) = ([0; LANES], [0; LANES]);
    for (lane, link) in (0..LANES).zip(links) {
        (senders[lane], receivers[lane]) = (link.from, link.to);
    }
    let channels = load_words(simd, &gather(scene.channel, &senders));
    let tag = scene.hearer_tags(load_words(simd, &receivers)) + slot.pair_tags(load_words(simd, &senders), channels);
    let (from, to) = (scene.tx.gather(simd, &senders), scene.rx.gather(simd, &receivers));
    let mut gain = slot.gain::<_, PARTS>(from, to, slot.level, tag);
    if PARTS {
        gain *= slot.leakage.lanes(channels, load_words(simd, &gather(scene.channel, &receivers)));
    }
    gain * load(simd, &gather(scene.power_w, &senders))
}
