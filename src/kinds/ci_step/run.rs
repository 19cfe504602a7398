//! Running a step as a runner would, and finding what keeps it green.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use regex::Regex;

use super::workflow::{Script, WORKSPACE};
use super::{CiStep, FAILS, Task};
use crate::drill::shorthand::{broken, fired, quiet};
use crate::drill::workspace::require_plain;
use crate::drill::{Observation, Observed};
use crate::glob::is_inner_path;
use crate::hazards::planting::{self, Files};
use crate::host::process::{Command, Ending};
use crate::host::worktree::{Call, Worktree};
use crate::results::Finding;
use crate::text::pattern;
use crate::text::quoting::is_plain_word;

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

impl CiStep {
    /// Runs `text` under `shell` on a commit of the files.
    fn execute(&self, script: &Script, text: &str, shell: &[String], files: &Files) -> Result<Observed> {
        self.stage.observe(|worktree| {
            planting::stage(worktree, files)?;
            if worktree.top.join(".git").exists() {
                planting::commit(worktree)?;
            }
            let workspace = workspace(worktree)?;
            if text.contains(WORKSPACE) {
                require_plain(&workspace)?;
            }
            let placed = |text: &str| text.replace(WORKSPACE, &workspace.to_string_lossy());
            let file = worktree.private.join("step.sh");
            fs::write(&file, placed(text))?;
            let words: Vec<String> = shell.iter().map(|word| word.replace("{0}", &file.to_string_lossy())).collect();
            let own_file = |name: &str| (format!("GITHUB_{name}"), OsString::from(worktree.private.join(name)));
            let mut variables: Vec<(String, OsString)> = ["OUTPUT", "ENV", "PATH", "STEP_SUMMARY"].map(own_file).into();
            variables.extend(
                [
                    ("CI", "true".into()),
                    ("GITHUB_ACTIONS", "true".into()),
                    ("GITHUB_WORKSPACE", workspace.clone().into()),
                    ("RUNNER_TEMP", worktree.private.join("tmp").into()),
                ]
                .map(|(name, value)| (name.to_owned(), value)),
            );
            variables.extend(script.variables.iter().map(|(name, value)| (name.clone(), placed(value).into())));
            let folder = script
                .folder
                .as_deref()
                .map(|folder| folder.trim_start_matches(WORKSPACE).trim_start_matches("./").trim_matches('/'))
                .filter(|folder| is_inner_path(folder));
            let call = Call {
                variables,
                inherit: Some(|name| !name.starts_with("GITHUB_")),
                folder: folder.map(|folder| worktree.root.join(folder)),
                ..Call::default()
            };
            let run =
                worktree.call(&Command::Program(words[0].clone(), words[1..].to_vec()), &call, self.stage.limits())?;
            let observed = match run.ending {
                Ending::Exited(0) => quiet("the check stays green"),
                Ending::Exited(1..=125) => fired(FAILS, format!("the step failed: {}", run.ending)),
                _ => broken(format!("the step did not run to its end: {}", run.ending)),
            };
            Ok(observed.detail(run.last_words()))
        })
    }

    pub(super) fn carry_out(&self, task: &Task) -> Result<Finding> {
        let script = match &self.script {
            Ok(script) => script,
            Err(why) => {
                return Ok(Finding::Skipped(
                    format!("the step cannot be run: {why}"),
                    "Move the check into a script that needs no such input, and drill a step that calls it.".to_owned(),
                ));
            }
        };
        let run = |files| self.execute(script, &script.text, &script.shell, files);
        let install = "Make the step pass on sound code. If earlier steps install what it needs, do that in `setup`.";
        let (files, twin) = match task {
            Task::Twin(files) => return Ok(Finding::executed(run(files)?.fix(install))),
            Task::Fault { files, .. } if files.is_empty() => {
                return Ok(Finding::Skipped(
                    "there is no source file to break".to_owned(),
                    "Give the step a fault under `cases` or `claims`.".to_owned(),
                ));
            }
            Task::Fault { files, twin } => (files, twin),
        };
        let observed = run(files)?;
        Ok(Finding::executed(match (&observed.observation, &script.excuse) {
            (_, Some((excuse, location))) => quiet(format!("the check stays green, because of {excuse}"))
                .fix(format!("Remove {excuse}."))
                .at(Some(location.clone())),
            (Observation::Quiet, _) => self.why_green(script, files, observed)?,
            (Observation::Fired(_), _) if run(twin)?.observation != Observation::Quiet => {
                broken("not credited, because the step fails without the fault too").fix(install)
            }
            _ => observed.fix(install),
        }))
    }

    /// Runs the step again without each thing that could hide a failure, to name the one that does.
    fn why_green(&self, script: &Script, files: &Files, green: Observed) -> Result<Observed> {
        let fails = |text: &str, shell: &[String]| {
            Ok::<_, anyhow::Error>(matches!(
                self.execute(script, text, shell, files)?.observation,
                Observation::Fired(_)
            ))
        };
        let strict = ["bash", "-eo", "pipefail", "{0}"].map(str::to_owned);
        let is_shell = script.shell[0].ends_with("sh");
        Ok(if is_shell && !script.shell.join(" ").contains("-eo pipefail") && fails(&script.text, &strict)? {
            let actual = format!(
                "the check stays green: under `{}`, without pipefail, a pipe or a later command hides the failure",
                script.shell.join(" ")
            );
            green.actual(actual).fix("Set `shell: bash` on the step, which turns on -e and pipefail.")
        } else if let Some(found) = swallow().find(&script.text).filter(|_| is_shell)
            && fails(&swallow().replace_all(&script.text, ""), &strict)?
        {
            green
                .actual(format!("the check stays green: `{}` hides the failure", found.as_str().trim()))
                .fix(format!("Remove `{}`.", found.as_str().trim()))
        } else {
            green.fix("Make the step exit non-zero on this fault. If it checks for something else, say what under `cases` or `claims`.")
        })
    }
}
