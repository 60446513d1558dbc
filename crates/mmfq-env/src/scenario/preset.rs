//! The three built-in scenarios.

use mmfq_channel::Interference;
use mmfq_keys::{Layers, SettingsError, fold_name, invalid};

use super::settings::ScenarioSettings;

/// A built-in scenario.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preset {
    /// The paper's setting: steep path loss, and interference from neighbours only.
    Paper,
    /// Near free-space loss, every interferer counted, and rates capped at 256-QAM.
    OpenAir,
    /// Open air under jammers that cover ten channels each.
    Contested,
}

impl Preset {
    /// The names that users type.
    pub const NAMES: [&str; 3] = ["paper", "open-air", "contested"];

    /// The preset with a name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        let at = Self::NAMES.iter().position(|known| *known == fold_name(name))?;
        Some([Self::Paper, Self::OpenAir, Self::Contested][at])
    }

    /// The name that users type.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// The preset that the key `base` names, or else `open-air`.
    ///
    /// # Errors
    ///
    /// If `base` names no preset, or is not in a file.
    pub fn base_of(given: &Layers) -> Result<Self, SettingsError> {
        let Some(base) = given.get("base") else { return Ok(Self::OpenAir) };
        let problem = match base.as_str().and_then(Self::named) {
            _ if given.is_changed("base") => {
                "belongs at the top of a file; here, name the preset itself as the scenario".to_owned()
            }
            Some(preset) => return Ok(preset),
            None => format!("is {base}; choose from {}", Self::NAMES.join(", ")),
        };
        Err(given.blame(invalid("base", problem)))
    }

    /// Its settings.
    pub fn settings(self) -> ScenarioSettings {
        let mut all = ScenarioSettings::default();
        match self {
            Self::OpenAir => {}
            Self::Paper => {
                all.propagation.exponent = 3.6;
                all.interference.from = Interference::Neighbours;
                all.spectrum.rate_cap_bit_s_hz = f64::INFINITY;
            }
            Self::Contested => all.jammers.width_channels = 10,
        }
        all
    }
}
