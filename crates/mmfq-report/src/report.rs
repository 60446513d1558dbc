//! Writes a sweep's report.

use std::path::{Path, PathBuf};

use mmfq_study::Error;
use mmfq_study::run::{CURVE, Run};
use mmfq_study::store::{Worth, create_folder, replace};
use mmfq_study::sweep::exports::{BEST_RESPONSE, FILES, HELD_OUT, KEPT_POLICIES, optional_files, remove_exports};
use mmfq_study::sweep::{Curve, Judgement, Results, judge};

use crate::run_curve::run_curve;
use crate::section::Section;
use crate::{figures, html, latex, markdown, table, tidy, trials};

/// A report that has been written.
#[derive(Clone, Debug)]
pub struct Report {
    /// The HTML page.
    pub page: PathBuf,
    /// Each claim's verdict.
    pub judgements: Vec<Judgement>,
    /// Ways in which the run differs from its file, and cells that are missing or failed.
    pub caveats: Vec<String>,
    /// Each winner of tuning whose value lies at the edge of those tried, or that has no score.
    pub doubts: Vec<String>,
}

/// Writes the report of a sweep's folder into it. Cells that have not run yet are shown as missing.
///
/// # Errors
///
/// If the folder holds no sweep, a damaged cell, or cannot be written.
pub fn write(folder: impl AsRef<Path>) -> Result<Report, Error> {
    let folder = folder.as_ref();
    let results = Results::load(folder)?;
    let judgements = results.layout.claims.iter().map(|claim| judge(&results, claim)).collect::<Result<Vec<_>, _>>()?;
    let caveats = results.caveats();
    let sections: Vec<_> = (results.layout.experiments.iter())
        .map(|experiment| Section {
            experiment,
            tables: [table::of, table::of_held_out_slots, trials::tables]
                .iter()
                .flat_map(|of| of(&results, experiment))
                .collect(),
            figures: figures::of(&results, experiment, &caveats),
        })
        .collect();
    let [page, markdown_page, by_seed, summary, curves, figures, tables] = FILES.map(|name| folder.join(name));
    let save = |path: &Path, text: &str| replace(path, text, Worth::Derived);
    create_folder(&figures).and_then(|()| create_folder(&tables))?;
    // Which figures can be drawn depends on the cells that are there.
    let drawn = sections.iter().flat_map(|section| &section.figures).map(|figure| format!("{}.svg", figure.name));
    let drawn: Vec<_> = drawn.collect();
    remove_exports(&figures, &results.layout, &drawn)?;
    for section in &sections {
        for table in &section.tables {
            save(&tables.join(format!("{}.tex", table.name)), &latex::table(table))?;
            save(&tables.join(format!("{}.md", table.name)), &markdown::table(table))?;
        }
        for figure in &section.figures {
            save(&figures.join(format!("{}.svg", figure.name)), &figure.svg)?;
        }
    }
    save(&by_seed, &tidy::by_seed(&results))?;
    save(&summary, &tidy::summary(&results))?;
    save(&curves, &tidy::curves(&results, Curve::Learning, "reward"))?;
    for name in optional_files(&results.layout) {
        let text = match name {
            KEPT_POLICIES => tidy::kept_policies(&results, folder),
            HELD_OUT => tidy::curves(&results, Curve::HeldOut, "reward"),
            BEST_RESPONSE => tidy::curves(&results, Curve::BestResponse, "gain"),
            _ => tidy::trials(&results),
        };
        save(&folder.join(name), &text)?;
    }
    draw_kept_curves(&results, folder)?;
    save(&markdown_page, &markdown::page(&results, &judgements, &sections))?;
    save(&page, &html::page(&results, &judgements, &sections))?;
    let doubts =
        results.layout.searches().flat_map(|(experiment, tuning, search)| results.doubts(experiment, tuning, search));
    Ok(Report { page, judgements, caveats, doubts: doubts.collect() })
}

/// Gives each kept run folder the curve that `train` would have drawn. A cell cannot, as it knows nothing of plotting.
fn draw_kept_curves(results: &Results, folder: &Path) -> Result<(), Error> {
    let places = results.layout.experiments.iter().flat_map(|experiment| experiment.places());
    let kept = places.flat_map(|place| results.kept_runs(place, folder));
    for name in kept.flat_map(|(_, kept)| [kept.folder].into_iter().chain(kept.pretraining)) {
        let run_folder = folder.join(name);
        let curve = run_folder.join(CURVE);
        // A run that is missing or damaged does not hold up the report, whose scores are in the cells.
        if !curve.exists()
            && let Ok(run) = Run::open(&run_folder)
        {
            replace(&curve, run_curve(&run), Worth::Derived)?;
        }
    }
    Ok(())
}
