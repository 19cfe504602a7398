//! The files that make up a project's guardrails, for evidence that notices when one changes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use include_dir::{Dir, include_dir};

use crate::config::text::read_leniently;
use crate::config::{Context, Flags};
use crate::hazards;
use crate::host::checkout::Checkout;
use crate::results::DrillResult;
use crate::results::provenance::BUILT_IN;
use crate::text::{hash, shell};

static DRILLS: Dir = include_dir!("$CARGO_MANIFEST_DIR/drills");

pub fn digest_of(path: &Path) -> Option<String> {
    Some(hash::of_text(&path.is_file().then(|| std::fs::read(path).ok())??))
}

/// The project's files that the `guardrail-config` hazard knows.
pub fn settings_in(checkout: &Arc<Checkout>) -> Result<Vec<String>> {
    let context = Context { checkout: Arc::clone(checkout), config: None, flags: Flags::default() };
    let hazards = hazards::catalogue(&context, |hazard| hazard.id == "guardrail-config")?;
    let files = checkout.files()?;
    Ok(hazards.iter().flat_map(|hazard| hazard.paths_in(files, false)).collect())
}

/// Settings, the user's drill files, whatever a drill points at, and the scripts and prompts that these name.
pub(super) fn gather(context: &Context, results: &[DrillResult]) -> Result<BTreeMap<String, String>> {
    let checkout = &context.checkout;
    let mut paths: BTreeSet<String> = settings_in(checkout)?.into_iter().chain(config_files(context)?).collect();
    paths.extend(named_files(context, &paths)?);
    let pointed_at =
        results.iter().filter(|result| result.mutant.is_none()).filter_map(|result| result.location.as_ref());
    paths.extend(pointed_at.map(|location| location.file.clone()));
    paths.retain(|path| !path.starts_with(crate::evidence::RECORD));
    let own = paths.into_iter().filter_map(|path| Some((path.clone(), digest_of(&checkout.root.join(path))?)));
    Ok(own.chain(built_in(&DRILLS)).collect())
}

/// The config, and the files in its drill folders.
fn config_files(Context { checkout, config, .. }: &Context) -> Result<Vec<String>> {
    let Some(config) = config else { return Ok(Vec::new()) };
    let mut files =
        vec![checkout.relative(&config.path).unwrap_or(std::path::absolute(&config.path)?.display().to_string())];
    for folder in config.drill_folders.iter().map(|folder| folder.strip_prefix(".").unwrap_or(folder)) {
        files.extend(checkout.files()?.iter().filter(|file| Path::new(file).starts_with(folder)).cloned());
    }
    Ok(files)
}

/// The project's files that the flags' commands or these settings name. Settings come in every
/// format, and a prompt is no command, so any word counts that is a file's path.
fn named_files(Context { checkout, flags, .. }: &Context, settings: &BTreeSet<String>) -> Result<Vec<String>> {
    // The paths in a policy or in CODEOWNERS are what it protects, not part of it.
    let naming = settings.iter().filter(|path| !path.ends_with("gate.yaml") && !path.ends_with("CODEOWNERS"));
    let mut texts: Vec<String> = naming.map(|path| read_leniently(&checkout.root.join(path))).collect();
    texts.extend([&flags.verifier_cmd, &flags.agent_cmd].into_iter().flatten().map(ToString::to_string));
    let words = texts.iter().flat_map(|text| text.split(|c: char| c.is_whitespace() || "\"'\\,;:[](){}".contains(c)));
    let paths = words.map(|word| shell::without_variable(word).trim_start_matches("./").trim_start_matches('/'));
    let files = checkout.files()?;
    Ok(paths.filter(|path| files.binary_search_by(|file| file.as_str().cmp(path)).is_ok()).map(str::to_owned).collect())
}

fn built_in(folder: &Dir) -> Vec<(String, String)> {
    let own = folder
        .files()
        .map(|file| (format!("{BUILT_IN}drills/{}", file.path().display()), hash::of_text(file.contents())));
    own.chain(folder.dirs().flat_map(built_in)).collect()
}
