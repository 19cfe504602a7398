//! Running a step as a runner would, and finding what keeps it green.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use regex::Regex;

use super::workflow::{Script, WORKSPACE};
use super::{CiStep, FAILS, Task};
use crate::drill::{Observation, Observed};
use crate::glob::is_inner_path;
use crate::hazards::planting::{self, Files};
use crate::host::process::{Command, Finished, Limits};
use crate::host::redirect::require_plain;
use crate::host::site::Call;
use crate::host::worktree::Worktree;
use crate::text::pattern;
use crate::text::quoting::is_plain_word;

const INSTALL: &str = "Make the step pass on sound code. If earlier steps install what it needs, do that in `setup`.";

/// What turns a failure into exit 0.
fn swallow() -> &'static Regex {
    pattern!(r"(?m)\|\|\s*(true\b|:\s*$|exit 0|echo\b.*)|^\s*set \+e\s*$|;\s*exit 0\s*$")
}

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
    observed.detail(run.last_words())
}

pub(super) fn run_step(
    worktree: &mut Worktree,
    script: &Script,
    (text, shell): (&str, &[String]),
    files: &Files,
    limits: Limits,
) -> Result<Finished> {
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
    let words: Vec<String> = shell.iter().map(|word| word.replace("{0}", &file.to_string_lossy())).collect();
    let folder = (script.folder.as_deref())
        .map(|folder| folder.trim_start_matches(WORKSPACE).trim_start_matches("./").trim_matches('/'))
        .filter(|folder| is_inner_path(folder));
    let call = Call {
        variables: variables(worktree, script, &workspace),
        inherit: Some(|name| !name.starts_with("GITHUB_")),
        folder: folder.map(|folder| worktree.root.join(folder)),
        ..Call::default()
    };
    worktree.call(&Command::Program(words[0].clone(), words[1..].to_vec()), &call, limits)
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
    let own = script.variables.iter().map(|(name, value)| (name.clone(), value.replace(WORKSPACE, &workspace).into()));
    files.into_iter().chain(fixed.map(|(name, value)| (name.to_owned(), value))).chain(own).collect()
}

impl CiStep {
    /// Runs `text` under `shell` on a commit of the files.
    fn execute(&self, script: &Script, text: &str, shell: &[String], files: &Files) -> Result<Observed> {
        self.workspace.observe(|worktree| {
            let run = run_step(worktree, script, (text, shell), files, self.workspace.limits())?;
            if run.succeeded() {
                self.usual_time.set(run.elapsed);
            }
            Ok(read(&run))
        })
    }

    pub(super) fn carry_out(&self, task: &Task) -> Result<Observed> {
        match (&self.script, task) {
            (Ok(script), Task::Bugs) if self.can_fail.get() => self.bugs(script),
            (_, Task::Bugs) => Ok(Observed::not_applicable()),
            (Err(why), _) => Ok(Observed::unknown(format!("the step cannot be run: {why}"))
                .fix("Move the check into a script that needs no such input, and drill a step that calls it.")),
            (Ok(script), Task::Twin(files)) => Ok(self.as_written(script, files)?.fix(INSTALL)),
            (_, Task::Fault { files, .. } | Task::BrokenSource(files)) if files.is_empty() => {
                Ok(Observed::unknown("there is no source file to break")
                    .fix("Give the step a fault under `cases` or `claims`."))
            }
            (Ok(script), Task::Fault { files, twin }) => self.fault(script, files, twin),
            (Ok(script), Task::BrokenSource(files)) => {
                let observed = self.fault(script, files, &Files::new())?;
                self.can_fail.set(observed.has_fired() && observed.twin.as_ref().is_some_and(|twin| twin.is_quiet()));
                Ok(if self.can_fail.get() {
                    Observed { observation: Observation::Sound, ..observed }
                } else {
                    observed
                })
            }
        }
    }

    pub(super) fn as_written(&self, script: &Script, files: &Files) -> Result<Observed> {
        self.execute(script, &script.text, &script.shell, files)
    }

    fn fault(&self, script: &Script, files: &Files, twin: &Files) -> Result<Observed> {
        let observed = self.as_written(script, files)?;
        Ok(match &script.excuse {
            Some((excuse, location)) => Observed::quiet(format!("the check stays green, because of {excuse}"))
                .fix(format!("Remove {excuse}."))
                .at(Some(location.clone())),
            None if observed.is_quiet() => self.why_green(script, files, observed)?,
            None if observed.has_fired() => observed.with_twin(self.as_written(script, twin)?.fix(INSTALL)),
            None => observed.fix(INSTALL),
        })
    }

    /// Runs the step again without each thing that could hide a failure, to name the one that does.
    fn why_green(&self, script: &Script, files: &Files, green: Observed) -> Result<Observed> {
        let strict = ["bash", "-eo", "pipefail", "{0}"].map(str::to_owned);
        let is_shell = script.shell[0].ends_with("sh");
        Ok(
            if is_shell
                && !script.shell.join(" ").contains("-eo pipefail")
                && self.execute(script, &script.text, &strict, files)?.has_fired()
            {
                let actual = format!(
                    "the check stays green: under `{}`, without pipefail, a pipe or a later command hides the failure",
                    script.shell.join(" ")
                );
                green.actual(actual).fix("Set `shell: bash` on the step, which turns on -e and pipefail.")
            } else if let Some(found) = swallow().find(&script.text).filter(|_| is_shell)
                && self.execute(script, &swallow().replace_all(&script.text, ""), &strict, files)?.has_fired()
            {
                green
                    .actual(format!("the check stays green: `{}` hides the failure", found.as_str().trim()))
                    .fix(format!("Remove `{}`.", found.as_str().trim()))
            } else {
                green.fix("Make the step exit non-zero on this fault. If it checks for something else, say what under `cases` or `claims`.")
            },
        )
    }
}
