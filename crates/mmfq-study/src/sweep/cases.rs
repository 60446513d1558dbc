//! An experiment's cases, from its scenarios, its listed cases and its varied keys.

use mmfq_keys::{Entry, Layers, SettingsError, invalid};
use toml::Value;

use super::factor::{Factor, Level, SCENARIO, monotonic_key};
use super::lists::listed;
use super::overrides::{Overrides, in_words};

pub(super) const MAX_CELLS: usize = 100_000;

/// A case before its cells are made.
#[derive(Clone, Default)]
pub(super) struct Draft {
    pub labels: Vec<String>,
    /// A preset or a file. A case has one once all its factors have come together.
    pub scenario: Option<String>,
    pub changes: Layers,
    pub pretrain: Layers,
}

impl Draft {
    /// One of the listed cases. Without a label it is named after its scenario and its changes.
    pub fn listed(label: Option<String>, scenario: Option<String>, changes: Layers, pretrain: Layers) -> Self {
        let in_words = changes.entries().iter().map(|entry| in_words(&entry.key, &entry.value));
        let labels = label.map_or_else(|| scenario.iter().cloned().chain(in_words).collect(), |label| vec![label]);
        Self { labels, scenario, changes, pretrain }
    }

    /// Its heading. That of an experiment's only case is its scenario.
    pub fn label(&self) -> String {
        if self.labels.is_empty() { self.scenario.clone().unwrap_or_default() } else { self.labels.join(", ") }
    }

    fn and(&self, other: &Self) -> Self {
        Self {
            labels: [&self.labels[..], &other.labels].concat(),
            scenario: self.scenario.clone().or(other.scenario.clone()),
            changes: self.changes.clone().and(&other.changes),
            pretrain: self.pretrain.clone().and(&other.pretrain),
        }
    }

    fn level(&self, overrides: &Overrides) -> Level {
        let label = self.label() + &overrides.amendment(&self.changes, &self.pretrain);
        let scenario = self.scenario.iter().map(|name| (SCENARIO.to_owned(), name.clone()));
        Level { label, values: scenario.chain(overrides.as_run(&self.changes, &self.pretrain)).collect() }
    }
}

/// Every scenario with every listed case and every combination of the varied keys, if there is `room` for them, and
/// the factors that they are the product of. Listed cases that name their own scenarios take the place of `scenarios`.
pub(super) fn drafts(
    scenarios: Option<Vec<String>>,
    cases: Vec<Draft>,
    vary: &Layers,
    overrides: &Overrides,
    room: usize,
) -> Result<(Vec<Draft>, Vec<Factor>), SettingsError> {
    let n_naming = cases.iter().filter(|case| case.scenario.is_some()).count();
    let (by_scenario, cases) = match scenarios {
        _ if (1..cases.len()).contains(&n_naming) => {
            return Err(invalid("cases", "has a `scenario` in some cases and not in others; give each its own"));
        }
        Some(_) if n_naming > 0 => {
            return Err(invalid("scenarios", "has no effect, since each case names its `scenario`; remove it"));
        }
        None if n_naming > 0 => (cases, Vec::new()),
        scenarios => {
            let names = listed("scenarios", scenarios)?;
            let of_scenario = |name: &String| Draft {
                labels: if names.len() > 1 { vec![name.clone()] } else { Vec::new() },
                scenario: Some(name.clone()),
                ..Draft::default()
            };
            (names.iter().map(of_scenario).collect(), cases)
        }
    };
    let levels_of = |axis: &[Draft]| axis.iter().map(|draft| draft.level(overrides)).collect::<Vec<_>>();
    let mut factors = vec![Factor { key: Some(SCENARIO.into()), levels: levels_of(&by_scenario) }];
    let mut axes = vec![by_scenario];
    if !cases.is_empty() {
        let levels = levels_of(&cases);
        factors.push(Factor { key: monotonic_key(&levels), levels });
        axes.push(cases);
    }
    for Entry { key, value, origin } in vary.entries() {
        let values = value.as_array().filter(|values| !values.is_empty());
        let values =
            values.ok_or_else(|| invalid(&format!("vary.{key}"), "must be a list of values, such as [1, 2]"))?;
        let with_value = |value: &Value| {
            let changes = Layers::of([(key.clone(), value.clone())].into_iter().collect(), (**origin).clone())?;
            Ok(Draft::listed(Some(in_words(key, value)), None, changes, Layers::default()))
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
