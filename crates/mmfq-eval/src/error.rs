//! What can go wrong in a run, an evaluation or a sweep.

use std::io;
use std::path::{Path, PathBuf};

use mmfq_env::{PolicyError, SettingsError, Stopped};
use mmfq_qnet::LearnError;
use mmfq_qnet::codec::CodecError;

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
        cause: io::Error,
    },
    /// A checkpoint is damaged or too new.
    #[error("cannot use {}: {cause}", path.display())]
    Checkpoint {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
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
    /// The [`crate::Watch`] asked to stop.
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

    pub(crate) fn folder(path: &Path, problem: impl Into<String>) -> Self {
        Self::Folder { path: path.to_owned(), problem: problem.into() }
    }
}

impl From<PolicyError> for Error {
    /// Gives our own errors their variants back after they have passed through a policy's boxed one.
    fn from(error: PolicyError) -> Self {
        error
            .downcast::<Self>()
            .map(|error| *error)
            .or_else(|error| error.downcast::<Stopped>().map(|_| Self::Stopped))
            .or_else(|error| error.downcast().map(|error| Self::Learn(*error)))
            .or_else(|error| error.downcast().map(|error| Self::Settings(*error)))
            .unwrap_or_else(Self::Policy)
    }
}
