//! Runs git to list and compare a repository's files. Nothing here writes to the user's repository,
//! not even to refresh its index.

mod repo;

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::io::ErrorKind;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};

use super::{interrupt, log, scratch};
use crate::text::diff::{Operation, patches};

pub use repo::Repo;

/// Variables that point git at another repository. Git sets them for its hooks.
pub const REDIRECTING_VARIABLES: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
];

/// Settings for each of our calls, which keep git from running hooks or maintenance and make its
/// output predictable.
const SETTINGS: [&str; 6] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.safecrlf=false",
    "core.quotePath=true",
    "gc.auto=0",
    "maintenance.auto=false",
];

/// For each file, the lines (from 1) that a change added or altered.
pub type ChangedLines = BTreeMap<String, Vec<Range<usize>>>;

/// Returns settings that turn off the filters and hooks in the git config of a worktree (our
/// throwaway copy of the project), or none if `folder` is not in one. Our own git runs outside the
/// sandbox, and any command in the worktree can add to that config.
fn settings_that_disarm_a_copy(folder: &Path) -> Vec<String> {
    let mut settings = Vec::new();
    if !scratch::is_scratch(folder) {
        return settings;
    }
    let file = folder
        .ancestors()
        .map(|top| top.join(".git/config"))
        .find(|file| file.is_file());
    let Some(Ok(config)) = file.map(|file| git2::Config::open(&file)) else {
        return settings;
    };
    let Ok(mut entries) = config.entries(None) else {
        return settings;
    };
    while let Some(Ok(entry)) = entries.next() {
        let name = String::from_utf8_lossy(entry.name_bytes());
        if name.starts_with("filter.") || (name.starts_with("hook.") && name.ends_with(".event")) {
            settings.push(format!("{name}="));
        }
    }
    settings
}

/// Returns settings that turn off every filter that git would run on the files in `folder`. A
/// filter is a command of the user's, and our own git runs outside the sandbox. Without them, a
/// filtered file that was touched looks changed.
fn settings_that_turn_off_filters(folder: &Path) -> Result<Vec<String>> {
    let listing = [
        "config",
        "--null",
        "--name-only",
        "--get-regexp",
        r"^filter\.",
    ];
    let names = run_unchecked(folder, &listing, b"")?.stdout;
    let names = String::from_utf8_lossy(&names);
    Ok(names
        .split_terminator('\0')
        .map(|name| format!("{name}="))
        .collect())
}

/// Runs git in `folder` with `input` on its stdin. An exit code other than 0 is no error here.
fn run_unchecked(folder: &Path, arguments: &[&str], input: &[u8]) -> Result<std::process::Output> {
    let mut disarming = settings_that_disarm_a_copy(folder);
    let compares_files = arguments
        .iter()
        .any(|word| ["status", "diff-index"].contains(word));
    if compares_files && !scratch::is_scratch(folder) {
        disarming = settings_that_turn_off_filters(folder)?;
    }
    let mut line = Vec::new();
    for setting in SETTINGS
        .into_iter()
        .chain(disarming.iter().map(String::as_str))
    {
        line.extend(["-c", setting]);
    }
    line.extend(arguments);
    let mut command = duct::cmd("git", line)
        .dir(folder)
        .env("GIT_OPTIONAL_LOCKS", "0")
        .env("LC_ALL", "C")
        .stdin_bytes(input)
        .stdout_capture()
        .stderr_capture()
        .unchecked();
    for name in REDIRECTING_VARIABLES {
        command = command.env_remove(name);
    }

    let output = log::run_own(&command, folder, || {
        format!("git {}", shell_words::join(arguments))
    });
    interrupt::check()?;
    output.map_err(|error| match error.kind() {
        ErrorKind::NotFound if folder.is_dir() => {
            anyhow!("git is not on PATH, and firedrill needs it to read this repository")
        }
        _ => anyhow!("cannot run git in {}: {error}", folder.display()),
    })
}

/// Runs git in `folder` and returns its stdout. An exit code other than 0 is an error.
pub fn run(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let output = run_unchecked(folder, arguments, b"")?;
    if !output.status.success() {
        bail!(
            "git {} failed: {}",
            arguments[0],
            String::from_utf8_lossy(&output.stderr).trim()
        );
    }
    Ok(output.stdout)
}

/// Like [`run`], but returns text without its last line break.
pub fn text(folder: &Path, arguments: &[&str]) -> Result<String> {
    Ok(String::from_utf8_lossy(&run(folder, arguments)?)
        .trim_end_matches('\n')
        .to_owned())
}

/// Splits the output of a git command with `-z` into paths.
fn split_paths(nul_separated: &[u8]) -> Vec<PathBuf> {
    let names = nul_separated
        .split(|byte| *byte == 0)
        .filter(|name| !name.is_empty());
    names
        .map(|name| PathBuf::from(OsStr::from_bytes(name)))
        .collect()
}

/// Returns the files that the latest commits deleted or renamed, each with its new path if it was
/// moved unchanged.
pub fn removals(top: &Path) -> Vec<(String, Option<String>)> {
    let flags = [
        "--max-count=1000",
        "--find-renames=100%",
        "--name-status",
        "--no-show-signature",
        "-z",
        "--format=",
    ];
    let log = text(top, &[&["log", "--diff-filter=DR"], &flags[..]].concat()).unwrap_or_default();
    let mut fields = log.split('\0');
    let mut removals = Vec::new();
    while let (Some(status), Some(old_path)) = (fields.next(), fields.next()) {
        let new_path = if status.contains('R') {
            fields.next()
        } else {
            None
        };
        removals.push((old_path.to_owned(), new_path.map(str::to_owned)));
    }
    removals
}

/// Returns the tracked files, and untracked ones that are not ignored, below `folder` and relative
/// to it. A submodule or nested repository is a single entry.
pub fn files(folder: &Path, pathspecs: &[String]) -> Result<Vec<PathBuf>> {
    let mut arguments = vec![
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
        "--",
    ];
    arguments.extend(pathspecs.iter().map(String::as_str));
    let mut files = split_paths(&run(folder, &arguments)?);
    // A file with a merge conflict is listed once per side.
    files.dedup();
    Ok(files)
}

/// Returns the tracked files below `folder` that a sparse checkout leaves out.
pub fn not_checked_out(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing = run(folder, &["ls-files", "-z", "-t"])?;
    let paths = listing
        .split(|byte| *byte == 0)
        .filter_map(|entry| entry.strip_prefix(b"S "))
        .map(|name| PathBuf::from(OsStr::from_bytes(name)));
    Ok(paths.collect())
}

/// Returns the ignored files below `folder`. A wholly ignored folder is a single entry.
pub fn ignored(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = split_paths(&run(
        folder,
        &[
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--directory",
        ],
    )?);
    let mut outermost: Vec<PathBuf> = Vec::new();
    for path in listed {
        if !outermost
            .last()
            .is_some_and(|folder| path.starts_with(folder))
        {
            outermost.push(path.components().collect());
        }
    }
    Ok(outermost)
}

/// Returns those of `candidates` that the repository at `top` ignores.
pub fn ignored_among(top: &Path, candidates: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let input: Vec<u8> = candidates
        .iter()
        .flat_map(|path| [path.as_os_str().as_bytes(), b"\0"].concat())
        .collect();
    Ok(split_paths(
        &run_unchecked(top, &["check-ignore", "-z", "--stdin"], &input)?.stdout,
    ))
}

/// Returns the files below `folder` that `.gitattributes` marks with `attribute`.
pub fn with_attribute(folder: &Path, attribute: &str) -> Result<Vec<PathBuf>> {
    files(
        folder,
        &[
            format!(":(attr:{attribute})"),
            format!(":(attr:{attribute}=true)"),
        ],
    )
}

/// Returns the tracked files below `folder`: at least those of `wanted`. If many are wanted, it
/// lists all, which is quicker.
pub fn tracked(folder: &Path, wanted: &[&str]) -> Result<HashSet<PathBuf>> {
    let mut arguments = vec![
        "--literal-pathspecs",
        "ls-files",
        "-z",
        "--cached",
        "--recurse-submodules",
        "--",
    ];
    if wanted.len() <= 20 {
        arguments.extend(wanted);
    }
    Ok(split_paths(&run(folder, &arguments)?).into_iter().collect())
}

/// Returns the lines below `folder` that differ from `base`. All of an untracked file's lines do.
pub fn changed_lines(folder: &Path, base: &str) -> Result<ChangedLines> {
    let diff = run(
        folder,
        &[
            "diff-index",
            "--patch",
            "--unified=0",
            "--find-renames",
            "--relative",
            "--text",
            base,
        ],
    )?;
    let mut changed = parse_diff(&String::from_utf8_lossy(&diff));
    for path in split_paths(&run(
        folder,
        &["ls-files", "-z", "--others", "--exclude-standard"],
    )?) {
        changed
            .entry(path.to_string_lossy().into_owned())
            .or_default()
            .push(1..usize::MAX);
    }
    Ok(changed)
}

/// Returns the changed lines of each file that still exists after the diff.
fn parse_diff(diff: &str) -> ChangedLines {
    let edited = patches(diff)
        .into_iter()
        .filter(|patch| !patch.hunks.is_empty() && patch.operation != Operation::Removed);
    edited.map(|patch| (patch.name, patch.hunks)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_names_and_lines_that_look_like_headers_are_read_right() {
        let diff = "diff --git a b\n--- a b.js\t\n+++ a b.js\t\n@@ -1 +1,2 @@\n-x\n+++ other.js\n+y\n@@ -9,0 +11 @@ f\n+z\n\
                    diff --git c\n--- /dev/null\n+++ \"caf\\303\\251\\t\\\".js\"\n@@ -0,0 +1,3 @@\n";
        let changed = parse_diff(diff);
        assert_eq!(changed["a b.js"], [1..3, 11..12]);
        assert_eq!(changed["café\t\".js"].first(), Some(&(1..4)));
        assert_eq!(changed.len(), 2);
    }
}
