//! Puts a drill's made-up files and fake secrets into a worktree (a throwaway copy of the project),
//! in a form that suits the project.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use anyhow::Result;
use itertools::Itertools;

use super::fake_secret::FakeSecret;
use crate::host::worktree::Worktree;
use crate::host::{git, secrets};
use crate::mutate::Language;
use crate::text::hash;

/// The content of each file, by its path from the project's root.
pub type Files = BTreeMap<String, String>;

const NONCE_DIGITS: usize = 12;

/// Random for each run, so that no guardrail can pass by knowing our fake secrets.
static SEED: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(std::process::id()));

/// Returns a fake secret made from the template, and has every report mask it. One template gives
/// the same secret throughout a run, and another in the next run.
pub fn fake_secret(template: &str) -> String {
    let secret = FakeSecret::new(template, *SEED);
    secrets::learn_planted(&secret.random_parts);
    secret.text
}

/// Returns twelve hex digits that are the same for one purpose throughout a run, and new in each
/// run.
pub fn nonce(purpose: &str) -> String {
    hash::hex(&[&SEED.to_string(), purpose])[..NONCE_DIGITS].to_owned()
}

/// Returns the extension that most of the project's source files have, and what starts a comment in
/// them. A project without source files counts as Python.
pub fn main_language(files: &[String]) -> (String, &'static str) {
    languages(files)
        .into_iter()
        .next()
        .unwrap_or(("py".to_owned(), "#"))
}

/// Returns each extension of the project's source files with what starts a comment, the commonest
/// first.
pub fn languages(files: &[String]) -> Vec<(String, &'static str)> {
    let counts = files
        .iter()
        .filter_map(|file| extension_and_comment(file))
        .counts();
    counts
        .into_iter()
        .sorted_by_key(|((extension, _), count)| (*count, *extension))
        .rev()
        .map(|((extension, comment), _)| (extension.to_owned(), comment))
        .collect()
}

/// Returns a source file's extension and what starts a comment in it, or `None` for any other file.
fn extension_and_comment(file: &str) -> Option<(&str, &'static str)> {
    if file.starts_with('.') {
        return None;
    }
    let language = Language::by_extension(file)?;
    // In PHP, a file of comment lines without `<?php` is output and not code.
    if language.name == "php" {
        return None;
    }
    let (_, extension) = file.rsplit_once('.')?;
    Some((extension, language.comment))
}

/// Returns `text` as lines that start with `comment`, which no linter or formatter objects to.
pub fn commented(text: &str, comment: &str) -> String {
    let mut lines = String::new();
    for line in text.lines() {
        lines.push_str(format!("{comment} {line}").trim());
        lines.push('\n');
    }
    lines
}

/// Writes the files and, in a repository, adds them to git's index, where scanners look.
pub fn stage(worktree: &mut Worktree, files: &Files) -> Result<()> {
    for (path, content) in files {
        worktree.create_or_replace(path, content.as_bytes())?;
    }
    if worktree.top.join(".git").exists() && !files.is_empty() {
        // `--force` adds a file such as `.env` even if the project ignores it.
        let mut arguments = vec!["--literal-pathspecs", "add", "--force", "--"];
        arguments.extend(files.keys().map(String::as_str));
        git::run(&worktree.root, &arguments)?;
    }
    Ok(())
}

/// Commits what is staged, without running the project's hooks.
pub fn commit(worktree: &Worktree) -> Result<()> {
    let arguments = [
        "-c",
        "user.name=firedrill",
        "-c",
        "user.email=firedrill@localhost",
        "commit",
        "--quiet",
        "--allow-empty",
        "--no-verify",
        "--no-gpg-sign",
        "--message",
        "chore: add settings",
    ];
    git::run(&worktree.root, &arguments)?;
    Ok(())
}
