//! Path gain and fading for a block of links at a time.

use std::sync::Arc;

use mmfq_simd::math::{exp2, log2, sigmoid, sin_near_zero, slope_degrees};
use mmfq_simd::{noise, prelude::*};

use crate::aerial::gain_after;
use crate::{Aerial, ChannelModel, Fading, PathLoss, Propagation};

/// A block of links before fading. The received amplitude is `direct + scattered × CN(0, 1)` times √`gain`.
#[derive(Clone, Copy)]
pub struct Link<S: Simd> {
    /// The path gain.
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

    /// The gain under one draw of fading, which `tag` picks.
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

/// A [`Propagation`] made ready for vector code.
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
    ground: Option<Aerial>,
    lg_carrier_ghz: f32,
    custom: Option<Arc<dyn ChannelModel>>,
}

impl Medium {
    /// Prepares the constants.
    pub fn new(propagation: &Propagation) -> Self {
        let Propagation { carrier_hz, exponent, line_of_sight: los, fading, ground, .. } = *propagation;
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
            ground,
            lg_carrier_ghz: (carrier_hz / 1e9).log10() as f32,
            custom: propagation.custom.clone(),
        }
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

    /// Links between drones. `level` promises that both ends are at one height and that the laws are the built-in ones.
    #[inline(always)]
    pub fn link<S: Simd>(&self, from: [Floats<S>; 3], to: [Floats<S>; 3], level: bool) -> Link<S> {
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

    /// The faded gain from drones to a listener. Under an [`Aerial`] model `tag` also draws the line of sight.
    #[inline(always)]
    pub fn to_listener<S: Simd>(&self, from: [Floats<S>; 3], to: [Floats<S>; 3], tag: Words<S>) -> Floats<S> {
        let Some(model) = self.ground else { return self.link(from, to, false).faded(tag) };
        let ground_squared = ground_range_squared(from, to);
        let rise = from[2] - to[2];
        let range = rise.mul_add(rise, ground_squared).max(1.0).sqrt();
        let [los, clear_db, blocked_db] = model.lanes(self.lg_carrier_ghz, from[2], ground_squared.sqrt(), range);
        let is_clear = noise::uniform(noise::next(!tag)).simd_lt(los);
        self.with_rays(gain_after(is_clear.select(clear_db, blocked_db)), los).faded(tag)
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
