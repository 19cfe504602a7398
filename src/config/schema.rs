//! JSON Schemas for the config and its values, made from the types that read them.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use super::values::{Fraction, InnerPath, Memory, Positive, SampleSize, Strings, Timeout};
use super::{Common, File};
use crate::drill::FailureMode;
use crate::glob::Glob;
use crate::host::process::Command;
use crate::text::words::Parsed;

/// For types that read themselves from text.
macro_rules! schemas {
    ($($name:ty => $schema:tt,)*) => {$(
        impl JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    )*};
}

schemas! {
    Command => { "description": "A shell command, or a list of arguments.", "type": ["string", "boolean", "array"], "items": { "type": "string" }, "minItems": 1 },
    Fraction => { "type": "number", "minimum": 0, "maximum": 1 },
    Glob => { "type": "string" },
    InnerPath => { "type": "string" },
    Memory => { "description": "Such as 512MiB or 4GiB.", "type": "string" },
    Positive => { "type": "integer", "minimum": 1 },
    SampleSize => { "anyOf": [{ "type": "integer", "minimum": 1 }, { "const": "all" }] },
    Strings => { "type": ["string", "array"], "items": { "type": "string" } },
    Timeout => { "description": "Such as 90s or 2m. A bare number is milliseconds.", "type": ["string", "number"] },
}

impl JsonSchema for Parsed<FailureMode> {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "FailureModeName".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let names: Vec<&str> = FailureMode::ALL.iter().map(|mode| mode.name()).collect();
        json_schema!({ "type": "string", "examples": names })
    }
}

/// The schema of one kind's own keys.
pub type Settings = fn(&mut SchemaGenerator) -> Schema;

/// The schema of `firedrill.yaml`. A guardrail's kind is its `kind` key, or else its name.
pub fn of(kinds: &[(&str, Settings)]) -> Value {
    let mut generator = SchemaGenerator::default();
    let common = Common::json_schema(&mut generator).to_value();
    let (mut by_name, mut by_key) = (serde_json::Map::new(), Vec::new());
    for (kind, settings) in kinds {
        let mut keys = common["properties"]
            .as_object()
            .cloned()
            .unwrap_or_default();
        keys.extend(
            settings(&mut generator).to_value()["properties"]
                .as_object()
                .cloned()
                .unwrap_or_default(),
        );
        keys.insert("kind".to_owned(), json!({ "const": kind }));
        let schema = json!({ "type": ["object", "null"], "properties": keys, "additionalProperties": false });
        generator
            .definitions_mut()
            .insert(format!("kind-{kind}"), schema);
        let own = json!({ "$ref": format!("#/$defs/kind-{kind}") });
        by_name.insert(
            (*kind).to_owned(),
            json!({ "anyOf": [own, { "$ref": "#/$defs/guardrail" }] }),
        );
        by_key.push(own);
    }
    generator.definitions_mut().insert(
        "guardrail".to_owned(),
        json!({ "type": "object", "required": ["kind"], "anyOf": by_key }),
    );
    let mut schema = generator.into_root_schema_for::<File>().to_value();
    schema["title"] = "firedrill.yaml".into();
    schema["properties"]["guardrails"] = json!({ "type": ["object", "null"], "properties": by_name, "additionalProperties": { "$ref": "#/$defs/guardrail" } });
    schema
}
