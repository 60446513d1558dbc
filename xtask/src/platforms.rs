//! What can be checked on Linux of the systems that we do not run on. The toolchains come from conda-forge, which has
//! the standard libraries of other targets where rustup may not be able to fetch them.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use xtask::shell::{self, command, root};

const TYPE_CHECKED: [&str; 2] = ["aarch64-apple-darwin", "x86_64-pc-windows-msvc"];
const ARM: &str = "aarch64-unknown-linux-gnu";

pub fn run() -> Result<()> {
    // These are the latest that conda-forge has, and older than the Rust that the workspace asks for.
    let libraries = TYPE_CHECKED.map(|target| format!("rust-std-{target}=1.96")).join(" ");
    let cross = Toolchain::with("rust-cross", &format!("rust=1.96 {libraries} actionlint"))?;
    shell::run(&mut cross.command("actionlint", ".github/workflows/wheels.yml")?)?;
    for target in TYPE_CHECKED {
        shell::run(
            &mut cross
                .command("cargo", &format!("check --locked --ignore-rust-version --workspace --target {target}"))?,
        )?;
    }

    let arm = Toolchain::with("rust-arm", &format!("rust=1.94 rust-std-{ARM}=1.94"))?;
    let tests = format!("test --locked --ignore-rust-version --target {ARM} --tests -p mmfq-simd -p mmfq-channel");
    let mut tests = arm.command("cargo", &tests)?;
    tests.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
    tests.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", "qemu-aarch64 -L /usr/aarch64-linux-gnu");
    tests.env("CC_aarch64_unknown_linux_gnu", "aarch64-linux-gnu-gcc");
    shell::run(&mut tests).context("this needs Debian's qemu-user, gcc-aarch64-linux-gnu and libc6-dev-arm64-cross")?;
    println!("Type-checked for {}. The kernels' tests pass for {ARM}.", TYPE_CHECKED.join(" and "));
    Ok(())
}

/// A conda environment under `target/`.
struct Toolchain(PathBuf);

impl Toolchain {
    fn with(name: &str, packages: &str) -> Result<Self> {
        let prefix = root().join("target").join(name);
        if !prefix.join("bin/cargo").exists() {
            let create = format!("create --yes --quiet --channel conda-forge {packages} --prefix");
            shell::run(command("micromamba", &create).arg(&prefix))?;
        }
        Ok(Self(prefix))
    }

    fn command(&self, program: &str, arguments: &str) -> Result<Command> {
        let bin = self.0.join("bin");
        let path = std::env::var_os("PATH").unwrap_or_default();
        let mut command = shell::without_cargo_variables(command(bin.join(program), arguments));
        command.env("PATH", std::env::join_paths([bin].into_iter().chain(std::env::split_paths(&path)))?);
        command.env("CARGO_TARGET_DIR", self.0.join("target")).env_remove("LD_LIBRARY_PATH");
        Ok(command)
    }
}
