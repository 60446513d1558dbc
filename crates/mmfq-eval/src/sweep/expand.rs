//! Turns one policy in one case into checked cells.

use std::path::Path;
use std::sync::Arc;

use mmfq_env::{Document, MODEL_VERSION, SettingsError, Split, invalid, nearest, to_table};
use mmfq_qnet::{Algorithm, codec};
use toml::{Table, Value};

use super::cell::{Cell, Player, Stage};
use super::file::{Quick, Variant};
use crate::registry::{Made, Registry};
use crate::run::{Run, sha256};
use crate::{Contender, Error, METHOD_VERSION, Settings, VERSION};

/// A table's values under dotted keys, whether it spelled them `"a.b" = 1` or `a.b = 1`.
pub(super) fn dotted(table: &Table) -> Vec<(String, Value)> {
    let entries = table.iter().flat_map(|(key, value)| match value {
        Value::Table(inner) => {
            dotted(inner).into_iter().map(|(inner, value)| (format!("{key}.{inner}"), value)).collect()
        }
        _ => vec![(key.clone(), value.clone())],
    });
    entries.collect()
}

/// Everything but the seed that goes into a cell.
pub(super) struct Request<'a> {
    pub registry: &'a Registry,
    /// Where the sweep file's relative paths start.
    pub folder: &'a Path,
    pub scenario: &'a Document,
    pub variant: &'a Variant,
    /// Later changes win.
    pub changes: Vec<(String, Value)>,
    /// Further changes for pre-training, if the policy is pre-trained.
    pub pretrain: Option<Vec<(String, Value)>>,
    pub split: Split,
    pub evaluation_episodes: u64,
    pub best_response_episodes: u64,
    pub quick: Option<Quick>,
}

impl Request<'_> {
    /// One cell for each seed.
    pub fn cells(&self, title: &str, seeds: &[u64]) -> Result<Vec<Cell>, Error> {
        let name = self.variant.policy.as_ref().unwrap_or(&self.variant.label);
        let is_algorithm = Algorithm::ALL.iter().any(|algorithm| algorithm.name().eq_ignore_ascii_case(name));
        let entry = self.registry.entries.get(name);
        let mut identity = Table::new();
        let (document, options) = self.document(if is_algorithm && entry.is_none() { name } else { "mfq" }, &[])?;
        let scenario = Settings::scenario_of(&document)?;
        let mut policy = to_table(&std::collections::BTreeMap::from([("name", name.to_lowercase())]));
        let made = match entry {
            Some((version, make)) => {
                let (options, made) =
                    make(&options).map_err(|error| invalid("options", format!("do not suit `{name}`: {error}")))?;
                policy
                    .extend([("version".to_owned(), version.as_str().into()), ("options".to_owned(), options.into())]);
                Some(made)
            }
            None if is_algorithm => None,
            None => {
                let contender = self.contender(name)?;
                if let Contender::Trained(recipe, weights) = &contender {
                    // A run is known by what it learned, wherever its folder lies.
                    policy = to_table(recipe.train());
                    policy.insert("weights_sha256".into(), sha256(&codec::encode(weights)).into());
                }
                contender.policy(&scenario)?;
                Some(Made::Policy(Arc::new(move |scenario| contender.policy(scenario))))
            }
        };
        identity.insert("policy".into(), policy.into());
        let player = match made {
            Some(Made::Policy(_)) if self.pretrain.is_some() => {
                return Err(invalid("pretrained", format!("lists `{name}`, which learns nothing; remove it")).into());
            }
            Some(Made::Policy(make)) => {
                identity.insert("settings".into(), to_table(scenario.settings()).into());
                Player::Fixed(make)
            }
            Some(Made::Learner(recipe)) => self.learner(&document, "mfq", Some(recipe), &mut identity)?,
            None => self.learner(&document, name, None, &mut identity)?,
        };
        let cap =
            |episodes: u64, most: fn(Quick) -> u64| self.quick.map_or(episodes, |quick| episodes.min(most(quick)));
        let evaluation_episodes = cap(self.variant.evaluation_episodes.unwrap_or(self.evaluation_episodes), |quick| {
            quick.evaluation_episodes
        });
        let best_response_episodes = cap(self.best_response_episodes, |quick| quick.episodes);
        mmfq_env::within("evaluation_episodes", evaluation_episodes, 1..=1_000_000)?;
        mmfq_env::within("best_response_episodes", best_response_episodes, 0..=1_000_000)?;
        let common = format!(
            "mmfq_version = \"{VERSION}\"\nmodel_version = {MODEL_VERSION}\nmethod_version = {METHOD_VERSION}\n\
             evaluation_episodes = {evaluation_episodes}\nbest_response_episodes = {best_response_episodes}\n{identity}"
        );
        let cell = |&seed: &u64| {
            let settings = format!("seed = {seed}\n{common}");
            let (id, title) = (sha256(settings.as_bytes())[..24].to_owned(), format!("{title}, seed {seed}"));
            Cell {
                id,
                settings,
                title,
                scenario: scenario.clone(),
                player: player.clone(),
                seed,
                evaluation_episodes,
                best_response_episodes,
            }
        };
        Ok(seeds.iter().map(cell).collect())
    }

    /// The scenario with all changes, and the `options.…` among them.
    fn document(&self, algorithm: &str, more: &[(String, Value)]) -> Result<(Document, Table), SettingsError> {
        let (mut document, mut options) = (self.scenario.clone().with_changes_from(self.folder), Document::default());
        document.set("train.algorithm", algorithm.into())?;
        for (key, value) in self.changes.iter().chain(more) {
            match key.strip_prefix("options.") {
                Some(key) => options.set(key, value.clone())?,
                None if key == "train.algorithm" => {
                    return Err(invalid(key, "is set by the policy's name; list the algorithm in `policies`"));
                }
                None => document.set(key, value.clone())?,
            }
        }
        Ok((document, options.table().clone()))
    }

    fn contender(&self, name: &str) -> Result<Contender, Error> {
        let run = self.folder.join(name);
        match Contender::named(name) {
            Some(contender) => Ok(contender),
            None if Run::is_in(&run) => Run::open(run)?.into_contender(),
            None => {
                let known = Contender::names()
                    .chain(Algorithm::ALL.map(Algorithm::name))
                    .map(str::to_owned)
                    .chain(self.registry.entries.keys().cloned());
                let nearest = nearest(name, known).unwrap_or_default();
                Err(invalid(
                    "policies",
                    format!("names `{name}`, which is no policy, variant or run folder; did you mean `{nearest}`?"),
                )
                .into())
            }
        }
    }

    fn learner(
        &self,
        document: &Document,
        algorithm: &str,
        own: Option<Arc<dyn mmfq_qnet::Recipe>>,
        identity: &mut Table,
    ) -> Result<Player, Error> {
        let mut stage = |key: &str, settings: Settings| {
            let asked = settings.recipe.train().episodes;
            let (episodes, mut table) =
                (self.quick.map_or(asked, |quick| asked.min(quick.episodes)), settings.to_table());
            table["train"]["episodes"] = (episodes as i64).into();
            identity.insert(key.into(), table.into());
            let recipe = own.clone().unwrap_or_else(|| Arc::new(settings.recipe));
            Box::new(Stage {
                recipe,
                scenario: settings.scenario,
                meta: settings.meta,
                episodes,
                identity: identity.to_string(),
            })
        };
        let (before, stage) = if let Some(pretrain) = &self.pretrain {
            let before = Settings::from_document(&self.document(algorithm, pretrain)?.0)?;
            let after = Settings::for_adaptation(document, &before.recipe)?;
            (Some(stage("pretraining", before)), stage("settings", after))
        } else {
            (None, stage("settings", Settings::from_document(document)?))
        };
        identity.insert("episodes_of".into(), format!("{:?}", self.split).to_lowercase().into());
        Ok(Player::Learner { before, stage, split: self.split })
    }
}
