//! The keys of the licensed transmitters, with their defaults and their ranges.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::jammer_settings::MAX_LENGTH_M;
use super::traffic_settings::MAX_SPELL_SLOTS;

/// One of `[[incumbents]]`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct IncumbentSettings {
    /// The x of its place; the area's centre if not set.
    #[schemars(range(min = -MAX_LENGTH_M, max = MAX_LENGTH_M))]
    pub x_m: Option<f64>,
    /// The y of its place; the area's centre if not set.
    #[schemars(range(min = -MAX_LENGTH_M, max = MAX_LENGTH_M))]
    pub y_m: Option<f64>,
    /// The height of its antenna.
    #[default(30.0)]
    #[schemars(range(min = 0.0, max = MAX_LENGTH_M))]
    pub height_m: f64,
    /// Its power on each channel that it uses.
    #[default(1.0)]
    #[schemars(range(min = 1e-9, max = 1e6))]
    pub power_w: f64,
    /// Its channels, rising from 0. A table with a column for every channel of the band needs none.
    pub channels: Vec<usize>,
    /// The mean length of a spell in which it uses all its channels.
    #[default(50.0)]
    #[schemars(range(min = 1.0, max = MAX_SPELL_SLOTS))]
    pub on_slots: f64,
    /// The mean length of a spell in which it is silent; 0 if it never is.
    #[default(50.0)]
    #[schemars(range(min = 0.0, max = MAX_SPELL_SLOTS))]
    pub off_slots: f64,
    /// A measured table of slots × channels, in place of the spells.
    pub occupancy: Option<String>,
    /// The table's row for each episode's opening slot, from 0. If not set, each episode draws one.
    #[schemars(range(min = 0, max = 1_000_000_000))]
    pub first_row: Option<usize>,
    /// Tells the table from others. A run records it, so that it is not repeated on another table.
    pub checksum: Option<String>,
    /// Pairs do not sense it.
    pub hidden: bool,
}
