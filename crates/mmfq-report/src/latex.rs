//! Tables as LaTeX.

use std::ops::Range;

use mmfq_study::sweep::Rank;

use crate::latex_text::{FOREIGN_LETTER, PREAMBLE_OF_FOREIGN_LETTERS, escape};
use crate::table::{Entry, Table};

/// The lines of 8-point type that fit a page under a caption. A longer table goes on in another float.
const LINES_IN_A_FLOAT: usize = 44;
/// The width of a group's heading.
const GROUP_LETTERS: usize = 60;

/// One row of a `tabular`, or a few that stay together.
struct Row {
    latex: String,
    n_lines: usize,
}

pub(crate) fn table(table: &Table) -> String {
    let blocks = table.blocks();
    let mut floats = vec![Row { latex: String::new(), n_lines: 0 }];
    for block in &blocks {
        let header = header(table, block);
        let rows: Vec<_> = table.rows.iter().map(|(label, entries)| row(table, block, label, entries)).collect();
        for (at, row) in rows.iter().enumerate() {
            // A block that a float can hold is not split between two.
            let rest = if at == 0 { &rows[..] } else { std::slice::from_ref(row) };
            let n_needed = rest.iter().map(|row| row.n_lines).sum::<usize>() + usize::from(at == 0) * header.n_lines;
            let is_full =
                floats.last().is_some_and(|last| last.n_lines > 0 && last.n_lines + n_needed > LINES_IN_A_FLOAT);
            floats.extend(is_full.then(|| Row { latex: String::new(), n_lines: 0 }));
            let float = floats.last_mut().expect("there is a first float");
            if at == 0 || is_full {
                float.latex += if float.n_lines == 0 { "" } else { "    \\midrule\n" };
                float.add(&header);
            }
            float.add(row);
        }
    }
    let columns = "r".repeat(blocks.iter().map(Range::len).max().unwrap_or_default());
    let name = &table.name;
    let float = |(at, float): (usize, &Row)| {
        let caption = match at {
            // The short caption is for lists of tables, which could not read a command that this file defines.
            0 => format!("\\caption[{}]{{{}}}\n  \\label{{tab:{name}}}", escape(name), escape(&table.caption)),
            _ => format!("{{\\tablename~\\ref{{tab:{name}}}, continued\\par\\medskip}}"),
        };
        format!(
            r"\begin{{table*}}[tp]
  \centering
  {caption}
  \footnotesize
  \setlength{{\tabcolsep}}{{4pt}}
  \resizebox{{\ifdim\width>\linewidth\linewidth\else\width\fi}}{{!}}{{%
  \begin{{tabular}}{{l{columns}}}
    \toprule
{}    \bottomrule
  \end{{tabular}}}}
\end{{table*}}
",
            float.latex
        )
    };
    let body: String = floats.iter().enumerate().map(float).collect();
    let preamble = if body.contains(FOREIGN_LETTER) { PREAMBLE_OF_FOREIGN_LETTERS } else { "" };
    format!(
        "% Needs \\usepackage{{booktabs,graphicx}}. It shrinks only if it is wider than the text.\n{preamble}{body}"
    )
}

impl Row {
    fn add(&mut self, other: &Self) {
        self.latex += &other.latex;
        self.n_lines += other.n_lines;
    }

    /// `cells` holds each cell's lines, which are aligned at their top (`t`) or bottom (`b`).
    fn of(cells: Vec<Vec<String>>, alignment: char) -> Self {
        let cell = |(at, lines): (usize, &Vec<String>)| match &lines[..] {
            [line] => line.clone(),
            _ => {
                let side = if at == 0 { 'l' } else { 'r' };
                format!(r"\begin{{tabular}}[{alignment}]{{@{{}}{side}@{{}}}}{}\end{{tabular}}", lines.join(r"\\"))
            }
        };
        let latex = format!("    {} \\\\\n", cells.iter().enumerate().map(cell).collect::<Vec<_>>().join(" & "));
        Self { latex, n_lines: cells.iter().map(Vec::len).max().unwrap_or(1) }
    }
}

/// A text as escaped lines of at most so many letters.
fn lines(text: &str, letters: usize) -> Vec<String> {
    textwrap::wrap(text, letters).iter().map(|line| escape(line)).collect()
}

fn header(table: &Table, block: &Range<usize>) -> Row {
    let mut header = Row { latex: String::new(), n_lines: 1 };
    let group = &table.columns[block.start].group;
    for line in lines(group, GROUP_LETTERS).into_iter().filter(|line| !line.is_empty()) {
        let latex = format!("    \\multicolumn{{{}}}{{l}}{{\\emph{{{line}}}}} \\\\\n", block.len() + 1);
        header.add(&Row { latex, n_lines: 1 });
    }
    let headings = block.clone().map(|column| lines(&table.columns[column].heading, table.letters(column) + 1));
    header.add(&Row::of([vec![table.corner.to_owned()]].into_iter().chain(headings).collect(), 'b'));
    header.latex += "    \\midrule\n";
    header
}

fn row(table: &Table, block: &Range<usize>, label: &str, entries: &[Entry]) -> Row {
    let cell = |column: usize| {
        let entry = &entries[column];
        let letters = table.letters(column);
        let marked = |line: String| match entry.rank {
            Some(Rank::Best) => format!(r"\textbf{{{line}}}"),
            Some(Rank::Tied) => format!(r"$^\dagger${line}"),
            None => line,
        };
        let notes =
            entry.notes().flat_map(|note| lines(&note, letters + 3)).map(|line| format!(r"{{\scriptsize {line}}}"));
        lines(&entry.value, letters).into_iter().map(marked).chain(notes).collect()
    };
    Row::of([lines(label, table.label_letters())].into_iter().chain(block.clone().map(cell)).collect(), 't')
}
