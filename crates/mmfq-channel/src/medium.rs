//! Path gain, shadowing and fading for a block of links at a time.

use std::sync::Arc;

use mmfq_simd::math::{exp2, log2, sigmoid, sin_near_zero, slope_degrees};
use mmfq_simd::{Points, noise, prelude::*};
use nalgebra::Point3;
use rand::SeedableRng;
use rand_pcg::Pcg64Dxsm;

use crate::aerial::gain_after;
use crate::{Aerial, ChannelModel, Fading, LinkField, PathLoss, Propagation, Shadowing, Sinusoids};

/// A block of links before fading. The received amplitude is `direct + scattered × CN(0, 1)` times √`gain`.
#[derive(Clone, Copy)]
pub struct Link<S: Simd> {
    /// The path gain, shadowing included.
    pub gain: Floats<S>,
    /// The amplitude of the direct ray.
    pub direct: Floats<S>,
    /// The root-mean-square amplitude of the scattered rays.
    pub scattered: Floats<S>,
}

impl<S: Simd> Link<S> {
    /// The gain averaged over fading: `gain × (direct² + scattered²)`.
    #[inline(always)]
    pub fn mean(self) -> Floats<S> {
        self.gain * self.direct.mul_add(self.direct, self.scattered * self.scattered)
    }

    /// The gain under one draw of fading, which `tag` picks. [`Medium::faded`] also follows the fading in time.
    #[inline(always)]
    pub fn faded(self, tag: Words<S>) -> Floats<S> {
        let bits = noise::mix(tag);
        let radius = self.scattered * noise::exponential(bits).sqrt();
        let half_phase = sin_near_zero(noise::uniform(noise::next(bits)) * 0.25);
        // |d + r e^(iφ)|² as a sum of two positive terms, which stays accurate in deep fades.
        let gap = self.direct - radius;
        self.gain * (self.direct * 4.0 * radius).mul_add(half_phase * half_phase, gap * gap)
    }
}

/// One draw of the obstacles.
#[derive(Clone, Debug)]
pub struct Obstacles {
    law: Shadowing,
    /// A link's shadowing loss is this times the deviation.
    pub loss: LinkField,
    /// A 3GPP link is clear where Φ(this) is under its probability of a line of sight.
    pub blocking: LinkField,
}

impl Obstacles {
    /// `gain × 10^(−deviation × S / 10)`, for links on which [`Self::loss`] is S.
    #[inline(always)]
    pub(crate) fn shade<S: Simd>(&self, link: Link<S>, field: Floats<S>) -> Link<S> {
        Link { gain: link.gain * gain_after(field * self.law.deviation_db as f32), ..link }
    }

    fn draw(law: Shadowing, rng: &mut Pcg64Dxsm) -> Self {
        Self { law, loss: LinkField::draw(law.distance_m, rng), blocking: LinkField::draw(law.distance_m, rng) }
    }
}

/// A [`Propagation`] made ready for vector code, in one episode and at one moment.
#[derive(Clone, Debug)]
pub struct Medium {
    log2_gain_at_1m: f32,
    half_exponent: f32,
    /// The line-of-sight probability is the sigmoid of `los_slope × degrees + los_offset`.
    los_slope: f32,
    los_offset: f32,
    fading: Fading,
    /// Direct and scattered amplitudes between antennas at one height.
    level_rays: (f32, f32),
    sinusoids: Option<Box<Sinusoids>>,
    /// Fading in time keeps a link's tag from slot to slot, so what is drawn afresh adds this to it.
    slot_salt: u32,
    obstacles: Option<Box<Obstacles>>,
    ground: Option<Aerial>,
    lg_carrier_ghz: f32,
    custom: Option<Arc<dyn ChannelModel>>,
}

impl Medium {
    /// Prepares the constants.
    pub fn new(propagation: &Propagation) -> Self {
        let Propagation { carrier_hz, exponent, line_of_sight: los, fading, ground, .. } = *propagation;
        let normalised_doppler = propagation.normalised_doppler.filter(|_| fading != Fading::None);
        let rng = &mut Pcg64Dxsm::seed_from_u64(0);
        let p = los.probability(0.0);
        let (direct, scattered) = match fading {
            Fading::Mix => (p, 1.0 - p),
            Fading::Rician => (p / p.hypot(1.0 - p), (1.0 - p) / p.hypot(1.0 - p)),
            Fading::FixedRician(k) => ((k / (k + 1.0)).sqrt(), (1.0 / (k + 1.0)).sqrt()),
            Fading::None => (1.0, 0.0),
        };
        Self {
            log2_gain_at_1m: PathLoss::new(carrier_hz, exponent).gain(1.0).log2() as f32,
            half_exponent: (exponent / 2.0) as f32,
            los_slope: los.b as f32,
            los_offset: (-los.a * los.b - los.a.ln()) as f32,
            fading,
            level_rays: (direct as f32, scattered as f32),
            sinusoids: normalised_doppler.map(|doppler| Box::new(Sinusoids::draw(doppler, rng))),
            slot_salt: 0,
            obstacles: propagation.shadowing.map(|law| Box::new(Obstacles::draw(law, rng))),
            ground,
            lg_carrier_ghz: (carrier_hz / 1e9).log10() as f32,
            custom: propagation.custom.clone(),
        }
    }

    /// Draws what stays the same through an episode: any obstacles, and the sinusoids of any fading in time.
    pub fn start_episode(&mut self, key: u64) {
        // Each has a generator of its own, so that one part's draws do not depend on whether the other is on.
        if let Some(obstacles) = &mut self.obstacles {
            **obstacles = Obstacles::draw(obstacles.law, &mut Pcg64Dxsm::seed_from_u64(key));
        }
        if let Some(sinusoids) = &mut self.sinusoids {
            **sinusoids = Sinusoids::draw(sinusoids.normalised_doppler(), &mut Pcg64Dxsm::seed_from_u64(!key));
        }
    }

    /// The sinusoids, if fading is correlated in time. [`crate::Scene::fading_key`] must then stay the same from slot
    /// to slot.
    pub fn sinusoids(&self) -> Option<&Sinusoids> {
        self.sinusoids.as_deref()
    }

    /// The obstacles, if there is shadowing.
    pub fn obstacles(&self) -> Option<&Obstacles> {
        self.obstacles.as_deref()
    }

    /// Sets the clock of the fading in time.
    pub fn set_slot(&mut self, slot: usize) {
        if let Some(sinusoids) = &mut self.sinusoids {
            sinusoids.set_slot(slot);
            self.slot_salt = (slot as u32).wrapping_mul(noise::STRIDE);
        }
    }

    /// What the channel that a pair sends on adds to the tags of its links.
    ///
    /// Under fading in time each channel fades by itself. Fading that is drawn afresh has no need to tell them apart.
    #[inline(always)]
    pub fn channel_tags<S: Simd>(&self, channels: Words<S>) -> Words<S> {
        if self.sinusoids.is_some() { channels } else { Words::splat(channels.simd, 0) }
    }

    /// Whether [`Self::level_link`] may stand in for [`Self::link`] between antennas at one height.
    pub(crate) fn has_level_links(&self) -> bool {
        self.custom.is_none()
    }

    /// Links between antennas at one height, which need no elevation angle: `gain = gain at 1 m × range^(−η)`.
    #[inline(always)]
    pub(crate) fn level_link<S: Simd>(&self, range_squared: Floats<S>) -> Link<S> {
        let simd = range_squared.simd;
        let gain = exp2(log2(range_squared.max(1.0)).mul_add(-self.half_exponent, self.log2_gain_at_1m));
        Link { gain, direct: splat(simd, self.level_rays.0), scattered: splat(simd, self.level_rays.1) }
    }

    /// η.
    pub(crate) fn exponent(&self) -> f32 {
        2.0 * self.half_exponent
    }

    /// The squared range below which a level link's mean gain is above `least_gain`; 0 if it never is.
    pub(crate) fn level_range_squared(&self, least_gain: f32) -> f32 {
        let (direct, scattered) = self.level_rays;
        let log2_spare = self.log2_gain_at_1m + ((direct * direct + scattered * scattered) / least_gain).log2();
        if log2_spare > 0.0 { (log2_spare / self.half_exponent).exp2() } else { 0.0 }
    }

    /// Links between drones. `level` promises ends at one height, the built-in laws and no shadowing.
    #[inline(always)]
    pub fn link<S: Simd>(&self, from: [Floats<S>; 3], to: [Floats<S>; 3], level: bool) -> Link<S> {
        let link = self.path(from, to, level);
        if level { link } else { self.shadowed(link, from, to) }
    }

    /// Links without their shadowing. `level` promises ends at one height, and the built-in laws.
    #[inline(always)]
    pub(crate) fn path<S: Simd>(&self, from: [Floats<S>; 3], to: [Floats<S>; 3], level: bool) -> Link<S> {
        let ground_squared = ground_range_squared(from, to);
        if level {
            return self.level_link(ground_squared);
        }
        let simd = ground_squared.simd;
        let (gain, los) = if let Some(model) = &self.custom {
            let (gain, los) = custom_links(&**model, [ground_squared.to_array(), from[2].to_array(), to[2].to_array()]);
            (load(simd, &gain), load(simd, &los))
        } else {
            let rise = (from[2] - to[2]).abs();
            let los = sigmoid(slope_degrees(rise, ground_squared.sqrt()).mul_add(self.los_slope, self.los_offset));
            (self.level_link(rise.mul_add(rise, ground_squared)).gain, los)
        };
        self.with_rays(gain, los)
    }

    /// Links with any shadowing.
    #[inline(always)]
    fn shadowed<S: Simd>(&self, link: Link<S>, from: [Floats<S>; 3], to: [Floats<S>; 3]) -> Link<S> {
        let Some(obstacles) = &self.obstacles else { return link };
        obstacles.shade(link, obstacles.loss.at(from, to))
    }

    /// `gain × |direct + scattered × h|²` now, on the links that `tag` names.
    #[inline(always)]
    pub fn faded<S: Simd>(&self, link: Link<S>, tag: Words<S>) -> Floats<S> {
        let Some(sinusoids) = &self.sinusoids else { return link.faded(tag) };
        let [real, imaginary] = sinusoids.scattered(tag);
        let real = real.mul_add(link.scattered, link.direct);
        let imaginary = imaginary * link.scattered;
        link.gain * real.mul_add(real, imaginary * imaginary)
    }

    /// Links from drones to a listener. Without shadowing, `tag` draws whether a 3GPP link is clear in this slot.
    #[inline(always)]
    pub fn listener_link<S: Simd>(&self, from: [Floats<S>; 3], to: [Floats<S>; 3], tag: Words<S>) -> Link<S> {
        let Some(model) = self.ground else { return self.link(from, to, false) };
        let simd = tag.simd;
        let ground_squared = ground_range_squared(from, to);
        let rise = from[2] - to[2];
        let range = rise.mul_add(rise, ground_squared).max(1.0).sqrt();
        let [los, clear_db, blocked_db] = model.lanes(self.lg_carrier_ghz, from[2], ground_squared.sqrt(), range);
        let draw = match &self.obstacles {
            Some(obstacles) => normal_cdf(obstacles.blocking.at(from, to)),
            None => noise::uniform(noise::next(!tag + self.slot_salt)),
        };
        let is_clear = draw.simd_le(los);
        let gain = gain_after(is_clear.select(clear_db, blocked_db));
        let clear = self.with_rays(splat(simd, 1.0), los);
        // A blocked link has no direct ray.
        let keeps_rays = if self.fading == Fading::None { Mask::splat(simd, true) } else { is_clear };
        let direct = keeps_rays.select(clear.direct, splat(simd, 0.0));
        let scattered = keeps_rays.select(clear.scattered, splat(simd, 1.0));
        // The model's loss is already the mean over fading, so the fading must have a mean power of 1.
        let mean_power = direct.mul_add(direct, scattered * scattered);
        self.shadowed(Link { gain: gain / mean_power, direct, scattered }, from, to)
    }

    /// [`Self::listener_link`] from one jammer or incumbent, which keeps the law of drones where no 3GPP model holds.
    #[inline(always)]
    pub fn jammer_to_listener<S: Simd>(&self, from: Point3<f32>, to: [Floats<S>; 3], tag: Words<S>) -> Link<S> {
        let lanes = Points::splat(tag.simd, from);
        let is_aerial = self.ground.is_some_and(|model| model.heights_m().contains(&f64::from(from.z)));
        if is_aerial { self.listener_link(lanes, to, tag) } else { self.link(lanes, to, false) }
    }

    /// The faded gain from drones to a listener.
    #[inline(always)]
    pub fn to_listener<S: Simd>(&self, from: [Floats<S>; 3], to: [Floats<S>; 3], tag: Words<S>) -> Floats<S> {
        self.faded(self.listener_link(from, to, tag), tag)
    }

    /// Splits a path gain into the direct and scattered rays of the fading law.
    #[inline(always)]
    fn with_rays<S: Simd>(&self, gain: Floats<S>, los: Floats<S>) -> Link<S> {
        let simd = gain.simd;
        let mix = Link { gain, direct: los, scattered: splat(simd, 1.0) - los };
        match self.fading {
            Fading::Mix => mix,
            Fading::Rician => Link { gain: gain / los.mul_add(los, mix.scattered * mix.scattered), ..mix },
            Fading::FixedRician(_) | Fading::None => {
                Link { gain, direct: splat(simd, self.level_rays.0), scattered: splat(simd, self.level_rays.1) }
            }
        }
    }
}

/// Φ, the distribution function of a standard normal, to 0.0002 (Page, 1977).
#[inline(always)]
fn normal_cdf<S: Simd>(x: Floats<S>) -> Floats<S> {
    sigmoid((x * x).mul_add(0.070_566, 1.5976) * x)
}

#[inline(always)]
pub(crate) fn ground_range_squared<S: Simd>(from: [Floats<S>; 3], to: [Floats<S>; 3]) -> Floats<S> {
    let (east, north) = (from[0] - to[0], from[1] - to[1]);
    east.mul_add(east, north * north)
}

/// The squared distances between two blocks of points.
#[inline(always)]
pub fn range_squared<S: Simd>(from: [Floats<S>; 3], to: [Floats<S>; 3]) -> Floats<S> {
    let rise = from[2] - to[2];
    rise.mul_add(rise, ground_range_squared(from, to))
}

/// The gains and line-of-sight probabilities that a user's own model gives, lane by lane.
#[cold]
fn custom_links(model: &dyn ChannelModel, [ground_squared, from_height, to_height]: [Block; 3]) -> (Block, Block) {
    let links: Block<_> = std::array::from_fn(|lane| {
        model.link(f64::from(ground_squared[lane]).sqrt(), from_height[lane].into(), to_height[lane].into())
    });
    (links.map(|link| link.gain as f32), links.map(|link| link.los_probability as f32))
}
