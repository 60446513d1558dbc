//! What the planner knows of the coming slot before anyone has chosen: mean gains, jamming, incumbents and queues.

use mmfq_env::channel::{Interference, Jammer, Medium, Scene, dbm_to_watts, range_squared};
use mmfq_env::{Backlog, Column, Points, World};
use mmfq_simd::prelude::*;

pub(super) struct Forecast<'a> {
    /// The pairs and listeners where they last were, and the jammers and incumbents as they will be heard.
    pub scene: Scene<'a>,
    /// The incumbents as they will be, without their leakage.
    pub incumbents: &'a [Jammer],
    pub backlog: Option<&'a Backlog>,
    pub medium: &'a Medium,
    pub noise_w: f32,
    /// Whether all pairs fly at one height.
    level: bool,
    /// A transmitter interferes up to this squared distance from a receiver.
    reach_squared: f32,
}

impl<'a> Forecast<'a> {
    /// `storage` holds the jammers with their leakage.
    pub fn of(world: &'a World, storage: &'a mut Vec<Jammer>) -> Self {
        let scenario = world.scenario();
        Self {
            scene: Scene { jammers: world.kernel().leakage().spread(world.coming_jammers(), storage), ..world.scene() },
            incumbents: &world.coming_jammers()[scenario.jammers.count..],
            backlog: world.observation().backlog(),
            medium: world.kernel().medium(),
            noise_w: dbm_to_watts(scenario.spectrum.noise_dbm) as f32,
            level: world.kernel().is_level(),
            reach_squared: match scenario.interference.from {
                Interference::All => f32::INFINITY,
                Interference::Neighbours => scenario.neighbour_radius_m().powi(2) as f32,
            },
        }
    }

    /// Whether a pair has anything to send.
    #[inline(always)]
    pub fn has_packets(&self, pair: usize) -> bool {
        self.backlog.is_none_or(|backlog| backlog.queued[pair] > 0.0)
    }

    /// A pair's transmitter in every lane.
    #[inline(always)]
    pub fn tx<S: Simd>(&self, simd: S, pair: usize) -> [Floats<S>; 3] {
        Points::splat(simd, self.scene.tx.get(pair))
    }

    /// A pair's receiver in every lane.
    #[inline(always)]
    pub fn rx<S: Simd>(&self, simd: S, pair: usize) -> [Floats<S>; 3] {
        Points::splat(simd, self.scene.rx.get(pair))
    }

    /// The mean gain of a pair's own link.
    #[inline(always)]
    pub fn own_gain<S: Simd>(&self, simd: S, pair: usize) -> Floats<S> {
        self.medium.link(self.tx(simd, pair), self.rx(simd, pair), self.level).mean()
    }

    /// The mean gain from transmitters to other pairs' receivers; 0 where they are too far apart to interfere.
    #[inline(always)]
    pub fn cross_gain<S: Simd>(&self, from: [Floats<S>; 3], to: [Floats<S>; 3]) -> Floats<S> {
        let is_heard = range_squared(from, to).simd_le(self.reach_squared);
        is_heard.select(self.medium.link(from, to, self.level).mean(), splat(from[0].simd, 0.0))
    }

    /// Writes each jammer's mean power at a pair's receiver. Given a channel, it skips the jammers that are not on it.
    #[inline(always)]
    pub fn hear_jammers<S: Simd>(&self, simd: S, pair: usize, channel: Option<usize>, jammer_w: &mut [f32]) {
        let to = self.rx(simd, pair);
        for (power_w, jammer) in jammer_w.iter_mut().zip(self.scene.jammers) {
            if channel.is_none_or(|channel| jammer.share[channel] > 0.0) {
                let level = self.level && jammer.position.z == to[2][0];
                *power_w = jammer.power_w * self.medium.link(Points::splat(simd, jammer.position), to, level).mean()[0];
            }
        }
    }

    /// `noise + Σ share of the slot × jammer's power` on a channel, from what [`Self::hear_jammers`] wrote.
    #[inline(always)]
    pub fn floor_w(&self, jammer_w: &[f32], channel: usize) -> f32 {
        let jammers = self.scene.jammers.iter().zip(jammer_w);
        jammers.fold(self.noise_w, |sum_w, (jammer, power_w)| sum_w + jammer.share[channel] * power_w)
    }

    /// Writes [`Self::floor_w`] for every channel.
    #[inline(always)]
    pub fn floors_w<S: Simd>(&self, simd: S, jammer_w: &[f32], floors_w: &mut Column) {
        floors_w.blocks_mut().fill([self.noise_w; LANES]);
        for (jammer, &power_w) in self.scene.jammers.iter().zip(jammer_w) {
            for (floor_w, share) in floors_w.blocks_mut().iter_mut().zip(jammer.share.blocks()) {
                *floor_w = (load(simd, floor_w) + load(simd, share) * power_w).to_array();
            }
        }
    }
}
