//! What the kernel's passes over one slot share.

use mmfq_simd::{InstructionSet, prelude::*};

use crate::{Leakage, Link, Medium, Scene};

/// Blocks of pairs that are worth handing to another thread.
pub(crate) const GRAIN_BLOCKS: usize = 128;

/// What every pass over one slot needs.
pub(crate) struct Slot<'a> {
    pub scene: &'a Scene<'a>,
    pub medium: &'a Medium,
    pub leakage: &'a Leakage,
    pub set: InstructionSet,
    pub radius_m: f32,
    /// All pairs fly at one height, so their links need no elevation angles.
    pub level: bool,
}

impl Slot<'_> {
    pub fn n_blocks(&self) -> usize {
        self.scene.n_pairs().div_ceil(LANES)
    }

    /// The part of a link's fading tag that comes from a pair that sends on a channel.
    #[inline(always)]
    pub fn pair_tags<S: Simd>(&self, pairs: Words<S>, channels: Words<S>) -> Words<S> {
        self.scene.sender_tags(pairs) + self.medium.channel_tags(channels)
    }

    /// Whether there is fading in time, shadowing or leakage. Each hot loop is compiled with and without these `PARTS`,
    /// since even a branch that is never taken would cost it its registers.
    pub fn has_parts(&self) -> bool {
        self.medium.sinusoids().is_some() || self.medium.obstacles().is_some() || self.leakage.reach() > 0
    }

    /// Links that end at receivers.
    #[inline(always)]
    pub fn link<S: Simd, const PARTS: bool>(&self, from: [Floats<S>; 3], to: [Floats<S>; 3], level: bool) -> Link<S> {
        let path = self.medium.path(from, to, level);
        match self.medium.obstacles() {
            Some(obstacles) if PARTS => obstacles.shade(path, obstacles.loss.sum_waves(from, to)),
            _ => path,
        }
    }

    /// Their gain under this slot's fading.
    #[inline(always)]
    pub fn faded<S: Simd, const PARTS: bool>(&self, link: Link<S>, tag: Words<S>) -> Floats<S> {
        if PARTS { self.medium.faded(link, tag) } else { link.faded(tag) }
    }

    /// Both at once.
    #[inline(always)]
    pub fn gain<S: Simd, const PARTS: bool>(
        &self,
        from: [Floats<S>; 3],
        to: [Floats<S>; 3],
        level: bool,
        tag: Words<S>,
    ) -> Floats<S> {
        self.faded::<_, PARTS>(self.link::<_, PARTS>(from, to, level), tag)
    }

    /// Does two jobs, on two threads if the swarm is large.
    pub fn both(&self, first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
        if self.n_blocks() > GRAIN_BLOCKS {
            rayon::join(first, second);
        } else {
            first();
            second();
        }
    }
}
