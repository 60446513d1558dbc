//! Text in a chart.

use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

pub(super) const FONT_PX: u32 = 12;

/// The distance between lines, as kuva's legends space them.
pub(super) const LINE_PX: f64 = 1.5 * FONT_PX as f64;

/// A little over a text's width in DejaVu Sans, the charts' font, or in any font that stands in for it.
pub(super) fn width_px(text: &str) -> f64 {
    let ems = |letter: char| match letter {
        ' ' | '.' | ',' | ':' | '(' | ')' | '-' | 'f' | 'i' | 'j' | 'l' | 'r' | 't' => 0.42,
        'm' | 'w' | 'M' | 'W' | '%' | '@' => 1.0,
        'a'..='z' | '0'..='9' | '_' => 0.64,
        '!'..='~' => 0.84,
        _ => 1.0,
    };
    text.chars().map(ems).sum::<f64>() * f64::from(FONT_PX)
}

/// A text in lines that fit a width. Kuva's own wrapping counts letters, which are twice as wide in Chinese.
pub(super) fn wrap(text: &str, most_px: f64) -> Vec<String> {
    // XML has no way to write these.
    let text = text.replace(|letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'), " ");
    let mut columns = (display_width(&text) as f64 * most_px / width_px(&text).max(1.0)) as usize;
    loop {
        let lines = textwrap::wrap(&text, Options::new(columns.max(1)).word_splitter(WordSplitter::NoHyphenation));
        if columns <= 1 || lines.iter().all(|line| width_px(line) <= most_px) {
            // Kuva reads what lies between two dollar signs as a formula.
            return lines.iter().map(|line| line.replace('$', r"\$")).collect();
        }
        columns -= 1;
    }
}
