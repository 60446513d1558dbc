//! Dotted keys into TOML tables. A number in a key picks from a list: `listeners.0.x_m`.

use serde::Serialize;
use toml::{Table, Value};

use crate::error::{SettingsError, invalid};

/// Settings as a TOML table.
///
/// # Panics
///
/// If `settings` is not a struct of values that TOML can hold.
pub fn to_table(settings: &impl Serialize) -> Table {
    Table::try_from(settings).expect("settings are plain structs")
}

/// Whether `inner` is the key `outer` or lies under it. The empty key covers all.
pub fn covers(outer: &str, inner: &str) -> bool {
    below(outer, inner).is_some()
}

/// What is left of `inner` after `outer`, if that covers it.
pub(crate) fn below<'a>(outer: &str, inner: &'a str) -> Option<&'a str> {
    let rest = inner.strip_prefix(outer)?;
    if outer.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') }
}

pub(crate) fn join(outer: &str, inner: &str) -> String {
    if outer.is_empty() { inner.to_owned() } else { format!("{outer}.{inner}") }
}

/// A choice or a policy's name as we spell it: `Dense_Urban` is `dense-urban`.
pub fn fold_name(name: &str) -> String {
    name.trim().to_lowercase().replace(['_', ' '], "-")
}

/// Whether two values say the same, however they are spelled: `2` and `2.0`, or `Flat` and `flat`.
pub fn is_same_value(first: &Value, second: &Value) -> bool {
    match (first, second) {
        (Value::Integer(whole), Value::Float(number)) | (Value::Float(number), Value::Integer(whole)) => {
            *whole as f64 == *number
        }
        (Value::String(first), Value::String(second)) => fold_name(first) == fold_name(second),
        _ => first == second,
    }
}

/// A key as we spell it: `Width-M` is `width_m`.
pub(crate) fn fold_key(key: &str) -> String {
    key.trim().to_lowercase().replace('-', "_")
}

/// Respells the keys of every table in a value.
pub(crate) fn fold_keys(value: Value) -> Result<Value, String> {
    Ok(match value {
        Value::Table(table) => {
            let mut folded = Table::new();
            for (key, value) in table {
                if folded.insert(fold_key(&key), fold_keys(value)?).is_some() {
                    return Err(format!("`{key}` is given twice, in different spellings; keep one"));
                }
            }
            folded.into()
        }
        Value::Array(list) => Value::Array(list.into_iter().map(fold_keys).collect::<Result<_, _>>()?),
        plain => plain,
    })
}

/// The value of a dotted key.
pub fn lookup<'a>(table: &'a Table, key: &str) -> Option<&'a Value> {
    let (first, rest) = key.split_once('.').unwrap_or((key, ""));
    lookup_in(table.get(first)?, rest)
}

pub(crate) fn lookup_in<'a>(value: &'a Value, key: &str) -> Option<&'a Value> {
    let mut parts = key.split('.').filter(|part| !part.is_empty());
    parts.try_fold(value, |value, part| value.get(part).or_else(|| value.get(part.parse::<usize>().ok()?)))
}

/// Every plain value of a table under its dotted key. Lists of tables are opened too.
pub fn leaves(table: &Table) -> Vec<(String, &Value)> {
    table.iter().flat_map(|(key, value)| leaves_of(key, value)).collect()
}

pub(crate) fn leaves_of<'a>(key: &str, value: &'a Value) -> Vec<(String, &'a Value)> {
    match value {
        Value::Table(table) => table.iter().flat_map(|(inner, value)| leaves_of(&join(key, inner), value)).collect(),
        Value::Array(list) if list.iter().any(|item| item.as_table().is_some_and(|table| !table.is_empty())) => {
            list.iter().enumerate().flat_map(|(at, item)| leaves_of(&format!("{key}.{at}"), item)).collect()
        }
        _ => vec![(key.to_owned(), value)],
    }
}

/// Sets the dotted `path` of a table. Errors name `key`, which is the same place as the user knows it.
pub(crate) fn insert(table: &mut Table, path: &str, value: Value, key: &str) -> Result<(), SettingsError> {
    let mut parts = path.split('.');
    let mut place = table.entry(parts.next().unwrap_or_default()).or_insert(Table::new().into());
    for part in parts {
        place = match place {
            Value::Table(table) => table.entry(part).or_insert(Table::new().into()),
            Value::Array(list) => {
                let problem =
                    format!("needs an entry's number, from 0, in place of `{part}`; the list has {}", list.len());
                part.parse().ok().and_then(|at: usize| list.get_mut(at)).ok_or_else(|| invalid(key, problem))?
            }
            _ => return Err(invalid(key, format!("goes on past a plain value; drop `.{part}`"))),
        };
    }
    // An empty section sets none of its keys, so it must not wipe out their defaults.
    if !(place.is_table() && value.as_table().is_some_and(Table::is_empty)) {
        *place = value;
    }
    Ok(())
}

/// Takes the value at a dotted `path` out of a table.
pub(crate) fn remove(table: &mut Table, path: &str) {
    let Some((first, rest)) = path.split_once('.') else { return drop(table.remove(path)) };
    match (table.get_mut(first), rest.split_once('.')) {
        (Some(Value::Table(inner)), _) => remove(inner, rest),
        (Some(Value::Array(list)), Some((at, rest))) => {
            let entry = at.parse().ok().and_then(|at: usize| list.get_mut(at)?.as_table_mut());
            entry.into_iter().for_each(|inner| remove(inner, rest));
        }
        _ => {}
    }
}
