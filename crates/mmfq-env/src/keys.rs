//! The spelling of keys: folding, listing, and holding a table to the keys that exist.

use serde::Serialize;
use toml::{Table, Value};

/// Settings that can list their keys.
pub trait Template: Serialize {
    /// A value with every optional key set and one entry in every list. Text that must stay as typed, such as a file's
    /// name, is empty; an empty table accepts any keys.
    fn template() -> Self;
}

/// Settings as a TOML table.
///
/// # Panics
///
/// If `settings` is not a struct of values that TOML can hold.
pub fn to_table(settings: &impl Serialize) -> Table {
    Table::try_from(settings).expect("settings are plain structs")
}

/// The candidate that is most like `word`.
pub fn nearest<T: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = T>) -> Option<T> {
    let leaf = |key: &str| key.rsplit('.').next().unwrap_or_default().to_owned();
    let likeness = |candidate: &T| {
        let candidate = candidate.as_ref();
        strsim::normalized_damerau_levenshtein(word, candidate)
            + 1.5 * strsim::jaro_winkler(&leaf(word), &leaf(candidate))
    };
    candidates.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

pub(crate) fn fold_key(key: &str) -> String {
    key.to_lowercase().replace('-', "_")
}

pub(crate) fn fold_keys(table: Table) -> Result<Table, String> {
    let mut folded = Table::new();
    for (key, value) in table {
        if folded.insert(fold_key(&key), fold_value(value)?).is_some() {
            return Err(format!("`{key}` is given twice, in different spellings; keep one"));
        }
    }
    Ok(folded)
}

pub(crate) fn fold_value(value: Value) -> Result<Value, String> {
    Ok(match value {
        Value::Table(table) => Value::Table(fold_keys(table)?),
        Value::Array(list) => Value::Array(list.into_iter().map(fold_value).collect::<Result<_, _>>()?),
        plain => plain,
    })
}

pub(crate) fn merge(under: &mut Table, over: Table) {
    for (key, value) in over {
        match (under.get_mut(&key), value) {
            (Some(Value::Table(under)), Value::Table(over)) => merge(under, over),
            (_, value) => drop(under.insert(key, value)),
        }
    }
}

/// Fails with the first key that the template lacks.
pub(crate) fn conform_table(table: &mut Table, template: &Table, path: &str) -> Result<(), String> {
    for (key, value) in table.iter_mut().filter(|_| !template.is_empty()) {
        let key_path = format!("{path}{key}");
        let Some(model) = template.get(key) else {
            let mut leaves = Vec::new();
            value.as_table().inspect(|inner| list_keys(inner, &format!("{key_path}."), &mut leaves));
            return Err(leaves.into_iter().next().unwrap_or(key_path));
        };
        conform_value(value, model, &key_path)?;
    }
    Ok(())
}

fn conform_value(value: &mut Value, model: &Value, path: &str) -> Result<(), String> {
    match (&mut *value, model) {
        (Value::Table(table), Value::Table(model)) => conform_table(table, model, &format!("{path}."))?,
        (Value::Array(list), Value::Array(model)) => {
            for ((at, value), model) in list.iter_mut().enumerate().zip(model.iter().take(1).cycle()) {
                conform_value(value, model, &format!("{path}.{at}"))?;
            }
        }
        (single, Value::Array(_)) => {
            *value = Value::Array(vec![single.clone()]);
            conform_value(value, model, path)?;
        }
        (Value::Float(number), Value::Integer(_)) if number.fract() == 0.0 => *value = Value::Integer(*number as i64),
        (Value::String(word), Value::String(model)) if !model.is_empty() => {
            *word = word.trim().to_lowercase().replace(['_', ' '], "-");
        }
        _ => {}
    }
    Ok(())
}

/// The dotted keys of a table's plain values. A list of tables is represented by its first entry.
pub fn keys_of(table: &Table) -> Vec<String> {
    let mut keys = Vec::new();
    list_keys(table, "", &mut keys);
    keys
}

pub(crate) fn list_keys(table: &Table, path: &str, keys: &mut Vec<String>) {
    for (key, value) in table {
        match (value, value.get(0)) {
            (Value::Table(inner), _) if !inner.is_empty() => list_keys(inner, &format!("{path}{key}."), keys),
            (_, Some(Value::Table(inner))) => list_keys(inner, &format!("{path}{key}.0."), keys),
            _ => keys.push(format!("{path}{key}")),
        }
    }
}
