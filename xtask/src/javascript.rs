//! Lints the replay viewer's scripts with ESLint, which is installed under `target/` on first use.

use anyhow::{Context, Result};
use xtask::shell::{self, command, root};

const PACKAGES: &str = "eslint@9.39.1 @eslint/js@9.39.1 globals@17.16.0";

pub fn lint() -> Result<()> {
    let prefix = root().join("target/eslint");
    let stamp = prefix.join("installed.txt");
    if std::fs::read_to_string(&stamp).ok().as_deref() != Some(PACKAGES) {
        let install = format!("install --no-audit --no-fund --loglevel=error {PACKAGES} --prefix");
        let npm = if cfg!(windows) { "npm.cmd" } else { "npm" };
        shell::run(command(npm, &install).arg(&prefix)).context("linting the viewer needs Node.js and npm")?;
        std::fs::write(stamp, PACKAGES)?;
    }
    let modules = prefix.join("node_modules");
    let mut eslint = command("node", "");
    eslint.arg(modules.join("eslint/bin/eslint.js")).env("NODE_PATH", modules);
    shell::run(eslint.args(["--config", "xtask/eslint.config.cjs", "--max-warnings", "0", "crates/mmfq-report"]))
}
