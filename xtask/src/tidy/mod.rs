//! Checks of the code's shape that need no build: which crates use which, and which files import which.

mod cycles;
mod imports;
mod modules;

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::layers;
use xtask::shell::{self, cargo};

/// Checks the workspace at `root`, and reports all circles of imports at once.
pub fn check(root: &Path) -> Result<()> {
    let metadata = shell::read(cargo("metadata --no-deps --format-version 1").current_dir(root))?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let packages = metadata["packages"].as_array().map_or(&[][..], Vec::as_slice);
    layers::check(packages)?;
    layers::check_that_rules_need_no_candle(root)?;
    layers::check_that_builds_are_shared(root)?;

    let workspace = Path::new(metadata["workspace_root"].as_str().unwrap_or_default());
    let targets = packages.iter().filter_map(|package| package["targets"].as_array()).flatten();
    let mut reports = Vec::new();
    for crate_root in targets.filter_map(|target| target["src_path"].as_str()) {
        let imports = imports::of_crate(Path::new(crate_root))?;
        reports.extend(cycles::find(&imports).iter().map(|cycle| cycles::describe(cycle, &imports, workspace)));
    }
    ensure!(
        reports.is_empty(),
        "files import each other in {} circles; move what they share to a file below them\n\n{}",
        reports.len(),
        reports.join("\n")
    );
    Ok(())
}
