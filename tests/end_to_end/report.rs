//! What a report's tables, figures and data say.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::sandbox::Sandbox;
use crate::sweeps::feed_in;

const START: &str = "scenarios = 'small.toml'\nseeds = 3\nevaluation_episodes = 1\n";

fn swept(keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("sweep.toml", format!("{START}{keys}"));
    sandbox.run("sweep sweep.toml --out out");
    sandbox
}

/// The texts of a figure.
fn texts(sandbox: &Sandbox, figure: &str) -> Vec<String> {
    let svg = sandbox.read(&format!("out/figures/{figure}.svg"));
    svg.split("</text>").filter_map(|part| Some(part.rsplit_once('>')?.1.to_owned())).collect()
}

#[test]
fn a_small_lead_shows_through_the_flights_and_the_best_and_its_ties_are_marked() {
    let sandbox = swept(
        "policies = ['random', 'first-fit', 'least-used', 'planner']\ncompare_with = 'first-fit'\n\
                         measures = ['reward', 'risk']",
    );
    let rewards = [[0.09, 0.48, 0.87], [0.1, 0.5, 0.9], [0.13, 0.45, 0.89], [0.3, 0.7, 1.1]];
    feed_in(&sandbox, "/evaluation/reward", |_, policy, seed| rewards[policy][seed]);
    feed_in(&sandbox, "/evaluation/risk", |_, policy, _| [0.2, 0.3, 0.4, 0.1][policy]);
    sandbox.run("report out");
    let rows = sandbox.rows("out/summary.csv");
    let ranks: Vec<_> = rows.iter().map(|row| &*row["rank"]).collect();
    assert_eq!(
        ranks,
        ["tied", "best", "best", "", "tied", "", "", ""],
        "less risk is better, and the planner no rival"
    );
    // The differences from first-fit are −0.01, −0.02 and −0.03, whose standard error is 0.00577; t is 4.303.
    let [low, high] = ["difference_low", "difference_high"].map(|column| rows[0][column].parse::<f64>().unwrap());
    assert!((low + 0.0448).abs() < 0.001 && (high - 0.0048).abs() < 0.001, "{low} to {high}");
    assert!(sandbox.read("out/tables/results.md").contains("| first-fit | **0.500 ± "));
    assert!(sandbox.read("out/tables/results.paired.md").contains("| planner (central) | +0.200 ± 0.000 |"));
    let latex = sandbox.read("out/tables/results.paired.tex");
    assert!(latex.contains(r"\label{tab:results.paired}") && latex.contains(r"random & $-$0.020 $\pm$ "));
}

#[test]
fn a_policy_to_compare_with_must_be_there() {
    let sandbox = Sandbox::new();
    for (keys, message) in [
        ("policies = ['random', 'first-fit']\ncompare_with = 'randm'", "did you mean `random`?"),
        ("policies = 'random'\ncompare_with = 'random'", "`compare_with` has no effect"),
        (
            "[[experiments]]\npolicies = ['random', 'first-fit']\ncompare_with = 'mfq'",
            "names `mfq`, which is not there",
        ),
    ] {
        sandbox.write("sweep.toml", format!("{START}{keys}"));
        sandbox.refuses("sweep sweep.toml --out out", message);
    }
}

#[test]
fn two_keys_get_facets_blocks_and_columns_of_their_own() {
    let sandbox =
        swept("policies = 'random'\nvary = { jammers.path = ['line', 'circle'], risk.midpoint_db = [5, -5, 0] }");
    let shown = texts(&sandbox, "results.reward");
    assert!(
        ["Jammer path: line", "Jammer path: circle", "Risk midpoint (dB)", "−4"]
            .iter()
            .all(|text| shown.contains(&(*text).into()))
    );
    assert_eq!(sandbox.read("out/tables/results.reward.md").matches("| Policy | risk.midpoint\\_db = 5 |").count(), 2);
    let last = sandbox.rows("out/results.csv").pop().unwrap();
    assert_eq!(["scenario", "jammers.path", "risk.midpoint_db"].map(|key| &last[key]), ["small.toml", "circle", "0"]);
    assert_eq!(sandbox.rows("out/summary.csv")[1]["risk.midpoint_db"], "-5");
}

#[test]
fn policies_of_one_figure_differ_in_colour_however_many_the_sweep_has() {
    let labels = |range: std::ops::Range<usize>| range.map(|at| format!("rule {at}")).collect::<Vec<_>>();
    let variants: String =
        labels(0..30).iter().map(|label| format!("[[variants]]\nlabel = '{label}'\npolicy = 'random'\n")).collect();
    let experiments = [labels(0..12), labels(12..24), [labels(24..30), labels(0..3)].concat()];
    let experiments: String =
        experiments.iter().map(|labels| format!("[[experiments]]\npolicies = {labels:?}\n")).collect();
    let sandbox = swept(&format!("vary.jammers.count = [1, 2]\n{experiments}{variants}"));
    for (figure, n_policies) in [(1, 12), (2, 12), (3, 9)] {
        let svg = sandbox.read(&format!("out/figures/experiment-{figure}.reward.svg"));
        let lines: Vec<_> = svg.split('<').filter(|element| element.contains(r#"stroke-width="1.8""#)).collect();
        let colours: BTreeSet<_> = lines.iter().map(|line| &line.split("stroke=").nth(1).unwrap()[..8]).collect();
        assert_eq!(colours.len(), n_policies);
        assert!(svg.rfind(r#"opacity="0.13""#).unwrap() < svg.find(lines[0]).unwrap(), "a band lies over a line");
    }
}

#[test]
fn bounds_are_drawn_and_explained_and_curves_have_their_levels() {
    let claim = "[[claims]]\npolicies = 'mfq'\nmeasure = 'convergence-slots'\nis = 'below'\nthan_value = 1e6";
    let keys = "policies = ['mfq', 'random']\nthreshold = 5\nmeasures = 'convergence-slots'\n\
                vary.train.learning_rate = [1e-6, 1e-5, 1e-4]";
    let sandbox = swept(&format!("{keys}\n{claim}"));
    let shown = texts(&sandbox, "results.convergence-slots").join("|");
    assert!(
        shown.contains("|1e−5|") && shown.contains("Learning rate, log scale") && shown.contains("○ A seed did not")
    );
    assert_eq!(sandbox.read("out/figures/results.convergence-slots.svg").matches(r#"r="4.5""#).count(), 3);
    assert!(texts(&sandbox, "results.curves-1").join("|").contains("|mfq|random|threshold"));
    assert!(sandbox.read("out/report.md").contains("mfq has only a lower bound: the threshold was not reached"));
    assert!(sandbox.read("out/report.html").contains("<td>≥ -999480 ± 0</td>"));

    let by_seed = sandbox.rows("out/curves/results.csv");
    let first_points = by_seed.iter().filter(|row| row["slots"] == "50" && row["train.learning_rate"] == "0.0001");
    let mean = first_points.map(|row| row["value"].parse::<f64>().unwrap()).sum::<f64>() / 3.0;
    let of_means = sandbox.rows("out/curves.csv").into_iter().rfind(|row| row["slots"] == "50").unwrap();
    assert!((mean - of_means["reward"].parse::<f64>().unwrap()).abs() < 1e-12);
}

#[test]
fn a_figure_owns_up_to_what_its_axes_do_not_show() {
    let cases = "cases = [{ set = { swarm.pairs = 5, jammers.count = 3 } }, { set = { swarm.pairs = 9 } }]";
    let sandbox = Sandbox::new();
    sandbox.write(
        "sweep.toml",
        format!("{START}policies = 'mfq'\nthreshold = 5\nplot_against = 'convergence-slots'\n{cases}"),
    );
    sandbox.run("sweep sweep.toml --out out --shard 0/2");
    sandbox.run("report out");
    let shown = texts(&sandbox, "results.reward").join(" ");
    for words in ["jammers.count is 3, as it was; swarm.pairs is 5, 9.", "These lack seeds: mfq", "only a bound"] {
        assert!(shown.contains(words), "{shown}");
    }
}

#[test]
fn one_seed_is_not_captioned_with_intervals() {
    let sandbox = swept("[[experiments]]\npolicies = ['mfq', 'random']\nseeds = 1");
    let page = sandbox.read("out/report.html");
    assert!(page.contains("in the scenario “small.toml”: one seed") && !page.contains("95%") && !page.contains('±'));
}

#[test]
fn marl_eval_gets_a_full_grid_without_the_policies_that_lost_a_cell() {
    let variant = "[[variants]]\nlabel = 'wild'\npolicy = 'mfq'\nset.train.learning_rate = 1000\n\
                   [[variants]]\nlabel = 'A, b'\npolicy = 'random'";
    let sandbox =
        swept(&format!("policies = ['mfq', 'wild', 'A, b']\nset.train.held_out_every_episodes = 2\n{variant}"));
    let file: Value = sandbox.read("out/marl-eval/results.json").parse().unwrap();
    let algorithms = file["mmfq"]["small.toml"].as_object().unwrap();
    assert!(algorithms.keys().eq(["mfq", "a; b"]) && sandbox.read("out/report.html").contains("JSON, without wild"));
    assert!(algorithms.values().all(|runs| runs["seed_2"]["step_3"]["step_count"] == 520));
    let reward = sandbox.reward("random small.toml --episodes 1 --seed 2");
    assert_eq!(algorithms["a; b"]["seed_2"]["absolute_metrics"]["reward"][0], reward);
}

#[test]
fn a_pdf_that_the_user_made_of_a_figure_stays() {
    let sandbox = swept("policies = ['random', 'first-fit']");
    sandbox.write("out/figures/results.reward.pdf", "mine");
    sandbox.write("sweep.toml", format!("{START}policies = 'random'"));
    sandbox.run("sweep sweep.toml --out out");
    assert_eq!(sandbox.read("out/figures/results.reward.pdf"), "mine");
    assert!(!sandbox.path("out/figures/results.reward.paired.pdf").exists());
}

#[test]
fn a_replay_is_not_written_under_a_pictures_name() {
    let sandbox = Sandbox::new();
    sandbox.refuses("replay random small.toml --out x.png", "end it in .html");
    assert!(!sandbox.path("x.png").exists());
}
