//! Makes the benchmark's shipped cells anew.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xtask::shell;

const CELLS: &str = "crates/mmfq-study/benchmark/cells.json";

pub fn run() -> Result<()> {
    let mmfq = shell::mmfq()?;
    // A cell of an earlier run may be another build's, or have been timed on a busy machine.
    let folder = shell::root().join("target/benchmark");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    let (benchmark, tuning) = (folder.join("benchmark"), folder.join("tuning"));
    shell::run(shell::command(&mmfq, "sweep benchmark --from-nothing --out").arg(&benchmark))?;
    let layout = read(&benchmark.join("sweep.json"))?;
    let ids = ids_in(layout["experiments"][0]["cases"].as_array().into_iter().flatten().map(|case| &case["cells"]));

    // One line for each cell, so that a change shows which cells it touched.
    let mut lines = Vec::new();
    fs::create_dir_all(tuning.join("cells"))?;
    for id in &ids {
        let name = format!("cells/{id}.json");
        let scores = read(&benchmark.join(&name))?["outcome"]["finished"].take();
        ensure!(!scores.is_null(), "the benchmark's {name} has no scores");
        lines.push(format!("\"{id}\":{scores}"));
        fs::copy(benchmark.join(&name), tuning.join(&name))?;
    }

    // A cell's id covers its settings, so a winner that has the benchmark's settings has the benchmark's cells.
    shell::run(shell::command(&mmfq, "sweep benchmark-tuning --out").arg(&tuning))?;
    let methods = read(&tuning.join("sweep.json"))?["experiments"][0].take();
    for search in methods["tuning"]["searches"].as_array().into_iter().flatten() {
        let trials = search["trials"].as_array().into_iter().flatten();
        let has_run = |id: &&str| tuning.join(format!("cells/{id}.json")).exists();
        let has_won_there = |trial: &&Value| ids_in([&trial["if_it_wins"]]).iter().all(has_run);
        let policy = &methods["policies"][search["policy"].as_u64().unwrap_or_default() as usize];
        ensure!(
            trials.filter(has_won_there).all(|trial| ids_in([&trial["if_it_wins"]]).is_subset(&ids)),
            "the winner for {policy} is not in benchmark.toml; copy it there from the tuning's report, and raise the version"
        );
    }
    Ok(fs::write(shell::root().join(CELLS), format!("{{\n{}\n}}\n", lines.join(",\n")))?)
}

fn read(path: &Path) -> Result<Value> {
    Ok(serde_json::from_slice(&fs::read(path).with_context(|| format!("cannot read {}", path.display()))?)?)
}

/// The ids in some lists of lists.
fn ids_in<'a>(tables: impl IntoIterator<Item = &'a Value>) -> BTreeSet<&'a str> {
    let items = |list: &'a Value| list.as_array().into_iter().flatten();
    tables.into_iter().flat_map(items).flat_map(items).filter_map(Value::as_str).collect()
}
