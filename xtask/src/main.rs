//! `cargo xtask`: the project's chores.

mod benchmark;
mod ci;
mod javascript;
mod layers;
mod platforms;
mod slurm;
mod tidy;
mod torch;

use clap::Parser;
use xtask::python::Venv;
use xtask::shell;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Check formatting, lints, docs and all that `tidy` checks, and run every test
    Ci,
    /// Check the crates' layering and features, and that no files import each other in a circle
    Tidy {
        /// The workspace to check [default: this one]
        root: Option<std::path::PathBuf>,
    },
    /// Run every table of the paper and write a verdict on every claim; the same command resumes it
    Reproduce {
        /// A reduced run of a few minutes
        #[arg(long)]
        quick: bool,
        /// The folder for the cells and the report [default: results/paper, or results/quick]
        #[arg(long, value_name = "FOLDER")]
        out: Option<std::path::PathBuf>,
    },
    /// Run the benchmark and its tuning from nothing, and write the cells that ship with mmfq
    Benchmark,
    /// Run a sweep through a private one-node Slurm, and compare it with a local run (needs root and Slurm's packages)
    Slurm,
    /// Test the PyTorch example and `mmfq.torchrl` (installs PyTorch and BenchMARL under target/)
    Torch,
    /// Train our `mappo` and BenchMARL's on one small scenario, and compare their scores (installs as `torch` does)
    Mappo,
    /// Time mmfq against a Numba and JAX peer, and time everything else that users call
    #[command(disable_help_flag = true)]
    Bench {
        /// The tables to measure [default: all]
        #[arg(allow_hyphen_values = true)]
        tables: Vec<String>,
    },
    /// Compile every shipped table in LaTeX, and give marl-eval and cffconvert our files (needs TeX Live and poppler)
    Outside,
    /// Type-check for macOS and Windows, test the kernels for Arm under qemu, and lint the workflow (needs micromamba)
    Platforms,
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Ci => ci::run(),
        Task::Tidy { root } => tidy::check(root.as_deref().unwrap_or(shell::root())),
        Task::Benchmark => benchmark::run(),
        Task::Slurm => slurm::run(),
        Task::Torch => torch::run(),
        Task::Mappo => torch::compare_mappo(),
        Task::Reproduce { quick, out } => {
            let out = out.map_or_else(
                || Ok(if quick { "results/quick" } else { "results/paper" }.into()),
                std::path::absolute,
            )?;
            shell::run(
                shell::command(shell::mmfq()?, "sweep sweeps/paper.toml --out")
                    .arg(out)
                    .args(quick.then_some("--quick")),
            )
        }
        Task::Bench { tables } => shell::run(shell::cargo("run --release --package xtask-bench --").args(tables)),
        Task::Outside => shell::run(
            &mut Venv::with_outside_readers()?
                .python("-m pytest -m outside --capture=no crates/mmfq-py/tests/test_outside_readers.py"),
        ),
        Task::Platforms => platforms::run(),
    }
}
