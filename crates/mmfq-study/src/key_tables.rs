//! The manual's page of keys, made from the structs that hold them: their doc lines, ranges and defaults.

use mmfq_env::Preset;
use mmfq_env::scenario::{IncumbentSettings, ScenarioSettings};
use mmfq_keys::{Kind, Layers, Schema, SettingsError, covers, lookup, to_table};
use mmfq_qnet::Algorithm;
use toml::{Table, Value};

use crate::sweep::{Measure, SweepFile};
use crate::{Registry, Settings};

const INTRODUCTION: &str = "# Keys

`mmfq keys` prints this page. A dash marks a key that is not set, or not used, unless you give it. After the default come
the presets or policies that have another; `per-pair` stands for that value of `train.weights`.

`N` numbers the entries of a list from 0. There is one listener and no incumbent by default, and `mmfq scenario NAME` prints
those of a preset. Under `[[experiments]]`, a sweep file takes its keys from `name` to `tuning` again.
";

const OF_LEARNING: [&str; 3] = ["train", "adapt", "meta"];

/// The usual values of some keys, and those of each preset or policy.
#[derive(Default)]
struct Defaults {
    usual: Table,
    named: Vec<(String, Table)>,
}

/// Every key of scenario files, of the rules and of sweep files, as Markdown.
///
/// # Errors
///
/// If a built-in policy refuses its own defaults.
pub fn markdown() -> Result<String, SettingsError> {
    let mut page = INTRODUCTION.to_owned();
    let (of_presets, of_learners) = (Defaults::of_presets(), Defaults::of_learners()?);
    let Kind::Section(sections) = &Settings::schema().kind else { unreachable!("settings are a struct") };
    for (name, _) in sections.iter().filter(|(name, _)| !matches!(name.as_str(), "base" | "options")) {
        let keys = keys_and_lists(Settings::schema()).into_iter().filter(|(key, _)| covers(name, key));
        let defaults = if OF_LEARNING.contains(&name.as_str()) { &of_learners } else { &of_presets };
        page += &table(&format!("`{name}`"), keys, Some(defaults));
    }
    for alike in mmfq_rules::listings().chunk_by(|left, right| left.options == right.options) {
        let Some(schema) = alike[0].options else { continue };
        let mut defaults = Defaults::default();
        for rule in alike {
            let options = (rule.configure)(&Layers::default())?.1;
            defaults.named.push((rule.name.into(), Table::from_iter([("options".into(), options.into())])));
        }
        defaults.usual = defaults.named[0].1.clone();
        let names: Vec<_> = alike.iter().map(|rule| format!("`{}`", rule.name)).collect();
        let keys = schema.keys().into_iter().map(|(key, schema)| (format!("options.{key}"), schema));
        page += &table(&format!("`options` of {}", names.join(", ")), keys, Some(&defaults));
    }
    let of_sweeps = SweepFile::schema();
    let keys = keys_and_lists(&of_sweeps).into_iter().filter(|(key, _)| !covers("experiments", key));
    Ok(page + &table("Sweep files", keys, None))
}

/// Every key, and before the keys of a list's entries, that list itself.
fn keys_and_lists(schema: &Schema) -> Vec<(String, &Schema)> {
    let mut keys: Vec<(String, &Schema)> = Vec::new();
    for (key, of_key) in schema.keys() {
        if let Some((list, _)) = key.rsplit_once(".0.")
            && keys.iter().all(|(known, _)| known != list)
        {
            keys.extend(schema.get(list).map(|of_list| (list.to_owned(), of_list)));
        }
        keys.push((key, of_key));
    }
    keys
}

impl Defaults {
    fn of_presets() -> Self {
        let usual = ScenarioSettings { incumbents: vec![IncumbentSettings::default()], ..ScenarioSettings::default() };
        // One entry's values would say little about a preset's list.
        let without_lists = |preset: Preset| {
            let settings = ScenarioSettings { incumbents: Vec::new(), listeners: Vec::new(), ..preset.settings() };
            (preset.name().to_owned(), to_table(&settings))
        };
        Self { usual: to_table(&usual), named: Preset::ALL.map(without_lists).into() }
    }

    fn of_learners() -> Result<Self, SettingsError> {
        let registry = Registry::default();
        let with = |key: &str, value: &str| {
            let mut given = Layers::default();
            given.set(key, value.into())?;
            let settings = Settings::for_training(&registry, &given)?;
            let mut keys = settings.to_table();
            // That each learner has its own name is no news.
            keys["train"]["algorithm"] = Algorithm::Mmfq.name().into();
            // The meta loop is there to show its rates under these weights, and does not follow from them.
            if key == "train.weights" {
                keys["meta"]["method"] = "none".into();
            }
            Ok::<_, SettingsError>((keys, settings.idle))
        };
        let of_algorithms = Algorithm::ALL.map(|algorithm| ("train.algorithm", algorithm.name()));
        let acting =
            |(key, value): (&str, &str)| with(key, value).map(|(keys, idle)| (value.into(), idle.remove_from(keys)));
        Ok(Self {
            usual: with("train.algorithm", Algorithm::Mfq.name())?.0,
            named: of_algorithms
                .into_iter()
                .chain([("train.weights", "per-pair")])
                .map(acting)
                .collect::<Result<_, _>>()?,
        })
    }

    /// The usual value of a key, and then each other value with those that have it.
    fn of(&self, key: &str) -> String {
        let usual = lookup(&self.usual, key);
        let mut others: Vec<(&Value, Vec<&str>)> = Vec::new();
        for (name, keys) in &self.named {
            let Some(value) = lookup(keys, key).filter(|&value| Some(value) != usual) else { continue };
            match others.iter_mut().find(|(known, _)| *known == value) {
                Some((_, names)) => names.push(name),
                None => others.push((value, vec![name])),
            }
        }
        let others = others.iter().map(|(value, names)| format!("; {} {}", names.join(", "), shown(value)));
        [usual.map_or("–".to_owned(), shown)].into_iter().chain(others).collect()
    }
}

fn table<'a>(heading: &str, keys: impl Iterator<Item = (String, &'a Schema)>, defaults: Option<&Defaults>) -> String {
    let (of_defaults, rule) = if defaults.is_some() { (" Default |", "---|") } else { ("", "") };
    let mut text = format!("\n## {heading}\n\n| Key | Meaning | Takes |{of_defaults}\n|---|---|---|{rule}\n");
    for (key, schema) in keys {
        let is_list_of_tables = matches!(&schema.kind, Kind::List(item) if matches!(item.kind, Kind::Section(_)));
        let of_key = |defaults: &Defaults| if is_list_of_tables { String::new() } else { defaults.of(&key) };
        let default = defaults.map_or_else(String::new, |defaults| format!(" {} |", of_key(defaults)));
        text += &format!("| `{}` | {} | {} |{default}\n", key.replace(".0.", ".N."), schema.doc, takes(&schema.kind));
    }
    text
}

fn shown(value: &Value) -> String {
    match value {
        Value::String(text) if !text.is_empty() => format!("`{text}`"),
        Value::Float(value) => format!("`{}`", number(*value)),
        Value::Array(list) => format!("`[{}]`", list.iter().map(shown).collect::<Vec<_>>().join(", ").replace('`', "")),
        other => format!("`{other}`"),
    }
}

/// To seven digits, which hides the rounding in a default that is worked out from another.
fn number(value: f64) -> String {
    let rounded: f64 = format!("{value:.6e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) { format!("{rounded}") } else { format!("{rounded:e}") }
}

fn takes(kind: &Kind) -> String {
    let range = |noun: &str, least: Option<f64>, most: Option<f64>| match (least.map(number), most.map(number)) {
        (Some(least), Some(most)) => format!("{noun}, {least} to {most}"),
        (Some(least), None) => format!("{noun}, from {least}"),
        (None, Some(most)) => format!("{noun}, up to {most}"),
        (None, None) => noun.to_owned(),
    };
    match *kind {
        Kind::Choice(ref names) if names.iter().eq(Measure::all().map(Measure::name)) => {
            "[measure](sweeps.md#measures)".to_owned()
        }
        Kind::Choice(ref names) => names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", "),
        Kind::Whole { least, most } => {
            range("integer", (least > i64::MIN).then_some(least as f64), (most < i64::MAX).then_some(most as f64))
        }
        Kind::Number { least, most } => {
            range("number", least.is_finite().then_some(least), most.is_finite().then_some(most))
        }
        Kind::List(ref item) => format!("list: {}", takes(&item.kind)),
        Kind::Flag => "`true`, `false`".to_owned(),
        Kind::Text => "text".to_owned(),
        Kind::Section(_) => "table".to_owned(),
        Kind::Free => String::new(),
    }
}
