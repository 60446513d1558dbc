//! A scenario as plain data, which needs no files to be read back.

use std::sync::Arc;

use mmfq_mobility::Track;
use mmfq_mobility::logs::Vertical;
use serde::{Deserialize, Serialize};

use super::traces::{Trace, Traces};
use super::{Scenario, ScenarioSettings, check};
use crate::SettingsError;
use crate::keys::to_table;

/// A scenario's settings with the flights of its logs. Models of your own are code, so add them again once restored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedScenario {
    /// The settings go as text, since binary formats cannot tell which keys were left out.
    settings_toml: String,
    pairs: Vec<SavedTrace>,
    jammers: Vec<SavedTrace>,
    listeners: Vec<Option<SavedTrace>>,
}

impl SavedScenario {
    /// Copies what a scenario holds.
    pub fn of(scenario: &Scenario) -> Self {
        let Traces { pairs, jammers, listeners, .. } = scenario.flights();
        Self {
            settings_toml: to_table(scenario.settings()).to_string(),
            pairs: pairs.iter().map(SavedTrace::of).collect(),
            jammers: jammers.iter().map(SavedTrace::of).collect(),
            listeners: listeners.iter().map(|trace| trace.as_ref().map(SavedTrace::of)).collect(),
        }
    }

    /// The scenario again, whatever has become of the logs that its settings name.
    ///
    /// # Errors
    ///
    /// If another release saved settings that this one cannot read or does not accept.
    pub fn restore(self) -> Result<Scenario, SettingsError> {
        let settings: ScenarioSettings =
            toml::from_str(&self.settings_toml).map_err(|error| SettingsError::Syntax {
                origin: "the saved scenario".into(),
                problem: format!("{}; load it with the release of mmfq that saved it", error.message()),
            })?;
        check::check(&settings)?;
        let traces = Traces {
            pairs: self.pairs.into_iter().map(SavedTrace::restore).collect(),
            jammers: self.jammers.into_iter().map(SavedTrace::restore).collect(),
            listeners: self.listeners.into_iter().map(|trace| trace.map(SavedTrace::restore)).collect(),
            ..Traces::default()
        };
        Scenario::with_traces(settings, traces)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedTrace {
    name: String,
    description: String,
    track: Track,
    has_heights: bool,
    vertical: Vertical,
}

impl SavedTrace {
    fn of(trace: &Trace) -> Self {
        Self {
            name: trace.name.clone(),
            description: trace.description.clone(),
            track: Track::clone(&trace.track),
            has_heights: trace.has_heights,
            vertical: trace.vertical,
        }
    }

    fn restore(self) -> Trace {
        Trace {
            name: self.name,
            description: self.description,
            track: Arc::new(self.track),
            has_heights: self.has_heights,
            vertical: self.vertical,
        }
    }
}
