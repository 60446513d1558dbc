//! Finite limits that a scenario's state and observations never pass.

use mmfq_channel::{PathLoss, Shadowing, db_to_ratio, dbm_to_watts};
use nalgebra::{Point3, Vector3};

use crate::Scenario;
use crate::incumbents::Incumbents;
use crate::scenario::{ListenerSettings, PathKind, Trace};

/// Covers the rounding of single-precision positions, and keeps a lower limit apart from its upper one.
const MARGIN_M: f64 = 1.0;
/// Covers the rounding of powers.
const MARGIN_DB: f64 = 1.0;
/// Where the tails of [`mmfq_simd::noise::normals`] end.
const NOISE_DEVIATIONS: f64 = 5.8;
/// The lowest mean power of any fading law: that of the paper's mix, p² + (1 − p)², at p = ½. The highest is 1.
const LEAST_MEAN_FADING: f64 = 0.5;

/// A box with sides along the axes, in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    /// The least x, y and z.
    pub low: Point3<f64>,
    /// The greatest x, y and z.
    pub high: Point3<f64>,
}

impl Extent {
    /// The area from the ground up to a height.
    fn over_area(scenario: &Scenario, height_m: f64) -> Self {
        Self { low: Point3::origin(), high: Point3::new(scenario.area.width_m, scenario.area.depth_m, height_m) }
    }

    fn including(self, point: Point3<f64>) -> Self {
        Self { low: self.low.inf(&point), high: self.high.sup(&point) }
    }

    fn including_flights<'a>(self, scenario: &Scenario, traces: impl IntoIterator<Item = &'a Trace>) -> Self {
        let episode_s = scenario.episode.slots as f64 * scenario.episode.slot_s;
        traces.into_iter().fold(self, |extent, trace| {
            let (low, high) = trace.track.bounds(0.0, episode_s);
            extent.including(low).including(high)
        })
    }

    fn with_margin(self) -> Self {
        Self { low: self.low - Vector3::repeat(MARGIN_M), high: self.high + Vector3::repeat(MARGIN_M) }
    }

    /// The greatest distance between a point in this box and a point in another.
    fn farthest_m(self, other: Self) -> f64 {
        (self.high - other.low).sup(&(other.high - self.low)).norm()
    }
}

/// Limits that hold in every slot of every episode, under the built-in mobility and channel models.
///
/// Distances, powers in watts and the sensed power are never below 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Bounds {
    /// Holds every transmitter and receiver.
    pub pairs: Extent,
    /// Holds every jammer.
    pub jammers: Extent,
    /// Holds each incumbent, which may be outside the area.
    pub incumbents: Vec<Extent>,
    /// Holds each listener, which may be outside the area.
    pub listeners: Vec<Extent>,
    /// The highest transmit power of any pair.
    pub max_power_w: f64,
    /// The longest distance to a jammer that a pair can observe, noise included.
    pub max_jammer_distance_m: f64,
    /// The highest power that a pair can sense on a channel, noise included.
    pub max_sensed_power_db: f64,
    /// The lowest mean SNR of a pair's own link.
    pub min_own_snr_db: f64,
    /// The highest mean SNR of a pair's own link.
    pub max_own_snr_db: f64,
}

impl Bounds {
    /// The most of a slot that a jammer spends on one channel. It is a sum over hops, which rounding can lift past 1.
    pub const MAX_JAMMER_SHARE: f64 = 1.001;

    /// The limits of a scenario.
    pub fn of(scenario: &Scenario) -> Self {
        let flights = scenario.flights();
        let sensing = &scenario.sensing;
        let kinds: Vec<_> = scenario.kinds().into_iter().filter(|kind| kind.pairs > 0).collect();
        let top_m = kinds.iter().map(|kind| kind.height_m).fold(0.0, f64::max);
        let pairs = Extent::over_area(scenario, top_m).including_flights(scenario, &flights.pairs).with_margin();
        let jammers_top_m = scenario.jammers.occupied_groups().map(|(_, group)| group.height_m).reduce(f64::max);
        let jammers = Extent::over_area(scenario, jammers_top_m.unwrap_or(scenario.jammers.height_m))
            .including_flights(scenario, &flights.jammers)
            .with_margin();
        let around = |place: Point3<f64>| Extent::over_area(scenario, place.z).including(place).with_margin();
        let incumbents =
            Incumbents::transmitters(scenario).map(|incumbent| around(incumbent.position.cast())).collect();
        let listeners = (scenario.listeners.iter().zip(&flights.listeners))
            .map(|(keys, trace)| listener_extent(scenario, keys).including_flights(scenario, trace).with_margin())
            .collect();

        let path_loss = PathLoss::new(scenario.spectrum.carrier_hz, scenario.propagation.exponent);
        let noise_w = dbm_to_watts(scenario.spectrum.noise_dbm);
        let snr = |power_w: f64, range_m: f64| power_w * path_loss.gain(range_m) / noise_w;
        let decibels = |ratio: f64| 10.0 * ratio.log10();
        let max_power_w = kinds.iter().map(|kind| kind.power_w).fold(0.0, f64::max);
        let shadowing_db = scenario.propagation.shadowing_db.unwrap_or(0.0);
        let most_shadowing = db_to_ratio(f64::from(Shadowing::MAX_DEVIATIONS) * shadowing_db);
        // A wall can push a receiver right up to its transmitter, and any other transmitter can pass as near.
        let max_snr = snr(max_power_w, 0.0) * most_shadowing;
        let min_snr = kinds.iter().map(|kind| snr(kind.power_w, kind.link_m.1)).fold(f64::INFINITY, f64::min);
        let all_on_one_channel_db = decibels(1.0 + (scenario.swarm.pairs - 1) as f64 * max_snr);
        Self {
            pairs,
            jammers,
            incumbents,
            listeners,
            max_power_w,
            max_jammer_distance_m: pairs.farthest_m(jammers) + NOISE_DEVIATIONS * sensing.jammer_distance_noise_m,
            max_sensed_power_db: all_on_one_channel_db + NOISE_DEVIATIONS * sensing.sensed_power_noise_db + MARGIN_DB,
            min_own_snr_db: decibels(min_snr * LEAST_MEAN_FADING / most_shadowing) - MARGIN_DB,
            max_own_snr_db: decibels(max_snr) + MARGIN_DB,
        }
    }
}

/// The area, which a line never leaves, with the listener's place and any circle about it.
fn listener_extent(scenario: &Scenario, keys: &ListenerSettings) -> Extent {
    let centre = scenario.area.centre();
    let place = Point3::new(keys.x_m.unwrap_or(centre.x), keys.y_m.unwrap_or(centre.y), keys.height_m);
    let radius_m = if keys.path == PathKind::Circle { keys.circle_radius_m } else { 0.0 };
    let reach_m = Vector3::new(radius_m, radius_m, 0.0);
    Extent::over_area(scenario, keys.height_m).including(place - reach_m).including(place + reach_m)
}
