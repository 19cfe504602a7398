//! The user's own drill files, in the folders that the config lists under `drills`.

use std::ffi::OsStr;

use anyhow::{Context as _, Result};
use schemars::{JsonSchema, SchemaGenerator};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use walkdir::WalkDir;

use super::Context;
use super::schema::Settings;
use super::yaml::Document;

/// The keys that such a file may have. Each kind reads its own.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map with `version` and `hazards`, `cases`, `fixtures` or `trajectories`")]
#[schemars(title = "A firedrill drill file")]
struct Keys {
    version: u32,
    #[serde(rename = "hazards")]
    #[schemars(skip)]
    _hazards: Option<IgnoredAny>,
    #[serde(rename = "cases")]
    #[schemars(skip)]
    _cases: Option<IgnoredAny>,
    #[serde(rename = "fixtures")]
    #[schemars(skip)]
    _fixtures: Option<IgnoredAny>,
    #[serde(rename = "trajectories")]
    #[schemars(skip)]
    _trajectories: Option<IgnoredAny>,
}

/// The schema of a drill file, given that of each list which it may hold.
pub fn schema(lists: &[(&str, Settings)]) -> Value {
    let mut generator = SchemaGenerator::default();
    let lists: Vec<_> = lists.iter().map(|(key, schema)| (*key, schema(&mut generator).to_value())).collect();
    let mut schema = generator.into_root_schema_for::<Keys>().to_value();
    for (key, list) in lists {
        schema["properties"][key] = list;
    }
    schema
}

/// The files that have `key` at their top, at any depth and in the order of their names.
pub fn with_key(context: &Context, key: &str) -> Result<Vec<Document>> {
    let root = &context.checkout.root;
    let mut documents = Vec::new();
    for folder in context.config.iter().flat_map(|config| &config.drill_folders) {
        let unreadable = || format!("cannot read the folder {}, which `drills` names", folder.display());
        let start = root.join(folder);
        std::fs::read_dir(&start).with_context(unreadable)?;
        let mut names = Vec::new();
        for entry in WalkDir::new(&start) {
            names.push(folder.join(entry.with_context(unreadable)?.path().strip_prefix(&start)?));
        }
        let is_yaml = |ending: &OsStr| ending.eq_ignore_ascii_case("yaml") || ending.eq_ignore_ascii_case("yml");
        names.retain(|name| name.extension().is_some_and(is_yaml));
        names.sort();
        for name in names {
            let document = Document::read(&root.join(&name), &name.display().to_string())?;
            document.require_version(document.parse::<Keys>(&[])?.version)?;
            documents.extend(document.root.get(key).is_some().then_some(document));
        }
    }
    Ok(documents)
}
