//! The native half of the Python package `mmfq`. `python/mmfq/_core.pyi` gives its types.

mod actions;
mod arrays;
mod background;
mod convert;
mod learning;
mod loaded_policy;
mod observation;
mod outcome;
mod own;
mod pickle;
mod picture;
mod registry;
mod rows;
mod runs;
mod scoring;
mod seeding;
mod spares;
mod state;
mod sweeps;
mod threads;
mod worlds;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::learning::learn;
    #[pymodule_export]
    use crate::loaded_policy::{LoadedPolicy, load_policy};
    #[pymodule_export]
    use crate::runs::{adapt, load_run, scenario, train};
    #[pymodule_export]
    use crate::scoring::{evaluate, replay, trace};
    #[pymodule_export]
    use crate::sweeps::{report, run_command, sweep};
    #[pymodule_export]
    use crate::{observation::Observation, outcome::Outcome, worlds::Worlds};

    #[pymodule_export]
    #[allow(non_upper_case_globals, reason = "Python's spelling")]
    const __version__: &str = mmfq_study::VERSION;

    #[pymodule_init]
    fn init(_module: &pyo3::Bound<pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        let chosen = mmfq_simd::InstructionSet::chosen();
        chosen.map(drop).map_err(|error| pyo3::exceptions::PyImportError::new_err(error.to_string()))
    }
}
