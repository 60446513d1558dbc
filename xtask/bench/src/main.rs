//! `cargo xtask bench`: prints Markdown tables of speed.
//!
//! Our side runs in this process through the crates' public interfaces, built with Cargo's default release profile, as
//! a downstream crate's would be.

mod calls;
mod costs;
mod features;
mod jobs;
mod peer;
mod scale;
mod timing;

use anyhow::Result;
use clap::{Parser, ValueEnum};

/// Times mmfq against a Numba and JAX peer, and times everything else that users call.
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
struct Arguments {
    /// The tables to measure [default: all]
    tables: Vec<Table>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Table {
    /// Simulation, training and planning against Numba and JAX
    Peer,
    /// `mappo` and `qmix` against BenchMARL, and the TorchRL environment (installs PyTorch under target/)
    Benchmarl,
    /// Each learner and rule, adaptation and evaluation
    Policies,
    /// Deeper and recurrent networks
    Networks,
    /// The command line, saving and loading
    Commands,
    /// One thread against two
    Threads,
    /// From 20 to 100,000 pairs
    Scale,
    /// What `cooperative`, large swarms, noisy counts and the planner cost
    Costs,
    /// The optional parts of a scenario, and flight logs
    Features,
    /// The batched and PettingZoo interfaces against the crate
    Python,
}

fn main() -> Result<()> {
    let Arguments { tables } = Arguments::parse();
    println!(
        "Instruction set: {}. Each figure is a median, with the range of its rounds.",
        mmfq_env::InstructionSet::chosen()?.name()
    );
    for table in if tables.is_empty() { Table::value_variants() } else { &tables } {
        timing::pool(1).install(|| match table {
            Table::Peer => peer::table(),
            Table::Benchmarl => peer::benchmarl(),
            Table::Policies => calls::policies(),
            Table::Networks => calls::networks(),
            Table::Commands => calls::commands(),
            Table::Threads => scale::threads(),
            Table::Scale => scale::sizes(),
            Table::Costs => costs::table(),
            Table::Features => features::table(),
            Table::Python => peer::python(),
        })?;
    }
    Ok(())
}
