//! Python environments under `target/`, made on first use.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::shell::{self, command, root};

/// One such environment.
pub struct Venv(PathBuf);

impl Venv {
    /// An environment with the packages that a requirements file lists. It is kept until the file changes.
    pub fn with(name: &str, requirements: &str) -> Result<Self> {
        let venv = Self(root().join("target").join(name));
        let (wanted, stamp) = (fs::read(root().join(requirements))?, venv.0.join("installed.txt"));
        if fs::read(&stamp).ok().as_ref() != Some(&wanted) {
            eprintln!("Installing {requirements} into {}", venv.0.display());
            shell::run(command(if cfg!(windows) { "python" } else { "python3" }, "-m venv --clear").arg(&venv.0))?;
            shell::run(venv.python("-m pip install --quiet --disable-pip-version-check -r").arg(requirements))?;
            fs::write(stamp, wanted)?;
        }
        Ok(venv)
    }

    /// The environment of the Python checks, with a fresh build of the package `mmfq`.
    pub fn with_package() -> Result<Self> {
        Self::with("venv", "xtask/requirements.txt")?.and_package()
    }

    /// The same with PyTorch, TorchRL and BenchMARL.
    pub fn with_torch() -> Result<Self> {
        Self::with("torch-venv", "xtask/torch-requirements.txt")?.and_package()
    }

    /// The same with the readers of what mmfq writes that are too heavy or too particular for every run.
    pub fn with_outside_readers() -> Result<Self> {
        let venv = Self::with("outside-venv", "xtask/outside-requirements.txt")?;
        // It pins a pandas that today's Python cannot install, and its reader uses none.
        shell::run(
            &mut venv.python("-m pip install --quiet --disable-pip-version-check --no-deps id-marl-eval==0.0.4"),
        )?;
        venv.and_package()
    }

    /// Builds the package `mmfq` beside its Python source. The environment must hold maturin.
    fn and_package(self) -> Result<Self> {
        shell::run(&mut self.python("-m maturin develop --release --skip-install --quiet"))?;
        Ok(self)
    }

    /// Its interpreter, with arguments that are split at spaces.
    pub fn python(&self, arguments: &str) -> Command {
        let mut python = shell::without_cargo_variables(command(
            self.0.join(if cfg!(windows) { "Scripts/python" } else { "bin/python" }),
            arguments,
        ));
        python.env("VIRTUAL_ENV", &self.0).env("PYTHONPATH", root().join("crates/mmfq-py/python"));
        python
    }
}
