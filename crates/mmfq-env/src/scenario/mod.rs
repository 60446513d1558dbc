//! Scenarios: their keys, the presets, and the checked type that a world takes.

mod check;
mod derived;
mod footprint;
mod given;
mod ground;
mod idle;
mod incumbent_settings;
mod jammer_groups;
mod jammer_idle;
mod jammer_settings;
mod occupancy;
mod occupancy_columns;
mod occupancy_rows;
mod occupancy_table;
mod preset;
mod saved;
mod settings;
mod trace_fit;
mod trace_keys;
mod trace_settings;
mod traces;
mod traffic_settings;

use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

pub use check::MAX_CELLS;
pub use derived::Kind;
pub use incumbent_settings::IncumbentSettings;
pub use jammer_settings::*;
use mmfq_channel::{ChannelModel, EnergyDetector, Propagation, Risk};
use mmfq_keys::{leaves, lookup, to_table};
use mmfq_mobility::Mobility;
pub use occupancy_table::Occupancy;
pub use preset::Preset;
pub use saved::{Layout2Scenario, SavedScenario};
pub use settings::*;
pub use trace_settings::*;
pub use traces::{Trace, Traces};
pub use traffic_settings::{TrafficKind, TrafficSettings};

use crate::{Footprint, JammerModel, Needs, SettingsError};

/// Makes copies of a user's own model, if there is one.
type Factory<T> = Option<Arc<dyn Fn() -> Box<T> + Send + Sync>>;

/// Settings that have passed every check, with any models of your own. Cloning is cheap.
#[derive(Clone)]
pub struct Scenario {
    settings: Arc<ScenarioSettings>,
    traces: Arc<Traces>,
    tables: Arc<occupancy::Tables>,
    shelf: occupancy::Shelf,
    settings_checksum: Arc<OnceLock<u32>>,
    detector: Arc<OnceLock<Arc<EnergyDetector>>>,
    channel_model: Option<Arc<dyn ChannelModel>>,
    pub(crate) mobility: Factory<dyn Mobility>,
    pub(crate) jammer_model: Factory<dyn JammerModel>,
}

impl Scenario {
    /// Checks settings, before anything of their size is allocated, and reads the files that they name.
    ///
    /// # Errors
    ///
    /// Names the first key whose value cannot be used, and the mend.
    pub fn new(settings: ScenarioSettings) -> Result<Self, SettingsError> {
        Self::reading(settings, occupancy::Shelf::default())
    }

    /// [`Self::new`], where the occupancy tables on a shelf need not be read again.
    fn reading(settings: ScenarioSettings, shelf: occupancy::Shelf) -> Result<Self, SettingsError> {
        check::check(&settings)?;
        let traces = Traces::read(&settings)?;
        Self::with_files(settings, traces, shelf)
    }

    fn with_files(
        mut settings: ScenarioSettings,
        traces: Traces,
        shelf: occupancy::Shelf,
    ) -> Result<Self, SettingsError> {
        let tables = shelf.read(&settings)?;
        traces.check(&settings)?;
        occupancy::check(&settings, &tables)?;
        settings.traces.checksum = traces.checksum();
        for (keys, table) in settings.incumbents.iter_mut().zip(&tables) {
            keys.checksum = table.as_deref().map(Occupancy::checksum);
        }
        Ok(Self {
            shelf,
            settings: Arc::new(settings),
            traces: Arc::new(traces),
            tables: Arc::new(tables),
            settings_checksum: Arc::default(),
            detector: Arc::default(),
            channel_model: None,
            mobility: None,
            jammer_model: None,
        })
    }

    /// Other settings with this scenario's own models.
    ///
    /// # Errors
    ///
    /// As [`Self::new`].
    pub fn with_settings(&self, settings: ScenarioSettings) -> Result<Self, SettingsError> {
        let Self { channel_model, mobility, jammer_model, shelf, .. } = self.clone();
        Ok(Self { channel_model, mobility, jammer_model, ..Self::reading(settings, shelf)? })
    }

    /// Replaces `propagation.exponent` and the line-of-sight curve.
    pub fn with_channel_model(self, model: impl ChannelModel + 'static) -> Self {
        Self { channel_model: Some(Arc::new(model)), ..self }
    }

    /// Replaces Gauss-Markov flight. Each world gets a clone.
    pub fn with_mobility(self, model: impl Mobility + Clone + Sync + 'static) -> Self {
        Self { mobility: Some(Arc::new(move || Box::new(model.clone()))), ..self }
    }

    /// Replaces `jammers.kind`, in groups too. Each jammer gets a clone in each episode.
    pub fn with_jammer_model(self, model: impl JammerModel + Clone + Sync + 'static) -> Self {
        Self { jammer_model: Some(Arc::new(move || Box::new(model.clone()))), ..self }
    }

    /// The keys.
    pub fn settings(&self) -> &ScenarioSettings {
        &self.settings
    }

    /// The flights that come from logs.
    pub fn flights(&self) -> &Traces {
        &self.traces
    }

    /// One incumbent's measured table, if it has one.
    pub fn occupancy(&self, incumbent_idx: usize) -> Option<&Occupancy> {
        self.tables.get(incumbent_idx)?.as_deref()
    }

    /// Tells scenarios apart. The settings hold the checksums of files; of own models only their presence is known.
    pub(crate) fn checksum(&self) -> u32 {
        // Keys at their defaults are left out, so that a later release's new keys leave the checksum as it was.
        let of_settings = self.settings_checksum.get_or_init(|| {
            let defaults = to_table(&ScenarioSettings::default());
            let table = to_table(self.settings());
            let changed = leaves(&table).into_iter().filter(|(key, value)| lookup(&defaults, key) != Some(value));
            crc32fast::hash(changed.map(|(key, value)| format!("{key}={value}\n")).collect::<String>().as_bytes())
        });
        let has_own_models = [self.mobility.is_some(), self.jammer_model.is_some(), self.channel_model.is_some()];
        has_own_models.into_iter().fold(*of_settings, |checksum, has| checksum.rotate_left(1) ^ u32::from(has))
    }

    /// The most memory that one world holds while a policy with `needs` plays in it.
    pub fn footprint(&self, needs: Needs) -> Footprint {
        self.footprint_with(needs, self.jammer_model.as_ref().map(|make| make().listens()))
    }

    /// How signals travel.
    pub fn propagation_laws(&self) -> Propagation {
        Propagation { custom: self.channel_model.clone(), ..self.settings.built_in_propagation() }
    }

    /// Whether all pairs are sure to fly at one height, under the built-in laws and without shadowing.
    pub fn is_level(&self) -> bool {
        let mut heights_m = self.kinds().into_iter().filter(|kind| kind.pairs > 0).map(|kind| kind.height_m);
        let first_m = heights_m.next();
        let is_built_in = self.mobility.is_none() && self.flights().pairs.is_empty() && self.channel_model.is_none();
        is_built_in && self.propagation.shadowing_db.is_none() && heights_m.all(|height_m| Some(height_m) == first_m)
    }

    /// The listeners' energy detector, tabulated on first use.
    pub fn detector(&self) -> &Arc<EnergyDetector> {
        self.detector.get_or_init(|| Arc::new(EnergyDetector::new(self.risk.detector_samples)))
    }

    /// How a listener's SINR becomes risk.
    pub fn risk_law(&self) -> Risk {
        let RiskSettings { model, midpoint_db, slope_per_db, .. } = self.risk;
        match model {
            RiskModel::Sigmoid => Risk::Sigmoid { midpoint_db: midpoint_db as f32, slope_per_db: slope_per_db as f32 },
            RiskModel::EnergyDetector => Risk::Detector(self.detector().clone()),
        }
    }
}

impl Deref for Scenario {
    type Target = ScenarioSettings;

    fn deref(&self) -> &ScenarioSettings {
        &self.settings
    }
}

impl fmt::Debug for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.settings.fmt(f)
    }
}
