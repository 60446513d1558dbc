//! The keys of a sweep file.

use mmfq_keys::{Layers, Schema, SettingsError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::Table;

use super::measure::Measure;

/// The schema of a table of changes, which accepts any keys. They are checked once it is known which cells they reach.
pub(super) type AnyKeys = serde_json::Map<String, serde_json::Value>;

/// The file. Each experiment takes the keys that it lacks from the top level, which is itself the experiment if there
/// are no others.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct SweepFile {
    /// Names this state of the sweep in every table, figure and file of results.
    pub(super) version: Option<String>,
    /// Policies with settings of their own, each under its own label.
    pub(super) variants: Vec<Variant>,
    /// Each takes the keys that it lacks from the top level.
    pub(super) experiments: Vec<ExperimentKeys>,
    /// Statements for the report to judge.
    pub(super) claims: Vec<Claim>,
    /// The most that a run with `--quick` does.
    pub(super) quick: Quick,
}

/// The keys of one experiment, or of the top level.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct ExperimentKeys {
    /// Names the experiment's files.
    pub name: Option<String>,
    /// The heading in the report.
    pub title: Option<String>,
    /// Words under the heading.
    pub note: String,
    /// Presets or files.
    pub scenarios: Option<Vec<String>>,
    /// Algorithms, rules, run folders, variants' labels, or policies of your own.
    pub policies: Option<Vec<String>>,
    /// The policies that first train under the `pretrain` changes, and then adapt, for 10 episodes unless
    /// `train.episodes` is set. The others learn from scratch on the same flights.
    pub pretrained: Option<Vec<String>>,
    /// A count from 0, or a list; 5 if left out.
    pub seeds: Option<Seeds>,
    /// The held-out episodes that each cell is scored on; 10 if left out.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub evaluation_episodes: Option<u64>,
    /// What the tables and figures show; `reward` if left out.
    pub measures: Option<Vec<Measure>>,
    /// The label of the policy from which paired differences are taken; the first if left out, or if an experiment
    /// lacks the top level's.
    pub compare_with: Option<String>,
    /// The reward that counts as converged; if left out, halfway from a case's worst start to its best end.
    #[schemars(range(min = -100.0, max = 100.0))]
    pub threshold: Option<f64>,
    /// In place of `threshold`: a share of the way from one policy's reward to another's.
    pub gap: Option<GapKeys>,
    /// Ranks the policies by one score across the cases.
    pub leaderboard: Option<LeaderboardKeys>,
    /// Whether to draw learning curves; if left out, with up to 4 cases.
    pub curves: Option<bool>,
    /// A measure for the figures' horizontal axis, in place of the key that varies.
    pub plot_against: Option<Measure>,
    /// How long a best response learns; if left out, there is none.
    pub best_response_episodes: Option<u64>,
    /// Whether each cell that learns leaves a run folder.
    pub keep_policies: Option<bool>,
    /// Changes to the scenario and to the policies.
    #[schemars(with = "AnyKeys")]
    pub set: Table,
    /// Further changes for pre-training.
    #[schemars(with = "AnyKeys")]
    pub pretrain: Table,
    /// Keys with lists of values; every combination is a case.
    #[schemars(with = "AnyKeys")]
    pub vary: Table,
    /// Cases for keys that change together.
    pub cases: Vec<CaseKeys>,
    /// Numbers from a paper, to show beside ours.
    pub published: Vec<Published>,
    /// A search for each policy's settings.
    pub tuning: TuningKeys,
}

/// `gap`.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub(super) struct GapKeys {
    /// The label of the policy at the gap's near end.
    pub from: String,
    /// That at its far end.
    pub to: String,
    /// The share of the gap that is to be closed.
    #[schemars(range(min = 0.0, max = 10.0))]
    pub share: f64,
}

/// `leaderboard`.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub(super) struct LeaderboardKeys {
    /// The label of the policy that scores 0 on the leaderboard.
    pub from: String,
    /// That of the policy that scores 1.
    pub to: String,
}

/// `[tuning]`. An experiment takes the keys that it lacks from the top level's.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct TuningKeys {
    /// The settings that are tried for each policy; 8 if left out. With 0, an experiment tunes nothing.
    #[schemars(range(min = 0, max = 1000))]
    pub trials: Option<usize>,
    /// The seeds that each trial runs on: a count from 1,000,000, or a list; 2 if left out. None may be reported.
    pub seeds: Option<Seeds>,
    /// The labels of the cases that each trial runs on; all if left out. One winner serves all cases.
    pub cases: Option<Vec<String>>,
    /// Whether each case has a winner of its own.
    pub each_case: Option<bool>,
    /// What the trials are judged by; `reward` if left out.
    pub measure: Option<Measure>,
    /// Which end of that measure wins. Only for `reward` may it be left out.
    pub best: Option<Best>,
    /// Under each policy's label, the keys to search with their values.
    #[schemars(with = "AnyKeys")]
    pub search: Table,
}

/// Which end of a measure wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Best {
    /// The highest mean.
    Highest,
    /// The lowest mean.
    Lowest,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a count of seeds, such as 5, or a list, such as [10, 11]")]
pub(super) enum Seeds {
    Count(u64),
    List(Vec<u64>),
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct CaseKeys {
    /// Its heading; if left out, its changes.
    pub label: Option<String>,
    /// Its own preset or file. Either all cases have one, in place of `scenarios`, or none.
    pub scenario: Option<String>,
    /// Changes to the scenario and to the policies.
    #[schemars(with = "AnyKeys")]
    pub set: Table,
    /// Further changes for pre-training.
    #[schemars(with = "AnyKeys")]
    pub pretrain: Table,
}

/// A policy with settings of its own, under a label of its own.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Variant {
    /// The name by which `policies` lists it.
    pub label: String,
    /// The policy that it changes; if left out, the one that its label names.
    pub policy: Option<String>,
    /// Words on it, for the report's list of policies.
    pub note: String,
    /// Changes to the scenario and to the policies.
    #[schemars(with = "AnyKeys")]
    pub set: Table,
    /// Further changes for pre-training.
    #[schemars(with = "AnyKeys")]
    pub pretrain: Table,
    /// Under a case's label, further changes in that case alone.
    #[schemars(with = "AnyKeys")]
    pub in_case: Table,
    /// In place of the experiment's.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub evaluation_episodes: Option<u64>,
}

/// The most that a quick run does.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Quick {
    /// The most seeds under `--quick`; 3 if left out.
    #[schemars(range(min = 1))]
    pub seeds: usize,
    /// The most episodes of learning; 4 if left out.
    #[schemars(range(min = 1))]
    pub episodes: u64,
    /// The most held-out episodes; 1 if left out.
    #[schemars(range(min = 1))]
    pub evaluation_episodes: u64,
    /// The most trials of tuning; 2 if left out.
    #[schemars(range(min = 1))]
    pub trials: usize,
}

impl Default for Quick {
    fn default() -> Self {
        Self { seeds: 3, episodes: 4, evaluation_episodes: 1, trials: 2 }
    }
}

/// Numbers from a paper, shown beside ours.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Published {
    /// What they measure.
    #[serde(default)]
    pub measure: Measure,
    /// The policy's label.
    pub policy: String,
    /// One for each case.
    pub values: Vec<f64>,
}

/// Which way a claim points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    /// The measure is higher.
    #[default]
    Above,
    /// The measure is lower.
    Below,
}

/// A statement that results can bear out: a measure of some policies is above or below something else.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Claim {
    /// The statement in words.
    pub text: String,
    /// The heading that it is listed under.
    pub section: String,
    /// The experiment's name; may be left out if there is only one.
    pub experiment: String,
    /// The labels of the cases that it is about; all if empty.
    pub cases: Vec<String>,
    /// What is compared; `reward` if left out.
    pub measure: Measure,
    /// The labels of the policies that it is about.
    pub policies: Vec<String>,
    /// Which way it points; `above` if left out.
    pub is: Direction,
    /// Compares with these policies in the same case.
    pub than_policies: Vec<String>,
    /// Or with this number.
    pub than_value: Option<f64>,
    /// Or with the same policy in the case before.
    pub than_previous_case: bool,
    /// Multiplies what it is compared with.
    pub factor: Option<f64>,
}

impl SweepFile {
    /// The file, and its top-level keys.
    pub(super) fn read(given: &Layers) -> Result<(Self, ExperimentKeys), SettingsError> {
        given.check_known(&Self::schema())?;
        Ok((given.resolve("", &Self::default())?, given.resolve("", &ExperimentKeys::default())?))
    }

    /// Every key of the file.
    pub fn schema() -> Schema {
        Schema::of::<ExperimentKeys>().clone().and(Schema::of::<Self>())
    }
}
