//! A sweep's folder holds one sweep's true report, and nothing that could pass for it.

use std::fs;

use crate::sandbox::Sandbox;

const SWEEP: &str = "scenarios = 'small.toml'\npolicies = ['mfq', 'random']\nseeds = 2\nevaluation_episodes = 1\n";

#[test]
fn a_changed_sweep_leaves_none_of_its_old_report_and_all_of_the_users_files() {
    let sandbox = Sandbox::new();
    sandbox.write("sweep.toml", format!("{SWEEP}name = 'old'\nvary.swarm.pairs = [3, 4]"));
    sandbox.run("sweep sweep.toml --out out");
    sandbox.write("out/tables/old.notes.md", "mine");
    sandbox.write("sweep.toml", format!("{SWEEP}name = 'new'"));
    sandbox.run("sweep sweep.toml --out out --shard 0/2");
    assert!(!sandbox.path("out/report.html").exists() && !sandbox.path("out/results.csv").exists());
    sandbox.run("sweep sweep.toml --out out");
    assert!(sandbox.files("out/tables").keys().eq([
        "new.md",
        "new.paired.md",
        "new.paired.tex",
        "new.tex",
        "old.notes.md"
    ]));
    assert!(
        ["figures", "curves", "marl-eval"]
            .iter()
            .all(|folder| sandbox.files(&format!("out/{folder}")).keys().all(|name| name.starts_with("new.")))
    );
}

#[test]
fn a_folder_holds_one_sweep() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("other")).unwrap();
    sandbox.write("sweep.toml", SWEEP);
    sandbox.run("sweep sweep.toml --out out");
    let before = sandbox.files("out");
    for file in ["second.toml", "other/sweep.toml"] {
        sandbox.write(file, "title = 'sweep'\nscenarios = 'paper'\npolicies = 'random'");
        sandbox.refuses(&format!("sweep {file} --out out"), "holds another sweep, out/../sweep.toml");
    }
    assert!(sandbox.files("out") == before);
    fs::remove_file(sandbox.path("other/sweep.toml")).unwrap();
    fs::rename(sandbox.path("out"), sandbox.path("other/moved")).unwrap();
    sandbox.write("sweep.toml", "scenarios = 'paper'\npolicies = 'random'");
    sandbox.refuses("sweep sweep.toml --out other/moved", "holds another sweep");
    sandbox.write("sweep.toml", SWEEP.replace("seeds = 2", "seeds = 3"));
    assert!(sandbox.run("sweep sweep.toml --out other/moved").starts_with("Ran 2 cells and reused 4."));
}

#[cfg(unix)]
#[test]
fn shards_never_replace_the_layout_that_others_are_reading() {
    use std::os::unix::fs::MetadataExt;
    let sandbox = Sandbox::new();
    sandbox.write("sweep.toml", SWEEP);
    sandbox.run("sweep sweep.toml --out out --shard 0/2");
    let open = fs::File::open(sandbox.path("out/sweep.json")).unwrap();
    sandbox.run("sweep sweep.toml --out out --shard 1/2");
    assert_eq!(open.metadata().unwrap().nlink(), 1);
}

#[test]
fn a_cell_that_was_edited_or_copied_over_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("sweep.toml", SWEEP);
    sandbox.run("sweep sweep.toml --out out");
    let cells: Vec<_> = sandbox.files("out/cells").into_keys().map(|name| format!("out/cells/{name}")).collect();
    let whole = sandbox.read(&cells[0]);
    for (text, message) in [
        (whole.replacen("\"reward\":0.", "\"reward\":1.", 1), "its checksum does not match"),
        (sandbox.read(&cells[1]), "it holds another cell's settings"),
    ] {
        sandbox.write(&cells[0], text);
        sandbox.refuses("report out", message);
        sandbox.refuses("sweep sweep.toml --out out", message);
    }
    sandbox.write(&cells[0], format!("{:#}", whole.parse::<serde_json::Value>().unwrap()));
    assert!(sandbox.run("sweep sweep.toml --out out").starts_with("Ran 0 cells"));
}

#[test]
fn headings_notes_and_exports_own_up_to_what_was_really_run() {
    let sandbox = Sandbox::new();
    let experiment = "[[experiments]]\nname = 'long'\ntitle = 'Long runs'\nnote = 'Fifty episodes.'\n\
        cases = [{ label = 'few', set = { swarm.pairs = 3, train.episodes = 2 } },\n\
                 { label = 'many', set = { swarm.pairs = 9, train.episodes = 50 } }]\n\
        [[claims]]\ntext = 'A'\npolicies = 'mfq'\ncases = 'many'\nthan_value = -5\n";
    sandbox.write("sweep.toml", format!("{SWEEP}{experiment}"));
    for (options, mark, headings) in [
        ("--quick", "Reduced run", "| Policy | few | many (run with train.episodes = 4) |"),
        ("--quick --seed 7", "Every seed is raised by 7", "| Policy | few | many (run with train.episodes = 4) |"),
        ("--set swarm.pairs=3", "Changed for every cell", "| Policy | few | many (run with swarm.pairs = 3) |"),
    ] {
        assert!(sandbox.run(&format!("sweep sweep.toml --out out {options}")).contains("holds  A"));
        let page = sandbox.read("out/report.md");
        assert!(
            page.contains(headings) && page.contains("not for this run: Fifty") && page.contains("## Long runs ("),
            "{page}"
        );
        let mut exports = sandbox.files("out");
        exports.extend(sandbox.files("out/tables").into_iter().chain(sandbox.files("out/figures")));
        exports.retain(|name, _| !name.ends_with(".pdf"));
        assert!(exports.iter().all(|(_, bytes)| String::from_utf8_lossy(bytes).contains(mark)), "{options}");
        // No figure may plot results against a number of pairs that never flew.
        assert_eq!(
            sandbox.read("out/figures/long.reward.svg").contains(">Number of pairs<"),
            options.contains("--quick")
        );
    }
}
