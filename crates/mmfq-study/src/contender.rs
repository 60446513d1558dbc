//! A policy that is ready to be scored: one that needs no training, or a run's frozen weights.

use std::path::Path;
use std::sync::Arc;

use mmfq_env::{Experience, Footprint, Policy, PolicyError, Scenario, Watch, Weights, codec};
use mmfq_eval::{Evaluation, Unfinished, evaluate_within};
use mmfq_keys::{Audit, IdleKeys, Layers, hint};
use mmfq_rules::MakePolicy;
use toml::Table;

use crate::family::unknown_options;
use crate::models;
use crate::registry::Kind;
use crate::run::{Run, sha256};
use crate::settings::resolve_scenario;
use crate::{Error, LearnerSettings, Registry};

type FootprintOf = Arc<dyn Fn(&Scenario) -> Footprint + Send + Sync>;

/// A policy that is ready to be scored.
#[derive(Clone)]
pub struct Contender {
    name: String,
    make: MakePolicy,
    /// Absent if the policy holds little beside its world.
    footprint: Option<FootprintOf>,
    unfinished: Option<Unfinished>,
    /// All that its actions depend on.
    pub(crate) identity: Table,
    idle: IdleKeys,
    /// Keys that were checked against a run's, and so need not act.
    checked_keys: Vec<&'static str>,
}

impl Contender {
    /// The scenario that the layers give, and the named policies in it. A policy is a name or a run folder.
    ///
    /// # Errors
    ///
    /// If a policy is neither, its run diverged or learned nothing, a key cannot be used, or a change acts on none.
    pub fn open_all(registry: &Registry, policies: &[&Path], given: &Layers) -> Result<(Scenario, Vec<Self>), Error> {
        let (scenario, _) = resolve_scenario(registry, given)?;
        let open = |policy: &&Path| Self::open(registry, Path::new(""), policy, given);
        let contenders = policies.iter().map(open).collect::<Result<Vec<_>, _>>()?;
        let mut audit = Audit::default();
        contenders.iter().for_each(|contender| contender.add_to(&mut audit, &scenario, given));
        audit.finish()?;
        Ok((scenario, contenders))
    }

    /// A name, or else a run folder whose path starts from `folder`. The caller audits the changes.
    pub(crate) fn open(registry: &Registry, folder: &Path, policy: &Path, given: &Layers) -> Result<Self, Error> {
        let text = policy.to_string_lossy();
        let path = folder.join(policy);
        match registry.find(&text).map(|entry| (entry, &entry.kind)) {
            Some((_, Kind::Policy(_))) if Run::is_in(&path) => {
                Err(Error::folder(&path, format!("is both a rule and a run folder; write ./{text} for the run")))
            }
            Some((entry, Kind::Policy(configure))) => {
                let (make, options) = configure(given)?;
                let mut idle = unknown_options(given, &options)?;
                idle.when(true, ["train", "adapt", "meta"], &format!("`{}` needs no training", entry.name));
                let mut identity = Table::from_iter([("name".into(), entry.name.as_str().into())]);
                identity.extend(entry.version.clone().map(|version| ("version".into(), version.into())));
                identity.insert("options".into(), options.into());
                let name = entry.name.clone();
                let idle = idle.for_another_command();
                Ok(Self { name, make, footprint: None, unfinished: None, identity, idle, checked_keys: Vec::new() })
            }
            _ if path.exists() => {
                let run = Run::open_trained(&path)?;
                Ok(Self::of_run(&run.learner(registry)?.frozen(given)?, run))
            }
            Some(_) => Err(Error::folder(policy, "is a learner; train it, and name its run folder")),
            None => {
                let hint = hint(&text, registry.policies().chain(registry.learners()));
                Err(Error::folder(policy, format!("is neither a policy nor a run folder; {hint}")))
            }
        }
    }

    /// A run's frozen policy.
    pub(crate) fn of_run(learner: &LearnerSettings, run: Run) -> Self {
        let unfinished = run.unfinished();
        let experience = run.experience();
        let mut frozen = Self::frozen(learner, run.weights, experience, run.seed);
        frozen.identity.extend(unfinished.map(|unfinished| ("state".into(), unfinished.to_string().into())));
        Self { unfinished, ..frozen }
    }

    /// Weights that a learner learned under some seed, as they acted when it stopped.
    pub fn frozen(learner: &LearnerSettings, weights: Weights, experience: Experience, seed: u64) -> Self {
        // A run is known by what it learned, wherever its folder lies.
        let mut identity = learner.keys.clone();
        identity.extend(learner.version.clone().map(|version| ("version".into(), version.into())));
        identity.insert("weights_sha256".into(), sha256(&codec::encode(&weights)).into());
        identity.insert("experience".into(), format!("{experience:?}").into());
        let weights = Arc::new(weights);
        let footprint: FootprintOf = {
            let recipe = learner.recipe.clone();
            let weights = weights.clone();
            Arc::new(move |scenario| recipe.frozen_footprint(scenario, &weights))
        };
        let recipe = learner.recipe.clone();
        Self {
            name: learner.name.clone(),
            make: Arc::new(move |scenario| Ok(recipe.frozen(scenario, &weights, experience, seed)?)),
            footprint: Some(footprint),
            unfinished: None,
            identity,
            idle: learner.idle.clone(),
            checked_keys: learner.keys_of_weights(),
        }
    }

    /// Notes which of the given keys act when it plays a scenario.
    pub(crate) fn add_to(&self, audit: &mut Audit, scenario: &Scenario, given: &Layers) {
        let unchecked = given.filter(|entry| !self.checked_keys.contains(&entry.key.as_str()));
        audit.add(&unchecked, &models::idle_keys(scenario).and(self.idle.clone()));
    }

    /// The rule's or the algorithm's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// A name for it with a mark if its run is unfinished.
    pub fn label(&self, name: &str) -> String {
        self.unfinished.map_or_else(|| name.to_owned(), |unfinished| format!("{name} ({unfinished})"))
    }

    /// How far its run had come, if that is unfinished.
    pub fn unfinished(&self) -> Option<Unfinished> {
        self.unfinished
    }

    /// The policy for a scenario.
    ///
    /// # Errors
    ///
    /// If its options or its weights do not fit the scenario.
    pub fn policy(&self, scenario: &Scenario) -> Result<Box<dyn Policy>, PolicyError> {
        (self.make)(scenario)
    }

    /// The most memory that it holds with its world. Fails as [`Self::policy`] would.
    pub(crate) fn footprint(&self, scenario: &Scenario) -> Result<Footprint, Error> {
        let needs = self.policy(scenario)?.needs();
        Ok(self.footprint.as_ref().map_or_else(|| scenario.footprint(needs), |of| of(scenario)))
    }

    /// [`mmfq_eval::evaluate`], as one stage of `watch`.
    ///
    /// # Errors
    ///
    /// As [`mmfq_eval::evaluate`].
    pub fn evaluate(
        &self,
        scenario: &Scenario,
        seed: u64,
        episodes: u64,
        watch: &dyn Watch,
    ) -> Result<Evaluation, Error> {
        watch.begin(&format!("evaluating {}", self.name), episodes.saturating_mul(scenario.episode.slots as u64), 0);
        let evaluation =
            evaluate_within(&|| self.policy(scenario), &self.footprint(scenario)?, scenario, seed, episodes, watch)?;
        Ok(Evaluation { unfinished: self.unfinished, ..evaluation })
    }
}
