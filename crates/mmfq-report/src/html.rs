//! The report as one page that needs no network and no scripts.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use mmfq_study::sweep::{Judgement, RULE, Rank, Results, Verdict};

use crate::overview::{claim_groups, policies, tally};
use crate::section::{Download, Drawn, Section};
use crate::table::{Entry, Table};

/// `data` holds the files of the whole sweep, and each section comes with its own.
pub(crate) fn page(
    results: &Results,
    judgements: &[Judgement],
    data: &[Download],
    sections: &[(Section, Vec<Download>)],
) -> String {
    let layout = &results.layout;
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (layout.title) }
                link rel="icon" href="data:,";
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                h1 { (layout.title) }
                @if let Some(note) = layout.version_note() { p { (note) } }
                @for caveat in results.caveats() { p.caveat { (caveat) } }
                p { (layout.note) }
                @for board in sections.iter().filter_map(|(section, _)| section.leaderboard.as_ref()) {
                    h2 { (board.heading) }
                    (table(&board.table))
                }
                (overview(results, judgements, data))
                // No experiment's name has a dot, so these ids are none of theirs.
                @for (at, (heading, group)) in claim_groups(judgements).enumerate() {
                    h2 id={ "claims." (at) } { (heading) }
                    @for judgement in group { (claim(judgement)) }
                }
                @if !judgements.is_empty() { p.small { (RULE) } }
                @for (one, data) in sections { (section(results, one, data)) }
                p.small {
                    "Scores are those of frozen policies on held-out episodes unless they say “while learning”. "
                    "IQM is the interquartile mean and SD the standard deviation over seeds. "
                    "A central policy sees the true state, as no real pair could. "
                    "Made by mmfq " (mmfq_study::VERSION) "."
                }
            }
        }
    };
    page.into_string()
}

fn overview(results: &Results, judgements: &[Judgement], data: &[Download]) -> Markup {
    let policies = policies(&results.layout);
    html! {
        @if !judgements.is_empty() {
            p.verdicts {
                "Claims: "
                @for (verdict, count) in tally(judgements) { span { (badge(verdict)) " " strong { (count) } } " " }
            }
        }
        .overview {
            nav {
                h2 { "Contents" }
                ul {
                    @for (at, (heading, _)) in claim_groups(judgements).enumerate() {
                        li { a href={ "#claims." (at) } { (heading) } }
                    }
                    @for experiment in &results.layout.experiments {
                        li { a href={ "#" (experiment.name) } { (experiment.title) } }
                    }
                }
                (links("Data:", data))
            }
            @if !policies.is_empty() {
                div {
                    h2 { "Policies" }
                    ul.policies { @for (label, summary) in policies { li { strong { (label) } ": " (summary) } } }
                }
            }
        }
    }
}

fn links(lead: &str, downloads: &[Download]) -> Markup {
    html! {
        @if !downloads.is_empty() {
            p.small.links { (lead) @for file in downloads { " " a href=(file.path) { (file.words) } } }
        }
    }
}

/// A mark as well as a colour tells verdicts apart.
fn badge(verdict: Verdict) -> Markup {
    let (class, mark) = match verdict {
        Verdict::Holds => ("holds", "✓"),
        Verdict::CannotTell => ("unclear", "?"),
        Verdict::DoesNotHold => ("fails", "✗"),
    };
    html! { span.verdict.(class) { (mark) " " (verdict) } }
}

fn claim(judgement: &Judgement) -> Markup {
    html! {
        details.claim {
            summary {
                (badge(judgement.verdict))
                span { (judgement.claim.text) " " span.small.tally { (judgement.counts()) } }
            }
            .scroll {
                table {
                    thead {
                        tr { th { "Comparison" } th { "Difference: " (judgement.claim.measure.label()) } th { "Verdict" } }
                    }
                    @for row in &judgement.evidence {
                        tr {
                            th { (row.words) }
                            td { (row.difference) }
                            td { (badge(row.verdict)) @if !row.reason.is_empty() { .reason { (row.reason) } } }
                        }
                    }
                }
            }
            @if !judgement.claim.experiment.is_empty() {
                p.small.links { a href={ "#" (judgement.claim.experiment) } { "Go to the experiment" } }
            }
        }
    }
}

fn section(results: &Results, section: &Section, data: &[Download]) -> Markup {
    html! {
        h2 id=(section.experiment.name) { (section.experiment.title) }
        p { (section.experiment.note) }
        @for one in &section.tables { (table(one)) }
        @for line in results.failures(section.experiment) { p.warning { (line) } }
        .figures { @for one in &section.figures { (figure(one)) } }
        (links("This experiment's data:", data))
    }
}

fn figure(figure: &Drawn) -> Markup {
    html! {
        figure.wide[figure.is_wide] {
            .scroll { (PreEscaped(&figure.svg)) }
            figcaption.small {
                (figure.caption) " "
                span.links {
                    a href={ "figures/" (figure.name) ".pdf" } { "PDF" } " "
                    a href={ "figures/" (figure.name) ".svg" } { "SVG" }
                }
            }
        }
    }
}

fn table(table: &Table) -> Markup {
    html! {
        p.small.caption {
            (table.caption) " "
            span.links {
                a href={ "tables/" (table.name) ".tex" } { "LaTeX" } " "
                a href={ "tables/" (table.name) ".md" } { "Markdown" }
            }
        }
        @for block in table.blocks() {
            @let columns = &table.columns[block.clone()];
            .scroll {
                table {
                    @if !columns[0].group.is_empty() { caption { (columns[0].group) } }
                    thead { tr { th { (table.corner) } @for column in columns { th { (column.heading) } } } }
                    @for (label, entries) in &table.rows {
                        tr { th scope="row" { (label) } @for one in &entries[block.clone()] { (entry(one)) } }
                    }
                }
            }
        }
    }
}

fn entry(entry: &Entry) -> Markup {
    html! {
        td {
            @match entry.rank {
                Some(Rank::Best) => strong.best { (entry.value) },
                Some(Rank::Tied) => span.tied { "† " (entry.value) },
                None => (entry.value),
            }
            @if let Some(detail) = &entry.detail { .detail { (detail) } }
            @if let Some(value) = &entry.published { div { span.published { "published " (value) } } }
            @if let Some(warning) = &entry.warning { .warning { (warning) } }
        }
    }
}
