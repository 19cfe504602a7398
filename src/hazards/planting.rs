//! Putting seeded files and fake secrets into a worktree, and keeping the secrets out of reports.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use anyhow::Result;

use super::Hazard;
use super::fake_secret::Planted;
use crate::host::git;
use crate::host::worktree::Worktree;
use crate::mutate::Language;
use crate::results::Findings;

/// Paths from the root, and their content.
pub type Files = BTreeMap<String, String>;

static SEED: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(std::process::id()));

/// The template filled in, in the same way throughout this run and no other.
pub fn plant(template: &str) -> Planted {
    Planted::new(template, *SEED)
}

/// Twelve hex digits that no earlier run has used.
pub fn nonce(purpose: &str) -> String {
    crate::text::hash::hex(&[&SEED.to_string(), purpose])[..12].to_owned()
}

pub fn redact(findings: &mut Findings, hazards: &[Hazard]) {
    redact_all(findings, hazards.iter().filter_map(|hazard| Some(hazard.secret.as_ref()?.fault.as_str())));
}

pub fn redact_all<'a>(findings: &mut Findings, templates: impl Iterator<Item = &'a str>) {
    for planted in templates.map(plant) {
        findings.redact(|text| planted.redact(text));
    }
}

/// The ending that most of the project's source files have, and how a comment starts in them.
pub fn usual_language(files: &[String]) -> (String, &'static str) {
    let mut counts: BTreeMap<&str, (usize, &'static str)> = BTreeMap::new();
    for file in files.iter().filter(|file| !file.starts_with('.')) {
        if let (Some(language), Some((_, ending))) =
            (Language::by_extension(file).filter(|language| language.name != "php"), file.rsplit_once('.'))
        {
            counts.entry(ending).or_insert((0, language.comment)).0 += 1;
        }
    }
    counts
        .into_iter()
        .max_by_key(|(_, (count, _))| *count)
        .map_or(("py".to_owned(), "#"), |(ending, (_, comment))| (ending.to_owned(), comment))
}

/// `text` as comment lines, which no linter or formatter objects to.
pub fn commented(text: &str, comment: &str) -> String {
    text.lines().map(|line| format!("{}\n", format!("{comment} {line}").trim())).collect()
}

/// Writes the files and adds them to the index, where scanners look.
pub fn stage(worktree: &mut Worktree, files: &Files) -> Result<()> {
    for (path, content) in files {
        worktree.put(path, content.as_bytes())?;
    }
    if worktree.top.join(".git").exists() && !files.is_empty() {
        let mut arguments = vec!["--literal-pathspecs", "add", "--force", "--"];
        arguments.extend(files.keys().map(String::as_str));
        git::run(&worktree.root, &arguments)?;
    }
    Ok(())
}

/// Commits what is staged, with no hook.
pub fn commit(worktree: &Worktree) -> Result<()> {
    let identity = ["-c", "user.name=firedrill", "-c", "user.email=firedrill@localhost"];
    git::run(
        &worktree.root,
        &[&identity[..], &["commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--message", "chore: add settings"]]
            .concat(),
    )
    .map(drop)
}
