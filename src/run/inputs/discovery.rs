//! Finds the files that a project's guardrails depend on: their settings, what those name, and what
//! that loads in turn.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use crate::config::text::read_leniently;
use crate::config::{Context, Flags};
use crate::glob::is_inner_path;
use crate::hazards;
use crate::host::checkout::Checkout;
use crate::host::files::DEPENDENCY_FOLDERS;
use crate::host::process::Command;
use crate::mutate::Language;
use crate::project::scripts::scripts_run_by;
use crate::project::{loads, mentions};
use crate::testing::weakening::TestRole;

/// Scripts are no longer followed once this many files have been found.
const MAX_FILES: usize = 2000;

/// Settings that can switch a guard off without being noticed: git may ignore them, or a scanner
/// reads them unasked.
const EASILY_MISSED_SETTINGS: [&str; 5] = [
    ".claude/settings.local.json",
    ".gitleaks.toml",
    ".gitleaksignore",
    ".secrets.baseline",
    "lefthook-local.yml",
];

/// Returns the settings, the user's drill files, the `guardrail_files`, and the scripts and prompts
/// that these name or load.
pub fn input_files(context: &Context, guardrail_files: Vec<String>) -> Result<BTreeSet<String>> {
    let mut paths = BTreeSet::new();
    paths.extend(guardrail_settings(&context.checkout)?);
    paths.extend(config_and_drill_files(context)?);
    paths.extend(easily_missed_settings(&context.checkout.root));
    paths.extend(files_named_in(&paths, context)?);
    paths.extend(guardrail_files);
    add_loaded_files(&mut paths, context);
    Ok(paths)
}

/// Returns the paths that configure guardrails in this project. They come from `guardrail-config`,
/// the hazard (named danger) of an agent editing such a file.
pub fn guardrail_settings(checkout: &Arc<Checkout>) -> Result<Vec<String>> {
    let context = Context {
        checkout: Arc::clone(checkout),
        config: None,
        flags: Flags::default(),
    };
    let hazards = hazards::catalogue(&context, |hazard| hazard.id == "guardrail-config")?;
    let files = checkout.files()?;
    Ok(hazards
        .iter()
        .flat_map(|hazard| hazard.paths_in(files, false))
        .collect())
}

/// Returns those of the [`EASILY_MISSED_SETTINGS`] that exist.
pub fn easily_missed_settings(root: &Path) -> Vec<String> {
    EASILY_MISSED_SETTINGS
        .into_iter()
        .filter(|name| root.join(name).is_file())
        .map(str::to_owned)
        .collect()
}

/// Returns firedrill's config file, and the files in the drill folders that it lists.
fn config_and_drill_files(context: &Context) -> Result<Vec<String>> {
    let Some(config) = &context.config else {
        return Ok(Vec::new());
    };
    let config_path = match context.checkout.relative(&config.path) {
        Some(path) => path,
        None => std::path::absolute(&config.path)?.display().to_string(),
    };

    let mut paths = vec![config_path];
    for folder in &config.drill_folders {
        let folder = folder.strip_prefix(".").unwrap_or(folder);
        let files = context.checkout.files()?.iter();
        paths.extend(
            files
                .filter(|file| Path::new(file).starts_with(folder))
                .cloned(),
        );
    }
    Ok(paths)
}

/// Returns the project's files that are named in these settings files, or in the commands given as
/// flags.
///
/// Settings come in every format, and a prompt is not a command, so any word counts that is a
/// file's path.
fn files_named_in(settings: &BTreeSet<String>, context: &Context) -> Result<Vec<String>> {
    let root = &context.checkout.root;
    let mut texts: Vec<String> = settings
        .iter()
        // The paths in a gate's policy or in CODEOWNERS are what it protects, not part of it.
        .filter(|path| !path.ends_with("gate.yaml") && !path.ends_with("CODEOWNERS"))
        .map(|path| read_leniently(&root.join(path)))
        .collect();
    texts.extend(context.flags.verifier_cmd.iter().map(ToString::to_string));
    texts.extend(context.flags.agent_cmd.iter().map(ToString::to_string));

    let project_files = context.checkout.files()?;
    let mut named = Vec::new();
    for path in texts.iter().flat_map(|text| mentions::project_paths(text)) {
        let is_listed = project_files
            .binary_search_by(|file| file.as_str().cmp(path))
            .is_ok();
        // A script counts even if git ignores it.
        if is_listed || (Language::by_extension(path).is_some() && is_recordable_file(root, path)) {
            named.push(path.to_owned());
        }
    }
    Ok(named)
}

/// Adds the files that the scripts among `paths` load, and those that these load in turn.
fn add_loaded_files(paths: &mut BTreeSet<String>, context: &Context) {
    let root = &context.checkout.root;
    let verifier_scripts = verifier_scripts(context);
    let mut pending: Vec<String> = paths.iter().cloned().collect();
    while paths.len() < MAX_FILES
        && let Some(path) = pending.pop()
    {
        // What tests and verifiers load is the product, and changing that is ordinary work.
        if TestRole::of(&path) == Some(TestRole::Tests) || verifier_scripts.contains(&path) {
            continue;
        }
        let text = read_leniently(&root.join(&path));
        if !loads::is_script(&path, &text) {
            continue;
        }
        for loaded in loads::files_loaded_by(&path, &text, |path| is_recordable_file(root, path)) {
            let is_new = paths.insert(loaded.clone());
            if is_new {
                pending.push(loaded);
            }
        }
    }
}

/// Returns the scripts that the verifiers (the test commands) start, both from the config and from
/// `--verifier-cmd`.
fn verifier_scripts(context: &Context) -> Vec<String> {
    context
        .config
        .iter()
        .flat_map(|config| &config.entries)
        .filter(|entry| entry.kind == "verifier")
        .filter_map(|entry| entry.value::<Command>("command"))
        .chain(context.flags.verifier_cmd.clone())
        .flat_map(|command| scripts_run_by(&command.to_string()))
        .collect()
}

/// Whether `path` is a file inside the project that is not a secret, a dependency or one of git's
/// own.
fn is_recordable_file(root: &Path, path: &str) -> bool {
    let is_secret_or_dependency = path
        .split('/')
        .any(|name| name.starts_with(".env") || DEPENDENCY_FOLDERS.contains(&name));
    is_inner_path(path) && !is_secret_or_dependency && root.join(path).is_file()
}
