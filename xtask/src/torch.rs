//! Takes the PyTorch example through train, kill, resume, adapt and a sweep. PyTorch is too large for every check.

use anyhow::Result;

use crate::python::Venv;
use crate::shell;

pub fn run() -> Result<()> {
    let venv = Venv::with("torch-venv", "xtask/torch-requirements.txt")?.and_package()?;
    shell::run(&mut venv.python("-m pytest -m torch --capture=no crates/mmfq-py/tests/test_examples.py"))
}
