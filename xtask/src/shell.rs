//! Runs other programs from the root of the repository.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// The root of the repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the repository")
}

/// A command whose arguments are split at spaces; add paths with `arg`.
pub fn command(program: impl AsRef<OsStr>, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.args(arguments.split_whitespace()).current_dir(root());
    command
}

/// The cargo that runs this program.
pub fn cargo(arguments: &str) -> Command {
    without_cargo_variables(command(env!("CARGO"), arguments))
}

/// Builds the `mmfq` binary and gives its path.
pub fn mmfq() -> Result<PathBuf> {
    run(&mut cargo("build --release --package mmfq-cli"))?;
    Ok(std::env::current_exe()?.with_file_name(format!("mmfq{}", std::env::consts::EXE_SUFFIX)))
}

/// Build scripts watch these variables. Left as `cargo run` set them for us, they would force rebuilds.
pub fn without_cargo_variables(mut command: Command) -> Command {
    for (name, _) in std::env::vars_os().filter(|(name, _)| {
        name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
    }) {
        command.env_remove(name);
    }
    command
}

/// Runs a command that must succeed.
pub fn run(command: &mut Command) -> Result<()> {
    read(command.stdout(Stdio::inherit())).map(drop)
}

/// The standard output of a command that must succeed.
pub fn read(command: &mut Command) -> Result<String> {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let line = words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ");
    let output = command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot start `{line}`"))?;
    ensure!(output.status.success(), "`{line}` failed ({})", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
