//! The measured tables that say when incumbents use their channels, and whether they fit a scenario.

use std::path::Path;
use std::sync::Arc;

use mmfq_keys::{SettingsError, invalid};

use super::occupancy_table::Occupancy;
use super::settings::ScenarioSettings;

/// For each incumbent, its table if it has one.
pub(super) type Tables = Vec<Option<Arc<Occupancy>>>;

/// Reads the tables that some settings name, but for those that are `known` by their file.
pub(super) fn read(
    all: &ScenarioSettings,
    known: impl Fn(&str) -> Option<Arc<Occupancy>>,
) -> Result<Tables, SettingsError> {
    let read_one = |at: usize, file: &str| {
        let table = known(file).map_or_else(|| Occupancy::read(Path::new(file)).map(Arc::new), Ok);
        table.map_err(|problem| invalid(&format!("incumbents.{at}.occupancy"), format!("cannot use {file}: {problem}")))
    };
    let files = all.incumbents.iter().map(|keys| keys.occupancy.as_deref());
    files.enumerate().map(|(at, file)| file.map(|file| read_one(at, file)).transpose()).collect()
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
