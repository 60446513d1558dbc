//! What tells an experiment's cases apart. The cases are every combination of its factors' levels.

use serde::{Deserialize, Serialize};

/// The key of the factor whose levels are the scenarios.
pub const SCENARIO: &str = "scenario";

/// The scenarios, the listed cases, or one varied key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Factor {
    /// `scenario` or the varied key. Listed cases have one only if some key rises or falls from each to the next.
    pub key: Option<String>,
    /// Its levels, in the file's order.
    pub levels: Vec<Level>,
}

/// One scenario, listed case or value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Level {
    /// Its part of a case's label.
    pub label: String,
    /// The keys that it sets, each with the value that was run.
    pub values: Vec<(String, String)>,
}

impl Factor {
    /// Whether its levels are the scenarios.
    pub fn is_of_scenarios(&self) -> bool {
        self.key.as_deref() == Some(SCENARIO)
    }

    /// Its key's value at each level, if those are several numbers that all differ.
    pub fn numbers(&self) -> Option<Vec<f64>> {
        let key = self.key.as_ref().filter(|_| self.levels.len() > 1 && !self.is_of_scenarios())?;
        let numbers: Vec<_> = self.levels.iter().map(|level| level.number(key)).collect::<Option<_>>()?;
        let mut sorted = numbers.clone();
        sorted.sort_by(f64::total_cmp);
        sorted.is_sorted_by(|lower, higher| lower < higher).then_some(numbers)
    }
}

impl Level {
    /// The value that it gives a key.
    pub fn value(&self, key: &str) -> Option<&str> {
        self.values.iter().rfind(|(own, _)| own == key).map(|(_, value)| value.as_str())
    }

    pub(super) fn number(&self, key: &str) -> Option<f64> {
        self.value(key)?.parse().ok().filter(|number: &f64| number.is_finite())
    }
}

/// The first key whose value rises from each level to the next, or falls.
pub(super) fn monotonic_key(levels: &[Level]) -> Option<String> {
    let is_monotonic = |key: &&String| {
        let numbers: Option<Vec<_>> = levels.iter().map(|level| level.number(key)).collect();
        numbers.is_some_and(|numbers| numbers.is_sorted_by(|a, b| a < b) || numbers.is_sorted_by(|a, b| a > b))
    };
    levels.first()?.values.iter().map(|(key, _)| key).find(is_monotonic).cloned()
}
