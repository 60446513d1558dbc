//! The keys of the jammers, with their defaults and their ranges.

use mmfq_mobility::Area;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

pub(super) const MAX_LENGTH_M: f64 = Area::MAX_SIDE_M;
pub(super) const MAX_DELAY_SLOTS: usize = 1000;
pub(super) const MAX_JAMMERS: usize = 256;

/// `[jammers]`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct JammerSettings {
    /// L, the number of jammers.
    #[default(2)]
    #[schemars(range(min = 0, max = MAX_JAMMERS))]
    pub count: usize,
    /// The power on each channel covered.
    #[default(1.0)]
    #[schemars(range(min = 1e-9, max = 1e6))]
    pub power_w: f64,
    /// The height of the flight.
    #[default(80.0)]
    #[schemars(range(min = 0.0, max = MAX_LENGTH_M))]
    pub height_m: f64,
    /// The speed.
    #[default(10.0)]
    #[schemars(range(min = 0.0, max = 1000.0))]
    pub speed_m_s: f64,
    /// The shape of the flight.
    #[default(PathKind::Line)]
    pub path: PathKind,
    /// The radius of a circle about the centre of the area.
    #[default(100.0)]
    #[schemars(range(min = 0.1, max = MAX_LENGTH_M))]
    pub circle_radius_m: f64,
    /// Flight logs, in place of `path`.
    pub traces: Vec<String>,
    /// How they choose channels.
    #[default(JammerKind::Sweep)]
    pub kind: JammerKind,
    /// How many channels each covers at once.
    #[default(1)]
    #[schemars(range(min = 1, max = 1_000_000))]
    pub width_channels: usize,
    /// The time between hops.
    #[default(1.93)]
    #[schemars(range(min = 0.001, max = 1e9))]
    pub dwell_slots: f64,
    /// The step of a hop. If not set: the width, or 0 for a comb.
    #[schemars(range(min = -1_000_000, max = 1_000_000))]
    pub stride_channels: Option<i64>,
    /// A Markov jammer's chance to stay at a hop.
    #[default(0.2)]
    #[schemars(range(min = 0.0, max = 1.0))]
    pub stay_probability: f64,
    /// If it moves, its chance to move up.
    #[default(0.75)]
    #[schemars(range(min = 0.0, max = 1.0))]
    pub up_probability: f64,
    /// The age of what a reactive jammer heard.
    #[default(1)]
    #[schemars(range(min = 1, max = MAX_DELAY_SLOTS))]
    pub delay_slots: usize,
    /// Whether each hop waits for the next slot boundary.
    #[serde(default)]
    pub synchronous: bool,
    /// A pattern jammer's cycle: the lowest channel of each hop, from 0. If empty, each episode draws one.
    #[serde(default)]
    pub pattern_channels: Vec<usize>,
    /// Jammers that differ from the rest. Groups take the first jammers, in order.
    #[serde(default)]
    pub groups: Vec<JammerGroupSettings>,
}

/// One of `[[jammers.groups]]`. A key that is not set has the value in `[jammers]`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JammerGroupSettings {
    /// How many of the jammers belong to it.
    #[schemars(range(min = 0, max = MAX_JAMMERS))]
    pub count: usize,
    /// The power on each channel covered.
    #[schemars(range(min = 1e-9, max = 1e6))]
    pub power_w: Option<f64>,
    /// The height of the flight.
    #[schemars(range(min = 0.0, max = MAX_LENGTH_M))]
    pub height_m: Option<f64>,
    /// The speed.
    #[schemars(range(min = 0.0, max = 1000.0))]
    pub speed_m_s: Option<f64>,
    /// The shape of the flight.
    pub path: Option<PathKind>,
    /// The radius of a circle about the centre of the area.
    #[schemars(range(min = 0.1, max = MAX_LENGTH_M))]
    pub circle_radius_m: Option<f64>,
    /// How they choose channels.
    pub kind: Option<JammerKind>,
    /// How many channels each covers at once.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub width_channels: Option<usize>,
    /// The time between hops.
    #[schemars(range(min = 0.001, max = 1e9))]
    pub dwell_slots: Option<f64>,
    /// The step of a hop.
    #[schemars(range(min = -1_000_000, max = 1_000_000))]
    pub stride_channels: Option<i64>,
    /// A Markov jammer's chance to stay at a hop.
    #[schemars(range(min = 0.0, max = 1.0))]
    pub stay_probability: Option<f64>,
    /// If it moves, its chance to move up.
    #[schemars(range(min = 0.0, max = 1.0))]
    pub up_probability: Option<f64>,
    /// The age of what a reactive jammer heard.
    #[schemars(range(min = 1, max = MAX_DELAY_SLOTS))]
    pub delay_slots: Option<usize>,
    /// Whether each hop waits for the next slot boundary.
    pub synchronous: Option<bool>,
    /// A pattern jammer's cycle: the lowest channel of each hop, from 0. If empty, each episode draws one.
    pub pattern_channels: Option<Vec<usize>>,
}

/// Shapes of a jammer's or listener's movement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum PathKind {
    /// Straight, reflecting at the walls.
    Line,
    /// A circle.
    Circle,
    /// No movement.
    Fixed,
}

// What each kind does is in `jammer_kinds.rs`.
/// Ways for a jammer to choose channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
    /// Adjacent channels that follow a cycle, given or drawn for the episode.
    Pattern,
}
