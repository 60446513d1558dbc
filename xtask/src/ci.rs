//! Every check that a change must pass.

use anyhow::Result;

use crate::{javascript, tidy};
use xtask::python::Venv;
use xtask::shell::{self, cargo};

pub fn run() -> Result<()> {
    tidy::check(shell::root())?;
    shell::run(&mut cargo("fmt --all --check"))?;
    javascript::lint()?;
    // The tests train real learners, so they use the release build that the README's other commands make.
    shell::run(&mut cargo("clippy --release --locked --workspace --all-targets -- -D warnings"))?;
    shell::run(cargo("doc --release --locked --workspace --no-deps").env("RUSTDOCFLAGS", "-D warnings"))?;
    shell::run(&mut cargo("test --release --locked --workspace"))?;

    let venv = Venv::with_package()?;
    let checks = [
        "ruff check",
        "ruff format --check",
        "mypy",
        "mypy.stubtest mmfq._core --mypy-config-file pyproject.toml",
        "pytest",
    ];
    checks.into_iter().try_for_each(|check| shell::run(&mut venv.python(&format!("-m {check}"))))
}
