//! The report as one page that needs no network and no scripts.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use mmfq_study::sweep::{Judgement, RULE, Results, Verdict};

use crate::section::{Section, section_title};
use crate::table::Table;

pub(crate) fn page(results: &Results, judgements: &[Judgement], sections: &[Section]) -> String {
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
                @for caveat in results.caveats() { p.caveat { (caveat) } }
                p { (layout.note) }
                @for group in judgements.chunk_by(|a, b| a.claim.section == b.claim.section) {
                    h2 { (section_title(&group[0])) }
                    @for judgement in group { (claim(judgement)) }
                }
                @if !judgements.is_empty() { p.small { (RULE) } }
                @for section in sections {
                    h2 id=(section.experiment.name) { (section.experiment.title) }
                    p { (section.experiment.note) }
                    @for one in &section.tables { (table(one)) }
                    @for line in results.failures(section.experiment) { p.warning { (line) } }
                    .figures {
                        @for figure in &section.figures {
                            figure { (PreEscaped(&figure.svg)) figcaption.small { (figure.caption) } }
                        }
                    }
                }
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
                    thead { tr { th { "Comparison" } th { (judgement.claim.measure.label()) } th { "Verdict" } } }
                    @for (words, difference, verdict) in &judgement.evidence {
                        tr { th { (words) } td { (difference) } td { (badge(*verdict)) } }
                    }
                }
            }
            @if !judgement.claim.experiment.is_empty() {
                p.small { a href={ "#" (judgement.claim.experiment) } { "Go to the experiment" } }
            }
        }
    }
}

fn table(table: &Table) -> Markup {
    html! {
        p.small { (table.caption) }
        .scroll {
            table {
                thead { tr { th { (table.corner) } @for column in &table.columns { th { (column) } } } }
                @for (label, entries) in &table.rows {
                    tr {
                        th scope="row" { (label) }
                        @for entry in entries {
                            td {
                                @if let Some(value) = &entry.published { span.published { "paper " (value) } " " }
                                (entry.value)
                                @if let Some(detail) = &entry.detail { .detail { (detail) } }
                                @if let Some(warning) = &entry.warning { .warning { (warning) } }
                            }
                        }
                    }
                }
            }
        }
    }
}
