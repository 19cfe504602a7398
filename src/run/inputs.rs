//! The files that make up a project's guardrails, for evidence that notices when one changes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use include_dir::{Dir, include_dir};

use crate::config::text::read_leniently;
use crate::config::{Context, Flags};
use crate::glob::is_inner_path;
use crate::hazards;
use crate::host::checkout::Checkout;
use crate::results::DrillResult;
use crate::results::provenance::BUILT_IN;
use crate::text::hash;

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
    let mut paths: BTreeSet<String> = settings_in(checkout)?.into_iter().collect();
    if let Some(config) = &context.config {
        paths.insert(
            checkout.relative(&config.path).unwrap_or(std::path::absolute(&config.path)?.display().to_string()),
        );
        let is_drill_file = |file: &&String| {
            config
                .drill_folders
                .iter()
                .any(|folder| Path::new(file).starts_with(folder.strip_prefix(".").unwrap_or(folder)))
        };
        paths.extend(checkout.files()?.iter().filter(is_drill_file).cloned());
    }
    // The paths in a policy or in CODEOWNERS are what it protects, not part of it.
    let names_scripts = |path: &&String| !path.ends_with("gate.yaml") && !path.ends_with("CODEOWNERS");
    let mut texts: Vec<String> =
        paths.iter().filter(names_scripts).map(|path| read_leniently(&checkout.root.join(path))).collect();
    texts
        .extend([&context.flags.verifier_cmd, &context.flags.agent_cmd].into_iter().flatten().map(ToString::to_string));
    let words = texts.iter().flat_map(|text| text.split(|c: char| c.is_whitespace() || "\"'\\,;:[](){}".contains(c)));
    let named = words.map(|word| {
        word.strip_prefix('$')
            .and_then(|word| word.split_once('/'))
            .map_or(word, |(_, rest)| rest)
            .trim_start_matches("./")
            .trim_start_matches('/')
    });
    let files = checkout.files()?;
    paths.extend(
        named
            .filter(|word| is_inner_path(word) && files.binary_search_by(|file| file.as_str().cmp(word)).is_ok())
            .map(str::to_owned),
    );
    paths.extend(
        results
            .iter()
            .filter(|result| result.mutant.is_none())
            .filter_map(|result| Some(result.location.as_ref()?.file.clone())),
    );
    paths.retain(|path| !path.starts_with(crate::evidence::RECORD));

    let mut digests: BTreeMap<String, String> =
        paths.into_iter().filter_map(|path| Some((path.clone(), digest_of(&checkout.root.join(path))?))).collect();
    let mut folders = vec![&DRILLS];
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        digests.extend(
            folder
                .files()
                .map(|file| (format!("{BUILT_IN}drills/{}", file.path().display()), hash::of_text(file.contents()))),
        );
    }
    Ok(digests)
}
