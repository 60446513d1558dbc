//! From layers to typed, checked settings.

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use toml::Table;

use crate::error::{SettingsError, invalid};
use crate::layers::Layers;
use crate::schema::Schema;
use crate::table::{below, insert, join, remove, to_table};

/// A struct whose fields are keys.
pub trait Keys: Serialize + DeserializeOwned + JsonSchema + 'static {
    /// Checks every number against its field's range. Errors name the keys as lying under `section`.
    ///
    /// # Errors
    ///
    /// Names the first key that is out of range, and the range.
    fn check_ranges(&self, section: &str) -> Result<(), SettingsError> {
        Schema::of::<Self>().check_ranges(section, self)
    }
}

impl<T: Serialize + DeserializeOwned + JsonSchema + 'static> Keys for T {}

impl Layers {
    /// Refuses keys that `schema` lacks.
    ///
    /// # Errors
    ///
    /// Names the first unknown key, and the right one if any is close.
    pub fn check_known(&self, schema: &Schema) -> Result<(), SettingsError> {
        (self.entries().iter())
            .try_for_each(|entry| schema.check_known(&entry.key, &entry.value).map_err(|error| entry.blame(error)))
    }

    /// `defaults`, with the values given under `section` on top. The empty section is the top level.
    ///
    /// Keys that `T` lacks are left to other structs; [`Self::check_known`] finds those that none has.
    ///
    /// # Errors
    ///
    /// Names a key whose value has the wrong type or is out of range, and where it was written.
    pub fn resolve<T: Keys>(&self, section: &str, defaults: &T) -> Result<T, SettingsError> {
        let table = self.lay_over(to_table(defaults), section, Schema::of::<T>())?;
        let settings: T = self.read_typed(section, table)?;
        settings.check_ranges(section).map_err(|error| self.blame(error))?;
        Ok(settings)
    }

    /// All that was given under `section`, for keys that no struct describes.
    ///
    /// # Errors
    ///
    /// If a key leads through a plain value or past the end of a list.
    pub fn table(&self, section: &str) -> Result<Table, SettingsError> {
        self.lay_over(Table::new(), section, &Schema::free())
    }

    /// Reads a table as the struct that lies under `section`.
    ///
    /// # Errors
    ///
    /// Names a key whose value has the wrong type, and where it was written.
    pub fn read_typed<T: DeserializeOwned>(&self, section: &str, table: Table) -> Result<T, SettingsError> {
        serde_path_to_error::deserialize(table).map_err(|error| {
            let path = error.path().to_string().replace('[', ".").replace(']', "");
            let problem = format!("cannot be read: {}", in_plain_words(error.inner().message()));
            self.blame(invalid(join(section, &path).trim_end_matches('.'), problem))
        })
    }

    fn lay_over(&self, mut table: Table, section: &str, schema: &Schema) -> Result<Table, SettingsError> {
        for entry in self.entries() {
            let Some(path) = below(section, &entry.key) else { continue };
            if path.is_empty() && !entry.value.is_table() {
                let problem = format!("is a section; set the keys in it, as in `{section}.KEY`");
                return Err(entry.blame(invalid(section, problem)));
            }
            let Some(of_key) = schema.get(path).filter(|_| !path.is_empty()) else { continue };
            let mut value = entry.value.clone();
            of_key.respell(&mut value);
            insert(&mut table, path, value, &entry.key).map_err(|error| entry.blame(error))?;
            if of_key.is_unset_by(&entry.value) {
                remove(&mut table, path);
            }
        }
        Ok(table)
    }
}

/// A message of serde's without the names of Rust's types.
fn in_plain_words(message: &str) -> String {
    let message = message.replace("unknown variant", "unknown choice");
    let Some((found, expected)) = message.rsplit_once("expected ") else { return message };
    let plain = match expected {
        "usize" | "u32" | "u64" => "a whole number, 0 or more",
        "i64" => "a whole number",
        "f32" | "f64" => "a number",
        _ if expected.starts_with("struct") => "a section of keys",
        _ => expected,
    };
    format!("{found}expected {plain}")
}
