//! The `mmfq` command. Unlike the other crates, this one prints and takes over Ctrl-C.
//!
//! A program that hands [`main`] a [`Registry`] is the whole command with its own learners and policies added.

mod args;
mod commands;
mod print;
mod progress;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::ExitCode;

pub use mmfq_study::Registry;

use crate::args::Cli;
use crate::progress::Progress;

/// A program that offers mmfq's commands.
pub struct Program {
    /// The learners and policies that it adds.
    pub registry: Registry,
    /// The words that start it again, for Slurm scripts.
    pub invocation: Vec<PathBuf>,
}

/// Runs the command that the process's arguments name.
pub fn main(registry: Registry) -> ExitCode {
    let invocation = vec![std::env::current_exe().unwrap_or_else(|_| "mmfq".into())];
    Program { registry, invocation }.run(std::env::args_os().skip(1)).into()
}

impl Program {
    /// Runs a command, and gives its exit status.
    pub fn run(&self, arguments: impl IntoIterator<Item = OsString>) -> u8 {
        let cli = match Cli::read(&self.registry, arguments) {
            Ok(cli) => cli,
            Err(usage) => return usage.print().map_or(1, |()| usage.exit_code() as u8),
        };
        // A program that has its own subscriber keeps it.
        let level = if cli.verbose { tracing::Level::INFO } else { tracing::Level::WARN };
        let _ = tracing_subscriber::fmt()
            .with_max_level(level)
            .with_writer(std::io::stderr)
            .without_time()
            .with_target(false)
            .try_init();
        let progress = Progress::new();
        let result = progress.stop_on_signals().map_err(anyhow::Error::from).and_then(|()| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(cli.threads.map_or(0, usize::from)).build()?;
            pool.install(|| commands::run(cli.command, self, &progress))
        });
        progress.clear();
        match result {
            Ok(()) => 0,
            // The reader of our output, such as `head`, has had enough.
            Err(error)
                if error
                    .downcast_ref::<std::io::Error>()
                    .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) =>
            {
                0
            }
            Err(error) => {
                eprintln!("error: {error}");
                progress.signal().map_or(1, |signal| 128 + signal)
            }
        }
    }
}
