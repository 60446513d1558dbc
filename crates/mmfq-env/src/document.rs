//! Settings as the user wrote them: a TOML file over its defaults, then `KEY=VALUE` changes.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use crate::keys::{conform_table, fold_key, fold_keys, fold_value, list_keys, merge};
use crate::{Preset, SettingsError, invalid, keys_of, nearest, to_table};

/// Settings files are a few kilobytes; anything larger than this is some other file.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// Reads a settings file.
fn read_text(path: &Path) -> Result<String, SettingsError> {
    let unreadable = |reason: String| SettingsError::Unreadable { path: path.to_owned(), reason };
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| unreadable(error.to_string()))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(unreadable("it is over 16 MiB; name a TOML file of settings".into()));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Settings before they are checked.
#[derive(Clone, Debug, Default)]
pub struct Document {
    table: Table,
    /// The file's name, for messages.
    origin: Option<String>,
    /// Keys whose values did not come from the file.
    changed: Vec<String>,
    /// The file as written, without defaults.
    given: Table,
    /// Where relative paths start: those in the file, and those in changes.
    folder: PathBuf,
    changes_folder: PathBuf,
}

impl Document {
    /// A scenario: the name of a preset, or the path of a TOML file.
    ///
    /// # Errors
    ///
    /// If it is neither, or the file is not TOML.
    pub fn open(scenario: impl AsRef<Path>) -> Result<Self, SettingsError> {
        let path = scenario.as_ref();
        if let Some(preset) = path.to_str().and_then(Preset::named) {
            return Ok(Self::of(&preset.settings()));
        }
        if !path.exists() {
            let reason = format!("it is neither a file nor a preset ({})", Preset::NAMES.join(", "));
            return Err(SettingsError::Unreadable { path: path.to_owned(), reason });
        }
        Self::read(path)?.over_base()
    }

    /// Any TOML file, with no defaults under it.
    ///
    /// # Errors
    ///
    /// If it cannot be read or is not TOML.
    pub fn read(path: &Path) -> Result<Self, SettingsError> {
        let document = Self::parse(&read_text(path)?, &path.display().to_string())?;
        Ok(Self { folder: path.parent().unwrap_or(path).to_owned(), ..document })
    }

    /// TOML text, with no defaults under it. `origin` names it in messages.
    ///
    /// # Errors
    ///
    /// If it is not TOML.
    pub fn parse(text: &str, origin: &str) -> Result<Self, SettingsError> {
        let syntax = |problem: String| SettingsError::Syntax { origin: origin.to_owned(), problem };
        let table = text.parse().map_err(|error: toml::de::Error| syntax(error.to_string().trim_end().to_owned()))?;
        let table = fold_keys(table).map_err(syntax)?;
        Ok(Self { given: table.clone(), table, origin: Some(origin.to_owned()), ..Self::default() })
    }

    /// Settings that are already whole.
    pub fn of(settings: &impl Serialize) -> Self {
        Self { table: to_table(settings), ..Self::default() }
    }

    /// Lays a scenario over the preset that its `base` key names, or over `open-air`.
    ///
    /// # Errors
    ///
    /// If `base` names no preset.
    pub fn over_base(mut self) -> Result<Self, SettingsError> {
        self.given.remove("base");
        let base = self.table.remove("base").unwrap_or_else(|| "open-air".into());
        let problem = || invalid("base", format!("is {base}; choose from {}", Preset::NAMES.join(", ")));
        let preset = base.as_str().and_then(Preset::named).ok_or_else(|| self.blame(problem()))?;
        Ok(self.over(&preset.settings()))
    }

    /// Fills in the keys that are missing.
    pub fn over(self, defaults: &impl Serialize) -> Self {
        let mut table = to_table(defaults);
        merge(&mut table, self.table);
        Self { table, ..self }
    }

    /// The file as it was written, without defaults or later changes.
    pub fn as_written(&self) -> Self {
        Self { table: self.given.clone(), changed: Vec::new(), ..self.clone() }
    }

    /// Drops the keys of a section that were not changed after the file was read, if `is_dropped` says so.
    pub fn drop_unchanged(&mut self, section: &str, is_dropped: impl Fn(&str, &Value) -> bool) {
        let Some(Value::Table(mut keys)) = self.table.get(section).cloned() else { return };
        keys.retain(|key, value| self.is_changed(&format!("{section}.{key}")) || !is_dropped(key, value));
        self.table.insert(section.into(), keys.into());
    }

    /// The keys and values.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// The folder that relative paths in the file start from.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Makes relative paths in changes start from `folder`, not from the working directory.
    pub fn with_changes_from(self, folder: &Path) -> Self {
        Self { changes_folder: folder.to_owned(), ..self }
    }

    /// The absolute path of a file that `key` names.
    pub(crate) fn locate(&self, key: &str, file: &str) -> String {
        let path = if self.is_changed(key) { &self.changes_folder } else { &self.folder }.join(file);
        std::path::absolute(&path).unwrap_or(path).to_string_lossy().into_owned()
    }

    /// Whether the user set a key of a section, in the file or afterwards.
    pub(crate) fn is_given(&self, key: &str) -> bool {
        self.is_changed(key)
            || key.split_once('.').and_then(|(section, key)| self.given.get(section)?.get(key)).is_some()
    }

    /// Whether a key was changed after the file was read.
    pub fn is_changed(&self, key: &str) -> bool {
        let covers = |outer: &str, inner: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        self.changed.iter().any(|changed| covers(changed, key) || covers(key, changed))
    }

    /// The value of a dotted key.
    pub fn get(&self, key: &str) -> Option<&Value> {
        let mut parts = key.split('.');
        let first = self.table.get(parts.next()?);
        parts.fold(first, |value, part| value?.get(part).or_else(|| value?.get(part.parse::<usize>().ok()?)))
    }

    /// Applies `KEY=VALUE`, where the value is TOML or else plain text.
    ///
    /// # Errors
    ///
    /// If there is no `=`, or as [`Self::set`].
    pub fn apply(&mut self, change: &str) -> Result<(), SettingsError> {
        let Some((key, text)) = change.split_once('=') else {
            return Err(SettingsError::Syntax {
                origin: format!("`{change}`"),
                problem: "write it as KEY=VALUE".into(),
            });
        };
        self.set(key.trim(), text.trim().parse().unwrap_or_else(|_| text.trim().into()))
    }

    /// Sets a dotted key. A number in it picks from a list: `listeners.0.x_m`. A table sets each of its keys.
    ///
    /// # Errors
    ///
    /// If the key leads through a plain value or past the end of a list.
    pub fn set(&mut self, key: &str, value: Value) -> Result<(), SettingsError> {
        let key = fold_key(key);
        if key == "base" {
            return Err(invalid("base", "belongs at the top of a file; here, name the preset itself as the scenario"));
        }
        let value = fold_value(value).map_err(|problem| invalid(&key, problem))?;
        let mut parts = key.split('.');
        let mut place = self.table.entry(parts.next().unwrap_or_default()).or_insert(Table::new().into());
        for part in parts {
            place = match place {
                Value::Table(table) => table.entry(part).or_insert(Table::new().into()),
                Value::Array(list) => {
                    let problem =
                        format!("needs an entry's number, from 0, in place of `{part}`; the list has {}", list.len());
                    part.parse().ok().and_then(|at: usize| list.get_mut(at)).ok_or_else(|| invalid(&key, problem))?
                }
                _ => return Err(invalid(&key, format!("goes on past a plain value; drop `.{part}`"))),
            };
        }
        match (place, value) {
            (Value::Table(table), Value::Table(changes)) => {
                list_keys(&changes, &format!("{key}."), &mut self.changed);
                merge(table, changes);
            }
            (place, value) => {
                *place = value;
                self.changed.push(key);
            }
        }
        Ok(())
    }

    /// Refuses keys that `template` lacks, and respells values as it does: `100.0` for a count, `Circle` for `circle`.
    ///
    /// # Errors
    ///
    /// Names the first unknown key and the nearest right one.
    pub fn conform(&mut self, template: &Table) -> Result<(), SettingsError> {
        conform_table(&mut self.table, template, "").map_err(|key| {
            let nearest = nearest(&key, keys_of(template)).unwrap_or_default();
            self.blame(SettingsError::UnknownKey { origin: None, key, nearest })
        })
    }

    /// Reads the keys that `T` has.
    ///
    /// # Errors
    ///
    /// Names a key whose value has the wrong type.
    pub fn extract<T: DeserializeOwned>(&self) -> Result<T, SettingsError> {
        serde_path_to_error::deserialize(self.table.clone()).map_err(|error| {
            let key = error.path().to_string().replace('[', ".").replace(']', "");
            let mut problem = error.inner().message().replace("unknown variant", "unknown choice");
            for (rust, plain) in
                [("usize", "u64"), ("u32", "u64"), ("i64", "a whole number"), ("u64", "a whole number, 0 or more")]
            {
                problem = problem.replace(&format!("expected {rust}"), &format!("expected {plain}"));
            }
            if let Some((found, _)) = problem.split_once("expected struct") {
                problem = format!("{found}expected a section of keys");
            }
            self.blame(invalid(
                &key,
                format!("cannot be read: {}", problem.replace("expected f64", "expected a number")),
            ))
        })
    }

    /// Adds the file's name to an error about a key that came from it.
    pub fn blame(&self, mut error: SettingsError) -> SettingsError {
        if let SettingsError::UnknownKey { origin, key, .. } | SettingsError::Invalid { origin, key, .. } = &mut error
            && origin.is_none()
            && !self.is_changed(key)
        {
            origin.clone_from(&self.origin);
        }
        error
    }
}
