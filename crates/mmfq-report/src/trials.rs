//! What was tried in tuning: a table for each search.

use mmfq_study::sweep::{Best, Experiment, Results, Search, Tuning};

use crate::table::{Column, Entry, Table};
use crate::tables::provenance;

pub(crate) fn tables(results: &Results, experiment: &Experiment) -> Vec<Table> {
    let numbered = (1..).zip(experiment.searches());
    numbered.map(|(number, (tuning, search))| table(results, experiment, tuning, search, number)).collect()
}

fn table(results: &Results, experiment: &Experiment, tuning: &Tuning, search: &Search, number: usize) -> Table {
    let standings = results.standings(tuning, search);
    let winner = tuning.winner(&standings);
    let mut rows = Vec::new();
    for (at, (trial, standing)) in search.trials.iter().zip(standings).enumerate() {
        let has_won = winner == Some(at) && standing.score().is_some();
        let of_key = |(value, edge): (&String, &Option<String>)| Entry {
            value: value.trim_matches('"').to_owned(),
            warning: edge.as_ref().filter(|_| has_won).map(|edge| format!("at the edge: the {edge} tried")),
            ..Entry::default()
        };
        let score = standing.score().map_or_else(|| standing.name().into(), |score| tuning.measure.show(score));
        let entries = trial.values.iter().zip(&trial.edges).map(of_key).chain([Entry::of(score)]);
        rows.push((format!("{}{}", at + 1, if has_won { " (best)" } else { "" }), entries.collect()));
    }
    let seeds = match &tuning.seeds[..] {
        [seed] => format!("seed {seed}"),
        seeds => format!("seeds {}", seeds.iter().map(u64::to_string).collect::<Vec<_>>().join(", ")),
    };
    let mut sentences = vec![
        format!(
            "Tuning of {} in {}: the {} mean over {seeds} wins.",
            experiment.policies[search.policy],
            experiment.in_a_sentence(&search.tuned_on),
            if tuning.best == Best::Highest { "highest" } else { "lowest" },
        ),
        format!("The space is {}.", search.space),
    ];
    if search.trials.len() < tuning.budget {
        sentences
            .push(format!("It holds fewer settings than the budget of {} trials, so all were tried.", tuning.budget));
    }
    sentences.extend(results.doubts(experiment, tuning, search));
    Table {
        name: format!("{}.tuning-{number}", experiment.name),
        caption: sentences.join(" ") + &provenance(results),
        corner: "Trial",
        columns: search.keys.iter().cloned().chain([tuning.measure.label().to_owned()]).map(Column::headed).collect(),
        rows,
    }
}
