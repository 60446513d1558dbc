//! Checks on the lists in a sweep file, and on the tables that lie under their labels.

use std::collections::BTreeSet;

use mmfq_keys::{Entry, Layers, SettingsError, covers, fold_name, invalid};

/// Refuses a list that holds an item twice.
pub(super) fn distinct<T: Ord + std::fmt::Debug>(key: &str, items: &[T]) -> Result<(), SettingsError> {
    let mut met = BTreeSet::new();
    match items.iter().find(|&item| !met.insert(item)) {
        Some(twice) => Err(invalid(key, format!("has {twice:?} twice; make them differ"))),
        None => Ok(()),
    }
}

/// A list that must be given, with at least one item and none twice.
pub(super) fn listed<T: Ord + std::fmt::Debug>(key: &str, items: Option<Vec<T>>) -> Result<Vec<T>, SettingsError> {
    let items = items
        .filter(|items| !items.is_empty())
        .ok_or_else(|| invalid(key, "is missing or empty; list at least one"))?;
    distinct(key, &items).map(|()| items)
}

/// The label among some that an entry lies under. Labels may hold dots, so the longest counts.
pub(super) fn label_of<'a>(entry: &Entry, labels: &'a [String]) -> Option<&'a String> {
    let key = fold_name(&entry.key);
    labels.iter().filter(|label| covers(&fold_name(label), &key)).max_by_key(|label| label.len())
}

/// The entries of the table `key` that lie under one of some labels, without it.
pub(super) fn under_label(all: &Layers, key: &str, label: &str, labels: &[String]) -> Result<Layers, SettingsError> {
    let is_alike = |other: &String| fold_name(other) == fold_name(label);
    let n_parts = label.split('.').count();
    let without_label =
        |entry: &Entry| Entry { key: entry.key.splitn(n_parts + 1, '.').skip(n_parts).collect(), ..entry.clone() };
    let own: Layers =
        all.entries().iter().filter(|entry| label_of(entry, labels).is_some_and(is_alike)).map(without_label).collect();
    let problem = match labels.iter().find(|other| *other != label && is_alike(other)) {
        Some(twin) if !own.entries().is_empty() => {
            format!("could also mean `{twin}`, since keys ignore case, spaces, - and _; rename one")
        }
        _ if own.entries().iter().any(|entry| entry.key.is_empty()) => {
            "needs keys under it, such as `train.discount` or `options.power_level`".to_owned()
        }
        _ => return Ok(own),
    };
    Err(invalid(&format!("{key}.{label}"), problem))
}

/// Refuses an entry of the table `key` that lies under none of the labels of the list `of_labels`.
pub(super) fn check_under_labels(
    all: &Layers,
    key: &str,
    labels: &[String],
    of_labels: &str,
) -> Result<(), SettingsError> {
    let Some(stray) = all.entries().iter().find(|entry| label_of(entry, labels).is_none()) else { return Ok(()) };
    // A label with a comma would read as two.
    let shown = labels.iter().map(|label| if label.contains(',') { format!("{label:?}") } else { label.clone() });
    let hint = mmfq_keys::hint(stray.key.split('.').next().unwrap_or_default(), shown);
    Err(invalid(&format!("{key}.{}", stray.key), format!("lies under no label in `{of_labels}`; {hint}")))
}
