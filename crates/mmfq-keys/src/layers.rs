//! Settings as the user gave them, in order and with their origins. No default is ever among them.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use toml::{Table, Value};

use crate::error::{SettingsError, invalid};
use crate::table::{below, covers, fold_key, fold_keys, join, lookup_in};

/// Settings files are a few kilobytes; anything larger than this is some other file.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// Where a value was written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// Names the place in messages. It is empty for a command's own arguments.
    pub name: String,
    /// Where relative paths start.
    pub folder: PathBuf,
    /// A file may serve several commands, and so hold keys that one of them does not use. A change must act.
    pub is_file: bool,
}

/// One value that the user gave.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// Its dotted key.
    pub key: String,
    /// The value. A list replaces the whole list under it.
    pub value: Value,
    /// Where it was written.
    pub origin: Arc<Origin>,
}

impl Entry {
    /// Names the entry's file, if it came from one, in an error about it.
    pub fn blame(&self, error: SettingsError) -> SettingsError {
        if self.origin.is_file { error.written_in(&self.origin.name) } else { error }
    }

    /// Whether nothing is left of an earlier value of `key` after this entry.
    pub(crate) fn replaces(&self, key: &str) -> bool {
        covers(&self.key, key) && !self.value.is_table()
    }
}

/// Values from files and changes. Later ones win.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layers {
    entries: Vec<Entry>,
}

impl Layers {
    /// A TOML file.
    ///
    /// # Errors
    ///
    /// If it cannot be read or is not TOML.
    pub fn read(path: &Path) -> Result<Self, SettingsError> {
        let unreadable = |reason: String| SettingsError::Unreadable { path: path.to_owned(), reason };
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| unreadable(error.to_string()))?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(unreadable("it is over 16 MiB; name a TOML file of settings".into()));
        }
        let folder = path.parent().unwrap_or(path).to_owned();
        Self::from_text(
            &encoding_rs::UTF_8.decode(&bytes).0,
            Origin { name: path.display().to_string(), folder, is_file: true },
        )
    }

    /// The text of a TOML file, which `name` stands for in messages.
    ///
    /// # Errors
    ///
    /// If it is not TOML.
    pub fn parse(text: &str, name: &str) -> Result<Self, SettingsError> {
        Self::from_text(text, Origin { name: name.to_owned(), folder: PathBuf::new(), is_file: true })
    }

    fn from_text(text: &str, origin: Origin) -> Result<Self, SettingsError> {
        let table = text.parse().map_err(|error: toml::de::Error| SettingsError::Syntax {
            origin: origin.name.clone(),
            problem: error.to_string().trim_end().to_owned(),
        })?;
        Self::of(table, origin)
    }

    /// A table's values, whether it spells a key `"a.b" = 1` or `a.b = 1`.
    ///
    /// # Errors
    ///
    /// If it has one key in two spellings.
    pub fn of(table: Table, origin: Origin) -> Result<Self, SettingsError> {
        let twice = |problem: String| SettingsError::Syntax { origin: origin.name.clone(), problem };
        let mut layers = Self::default();
        layers.push(String::new(), fold_keys(table.into()).map_err(twice)?, &Arc::new(origin.clone()));
        let mut keys = std::collections::BTreeSet::new();
        match layers.entries.iter().find(|entry| !keys.insert(&entry.key)) {
            Some(entry) => Err(twice(format!("`{}` is given twice, in different spellings; keep one", entry.key))),
            None => Ok(layers),
        }
    }

    fn push(&mut self, key: String, value: Value, origin: &Arc<Origin>) {
        match value {
            Value::Table(table) if key.is_empty() || !table.is_empty() => {
                table.into_iter().for_each(|(inner, value)| self.push(join(&key, &inner), value, origin));
            }
            value => self.entries.push(Entry { key, value, origin: origin.clone() }),
        }
    }

    /// Applies the change `KEY=VALUE`, where the value is TOML or else plain text.
    ///
    /// # Errors
    ///
    /// If there is no `=`, or as [`Self::set`].
    pub fn apply(&mut self, change: &str) -> Result<(), SettingsError> {
        let Some((key, text)) = change.split_once('=').filter(|(key, _)| !key.trim().is_empty()) else {
            let problem = "write it as KEY=VALUE".into();
            return Err(SettingsError::Syntax { origin: format!("`{change}`"), problem });
        };
        self.set(key, text.trim().parse().unwrap_or_else(|_| text.trim().into()))
    }

    /// Changes a dotted key. A table changes each of its keys.
    ///
    /// # Errors
    ///
    /// If a table has one key in two spellings.
    pub fn set(&mut self, key: &str, value: Value) -> Result<(), SettingsError> {
        let value = fold_keys(value).map_err(|problem| invalid(key, problem))?;
        self.push(fold_key(key), value, &Arc::default());
        Ok(())
    }

    /// These layers with others on top.
    pub fn and(mut self, later: &Self) -> Self {
        self.entries.extend_from_slice(&later.entries);
        self
    }

    /// These layers with only some of their entries.
    pub fn filter(&self, is_kept: impl Fn(&Entry) -> bool) -> Self {
        self.entries.iter().filter(|entry| is_kept(entry)).cloned().collect()
    }

    /// Every entry, the earliest first.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The last entry that sets a key or anything under it.
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        let last = self.entries.iter().rfind(|entry| entry.replaces(key) || covers(key, &entry.key))?;
        below(&last.key, key).is_none_or(|rest| lookup_in(&last.value, rest).is_some()).then_some(last)
    }

    /// The value that the user gave a key, if any.
    pub fn get(&self, key: &str) -> Option<&Value> {
        let entry = self.entry(key)?;
        lookup_in(&entry.value, below(&entry.key, key)?)
    }

    /// Whether the user set a key or anything under it.
    pub fn is_given(&self, key: &str) -> bool {
        self.entry(key).is_some()
    }

    /// Whether a change, and not just a file, set a key or anything under it.
    pub fn is_changed(&self, key: &str) -> bool {
        self.entry(key).is_some_and(|entry| !entry.origin.is_file)
    }

    /// The absolute path of a file that `key` names.
    pub fn locate(&self, key: &str, file: &str) -> PathBuf {
        let setter = self.entries.iter().rfind(|entry| entry.replaces(key));
        let path = setter.map_or_else(|| file.into(), |entry| entry.origin.folder.join(file));
        std::path::absolute(&path).unwrap_or(path)
    }

    /// Names the file of the key that an error is about.
    pub fn blame(&self, error: SettingsError) -> SettingsError {
        // A key that nobody gave is at fault for the sake of others, which are most likely in the file.
        let file = self.entries.iter().rfind(|entry| entry.origin.is_file);
        match error.key().and_then(|key| self.entry(key)).or(file) {
            Some(entry) => entry.blame(error),
            None => error,
        }
    }
}

impl FromIterator<Entry> for Layers {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        Self { entries: entries.into_iter().collect() }
    }
}
