//! The `mmfq` command. Unlike the other crates, this one prints and takes over Ctrl-C.
//!
//! A program that hands [`main`] a [`Registry`] is the whole command with its own learners, policies and models
//! added.

mod args;
mod commands;
mod logging;
mod print;
mod program;
mod terminal;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::process::ExitCode;

pub use mmfq_study::Registry;

use crate::args::Cli;
pub use crate::program::Program;
use crate::terminal::Terminal;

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
        let terminal = Terminal::new();
        logging::start(cli.verbose, terminal.bar());
        let result = terminal.stop_on_signals().map_err(anyhow::Error::from).and_then(|()| {
            mmfq_env::InstructionSet::chosen()?;
            let pool = rayon::ThreadPoolBuilder::new().num_threads(cli.threads.map_or(0, usize::from)).build()?;
            pool.install(|| commands::run(cli.command, self, &terminal))
        });
        terminal.clear();
        match result {
            Ok(()) => 0,
            // The reader of our output, such as `head`, has had enough.
            Err(error) if is_broken_pipe(&error) => 0,
            Err(error) => {
                eprintln!("error: {error}");
                terminal.signal().map_or(1, |signal| 128 + signal)
            }
        }
    }
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
