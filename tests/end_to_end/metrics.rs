//! Every row of the table of metrics, and of the table of measures of learning, reaches every output by its name.

use mmfq_env::{Metric, Metrics};
use mmfq_study::run::Run;
use mmfq_study::sweep::Measure;

use crate::sandbox::Sandbox;

/// Every metric has a value in `small.toml` with these changes. A metric of an optional part adds that part here.
const WITH_EVERY_PART: [&str; 5] = [
    "reward.switch_cost=0.1",
    "swarm.retune_share=0.2",
    "reward.energy_cost=0.1",
    "traffic.kind=poisson",
    "incumbents=[{channels=[0]}]",
];

fn scenario() -> String {
    WITH_EVERY_PART.iter().fold("small.toml".into(), |line, change| format!("{line} --set {change}"))
}

#[test]
fn every_metric_reaches_the_terminal_and_json() {
    let sandbox = Sandbox::new();
    let arguments = format!("first-fit {} --episodes 2", scenario());
    let text = sandbox.run(&format!("evaluate {arguments}"));
    let json = sandbox.evaluate(&arguments);
    for metric in Metric::ALL {
        let value = json[metric.name].as_f64().unwrap_or_else(|| panic!("`{}` has no value", metric.name));
        assert!(json["interval"][metric.name]["high"].as_f64().is_some_and(|high| high >= value), "{}", metric.name);
        let shown = format!("{:.3} ± ", value / metric.unit_size);
        let mut after_label = text.lines().filter_map(|line| line.strip_prefix(&metric.short_heading()));
        assert!(after_label.any(|rest| rest.trim_start().starts_with(&shown)), "{}: {text}", metric.name);
    }
}

#[test]
fn every_metric_of_learning_reaches_the_csv_the_checkpoint_and_the_dicts() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("train {} --out run", scenario()));
    let rows = sandbox.rows("run/metrics.csv");
    let history = Run::open(sandbox.path("run")).unwrap().history;
    assert_eq!((rows.len(), history.len()), (4, 4));
    for (row, metrics) in rows.iter().zip(&history) {
        // Python's dicts are made of this.
        let dict = serde_json::to_value(metrics).unwrap();
        for metric in Metric::OF_EVERY_EPISODE {
            let value = metrics.get(metric.name).unwrap_or_else(|| panic!("`{}` has no value", metric.name));
            assert_eq!(row[metric.name], format!("{value:.*}", metric.csv_decimals));
            assert_eq!(dict[metric.name], value);
        }
        assert!(Metric::HELD_OUT_ONLY.iter().all(|metric| !row.contains_key(metric.name)));
    }
    let first_columns = "episode,slots,reward,throughput,success,risk,listener_sinr_db,rate_bit_s";
    assert!(sandbox.read("run/metrics.csv").starts_with(first_columns));
}

#[test]
fn every_measure_reaches_a_sweeps_tables_figures_and_csv() {
    let sandbox = Sandbox::new();
    let names: Vec<_> = Measure::all().map(Measure::name).collect();
    let keys = "policies = 'mfq'\nseeds = 2\nevaluation_episodes = 1\nbest_response_episodes = 1\nthreshold = -9\n";
    let cases = "scenarios = 'small.toml'\nvary.swarm.pairs = [10, 20]\nset.train.held_out_slots = [9]\n";
    sandbox.write("sweep.toml", format!("{keys}{cases}measures = {names:?}"));
    sandbox.run(&format!("sweep {} --out out", scenario().replace("small.toml", "sweep.toml")));
    assert!(Metric::ALL.iter().all(|metric| names.contains(&metric.measure_name().as_str())));
    for measure in Measure::all() {
        let name = measure.name();
        for (file, n_rows) in [("out/results.csv", 4), ("out/summary.csv", 2)] {
            assert_eq!(sandbox.rows(file).iter().filter(|row| row["measure"] == name).count(), n_rows, "{name}");
        }
        assert!(sandbox.read(&format!("out/tables/results.{name}.md")).starts_with(measure.label()));
        assert!(sandbox.path(&format!("out/figures/results.{name}.svg")).exists(), "{name}");
    }
    sandbox.write("slip.toml", format!("{keys}{cases}measures = 'rewad'"));
    sandbox.refuses("sweep slip.toml --out slip", "unknown choice `rewad`, expected one of `reward`, `throughput`");
}

#[test]
fn what_was_stored_without_an_optional_metric_opens() {
    let sandbox = Sandbox::with_stored("format-1");
    for (name, cell) in sandbox.files("sweep/cells") {
        let mut cell: serde_json::Value = serde_json::from_slice(&cell).unwrap();
        let evaluation = &mut cell["outcome"]["finished"]["evaluation"];
        assert!(evaluation["interval"].as_object_mut().unwrap().remove("fairness").is_some());
        assert!(evaluation.as_object_mut().unwrap().remove("fairness").is_some());
        sandbox.write(&format!("sweep/cells/{name}"), cell.to_string());
    }
    sandbox.run("report sweep");
    let results = sandbox.read("sweep/results.csv");
    assert!(results.contains(",reward,") && !results.contains(",fairness,"));

    let first_release = ["reward", "throughput", "success", "risk", "rate_bit_s"];
    let metrics = Metrics::from_names(|name| first_release.contains(&name).then_some(1.0));
    assert_eq!(metrics.map(|metrics| metrics.listener_sinr_db), Some(None), "a later metric must be optional");
}
