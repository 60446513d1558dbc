//! Checks that each crate depends only on the layers below it.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use xtask::shell::{self, cargo};

/// A crate may use those in earlier rows.
const LAYERS: [&[&str]; 11] = [
    &["mmfq-simd", "mmfq-keys"],
    &["mmfq-channel", "mmfq-mobility"],
    &["mmfq-env"],
    &["mmfq-rules", "mmfq-qnet"],
    &["mmfq-actor-critic", "mmfq-meta"],
    &["mmfq-eval"],
    &["mmfq-study"],
    &["mmfq-report"],
    &["mmfq-cli"],
    &["mmfq-py", "mmfq-tests", "xtask"],
    &["xtask-bench"],
];

/// Heavy dependencies, and the lowest crate that may have each.
const HEAVY: [(&str, &str); 6] = [
    ("candle-core", "mmfq-qnet"),
    ("candle-nn", "mmfq-qnet"),
    ("kuva", "mmfq-report"),
    ("clap", "mmfq-cli"),
    ("indicatif", "mmfq-cli"),
    ("pyo3", "mmfq-py"),
];

fn layer(name: &str) -> Option<usize> {
    LAYERS.iter().position(|names| names.contains(&name))
}

fn may_use(user: &str, dependency: &str) -> bool {
    match HEAVY.iter().find(|(heavy, _)| *heavy == dependency) {
        Some((_, lowest)) => user == *lowest || layer(user) > layer(lowest),
        None => layer(dependency) < layer(user),
    }
}

/// Checks the direct dependencies of the `packages` that `cargo metadata` lists.
pub fn check(packages: &[Value]) -> Result<()> {
    for package in packages {
        let user = package["name"].as_str().unwrap_or_default();
        layer(user).with_context(|| format!("{user} has no layer; add it to xtask/src/layers.rs"))?;
        for dependency in
            package["dependencies"].as_array().into_iter().flatten().filter_map(|entry| entry["name"].as_str())
        {
            ensure!(may_use(user, dependency), "{user} must not depend on {dependency}; see docs/architecture.md");
        }
    }
    Ok(())
}

/// Checks all that a user of `mmfq-rules` compiles, however indirectly and whichever features are on.
pub fn check_that_rules_need_no_candle(root: &Path) -> Result<()> {
    let mut tree = cargo("tree --package mmfq-rules --all-features --edges normal,build --prefix none");
    if let Some(candle) = candle_in(&shell::read(tree.current_dir(root))?) {
        bail!("mmfq-rules must not compile {candle}; `cargo tree --package mmfq-rules --invert {candle}` shows why");
    }
    Ok(())
}

/// Checks that the command's dependencies have the features that they have when the whole workspace is tested. One
/// feature more on a crate such as `syn` would compile nearly all others a second time.
pub fn check_that_builds_are_shared(root: &Path) -> Result<()> {
    let tree = |arguments: &str| {
        let mut tree = cargo(&format!("tree --prefix none --format {{p}}:{{f}} {arguments}"));
        anyhow::Ok(shell::read(tree.current_dir(root))?.replace(" (*)", ""))
    };
    let of_all = tree("--workspace")?;
    let of_command = tree("--package mmfq-cli --edges normal,build")?;
    if let Some(lacking) = of_command.lines().find(|line| !of_all.lines().any(|other| other == *line)) {
        bail!("the tests give more features to {lacking}; add them to the unused list in crates/mmfq-cli/Cargo.toml");
    }
    Ok(())
}

/// The first of candle's crates in a list with one `name version` to a line.
fn candle_in(tree: &str) -> Option<&str> {
    tree.lines().filter_map(|line| line.split_whitespace().next()).find(|name| name.starts_with("candle"))
}

#[test]
fn candle_is_found_by_a_crates_name_and_not_by_its_folder() {
    assert_eq!(candle_in("mmfq-rules v0.1.0 (/candle/rules)\nrand v0.10.0\n"), None);
    assert_eq!(candle_in("mmfq-rules v0.1.0\nhelper v1.0.0\ncandle-core v0.11.1 (*)\n"), Some("candle-core"));
}

#[test]
fn only_lower_layers_and_light_crates_may_be_used() {
    assert!(
        may_use("mmfq-env", "mmfq-channel") && may_use("mmfq-simd", "rayon") && may_use("mmfq-meta", "candle-core")
    );
    assert!(
        !may_use("mmfq-channel", "mmfq-mobility")
            && !may_use("mmfq-env", "mmfq-qnet")
            && !may_use("mmfq-rules", "candle-core")
    );
}
