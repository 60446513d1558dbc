//! The `mmfq` command. Unlike the other crates, this one prints and takes over Ctrl-C.

mod args;
mod commands;
mod print;
mod progress;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;

use crate::args::Cli;
use crate::progress::Progress;

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    tracing_subscriber::fmt().with_writer(std::io::stderr).without_time().with_target(false).init();
    let progress = Progress::new();
    let result = progress.stop_on_signals().map_err(anyhow::Error::from).and_then(|()| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(cli.threads.map_or(0, usize::from)).build()?;
        pool.install(|| commands::run(cli.command, &progress))
    });
    progress.clear();
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // The reader of our output, such as `head`, has had enough.
        Err(error)
            if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(progress.signal().map_or(1, |signal| 128 + signal))
        }
    }
}
