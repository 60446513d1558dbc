//! What the listeners would hear on each channel under a plan. The lanes of each block hold samples of the fading.

use mmfq_env::{Points, Scenario};
use mmfq_simd::math::decibels;
use mmfq_simd::{noise, prelude::*};

use super::forecast::Forecast;

pub(super) struct Listeners {
    count: usize,
    /// The faded gain from each pair: (pairs, listeners).
    gains: Vec<Block>,
    /// Noise and jamming: (channels, listeners).
    floor_w: Vec<Block>,
    /// The power of all pairs, leakage included: (channels, listeners).
    heard_w: Vec<Block>,
    /// The same for the one channel that is being tried.
    trial_w: Vec<Block>,
}

impl Listeners {
    pub fn new(scenario: &Scenario) -> Self {
        let count = scenario.listeners.len();
        let zeros = |n_rows: usize| vec![[0.0; LANES]; n_rows * count];
        let (n_pairs, n_channels) = (scenario.swarm.pairs, scenario.spectrum.channels);
        Self { count, gains: zeros(n_pairs), floor_w: zeros(n_channels), heard_w: zeros(n_channels), trial_w: zeros(1) }
    }

    /// Draws the pairs' gains to each listener, and finds its noise and mean jamming on each channel.
    #[inline(always)]
    pub fn draw_links<S: Simd>(&mut self, simd: S, forecast: &Forecast, fading_key: u64) {
        let Forecast { scene, medium, .. } = forecast;
        let mut n_drawn = 0;
        for (at, listener) in scene.listeners.iter().enumerate() {
            let to = Points::splat(simd, listener.position);
            for (pair, gains) in self.gains.chunks_exact_mut(self.count).enumerate() {
                let tags = noise::bits(fading_key, count_from(simd, n_drawn));
                n_drawn += LANES;
                gains[at] = medium.to_listener(forecast.tx(simd, pair), to, tags).to_array();
            }
            for floors_w in self.floor_w.chunks_exact_mut(self.count) {
                floors_w[at] = [listener.noise_w; LANES];
            }
            for jammer in scene.jammers {
                let tags = noise::bits(fading_key, count_from(simd, n_drawn));
                n_drawn += LANES;
                let gain = medium.faded(medium.jammer_to_listener(jammer.position, to, tags), tags);
                let mean_w = jammer.power_w * gain.reduce_sum() / LANES as f32;
                for (floors_w, share) in self.floor_w.chunks_exact_mut(self.count).zip(jammer.share.iter()) {
                    floors_w[at] = (load(simd, &floors_w[at]) + share * mean_w).to_array();
                }
            }
        }
    }

    /// A pair's gain to each listener.
    #[inline(always)]
    pub fn gains_of(&self, pair: usize) -> &[Block] {
        &self.gains[pair * self.count..][..self.count]
    }

    /// At each listener, the power of all pairs on a channel, and its noise and jamming.
    #[inline(always)]
    pub fn on(&self, channel: usize) -> [&[Block]; 2] {
        [&self.heard_w, &self.floor_w].map(|by_channel| &by_channel[channel * self.count..][..self.count])
    }

    /// Begins a trial with nobody sending.
    #[inline(always)]
    pub fn try_silence(&mut self) {
        self.trial_w.fill([0.0; LANES]);
    }

    /// Begins a trial with what is heard on a channel.
    #[inline(always)]
    pub fn try_channel<S: Simd>(&mut self, simd: S, channel: usize) {
        for (trial_w, heard_w) in self.trial_w.iter_mut().zip(&self.heard_w[channel * self.count..]) {
            *trial_w = load(simd, heard_w).to_array();
        }
    }

    /// Adds to the trial a pair that puts `power_w` on its channel.
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, pair: usize, power_w: f32) {
        for (trial_w, gain) in self.trial_w.iter_mut().zip(&self.gains[pair * self.count..]) {
            *trial_w = load(simd, gain).mul_add(power_w, load(simd, trial_w)).to_array();
        }
    }

    /// Makes the trial what is heard on a channel.
    #[inline(always)]
    pub fn keep_trial(&mut self, channel: usize) {
        self.heard_w[channel * self.count..][..self.count].copy_from_slice(&self.trial_w);
    }

    /// In the trial, the highest `pair's power / (other pairs' power + jamming + noise)` at any listener, if there is one.
    #[inline(always)]
    pub fn sinr_db<S: Simd>(&self, simd: S, channel: usize, pair: usize, power_w: f32) -> Option<Floats<S>> {
        if self.count == 0 {
            return None;
        }
        let (gains, floors_w) = (&self.gains[pair * self.count..], &self.floor_w[channel * self.count..]);
        let mut highest = splat(simd, 0.0);
        for ((all_w, floor_w), gain) in self.trial_w.iter().zip(floors_w).zip(gains) {
            let heard_w = load(simd, gain) * power_w;
            highest = highest.max(heard_w / ((load(simd, all_w) - heard_w).max(0.0) + load(simd, floor_w)));
        }
        Some(decibels(highest))
    }
}
