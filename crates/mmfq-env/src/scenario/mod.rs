//! Scenarios: their keys, the presets, and the checked type that a world takes.

mod check;
mod derived;
mod footprint;
mod given;
mod idle;
mod jammer_groups;
mod jammer_idle;
mod jammer_settings;
mod preset;
mod saved;
mod settings;
mod trace_fit;
mod trace_keys;
mod trace_settings;
mod traces;

use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

pub use check::MAX_CELLS;
pub use derived::Kind;
pub use jammer_settings::*;
use mmfq_channel::{ChannelModel, EnergyDetector, Propagation, Risk};
use mmfq_mobility::Mobility;
pub use preset::Preset;
pub use saved::SavedScenario;
pub use settings::*;
pub use trace_settings::*;
pub use traces::{Trace, Traces};

use crate::{Footprint, JammerModel, Needs, SettingsError};

/// Makes copies of a user's own model, if there is one.
type Factory<T> = Option<Arc<dyn Fn() -> Box<T> + Send + Sync>>;

/// Settings that have passed every check, with any models of your own. Cloning is cheap.
#[derive(Clone)]
pub struct Scenario {
    settings: Arc<ScenarioSettings>,
    traces: Arc<Traces>,
    detector: Arc<OnceLock<Arc<EnergyDetector>>>,
    channel_model: Option<Arc<dyn ChannelModel>>,
    pub(crate) mobility: Factory<dyn Mobility>,
    pub(crate) jammer_model: Factory<dyn JammerModel>,
}

impl Scenario {
    /// Checks settings, before anything of their size is allocated, and reads their flight logs.
    ///
    /// # Errors
    ///
    /// Names the first key whose value cannot be used, and the mend.
    pub fn new(settings: ScenarioSettings) -> Result<Self, SettingsError> {
        check::check(&settings)?;
        let traces = Traces::read(&settings)?;
        Self::with_traces(settings, traces)
    }

    fn with_traces(mut settings: ScenarioSettings, traces: Traces) -> Result<Self, SettingsError> {
        traces.check(&settings)?;
        settings.traces.checksum = traces.checksum();
        Ok(Self {
            settings: Arc::new(settings),
            traces: Arc::new(traces),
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
        let Self { channel_model, mobility, jammer_model, .. } = self.clone();
        Ok(Self { channel_model, mobility, jammer_model, ..Self::new(settings)? })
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

    /// The most memory that one world holds while a policy with `needs` plays in it.
    pub fn footprint(&self, needs: Needs) -> Footprint {
        self.footprint_with(needs, self.jammer_model.as_ref().map(|make| make().listens()))
    }

    /// How signals travel.
    pub fn propagation_laws(&self) -> Propagation {
        Propagation { custom: self.channel_model.clone(), ..self.settings.built_in_propagation() }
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
