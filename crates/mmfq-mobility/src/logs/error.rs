//! Why a log was refused.

use std::path::{Path, PathBuf};

/// A cell longer than this is cut short in a message.
const MAX_QUOTED_CHARS: usize = 48;

/// Why a log was refused. Mends name the options as a scenario's `traces.…` keys.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {problem}", path.display(), line.map_or_else(String::new, |line| format!(", line {line}")))]
pub struct LogError {
    /// The file.
    pub path: PathBuf,
    /// The line, counted from 1, if one is at fault.
    pub line: Option<u64>,
    /// What is wrong and how to mend it.
    pub problem: String,
}

/// A [`LogError`] before its file is known.
pub(super) struct Fault {
    line: Option<u64>,
    problem: String,
}

impl Fault {
    pub fn in_file(problem: impl Into<String>) -> Self {
        Self { line: None, problem: problem.into() }
    }

    pub fn at_line(line: u64, problem: impl Into<String>) -> Self {
        Self { line: Some(line), problem: problem.into() }
    }

    pub fn of(self, path: &Path) -> LogError {
        LogError { path: path.to_owned(), line: self.line, problem: self.problem }
    }
}

/// The line, counted from 1, of the first thing at or after a byte that is not a line break.
pub(super) fn line_at(text: &str, byte: usize) -> u64 {
    let (before, after) = text.as_bytes().split_at(byte.min(text.len()));
    let breaks = after.iter().take_while(|byte| b"\r\n".contains(byte));
    1 + before.iter().chain(breaks).filter(|&&byte| byte == b'\n').count() as u64
}

/// Text from a log in backticks, safe to print on one line.
pub(super) fn quoted(text: &str) -> String {
    let start: String = text.chars().take(MAX_QUOTED_CHARS).collect();
    let ellipsis = if start.len() < text.len() { "…" } else { "" };
    format!("`{}{ellipsis}`", start.replace(char::is_control, " "))
}
