//! Runs a step's script in a worktree, which is a throwaway copy of the project, the way a CI
//! runner would.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::CHECK_FAILS;
use super::service::{Script, WORKSPACE_PLACEHOLDER, relative_folder};
use crate::drill::Observed;
use crate::hazards::planting::{self, Files};
use crate::host::process::{Command, Finished, Limits};
use crate::host::redirect::require_plain;
use crate::host::site::Call;
use crate::host::worktree::Worktree;
use crate::text::quoting::is_plain_word;

/// Commits `files` in the worktree, and runs the script there.
pub fn run_step(
    worktree: &mut Worktree,
    script: &Script,
    files: &Files,
    limits: Limits,
) -> Result<Finished> {
    // A runner checks out a commit, and some checks, such as secret scanners, read only what is committed.
    planting::stage(worktree, files)?;
    if worktree.top.join(".git").exists() {
        planting::commit(worktree)?;
    }

    let workspace = workspace_path(worktree)?;
    if script.text.contains(WORKSPACE_PLACEHOLDER) {
        require_plain(&workspace)?;
    }

    // GitHub's runner writes the script to a file, and puts that file's path in place of `{0}` in the shell's command.
    let script_file = worktree.private.join("step.sh");
    fs::write(
        &script_file,
        script
            .text
            .replace(WORKSPACE_PLACEHOLDER, &workspace.to_string_lossy()),
    )?;
    let words: Vec<String> = script
        .shell
        .iter()
        .map(|word| word.replace("{0}", &script_file.to_string_lossy()))
        .collect();
    let command = Command::Program(words[0].clone(), words[1..].to_vec());

    let folder = script.folder.as_deref().and_then(relative_folder);
    let call = Call {
        variables: environment(worktree, script, &workspace),
        // When firedrill itself runs in GitHub Actions, the step must not see the variables of that real job.
        inherit: Some(|name| !name.starts_with("GITHUB_")),
        folder: folder.map(|folder| worktree.root.join(folder)),
        is_refusal: Some(Finished::exited_with_error),
        ..Call::default()
    };
    worktree.call(&command, &call, limits)
}

/// Says what the end of a step's run means: exit 0 is green, and another exit code is red. A run that gave no answer, such
/// as one that was killed, is a crash.
pub fn interpret_exit(finished: &Finished) -> Observed {
    let ending = &finished.ending;
    let observed = match ending.exit_code() {
        Ok(0) => Observed::quiet("the check stays green"),
        Ok(_) => Observed::fired(CHECK_FAILS, format!("the step failed: {ending}")),
        Err(_) => Observed::crashed(format!("the step did not run to its end: {ending}")),
    };
    observed.detail(finished.output_tail())
}

/// Returns the path by which the step knows the worktree.
///
/// On a runner the workspace's path needs no quotes, and steps count on that. If the worktree's path has characters that
/// a shell would split on or run, this creates a symbolic link to it and returns the link.
fn workspace_path(worktree: &Worktree) -> Result<PathBuf> {
    if is_plain_word(&worktree.root.to_string_lossy()) {
        return Ok(worktree.root.clone());
    }
    let link = worktree.private.join("workspace");
    if !link.is_symlink() {
        std::os::unix::fs::symlink(&worktree.root, &link)?;
    }
    Ok(link)
}

/// Returns the variables that GitHub's runner sets, followed by the script's, which override them.
fn environment(worktree: &Worktree, script: &Script, workspace: &Path) -> Vec<(String, OsString)> {
    let mut variables: Vec<(String, OsString)> = Vec::new();

    // Steps append to these files, as in `echo "a=b" >> "$GITHUB_OUTPUT"`, and would fail if the variables were unset.
    for name in ["OUTPUT", "ENV", "PATH", "STEP_SUMMARY"] {
        variables.push((format!("GITHUB_{name}"), worktree.private.join(name).into()));
    }
    variables.extend([
        ("CI".to_owned(), "true".into()),
        ("GITHUB_ACTIONS".to_owned(), "true".into()),
        ("GITHUB_WORKSPACE".to_owned(), workspace.into()),
        (
            "RUNNER_TEMP".to_owned(),
            worktree.private.join("tmp").into(),
        ),
    ]);

    let workspace = workspace.to_string_lossy();
    for (name, value) in &script.variables {
        variables.push((
            name.clone(),
            value.replace(WORKSPACE_PLACEHOLDER, &workspace).into(),
        ));
    }
    variables
}
