//! What can go wrong in a run, an evaluation or a sweep.

use std::io;
use std::path::{Path, PathBuf};

use mmfq_env::codec::CodecError;
use mmfq_env::{LearnError, PolicyError, SettingsError};

/// Why a job failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A key or a settings file was refused.
    #[error(transparent)]
    Settings(#[from] SettingsError),
    /// Learning diverged, or weights do not fit.
    #[error(transparent)]
    Learn(#[from] LearnError),
    /// A policy failed in a way of its own.
    #[error(transparent)]
    Policy(PolicyError),
    /// A file could not be read or written.
    #[error("cannot {verb} {}: {cause}", path.display())]
    Io {
        /// What was tried.
        verb: &'static str,
        /// The file.
        path: PathBuf,
        /// The system's answer.
        #[source]
        cause: io::Error,
    },
    /// A checkpoint is damaged or too new.
    #[error("cannot use {}: {cause}", path.display())]
    Checkpoint {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        #[source]
        cause: CodecError,
    },
    /// A folder cannot be used as asked.
    #[error("{} {problem}", path.display())]
    Folder {
        /// The folder.
        path: PathBuf,
        /// What is wrong and how to mend it.
        problem: String,
    },
    /// One part of a larger job, such as a cell of a sweep, cannot be used.
    #[error("{place}: {source}")]
    Within {
        /// The part.
        place: String,
        /// What is wrong with it.
        source: Box<Error>,
    },
    /// The [`mmfq_env::Watch`] asked to stop.
    #[error("stopped on request")]
    Stopped,
}

impl Error {
    pub(crate) fn io(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { verb, path: path.to_owned(), cause }
    }

    pub(crate) fn within(self, place: impl Into<String>) -> Self {
        Self::Within { place: place.into(), source: Box::new(self) }
    }

    /// The error for a file or folder; `problem` completes a sentence that starts with its path.
    pub fn folder(path: &Path, problem: impl Into<String>) -> Self {
        Self::Folder { path: path.to_owned(), problem: problem.into() }
    }
}

impl From<PolicyError> for Error {
    /// Each cause has one variant here, whether or not it passed through a policy.
    fn from(error: PolicyError) -> Self {
        match error {
            PolicyError::Settings(error) => Self::Settings(error),
            PolicyError::Learn(error) => Self::Learn(error),
            PolicyError::Stopped(_) => Self::Stopped,
            error => Self::Policy(error),
        }
    }
}
