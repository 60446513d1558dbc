//! An experiment as the JSON that marl-eval reads: environment, task, algorithm, run, step and metric, each in the last.

use mmfq_study::sweep::{CellScores, Curve, Experiment, Measure, Results};
use serde_json::{Map, Value, json};

const ENVIRONMENT: &str = "mmfq";

/// The file's text, and the labels of the policies that it leaves out; nothing if that is all of them.
///
/// marl-eval needs every algorithm to have the same runs, steps and metrics in every task. So a policy is left out
/// unless all its cells have finished, and the steps are those at which all learners were scored along the way.
pub(crate) fn of<'a>(results: &Results, experiment: &'a Experiment) -> Option<(String, Vec<&'a str>)> {
    let cases = 0..experiment.cases.len();
    let cells_of =
        |policy: usize| cases.clone().flat_map(move |case| results.scores_at(experiment.place(case, policy)));
    let (whole, broken): (Vec<_>, Vec<_>) =
        (0..experiment.policies.len()).partition(|&policy| cells_of(policy).all(|cell| cell.is_some()));
    let cells: Vec<_> = whole.iter().flat_map(|&policy| cells_of(policy)).flatten().collect();
    cells.first()?;
    let steps = common_steps(&cells);
    // A held-out curve has only the reward. A value that depends on other cells, or is a bound, is no run's own.
    let is_of_every_cell = |measure: &Measure| {
        steps.is_empty()
            && !(measure.needs_threshold() || measure.needs_several_seeds() || measure.needs_best_response())
            && cells.iter().all(|cell| measure.of(cell, 0.0).is_some())
    };
    let others = experiment.measures.iter().copied().filter(is_of_every_cell);
    let measures: Vec<_> = [Measure::default()].into_iter().chain(others).collect();

    let mut tasks = Map::new();
    for case in cases.clone() {
        let mut algorithms = Map::new();
        for place in whole.iter().map(|&policy| experiment.place(case, policy)) {
            let runs = experiment.seeds.iter().zip(results.scores_at(place).flatten());
            let runs: Map<_, _> =
                runs.map(|(seed, cell)| (format!("seed_{seed}"), run(cell, &steps, &measures))).collect();
            insert(&mut algorithms, &results.marked_label(place), runs.into());
        }
        insert(&mut tasks, &experiment.cases[case].label, algorithms.into());
    }
    let left_out = broken.into_iter().map(|policy| experiment.policies[policy].as_str()).collect();
    let mut environments = Map::new();
    insert(&mut environments, results.layout.version.as_deref().unwrap_or(ENVIRONMENT), tasks.into());
    Some((format!("{}\n", Value::from(environments)), left_out))
}

/// The slots after which every cell that learns has a held-out score.
fn common_steps(cells: &[&CellScores]) -> Vec<u64> {
    let learners = cells.iter().filter(|cell| cell.learning.is_some());
    let slots =
        learners.map(|cell| Vec::from_iter(cell.curve(Curve::HeldOut).into_iter().flatten().map(|point| point.0)));
    let common = slots.reduce(|mut common, of_cell| {
        common.retain(|slots| of_cell.binary_search(slots).is_ok());
        common
    });
    common.unwrap_or_default()
}

/// A cell keeps only its means over episodes, so each list has one value. A policy that needs no training has its score
/// at every step. Without common steps there is one, with the final scores.
fn run(cell: &CellScores, steps: &[u64], measures: &[Measure]) -> Value {
    let of_measure = |measure: &Measure| Some((measure.name().to_owned(), json!([measure.of(cell, 0.0)?.value])));
    let last: Map<_, _> = measures.iter().filter_map(of_measure).collect();
    let mut run = Map::new();
    let all_slots = [cell.learning.as_ref().map_or(0, |learning| learning.slots())];
    for (number, slots) in (1..).zip(if steps.is_empty() { &all_slots[..] } else { steps }) {
        let mut step = Map::from_iter([("step_count".to_owned(), (*slots).into())]);
        step.extend(last.clone());
        let curve = cell.curve(Curve::HeldOut).filter(|_| !steps.is_empty()).unwrap_or_default();
        if let Ok(at) = curve.binary_search_by_key(slots, |point| point.0) {
            step["reward"] = json!([curve[at].1]);
        }
        run.insert(format!("step_{number}"), step.into());
    }
    run.insert("absolute_metrics".into(), last.into());
    run.into()
}

/// marl-eval refuses commas in names and ignores their case, so a name that would then repeat gets a prime.
fn insert(named: &mut Map<String, Value>, name: &str, value: Value) {
    let mut name = name.replace(',', ";").to_lowercase();
    while named.contains_key(&name) {
        name.push('′');
    }
    named.insert(name, value);
}
