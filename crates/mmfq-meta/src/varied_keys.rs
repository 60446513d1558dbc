//! `[meta.family.vary]`: lists of values for any keys of the scenario.

use std::collections::BTreeSet;

use mmfq_env::{RngExt, Scenario, SettingsError, Stream, invalid};
use mmfq_keys::{Layers, Origin, leaves};
use toml::{Table, Value};

/// The section that holds the lists.
pub(crate) const SECTION: &str = "meta.family.vary";

/// One key of the scenario, and the values that tasks draw from.
pub(crate) struct VariedKey {
    pub key: String,
    values: Vec<Value>,
}

impl VariedKey {
    /// Every list in the section, sorted by key, so that the draws do not depend on the order in a file.
    pub fn all_in(section: &Table) -> Result<Vec<Self>, SettingsError> {
        let mut all = Vec::new();
        for entry in Layers::of(section.clone(), Origin::default())?.entries() {
            let refusal = |problem: &str| invalid(&format!("{SECTION}.{}", entry.key), problem);
            let values = entry.value.as_array().filter(|values| !values.is_empty());
            let values = values.ok_or_else(|| refusal("must be a list of values, such as [1, 2]"))?;
            let varied = Self { key: entry.key.clone(), values: values.clone() };
            if varied.keys_set().contains("episode.slots") {
                return Err(refusal("cannot vary the length of an episode, since a round's tasks are played in step"));
            }
            all.push(varied);
        }
        all.sort_by(|a, b| a.key.cmp(&b.key));
        Ok(all)
    }

    /// One task's value.
    pub fn draw(&self, rng: &mut Stream) -> &Value {
        &self.values[rng.random_range(0..self.values.len())]
    }

    /// The keys that its values set: its own, or those inside its sections and lists.
    pub fn keys_set(&self) -> BTreeSet<String> {
        let keys_of = |value: &Value| {
            let table = Table::from_iter([(self.key.clone(), value.clone())]);
            leaves(&table).into_iter().map(|(key, _)| key).collect::<Vec<_>>()
        };
        self.values.iter().flat_map(keys_of).collect()
    }

    /// The least and the greatest of numbers, and all of anything else.
    pub fn extremes(&self) -> Vec<&Value> {
        let number = |value: &Value| value.as_float().or(value.as_integer().map(|whole| whole as f64));
        let mut values: Vec<_> = self.values.iter().collect();
        if values.iter().all(|value| number(value).is_some()) {
            values.sort_by(|a, b| number(a).unwrap_or(0.0).total_cmp(&number(b).unwrap_or(0.0)));
            values = vec![values[0], values[values.len() - 1]];
        }
        values.dedup();
        values
    }

    /// The numbers between the extremes. One may be no value of the key though the extremes are, such as half a pair.
    pub fn middle_values(&self) -> impl Iterator<Item = &Value> {
        let extremes = self.extremes();
        self.values.iter().filter(move |value| !extremes.contains(value))
    }
}

/// Makes the paths under `key` absolute. They start where the list was written.
pub(crate) fn locate_files(key: &str, value: &mut Value, given: &Layers) {
    match value {
        Value::Table(table) => {
            table.iter_mut().for_each(|(name, value)| locate_files(&format!("{key}.{name}"), value, given));
        }
        Value::Array(values) => values.iter_mut().for_each(|value| locate_files(key, value, given)),
        Value::String(file) if Scenario::is_a_path(key) => {
            *file = given.locate(key, file).to_string_lossy().into_owned()
        }
        _ => {}
    }
}
