//! Tables as LaTeX, in which users' text stays text.

use crate::table::Table;

pub(crate) fn table(table: &Table) -> String {
    let heading = |text: &String| match text.chars().count() > 16 {
        true => format!(r" & \parbox[b]{{3cm}}{{\raggedleft {}}}", escape(text)),
        false => format!(" & {}", escape(text)),
    };
    let headings: String = table.columns.iter().map(heading).collect();
    let rows: String = table.lines(escape, " & ")[1..].iter().map(|line| format!("    {line} \\\\\n")).collect();
    let caption = escape(&table.caption);
    let corner = table.corner;
    let columns = "r".repeat(table.columns.len());
    format!(
        r"% Needs \usepackage{{booktabs,graphicx}}. It shrinks only if it is wider than the text.
\begin{{table*}}
  \centering
  \caption{{{caption}}}
  \resizebox{{\ifdim\width>\linewidth\linewidth\else\width\fi}}{{!}}{{%
  \begin{{tabular}}{{l{columns}}}
    \toprule
    {corner}{headings} \\
    \midrule
{rows}    \bottomrule
  \end{{tabular}}}}
\end{{table*}}
"
    )
}

fn escape(text: &str) -> String {
    let escaped = |c: char| match c {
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
    text.chars().map(escaped).collect()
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
