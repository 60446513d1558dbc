//! The policies that a user can name: a rule, the planner or a trained run.

use std::path::Path;

use mmfq_env::{Document, Episode, Policy, PolicyError, Scenario, nearest};
use mmfq_qnet::{BuiltIn, Recipe, Start, Weights};

use crate::run::Run;
use crate::settings::carry_on;
use crate::{Error, Evaluation, Planner, Rule, Watch, evaluate};

const PLANNER: &str = "planner";

/// A policy that is ready to be evaluated.
#[derive(Clone)]
pub enum Contender {
    /// A local rule.
    Rule(Rule),
    /// The central [`Planner`].
    Planner,
    /// Learned weights, frozen at the recipe's final temperature and inertia.
    Trained(Box<BuiltIn>, Weights),
    /// A policy of your own, with its name.
    Own(String, crate::registry::MakePolicy),
}

impl Contender {
    /// The names of the policies that need no training.
    pub fn names() -> impl Iterator<Item = &'static str> {
        Rule::ALL.into_iter().map(Rule::name).chain([PLANNER])
    }

    /// The policy with one of [`Self::names`], in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_lowercase().replace('_', "-");
        Rule::ALL.into_iter().map(Self::Rule).chain([Self::Planner]).find(|contender| contender.name() == name)
    }

    /// A name, or else a run folder.
    ///
    /// # Errors
    ///
    /// If it is neither, or the run cannot be read.
    pub fn open(policy: impl AsRef<Path>) -> Result<Self, Error> {
        let (path, text) = (policy.as_ref(), policy.as_ref().to_string_lossy());
        match Self::named(&text) {
            Some(_) if Run::is_in(path) => {
                Err(Error::folder(path, format!("is both a rule and a run folder; write ./{text} for the run")))
            }
            Some(contender) => Ok(contender),
            None if path.exists() => Run::open(path)?.into_contender(),
            None => {
                let (names, nearest) =
                    (Self::names().collect::<Vec<_>>().join(", "), nearest(&text, Self::names()).unwrap_or_default());
                Err(Error::folder(
                    path,
                    format!("is neither a run folder nor a policy ({names}); did you mean `{nearest}`?"),
                ))
            }
        }
    }

    /// Applies the `train.…` keys that were set on top of a scenario, such as another final temperature.
    ///
    /// # Errors
    ///
    /// If one of them would change what the weights mean.
    pub fn with_changes(self, document: &Document) -> Result<Self, Error> {
        let Self::Trained(recipe, weights) = self else { return Ok(self) };
        let mut changes = document.clone();
        for section in ["train", "adapt", "meta"] {
            changes.drop_unchanged(section, |_, _| true);
        }
        Ok(Self::Trained(Box::new(carry_on(&changes, &recipe)?), weights))
    }

    /// The rule's or the algorithm's name.
    pub fn name(&self) -> &str {
        match self {
            Self::Rule(rule) => rule.name(),
            Self::Planner => PLANNER,
            Self::Own(name, _) => name,
            Self::Trained(recipe, _) => recipe.train().algorithm.name(),
        }
    }

    /// The policy for a scenario.
    ///
    /// # Errors
    ///
    /// If trained weights do not fit it.
    pub fn policy(&self, scenario: &Scenario) -> Result<Box<dyn Policy>, PolicyError> {
        Ok(match self {
            Self::Rule(rule) => Box::new(*rule),
            Self::Own(_, make) => make(scenario)?,
            Self::Planner => Box::new(Planner::new(scenario)?),
            Self::Trained(recipe, weights) => {
                let mut learner =
                    recipe.for_acting(weights).learner(scenario, Start::Adapt(weights), 0, Episode::evaluation(0))?;
                learner.freeze();
                learner
            }
        })
    }

    /// [`evaluate`], as one stage of `watch`.
    ///
    /// # Errors
    ///
    /// As [`evaluate`].
    pub fn evaluate(
        &self,
        scenario: &Scenario,
        seed: u64,
        episodes: u64,
        watch: &dyn Watch,
    ) -> Result<Evaluation, Error> {
        watch.begin(&format!("evaluating {}", self.name()), episodes.saturating_mul(scenario.episode.slots as u64), 0);
        evaluate(&|| self.policy(scenario), scenario, seed, episodes, watch)
    }
}
