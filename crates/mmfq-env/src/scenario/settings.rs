//! Every key of a scenario, unchecked.

use mmfq_channel::Interference;
use mmfq_mobility::Area;
use serde::{Deserialize, Serialize};

use super::trace_settings::TraceSettings;
use crate::{Preset, Template};

/// A scenario's keys, section by section. Start from a [`Preset`], and check it with [`crate::Scenario::new`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScenarioSettings {
    /// Where the drones fly.
    pub area: Area,
    /// The length of an episode.
    pub episode: EpisodeSettings,
    /// The band and the receivers.
    pub spectrum: SpectrumSettings,
    /// The pairs.
    pub swarm: SwarmSettings,
    /// How signals travel.
    pub propagation: PropagationSettings,
    /// Who disturbs whom.
    pub interference: InterferenceSettings,
    /// The jammers.
    pub jammers: JammerSettings,
    /// The listeners; may be empty.
    pub listeners: Vec<ListenerSettings>,
    /// The cost of being heard.
    pub risk: RiskSettings,
    /// Faults in what pairs observe.
    pub sensing: SensingSettings,
    /// How flight logs are read and placed.
    pub traces: TraceSettings,
}

/// `[episode]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EpisodeSettings {
    /// Scored slots in an episode.
    pub slots: usize,
    /// The length of a slot.
    pub slot_s: f64,
}

/// `[spectrum]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpectrumSettings {
    /// M, the number of channels.
    pub channels: usize,
    /// The carrier frequency.
    pub carrier_hz: f64,
    /// One channel's bandwidth.
    pub bandwidth_hz: f64,
    /// A receiver's noise on one channel.
    pub noise_dbm: f64,
    /// The least SINR that is decoded.
    pub decoding_threshold_db: f64,
    /// The highest spectral efficiency; infinite for no cap.
    pub rate_cap_bit_s_hz: f64,
}

/// `[swarm]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SwarmSettings {
    /// N, the number of pairs.
    pub pairs: usize,
    /// Full transmit power.
    pub power_w: f64,
    /// The powers to choose from, relative to full power and falling from 0.
    pub power_levels_db: Vec<f64>,
    /// The height of the flight.
    pub height_m: f64,
    /// The least distance from a transmitter to its receiver.
    pub link_min_m: f64,
    /// The greatest.
    pub link_max_m: f64,
    /// The mean speed.
    pub speed_m_s: f64,
    /// The standard deviation of speed.
    pub speed_deviation_m_s: f64,
    /// The correlation of speed between slots.
    pub speed_memory: f64,
    /// The standard deviation of heading.
    pub heading_deviation_rad: f64,
    /// The correlation of heading between slots.
    pub heading_memory: f64,
    /// Flight logs for the transmitters, in place of Gauss-Markov flight.
    pub traces: Vec<String>,
    /// Pairs that differ from the rest. Groups take the first pairs, in order.
    pub groups: Vec<GroupSettings>,
}

/// One of `[[swarm.groups]]`. A key that is not set has the swarm's value.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GroupSettings {
    /// How many of the swarm's pairs belong to it.
    pub pairs: usize,
    /// Full transmit power.
    pub power_w: Option<f64>,
    /// The height of the flight.
    pub height_m: Option<f64>,
    /// The mean speed.
    pub speed_m_s: Option<f64>,
    /// The least distance from a transmitter to its receiver.
    pub link_min_m: Option<f64>,
    /// The greatest.
    pub link_max_m: Option<f64>,
    /// λ, in place of `risk.covertness_weight`.
    pub covertness_weight: Option<f64>,
}

/// `[propagation]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PropagationSettings {
    /// η, the path-loss exponent.
    pub exponent: f64,
    /// Picks the line-of-sight constants.
    pub environment: Environment,
    /// Replaces the environment's a.
    pub los_a: Option<f64>,
    /// Replaces the environment's b.
    pub los_b: Option<f64>,
    /// The fading law.
    pub fading: FadingKind,
    /// For Rician fading, one K factor for every link.
    pub rician_k_db: Option<f64>,
    /// The model of links to listeners.
    pub ground: GroundModel,
}

/// The built-up areas of Al-Hourani's line-of-sight model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Environment {
    /// a = 4.88, b = 0.43.
    Suburban,
    /// a = 9.61, b = 0.16.
    Urban,
    /// a = 12.08, b = 0.11.
    DenseUrban,
    /// a = 27.23, b = 0.08.
    HighRise,
}

/// Laws of fading.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FadingKind {
    /// The paper's mix of a direct and a scattered ray, whose mean power is below 1.
    Mix,
    /// Rician with a mean power of 1.
    Rician,
    /// No fading.
    None,
}

/// Models of the links to listeners.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GroundModel {
    /// The same law as between drones.
    PowerLaw,
    /// 3GPP TR 36.777, rural macro.
    RmaAv,
    /// 3GPP TR 36.777, urban macro.
    UmaAv,
    /// 3GPP TR 36.777, urban micro.
    UmiAv,
}

/// `[interference]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InterferenceSettings {
    /// Which co-channel pairs a receiver suffers from.
    pub from: Interference,
    /// Transmitters this near a receiver are its neighbours.
    pub neighbour_radius_m: f64,
    /// Sets the radius to where a transmitter's mean power has fallen to this.
    pub neighbour_threshold_dbm: Option<f64>,
}

/// `[jammers]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JammerSettings {
    /// L, the number of jammers.
    pub count: usize,
    /// The power on each channel covered.
    pub power_w: f64,
    /// The height of the flight.
    pub height_m: f64,
    /// The speed.
    pub speed_m_s: f64,
    /// The shape of the flight.
    pub path: PathKind,
    /// The radius of a circle about the centre of the area.
    pub circle_radius_m: f64,
    /// Flight logs, in place of `path`.
    pub traces: Vec<String>,
    /// How they choose channels.
    pub kind: JammerKind,
    /// How many channels each covers at once.
    pub width_channels: usize,
    /// The time between hops.
    pub dwell_slots: f64,
    /// The step of a hop. If not set: the width, or 0 for a comb.
    pub stride_channels: Option<i64>,
    /// A Markov jammer's chance to stay at a hop.
    pub stay_probability: f64,
    /// If it moves, its chance to move up.
    pub up_probability: f64,
    /// The age of what a reactive jammer heard.
    pub delay_slots: usize,
}

/// Shapes of a jammer's or listener's movement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PathKind {
    /// Straight, reflecting at the walls.
    Line,
    /// A circle.
    Circle,
    /// No movement.
    Fixed,
}

/// Ways for a jammer to choose channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum JammerKind {
    /// Adjacent channels that move by the stride.
    Sweep,
    /// Adjacent channels that never move.
    Constant,
    /// Channels spread evenly over the band.
    Comb,
    /// Adjacent channels, drawn afresh at each hop.
    Random,
    /// Adjacent channels on a random walk.
    Markov,
    /// The channels on which it heard the most power.
    Reactive,
}

/// One of `[[listeners]]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ListenerSettings {
    /// Its place, a line's start or a circle's middle; the area's centre if not set.
    pub x_m: Option<f64>,
    /// Likewise.
    pub y_m: Option<f64>,
    /// Its height.
    pub height_m: f64,
    /// Its noise on one channel; `spectrum.noise_dbm` if not set.
    pub noise_dbm: Option<f64>,
    /// The shape of its movement.
    pub path: PathKind,
    /// Its speed, if it moves.
    pub speed_m_s: f64,
    /// The radius, if it circles.
    pub circle_radius_m: f64,
    /// A flight log, in place of `path`.
    pub trace: Option<String>,
}

impl Default for ListenerSettings {
    fn default() -> Self {
        Self {
            x_m: None,
            y_m: None,
            height_m: 0.0,
            noise_dbm: None,
            path: PathKind::Fixed,
            speed_m_s: 10.0,
            circle_radius_m: 100.0,
            trace: None,
        }
    }
}

/// `[risk]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RiskSettings {
    /// λ: reward is throughput − λ × risk.
    pub covertness_weight: f64,
    /// How the listener's SINR becomes risk.
    pub model: RiskModel,
    /// Where the sigmoid is one half.
    pub midpoint_db: f64,
    /// The sigmoid's steepness.
    pub slope_per_db: f64,
    /// The complex samples that the energy detector takes.
    pub detector_samples: u32,
}

/// Measures of risk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RiskModel {
    /// The paper's sigmoid of the SINR in dB.
    Sigmoid,
    /// One minus an energy detector's least error.
    EnergyDetector,
}

/// `[sensing]`. The default is faultless.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SensingSettings {
    /// A pair's chance to take a jammed channel for a clear one.
    pub miss_probability: f64,
    /// Its chance to take a clear channel for a jammed one.
    pub false_alarm_probability: f64,
    /// Pairs see a risk of 0.
    pub risk_hidden: bool,
    /// Extra age of the risk.
    pub risk_delay_slots: usize,
    /// The standard deviation of normal noise on the risk.
    pub risk_noise: f64,
    /// Pairs see distances of 0.
    pub jammer_distance_hidden: bool,
    /// Extra age of the distances.
    pub jammer_distance_delay_slots: usize,
    /// The standard deviation of normal noise on the distances.
    pub jammer_distance_noise_m: f64,
    /// Pairs see no neighbours.
    pub mean_action_hidden: bool,
    /// Extra age of the neighbour counts.
    pub mean_action_delay_slots: usize,
    /// The standard deviation of normal noise on each count, which is then rounded.
    pub mean_action_noise_pairs: f64,
    /// The standard deviation of normal noise on the power sensed on each channel.
    pub sensed_power_noise_db: f64,
}

impl Template for ScenarioSettings {
    fn template() -> Self {
        let (mut all, some) = (Preset::OpenAir.settings(), Some(0.0));
        all.swarm.groups.push(GroupSettings {
            pairs: 0,
            power_w: some,
            height_m: some,
            speed_m_s: some,
            link_min_m: some,
            link_max_m: some,
            covertness_weight: some,
        });
        (all.propagation.los_a, all.propagation.los_b, all.propagation.rician_k_db) = (some, some, some);
        all.interference.neighbour_threshold_dbm = some;
        all.jammers.stride_channels = Some(0);
        all.listeners = vec![ListenerSettings {
            x_m: some,
            y_m: some,
            noise_dbm: some,
            trace: Some(String::new()),
            ..ListenerSettings::default()
        }];
        (all.swarm.traces, all.jammers.traces) = (vec![String::new()], vec![String::new()]);
        all.traces = TraceSettings::template();
        all
    }
}
