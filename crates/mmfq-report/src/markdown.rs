//! Tables and the report as Markdown, in which users' text stays text.

use std::fmt::Write;

use mmfq_study::sweep::{Judgement, RULE, Results};

use crate::section::{Section, section_title};
use crate::table::Table;

fn escape(text: &str) -> String {
    let escaped = text.split_whitespace().collect::<Vec<_>>().join(" ");
    escaped.chars().flat_map(|c| "\\`*_[]<>|#&$~!".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

pub(crate) fn table(table: &Table) -> String {
    let lines = table.lines(escape, " | ");
    let rows: String = lines[1..].iter().map(|line| format!("| {line} |\n")).collect();
    format!("{}\n\n| {} |\n|---|{}\n{rows}", escape(&table.caption), lines[0], "--:|".repeat(table.columns.len()))
}

pub(crate) fn page(results: &Results, judgements: &[Judgement], sections: &[Section]) -> String {
    let mut page = format!("# {}\n", escape(&results.layout.title));
    let mut paragraph = |text: &str| {
        if !text.trim().is_empty() {
            let _ = write!(page, "\n{}\n", text.trim_end());
        }
    };
    results.caveats().iter().for_each(|caveat| paragraph(&format!("**{}**", escape(caveat))));
    paragraph(&escape(&results.layout.note));
    for group in judgements.chunk_by(|a, b| a.claim.section == b.claim.section) {
        paragraph(&format!("## {}", escape(section_title(&group[0]))));
        let row = |judgement: &Judgement| {
            let evidence = if let [(_, difference, _)] = &judgement.evidence[..] {
                format!("difference {difference}")
            } else {
                judgement.counts()
            };
            format!("| **{}** | {} | {evidence} |\n", judgement.verdict, escape(&judgement.claim.text))
        };
        paragraph(&format!(
            "| Verdict | Claim | Comparisons |\n|---|---|---|\n{}",
            group.iter().map(row).collect::<String>()
        ));
    }
    paragraph(if judgements.is_empty() { "" } else { RULE });
    for section in sections {
        paragraph(&format!("## {}", escape(&section.experiment.title)));
        paragraph(&escape(&section.experiment.note));
        section.tables.iter().for_each(|table| paragraph(&self::table(table)));
        results.failures(section.experiment).iter().for_each(|line| paragraph(&format!("- {}", escape(line))));
    }
    page
}
