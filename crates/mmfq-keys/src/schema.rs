//! The keys that a struct has, with their types, ranges and doc lines.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde_json::Value as Json;
use toml::Value;

use crate::error::{SettingsError, invalid, within};
use crate::hint::nearest;
use crate::table::{fold_name, join, leaves_of};

/// The value that leaves an optional number without one.
pub const UNSET: &str = "none";

/// What one key, or one section of keys, may hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Schema {
    /// The field's doc comment.
    pub doc: String,
    /// Its type and range.
    pub kind: Kind,
    /// Whether it may be left without a value.
    pub is_optional: bool,
}

/// The type of a key, with its range.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "the bounds are inclusive")]
pub enum Kind {
    /// Named keys.
    Section(Vec<(String, Schema)>),
    /// Any number of values of one kind.
    List(Box<Schema>),
    /// One of some names.
    Choice(Vec<String>),
    /// A whole number.
    Whole { least: i64, most: i64 },
    /// Any number.
    Number { least: f64, most: f64 },
    /// True or false.
    Flag,
    /// Text that stays as typed, such as a file's name.
    Text,
    /// Any value, or any keys.
    Free,
}

impl Schema {
    /// The keys of a struct that derives `JsonSchema`.
    pub fn of<T: JsonSchema + 'static>() -> &'static Self {
        // A sweep resolves the same few structs for each of its cells.
        static KNOWN: Mutex<BTreeMap<TypeId, &'static Schema>> = Mutex::new(BTreeMap::new());
        KNOWN.lock().unwrap_or_else(PoisonError::into_inner).entry(TypeId::of::<T>()).or_insert_with(|| {
            let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
            Box::leak(Box::new(Self::from_json(settings.into_generator().root_schema_for::<T>().as_value())))
        })
    }

    /// A section that accepts any keys.
    pub fn free() -> Self {
        Self { doc: String::new(), kind: Kind::Free, is_optional: false }
    }

    /// This section with one more key or section.
    pub fn with(mut self, name: &str, schema: &Self) -> Self {
        if let Kind::Section(fields) = &mut self.kind {
            fields.push((name.to_owned(), schema.clone()));
        }
        self
    }

    /// This section with the keys of another.
    pub fn and(self, other: &Self) -> Self {
        let Kind::Section(fields) = &other.kind else { return self };
        fields.iter().fold(self, |both, (name, field)| both.with(name, field))
    }

    fn from_json(json: &Json) -> Self {
        let doc = json["description"].as_str().unwrap_or_default().replace('\n', " ");
        // An optional key is one of its type or null, and TOML has no null.
        let variants = json.get("oneOf").or(json.get("anyOf")).and_then(Json::as_array).into_iter().flatten();
        let variants: Vec<_> = variants.filter(|variant| variant["type"] != "null").map(Self::from_json).collect();
        let names = json["enum"].as_array().into_iter().flatten().chain(json.get("const"));
        let names: Vec<_> = names.filter_map(Json::as_str).map(str::to_owned).collect();
        let kind = match (json["type"].as_str().or(json["type"][0].as_str()), json["properties"].as_object()) {
            _ if !names.is_empty() => Kind::Choice(names),
            _ if !variants.is_empty() => Self::any_of(variants),
            (_, Some(fields)) => {
                Kind::Section(fields.iter().map(|(name, field)| (name.clone(), Self::from_json(field))).collect())
            }
            (Some("array"), _) => Kind::List(Box::new(Self::from_json(&json["items"]))),
            (Some("integer"), _) => Kind::Whole {
                least: json["minimum"].as_i64().unwrap_or(i64::MIN),
                most: json["maximum"].as_i64().unwrap_or(i64::MAX),
            },
            (Some("number"), _) => Kind::Number {
                least: json["minimum"].as_f64().unwrap_or(f64::NEG_INFINITY),
                most: json["maximum"].as_f64().unwrap_or(f64::INFINITY),
            },
            (Some("boolean"), _) => Kind::Flag,
            (Some("string"), _) => Kind::Text,
            _ => Kind::Free,
        };
        Self { doc, kind, is_optional: json["type"][1] == "null" }
    }

    fn any_of(variants: Vec<Self>) -> Kind {
        let joined = variants.into_iter().map(|variant| variant.kind).reduce(|first, second| match (first, second) {
            (Kind::Choice(first), Kind::Choice(second)) => Kind::Choice([first, second].concat()),
            _ => Kind::Free,
        });
        joined.unwrap_or(Kind::Free)
    }

    /// What lies under one part of a dotted key.
    pub(crate) fn child(&self, part: &str) -> Option<&Self> {
        match &self.kind {
            Kind::Section(fields) => fields.iter().find(|(name, _)| name == part).map(|(_, field)| field),
            // Whether the part is a number within the list is known only once the list is.
            Kind::List(item) if part.parse::<usize>().is_ok() || item.child(part).is_some() => Some(item),
            Kind::Free => Some(self),
            _ => None,
        }
    }

    /// What lies under a dotted key.
    pub fn get(&self, key: &str) -> Option<&Self> {
        key.split('.').try_fold(self, Self::child)
    }

    /// Every key, dotted. A list of sections is represented by its entry 0.
    pub fn keys(&self) -> Vec<(String, &Self)> {
        let mut keys = Vec::new();
        self.list_keys("", &mut keys);
        keys
    }

    fn list_keys<'a>(&'a self, key: &str, keys: &mut Vec<(String, &'a Self)>) {
        match &self.kind {
            Kind::Section(fields) => fields.iter().for_each(|(name, field)| field.list_keys(&join(key, name), keys)),
            Kind::List(item) if matches!(item.kind, Kind::Section(_)) => item.list_keys(&join(key, "0"), keys),
            _ => keys.push((key.to_owned(), self)),
        }
    }

    /// Refuses a key that this schema lacks, or a value that holds one.
    pub(crate) fn check_known(&self, key: &str, value: &Value) -> Result<(), SettingsError> {
        let mut value = value.clone();
        self.get(key).ok_or_else(|| self.unknown(key))?.respell(&mut value);
        // A value of the wrong type has keys that no schema could know, and gets a better message when it is read.
        let is_unknown = |leaf: &String| {
            let sections =
                leaf.match_indices('.').filter_map(|(at, _)| Some((self.get(&leaf[..at])?, &leaf[at + 1..])));
            sections.into_iter().any(|(section, rest)| {
                let part = rest.split('.').next().unwrap_or_default();
                matches!(section.kind, Kind::Section(_)) && section.child(part).is_none()
            })
        };
        leaves_of(key, &value)
            .into_iter()
            .map(|(leaf, _)| leaf)
            .find(is_unknown)
            .map_or(Ok(()), |leaf| Err(self.unknown(&leaf)))
    }

    fn unknown(&self, key: &str) -> SettingsError {
        let keys = self.keys();
        let names: Vec<_> = keys.iter().map(|(name, _)| name.as_str()).collect();
        let hint = match nearest(key, &names) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => self.choices_near(key),
        };
        SettingsError::UnknownKey { origin: None, key: key.to_owned(), hint }
    }

    /// The keys of the deepest section that a dotted key reaches.
    fn choices_near(&self, key: &str) -> String {
        let outer = key.rmatch_indices('.').filter_map(|(at, _)| Some((&key[..at], self.get(&key[..at])?)));
        let mut sections = outer.chain([("", self)]).filter_map(|(name, schema)| match &schema.kind {
            Kind::Section(fields) => Some((name, fields)),
            _ => None,
        });
        let (section, fields) = sections.next().map_or(("", &[][..]), |(name, fields)| (name, fields));
        let names = fields.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
        if section.is_empty() { format!("choose from {names}") } else { format!("`{section}` has {names}") }
    }

    /// Whether a value takes an optional number away, as a preset or an earlier layer may have set it.
    pub(crate) fn is_unset_by(&self, value: &Value) -> bool {
        let is_a_number = matches!(self.kind, Kind::Whole { .. } | Kind::Number { .. });
        self.is_optional && is_a_number && value.as_str().is_some_and(|text| fold_name(text) == UNSET)
    }

    /// Spells a value as its key wants it: `100.0` for a count, `Circle` for `circle`, one value for a list of one.
    pub(crate) fn respell(&self, value: &mut Value) {
        match (&self.kind, &mut *value) {
            (Kind::Section(_), Value::Table(table)) => {
                table.retain(|name, value| !self.child(name).is_some_and(|of| of.is_unset_by(value)));
                table
                    .iter_mut()
                    .for_each(|(name, value)| self.child(name).into_iter().for_each(|of| of.respell(value)));
            }
            (Kind::List(item), Value::Array(list)) => list.iter_mut().for_each(|value| item.respell(value)),
            (Kind::List(_), single) => {
                *value = Value::Array(vec![single.clone()]);
                self.respell(value);
            }
            (Kind::Whole { .. }, Value::Float(number)) if number.fract() == 0.0 => *value = (*number as i64).into(),
            (Kind::Choice(_), Value::String(name)) => *name = fold_name(name),
            _ => {}
        }
    }

    /// Checks every number of `settings` against its range. Errors name the keys as lying under `section`.
    ///
    /// # Errors
    ///
    /// Names the first key that is out of range, and the range.
    pub fn check_ranges(&self, section: &str, settings: &impl Serialize) -> Result<(), SettingsError> {
        let value = Value::try_from(settings).map_err(|error| invalid(section, format!("cannot be used: {error}")))?;
        self.check_value(section, &value)
    }

    fn check_value(&self, key: &str, value: &Value) -> Result<(), SettingsError> {
        match (&self.kind, value) {
            (Kind::Section(_), Value::Table(table)) => table.iter().try_for_each(|(name, value)| {
                self.child(name).map_or(Ok(()), |field| field.check_value(&join(key, name), value))
            }),
            (Kind::List(item), Value::Array(list)) => {
                list.iter().enumerate().try_for_each(|(at, value)| item.check_value(&format!("{key}.{at}"), value))
            }
            (&Kind::Whole { least, most }, &Value::Integer(number)) => within(key, number, least..=most),
            (&Kind::Number { least, most }, &Value::Float(number)) => within(key, number, least..=most),
            _ => Ok(()),
        }
    }
}
