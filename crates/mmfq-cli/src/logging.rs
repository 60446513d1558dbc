//! `tracing` events as lines on standard error, written above the progress bar.

use std::io::{self, Write};
use std::sync::{Mutex, OnceLock, PoisonError};

use indicatif::ProgressBar;
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Registry, fmt, reload};

/// A subscriber serves all threads only if it is the whole process's, and that can be set just once. So each command
/// that the process runs hands its level and its bar to the same one.
static LEVEL: OnceLock<reload::Handle<LevelFilter, Registry>> = OnceLock::new();
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// Shows warnings from now on, and if `is_verbose` a line for each cell and episode within its spans. A program that
/// has set a subscriber of its own keeps that.
pub fn start(is_verbose: bool, bar: ProgressBar) {
    *BAR.lock().unwrap_or_else(PoisonError::into_inner) = Some(bar);
    let handle = LEVEL.get_or_init(|| {
        let (filter, handle) = reload::Layer::new(LevelFilter::WARN);
        let lines = fmt::layer().with_writer(|| AboveBar).without_time().with_target(false);
        let _ = tracing_subscriber::registry().with(filter).with(lines).try_init();
        handle
    });
    // Below its level a span costs one comparison. This fails only if the program's own subscriber is in charge.
    let _ = handle.reload(if is_verbose { LevelFilter::INFO } else { LevelFilter::WARN });
}

/// Standard error, with the bar taken away for each line and drawn again under it.
struct AboveBar;

impl Write for AboveBar {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let write = || io::stderr().write_all(line);
        let bar = BAR.lock().unwrap_or_else(PoisonError::into_inner).clone();
        // A bar has a length once its first stage has begun, and must not be drawn before.
        let written = match bar.filter(|bar| bar.length().is_some()) {
            Some(bar) => bar.suspend(write),
            None => write(),
        };
        // A log that nobody reads any more is no reason to stop a job.
        drop(written);
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
