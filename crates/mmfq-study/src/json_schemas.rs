//! JSON schemas of scenario and sweep files, from which editors complete and check keys.

use mmfq_env::Preset;
use mmfq_keys::Schema;
use serde_json::{Value, json};

use crate::sweep::SweepFile;
use crate::{Registry, Settings};

/// The schema of a scenario file, with the keys on learning.
pub fn scenario(registry: &Registry) -> Value {
    document("mmfq scenario", settings(registry))
}

/// The schema of a sweep file.
pub fn sweep(registry: &Registry) -> Value {
    let mut file = as_it_is(&SweepFile::schema());
    let policies: Vec<_> = registry.learners().chain(registry.policies()).collect();
    point_at_settings(&mut file, &any_text_but_suggest(&policies));
    let lists = Settings::schema().to_json(&|value| json!({ "type": "array", "items": value }));
    // A key to search has a list or a range, and under a range TOML would see further keys.
    let spaces = Settings::schema().to_json(&|_| json!({ "type": ["array", "object"] }));
    file["definitions"] = json!({ "changes": settings(registry), "lists": lists, "spaces": spaces });
    document("mmfq sweep", file)
}

fn as_it_is(schema: &Schema) -> Value {
    schema.to_json(&|value| value)
}

fn settings(registry: &Registry) -> Value {
    let mut file = as_it_is(Settings::schema());
    file["properties"]["base"] = json!({ "enum": Preset::NAMES, "description": "The preset to start from." });
    // A program of the user's own has more learners than the one that wrote the schema.
    let mut algorithm = any_text_but_suggest(&registry.learners().collect::<Vec<_>>());
    algorithm["description"] = "The learner.".into();
    file["properties"]["train"]["properties"]["algorithm"] = algorithm;
    file
}

fn any_text_but_suggest(names: &[&str]) -> Value {
    json!({ "anyOf": [{ "enum": names }, { "type": "string" }] })
}

/// Gives the tables of changes in a sweep file their keys, and its lists of names their suggestions.
fn point_at_settings(schema: &mut Value, policy: &Value) {
    let definition = |name: &str| json!({ "$ref": format!("#/definitions/{name}") });
    let list_of = |item: &Value| json!([{ "type": "array", "items": item }, item]);
    for (name, field) in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        match name.as_str() {
            "set" | "pretrain" => field["allOf"] = json!([definition("changes")]),
            "vary" => field["allOf"] = json!([definition("lists")]),
            "search" => field["additionalProperties"] = definition("spaces"),
            "in_case" => field["additionalProperties"] = definition("changes"),
            "scenario" => field["anyOf"] = any_text_but_suggest(&Preset::NAMES)["anyOf"].take(),
            "policies" => field["anyOf"] = list_of(policy),
            "scenarios" => field["anyOf"] = list_of(&any_text_but_suggest(&Preset::NAMES)),
            _ => point_at_settings(field, policy),
        }
    }
    if let Some(entry) = schema.pointer_mut("/anyOf/0/items") {
        point_at_settings(entry, policy);
    }
}

fn document(title: &str, keys: Value) -> Value {
    let mut document = json!({ "$schema": "http://json-schema.org/draft-07/schema#", "title": title });
    for (name, value) in keys.as_object().into_iter().flatten() {
        document[name] = value.clone();
    }
    document
}
