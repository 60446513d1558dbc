//! Tables and the report as Markdown, in which users' text stays text.

use std::fmt::Write;

use mmfq_study::sweep::{Judgement, RULE, Rank, Results};

use crate::overview::{claim_groups, policies, tally};
use crate::section::Section;
use crate::table::{Entry, Table};

fn escape(text: &str) -> String {
    let escaped = text.split_whitespace().collect::<Vec<_>>().join(" ");
    escaped.chars().flat_map(|c| "\\`*_[]<>|#&$~!".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

fn entry(entry: &Entry) -> String {
    let value = escape(&entry.value);
    let marked = match entry.rank {
        Some(Rank::Best) => format!("**{value}**"),
        Some(Rank::Tied) => format!("† {value}"),
        None => value,
    };
    entry.notes().fold(marked, |line, note| format!("{line} ({})", escape(&note)))
}

pub(crate) fn table(table: &Table) -> String {
    let row = |first: &str, rest: Vec<String>| format!("| {} | {} |\n", escape(first), rest.join(" | "));
    let mut text = format!("{}\n", escape(&table.caption));
    for block in table.blocks() {
        let columns = &table.columns[block.clone()];
        if !columns[0].group.is_empty() {
            text += &format!("\n**{}**\n", escape(&columns[0].group));
        }
        text += "\n";
        text += &row(table.corner, columns.iter().map(|column| escape(&column.heading)).collect());
        text += &format!("|---|{}\n", "--:|".repeat(columns.len()));
        text.extend(
            table.rows.iter().map(|(label, entries)| row(label, entries[block.clone()].iter().map(entry).collect())),
        );
    }
    text
}

fn claim(judgement: &Judgement) -> String {
    let mut evidence = match &judgement.evidence[..] {
        [only] => format!("difference {}", only.difference),
        _ => judgement.counts(),
    };
    let mut reasons: Vec<_> =
        judgement.evidence.iter().map(|row| &*row.reason).filter(|reason| !reason.is_empty()).collect();
    reasons.sort_unstable();
    reasons.dedup();
    evidence.extend(reasons.iter().map(|reason| format!("; {}", escape(reason))));
    format!("| **{}** | {} | {evidence} |\n", judgement.verdict, escape(&judgement.claim.text))
}

pub(crate) fn page<'a>(
    results: &Results,
    judgements: &[Judgement],
    sections: impl Iterator<Item = &'a Section<'a>> + Clone,
) -> String {
    let mut page = format!("# {}\n", escape(&results.layout.title));
    let mut paragraph = |text: &str| {
        if !text.trim().is_empty() {
            let _ = write!(page, "\n{}\n", text.trim_end());
        }
    };
    paragraph(&escape(&results.layout.version_note().unwrap_or_default()));
    results.caveats().iter().for_each(|caveat| paragraph(&format!("**{}**", escape(caveat))));
    paragraph(&escape(&results.layout.note));
    for board in sections.clone().filter_map(|section| section.leaderboard.as_ref()) {
        paragraph(&format!("## {}", escape(&board.heading)));
        paragraph(&table(&board.table));
    }
    if !judgements.is_empty() {
        paragraph(&format!(
            "Claims: {}.",
            tally(judgements).map(|(verdict, count)| format!("{verdict} {count}")).join(", ")
        ));
    }
    let policy = |(label, summary): (&String, &String)| format!("- **{}**: {}\n", escape(label), escape(summary));
    paragraph(&policies(&results.layout).into_iter().map(policy).collect::<String>());
    for (heading, group) in claim_groups(judgements) {
        paragraph(&format!("## {}", escape(heading)));
        paragraph(&format!(
            "| Verdict | Claim | Comparisons |\n|---|---|---|\n{}",
            group.iter().map(claim).collect::<String>()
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
