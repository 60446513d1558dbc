//! A [`Schema`] as a JSON schema, from which editors complete and check keys.

use serde_json::{Map, Value as Json, json};

use crate::schema::{Kind, Schema, UNSET};

impl Schema {
    /// It in JSON Schema's draft 7. `of_key` makes the schema of each plain key from that of one value.
    pub fn to_json(&self, of_key: &dyn Fn(Json) -> Json) -> Json {
        let mut json = match &self.kind {
            Kind::Section(fields) => {
                let properties: Map<_, _> =
                    fields.iter().map(|(name, field)| (name.clone(), field.to_json(of_key))).collect();
                // TOML may quote a whole dotted key, and an editor cannot follow such a key into its section.
                let quoted = json!({ r"\.": {} });
                json!({ "type": "object", "properties": properties, "patternProperties": quoted, "additionalProperties": false })
            }
            Kind::List(item) if matches!(item.kind, Kind::Section(_)) => {
                let whole = of_key(json!({ "type": "array", "items": item.to_json(&|value| value) }));
                // Changes may reach one entry by its number, as `listeners.0.x_m` does.
                json!({ "anyOf": [whole, { "type": "object" }] })
            }
            Kind::Free => json!({}),
            _ => of_key(self.of_one_value()),
        };
        if !self.doc.is_empty() {
            json["description"] = self.doc.as_str().into();
        }
        json
    }

    fn of_one_value(&self) -> Json {
        let number = |kind: &str, least: Option<Json>, most: Option<Json>| {
            let fields = [("type", Some(kind.into())), ("minimum", least), ("maximum", most)];
            let number: Map<_, _> =
                fields.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect();
            if self.is_optional { json!({ "anyOf": [number, { "const": UNSET }] }) } else { number.into() }
        };
        match &self.kind {
            &Kind::Whole { least, most } => {
                number("integer", (least > i64::MIN).then(|| least.into()), (most < i64::MAX).then(|| most.into()))
            }
            &Kind::Number { least, most } => {
                number("number", least.is_finite().then(|| least.into()), most.is_finite().then(|| most.into()))
            }
            // One value stands for a list of one.
            Kind::List(item) => {
                json!({ "anyOf": [{ "type": "array", "items": item.of_one_value() }, item.of_one_value()] })
            }
            Kind::Choice(names) => json!({ "enum": names }),
            Kind::Flag => json!({ "type": "boolean" }),
            Kind::Text => json!({ "type": "string" }),
            Kind::Section(_) | Kind::Free => json!({}),
        }
    }
}
