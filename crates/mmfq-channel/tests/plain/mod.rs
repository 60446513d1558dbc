//! The kernel's job written plainly in double precision, and random swarms to try it on.
//!
//! It shares only the uniform draws with the kernel, so that both see the same fading.

use std::f64::consts::PI;

use mmfq_channel::{Column, Interference, Jammer, Listener, Points, Scene};
use mmfq_simd::{dispatch, noise, prelude::*};
use nalgebra::Point3;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Dxsm;

pub const NOISE_W: f64 = 3.162e-15;

pub struct Swarm {
    pub tx: Points,
    pub rx: Points,
    pub power_w: Column,
    pub channel: Column<u32>,
    pub n_channels: usize,
    pub jammers: Vec<Jammer>,
    pub listeners: Vec<Listener>,
    pub fading_key: u64,
}

impl Swarm {
    /// At the paper's density, with two jammers and two listeners. A mixed swarm varies in height and by 60 dB in
    /// power.
    pub fn random(seed: u64, n_pairs: usize, n_channels: usize, is_mixed: bool) -> Self {
        let rng = &mut Pcg64Dxsm::seed_from_u64(seed);
        let depth_m = 25.0 * (n_pairs as f32).sqrt();
        let place = |rng: &mut Pcg64Dxsm| {
            let height_m = if is_mixed { rng.random_range(5.0..200.0) } else { 80.0 };
            Point3::new(rng.random_range(0.0..2.0 * depth_m), rng.random_range(0.0..depth_m), height_m)
        };
        let tx: Points = (0..n_pairs).map(|_| place(rng)).collect();
        let beside = |at: Point3<f32>| {
            Point3::new(at.x + rng.random_range(-40.0..40.0), at.y + rng.random_range(-40.0..40.0), at.z)
        };
        let rx = tx.iter().map(beside).collect();
        let mut jammer = || {
            let mut share = Column::zeros(n_channels);
            let first = rng.random_range(0..n_channels);
            (share[first], share[(first + 1) % n_channels]) = (0.3, 0.7);
            Jammer { position: place(rng), power_w: 1.0, share }
        };
        let jammers = vec![jammer(), jammer()];
        let listener = |noise_w: f32| Listener { position: place(rng).xy().coords.push(0.0).into(), noise_w };
        Self {
            listeners: [3e-15, 1e-12][..1 + usize::from(is_mixed)].iter().copied().map(listener).collect(),
            power_w: (0..n_pairs)
                .map(|_| if is_mixed { 10f32.powf(rng.random_range(-5.0..1.0)) } else { 1.0 })
                .collect(),
            channel: (0..n_pairs).map(|_| rng.random_range(0..n_channels as u32)).collect(),
            fading_key: rng.random(),
            tx,
            rx,
            n_channels,
            jammers,
        }
    }

    pub fn scene(&self) -> Scene<'_> {
        let Self { tx, rx, power_w, channel, jammers, listeners, .. } = self;
        Scene { tx, rx, power_w, channel, n_channels: self.n_channels, jammers, listeners, fading_key: self.fading_key }
    }
}

pub fn range_m(from: Point3<f32>, to: Point3<f32>) -> f64 {
    (from.cast::<f64>() - to.cast::<f64>()).norm()
}

/// The gain at 2 GHz in a city, given two uniform draws.
pub fn gain(from: Point3<f32>, to: Point3<f32>, exponent: f64, (u, v): (f64, f64)) -> f64 {
    let path = to.cast::<f64>() - from.cast::<f64>();
    let elevation_degrees = path.z.abs().atan2(path.xy().norm()).to_degrees();
    let p = 1.0 / (1.0 + 9.61 * (-0.16 * (elevation_degrees - 9.61)).exp());
    let (radius, phase) = ((1.0 - p) * (-u.ln()).sqrt(), PI * (1.0 - v));
    let fading = (p + radius * phase.cos()).powi(2) + (radius * phase.sin()).powi(2);
    (299_792_458.0 / (4.0 * PI * 2e9)).powi(2) * path.norm().max(1.0).powf(-exponent) * fading
}

/// The kernel's draws for a link, or for one channel of a jammer's link to a listener.
pub fn draws(scene: &Scene, sender: usize, hearer: usize, channel: usize) -> (f64, f64) {
    dispatch!(simd => {
        let tag = scene.sender_tags(count_from(simd, sender)) + scene.hearer_tags(count_from(simd, hearer));
        let bits = noise::mix(tag + channel as u32);
        (noise::uniform(bits)[0].into(), noise::uniform(noise::next(bits))[0].into())
    })
}

/// One pair's SINR at its receiver and at the listener that hears it best.
pub fn sinrs(scene: &Scene, pair: usize, exponent: f64, interference: Interference, radius_m: f64) -> (f64, f64) {
    let (n_pairs, channel) = (scene.n_pairs(), scene.channel[pair] as usize);
    let sinr = |to: Point3<f32>, hearer: usize, noise_w: f64, reach_m: f64| {
        let from_pair =
            |i: usize| f64::from(scene.power_w[i]) * gain(scene.tx.get(i), to, exponent, draws(scene, i, hearer, 0));
        let others = (0..n_pairs).filter(|&i| i != pair && scene.channel[i] as usize == channel);
        let interference_w: f64 = others.filter(|&i| range_m(scene.tx.get(i), to) <= reach_m).map(from_pair).sum();
        let from_jammer = |(j, jammer): (usize, &Jammer)| {
            let draws = draws(scene, n_pairs + j, hearer, if hearer < n_pairs { 0 } else { channel });
            f64::from(jammer.power_w * jammer.share[channel]) * gain(jammer.position, to, exponent, draws)
        };
        from_pair(pair) / (noise_w + interference_w + scene.jammers.iter().enumerate().map(from_jammer).sum::<f64>())
    };
    let heard = |(l, listener): (usize, &Listener)| {
        sinr(listener.position, n_pairs + l, listener.noise_w.into(), f64::INFINITY)
    };
    let reach_m = if interference == Interference::All { f64::INFINITY } else { radius_m };
    (
        sinr(scene.rx.get(pair), pair, NOISE_W, reach_m),
        scene.listeners.iter().enumerate().map(heard).fold(0.0, f64::max),
    )
}
