//! Finding and reading the user's own drill files, in the folders that the config lists under
//! `drills`.
//!
//! A drill file is YAML that adds the user's own test inputs for the guardrails to the built-in
//! ones.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use schemars::{JsonSchema, SchemaGenerator};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use walkdir::WalkDir;

use super::Context;
use super::schema::SchemaFn;
use super::text::read_leniently;
use super::yaml::Document;
use crate::text::pattern;

/// Your own hazards, cases, fixtures and trajectories, which are drilled beside the built-in ones.
#[derive(Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a map with `version` and `hazards`, `cases`, `fixtures` or `trajectories`"
)]
#[schemars(title = "A firedrill drill file")]
struct DrillFile {
    /// The version of this format, which is 1.
    version: u32,
    // Each list is parsed by the code that uses it, so here its key is only allowed.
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

/// Returns the JSON Schema of a drill file, given the key and the schema of each list that it may
/// hold.
pub fn schema(lists: &[(&str, SchemaFn)]) -> Value {
    let mut generator = SchemaGenerator::default();
    let list_schemas: Vec<(&str, Value)> = lists
        .iter()
        .map(|(key, schema_of_list)| (*key, schema_of_list(&mut generator).to_value()))
        .collect();

    let mut schema = generator.into_root_schema_for::<DrillFile>().to_value();
    for (key, list_schema) in list_schemas {
        schema["properties"][key] = list_schema;
    }
    schema
}

/// Reads the drill files, and returns those that have the top-level `key`.
///
/// A mistake at the top level of any drill file is an error, even in one without that key.
pub fn read_with_key(context: &Context, key: &str) -> Result<Vec<Document>> {
    let mut documents = Vec::new();
    for path in paths_in_drill_folders(context)? {
        if !is_yaml(&path) {
            continue;
        }
        let name = path.display().to_string();
        let document = Document::read(&context.checkout.root.join(&path), &name)?;
        let file: DrillFile = document.parse(&[])?;
        document.require_version(file.version)?;
        if document.root.get(key).is_some() {
            documents.push(document);
        }
    }
    Ok(documents)
}

/// Returns the files that look like drill files, but are not read because their names do not end
/// in `.yaml` or `.yml`.
pub fn misnamed(context: &Context) -> Result<Vec<String>> {
    let root = &context.checkout.root;
    Ok(paths_in_drill_folders(context)?
        .into_iter()
        .filter(|path| !is_yaml(path))
        .map(|path| path.display().to_string())
        .filter(|name| !is_set_aside(name) && looks_like_drill_file(&root.join(name)))
        .collect())
}

/// Returns every path in the drill folders, at any depth, relative to the root.
///
/// The folders keep the order of the config, and the paths in each are sorted.
fn paths_in_drill_folders(context: &Context) -> Result<Vec<PathBuf>> {
    let Some(config) = &context.config else {
        return Ok(Vec::new());
    };
    let mut paths = Vec::new();
    for folder in &config.drill_folders {
        let found = sorted_paths_below(&context.checkout.root, folder).with_context(|| {
            let folder = folder.display();
            format!("cannot read the folder {folder}, which `drills` names")
        })?;
        paths.extend(found);
    }
    Ok(paths)
}

/// Returns `folder` and every path below it, all relative to `root`.
fn sorted_paths_below(root: &Path, folder: &Path) -> Result<Vec<PathBuf>> {
    let start = root.join(folder);
    // This fails if `folder` is a file, which the walk would accept.
    std::fs::read_dir(&start)?;

    let mut paths = Vec::new();
    for entry in WalkDir::new(&start) {
        paths.push(folder.join(entry?.path().strip_prefix(&start)?));
    }
    paths.sort();
    Ok(paths)
}

fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        extension.eq_ignore_ascii_case("yaml") || extension.eq_ignore_ascii_case("yml")
    })
}

/// Whether the name marks a backup, documentation or a file that was switched off on purpose.
fn is_set_aside(name: &str) -> bool {
    // For example `a.yaml~`, `a.yaml.bak`, `README.md` or `a.yaml.disabled`.
    pattern!(r"(~|\.(bak|orig|swp|md|disabled|off))$").is_match(name)
}

fn looks_like_drill_file(path: &Path) -> bool {
    // A line that starts with one of a drill file's keys, such as `hazards:`.
    pattern!(r"(?m)^(hazards|cases|fixtures|trajectories):").is_match(&read_leniently(path))
}
