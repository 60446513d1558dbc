//! Range checks that name the key and the mend.

use std::fmt::Debug;
use std::ops::RangeInclusive;

use crate::SettingsError;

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
