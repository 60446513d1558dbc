//! Tables and the page as Markdown and LaTeX. Users' text stays text in both.

use std::fmt::Write;

use mmfq_study::sweep::{Judgement, RULE, Results};

use crate::section::Section;
use crate::table::{Entry, Table};

impl Entry {
    fn in_one_line(&self) -> String {
        let notes = [self.published.as_ref().map(|value| format!("paper {value}")), self.warning.clone()];
        notes.into_iter().flatten().fold(self.value.clone(), |line, note| format!("{line} ({note})"))
    }
}

fn escape_markdown(text: &str) -> String {
    let escaped = text.split_whitespace().collect::<Vec<_>>().join(" ");
    escaped.chars().flat_map(|c| "\\`*_[]<>|#&$~!".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

fn escape_latex(text: &str) -> String {
    let escape = |c: char| match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
        '\\' => "\\textbackslash{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '<' => "\\textless{}".into(),
        '>' => "\\textgreater{}".into(),
        '|' => "\\textbar{}".into(),
        // After a row's end these would be read as its options, and two hyphens would become a dash.
        '[' | ']' | '*' | '-' | '`' => format!("{{{c}}}"),
        '±' => "$\\pm$".into(),
        '×' => "$\\times$".into(),
        '−' => "$-$".into(),
        '–' => "--".into(),
        c if c.is_control() => " ".into(),
        // Plain LaTeX has no Greek letters in text.
        c => GREEK.iter().find(|(letter, _)| *letter == c).map_or_else(|| c.into(), |(_, name)| format!("$\\{name}$")),
    };
    text.chars().map(escape).collect()
}

const GREEK: [(char, &str); 12] = [
    ('α', "alpha"),
    ('β', "beta"),
    ('γ', "gamma"),
    ('δ', "delta"),
    ('ε', "epsilon"),
    ('η', "eta"),
    ('θ', "theta"),
    ('λ', "lambda"),
    ('μ', "mu"),
    ('ρ', "rho"),
    ('σ', "sigma"),
    ('τ', "tau"),
];

/// The header and each row, with every cell escaped and joined by `between`.
fn lines(table: &Table, escape: fn(&str) -> String, between: &str) -> Vec<String> {
    let line = |first: &str, rest: Vec<String>| {
        [escape(first)].into_iter().chain(rest.iter().map(|cell| escape(cell))).collect::<Vec<_>>().join(between)
    };
    let rows = table.rows.iter().map(|(label, entries)| line(label, entries.iter().map(Entry::in_one_line).collect()));
    [line("Policy", table.columns.clone())].into_iter().chain(rows).collect()
}

pub(crate) fn markdown(table: &Table) -> String {
    let lines = lines(table, escape_markdown, " | ");
    let rows: String = lines[1..].iter().map(|line| format!("| {line} |\n")).collect();
    format!(
        "{}\n\n| {} |\n|---|{}\n{rows}",
        escape_markdown(&table.caption),
        lines[0],
        "--:|".repeat(table.columns.len())
    )
}

pub(crate) fn latex(table: &Table) -> String {
    let heading = |text: &String| match text.chars().count() > 16 {
        true => format!(r" & \parbox[b]{{3cm}}{{\raggedleft {}}}", escape_latex(text)),
        false => format!(" & {}", escape_latex(text)),
    };
    let headings: String = table.columns.iter().map(heading).collect();
    let rows: String = lines(table, escape_latex, " & ")[1..].iter().map(|line| format!("    {line} \\\\\n")).collect();
    let caption = escape_latex(&table.caption);
    let columns = "r".repeat(table.columns.len());
    format!(
        r"% Needs \usepackage{{booktabs,graphicx}}. It shrinks only if it is wider than the text.
\begin{{table*}}
  \centering
  \caption{{{caption}}}
  \resizebox{{\ifdim\width>\linewidth\linewidth\else\width\fi}}{{!}}{{%
  \begin{{tabular}}{{l{columns}}}
    \toprule
    Policy{headings} \\
    \midrule
{rows}    \bottomrule
  \end{{tabular}}}}
\end{{table*}}
"
    )
}

pub(crate) fn page(results: &Results, judgements: &[Judgement], sections: &[Section]) -> String {
    let mut page = format!("# {}\n", escape_markdown(&results.layout.title));
    let mut paragraph = |text: &str| {
        if !text.trim().is_empty() {
            let _ = write!(page, "\n{}\n", text.trim_end());
        }
    };
    results.caveats().iter().for_each(|caveat| paragraph(&format!("**{}**", escape_markdown(caveat))));
    paragraph(&escape_markdown(&results.layout.note));
    for group in judgements.chunk_by(|a, b| a.claim.section == b.claim.section) {
        paragraph(&format!("## {}", escape_markdown(crate::section::section_title(&group[0]))));
        let row = |judgement: &Judgement| {
            let evidence = if let [(_, difference, _)] = &judgement.evidence[..] {
                format!("difference {difference}")
            } else {
                judgement.counts()
            };
            format!("| **{}** | {} | {evidence} |\n", judgement.verdict, escape_markdown(&judgement.claim.text))
        };
        paragraph(&format!(
            "| Verdict | Claim | Comparisons |\n|---|---|---|\n{}",
            group.iter().map(row).collect::<String>()
        ));
    }
    paragraph(if judgements.is_empty() { "" } else { RULE });
    for section in sections {
        paragraph(&format!("## {}", escape_markdown(&section.experiment.title)));
        paragraph(&escape_markdown(&section.experiment.note));
        section.tables.iter().for_each(|table| paragraph(&markdown(table)));
        results.failures(section.experiment).iter().for_each(|line| paragraph(&format!("- {}", escape_markdown(line))));
    }
    page
}
