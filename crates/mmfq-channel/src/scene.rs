//! Who is where, and on which channel, during one slot.

use mmfq_simd::{Column, Points, noise, prelude::*};
use nalgebra::Point3;

/// A jammer during one slot, or any other sender that is not a pair.
#[derive(Clone, Debug)]
pub struct Jammer {
    /// Where it is, in metres.
    pub position: Point3<f32>,
    /// The power that it puts on each channel it covers.
    pub power_w: f32,
    /// The share of the slot for which it covers each channel.
    pub share: Column,
}

/// A listener during one slot.
#[derive(Clone, Copy, Debug)]
pub struct Listener {
    /// Where it is, in metres.
    pub position: Point3<f32>,
    /// Its noise power on one channel.
    pub noise_w: f32,
}

/// One slot's transmissions. The first four fields have one entry for each pair.
#[derive(Clone, Copy, Debug)]
pub struct Scene<'a> {
    /// The transmitters.
    pub tx: &'a Points,
    /// The receivers.
    pub rx: &'a Points,
    /// Transmit powers. A pair with none is idle, and is nobody's neighbour.
    pub power_w: &'a Column,
    /// The channels in use, each below `n_channels`, as is the padding.
    pub channel: &'a Column<u32>,
    /// The size of the band.
    pub n_channels: usize,
    /// The jammers, and then any incumbents.
    pub jammers: &'a [Jammer],
    /// The listeners.
    pub listeners: &'a [Listener],
    /// Picks the fading. Under one key a link fades alike whatever the other pairs do.
    pub fading_key: u64,
}

impl Scene<'_> {
    /// The number of pairs.
    #[inline(always)]
    pub fn n_pairs(&self) -> usize {
        self.channel.len()
    }

    /// A link's fading tag is its sender's tag plus its hearer's. Senders are the pairs, then the jammers.
    #[inline(always)]
    pub fn sender_tags<S: Simd>(&self, senders: Words<S>) -> Words<S> {
        noise::mix(senders + self.fading_key as u32)
    }

    /// Hearers are the pairs, then the listeners.
    #[inline(always)]
    pub fn hearer_tags<S: Simd>(&self, hearers: Words<S>) -> Words<S> {
        noise::mix(hearers + (self.fading_key >> 32) as u32)
    }
}
