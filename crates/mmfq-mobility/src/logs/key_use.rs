//! Which keys acted on which logs.
//!
//! All of a scenario's logs share the keys, so a key that was set to mend one log could silently change another.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::error::{Fault, LogError};

/// Something in a log, in words.
#[derive(Clone, Debug)]
struct Mention {
    path: PathBuf,
    words: String,
}

/// Keys are named without `traces.`.
#[derive(Clone, Debug, Default)]
pub(super) struct KeyUse {
    /// The log that is being read.
    path: PathBuf,
    consulted: BTreeSet<&'static str>,
    /// For each key, the first thing that cannot be read without it.
    needed: BTreeMap<&'static str, Mention>,
    /// For each key, the first thing that it turned from its usual reading, and how to settle that in the file.
    overridden: BTreeMap<&'static str, (Mention, String)>,
    /// For each key that names a column, the first plain table that lacks the column.
    missed: BTreeMap<&'static str, Mention>,
}

impl KeyUse {
    pub fn start_log(&mut self, path: &Path) {
        self.path = path.to_owned();
    }

    fn mention(&self, words: String) -> Mention {
        Mention { path: self.path.clone(), words }
    }

    pub fn consult(&mut self, key: &'static str) {
        self.consulted.insert(key);
    }

    pub fn has_consulted(&self, key: &str) -> bool {
        self.consulted.contains(key)
    }

    pub fn need(&mut self, key: &'static str, subject: String) {
        let subject = self.mention(subject);
        self.needed.entry(key).or_insert(subject);
    }

    pub fn override_usual(&mut self, key: &'static str, subject: String, mend: String) {
        let subject = self.mention(subject);
        self.overridden.entry(key).or_insert((subject, mend));
    }

    pub fn miss(&mut self, key: &'static str, problem: String) {
        let problem = self.mention(problem);
        self.missed.entry(key).or_insert(problem);
    }

    /// Refuses a key that one column needs while it changes another, which could be read without it.
    pub fn check_agreement(&self) -> Result<(), LogError> {
        for (key, (changed, mend)) in &self.overridden {
            if let Some(needy) = self.needed.get(key) {
                let problem = format!(
                    "`traces.{key}` is needed for {} in {}, but would also change {} here; {mend}",
                    needy.words,
                    needy.path.display(),
                    changed.words
                );
                return Err(Fault::in_file(problem).of(&changed.path));
            }
        }
        Ok(())
    }

    /// Refuses a column name that no table has, since a slip in it would leave another column read in its place.
    pub fn check_column_names(&self) -> Result<(), LogError> {
        match self.missed.iter().find(|(key, _)| !self.has_consulted(key)) {
            Some((_, problem)) => Err(Fault::in_file(&problem.words).of(&problem.path)),
            None => Ok(()),
        }
    }
}
