//! The sweeps that are part of mmfq, and the benchmark's finished cells.

use std::collections::HashMap;
use std::path::Path;

use mmfq_keys::fold_name;

use super::ending::CellScores;

/// A sweep that runs by its name.
#[derive(Clone, Copy)]
pub(super) struct Shipped {
    pub name: &'static str,
    /// Its sweep file.
    pub text: &'static str,
    /// The cases that its own methods were tuned on, and that an added one's search therefore gets.
    pub tuned_on: Option<[&'static str; 2]>,
    /// A JSON object with the scores of finished cells under their ids. `cargo xtask benchmark` writes it.
    cells: Option<&'static str>,
}

const ALL: [Shipped; 2] = [
    Shipped {
        name: "benchmark",
        text: include_str!("../../benchmark/benchmark.toml"),
        tuned_on: Some(["contested-40", "half-blind"]),
        cells: Some(include_str!("../../benchmark/cells.json")),
    },
    Shipped {
        name: "benchmark-tuning",
        text: include_str!("../../benchmark/tuning.toml"),
        tuned_on: None,
        cells: None,
    },
];

impl Shipped {
    /// The one with a name, in any letter case. As with presets, a file of that name is `./NAME`.
    pub fn named(name: &Path) -> Option<Self> {
        ALL.into_iter().find(|sweep| sweep.name == fold_name(&name.to_string_lossy()))
    }

    /// Every one's name.
    pub fn names() -> impl Iterator<Item = &'static str> {
        ALL.into_iter().map(|sweep| sweep.name)
    }

    pub fn has_cells(self) -> bool {
        self.cells.is_some()
    }

    /// Its finished cells by their ids, marked as shipped. An id covers all settings, so a changed cell is not there.
    pub fn cells(self) -> HashMap<String, CellScores> {
        let mut cells: HashMap<_, CellScores> =
            serde_json::from_str(self.cells.unwrap_or("{}")).expect("a test reads the shipped cells");
        cells.values_mut().for_each(|scores| scores.is_shipped = true);
        cells
    }
}
