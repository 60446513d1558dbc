//! One experiment's part of a report, before it is given a format.

use mmfq_study::sweep::{Experiment, Results};
use rayon::prelude::*;

use crate::chart::{Drawing, Styles};
use crate::figures::{Figure, Source};
use crate::leaderboard::Leaderboard;
use crate::scores::Scores;
use crate::table::Table;
use crate::{curve_figures, tables, trials};

pub(crate) struct Section<'a> {
    pub experiment: &'a Experiment,
    /// One for each of its measures.
    pub scores: Vec<Scores>,
    /// It stands at the top of the report.
    pub leaderboard: Option<Leaderboard>,
    pub tables: Vec<Table>,
    pub figures: Vec<Drawn>,
}

/// A figure that has been drawn.
pub(crate) struct Drawn {
    /// Names its files.
    pub name: String,
    pub caption: String,
    /// Whether it has two columns of panels.
    pub is_wide: bool,
    pub drawing: Drawing,
    pub svg: String,
}

/// A file that a page links to.
pub(crate) struct Download {
    pub words: String,
    /// From the sweep's folder.
    pub path: String,
    pub text: String,
}

impl<'a> Section<'a> {
    pub fn of(results: &Results, experiment: &'a Experiment, styles: &Styles, caveats: &[String]) -> Self {
        let scores: Vec<_> =
            experiment.measures.iter().map(|&measure| Scores::of(results, experiment, measure)).collect();
        let mut tables = tables::of(results, experiment, &scores);
        tables.extend(tables::of_held_out_slots(results, experiment));
        tables.extend(trials::tables(results, experiment));
        let source = Source { results, experiment, styles, caveats };
        let mut figures = source.figures(&scores);
        figures.extend(curve_figures::of(&source));
        let draw = |Figure { name, caption, chart }| {
            let drawing = Drawing::of(&chart);
            Drawn { name, caption, is_wide: chart.panels.len() > 1, svg: drawing.svg(), drawing }
        };
        let leaderboard = Leaderboard::of(results, experiment);
        Self { experiment, scores, leaderboard, tables, figures: figures.into_par_iter().map(draw).collect() }
    }
}
