//! The learners and models that a program adds to the command, and how to start that program again.

use std::path::PathBuf;

use mmfq_study::Registry;

/// A program that offers mmfq's commands.
pub struct Program {
    /// The learners, policies and models that it adds.
    pub registry: Registry,
    /// The words that start it again, for Slurm scripts.
    pub invocation: Vec<PathBuf>,
}
