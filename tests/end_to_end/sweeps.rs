//! Sweeps and their reports.

use std::fs;

use mmfq_study::sweep::Layout;
use serde_json::Value;

use crate::sandbox::{Sandbox, wait_until};

const SWEEP: &str = "scenarios = ['small.toml']\npolicies = ['mfq', 'random']\nseeds = 3\nevaluation_episodes = 1\n";

fn report_files(sandbox: &Sandbox, folder: &str) -> impl PartialEq + use<> {
    ["", "/tables", "/figures"].map(|inner| {
        let mut files = sandbox.files(&format!("{folder}{inner}"));
        files.retain(|name, _| !name.starts_with('.'));
        files
    })
}

#[test]
fn only_missing_or_changed_cells_run_and_identical_ones_run_once() {
    let sandbox = Sandbox::new();
    // A rule does not depend on how others learn, and both experiments hold the same cells.
    sandbox.write("sweep.toml", format!("{SWEEP}vary.train.discount = [0.5, 0.9]\n[[experiments]]\n[[experiments]]\n"));
    assert!(sandbox.run("sweep sweep.toml --out out").starts_with("Ran 9 cells and reused 0."));
    assert!(sandbox.run("sweep sweep.toml --out out").starts_with("Ran 0 cells and reused 9."));
    assert!(
        sandbox
            .run("sweep sweep.toml --out out --set train.learning_rate=0.01")
            .starts_with("Ran 6 cells and reused 3.")
    );
    sandbox.write("small.toml", sandbox.read("small.toml").replace("130", "131"));
    assert!(sandbox.run("sweep sweep.toml --out out").starts_with("Ran 9 cells and reused 0."));
    assert!(
        sandbox.files("out/cells").values().all(|cell| String::from_utf8_lossy(cell).contains("model_version = 1"))
    );
}

#[test]
fn a_cell_scores_as_train_and_evaluate_do() {
    let sandbox = Sandbox::new();
    sandbox.run("train small.toml --seed 2 --out run");
    sandbox.write("sweep.toml", SWEEP.replace("'mfq', 'random'", "'mmfq', 'run'"));
    sandbox.run("sweep sweep.toml --out out");
    let reward = sandbox.reward("run small.toml --episodes 1 --seed 2");
    assert!(
        ["mmfq", "run"]
            .iter()
            .all(|policy| sandbox.read("out/results.csv").contains(&format!(",{policy},2,finished,reward,{reward},")))
    );
}

#[test]
fn kills_and_shards_give_the_report_of_an_unbroken_sweep() {
    let sandbox = Sandbox::new();
    sandbox.write("sweep.toml", format!("{SWEEP}set.train.episodes = 40\nvary.swarm.pairs = [5, 10, 15, 20]\n"));
    sandbox.run("sweep sweep.toml --out unbroken --threads 1");
    for cells in [0, 2, 5, 9] {
        let mut child = sandbox.start("sweep sweep.toml --out killed");
        wait_until(|| fs::read_dir(sandbox.path("killed/cells")).is_ok_and(|found| found.count() >= cells));
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    sandbox.run("sweep sweep.toml --out killed");
    sandbox.run("sweep sweep.toml --out shards --shard 2/3");
    assert!(sandbox.run("report shards").contains("16 of 24 cells have not run yet"));
    for mut shard in [1, 0].map(|index| sandbox.start(&format!("sweep sweep.toml --out shards --shard {index}/3"))) {
        assert!(shard.wait().unwrap().success());
    }
    sandbox.run("report shards");
    assert!(
        ["killed", "shards"].iter().all(|folder| report_files(&sandbox, folder) == report_files(&sandbox, "unbroken"))
    );
}

/// Overwrites one value in each cell of the sweep in `out`, by case, policy and seed. Format 1 has no checksum.
pub fn feed_in(sandbox: &Sandbox, pointer: &str, value: impl Fn(usize, usize, usize) -> f64) {
    for (case, keys) in Layout::open(&sandbox.path("out")).unwrap().experiments[0].cases.iter().enumerate() {
        for (policy, ids) in keys.cells.iter().enumerate() {
            for (seed, id) in ids.iter().enumerate() {
                let file = format!("out/cells/{id}.json");
                let mut cell: Value = sandbox.read(&file).parse().unwrap();
                *cell["outcome"]["finished"].pointer_mut(pointer).unwrap() = value(case, policy, seed).into();
                cell["format_version"] = 1.into();
                cell.as_object_mut().unwrap().remove("checksum");
                sandbox.write(&file, cell.to_string());
            }
        }
    }
}

#[test]
fn one_unlucky_comparison_of_a_dozen_does_not_refute_a_claim() {
    let sandbox = Sandbox::new();
    let claim =
        |text: &str, keys: &str| format!("[[claims]]\ntext = '{text}'\npolicies = 'random'\nthan_value = 0\n{keys}\n");
    let pairs: Vec<_> = (1..=12).collect();
    let sweep = format!(
        "scenarios = 'small.toml'\npolicies = 'random'\nevaluation_episodes = 1\nvary.swarm.pairs = {pairs:?}\n"
    );
    sandbox.write("sweep.toml", format!("{sweep}{}{}", claim("all", ""), claim("one", "cases = 'swarm.pairs = 1'")));
    sandbox.run("sweep sweep.toml --out out");
    // The seeds' standard error is 0.707. With 4 degrees of freedom t = 3.5 has p = 0.012, and t = 7.1 has p = 0.001.
    // The threshold is 0.025 alone, and 0.0021 among twelve.
    for (first_case, want) in
        [(-2.5, "cannot tell  all; does not hold  one"), (-5.0, "does not hold  all; does not hold  one")]
    {
        feed_in(&sandbox, "/evaluation/reward", |case, _, seed| {
            seed as f64 - 2.0 + if case == 0 { first_case } else { 9.0 }
        });
        assert_eq!(sandbox.run("report out").lines().take(2).map(str::trim).collect::<Vec<_>>().join("; "), want);
    }
}

#[test]
fn two_seeds_say_nothing_firm_about_a_spread() {
    let sandbox = Sandbox::new();
    let claim = "[[claims]]\ntext = 'A'\nmeasure = 'learning-reward-spread'\n\
                 policies = 'mfq'\nis = 'below'\nthan_policies = 'iql'";
    let sweep =
        SWEEP.replace("'random'", "'iql'").replace("seeds = 3", "seeds = 2\nmeasures = 'learning-reward-spread'");
    sandbox.write("sweep.toml", format!("{sweep}{claim}"));
    sandbox.run("sweep sweep.toml --out out");
    feed_in(&sandbox, "/learning/reward", |_, policy, seed| [[0.5, 0.7], [0.2, 0.8]][policy][seed]);
    assert!(sandbox.run("report out").contains("cannot tell  A"));
    // A resample's spread is 0 or 0.1, equally often: 12.7 × 0.05 × √2.
    let half_width: f64 =
        sandbox.read("out/tables/results.md").split("| mfq | **0.100 ± ").nth(1).unwrap()[..5].parse().unwrap();
    assert!((half_width - 0.898).abs() < 0.005);
}

#[test]
fn verdicts_follow_the_results_that_are_fed_in() {
    let sandbox = Sandbox::new();
    let claim = |text: &str, keys: &str| format!("[[claims]]\ntext = '{text}'\npolicies = ['mfq']\n{keys}\n");
    let claims = [
        claim("A", "than_policies = ['random']"),
        claim("B", "than_policies = ['random']\nis = 'below'"),
        claim("C", "than_value = 0.3\nfactor = 2"),
    ];
    sandbox.write("sweep.toml", format!("{SWEEP}{}", claims.concat()));
    sandbox.run("sweep sweep.toml --out out");
    let verdicts = |rewards: [[f64; 3]; 2]| {
        feed_in(&sandbox, "/evaluation/reward", |_, policy, seed| rewards[policy][seed]);
        sandbox.run("report out").lines().take(3).map(str::trim).collect::<Vec<_>>().join("; ")
    };
    let (high, low) = ([0.80, 0.81, 0.82], [0.50, 0.52, 0.51]);
    assert_eq!(verdicts([high, low]), "holds  A; does not hold  B; holds  C");
    assert_eq!(verdicts([low, high]), "does not hold  A; holds  B; does not hold  C");
    assert_eq!(verdicts([[0.5, 0.7, 0.6], [0.6, 0.5, 0.6]]), "cannot tell  A; cannot tell  B; cannot tell  C");
    // A small lead shows through large differences between seeds, because it is paired.
    assert!(verdicts([[0.11, 0.51, 0.912], [0.1, 0.5, 0.9]]).starts_with("holds  A"));
}

#[test]
fn one_seed_divergence_and_unreached_thresholds_are_shown_and_settle_nothing() {
    let sandbox = Sandbox::new();
    let claim = "[[claims]]\ntext = 'A'\npolicies = ['mfq']\nthan_value = -5\n";
    sandbox.write("one.toml", format!("{}{claim}", SWEEP.replace("seeds = 3", "seeds = 1")));
    assert!(
        sandbox.run("sweep one.toml --out one").contains("cannot tell  A")
            && !sandbox.read("one/tables/results.md").lines().last().unwrap().contains('±')
    );
    let slow = "[[claims]]\ntext = 'B'\npolicies = ['mfq']\ncases = ['train.learning_rate = 0.001']\n\
                measure = 'convergence-slots'\nis = 'below'\nthan_value = 1e6\n";
    let keys = "threshold = 5\nmeasures = ['convergence-slots']\nvary.train.learning_rate = [0.001, 1000]\n";
    sandbox.write("wild.toml", format!("{SWEEP}{keys}{claim}{slow}"));
    let said = sandbox.run("sweep wild.toml --out wild");
    assert!(
        ["cannot tell  A", "cannot tell  B", "3 of 9 cells diverged"].iter().all(|part| said.contains(part)),
        "{said}"
    );
    assert!(
        sandbox.read("wild/report.md").contains("| mfq | not reached | – (3 of 3 diverged) |")
            && sandbox.read("wild/results.csv").contains(",mfq,2,diverged,")
    );
}

#[test]
fn labels_stay_text_in_every_format() {
    let sandbox = Sandbox::new();
    let variants = "[[variants]]\nlabel = '<b>&_%'\npolicy = 'mfq'\n[[variants]]\nlabel = '=1+1'\npolicy = 'random'\n";
    sandbox.write(
        "sweep.toml",
        format!("title = '<b>'\n{}{variants}", SWEEP.replace("'mfq', 'random'", "'<b>&_%', '=1+1'")),
    );
    sandbox.run("sweep sweep.toml --out out");
    for file in ["out/report.html", "out/figures/results.curves-1.svg"] {
        assert!(sandbox.read(file).contains("&lt;b&gt;&amp;_%") && !sandbox.read(file).contains("<b>"), "{file}");
    }
    assert!(sandbox.read("out/tables/results.tex").contains(r"\textless{}b\textgreater{}\&\_\% & "));
    assert!(sandbox.read("out/tables/results.md").contains(r"| \<b\>\&\_% |"));
    assert!(
        ["out/results.csv", "out/summary.csv"]
            .iter()
            .all(|file| sandbox.read(file).contains(",'=1+1,") && !sandbox.read(file).contains(",="))
    );
}

#[test]
fn slips_in_a_sweep_file_are_named_before_anything_runs() {
    let sandbox = Sandbox::new();
    for (more, message) in [
        ("sedes = 3", "unknown key `sedes`; did you mean `seeds`?"),
        ("vary.swarm.pair = [1]", "did you mean `swarm.pairs`?"),
        ("vary.swarm.pairs = [5, 0]", "mfq in swarm.pairs = 0: `swarm.pairs` is 0"),
        ("vary.swarm.pairs = 5", "must be a list of values"),
        ("[[experiments]]\npolicies = ['mfqq']", "did you mean `mfq`?"),
        ("[[experiments]]\nname = '../up'", "names files"),
        ("[[experiments]]\nseeds = 1000000000000", "more than 100000 cells"),
        ("[[claims]]\npolicies = ['mfq']\nthan_policies = ['randm']", "(claim 1): `than_policies` names `randm`"),
    ] {
        sandbox.write("sweep.toml", format!("{SWEEP}{more}"));
        sandbox.refuses("sweep sweep.toml --out out", message);
        assert!(!sandbox.path("out").exists());
    }
    sandbox.write("sweep.toml", SWEEP);
    sandbox.write("report.html", "mine");
    sandbox.refuses("sweep sweep.toml --out .", "holds a report.html that no sweep wrote");
    sandbox.refuses("replay random small.toml --out report.html", "exists and is not a replay");
    sandbox.refuses("sweep sweep.toml --out out --shard 3/3", "I from 0 to N - 1");
}

#[test]
fn a_tiny_version_of_every_shipped_sweep_runs_and_says_that_it_is_reduced() {
    let sandbox = Sandbox::new();
    for (name, n_verdicts) in [
        ("paper", 32),
        ("paper-tuning", 0),
        ("convergence", 3),
        ("cooperative", 6),
        ("adaptation", 6),
        ("covertness", 0),
    ] {
        fs::copy(format!("{}/../sweeps/{name}.toml", env!("CARGO_MANIFEST_DIR")), sandbox.path("sweep.toml")).unwrap();
        sandbox.run(&format!("sweep sweep.toml --out {name} --quick --set episode.slots=20"));
        let page = sandbox.read(&format!("{name}/report.html"));
        assert!(page.contains("Reduced run") && page.contains("<svg") && !page.contains("NaN"));
        assert_eq!(page.matches("<details").count(), n_verdicts);
    }
}
