//! An experiment's cases, from its scenarios, its listed cases and its varied keys.

use mmfq_keys::{Entry, Layers, SettingsError, invalid};
use toml::Value;

use super::factor::{Factor, Level, SCENARIO, monotonic_key};
use super::overrides::{Overrides, in_words};

pub(super) const MAX_CELLS: usize = 100_000;

/// A case before its cells are made.
#[derive(Clone, Default)]
pub(super) struct Draft {
    pub labels: Vec<String>,
    pub scenario: usize,
    pub changes: Layers,
    pub pretrain: Layers,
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

    fn level(&self, overrides: &Overrides) -> Level {
        let label = self.labels.join(", ") + &overrides.amendment(&self.changes, &self.pretrain);
        Level { label, values: overrides.as_run(&self.changes, &self.pretrain) }
    }
}

/// Every scenario with every listed case and every combination of the varied keys, if there is `room` for them, and
/// the factors that they are the product of.
pub(super) fn drafts(
    scenarios: &[String],
    listed: Vec<Draft>,
    vary: &Layers,
    overrides: &Overrides,
    room: usize,
) -> Result<(Vec<Draft>, Vec<Factor>), SettingsError> {
    let of_scenario = |(scenario, name): (usize, &String)| {
        let labels = if scenarios.len() > 1 { vec![name.clone()] } else { Vec::new() };
        Draft { labels, scenario, ..Draft::default() }
    };
    let mut axes = vec![scenarios.iter().enumerate().map(of_scenario).collect::<Vec<_>>()];
    let levels_of = |axis: &[Draft]| axis.iter().map(|draft| draft.level(overrides)).collect::<Vec<_>>();
    let level_of_scenario =
        |name: &String| Level { label: name.clone(), values: vec![(SCENARIO.into(), name.clone())] };
    let mut factors =
        vec![Factor { key: Some(SCENARIO.into()), levels: scenarios.iter().map(level_of_scenario).collect() }];
    if !listed.is_empty() {
        let levels = levels_of(&listed);
        factors.push(Factor { key: monotonic_key(&levels), levels });
        axes.push(listed);
    }
    for Entry { key, value, origin } in vary.entries() {
        let values = value.as_array().filter(|values| !values.is_empty());
        let values =
            values.ok_or_else(|| invalid(&format!("vary.{key}"), "must be a list of values, such as [1, 2]"))?;
        let with_value = |value: &Value| {
            let changes = Layers::of([(key.clone(), value.clone())].into_iter().collect(), (**origin).clone())?;
            Ok(Draft::listed(Some(in_words(key, value)), changes, Layers::default()))
        };
        let axis: Vec<_> = values.iter().map(with_value).collect::<Result<_, SettingsError>>()?;
        factors.push(Factor { key: Some(key.clone()), levels: levels_of(&axis) });
        axes.push(axis);
    }
    if axes.iter().fold(1usize, |count, axis| count.saturating_mul(axis.len())) > room {
        let problem = format!("with the policies and seeds makes more than {MAX_CELLS} cells; split the sweep");
        return Err(invalid("vary", problem));
    }
    let drafts = axes.iter().fold(vec![Draft::default()], |drafts, axis| {
        drafts.iter().flat_map(|draft| axis.iter().map(move |other| draft.and(other))).collect()
    });
    Ok((drafts, factors))
}
