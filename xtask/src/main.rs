//! `cargo xtask`: the project's chores.

mod bench;
mod ci;
mod layers;
mod python;
mod shell;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Check formatting, lints, docs and the crates' layering, and run every test
    Ci,
    /// Time mmfq against a Numba and JAX peer, and time everything else that users call
    Bench {
        /// The tables to measure [default: all]
        tables: Vec<bench::Table>,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Ci => ci::run(),
        Task::Bench { tables } => bench::run(&tables),
    }
}
