//! Turns one policy in one case into checked cells.

use std::path::Path;
use std::sync::Arc;

use mmfq_env::{Episode, Footprint, Scenario, Split, Start, Weights};
use mmfq_eval::{HeldOutSettings, Training};
use mmfq_keys::{Audit, IdleKeys, Layers, Schema, invalid, lookup, to_table, within};
use mmfq_meta::Method;
use mmfq_qnet::AdaptSettings;
use toml::{Table, Value};

use super::cell::{Cell, Player, Stage};
use super::file::Quick;
use crate::registry::{Kind, Registry};
use crate::run::{Beginning, state_of};
use crate::settings::resolve_scenario;
use crate::{Contender, Error, METHOD_VERSION, Settings, VERSION};

/// Everything but the seed that goes into a cell.
pub(super) struct Request<'a> {
    pub registry: &'a Registry,
    /// Where the sweep file's relative paths start.
    pub folder: &'a Path,
    /// A name in the registry, or a run folder.
    pub policy: &'a str,
    /// The scenario with all changes.
    pub given: Layers,
    /// Further changes for pre-training.
    pub pretrain: Layers,
    pub is_pretrained: bool,
    /// Whether a cell that learns leaves a run folder.
    pub keeps_policy: bool,
    /// Whether a cell records its time.
    pub is_timed: bool,
    /// The episodes that a learner learns on.
    pub split: Split,
    pub evaluation_episodes: u64,
    pub best_response_episodes: u64,
    pub quick: Option<Quick>,
}

/// What the cells of a request have in common.
struct Checked {
    scenario: Scenario,
    player: Player,
    /// All that their results depend on.
    identity: Table,
    model_version: u32,
    footprint: Footprint,
}

impl Request<'_> {
    /// One cell for each seed. The audit learns which of the given keys act in them.
    pub fn cells(&self, title: &str, seeds: &[u64], audit: &mut Audit) -> Result<Vec<Cell>, Error> {
        if self.given.is_changed("train.algorithm") || self.pretrain.is_given("train.algorithm") {
            let problem = "is set by the policy's name; list the algorithm in `policies`";
            return Err(invalid("train.algorithm", problem).into());
        }
        if !self.is_pretrained {
            self.pretrain.check_known(Settings::schema())?;
            let mut idle = IdleKeys::default();
            idle.all_but("", &[], "no policy that it applies to is pre-trained; list one in `pretrained`");
            audit.add(&self.pretrain, &idle);
        }
        let is_learner = self.registry.find(self.policy).is_some_and(|entry| matches!(entry.kind, Kind::Learner(_)));
        let Checked { scenario, player, identity, model_version, footprint } = match (is_learner, self.is_pretrained) {
            (true, false) => self.learner_from_scratch(audit)?,
            (true, true) => self.pretrained_learner(audit)?,
            (false, false) => self.fixed_policy(audit)?,
            (false, true) => {
                let problem = format!("lists `{}`, which needs no training; remove it", self.policy);
                return Err(invalid("pretrained", problem).into());
            }
        };
        let evaluation_episodes =
            self.evaluation_episodes.min(self.quick.map_or(u64::MAX, |quick| quick.evaluation_episodes));
        let best_response_episodes = self.best_response_episodes.min(self.most_episodes());
        within("evaluation_episodes", evaluation_episodes, 1..=1_000_000)?;
        within("best_response_episodes", best_response_episodes, 0..=1_000_000)?;
        let common = format!(
            "mmfq_version = \"{VERSION}\"\nmodel_version = {model_version}\nmethod_version = {METHOD_VERSION}\n\
             evaluation_episodes = {evaluation_episodes}\nbest_response_episodes = {best_response_episodes}\n{identity}"
        );
        let cell = |&seed: &u64| {
            let settings = format!("seed = {seed}\n{common}");
            Cell {
                id: Cell::id_of(&settings),
                settings,
                title: format!("{title}, seed {seed}"),
                scenario: scenario.clone(),
                player: player.clone(),
                seed,
                evaluation_episodes,
                best_response_episodes,
                keeps_policy: self.keeps_policy && is_learner,
                is_timed: self.is_timed,
                shipped: None,
                most_at_once: footprint.most_at_once(),
            }
        };
        Ok(seeds.iter().map(cell).collect())
    }

    fn most_episodes(&self) -> u64 {
        self.quick.map_or(u64::MAX, |quick| quick.episodes)
    }

    fn fixed_policy(&self, audit: &mut Audit) -> Result<Checked, Error> {
        let (scenario, models) = resolve_scenario(self.registry, &self.given)?;
        let contender = Contender::open(self.registry, self.folder, Path::new(self.policy), &self.given)?;
        contender.add_to(audit, &scenario, &self.given);
        let footprint = contender.footprint(&scenario)?;
        footprint.check("the policy")?;
        let mut settings = keys_that_act(to_table(scenario.settings()), &scenario.idle_keys());
        settings.extend(models.section().map(|_| ("models".into(), models.versions().collect::<Vec<_>>().into())));
        let identity = sections([("policy", contender.identity.clone()), ("settings", settings)]);
        let model_version = scenario.model_version();
        Ok(Checked { scenario, model_version, player: Player::Fixed(Arc::new(contender)), identity, footprint })
    }

    fn learner_from_scratch(&self, audit: &mut Audit) -> Result<Checked, Error> {
        let mut unused = IdleKeys::default();
        let settings = self.for_training(&self.given)?;
        let reason = "no policy that it applies to is adapted; list one in `pretrained`";
        unused.when(true, keys_of_adaptation_alone(&settings), reason);
        let unused = unused.and(settings.learner.keys_beyond_inner_loop());
        let (stage, footprint) = self.stage(settings, unused, &self.given, audit)?;
        let training = from_scratch(&stage).training()?;
        if self.keeps_policy {
            self.untrained_weights(&training, "`keep_policies`")?;
        }
        if stage.settings.learner.held_out.is_on() {
            self.untrained_weights(&training, "a held-out score during training")?;
        }
        drop(training);
        Ok(self.learner(None, stage, footprint))
    }

    fn pretrained_learner(&self, audit: &mut Audit) -> Result<Checked, Error> {
        let is_of_curves = |key: &str| HeldOutSettings::KEYS.contains(&key);
        let mut unscored = IdleKeys::default();
        unscored.when(true, HeldOutSettings::KEYS, "only adaptation is scored along the way; move it to `set`");
        audit.add(&self.pretrain.filter(|entry| is_of_curves(&entry.key)), &unscored);
        let for_pretraining = self.given.clone().and(&self.pretrain).filter(|entry| !is_of_curves(&entry.key));
        let before = self.for_training(&for_pretraining)?;
        let after = Settings::for_adaptation(self.registry, &before.learner, &self.given)?;
        let mut unused = before.learner.meta.family.replaced_keys(&before.scenario);
        // Adaptation inherits its keys from pre-training, unless it is given its own.
        let replaced = keys_of_adaptation_alone(&before).filter(|key| self.given.is_given(key));
        unused.when(true, replaced, "`set` gives adaptation its own");
        let (before, footprint_before) = self.stage(before, unused, &for_pretraining, audit)?;
        let (after, footprint_after) = self.stage(after, IdleKeys::default(), &self.given, audit)?;

        // Untrained weights show at once whether trained ones could be carried over.
        let untrained = self.untrained_weights(&from_scratch(&before).training()?, "`pretrained`")?;
        let Settings { scenario, learner, .. } = &after.settings;
        learner.recipe.learner(scenario, Start::Adapt(&untrained), 0, Episode::training(0))?;
        let larger =
            if footprint_before.bytes() > footprint_after.bytes() { footprint_before } else { footprint_after };
        Ok(self.learner(Some(before), after, larger))
    }

    /// A learner's first weights. If it keeps them to itself, the error names the `key` that needs them.
    ///
    /// One that is to be kept is saved too, so that a failure to save does not first cost a cell its training.
    fn untrained_weights(&self, training: &Training, key: &str) -> Result<Weights, Error> {
        let weights = training.weights().map_err(|error| Error::from(error).within(key))?;
        if self.keeps_policy {
            state_of(training).map_err(|error| Error::from(error).within("`keep_policies`"))?;
        }
        Ok(weights)
    }

    fn for_training(&self, given: &Layers) -> Result<Settings, Error> {
        let mut given = given.clone();
        given.set("train.algorithm", self.policy.into())?;
        Ok(Settings::for_training(self.registry, &given)?)
    }

    /// `unused` holds the keys that a run would record for later, but that nothing in this sweep uses.
    fn stage(
        &self,
        mut settings: Settings,
        unused: IdleKeys,
        given: &Layers,
        audit: &mut Audit,
    ) -> Result<(Stage, Footprint), Error> {
        let idle = settings.idle.clone().and(unused);
        audit.add(given, &idle);
        settings.learner.cap_episodes(self.most_episodes());
        let footprint = settings.footprint()?;
        footprint.check("the learner")?;
        let mut identity = keys_that_act(settings.to_table(), &idle);
        identity.extend(settings.own_version().map(|version| ("version".into(), version.into())));
        Ok((Stage { settings, identity }, footprint))
    }

    fn learner(&self, pretraining: Option<Stage>, stage: Stage, footprint: Footprint) -> Checked {
        let mut identity = sections([("settings", stage.identity.clone())]);
        identity.extend(pretraining.as_ref().map(|before| ("pretraining".into(), before.identity.clone().into())));
        identity.insert("episodes_of".into(), format!("{:?}", self.split).to_lowercase().into());
        let scenario = stage.settings.scenario.clone();
        let model_version =
            pretraining.iter().map(|before| before.settings.model_version).fold(stage.settings.model_version, u32::max);
        let pretraining = pretraining.map(Arc::new);
        let player = Player::Learner { pretraining, stage: Arc::new(stage), split: self.split };
        Checked { scenario, player, identity, model_version, footprint }
    }
}

/// All that a cell's result depends on. The keys that turn a later part on are left out while it is off, so that a cell
/// keeps the name that it was stored under before there was such a part.
fn keys_that_act(settings: Table, idle: &IdleKeys) -> Table {
    let when_off: [(&str, Value); 4] = [
        ("spectrum.leakage_db", Value::Array(Vec::new())),
        ("swarm.may_idle", false.into()),
        ("traffic.kind", "saturated".into()),
        ("incumbents", Value::Array(Vec::new())),
    ];
    let mut unused = idle.clone();
    for (key, off) in &when_off {
        unused.when(lookup(&settings, key) == Some(off), [*key], "the part is off");
    }
    unused.remove_from(settings)
}

/// The keys under `adapt.`, less those that the meta loop's inner steps follow too.
fn keys_of_adaptation_alone(settings: &Settings) -> impl Iterator<Item = String> {
    let method = settings.learner.meta.method;
    let is_followed = move |key: &str| match key {
        "adapt.only" => method == Method::FirstOrderMaml,
        "adapt.learning_rate" => {
            matches!(method, Method::FirstOrderMaml | Method::Reptile) && !settings.given.is_given("meta.inner_rate")
        }
        _ => false,
    };
    let keys = Schema::of::<AdaptSettings>().keys().into_iter().map(|(name, _)| format!("adapt.{name}"));
    keys.filter(move |key| !is_followed(key))
}

/// A beginning that shows, before any cell runs, whether a stage's learner can be made.
fn from_scratch(stage: &Stage) -> Beginning<'_> {
    Beginning { settings: &stage.settings, parent: None, split: Split::Training, seed: 0 }
}

fn sections<const N: usize>(named: [(&str, Table); N]) -> Table {
    named.into_iter().map(|(name, keys)| (name.to_owned(), keys.into())).collect()
}
