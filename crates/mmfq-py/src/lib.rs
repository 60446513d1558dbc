//! The native half of the Python package `mmfq`. `python/mmfq/_core.pyi` gives its types.

mod actions;
mod background;
mod convert;
mod jobs;
mod observation;
mod outcome;
mod own;
mod pickle;
mod picture;
mod seeding;
mod state;
mod threads;
mod worlds;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::jobs::{adapt, evaluate, learn, load_run, replay, report, run_command, scenario, sweep, train};
    #[pymodule_export]
    use crate::{observation::Observation, outcome::Outcome, worlds::Worlds};

    #[pymodule_export]
    #[allow(non_upper_case_globals, reason = "Python's spelling")]
    const __version__: &str = mmfq_study::VERSION;
}
