//! Running a step as a runner would.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::FAILS;
use super::service::{Script, WORKSPACE};
use crate::drill::Observed;
use crate::glob::is_inner_path;
use crate::hazards::planting::{self, Files};
use crate::host::process::{Command, Finished, Limits};
use crate::host::redirect::require_plain;
use crate::host::site::Call;
use crate::host::worktree::Worktree;
use crate::text::quoting::is_plain_word;

/// On a runner the workspace's path needs no quotes, and steps count on that. Where the project's
/// folder has a name that a shell would split or run, a link stands in for it.
fn workspace(worktree: &Worktree) -> Result<PathBuf> {
    if is_plain_word(&worktree.root.to_string_lossy()) {
        return Ok(worktree.root.clone());
    }
    let link = worktree.private.join("workspace");
    if !link.is_symlink() {
        std::os::unix::fs::symlink(&worktree.root, &link)?;
    }
    Ok(link)
}

pub(super) fn read(run: &Finished) -> Observed {
    let observed = match run.ending.exit_code() {
        Ok(0) => Observed::quiet("the check stays green"),
        Ok(_) => Observed::fired(FAILS, format!("the step failed: {}", run.ending)),
        Err(_) => Observed::crashed(format!("the step did not run to its end: {}", run.ending)),
    };
    observed.detail(run.output_tail())
}

pub(super) fn run_step(
    worktree: &mut Worktree,
    script: &Script,
    files: &Files,
    limits: Limits,
) -> Result<Finished> {
    let Script { text, shell, .. } = script;
    planting::stage(worktree, files)?;
    if worktree.top.join(".git").exists() {
        planting::commit(worktree)?;
    }
    let workspace = workspace(worktree)?;
    if text.contains(WORKSPACE) {
        require_plain(&workspace)?;
    }
    let file = worktree.private.join("step.sh");
    fs::write(&file, text.replace(WORKSPACE, &workspace.to_string_lossy()))?;
    let words: Vec<String> = shell
        .iter()
        .map(|word| word.replace("{0}", &file.to_string_lossy()))
        .collect();
    let folder = (script.folder.as_deref())
        .map(|folder| {
            folder
                .trim_start_matches(WORKSPACE)
                .trim_start_matches("./")
                .trim_matches('/')
        })
        .filter(|folder| is_inner_path(folder));
    let call = Call {
        variables: variables(worktree, script, &workspace),
        inherit: Some(|name| !name.starts_with("GITHUB_")),
        folder: folder.map(|folder| worktree.root.join(folder)),
        is_refusal: Some(Finished::exited_with_error),
        ..Call::default()
    };
    worktree.call(
        &Command::Program(words[0].clone(), words[1..].to_vec()),
        &call,
        limits,
    )
}

/// What a runner sets, and then the step's own.
fn variables(worktree: &Worktree, script: &Script, workspace: &Path) -> Vec<(String, OsString)> {
    let files = ["OUTPUT", "ENV", "PATH", "STEP_SUMMARY"]
        .map(|name| (format!("GITHUB_{name}"), worktree.private.join(name).into()));
    let fixed = [
        ("CI", "true".into()),
        ("GITHUB_ACTIONS", "true".into()),
        ("GITHUB_WORKSPACE", workspace.into()),
        ("RUNNER_TEMP", worktree.private.join("tmp").into()),
    ];
    let workspace = workspace.to_string_lossy();
    let own = script
        .variables
        .iter()
        .map(|(name, value)| (name.clone(), value.replace(WORKSPACE, &workspace).into()));
    files
        .into_iter()
        .chain(fixed.map(|(name, value)| (name.to_owned(), value)))
        .chain(own)
        .collect()
}
