//! The JSON Schema of `firedrill.yaml`, generated from the types that read it.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};

use super::ConfigFile;
use super::entry::CommonKeys;
use super::values::{Fraction, InnerPath, Memory, Positive, SampleSize, Strings, Timeout};
use crate::drill::FailureMode;
use crate::glob::Glob;
use crate::host::process::Command;
use crate::text::words::Parsed;

/// A function that returns the schema of a type, such as the settings of one kind of guardrail.
pub type SchemaFn = fn(&mut SchemaGenerator) -> Schema;

/// Returns the schema of `firedrill.yaml`, given the name of each kind (a sort of guardrail, such
/// as `gate`) and the schema of that kind's own keys.
///
/// A guardrail's kind is its `kind` key, or else its name. So a guardrail that is named after a
/// kind may leave the key out, and any other must have it.
pub fn config_schema(kinds: &[(&str, SchemaFn)]) -> Value {
    let mut generator = SchemaGenerator::default();
    let common_keys = properties_of(CommonKeys::json_schema(&mut generator));
    let with_kind_key = json!({ "$ref": "#/$defs/guardrail" });

    let mut named_after_a_kind = Map::new();
    let mut kind_references = Vec::new();
    for (kind, settings) in kinds {
        let mut keys = common_keys.clone();
        keys.extend(properties_of(settings(&mut generator)));
        let reference = define_kind(&mut generator, kind, keys);
        named_after_a_kind.insert(
            (*kind).to_owned(),
            json!({ "anyOf": [reference, with_kind_key] }),
        );
        kind_references.push(reference);
    }
    generator.definitions_mut().insert(
        "guardrail".to_owned(),
        json!({ "type": "object", "required": ["kind"], "anyOf": kind_references }),
    );

    let mut schema = generator.into_root_schema_for::<ConfigFile>().to_value();
    schema["title"] = "firedrill.yaml".into();
    schema["properties"]["guardrails"] = json!({
        "description": "The guardrails, by name. The `kind` of each defaults to its name.",
        "type": ["object", "null"],
        "properties": named_after_a_kind,
        "additionalProperties": with_kind_key,
    });
    schema
}

/// Returns the schema of each key of an object, by the key's name.
fn properties_of(schema: Schema) -> Map<String, Value> {
    let schema = schema.to_value();
    schema["properties"]
        .as_object()
        .cloned()
        .unwrap_or_default()
}

/// Adds the definition of a guardrail of `kind` that takes these keys, and returns a reference to
/// it.
fn define_kind(generator: &mut SchemaGenerator, kind: &str, mut keys: Map<String, Value>) -> Value {
    keys.insert("kind".to_owned(), json!({ "const": kind }));
    let definition = json!({
        "type": ["object", "null"],
        "properties": keys,
        "additionalProperties": false,
    });
    let name = format!("kind-{kind}");
    let reference = json!({ "$ref": format!("#/$defs/{name}") });
    generator.definitions_mut().insert(name, definition);
    reference
}

/// Implements `JsonSchema` with a fixed schema, for types whose `Deserialize` is written by hand.
macro_rules! fixed_schemas {
    ($($name:ty => $schema:tt,)*) => {$(
        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    )*};
}

fixed_schemas! {
    Command => {
        "description": "A shell command, or a list of arguments.",
        "type": ["string", "boolean", "array"],
        "items": { "type": "string" },
        "minItems": 1
    },
    Fraction => { "type": "number", "minimum": 0, "maximum": 1 },
    Glob => { "type": "string" },
    InnerPath => { "type": "string" },
    Memory => { "description": "Such as 512MiB or 4GiB.", "type": "string" },
    Positive => { "type": "integer", "minimum": 1 },
    SampleSize => { "anyOf": [{ "type": "integer", "minimum": 1 }, { "const": "all" }] },
    Strings => { "type": ["string", "array"], "items": { "type": "string" } },
    Timeout => {
        "description": "Such as 90s or 2m. A bare number is milliseconds.",
        "type": ["string", "number"]
    },
}

impl JsonSchema for Parsed<FailureMode> {
    fn schema_name() -> Cow<'static, str> {
        "FailureModeName".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        // The names are examples and not an `enum`, because other spellings are accepted too.
        let names: Vec<&str> = FailureMode::ALL.iter().map(|mode| mode.name()).collect();
        json_schema!({ "type": "string", "examples": names })
    }
}
