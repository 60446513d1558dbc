//! The measured tables that say when incumbents use their channels, and whether they fit a scenario.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use mmfq_keys::{SettingsError, invalid};

use super::occupancy_table::Occupancy;
use super::settings::ScenarioSettings;

/// For each incumbent, its table if it has one.
pub(super) type Tables = Vec<Option<Arc<Occupancy>>>;

/// The tables that have been read, by their file. A scenario shares them with those made from it, so that a family's
/// tasks hold each table once, and do not see a file change in the middle of a run.
#[derive(Clone, Default)]
pub(super) struct Shelf(Arc<Mutex<HashMap<String, Arc<Occupancy>>>>);

impl Shelf {
    /// The shelf of some settings whose tables are at hand.
    pub(super) fn holding(all: &ScenarioSettings, tables: Vec<Option<Occupancy>>) -> Self {
        let by_file = all
            .incumbents
            .iter()
            .zip(tables)
            .filter_map(|(keys, table)| keys.occupancy.clone().zip(table.map(Arc::new)));
        Self(Arc::new(Mutex::new(by_file.collect())))
    }

    /// The tables that some settings name.
    pub(super) fn read(&self, all: &ScenarioSettings) -> Result<Tables, SettingsError> {
        let read_one = |at: usize, file: &str| {
            let refusal =
                |problem| invalid(&format!("incumbents.{at}.occupancy"), format!("cannot use {file}: {problem}"));
            self.table(file).map_err(refusal)
        };
        let files = all.incumbents.iter().map(|keys| keys.occupancy.as_deref());
        files.enumerate().map(|(at, file)| file.map(|file| read_one(at, file)).transpose()).collect()
    }

    fn table(&self, file: &str) -> Result<Arc<Occupancy>, String> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains_key(file) {
            known.insert(file.to_owned(), Arc::new(Occupancy::read(Path::new(file))?));
        }
        Ok(known[file].clone())
    }
}

/// Checks that each table has a column for each of its incumbent's channels, and the row that it is to start at.
pub(super) fn check(all: &ScenarioSettings, tables: &Tables) -> Result<(), SettingsError> {
    for (at, (keys, table)) in all.incumbents.iter().zip(tables).enumerate() {
        let (Some(file), Some(table)) = (&keys.occupancy, table) else { continue };
        let channels_key = format!("incumbents.{at}.channels");
        let n_columns = table.n_channels();
        if keys.channels.is_empty() && n_columns != all.spectrum.channels {
            let sizes = format!("{file} has {n_columns} columns of channels, and the band {}", all.spectrum.channels);
            return Err(invalid(&channels_key, format!("is needed, since {sizes}; list the channel of each column")));
        }
        if !keys.channels.is_empty() && n_columns != keys.channels.len() {
            let sizes = format!("has {} entries, but {file} has {n_columns} columns of channels", keys.channels.len());
            return Err(invalid(&channels_key, format!("{sizes}; list the channel of each column")));
        }
        if let Some(first_row) = keys.first_row.filter(|&row| row >= table.n_slots()) {
            let n_rows = table.n_slots();
            let problem = format!("is {first_row}, but {file} has {n_rows} rows; choose from 0 to {}", n_rows - 1);
            return Err(invalid(&format!("incumbents.{at}.first_row"), problem));
        }
    }
    Ok(())
}
