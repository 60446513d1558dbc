//! The keys of a sweep file.

use std::path::Path;

use mmfq_env::{Document, SettingsError, to_table};
use serde::{Deserialize, Serialize};
use toml::Table;

use crate::report::Measure;

/// The file. Each experiment takes the keys that it lacks from the top level, which is itself the experiment if there
/// are no others.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct SweepFile {
    pub variants: Vec<Variant>,
    pub experiments: Vec<ExperimentKeys>,
    pub claims: Vec<Claim>,
    pub quick: Quick,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct ExperimentKeys {
    pub name: Option<String>,
    pub title: Option<String>,
    pub note: String,
    pub scenarios: Option<Vec<String>>,
    pub policies: Option<Vec<String>>,
    pub pretrained: Option<Vec<String>>,
    pub seeds: Option<Seeds>,
    pub evaluation_episodes: Option<u64>,
    pub measures: Option<Vec<Measure>>,
    pub threshold: Option<f64>,
    pub curves: Option<bool>,
    pub plot_against: Option<Measure>,
    pub best_response_episodes: Option<u64>,
    pub set: Table,
    pub pretrain: Table,
    pub vary: Table,
    pub cases: Vec<CaseKeys>,
    pub published: Vec<Published>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a count of seeds, such as 5, or a list, such as [10, 11]")]
pub(super) enum Seeds {
    Count(u64),
    List(Vec<u64>),
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct CaseKeys {
    pub label: Option<String>,
    pub set: Table,
    pub pretrain: Table,
}

/// A policy with settings of its own, under a label of its own.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Variant {
    pub label: String,
    pub policy: Option<String>,
    pub set: Table,
    pub pretrain: Table,
    pub evaluation_episodes: Option<u64>,
}

/// The most that a quick run does.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Quick {
    pub seeds: usize,
    pub episodes: u64,
    pub evaluation_episodes: u64,
}

impl Default for Quick {
    fn default() -> Self {
        Self { seeds: 3, episodes: 4, evaluation_episodes: 1 }
    }
}

/// Numbers from a paper, shown beside ours.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    /// The measure is higher.
    #[default]
    Above,
    /// The measure is lower.
    Below,
}

/// A statement that results can bear out: a measure of some policies is above or below something else.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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
    /// What is compared.
    pub measure: Measure,
    /// The labels of the policies that it is about.
    pub policies: Vec<String>,
    /// Which way it points.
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
    /// The file, its top-level keys, and the document for blaming errors on.
    pub fn read(path: &Path) -> Result<(Self, ExperimentKeys, Document), SettingsError> {
        let mut document = Document::read(path)?;
        document.conform(&template())?;
        Ok((document.extract()?, document.extract()?, document))
    }
}

/// Every key, in the sense of [`mmfq_env::Template`].
fn template() -> Table {
    let (text, texts) = (Some(String::new()), vec![String::new()]);
    let experiment = ExperimentKeys {
        name: text.clone(),
        title: text.clone(),
        scenarios: Some(texts.clone()),
        policies: Some(texts.clone()),
        pretrained: Some(texts.clone()),
        seeds: Some(Seeds::Count(0)),
        evaluation_episodes: Some(0),
        measures: Some(vec![Measure::Reward]),
        threshold: Some(0.0),
        curves: Some(false),
        plot_against: Some(Measure::Reward),
        best_response_episodes: Some(0),
        cases: vec![CaseKeys { label: text.clone(), ..CaseKeys::default() }],
        published: vec![Published::default()],
        ..ExperimentKeys::default()
    };
    let (cases, policies, than_policies) = (texts.clone(), texts.clone(), texts);
    let mut template = to_table(&experiment);
    template.extend(to_table(&SweepFile {
        variants: vec![Variant { policy: text, evaluation_episodes: Some(0), ..Variant::default() }],
        experiments: vec![experiment],
        claims: vec![Claim {
            cases,
            policies,
            than_policies,
            than_value: Some(0.0),
            factor: Some(0.0),
            ..Claim::default()
        }],
        quick: Quick::default(),
    }));
    template
}
