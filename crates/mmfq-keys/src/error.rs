//! Why settings are refused, and range checks that name the key and the mend.

use std::fmt::Debug;
use std::ops::RangeInclusive;
use std::path::PathBuf;

/// Why settings were refused.
#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    /// The file could not be read.
    #[error("cannot read {}: {reason}", path.display())]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// The cause and the mend.
        reason: String,
    },
    /// The text is not TOML, or not `KEY=VALUE`.
    #[error("{origin}: {problem}")]
    Syntax {
        /// The file or the argument.
        origin: String,
        /// What is wrong, with its line.
        problem: String,
    },
    /// No such key exists.
    #[error("{}unknown key `{key}`; {hint}", prefix(origin))]
    UnknownKey {
        /// The file, if the key came from one.
        origin: Option<String>,
        /// The key as given.
        key: String,
        /// The key that was likely meant, or else those that exist.
        hint: String,
    },
    /// A value cannot be used.
    #[error("{}`{key}` {problem}", prefix(origin))]
    Invalid {
        /// The file, if the value came from one.
        origin: Option<String>,
        /// The key.
        key: String,
        /// What is wrong and how to mend it.
        problem: String,
    },
}

impl SettingsError {
    /// The key at fault, if there is one.
    pub fn key(&self) -> Option<&str> {
        match self {
            Self::UnknownKey { key, .. } | Self::Invalid { key, .. } => Some(key),
            Self::Unreadable { .. } | Self::Syntax { .. } => None,
        }
    }

    /// Names the place where the key was written, unless it has no name or one is named already.
    pub fn written_in(mut self, place: &str) -> Self {
        if let Self::UnknownKey { origin, .. } | Self::Invalid { origin, .. } = &mut self
            && !place.is_empty()
        {
            origin.get_or_insert_with(|| place.to_owned());
        }
        self
    }
}

fn prefix(origin: &Option<String>) -> String {
    origin.as_ref().map_or_else(String::new, |origin| format!("{origin}: "))
}

/// The error for a key whose value cannot be used; `problem` completes a sentence that starts with the key.
pub fn invalid(key: &str, problem: impl Into<String>) -> SettingsError {
    SettingsError::Invalid { origin: None, key: key.to_owned(), problem: problem.into() }
}

/// Checks that a value lies in its range, which NaN never does.
///
/// # Errors
///
/// Names the key, the value and the range.
pub fn within<T: PartialOrd + Debug>(key: &str, value: T, range: RangeInclusive<T>) -> Result<(), SettingsError> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(invalid(key, format!("is {value:?}; set it between {:?} and {:?}", range.start(), range.end())))
}
