//! Every check that a change must pass.

use anyhow::Result;

use crate::layers;
use crate::shell::{self, cargo};

pub fn run() -> Result<()> {
    layers::check()?;
    shell::run(&mut cargo("fmt --all --check"))?;
    // The tests train real learners, so they use the release build that the README's other commands make.
    shell::run(&mut cargo("clippy --release --locked --workspace --all-targets -- -D warnings"))?;
    shell::run(cargo("doc --release --locked --workspace --no-deps").env("RUSTDOCFLAGS", "-D warnings"))?;
    shell::run(&mut cargo("test --release --locked --workspace"))
}
