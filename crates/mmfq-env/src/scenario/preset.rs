//! The built-in scenarios.

use mmfq_channel::Interference;
use mmfq_keys::{Layers, SettingsError, fold_name, invalid};

use super::incumbent_settings::IncumbentSettings;
use super::jammer_settings::JammerKind;
use super::settings::{GroundModel, ListenerSettings, RiskModel, ScenarioSettings};
use super::traffic_settings::{TrafficKind, TrafficSettings};

/// A built-in scenario.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preset {
    /// The paper's setting: steep path loss, and interference from neighbours only.
    Paper,
    /// Near free-space loss, every interferer counted, and rates capped at 256-QAM.
    OpenAir,
    /// Open air under jammers that cover ten channels each.
    Contested,
    /// Bursts of video with deadlines, and a cost to switch.
    Bursty,
    /// Partial and faulty sensing, hidden risk, incumbents and pattern jammers.
    HalfBlind,
    /// Power levels and silence, a cost of energy, and two listeners with energy detectors.
    Quiet,
    /// Short slots, fading in time, shadowing, leakage and 3GPP links.
    Urban,
}

impl Preset {
    /// Every preset.
    pub const ALL: [Self; 7] =
        [Self::Paper, Self::OpenAir, Self::Contested, Self::Bursty, Self::HalfBlind, Self::Quiet, Self::Urban];
    /// The names that users type, in the same order.
    pub const NAMES: [&str; 7] = ["paper", "open-air", "contested", "bursty", "half-blind", "quiet", "urban"];

    /// The preset with a name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        let at = Self::NAMES.iter().position(|known| *known == fold_name(name))?;
        Some(Self::ALL[at])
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
            Self::Bursty => bursty(&mut all),
            Self::HalfBlind => half_blind(&mut all),
            Self::Quiet => quiet(&mut all),
            Self::Urban => urban(&mut all),
        }
        all
    }
}

/// Inspection drones send clips of video, which are useless once late.
fn bursty(all: &mut ScenarioSettings) {
    // Together they offer a quarter more than the band could carry if no two shared a channel.
    all.swarm.pairs = 40;
    all.spectrum.channels = 8;
    // The frame of LTE.
    shorten_slots(all, 0.01);
    // Clips of 1 s at 4 Mbit/s come 1 s apart, in packets of 1,250 bytes that may wait 100 ms.
    all.traffic = TrafficSettings {
        kind: TrafficKind::OnOff,
        rate_packets_s: 400.0,
        packet_bits: 10_000,
        queue_packets: 64,
        deadline_slots: Some(10),
        on_slots: 100.0,
        off_slots: 100.0,
    };
    // A slot carries 8 packets at best, and a lost one costs what a delivered one earns.
    all.reward.drop_cost = Some(0.125);
    // A hop takes 2 ms to regain timing, and a handshake the size of one packet.
    all.swarm.retune_share = Some(0.2);
    all.reward.switch_cost = Some(0.125);
    // An inspection would rather go unnoticed, but the footage comes first.
    all.risk.covertness_weight = 0.1;
}

/// Cheap radios borrow a licensed band, with no intelligence on who jams or listens.
fn half_blind(all: &mut ScenarioSettings) {
    all.swarm.pairs = 30;
    all.spectrum.channels = 24;
    // One receiver has time for three other channels a slot, at the error rates that IEEE 802.22 allows.
    all.sensing.channels_per_slot = Some(4);
    all.sensing.miss_probability = 0.1;
    all.sensing.false_alarm_probability = 0.1;
    all.sensing.risk_hidden = true;
    all.sensing.jammer_distance_hidden = true;
    // Two masts hold four channels each, half of the time, in spells of 10 s. One is shielded from the sensors.
    let mast = |x_m: f64, first_channel: usize, hidden: bool| IncumbentSettings {
        x_m: Some(x_m),
        channels: (first_channel..first_channel + 4).collect(),
        on_slots: 100.0,
        off_slots: 100.0,
        hidden,
        ..IncumbentSettings::default()
    };
    all.incumbents = vec![mast(125.0, 2, false), mast(375.0, 14, true)];
    // A collision with a licence holder forfeits a whole slot's throughput.
    all.reward.incumbent_cost = Some(1.0);
    // Each jammer runs through its own cycle of eight blocks, for half a second each.
    all.jammers.kind = JammerKind::Pattern;
    all.jammers.width_channels = 3;
    all.jammers.dwell_slots = 5.0;
    all.jammers.synchronous = true;
}

/// Small drones on batteries scout between two listening posts.
fn quiet(all: &mut ScenarioSettings) {
    all.swarm.pairs = 24;
    all.spectrum.channels = 16;
    // The radio of a sensor: 0 dBm in steps of 5 dB, with a noise figure of 14 dB.
    all.swarm.power_w = 0.001;
    all.swarm.power_levels_db = vec![0.0, -5.0, -10.0];
    all.spectrum.noise_dbm = -100.0;
    all.swarm.may_idle = true;
    // The charge for a slot at full power is worth a fifth of the data that it could carry.
    all.reward.energy_cost = Some(0.2);
    // The posts stand 100 m off either end of the area, with receivers of the same class.
    let post = |x_m: f64| ListenerSettings { x_m: Some(x_m), ..ListenerSettings::default() };
    all.listeners = vec![post(-100.0), post(600.0)];
    all.risk.model = RiskModel::EnergyDetector;
}

/// Drones with LTE radios fly over a city, and a base station listens.
fn urban(all: &mut ScenarioSettings) {
    all.swarm.pairs = 30;
    all.spectrum.channels = 24;
    all.swarm.height_m = 40.0;
    all.jammers.height_m = 40.0;
    // The subframe of LTE.
    shorten_slots(all, 0.001);
    // That of 10 m/s at 2 GHz.
    all.propagation.doppler_hz = Some(67.0);
    // The usual values for an urban macrocell.
    all.propagation.shadowing_db = Some(6.0);
    all.propagation.shadowing_distance_m = 50.0;
    // What LTE's mask lets a handset leak.
    all.spectrum.leakage_db = vec![-30.0, -43.0];
    all.propagation.ground = GroundModel::UmaAv;
    all.listeners[0].height_m = 25.0;
}

/// Shortens the slots, and keeps what is counted in slots the same in seconds: the flights' memory and the jammers' pace.
fn shorten_slots(all: &mut ScenarioSettings, slot_s: f64) {
    let share = slot_s / all.episode.slot_s;
    // Rounded, so that the values print well and are the same on every system.
    let rounded = |value: f64| (value * 1e4).round() / 1e4;
    all.episode.slot_s = slot_s;
    all.swarm.speed_memory = rounded(all.swarm.speed_memory.powf(share));
    all.swarm.heading_memory = rounded(all.swarm.heading_memory.powf(share));
    all.jammers.dwell_slots = rounded(all.jammers.dwell_slots / share);
}
