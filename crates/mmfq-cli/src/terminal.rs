//! A progress bar on standard error, and stopping on a signal.

use std::io::IsTerminal;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};
use mmfq_eval::Watch;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// Where there is no terminal, as in a cluster's log, a plain line is written this often.
const LOG_EVERY: Duration = Duration::from_secs(30);

/// Follows a job for the user at the terminal, and stops it when they ask.
pub struct Terminal {
    bar: ProgressBar,
    signal: Arc<AtomicUsize>,
    /// When the next plain line is due, if there is no terminal.
    log_due: Option<Mutex<Instant>>,
}

impl Terminal {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent:>3}% {eta:>3} left  {msg}")
            .expect("the template is valid");
        Self {
            bar: ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr_with_hz(8)).with_style(style),
            signal: Arc::default(),
            log_due: (!std::io::stderr().is_terminal()).then(|| Mutex::new(Instant::now() + LOG_EVERY)),
        }
    }

    /// The first Ctrl-C or SIGTERM stops the job after its slot; a second ends the process at once.
    pub fn stop_on_signals(&self) -> std::io::Result<()> {
        let is_stopping = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_shutdown(signal, 128 + signal, is_stopping.clone())?;
            flag::register(signal, is_stopping.clone())?;
            flag::register_usize(signal, self.signal.clone(), signal as usize)?;
        }
        Ok(())
    }

    /// The bar, for log lines to make way for.
    pub fn bar(&self) -> ProgressBar {
        self.bar.clone()
    }

    /// The number of the signal that asked to stop, if one has.
    pub fn signal(&self) -> Option<u8> {
        Some(self.signal.load(Ordering::Relaxed) as u8).filter(|&signal| signal != 0)
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }
}

impl Watch for Terminal {
    fn begin(&self, stage: &str, total: u64, done: u64) {
        self.bar.set_length(total);
        self.bar.set_position(done);
        self.bar.set_prefix(stage.to_owned());
        self.bar.set_message("");
        self.bar.reset_eta();
    }

    fn advance(&self, units: u64) {
        self.bar.inc(units);
    }

    fn note(&self, text: &str) {
        self.bar.set_message(text.to_owned());
        if let Some(mut due) =
            self.log_due.as_ref().and_then(|due| due.lock().ok()).filter(|due| Instant::now() >= **due)
        {
            eprintln!("{}: {text}; {} left", self.bar.prefix(), HumanDuration(self.bar.eta()));
            *due = Instant::now() + LOG_EVERY;
        }
    }

    fn should_stop(&self) -> bool {
        self.signal().is_some()
    }
}
