//! Lints the replay viewer's scripts with ESLint, which is installed under `target/` on first use.

use std::fs;

use anyhow::{Context, Result};
use xtask::shell::{self, command, root};

const PACKAGE: &str = include_str!("../package.json");

pub fn lint() -> Result<()> {
    let prefix = root().join("target/eslint");
    let stamp = prefix.join("installed.txt");
    if fs::read_to_string(&stamp).ok().as_deref() != Some(PACKAGE) {
        fs::create_dir_all(&prefix)?;
        fs::write(prefix.join("package.json"), PACKAGE)?;
        let install = "install --include=dev --engine-strict --no-audit --no-fund --loglevel=error";
        let npm = if cfg!(windows) { "npm.cmd" } else { "npm" };
        shell::run(command(npm, install).current_dir(&prefix))
            .context("linting the viewer needs Node.js 26 and npm")?;
        fs::write(stamp, PACKAGE)?;
    }
    let modules = prefix.join("node_modules");
    let mut eslint = command("node", "");
    eslint.arg(modules.join("eslint/bin/eslint.js")).env("NODE_PATH", modules);
    shell::run(eslint.args(["--config", "xtask/eslint.config.cjs", "--max-warnings", "0", "crates/mmfq-report"]))
}
