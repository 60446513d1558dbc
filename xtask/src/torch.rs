//! The checks that need PyTorch, which is too large for every run of the tests.

use anyhow::Result;

use xtask::python::Venv;
use xtask::shell;

/// Takes the PyTorch example through train, kill, resume, adapt and a sweep, and tests `mmfq.torchrl`.
pub fn run() -> Result<()> {
    let files = "crates/mmfq-py/tests/test_examples.py crates/mmfq-py/tests/test_torchrl.py";
    shell::run(&mut Venv::with_torch()?.python(&format!("-m pytest -m torch --capture=no {files}")))
}

/// Trains our `mappo` and BenchMARL's on one small scenario, and fails if ours ends more than 0.02 under.
pub fn compare_mappo() -> Result<()> {
    shell::run(&mut Venv::with_torch()?.python("xtask/peer/compare_mappo.py"))
}
