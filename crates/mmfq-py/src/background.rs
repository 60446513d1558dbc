//! Long jobs on a pool, while the calling thread looks out for Ctrl-C and runs the user's code.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use mmfq_env::{Unwatched, Watch};
use mmfq_study::Error;
use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::convert::raise;
use crate::threads::{Threads, keep_work_on_this_thread};

const SIGNAL_CHECK_INTERVAL: Duration = Duration::from_millis(50);

struct Stop(AtomicBool);

impl Watch for Stop {
    fn should_stop(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// A call of the user's code that a job hands to the thread that started it.
struct Request {
    function: Py<PyAny>,
    arguments: Py<PyTuple>,
    reply: Sender<PyResult<Py<PyAny>>>,
}

/// The way from a job back to the Python thread that started it. That thread holds the user's thread-local state, such
/// as `torch.no_grad()`, and is the only one that Ctrl-C can reach.
#[derive(Clone)]
pub struct Caller(Sender<Request>);

impl Caller {
    /// Has that thread call a function, and waits for the answer without the GIL.
    pub fn call<'py>(
        &self,
        function: Bound<'py, PyAny>,
        arguments: Bound<'py, PyTuple>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = function.py();
        let (reply, answer) = channel();
        let request = Request { function: function.unbind(), arguments: arguments.unbind(), reply };
        let answer = py.detach(move || self.0.send(request).ok().and_then(|()| answer.recv().ok()));
        // The thread stops answering only once a signal has interrupted it.
        Ok(answer.ok_or_else(|| PyKeyboardInterrupt::new_err(()))??.into_bound(py))
    }
}

/// Does `work` on a pool, without the GIL, while this thread looks out for signals.
pub fn interruptible<T: Send>(
    py: Python,
    threads: &mut Threads,
    work: impl FnOnce(&dyn Watch) -> Result<T, Error> + Send,
) -> PyResult<T> {
    with_caller(py, threads, |watch, _| work(watch))
}

/// Does `work` as [`interruptible`] does, or on this thread if `is_mostly_python`: it calls Python in every slot,
/// where Ctrl-C is met anyway, and its slots are too small to share out. Calling Python from a pool costs more.
pub fn here_or_on_pool<T: Send>(
    py: Python,
    threads: &mut Threads,
    is_mostly_python: bool,
    work: impl FnOnce(&dyn Watch) -> Result<T, Error> + Send,
) -> PyResult<T> {
    if !is_mostly_python {
        return interruptible(py, threads, work);
    }
    keep_work_on_this_thread()?;
    work(&Unwatched).map_err(raise)
}

/// As [`interruptible`], and this thread also makes the calls that `work` hands to the [`Caller`].
pub fn with_caller<T: Send>(
    py: Python,
    threads: &mut Threads,
    work: impl FnOnce(&dyn Watch, Caller) -> Result<T, Error> + Send,
) -> PyResult<T> {
    keep_work_on_this_thread()?;
    let pool = threads.pool()?;
    let stop = Stop(AtomicBool::new(false));
    let mut result = None;
    py.detach(|| {
        let (sender, requests) = channel();
        pool.in_place_scope(|scope| {
            scope.spawn(|_| {
                // The job holds a sender to its very end, so a closed channel means that it is over.
                let caller = Caller(sender);
                result = Some(work(&stop, caller.clone()));
            });
            serve(requests).inspect_err(|_| stop.0.store(true, Ordering::Relaxed))
        })
    })?;
    result.ok_or_else(|| PyRuntimeError::new_err("the job ended without a result"))?.map_err(raise)
}

/// Answers requests until the job is over, or a signal's handler raises.
fn serve(requests: Receiver<Request>) -> PyResult<()> {
    loop {
        match requests.recv_timeout(SIGNAL_CHECK_INTERVAL) {
            Ok(Request { function, arguments, reply }) => {
                let answer = Python::attach(move |py| function.call1(py, arguments.into_bound(py)));
                _ = reply.send(answer);
            }
            Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())?,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}
