//! What a row of the table of metrics holds, and the macro that makes structs of the rows.

use crate::accumulation::Accumulation;

/// One row of the table of metrics, [`Metric::ALL`].
#[derive(Clone, Copy, Debug)]
pub struct Metric {
    /// Its field, and its key in JSON, Python, `metrics.csv` and checkpoints.
    pub name: &'static str,
    /// Its heading in reports, without the unit.
    pub label: &'static str,
    /// Its heading in a terminal, where that is not the one in reports.
    pub short_label: Option<&'static str>,
    /// The unit or range that it is shown in; empty for a plain number.
    pub unit: &'static str,
    /// The size of that unit in the field's own: 10⁶ for a rate that is kept in bit/s and shown in Mbit/s.
    pub unit_size: f64,
    /// Its name among a sweep's measures, where that is not [`Self::name`] with hyphens.
    pub measure: Option<&'static str>,
    /// Tables list the metrics by rising rank.
    pub rank: u32,
    /// Whether more of it is better, or less. If it is neither, tables mark no best policy.
    pub is_more_better: Option<bool>,
    /// Its decimals in a report.
    pub decimals: usize,
    /// Its decimals in `metrics.csv`.
    pub csv_decimals: usize,
    /// The metric that it equals wherever it has no value of its own.
    pub otherwise: Option<&'static str>,
    pub(crate) accumulation: Accumulation,
}

impl Metric {
    /// A row that is listed last and shown with three decimals. The table gives it its name.
    pub(crate) const fn new(label: &'static str, unit: &'static str, accumulation: Accumulation) -> Self {
        Self {
            name: "",
            label,
            short_label: None,
            unit,
            unit_size: 1.0,
            measure: None,
            rank: u32::MAX,
            is_more_better: None,
            decimals: 3,
            csv_decimals: 6,
            otherwise: None,
            accumulation,
        }
    }

    /// Its heading in reports, with the unit.
    pub fn heading(&self) -> String {
        if self.unit.is_empty() { self.label.to_owned() } else { format!("{} ({})", self.label, self.unit) }
    }

    /// Its heading in a terminal.
    pub fn short_heading(&self) -> String {
        self.short_label.map_or_else(|| self.heading(), str::to_owned)
    }

    /// Its name in sweep files and in a report's CSV.
    pub fn measure_name(&self) -> String {
        self.measure.map_or_else(|| self.name.replace('_', "-"), str::to_owned)
    }
}

/// The type of a field that every result has, where others have `Option`.
pub(crate) type Always<T> = T;

/// A field from a value that may be absent. The enclosing function gives `None` if the field must have one.
macro_rules! field {
    (Option, $value:expr) => {
        $value
    };
    (Always, $value:expr) => {
        $value?
    };
}

/// Makes `Metric::ALL`, `Metrics` and `Score` of rows that read `name: Always = row,` or `name: Option = row,`.
macro_rules! metric_table {
    (
        every_episode { $($(#[$doc:meta])* $name:ident: $presence:ident = $row:expr,)* }
        held_out_only { $($(#[$held_doc:meta])* $held_name:ident: $held_presence:ident = $held_row:expr,)* }
    ) => {
        impl Metric {
            /// The metrics of every episode, which are the fields of [`Metrics`].
            pub const OF_EVERY_EPISODE: &[Self] = &[$(Self { name: stringify!($name), ..$row },)*];

            /// The metrics that only held-out episodes have, since they would slow learning down.
            pub const HELD_OUT_ONLY: &[Self] = &[$(Self { name: stringify!($held_name), ..$held_row },)*];

            /// Every metric. These are the fields of [`Score`].
            pub const ALL: &[Self] = &[
                $(Self { name: stringify!($name), ..$row },)*
                $(Self { name: stringify!($held_name), ..$held_row },)*
            ];
        }

        /// What is measured in every episode, also while learning.
        #[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        pub struct Metrics {
            $($(#[$doc])* pub $name: $presence<f64>,)*
        }

        impl Metrics {
            /// The metric with a name, if it has a value.
            pub fn get(&self, name: &str) -> Option<f64> {
                match name {
                    $(stringify!($name) => self.$name.into(),)*
                    _ => None,
                }
            }

            /// Metrics from the value under each name; nothing if one that is not optional has no value.
            pub fn from_names(value: impl Fn(&str) -> Option<f64>) -> Option<Self> {
                Some(Self { $($name: field!($presence, value(stringify!($name))),)* })
            }
        }

        /// What is measured in a held-out episode, or a statistic of each metric over several episodes.
        #[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        pub struct Score<T = f64> {
            $($(#[$doc])* pub $name: $presence<T>,)*
            $($(#[$held_doc])* pub $held_name: $held_presence<T>,)*
        }

        impl<T: Copy> Score<T> {
            /// The metric with a name, if it has a value.
            pub fn get(&self, name: &str) -> Option<T> {
                match name {
                    $(stringify!($name) => self.$name.into(),)*
                    $(stringify!($held_name) => self.$held_name.into(),)*
                    _ => None,
                }
            }

            /// A score from the value under each name; nothing if one that is not optional has no value.
            pub fn from_names(value: impl Fn(&str) -> Option<T>) -> Option<Self> {
                Some(Self {
                    $($name: field!($presence, value(stringify!($name))),)*
                    $($held_name: field!($held_presence, value(stringify!($held_name))),)*
                })
            }
        }
    };
}

pub(crate) use {field, metric_table};
