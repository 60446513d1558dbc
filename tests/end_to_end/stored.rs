//! What earlier releases stored still opens. The files in `tests/stored` are never made again.

use std::fs;
use std::path::Path;

use crate::sandbox::Sandbox;

const TINY: &str =
    "paper --set swarm.pairs=3 --set spectrum.channels=4 --set episode.slots=16 --set train.hidden_units=16";

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

#[test]
fn runs_and_sweeps_of_format_1_open_and_go_on() {
    let sandbox = Sandbox::new();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("stored/format-1"), &sandbox.path(""));
    for algorithm in ["mmfq", "mfq", "pql"] {
        assert!(sandbox.reward(&format!("{algorithm} {TINY}")) > 0.0);
        sandbox.run(&format!("train {TINY} --set train.episodes=4 --out {algorithm} --resume"));
        assert_eq!(sandbox.read(&format!("{algorithm}/metrics.csv")).lines().count(), 5);
    }
    assert!(sandbox.run("report sweep").contains("holds  mfq earns something."));
}
