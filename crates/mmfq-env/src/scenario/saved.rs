//! A scenario as plain data, which needs no files to be read back.

use std::sync::Arc;

use mmfq_mobility::Track;
use mmfq_mobility::logs::Vertical;
use serde::{Deserialize, Serialize};

use super::occupancy::Shelf;
use super::occupancy_table::Occupancy;
use super::traces::{Trace, Traces};
use super::{Scenario, ScenarioSettings, check};
use crate::SettingsError;
use crate::keys::to_table;

/// A scenario's settings with the flights of its logs and its occupancy tables. Models of your own are code, so add
/// them again once restored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedScenario {
    with_flights: Layout2Scenario,
    tables: Vec<Option<Occupancy>>,
}

impl From<Layout2Scenario> for SavedScenario {
    fn from(with_flights: Layout2Scenario) -> Self {
        Self { with_flights, tables: Vec::new() }
    }
}

/// A [`SavedScenario`] without occupancy tables, which is how Python's pickles of layout 2 hold it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Layout2Scenario {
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
        let with_flights = Layout2Scenario {
            settings_toml: to_table(scenario.settings()).to_string(),
            pairs: pairs.iter().map(SavedTrace::of).collect(),
            jammers: jammers.iter().map(SavedTrace::of).collect(),
            listeners: listeners.iter().map(|trace| trace.as_ref().map(SavedTrace::of)).collect(),
        };
        Self { with_flights, tables: scenario.tables.iter().map(|table| table.as_deref().cloned()).collect() }
    }

    /// The scenario again, whatever has become of the files that its settings name.
    ///
    /// # Errors
    ///
    /// If another release saved settings that this one cannot read or does not accept.
    pub fn restore(self) -> Result<Scenario, SettingsError> {
        let Layout2Scenario { settings_toml, pairs, jammers, listeners } = self.with_flights;
        let settings: ScenarioSettings = toml::from_str(&settings_toml).map_err(|error| SettingsError::Syntax {
            origin: "the saved scenario".into(),
            problem: format!("{}; load it with the release of mmfq that saved it", error.message()),
        })?;
        check::check(&settings)?;
        let traces = Traces {
            pairs: pairs.into_iter().map(SavedTrace::restore).collect(),
            jammers: jammers.into_iter().map(SavedTrace::restore).collect(),
            listeners: listeners.into_iter().map(|trace| trace.map(SavedTrace::restore)).collect(),
            ..Traces::default()
        };
        let shelf = Shelf::holding(&settings, self.tables);
        Scenario::with_files(settings, traces, shelf)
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
