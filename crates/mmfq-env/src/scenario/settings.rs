//! Every key of a scenario, with its default and its range. The defaults are those of `open-air`.

use mmfq_channel::Interference;
use mmfq_mobility::Area;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::incumbent_settings::IncumbentSettings;
use super::jammer_settings::{JammerSettings, MAX_DELAY_SLOTS, MAX_LENGTH_M, PathKind};
use super::trace_settings::TraceSettings;
use super::traffic_settings::TrafficSettings;

/// The most pairs in a swarm.
pub const MAX_PAIRS: usize = 1_000_000;
/// The most channels in a band.
pub const MAX_CHANNELS: usize = 16_384;

/// Why a key about listeners has no effect.
pub(crate) const NOBODY_LISTENS: &str = "nobody listens; add an entry to `listeners`";
/// Why a key about jammers has no effect.
pub(crate) const NO_JAMMERS: &str = "there are no jammers; raise `jammers.count`";

/// A scenario's keys, section by section. Start from a [`crate::Preset`], and check it with [`crate::Scenario::new`].
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct ScenarioSettings {
    /// Where the drones fly.
    #[default(Area { width_m: 500.0, depth_m: 250.0 })]
    pub area: Area,
    /// The length of an episode.
    pub episode: EpisodeSettings,
    /// The band and the receivers.
    pub spectrum: SpectrumSettings,
    /// The pairs.
    pub swarm: SwarmSettings,
    /// What the pairs have to send.
    #[serde(default)]
    pub traffic: TrafficSettings,
    /// How signals travel.
    pub propagation: PropagationSettings,
    /// Who disturbs whom.
    pub interference: InterferenceSettings,
    /// The jammers.
    pub jammers: JammerSettings,
    /// The licensed transmitters; may be empty.
    #[serde(default)]
    pub incumbents: Vec<IncumbentSettings>,
    /// The listeners; may be empty.
    #[default(vec![ListenerSettings::default()])]
    pub listeners: Vec<ListenerSettings>,
    /// The cost of being heard.
    pub risk: RiskSettings,
    /// What else a pair pays for.
    pub reward: RewardSettings,
    /// Faults in what pairs observe.
    pub sensing: SensingSettings,
    /// How flight logs are read and placed.
    pub traces: TraceSettings,
}

/// `[episode]`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct EpisodeSettings {
    /// Scored slots in an episode.
    #[default(2000)]
    #[schemars(range(min = 1, max = 10_000_000))]
    pub slots: usize,
    /// The length of a slot.
    #[default(0.1)]
    #[schemars(range(min = 1e-6, max = 3600.0))]
    pub slot_s: f64,
}

/// `[spectrum]`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct SpectrumSettings {
    /// M, the number of channels.
    #[default(80)]
    #[schemars(range(min = 1, max = MAX_CHANNELS))]
    pub channels: usize,
    /// The carrier frequency.
    #[default(2e9)]
    #[schemars(range(min = 3e7, max = 1e12))]
    pub carrier_hz: f64,
    /// One channel's bandwidth.
    #[default(1e6)]
    #[schemars(range(min = 1.0, max = 1e11))]
    pub bandwidth_hz: f64,
    /// A receiver's noise on one channel.
    #[default(-115.0)]
    #[schemars(range(min = -200.0, max = 30.0))]
    pub noise_dbm: f64,
    /// The least SINR that is decoded.
    #[default(5.0)]
    #[schemars(range(min = -30.0, max = 100.0))]
    pub decoding_threshold_db: f64,
    /// The highest spectral efficiency; infinite for no cap.
    #[default(8.0)]
    #[schemars(range(min = 0.01))]
    pub rate_cap_bit_s_hz: f64,
    /// The share of a sender's power that is heard one, two, … channels away.
    #[serde(default)]
    pub leakage_db: Vec<f64>,
}

/// `[swarm]`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct SwarmSettings {
    /// N, the number of pairs.
    #[default(100)]
    #[schemars(range(min = 1, max = MAX_PAIRS))]
    pub pairs: usize,
    /// Full transmit power.
    #[default(1.0)]
    #[schemars(range(min = 1e-9, max = 1e6))]
    pub power_w: f64,
    /// The powers to choose from, relative to full power and falling from 0.
    #[default(vec![0.0])]
    pub power_levels_db: Vec<f64>,
    /// Whether a pair may keep silent, which is one more power level after the last.
    #[serde(default)]
    pub may_idle: bool,
    /// The share of a slot's throughput that a pair loses when it changes channel. If set, `switches` is measured.
    #[schemars(range(min = 0.0, max = 1.0))]
    pub retune_share: Option<f64>,
    /// The height of the flight.
    #[default(80.0)]
    #[schemars(range(min = 0.0, max = MAX_LENGTH_M))]
    pub height_m: f64,
    /// The least distance from a transmitter to its receiver.
    #[default(20.0)]
    #[schemars(range(min = 0.0, max = MAX_LENGTH_M))]
    pub link_min_m: f64,
    /// The greatest distance from a transmitter to its receiver.
    #[default(50.0)]
    #[schemars(range(min = 0.0, max = MAX_LENGTH_M))]
    pub link_max_m: f64,
    /// The mean speed.
    #[default(10.0)]
    #[schemars(range(min = 0.0, max = 1000.0))]
    pub speed_m_s: f64,
    /// The standard deviation of speed.
    #[default(2.0)]
    #[schemars(range(min = 0.0, max = 1000.0))]
    pub speed_deviation_m_s: f64,
    /// The correlation of speed between slots.
    #[default(0.8)]
    #[schemars(range(min = 0.0, max = 1.0))]
    pub speed_memory: f64,
    /// The standard deviation of heading.
    #[default(0.3)]
    #[schemars(range(min = 0.0, max = 10.0))]
    pub heading_deviation_rad: f64,
    /// The correlation of heading between slots.
    #[default(0.8)]
    #[schemars(range(min = 0.0, max = 1.0))]
    pub heading_memory: f64,
    /// Flight logs for the transmitters, in place of Gauss-Markov flight.
    pub traces: Vec<String>,
    /// Pairs that differ from the rest. Groups take the first pairs, in order.
    pub groups: Vec<GroupSettings>,
}

/// One of `[[swarm.groups]]`. A key that is not set has the swarm's value.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GroupSettings {
    /// How many of the swarm's pairs belong to it.
    #[schemars(range(min = 0, max = MAX_PAIRS))]
    pub pairs: usize,
    /// Full transmit power.
    #[schemars(range(min = 1e-9, max = 1e6))]
    pub power_w: Option<f64>,
    /// The height of the flight.
    #[schemars(range(min = 0.0, max = MAX_LENGTH_M))]
    pub height_m: Option<f64>,
    /// The mean speed.
    #[schemars(range(min = 0.0, max = 1000.0))]
    pub speed_m_s: Option<f64>,
    /// The least distance from a transmitter to its receiver.
    #[schemars(range(min = 0.0, max = MAX_LENGTH_M))]
    pub link_min_m: Option<f64>,
    /// The greatest distance from a transmitter to its receiver.
    #[schemars(range(min = 0.0, max = MAX_LENGTH_M))]
    pub link_max_m: Option<f64>,
    /// λ, in place of `risk.covertness_weight`.
    #[schemars(range(min = 0.0, max = 100.0))]
    pub covertness_weight: Option<f64>,
}

/// `[propagation]`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct PropagationSettings {
    /// η, the path-loss exponent.
    #[default(2.2)]
    #[schemars(range(min = 1.0, max = 6.0))]
    pub exponent: f64,
    /// Picks the line-of-sight constants.
    #[default(Environment::Urban)]
    pub environment: Environment,
    /// Replaces the environment's a.
    #[schemars(range(min = 0.01, max = 90.0))]
    pub los_a: Option<f64>,
    /// Replaces the environment's b.
    #[schemars(range(min = 0.0, max = 5.0))]
    pub los_b: Option<f64>,
    /// The fading law.
    #[default(FadingKind::Mix)]
    pub fading: FadingKind,
    /// For Rician fading, one K factor for every link.
    #[schemars(range(min = -100.0, max = 100.0))]
    pub rician_k_db: Option<f64>,
    /// The greatest Doppler shift, which correlates fading in time. If not set, fading is drawn afresh in each slot.
    #[schemars(range(min = 0.0, max = 1e6))]
    pub doppler_hz: Option<f64>,
    /// The standard deviation of log-normal shadowing. If set, a 3GPP link also keeps its state as it moves.
    #[schemars(range(min = 0.0, max = 20.0))]
    pub shadowing_db: Option<f64>,
    /// The move of one end after which the shadowing's correlation has fallen to 1/e.
    #[default(usual_shadowing_distance_m())]
    #[serde(default = "usual_shadowing_distance_m")]
    #[schemars(range(min = 1.0, max = MAX_LENGTH_M))]
    pub shadowing_distance_m: f64,
    /// The model of links to listeners.
    #[default(GroundModel::PowerLaw)]
    pub ground: GroundModel,
}

fn usual_shadowing_distance_m() -> f64 {
    50.0
}

/// The built-up areas of Al-Hourani's line-of-sight model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct InterferenceSettings {
    /// Which co-channel pairs a receiver suffers from.
    #[default(Interference::All)]
    pub from: Interference,
    /// Transmitters this near a receiver are its neighbours.
    #[default(150.0)]
    #[schemars(range(min = 0.0, max = 1e6))]
    pub neighbour_radius_m: f64,
    /// Sets the radius to where a transmitter's mean power has fallen to this.
    #[schemars(range(min = -200.0, max = 30.0))]
    pub neighbour_threshold_dbm: Option<f64>,
}

/// One of `[[listeners]]`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListenerSettings {
    /// The x of its place, of a line's start or of a circle's middle; the area's centre if not set.
    #[schemars(range(min = -MAX_LENGTH_M, max = MAX_LENGTH_M))]
    pub x_m: Option<f64>,
    /// The y of its place, of a line's start or of a circle's middle; the area's centre if not set.
    #[schemars(range(min = -MAX_LENGTH_M, max = MAX_LENGTH_M))]
    pub y_m: Option<f64>,
    /// Its height. Under a 3GPP model it is that of the model's mast.
    #[schemars(range(min = 0.0, max = MAX_LENGTH_M))]
    pub height_m: f64,
    /// Its noise on one channel; `spectrum.noise_dbm` if not set.
    #[schemars(range(min = -200.0, max = 30.0))]
    pub noise_dbm: Option<f64>,
    /// The shape of its movement.
    #[default(PathKind::Fixed)]
    pub path: PathKind,
    /// Its speed, if it moves.
    #[default(10.0)]
    #[schemars(range(min = 0.0, max = 1000.0))]
    pub speed_m_s: f64,
    /// The radius, if it circles.
    #[default(100.0)]
    #[schemars(range(min = 0.1, max = MAX_LENGTH_M))]
    pub circle_radius_m: f64,
    /// A flight log, in place of `path`.
    pub trace: Option<String>,
}

/// `[risk]`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct RiskSettings {
    /// λ, the weight of risk in the reward.
    #[default(0.5)]
    #[schemars(range(min = 0.0, max = 100.0))]
    pub covertness_weight: f64,
    /// How the listener's SINR becomes risk.
    #[default(RiskModel::Sigmoid)]
    pub model: RiskModel,
    /// Where the sigmoid is one half.
    #[default(5.0)]
    #[schemars(range(min = -100.0, max = 100.0))]
    pub midpoint_db: f64,
    /// The sigmoid's steepness.
    #[default(1.0)]
    #[schemars(range(min = 0.001, max = 100.0))]
    pub slope_per_db: f64,
    /// The complex samples that the energy detector takes.
    #[default(100)]
    #[schemars(range(min = 1, max = 1_000_000))]
    pub detector_samples: u32,
}

/// Measures of risk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RiskModel {
    /// The paper's sigmoid of the SINR in dB.
    Sigmoid,
    /// One minus an energy detector's least error.
    EnergyDetector,
}

/// `[reward]`: costs in units of throughput.
///
/// A cost is off by being absent, so that it is no part of the settings that name a sweep's stored cells.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RewardSettings {
    /// The cost of a change of channel. If set, `switches` is measured.
    #[schemars(range(min = 0.0, max = 100.0))]
    pub switch_cost: Option<f64>,
    /// The cost of a slot at full power; a lower power costs in proportion. If set, `power_w` is measured.
    #[schemars(range(min = 0.0, max = 100.0))]
    pub energy_cost: Option<f64>,
    /// The cost of each packet that is dropped.
    #[schemars(range(min = 0.0, max = 100.0))]
    pub drop_cost: Option<f64>,
    /// The cost of sending on a channel that an incumbent is using.
    #[schemars(range(min = 0.0, max = 100.0))]
    pub incumbent_cost: Option<f64>,
}

/// `[sensing]`. The default is faultless.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SensingSettings {
    /// The channels that a pair senses in a slot, its own included; all if not set.
    #[schemars(range(min = 1, max = MAX_CHANNELS))]
    pub channels_per_slot: Option<usize>,
    /// A pair's chance to take a jammed channel for a clear one.
    #[schemars(range(min = 0.0, max = 1.0))]
    pub miss_probability: f64,
    /// Its chance to take a clear channel for a jammed one.
    #[schemars(range(min = 0.0, max = 1.0))]
    pub false_alarm_probability: f64,
    /// Pairs see a risk of 0.
    pub risk_hidden: bool,
    /// Extra age of the risk.
    #[schemars(range(min = 0, max = MAX_DELAY_SLOTS))]
    pub risk_delay_slots: usize,
    /// The standard deviation of normal noise on the risk.
    #[schemars(range(min = 0.0, max = 10.0))]
    pub risk_noise: f64,
    /// Pairs see distances of 0.
    pub jammer_distance_hidden: bool,
    /// Extra age of the distances.
    #[schemars(range(min = 0, max = MAX_DELAY_SLOTS))]
    pub jammer_distance_delay_slots: usize,
    /// The standard deviation of normal noise on the distances.
    #[schemars(range(min = 0.0, max = MAX_LENGTH_M))]
    pub jammer_distance_noise_m: f64,
    /// Pairs see no neighbours.
    pub mean_action_hidden: bool,
    /// Extra age of the neighbour counts.
    #[schemars(range(min = 0, max = MAX_DELAY_SLOTS))]
    pub mean_action_delay_slots: usize,
    /// The standard deviation of normal noise on each count, which is then rounded.
    #[schemars(range(min = 0.0, max = 1000.0))]
    pub mean_action_noise_pairs: f64,
    /// The standard deviation of normal noise on the power sensed on each channel.
    #[schemars(range(min = 0.0, max = 100.0))]
    pub sensed_power_noise_db: f64,
}

impl SensingSettings {
    /// Whether pairs can take jamming for a clear channel, or the reverse.
    pub fn can_err(&self) -> bool {
        self.miss_probability > 0.0 || self.false_alarm_probability > 0.0
    }

    /// Whether each pair has a view of the jamming of its own. Otherwise all share one.
    pub fn has_own_views(&self) -> bool {
        self.can_err() || self.channels_per_slot.is_some()
    }
}
