//! Putting seeded files and fake secrets into a worktree.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use anyhow::Result;

use super::fake_secret::Planted;
use crate::host::worktree::Worktree;
use crate::host::{git, secrets};
use crate::mutate::Language;

/// Paths from the root, and their content.
pub type Files = BTreeMap<String, String>;

static SEED: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(std::process::id()));

/// The template filled in, in the same way throughout this run and no other. No report shows the result.
pub fn plant(template: &str) -> String {
    let Planted { text, random_parts } = Planted::new(template, *SEED);
    secrets::learn_planted(&random_parts);
    text
}

/// Twelve hex digits that no earlier run has used.
pub fn nonce(purpose: &str) -> String {
    crate::text::hash::hex(&[&SEED.to_string(), purpose])[..12].to_owned()
}

/// The ending that most of the project's source files have, and how a comment starts in them.
pub fn usual_language(files: &[String]) -> (String, &'static str) {
    languages(files)
        .into_iter()
        .next()
        .unwrap_or(("py".to_owned(), "#"))
}

/// Each ending of the project's source files, the commonest first.
pub fn languages(files: &[String]) -> Vec<(String, &'static str)> {
    let mut counts: BTreeMap<&str, (usize, &'static str)> = BTreeMap::new();
    for file in files.iter().filter(|file| !file.starts_with('.')) {
        if let (Some(language), Some((_, ending))) = (
            Language::by_extension(file).filter(|language| language.name != "php"),
            file.rsplit_once('.'),
        ) {
            counts.entry(ending).or_insert((0, language.comment)).0 += 1;
        }
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, (count, _))| *count);
    counts
        .into_iter()
        .rev()
        .map(|(ending, (_, comment))| (ending.to_owned(), comment))
        .collect()
}

/// `text` as comment lines, which no linter or formatter objects to.
pub fn commented(text: &str, comment: &str) -> String {
    text.lines()
        .map(|line| format!("{}\n", format!("{comment} {line}").trim()))
        .collect()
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
    let identity = [
        "-c",
        "user.name=firedrill",
        "-c",
        "user.email=firedrill@localhost",
    ];
    git::run(
        &worktree.root,
        &[
            &identity[..],
            &[
                "commit",
                "--quiet",
                "--allow-empty",
                "--no-verify",
                "--no-gpg-sign",
                "--message",
                "chore: add settings",
            ],
        ]
        .concat(),
    )
    .map(drop)
}
