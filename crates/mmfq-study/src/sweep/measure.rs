//! What a report can show of a cell: any row of the table of metrics, or of the table of measures of learning.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use mmfq_env::Metric;
use mmfq_eval::stats::absolute_deviations;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::ending::{CellScores, Curve};
use super::learning_measures::{LEARNING_MEASURES, LEARNING_REWARD, Notation, Reading, Source};

/// A row of either table, in one form.
struct Row {
    name: String,
    label: String,
    notation: Notation,
    is_more_better: Option<bool>,
    quantity: Quantity,
}

#[derive(Clone, Copy)]
enum Quantity {
    HeldOut(&'static Metric),
    Learning(Source),
}

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let held_out = Metric::by_rank().into_iter().map(|metric| Row {
        name: metric.measure_name(),
        label: metric.heading(),
        notation: Notation::Decimals(metric.decimals),
        is_more_better: metric.is_more_better,
        quantity: Quantity::HeldOut(metric),
    });
    let learning = LEARNING_MEASURES.iter().map(|measure| Row {
        name: measure.name.to_owned(),
        label: measure.label.to_owned(),
        notation: measure.notation,
        is_more_better: measure.is_more_better,
        quantity: Quantity::Learning(measure.source),
    });
    held_out.chain(learning).collect()
});

static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| Measure::all().map(Measure::name).collect());

/// One number for each seed. The default is the held-out reward.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Measure {
    row_index: usize,
}

impl Measure {
    /// Every measure: the held-out metrics, and then those of learning.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..ROWS.len()).map(|row_index| Self { row_index })
    }

    /// The measure that sweep files call by a name.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|measure| measure.name() == name)
    }

    /// The reward while learning, which learning curves show.
    pub fn learning_reward() -> Self {
        Self::named(LEARNING_REWARD).expect("the table has that row")
    }

    fn row(self) -> &'static Row {
        &ROWS[self.row_index]
    }

    /// Its name in sweep files and CSV.
    pub fn name(self) -> &'static str {
        &self.row().name
    }

    /// Its heading, with the unit.
    pub fn label(self) -> &'static str {
        &self.row().label
    }

    /// A value as tables show it.
    pub fn show(self, value: f64) -> String {
        match self.row().notation {
            // A value that rounds to 0 has no sign to show.
            Notation::Decimals(decimals) if value.abs() <= 0.5 / 10f64.powi(decimals as i32) => {
                format!("{:.decimals$}", 0.0)
            }
            Notation::Decimals(decimals) => format!("{value:.decimals$}"),
            Notation::Scientific => format!("{value:.1e}"),
        }
    }

    /// Whether more of it is better, or less; nothing if it is neither.
    pub fn is_more_better(self) -> Option<bool> {
        self.row().is_more_better
    }

    /// Whether a seed's value says something only beside those of other seeds.
    pub fn needs_several_seeds(self) -> bool {
        matches!(self.row().quantity, Quantity::Learning(Source::SpreadOverSeeds(_)))
    }

    /// Whether it depends on the reward that counts as converged. Its lower bounds then mean "not reached".
    pub fn needs_threshold(self) -> bool {
        matches!(self.row().quantity, Quantity::Learning(Source::Threshold(_) | Source::HeldOutThreshold(_)))
    }

    /// Whether it has values only where learners are scored along the way.
    pub fn needs_held_out_curve(self) -> bool {
        matches!(self.row().quantity, Quantity::Learning(Source::HeldOutCurve(_) | Source::HeldOutThreshold(_)))
    }

    /// Whether it has values only where a sweep sets `best_response_episodes`.
    pub fn needs_best_response(self) -> bool {
        matches!(self.row().quantity, Quantity::Learning(Source::BestResponse(_)))
    }

    /// Each seed's value, from what [`Self::of`] gave for all seeds.
    pub fn across_seeds(self, values: &[f64]) -> Vec<f64> {
        if self.needs_several_seeds() { absolute_deviations(values) } else { values.to_vec() }
    }

    /// A cell's value, if it has one. For a spread over seeds, it is the number whose spread
    /// [`Self::across_seeds`] takes.
    pub fn of(self, cell: &CellScores, threshold: f64) -> Option<Reading> {
        match self.row().quantity {
            Quantity::HeldOut(metric) => {
                let score = &cell.evaluation.mean;
                let value = score.get(metric.name).or_else(|| score.get(metric.otherwise?))?;
                Some(Reading::exact(value / metric.unit_size))
            }
            Quantity::Learning(Source::Cell(read) | Source::SpreadOverSeeds(read)) => read(cell).map(Reading::exact),
            Quantity::Learning(Source::Threshold(read)) => read(cell, threshold),
            Quantity::Learning(Source::HeldOutCurve(read)) => read(cell.curve(Curve::HeldOut)?).map(Reading::exact),
            Quantity::Learning(Source::HeldOutThreshold(read)) => read(cell.curve(Curve::HeldOut)?, threshold),
            Quantity::Learning(Source::BestResponse(read)) => read(cell),
        }
    }
}

impl Default for Measure {
    fn default() -> Self {
        Self::named("reward").expect("the table of metrics has the reward")
    }
}

impl fmt::Debug for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name().fmt(f)
    }
}

impl Serialize for Measure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Measure {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::named(&name).ok_or_else(|| D::Error::unknown_variant(&name, &NAMES))
    }
}

impl JsonSchema for Measure {
    fn schema_name() -> Cow<'static, str> {
        "Measure".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "enum": *NAMES })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_measure_has_a_name_of_its_own_that_can_name_a_file() {
        for measure in Measure::all() {
            assert_eq!(Measure::named(measure.name()), Some(measure));
            assert!(measure.name().chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-')), "{measure:?}");
        }
    }
}
