//! Checks that each crate depends only on the layers below it.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::shell::{self, cargo};

/// A crate may use those in earlier rows.
const LAYERS: [&[&str]; 10] = [
    &["mmfq-simd", "mmfq-keys"],
    &["mmfq-channel", "mmfq-mobility"],
    &["mmfq-env"],
    &["mmfq-rules", "mmfq-qnet"],
    &["mmfq-meta"],
    &["mmfq-eval"],
    &["mmfq-study"],
    &["mmfq-report"],
    &["mmfq-cli"],
    &["mmfq-py", "mmfq-tests", "xtask"],
];

/// Heavy dependencies, and the lowest crate that may have each.
const HEAVY: [(&str, &str); 6] = [
    ("candle-core", "mmfq-qnet"),
    ("candle-nn", "mmfq-qnet"),
    ("plotters", "mmfq-report"),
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

pub fn check() -> Result<()> {
    let metadata: Value = serde_json::from_str(&shell::read(&mut cargo("metadata --no-deps --format-version 1"))?)?;
    for package in metadata["packages"].as_array().into_iter().flatten() {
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
