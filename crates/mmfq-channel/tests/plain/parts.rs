//! The kernel's job with fading in time, shadowing, leakage and 3GPP links, written plainly in double precision.
//!
//! It shares only random draws with the kernel: each link's words, the sinusoids' phases and the obstacles' waves.

use std::f64::consts::{PI, TAU};

use mmfq_channel::{Interference, LinkField, Obstacles, Scene};
use mmfq_simd::{dispatch, noise, prelude::*};
use nalgebra::{Point3, Vector3};
use statrs::function::erf::erfc;

/// The laws at 2 GHz in a city, with the mix of rays and an exponent of 2.2.
#[derive(Clone)]
pub struct Laws<'a> {
    pub noise_w: f64,
    pub interference: Interference,
    pub radius_m: f64,
    pub leakage_db: &'a [f64],
    /// The Doppler frequency times the length of a slot.
    pub normalised_doppler: f64,
    pub slot: usize,
    pub deviation_db: f64,
    pub distance_m: f64,
    pub obstacles: &'a Obstacles,
    /// The offset of their angles, and their first phases in turns.
    pub sinusoids: (f64, Vec<f64>),
    /// Whether links to listeners are those of UMi-AV.
    pub is_3gpp: bool,
}

/// One end of a link: its place, and its number among the senders or among the hearers.
type End = (Point3<f32>, usize);

impl Laws<'_> {
    fn share(&self, channel: usize, other: usize) -> f64 {
        match channel.abs_diff(other) {
            0 => 1.0,
            gap => self.leakage_db.get(gap - 1).map_or(0.0, |db| 10f64.powf(db / 10.0)),
        }
    }

    fn field(&self, field: &LinkField, a: Vector3<f64>, b: Vector3<f64>) -> f64 {
        let one_way = |a: Vector3<f64>, b: Vector3<f64>| {
            let terms = field.waves().iter().map(|wave| {
                let (p, q) = (Vector3::from(wave.along_sum).cast::<f64>(), Vector3::from(wave.along_difference).cast());
                (TAU * ((p + q).dot(&a) + (p - q).dot(&b) + f64::from(wave.phase_turns))).cos()
            });
            terms.sum::<f64>() * (2.0 / field.waves().len() as f64).sqrt()
        };
        (one_way(a, b) + one_way(b, a)) / (2.0 + 2.0 * (-2.0 * (a - b).norm() / self.distance_m).exp()).sqrt()
    }

    /// The real and imaginary parts of the scattered rays.
    fn scattered(&self, scene: &Scene, sender: usize, hearer: usize, channel: usize) -> [f64; 2] {
        let signs = dispatch!(simd => {
            let tag = scene.sender_tags(count_from(simd, sender)) + scene.hearer_tags(count_from(simd, hearer));
            let bits = noise::mix(tag + channel as u32);
            u64::from(bits[0]) << 32 | u64::from(noise::next(bits)[0])
        });
        let (angle_offset, phases_turns) = &self.sinusoids;
        let mut sums = [0.0; 2];
        for (n, phase_turns) in phases_turns.iter().enumerate() {
            let turns_per_slot = self.normalised_doppler * ((n as f64 + angle_offset) * PI / 64.0).cos();
            let (sin, cos) = (TAU * (turns_per_slot * self.slot as f64 + phase_turns)).sin_cos();
            let amplitude = if signs >> (63 - n) & 1 == 1 { -0.125 } else { 0.125 };
            sums = [sums[0] + amplitude * cos, sums[1] + amplitude * sin];
        }
        sums
    }

    /// A link's mean gain and its faded gain. It is nothing if rounding decides whether a 3GPP link is clear.
    fn gains(&self, scene: &Scene, (from, sender): End, (to, hearer): End, channel: usize) -> Option<(f64, f64)> {
        let (a, b) = (from.coords.cast::<f64>(), to.coords.cast::<f64>());
        let (ground_m, range_m) = ((a - b).xy().norm(), (a - b).norm().max(1.0));
        let free_db = 20.0 * (4.0 * PI * 2e9 / 299_792_458.0).log10();
        let (loss_db, direct, scattered) = if self.is_3gpp && hearer >= scene.n_pairs() {
            let (lg_h, lg_d, carrier_db) = (a.z.log10(), range_m.log10(), 20.0 * 2f64.log10());
            let near = ((294.05 * lg_h - 432.94).max(18.0) / ground_m).min(1.0);
            let p = near + (-ground_m / (233.98 * lg_h - 0.95)).exp() * (1.0 - near);
            let clear_db =
                (20.0 * (40.0 * PI * 2.0 / 3.0 * range_m).log10()).max(30.9 + (22.25 - 0.5 * lg_h) * lg_d + carrier_db);
            let draw = erfc(-self.field(&self.obstacles.blocking, a, b) / 2f64.sqrt()) / 2.0;
            match draw - p {
                margin if margin.abs() < 1e-3 && p < 1.0 => return None,
                ..=0.0 => (clear_db, p / p.hypot(1.0 - p), (1.0 - p) / p.hypot(1.0 - p)),
                _ => (clear_db.max(32.4 + (43.2 - 7.6 * lg_h) * lg_d + carrier_db), 0.0, 1.0),
            }
        } else {
            let elevation_degrees = (a.z - b.z).abs().atan2(ground_m).to_degrees();
            let p = 1.0 / (1.0 + 9.61 * (-0.16 * (elevation_degrees - 9.61)).exp());
            (free_db + 22.0 * range_m.log10(), p, 1.0 - p)
        };
        let gain = 10f64.powf(-(loss_db + self.deviation_db * self.field(&self.obstacles.loss, a, b)) / 10.0);
        let [real, imaginary] = self.scattered(scene, sender, hearer, channel);
        let faded = (direct + scattered * real).powi(2) + (scattered * imaginary).powi(2);
        Some((gain * (direct.powi(2) + scattered.powi(2)), gain * faded))
    }

    /// One pair's SINR at a receiver or a listener.
    fn sinr(&self, scene: &Scene, pair: usize, to: End, noise_w: f64, reach_m: f64) -> Option<f64> {
        let channel = scene.channel[pair] as usize;
        let from_pair = |other: usize| {
            let sent_on = scene.channel[other] as usize;
            let power_w = f64::from(scene.power_w[other]) * self.share(channel, sent_on);
            if power_w == 0.0 {
                Some(0.0)
            } else {
                Some(power_w * self.gains(scene, (scene.tx.get(other), other), to, sent_on)?.1)
            }
        };
        let mut unwanted_w = noise_w;
        for other in (0..scene.n_pairs()).filter(|&other| other != pair) {
            unwanted_w +=
                if f64::from((scene.tx.get(other) - to.0).norm()) <= reach_m { from_pair(other)? } else { 0.0 };
        }
        for (at, jammer) in scene.jammers.iter().enumerate() {
            let spread =
                jammer.share.iter().enumerate().map(|(other, &share)| f64::from(share) * self.share(channel, other));
            let gain = self.gains(scene, (jammer.position, scene.n_pairs() + at), to, channel)?.1;
            unwanted_w += f64::from(jammer.power_w) * spread.sum::<f64>() * gain;
        }
        Some(from_pair(pair)? / unwanted_w)
    }

    /// One pair's SINR at its receiver, and at the listener that hears it best.
    pub fn sinrs(&self, scene: &Scene, pair: usize) -> Option<(f64, f64)> {
        let reach_m = if self.interference == Interference::All { f64::INFINITY } else { self.radius_m };
        let mut highest: f64 = 0.0;
        for (at, listener) in scene.listeners.iter().enumerate() {
            let to = (listener.position, scene.n_pairs() + at);
            highest = highest.max(self.sinr(scene, pair, to, listener.noise_w.into(), f64::INFINITY)?);
        }
        Some((self.sinr(scene, pair, (scene.rx.get(pair), pair), self.noise_w, reach_m)?, highest))
    }

    /// The mean power of the other pairs on a channel at one pair's receiver, over the noise and with it.
    pub fn sensed(&self, scene: &Scene, pair: usize, channel: usize) -> f64 {
        let from_pair = |other: usize| {
            let (mean, _) = self.gains(scene, (scene.tx.get(other), other), (scene.rx.get(pair), pair), 0).unwrap();
            mean * f64::from(scene.power_w[other]) * self.share(channel, scene.channel[other] as usize)
        };
        1.0 + (0..scene.n_pairs()).filter(|&other| other != pair).map(from_pair).sum::<f64>() / self.noise_w
    }
}
