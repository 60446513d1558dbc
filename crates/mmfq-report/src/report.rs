//! Writes a sweep's report.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use mmfq_study::Error;
use mmfq_study::run::{CURVE, Run};
use mmfq_study::store::{Worth, create_folder, replace};
use mmfq_study::sweep::exports::{
    BEST_RESPONSE, FILES, HELD_OUT, KEPT_POLICIES, LEADERBOARD, PDF_MARK, is_users_pdf, optional_files, remove_exports,
};
use mmfq_study::sweep::{Curve, Experiment, Judgement, Results, judge};
use rayon::prelude::*;

use crate::chart::Styles;
use crate::leaderboard::{Leaderboard, LeaderboardRow};
use crate::run_curve::run_curve;
use crate::section::{Download, Drawn, Section};
use crate::{html, latex, markdown, marl_eval, text, tidy};

/// A report that has been written.
#[derive(Clone, Debug)]
pub struct Report {
    /// The HTML page.
    pub page: PathBuf,
    /// The sweep file's `version`.
    pub version: Option<String>,
    /// The rows of every experiment's leaderboard.
    pub leaderboard: Vec<LeaderboardRow>,
    /// The same as text for a terminal.
    pub leaderboard_text: String,
    /// Each claim's verdict.
    pub judgements: Vec<Judgement>,
    /// Ways in which the run differs from its file, and cells that are missing or failed.
    pub caveats: Vec<String>,
    /// Each winner of tuning whose value lies at the edge of those tried, or that has no score.
    pub doubts: Vec<String>,
}

/// Writes the report of a sweep's folder into it, on the current rayon pool. Cells that have not run yet are shown as
/// missing.
///
/// # Errors
///
/// If the folder holds no sweep, a damaged cell, or cannot be written.
pub fn write(folder: impl AsRef<Path>) -> Result<Report, Error> {
    let folder = folder.as_ref();
    let results = Results::load(folder)?;
    let layout = &results.layout;
    let judgements = layout.claims.par_iter().map(|claim| judge(&results, claim)).collect::<Result<Vec<_>, _>>()?;
    let caveats = results.caveats();
    let styles = Styles::of(layout);
    let section = |experiment| (Section::of(&results, experiment, &styles, &caveats), data_of(&results, experiment));
    let sections: Vec<_> = layout.experiments.par_iter().map(section).collect();
    let data = data_of_sweep(&results, folder, &sections);

    let mut written = HashSet::new();
    for (section, data) in &sections {
        written.extend(save_section(folder, section, data)?);
    }
    // Which figures can be drawn depends on the cells that are there.
    remove_exports(folder, layout, &|name| written.contains(name))?;
    data.iter().try_for_each(|file| save(folder, &file.path, &file.text))?;
    draw_kept_curves(&results, folder)?;
    let [page, markdown_page, ..] = FILES;
    save(folder, markdown_page, markdown::page(&results, &judgements, sections.iter().map(|(section, _)| section)))?;
    save(folder, page, html::page(&results, &judgements, &data, &sections))?;
    let doubts = layout.searches().flat_map(|(experiment, tuning, search)| results.doubts(experiment, tuning, search));
    Ok(Report {
        page: folder.join(page),
        version: layout.version.clone(),
        leaderboard: leaderboard_rows(&sections),
        leaderboard_text: leaderboards(&sections).map(|board| text::table(&board.table) + "\n").collect(),
        judgements,
        caveats,
        doubts: doubts.collect(),
    })
}

fn leaderboards<'a>(sections: &'a [(Section, Vec<Download>)]) -> impl Iterator<Item = &'a Leaderboard> {
    sections.iter().filter_map(|(section, _)| section.leaderboard.as_ref())
}

fn leaderboard_rows(sections: &[(Section, Vec<Download>)]) -> Vec<LeaderboardRow> {
    leaderboards(sections).flat_map(|board| board.rows.clone()).collect()
}

fn save(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    let path = folder.join(name);
    path.parent().map_or(Ok(()), create_folder)?;
    replace(&path, bytes, Worth::Derived)
}

/// The CSV files that cover all experiments.
fn data_of_sweep(results: &Results, folder: &Path, sections: &[(Section, Vec<Download>)]) -> Vec<Download> {
    let [_, _, by_seed, summary, curves] = FILES;
    let scores: Vec<_> = sections.iter().map(|(section, _)| &section.scores[..]).collect();
    let mut files = vec![
        (by_seed, tidy::by_seed(results)),
        (summary, tidy::summary(results, &scores)),
        (curves, tidy::curves(results, Curve::Learning, "reward")),
    ];
    files.extend(optional_files(&results.layout).map(|name| match name {
        KEPT_POLICIES => (name, tidy::kept_policies(results, folder)),
        HELD_OUT => (name, tidy::curves(results, Curve::HeldOut, "reward")),
        BEST_RESPONSE => (name, tidy::curves(results, Curve::BestResponse, "gain")),
        LEADERBOARD => (name, tidy::leaderboard(leaderboard_rows(sections))),
        _ => (name, tidy::trials(results)),
    }));
    files.into_iter().map(|(name, text)| Download { words: name.into(), path: name.into(), text }).collect()
}

fn data_of(results: &Results, experiment: &Experiment) -> Vec<Download> {
    let name = &experiment.name;
    let curves = tidy::curves_by_seed(results, experiment).map(|text| Download {
        words: "each seed's curves (CSV)".into(),
        path: format!("curves/{name}.csv"),
        text,
    });
    let for_marl_eval = marl_eval::of(results, experiment).map(|(text, left_out)| {
        let without = if left_out.is_empty() { String::new() } else { format!(", without {}", left_out.join(", ")) };
        Download { words: format!("for marl-eval (JSON{without})"), path: format!("marl-eval/{name}.json"), text }
    });
    curves.into_iter().chain(for_marl_eval).collect()
}

/// Saves a section's tables, figures and data, and gives their names.
fn save_section(folder: &Path, section: &Section, data: &[Download]) -> Result<Vec<String>, Error> {
    let saved = |name: String, text: &str| save(folder, &name, text).map(|()| name);
    let mut names = section.figures.par_iter().map(|figure| save_pdf(folder, figure)).collect::<Result<Vec<_>, _>>()?;
    for figure in &section.figures {
        names.push(saved(format!("figures/{}.svg", figure.name), &figure.svg)?);
    }
    for table in section.leaderboard.iter().map(|board| &board.table).chain(&section.tables) {
        names.push(saved(format!("tables/{}.tex", table.name), &latex::table(table))?);
        names.push(saved(format!("tables/{}.md", table.name), &markdown::table(table))?);
    }
    for file in data {
        names.push(saved(file.path.clone(), &file.text)?);
    }
    Ok(names)
}

fn save_pdf(folder: &Path, figure: &Drawn) -> Result<String, Error> {
    let name = format!("figures/{}.pdf", figure.name);
    let path = folder.join(&name);
    if is_users_pdf(&path) {
        tracing::warn!("{} is not the report's own, and stays as it is; move it to get today's figure", path.display());
        return Ok(name);
    }
    let pdf = figure.drawing.pdf().map_err(|cause| Error::folder(&path, format!("cannot be drawn: {cause}")))?;
    save(folder, &name, [&pdf, PDF_MARK].concat()).map(|()| name)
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
