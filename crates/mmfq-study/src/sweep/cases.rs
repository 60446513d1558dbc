//! An experiment's cases, from its scenarios, its listed cases and its varied keys.

use mmfq_keys::{Entry, Layers, SettingsError, invalid};
use toml::Value;

pub(super) const MAX_CELLS: usize = 100_000;

/// A case before its cells are made.
#[derive(Clone, Default)]
pub(super) struct Draft {
    pub labels: Vec<String>,
    pub scenario: usize,
    pub changes: Layers,
    pub pretrain: Layers,
}

/// A change as a heading shows it.
pub(super) fn in_words(key: &str, value: &Value) -> String {
    format!("{key} = {}", value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}

impl Draft {
    /// One of the listed cases. Without a label it is named after its changes.
    pub fn listed(label: Option<String>, changes: Layers, pretrain: Layers) -> Self {
        let after_changes = || changes.entries().iter().map(|entry| in_words(&entry.key, &entry.value)).collect();
        Self { labels: label.map_or_else(after_changes, |label| vec![label]), scenario: 0, changes, pretrain }
    }

    fn and(&self, other: &Self) -> Self {
        Self {
            labels: [&self.labels[..], &other.labels].concat(),
            scenario: self.scenario + other.scenario,
            changes: self.changes.clone().and(&other.changes),
            pretrain: self.pretrain.clone().and(&other.pretrain),
        }
    }

    /// The finite number that it gives a key.
    pub fn number(&self, key: &str) -> Option<f64> {
        let value = self.changes.get(key)?;
        value.as_float().or(value.as_integer().map(|whole| whole as f64)).filter(|number| number.is_finite())
    }
}

/// Every scenario with every listed case and every combination of the varied keys, if there is `room` for them.
pub(super) fn drafts(
    scenarios: &[String],
    listed: Vec<Draft>,
    vary: &Layers,
    room: usize,
) -> Result<Vec<Draft>, SettingsError> {
    let of_scenario = |(scenario, name): (usize, &String)| {
        let labels = if scenarios.len() > 1 { vec![name.clone()] } else { Vec::new() };
        Draft { labels, scenario, ..Draft::default() }
    };
    let mut axes = vec![scenarios.iter().enumerate().map(of_scenario).collect::<Vec<_>>()];
    axes.extend((!listed.is_empty()).then_some(listed));
    for Entry { key, value, origin } in vary.entries() {
        let values = value.as_array().filter(|values| !values.is_empty());
        let values =
            values.ok_or_else(|| invalid(&format!("vary.{key}"), "must be a list of values, such as [1, 2]"))?;
        let with_value = |value: &Value| {
            let changes = Layers::of([(key.clone(), value.clone())].into_iter().collect(), (**origin).clone())?;
            Ok(Draft::listed(Some(in_words(key, value)), changes, Layers::default()))
        };
        axes.push(values.iter().map(with_value).collect::<Result<_, SettingsError>>()?);
    }
    if axes.iter().fold(1usize, |count, axis| count.saturating_mul(axis.len())) > room {
        let problem = format!("with the policies and seeds makes more than {MAX_CELLS} cells; split the sweep");
        return Err(invalid("vary", problem));
    }
    Ok(axes.iter().fold(vec![Draft::default()], |drafts, axis| {
        drafts.iter().flat_map(|draft| axis.iter().map(move |other| draft.and(other))).collect()
    }))
}

/// The first key whose value rises from each case to the next.
pub(super) fn varied_key(drafts: &[Draft]) -> Option<String> {
    let rises = |key: &&String| {
        drafts.windows(2).all(|two| two[0].number(key).is_some() && two[0].number(key) < two[1].number(key))
    };
    drafts[0].changes.entries().iter().map(|entry| &entry.key).find(rises).filter(|_| drafts.len() > 1).cloned()
}
