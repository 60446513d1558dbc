//! A whole settings file: the scenario, and how to learn in it.

use mmfq_env::{Document, Scenario, ScenarioSettings, SettingsError, Template, invalid, keys_of, to_table};
use mmfq_meta::{MetaSettings, Method};
use mmfq_qnet::{AdaptSettings, Algorithm, Architecture, BuiltIn, LearnError, Sharing, TrainSettings};
use serde::{Deserialize, Serialize};
use toml::Table;

use crate::Error;

/// Episodes of adaptation unless `train.episodes` says otherwise.
const ADAPTATION_EPISODES: u64 = 10;

/// Every key, checked.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The game.
    pub scenario: Scenario,
    /// `[train]` and `[adapt]`.
    pub recipe: BuiltIn,
    /// `[meta]`.
    pub meta: MetaSettings,
}

#[derive(Serialize, Deserialize)]
struct Learning {
    train: TrainSettings,
    adapt: AdaptSettings,
    meta: MetaSettings,
}

/// `[train]` alone, or just the keys of it that other defaults depend on.
#[derive(Serialize, Deserialize)]
struct Train<T> {
    train: T,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Choice {
    algorithm: Algorithm,
    weights: Sharing,
}

impl Choice {
    fn of(document: &Document) -> Result<Self, SettingsError> {
        document.clone().over(&Train { train: Self::default() }).extract().map(|keys: Train<Self>| keys.train)
    }
}

/// A file that `mmfq scenario` wrote spells out one algorithm's defaults. When another algorithm or other weights are
/// chosen on top of it, those values were nobody's choice: kept, they would run `mfq` under the meta loop, say.
fn forget_other_defaults(document: &mut Document) -> Result<(), SettingsError> {
    let mut written = document.as_written();
    written.conform(&template())?;
    let choice = Choice::of(&written)?;
    if written.get("train.algorithm").is_none() || choice == Choice::of(document)? {
        return Ok(());
    }
    let train = TrainSettings::defaults(choice.algorithm, choice.weights);
    let (adapt, meta) = (AdaptSettings::defaults(&train), MetaSettings::defaults(&train));
    let weights = TrainSettings::defaults(choice.algorithm, Sharing::default()).weights;
    for (section, mut defaults) in to_table(&Learning { train: TrainSettings { weights, ..train }, adapt, meta }) {
        defaults.as_table_mut().map(|keys| keys.remove("algorithm"));
        document.drop_unchanged(&section, |key, value| defaults.get(key) == Some(value));
    }
    Ok(())
}

fn template() -> Table {
    let recipe = BuiltIn::defaults(Algorithm::Mmfq);
    let mut template = to_table(&ScenarioSettings::template());
    template.extend(to_table(&Learning {
        train: recipe.train().clone(),
        adapt: recipe.adapt().clone(),
        meta: MetaSettings::template(),
    }));
    template
}

/// Reads the sections on learning. Keys that are missing come from `earlier`, or else from the algorithm's defaults.
fn read_learning(mut document: Document, earlier: Option<&BuiltIn>) -> Result<(BuiltIn, MetaSettings), SettingsError> {
    document.conform(&template())?;
    forget_other_defaults(&mut document)?;
    let Choice { algorithm, weights } = Choice::of(&document)?;
    let usual = earlier.map_or_else(|| TrainSettings::defaults(algorithm, weights), |recipe| recipe.train().clone());
    let Train::<TrainSettings> { train } = document.clone().over(&Train { train: usual }).extract()?;
    let adapt = earlier.map_or_else(|| AdaptSettings::defaults(&train), |recipe| recipe.adapt().clone());
    let document = document.over(&Learning { adapt, meta: MetaSettings::defaults(&train), train });
    let Learning { train, adapt, meta } = document.extract()?;
    let checked = BuiltIn::new(train, adapt).and_then(|recipe| meta.check().map(|()| recipe));
    Ok((checked.map_err(|error| document.blame(error))?, meta))
}

impl Settings {
    /// A preset's name or a TOML file, with `KEY=VALUE` changes.
    ///
    /// # Errors
    ///
    /// Names the file or the key that cannot be used.
    pub fn load(scenario: impl AsRef<std::path::Path>, changes: &[&str]) -> Result<Self, SettingsError> {
        let mut document = Document::open(scenario)?;
        changes.iter().try_for_each(|change| document.apply(change))?;
        Self::from_document(&document)
    }

    /// Settings for learning from scratch.
    ///
    /// # Errors
    ///
    /// Names the key that cannot be used.
    pub fn from_document(document: &Document) -> Result<Self, SettingsError> {
        let (recipe, meta) = read_learning(document.clone(), None)?;
        let scenario = Scenario::from_document(document)?;
        let problem = match (recipe.train().algorithm, meta.method) {
            (Algorithm::Mmfq, Method::None) => {
                Err(invalid("meta.method", "is \"none\", which makes `mmfq` plain `mfq`; choose that algorithm"))
            }
            (Algorithm::Pql, Method::None) => Ok(()),
            (Algorithm::Pql, _) => {
                Err(invalid("meta.method", "needs gradients, which `pql` lacks; set it to \"none\""))
            }
            _ => Ok(()),
        };
        problem.and_then(|()| check_family(&scenario, recipe.train(), &meta)).map_err(|error| document.blame(error))?;
        Ok(Self { scenario, recipe, meta })
    }

    /// Settings for going on from weights that `trained` learned. Its keys are the defaults, but for the episodes.
    ///
    /// # Errors
    ///
    /// Names the key that cannot be used, or that the weights do not allow to change.
    pub fn for_adaptation(document: &Document, trained: &BuiltIn) -> Result<Self, Error> {
        let shorter = TrainSettings { episodes: ADAPTATION_EPISODES, ..trained.train().clone() };
        let recipe = carry_on(document, &BuiltIn::new(shorter, trained.adapt().clone())?)?;
        let meta = MetaSettings { method: Method::None, ..MetaSettings::defaults(recipe.train()) };
        Ok(Self { scenario: Scenario::from_document(document)?, recipe, meta })
    }

    /// The scenario alone, for jobs that learn nothing. The keys on learning are still checked for slips.
    ///
    /// # Errors
    ///
    /// Names the key that cannot be used.
    pub fn scenario_of(document: &Document) -> Result<Scenario, SettingsError> {
        read_learning(document.clone(), None)?;
        Scenario::from_document(document)
    }

    /// Every key with its value.
    pub fn to_table(&self) -> Table {
        let mut table = to_table(self.scenario.settings());
        table.extend(to_table(&Learning {
            train: self.recipe.train().clone(),
            adapt: self.recipe.adapt().clone(),
            meta: self.meta.clone(),
        }));
        table
    }

    /// Every key as TOML that loads again, with comments on the flight logs read and the optional keys not set.
    pub fn to_toml(&self) -> String {
        let table = self.to_table();
        let set = keys_of(&table);
        let unset = keys_of(&template()).into_iter().filter(|key| !set.contains(key)).map(|key| format!("#   {key}\n"));
        let read = self
            .scenario
            .flights()
            .iter()
            .map(|trace| format!("Read {}: {}", trace.name, trace.description).replace(char::is_control, " "));
        let read: String = read.map(|line| format!("# {line}\n")).collect();
        format!("{read}{table}\n# Optional keys that are not set:\n{}", unset.collect::<String>())
    }

    /// The recipe in text that [`Self::to_toml`] wrote. The scenario is not checked, since its files may be gone.
    pub(crate) fn saved_recipe(saved: Document) -> Result<BuiltIn, SettingsError> {
        Ok(read_learning(saved, None)?.0)
    }
}

/// `trained` with a document's changes, none of which may alter what its weights mean.
pub(crate) fn carry_on(document: &Document, trained: &BuiltIn) -> Result<BuiltIn, Error> {
    let (recipe, _) = read_learning(document.clone(), Some(trained))?;
    let meaning = |train: &TrainSettings| {
        // The meta loop changes how weights are learned, not what they are.
        let algorithm = if train.algorithm == Algorithm::Mmfq { Algorithm::Mfq } else { train.algorithm };
        to_table(&TrainSettings { algorithm, ..train.clone() })
    };
    let (before, now) = (meaning(trained.train()), meaning(recipe.train()));
    let mut fixed =
        vec!["train.algorithm", "train.network", "train.hidden_units", "train.own_channel", "train.channel_index"];
    if trained.train().weights == Sharing::PerPair {
        fixed.push("train.weights");
    }
    let value = |table: &Table, key: &str| table[key.trim_start_matches("train.")].to_string();
    match fixed.into_iter().find(|key| value(&before, key) != value(&now, key)) {
        None => Ok(BuiltIn::new(
            TrainSettings { algorithm: trained.train().algorithm, ..recipe.train().clone() },
            recipe.adapt().clone(),
        )?),
        Some(key) => {
            let (trained, wanted) = (value(&to_table(trained.train()), key), value(&to_table(recipe.train()), key));
            Err(LearnError::Mismatch { key, trained, wanted, reason: "its weights depend on that; leave the key out" }
                .into())
        }
    }
}

fn check_family(scenario: &Scenario, train: &TrainSettings, meta: &MetaSettings) -> Result<(), SettingsError> {
    if meta.method == Method::None && meta.family != Default::default() {
        return Err(invalid("meta.family", "is used only by the meta loop; set `meta.method`, or remove it"));
    }
    if train.network == Architecture::Flat
        && meta.family.channels.iter().any(|&channels| channels != scenario.spectrum.channels)
    {
        return Err(invalid("meta.family.channels", "cannot vary under a flat network; use a channel-wise one"));
    }
    meta.family.check(scenario)
}
