//! An experiment's leaderboard, as a table and as rows for programs.

use mmfq_study::sweep::{Contestant, Estimate, Experiment, Measure, Rank, Results, plus_minus};
use serde::Serialize;

use crate::table::{Column, Entry, NO_VALUE, Table};
use crate::tables::{basis, provenance};

/// A row of `leaderboard.csv`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[allow(missing_docs, reason = "the fields are those of `Contestant`, with each interval's two ends")]
pub struct LeaderboardRow {
    pub experiment: String,
    pub policy: String,
    pub score: Option<f64>,
    pub score_low: Option<f64>,
    pub score_high: Option<f64>,
    pub rank: Option<&'static str>,
    pub from_leader: Option<f64>,
    pub from_leader_low: Option<f64>,
    pub from_leader_high: Option<f64>,
    pub samples: Option<f64>,
    pub seconds: Option<f64>,
    pub senses: Option<String>,
    pub shipped_cells: usize,
    pub version: Option<String>,
    pub caveats: String,
}

pub(crate) struct Leaderboard {
    pub heading: String,
    pub table: Table,
    pub rows: Vec<LeaderboardRow>,
}

impl Leaderboard {
    pub fn of(results: &Results, experiment: &Experiment) -> Option<Self> {
        let contestants = results.leaderboard(experiment)?;
        let headings = ["Score", "From the leader", "Million samples", "Seconds", "Senses"];
        let label = |one: &Contestant| results.marked_label(experiment.place(0, one.policy));
        let table = Table {
            name: format!("{}.leaderboard", experiment.name),
            caption: caption(experiment, &contestants)? + &provenance(results),
            corner: "Policy",
            columns: headings.map(Column::headed).into(),
            rows: contestants.iter().map(|one| (label(one), entries(one))).collect(),
        };
        let caveats = results.caveats().join(" ");
        let row = |one: &Contestant| {
            let [score, score_low, score_high] = with_ends(one.score);
            let [from_leader, from_leader_low, from_leader_high] = with_ends(one.from_leader.map(|gap| gap.estimate));
            LeaderboardRow {
                experiment: experiment.name.clone(),
                policy: experiment.policies[one.policy].clone(),
                score,
                score_low,
                score_high,
                rank: one.rank.map(Rank::name),
                from_leader,
                from_leader_low,
                from_leader_high,
                samples: one.samples,
                seconds: one.seconds,
                senses: senses(one),
                shipped_cells: one.n_shipped,
                version: results.layout.version.clone(),
                caveats: caveats.clone(),
            }
        };
        let heading = match results.layout.experiments.len() {
            1 => "Leaderboard".to_owned(),
            _ => format!("Leaderboard: {}", experiment.title),
        };
        Some(Self { heading, table, rows: contestants.iter().map(row).collect() })
    }
}

fn with_ends(estimate: Option<Estimate>) -> [Option<f64>; 3] {
    let interval = estimate.and_then(|(_, interval)| interval);
    [estimate.map(|(value, _)| value), interval.map(|interval| interval.low), interval.map(|interval| interval.high)]
}

fn senses(one: &Contestant) -> Option<String> {
    Some(one.senses.as_ref()?.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
}

fn entries(one: &Contestant) -> Vec<Entry> {
    // A score is written to as many digits as a reward.
    let as_reward = Measure::default();
    let values = [
        one.score.map(|score| plus_minus(as_reward, score)),
        one.from_leader.map(|difference| difference.show(as_reward)),
        one.samples.map(|samples| format!("{:.2}", samples / 1e6)),
        one.seconds.map(|seconds| format!("{seconds:.2}")),
        senses(one).map(|senses| if senses.is_empty() { "none".into() } else { senses }),
    ];
    let mut entries: Vec<_> = values.map(|value| Entry::of(value.as_deref().unwrap_or(NO_VALUE))).into();
    entries[0].rank = one.rank;
    entries
}

fn caption(experiment: &Experiment, contestants: &[Contestant]) -> Option<String> {
    let [from, to] = experiment.leaderboard?.map(|policy| &experiment.policies[policy]);
    let mut caption = format!(
        "The share of the way from the reward of {from} to that of {to}, averaged over the cases: {}. The leader is the \
         best policy that is not central, and differences from it are taken on the same flights. Samples of learning \
         and seconds are those of one cell. Senses are what a policy is told beyond its own last slot and the jammers.",
        basis(experiment)
    );
    if contestants.iter().any(|one| one.rank == Some(Rank::Tied)) {
        caption += " † marks those that the interval does not tell from the leader.";
    }
    if contestants.iter().any(|one| one.score.is_none()) {
        caption +=
            &format!(" A score needs all cells of its policy and of both ends, and {to} above {from} in each case.");
    }
    if contestants.iter().any(|one| one.n_shipped > 0) {
        caption += " Shipped cells came with mmfq, and their seconds are another machine's.";
    }
    Some(caption)
}
