//! The three built-in scenarios.

use mmfq_channel::Interference;
use mmfq_mobility::Area;

use super::settings::*;
use super::trace_settings::TraceSettings;

pub(super) const NEIGHBOUR_RADIUS_M: f64 = 150.0;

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
        let at = Self::NAMES.iter().position(|known| known.eq_ignore_ascii_case(&name.replace('_', "-")))?;
        Some([Self::Paper, Self::OpenAir, Self::Contested][at])
    }

    /// Its settings.
    pub fn settings(self) -> ScenarioSettings {
        let is_paper = self == Self::Paper;
        ScenarioSettings {
            area: Area { width_m: 500.0, depth_m: 250.0 },
            episode: EpisodeSettings { slots: 2000, slot_s: 0.1 },
            spectrum: SpectrumSettings {
                channels: 80,
                carrier_hz: 2e9,
                bandwidth_hz: 1e6,
                noise_dbm: -115.0,
                decoding_threshold_db: 5.0,
                rate_cap_bit_s_hz: if is_paper { f64::INFINITY } else { 8.0 },
            },
            swarm: SwarmSettings {
                pairs: 100,
                power_w: 1.0,
                power_levels_db: vec![0.0],
                height_m: 80.0,
                link_min_m: 20.0,
                link_max_m: 50.0,
                speed_m_s: 10.0,
                speed_deviation_m_s: 2.0,
                speed_memory: 0.8,
                heading_deviation_rad: 0.3,
                heading_memory: 0.8,
                traces: Vec::new(),
                groups: Vec::new(),
            },
            propagation: PropagationSettings {
                exponent: if is_paper { 3.6 } else { 2.2 },
                environment: Environment::Urban,
                los_a: None,
                los_b: None,
                fading: FadingKind::Mix,
                rician_k_db: None,
                ground: GroundModel::PowerLaw,
            },
            interference: InterferenceSettings {
                from: if is_paper { Interference::Neighbours } else { Interference::All },
                neighbour_radius_m: NEIGHBOUR_RADIUS_M,
                neighbour_threshold_dbm: None,
            },
            jammers: JammerSettings {
                count: 2,
                power_w: 1.0,
                height_m: 80.0,
                speed_m_s: 10.0,
                path: PathKind::Line,
                circle_radius_m: 100.0,
                traces: Vec::new(),
                kind: JammerKind::Sweep,
                width_channels: if self == Self::Contested { 10 } else { 1 },
                dwell_slots: 1.93,
                stride_channels: None,
                stay_probability: 0.2,
                up_probability: 0.75,
                delay_slots: 1,
            },
            listeners: vec![ListenerSettings::default()],
            risk: RiskSettings {
                covertness_weight: 0.5,
                model: RiskModel::Sigmoid,
                midpoint_db: 5.0,
                slope_per_db: 1.0,
                detector_samples: 100,
            },
            sensing: SensingSettings::default(),
            traces: TraceSettings::default(),
        }
    }
}
