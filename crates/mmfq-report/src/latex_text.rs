//! Any text as LaTeX that prints that text, under every engine and with no further package.

/// The command for a letter that LaTeX lacks unless a package provides it.
pub(crate) const FOREIGN_LETTER: &str = r"\mmfqletter";

/// Defines that command. It prints the letter where it can, and else its code point, so that the table always compiles.
pub(crate) const PREAMBLE_OF_FOREIGN_LETTERS: &str = r##"% Letters that the document has no font for print as code points. For Chinese, add \usepackage{ctex}.
\providecommand{\mmfqletter}[2]{%
  \ifnum0\ifdefined\CJKfamily\ifnum"#2>"2E7F \ifnum"#2<"10000 1\fi\fi\fi\ifdefined\Umathchar\iffontchar\font"#2 1\fi\fi>0
  #1\else\scalebox{0.38}[0.9]{[#2]}\fi\allowbreak}
"##;

/// The Greek letters from α to ω, and from Α to Ω, in maths.
const GREEK: &str = r"\alpha \beta \gamma \delta \epsilon \zeta \eta \theta \iota \kappa \lambda \mu \nu \xi o \pi \rho
    \varsigma \sigma \tau \upsilon \phi \chi \psi \omega";
const GREEK_CAPITALS: &str = r"A B \Gamma \Delta E Z H \Theta I K \Lambda M N \Xi O \Pi P \Sigma \Sigma T \Upsilon \Phi X
    \Psi \Omega";

/// Other signs, in maths.
const SIGNS: [(char, &str); 25] = [
    ('±', r"\pm"),
    ('×', r"\times"),
    ('−', "-"),
    ('+', "+"),
    ('·', r"\cdot"),
    ('≥', r"\geq"),
    ('≤', r"\leq"),
    ('≠', r"\neq"),
    ('≈', r"\approx"),
    ('∝', r"\propto"),
    ('∞', r"\infty"),
    ('∈', r"\in"),
    ('√', r"\surd"),
    ('→', r"\rightarrow"),
    ('←', r"\leftarrow"),
    ('↑', r"\uparrow"),
    ('↓', r"\downarrow"),
    ('†', r"\dagger"),
    ('°', r"^\circ"),
    ('²', "^2"),
    ('³', "^3"),
    ('µ', r"\mu"),
    ('∆', r"\Delta"),
    ('∑', r"\Sigma"),
    ('…', r"\ldots"),
];

/// The letters from À to ž that LaTeX's default font encoding lacks.
const MISSING_LATIN: &str = "ÐÞðþ÷ĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų";

pub(crate) fn escape(text: &str) -> String {
    let letters: Vec<_> = text.chars().collect();
    let escaped = |(at, &letter): (usize, &char)| match letter {
        '-' if is_minus(&letters[..at], &letters[at + 1..]) => "$-$".to_owned(),
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{letter}"),
        '\\' => r"\textbackslash{}".into(),
        '~' => r"\textasciitilde{}".into(),
        '^' => r"\textasciicircum{}".into(),
        '<' => r"\textless{}".into(),
        '>' => r"\textgreater{}".into(),
        '|' => r"\textbar{}".into(),
        // After a row's end these would be read as its options, and two hyphens would become a dash.
        '[' | ']' | '*' | '-' | '`' => format!("{{{letter}}}"),
        '–' => "--".into(),
        '—' => "---".into(),
        '“' => "``".into(),
        '”' => "''".into(),
        '‘' => "`".into(),
        '’' => "'".into(),
        _ if letter.is_control() || letter.is_whitespace() => " ".into(),
        _ => match in_maths(letter) {
            Some(maths) => format!("${maths}$"),
            None if letter.is_ascii() || (('À'..='ž').contains(&letter) && !MISSING_LATIN.contains(letter)) => {
                letter.into()
            }
            None => format!("{FOREIGN_LETTER}{{{letter}}}{{{:04X}}}", u32::from(letter)),
        },
    };
    letters.iter().enumerate().map(escaped).collect()
}

fn in_maths(letter: char) -> Option<&'static str> {
    let nth_after = |first: char, names: &'static str| names.split_whitespace().nth(letter as usize - first as usize);
    match letter {
        'α'..='ω' => nth_after('α', GREEK),
        'Α'..='Ω' => nth_after('Α', GREEK_CAPITALS),
        _ => SIGNS.iter().find(|(sign, _)| *sign == letter).map(|(_, maths)| *maths),
    }
}

/// Whether a hyphen between two texts is the sign of a number or of its exponent, as in "-5" and "1.2e-5" but not in
/// "table-2".
fn is_minus(before: &[char], after: &[char]) -> bool {
    let starts_number = match before {
        [.., digit, 'e'] => digit.is_ascii_digit(),
        [.., last] => !last.is_alphanumeric() && *last != '-',
        [] => true,
    };
    starts_number && after.first().is_some_and(char::is_ascii_digit)
}

#[cfg(test)]
mod tests {
    #[test]
    fn signs_and_letters_get_their_commands() {
        for (text, want) in [
            ("-2.1 ± 1.0e-3", r"$-$2.1 $\pm$ 1.0e$-$3"),
            ("table-2", "table{-}2"),
            ("Δ ≥ ω, Ω", r"$\Delta$ $\geq$ $\omega$, $\Omega$"),
            ("é跳", r"é\mmfqletter{跳}{8DF3}"),
        ] {
            assert_eq!(super::escape(text), want);
        }
    }
}
