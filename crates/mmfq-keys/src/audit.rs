//! Whether each value that the user gave acts on at least one job.

use std::collections::HashMap;
use std::sync::Arc;

use crate::error::{SettingsError, invalid};
use crate::idle::IdleKeys;
use crate::layers::{Layers, Origin};
use crate::table::leaves_of;

/// Why a value did not act.
#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// The job does not use the key.
    Idle {
        /// Why not, and which key would act.
        reason: String,
        /// Whether another command would use it.
        serves_another_command: bool,
    },
    /// A later layer set the same key.
    Replaced(Arc<Origin>),
}

/// What became of one key from one origin.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// The dotted key.
    pub key: String,
    /// Where it was written.
    pub origin: Arc<Origin>,
    /// Absent if it acted.
    pub fault: Option<Fault>,
}

impl Finding {
    /// The error that refuses this key. The reason completes "`KEY` has no effect: …".
    pub fn refusal(&self, reason: &str) -> SettingsError {
        invalid(&self.key, format!("has no effect: {reason}")).written_in(&self.origin.name)
    }
}

/// Follows the given values through any number of jobs, such as the cells of a sweep.
#[derive(Clone, Debug, Default)]
pub struct Audit {
    findings: Vec<Finding>,
    /// Where each origin's name and key is among the findings.
    places: HashMap<(String, String), usize>,
}

impl Audit {
    /// The audit of a single job.
    pub fn of(given: &Layers, idle: &IdleKeys) -> Self {
        let mut audit = Self::default();
        audit.add(given, idle);
        audit
    }

    /// Adds a job that was resolved from `given`, and that ignores `idle`.
    pub fn add(&mut self, given: &Layers, idle: &IdleKeys) {
        for (at, entry) in given.entries().iter().enumerate() {
            for (key, _) in leaves_of(&entry.key, &entry.value) {
                let later = given.entries()[at + 1..].iter().rfind(|later| later.replaces(&key));
                let fault = later.map(|later| Fault::Replaced(later.origin.clone())).or_else(|| {
                    let idle = idle.find(&key)?;
                    Some(Fault::Idle {
                        reason: idle.reason.clone(),
                        serves_another_command: idle.serves_another_command,
                    })
                });
                self.note(Finding { key, origin: entry.origin.clone(), fault });
            }
        }
    }

    /// Adds the jobs of another audit.
    pub fn extend(&mut self, other: &Self) {
        other.findings.iter().for_each(|finding| self.note(finding.clone()));
    }

    /// Keeps the best that a key did in any job, and the first fault among equals.
    fn note(&mut self, finding: Finding) {
        let merit = |fault: &Option<Fault>| match fault {
            Some(Fault::Replaced(_)) => 0,
            Some(Fault::Idle { .. }) => 1,
            None => 2,
        };
        let place = (finding.origin.name.clone(), finding.key.clone());
        let at = *self.places.entry(place).or_insert(self.findings.len());
        match self.findings.get_mut(at) {
            Some(known) if merit(&finding.fault) > merit(&known.fault) => *known = finding,
            Some(_) => {}
            None => self.findings.push(finding),
        }
    }

    /// What became of every key.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Refuses a change that no job uses, and warns of keys in files that no command would.
    ///
    /// # Errors
    ///
    /// Names the first such change, why it has no effect, and the key that would have one.
    pub fn finish(&self) -> Result<(), SettingsError> {
        let mut useless = Vec::new();
        for finding in &self.findings {
            let Some(Fault::Idle { reason, serves_another_command }) = &finding.fault else { continue };
            if !finding.origin.is_file {
                return Err(finding.refusal(reason));
            }
            useless.extend((!serves_another_command).then_some((finding, reason)));
        }
        for of_file in useless.chunk_by(|a, b| a.0.origin == b.0.origin) {
            match of_file {
                [(finding, reason)] => tracing::warn!("{}", finding.refusal(reason)),
                _ => {
                    let keys: Vec<_> = of_file.iter().map(|(finding, _)| format!("`{}`", finding.key)).collect();
                    tracing::warn!("{}: these keys have no effect here: {}", of_file[0].0.origin.name, keys.join(", "));
                }
            }
        }
        Ok(())
    }
}
