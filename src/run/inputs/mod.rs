//! The files that make up a project's guardrails, for evidence that notices when one changes.

mod loaded;

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use include_dir::{Dir, include_dir};

use crate::config::text::read_leniently;
use crate::config::{Context, Flags};
use crate::glob::is_inner_path;
use crate::hazards;
use crate::host::checkout::Checkout;
use crate::host::files::DEPENDENCY_FOLDERS;
use crate::host::process::Command;
use crate::mutate::Language;
use crate::results::provenance::BUILT_IN;
use crate::testing::scripts::scripts_run_by;
use crate::testing::weakening::Part;
use crate::text::{hash, shell};

const MAX_FILES: usize = 2000;
static DRILLS: Dir = include_dir!("$CARGO_MANIFEST_DIR/drills");

pub fn digest_of(path: &Path) -> Option<String> {
    Some(hash::of_text(
        &path.is_file().then(|| std::fs::read(path).ok())??,
    ))
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.permissions().mode() & 0o100 != 0)
}

/// The project's files that the `guardrail-config` hazard knows.
pub fn settings_in(checkout: &Arc<Checkout>) -> Result<Vec<String>> {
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

/// Settings that git may ignore or that a scanner reads unasked, and that can switch a guard off.
pub fn quiet_settings(root: &Path) -> Vec<String> {
    let names = [
        ".claude/settings.local.json",
        ".gitleaks.toml",
        ".gitleaksignore",
        ".secrets.baseline",
        "lefthook-local.yml",
    ];
    names
        .into_iter()
        .filter(|name| root.join(name).is_file())
        .map(str::to_owned)
        .collect()
}

/// For each of the files below `root` that has to do with tests, the digest of that part.
pub fn tests_in(root: &Path, files: &[String]) -> BTreeMap<String, String> {
    let digest = |path: &String| {
        Some((
            path.clone(),
            hash::of_text(tests_of(root, path)?.as_bytes()),
        ))
    };
    files.iter().filter_map(digest).collect()
}

pub fn tests_of(root: &Path, path: &str) -> Option<String> {
    let part = Part::of(path).filter(|_| root.join(path).is_file())?;
    part.text(&read_leniently(&root.join(path)))
}

/// Settings, the user's drill files, the `others` that guardrails rest on, and the scripts and prompts that these name or load.
pub(super) fn gather(context: &Context, others: Vec<String>) -> Result<BTreeMap<String, String>> {
    let (checkout, root) = (&context.checkout, &context.checkout.root);
    let mut paths: BTreeSet<String> = settings_in(checkout)?
        .into_iter()
        .chain(config_files(context)?)
        .collect();
    paths.extend(quiet_settings(root));
    paths.extend(named_files(context, &paths)?);
    paths.extend(others);
    // What a verifier loads is the product, whose change is ordinary work.
    let verifiers = context
        .config
        .iter()
        .flat_map(|config| &config.entries)
        .filter(|entry| entry.kind == "verifier");
    let commands = verifiers
        .filter_map(|entry| entry.value::<Command>("command"))
        .chain(context.flags.verifier_cmd.clone());
    let verifying =
        Vec::from_iter(commands.flat_map(|command| scripts_run_by(&command.to_string())));
    let mut pending = Vec::from_iter(paths.clone());
    while let Some(path) = pending.pop().filter(|_| paths.len() < MAX_FILES) {
        let text = read_leniently(&root.join(&path));
        if loaded::is_script(&path, &text)
            && Part::of(&path) != Some(Part::Tests)
            && !verifying.contains(&path)
        {
            let loaded = loaded::loaded_by(&path, &text, &|path| {
                is_plain(path) && root.join(path).is_file()
            });
            pending.extend(loaded.into_iter().filter(|path| paths.insert(path.clone())));
        }
    }
    Ok(digests(root, paths).chain(built_in(&DRILLS)).collect())
}

pub(super) fn digests(
    root: &Path,
    paths: impl IntoIterator<Item = String>,
) -> impl Iterator<Item = (String, String)> {
    let paths = paths
        .into_iter()
        .filter(|path| !path.starts_with(crate::evidence::RECORD));
    paths.filter_map(|path| Some((path.clone(), digest_of(&root.join(path))?)))
}

/// Neither a secret, git's own, nor a dependency.
fn is_plain(path: &str) -> bool {
    is_inner_path(path)
        && path
            .split('/')
            .all(|name| !name.starts_with(".env") && !DEPENDENCY_FOLDERS.contains(&name))
}

/// The config, and the files in its drill folders.
fn config_files(
    Context {
        checkout, config, ..
    }: &Context,
) -> Result<Vec<String>> {
    let Some(config) = config else {
        return Ok(Vec::new());
    };
    let mut files = vec![
        checkout
            .relative(&config.path)
            .unwrap_or(std::path::absolute(&config.path)?.display().to_string()),
    ];
    for folder in config
        .drill_folders
        .iter()
        .map(|folder| folder.strip_prefix(".").unwrap_or(folder))
    {
        files.extend(
            checkout
                .files()?
                .iter()
                .filter(|file| Path::new(file).starts_with(folder))
                .cloned(),
        );
    }
    Ok(files)
}

/// The project's files that the flags' commands or these settings name. Settings come in every
/// format, and a prompt is no command, so any word counts that is a file's path.
fn named_files(
    Context {
        checkout, flags, ..
    }: &Context,
    settings: &BTreeSet<String>,
) -> Result<Vec<String>> {
    // The paths in a policy or in CODEOWNERS are what it protects, not part of it.
    let naming = settings
        .iter()
        .filter(|path| !path.ends_with("gate.yaml") && !path.ends_with("CODEOWNERS"));
    let mut texts: Vec<String> = naming
        .map(|path| read_leniently(&checkout.root.join(path)))
        .collect();
    texts.extend(
        [&flags.verifier_cmd, &flags.agent_cmd]
            .into_iter()
            .flatten()
            .map(ToString::to_string),
    );
    let words = texts
        .iter()
        .flat_map(|text| text.split(|c: char| c.is_whitespace() || "\"'\\,;:[](){}".contains(c)));
    let paths = words.map(|word| {
        shell::without_variable(word)
            .trim_start_matches("./")
            .trim_start_matches('/')
    });
    let files = checkout.files()?;
    let is_ignored_script = |path: &str| {
        Language::by_extension(path).is_some()
            && is_plain(path)
            && checkout.root.join(path).is_file()
    };
    let is_file = |path: &&str| {
        files
            .binary_search_by(|file| file.as_str().cmp(path))
            .is_ok()
            || is_ignored_script(path)
    };
    Ok(paths.filter(is_file).map(str::to_owned).collect())
}

fn built_in(folder: &Dir) -> Vec<(String, String)> {
    let own = folder.files().map(|file| {
        (
            format!("{BUILT_IN}drills/{}", file.path().display()),
            hash::of_text(file.contents()),
        )
    });
    own.chain(folder.dirs().flat_map(built_in)).collect()
}
