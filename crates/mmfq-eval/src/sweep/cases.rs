//! An experiment's cases, from its scenarios, its listed cases and its varied keys.

use mmfq_env::{SettingsError, invalid};
use toml::{Table, Value};

use super::expand::dotted;
use super::file::CaseKeys;

pub(super) const MAX_CELLS: usize = 100_000;

/// A case before its cells are made.
#[derive(Clone, Default)]
pub(super) struct Draft {
    pub labels: Vec<String>,
    pub scenario: usize,
    pub changes: Vec<(String, Value)>,
    pub pretrain: Vec<(String, Value)>,
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Every scenario with every listed case and every combination of the varied keys, if there is `room` for them.
pub(super) fn drafts(
    scenarios: &[String],
    cases: &[CaseKeys],
    vary: [&Table; 2],
    room: usize,
) -> Result<Vec<Draft>, SettingsError> {
    let setting = |(key, value): &(String, Value)| format!("{key} = {}", plain(value));
    let label_of =
        |scenario: usize| scenarios.get(scenario).filter(|_| scenarios.len() > 1).cloned().into_iter().collect();
    let mut axes = vec![
        (0..scenarios.len())
            .map(|scenario| Draft { labels: label_of(scenario), scenario, ..Draft::default() })
            .collect::<Vec<_>>(),
    ];
    if !cases.is_empty() {
        let case = |keys: &CaseKeys| {
            let changes = dotted(&keys.set);
            let labels = keys.label.clone().map_or_else(|| changes.iter().map(setting).collect(), |label| vec![label]);
            Draft { labels, changes, pretrain: dotted(&keys.pretrain), ..Draft::default() }
        };
        axes.push(cases.iter().map(case).collect());
    }
    for (key, values) in vary.into_iter().flat_map(dotted) {
        let values = values.as_array().filter(|values| !values.is_empty());
        let values =
            values.ok_or_else(|| invalid(&format!("vary.{key}"), "must be a list of values, such as [1, 2]"))?;
        let change = values.iter().map(|value| (key.clone(), value.clone()));
        axes.push(
            change
                .map(|change| Draft { labels: vec![setting(&change)], changes: vec![change], ..Draft::default() })
                .collect(),
        );
    }
    if axes.iter().fold(1usize, |count, axis| count.saturating_mul(axis.len())) > room {
        return Err(invalid(
            "vary",
            format!("with the policies and seeds makes more than {MAX_CELLS} cells; split the sweep"),
        ));
    }
    let join = |a: &Draft, b: &Draft| Draft {
        labels: [&a.labels[..], &b.labels].concat(),
        scenario: a.scenario + b.scenario,
        changes: [&a.changes[..], &b.changes].concat(),
        pretrain: [&a.pretrain[..], &b.pretrain].concat(),
    };
    Ok(axes.iter().fold(vec![Draft::default()], |drafts, axis| {
        drafts.iter().flat_map(|a| axis.iter().map(move |b| join(a, b))).collect()
    }))
}

pub(super) fn number(draft: &Draft, key: &str) -> Option<f64> {
    let (_, value) = draft.changes.iter().rfind(|(changed, _)| changed == key)?;
    value.as_float().or(value.as_integer().map(|whole| whole as f64)).filter(|number| number.is_finite())
}

/// The first key whose value rises from each case to the next.
pub(super) fn varied_key(drafts: &[Draft]) -> Option<String> {
    let rises = |key: &&String| {
        drafts.windows(2).all(|two| number(&two[0], key).is_some() && number(&two[0], key) < number(&two[1], key))
    };
    drafts[0].changes.iter().map(|(key, _)| key).find(rises).filter(|_| drafts.len() > 1).cloned()
}
