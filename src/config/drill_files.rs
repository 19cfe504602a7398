//! The user's own drill files, in the folders that the config lists under `drills`.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use schemars::{JsonSchema, SchemaGenerator};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use walkdir::WalkDir;

use super::Context;
use super::schema::Settings;
use super::text::read_leniently;
use super::yaml::Document;

/// The keys that such a file may have. Each kind reads its own.
#[derive(Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a map with `version` and `hazards`, `cases`, `fixtures` or `trajectories`"
)]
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
    let lists: Vec<_> = lists
        .iter()
        .map(|(key, schema)| (*key, schema(&mut generator).to_value()))
        .collect();
    let mut schema = generator.into_root_schema_for::<Keys>().to_value();
    for (key, list) in lists {
        schema["properties"][key] = list;
    }
    schema
}

/// All files in the folders, at any depth and in the order of their names.
fn listed(context: &Context) -> Result<Vec<PathBuf>> {
    let mut all = Vec::new();
    for folder in context
        .config
        .iter()
        .flat_map(|config| &config.drill_folders)
    {
        let unreadable = || {
            format!(
                "cannot read the folder {}, which `drills` names",
                folder.display()
            )
        };
        let (start, mut names) = (context.checkout.root.join(folder), Vec::new());
        std::fs::read_dir(&start).with_context(unreadable)?;
        for entry in WalkDir::new(&start) {
            names.push(
                folder.join(
                    entry
                        .with_context(unreadable)?
                        .path()
                        .strip_prefix(&start)?,
                ),
            );
        }
        names.sort();
        all.extend(names);
    }
    Ok(all)
}

fn is_yaml(name: &Path) -> bool {
    name.extension().is_some_and(|ending| {
        ending.eq_ignore_ascii_case("yaml") || ending.eq_ignore_ascii_case("yml")
    })
}

/// The files that have `key` at their top.
pub fn with_key(context: &Context, key: &str) -> Result<Vec<Document>> {
    let mut documents = Vec::new();
    for name in listed(context)?.iter().filter(|name| is_yaml(name)) {
        let document = Document::read(
            &context.checkout.root.join(name),
            &name.display().to_string(),
        )?;
        document.require_version(document.parse::<Keys>(&[])?.version)?;
        documents.extend(document.root.get(key).is_some().then_some(document));
    }
    Ok(documents)
}

/// The files that read like drill files, and are passed over for their names. An editor's backup is not one.
pub fn misnamed(context: &Context) -> Result<Vec<String>> {
    let is_backup =
        |name: &str| crate::text::pattern!(r"(~|\.(bak|orig|swp|md|disabled|off))$").is_match(name);
    let is_drills = |name: &str| {
        let text = read_leniently(&context.checkout.root.join(name));
        crate::text::pattern!(r"(?m)^(hazards|cases|fixtures|trajectories):").is_match(&text)
    };
    let others = listed(context)?
        .into_iter()
        .filter(|name| !is_yaml(name))
        .map(|name| name.display().to_string());
    Ok(others
        .filter(|name| !is_backup(name) && is_drills(name))
        .collect())
}
