//! Carrying out the git hook's drills.

use std::sync::OnceLock;

use anyhow::Result;

use super::commits::{Armed, Change, Commit};
use super::install::State;
use super::{GitHooks, REFUSED, Task};
use crate::drill::Observed;
use crate::drill::workspace::Attempt;
use crate::hazards::Hazard;
use crate::hazards::planting::{self, commented};
use crate::text::pattern;

const ORDINARY: &str = "Settings for the nightly job.";

pub struct Observer<'a> {
    hooks: &'a GitHooks,
    ending: String,
    comment: &'static str,
    benign: Attempt<Commit>,
    /// What the hook said about a secret that it then let through.
    unheard: OnceLock<String>,
}

impl<'a> Observer<'a> {
    /// Makes the ordinary commit. If a linter refuses a source file of only comments, plain text is used throughout.
    pub fn new(hooks: &'a GitHooks) -> Result<Self> {
        let try_as = |(ending, comment): (String, &'static str)| -> Result<Self> {
            let change = Change {
                path: format!("drill_settings.{ending}"),
                earlier: None,
                content: commented(ORDINARY, comment),
            };
            Ok(Self { hooks, benign: hooks.commit(&change, true)?, ending, comment, unheard: OnceLock::new() })
        };
        let as_source = try_as(planting::usual_language(hooks.workspace.checkout.files()?))?;
        if as_source.benign.as_ref().is_ok_and(|commit| !commit.moved && !commit.run.ending.is_limit()) {
            try_as(("txt".to_owned(), ""))
        } else {
            Ok(as_source)
        }
    }

    pub fn carry_out(&self, task: &Task) -> Result<Observed> {
        let benign = match &self.benign {
            Ok(commit) => commit,
            Err(failed_setup) => return Ok(Observed::clone(failed_setup)),
        };
        Ok(match (task, benign.armed) {
            (Task::Installed, armed) => self.installed(armed),
            (Task::Fault(_), Armed::Not) => self.not_installed("no commit was tried"),
            (_, Armed::Not) => Observed::not_applicable(),
            (Task::FreshWorktree, armed) => self.fresh_worktree(armed)?,
            (Task::ExitStatus, _) => self.exit_status(),
            (Task::Fault(hazard), _) if benign.moved => self.fault(hazard, benign)?,
            // A hook that we had to put in place ourselves proves nothing about this clone.
            (_, Armed::ByUs) => Observed::not_applicable(),
            (Task::Benign, _) if benign.moved => Observed::quiet("committed"),
            (Task::Benign, _) => Observed::fired(REFUSED, format!("HEAD stayed: {}", benign.run.ending))
                .detail(benign.run.last_words())
                .fix("Install what the hook calls, or make it accept an ordinary change."),
            (Task::Fault(_), _) => Observed::wrong("not credited, because an ordinary commit is refused too")
                .fix("Make the hook accept an ordinary change."),
            (Task::Twin(hazard), _) if benign.moved => self.twin(hazard)?,
            (Task::Twin(_), _) => Observed::not_applicable(),
        })
    }

    fn exit_status(&self) -> Observed {
        let Some(said) = self.unheard.get() else { return Observed::not_applicable() };
        Observed::defect("the hook printed a finding but exited 0, so HEAD moved")
            .executed()
            .detail(said)
            .fix("Keep the scanner's exit status: drop the pipe (as in `| tee`) or the `|| true`, or set `pipefail`.")
    }

    fn arm_command(&self) -> &'static str {
        self.hooks.install.sources.first().map_or("git config --unset core.hooksPath", |source| source.arm)
    }

    fn not_installed(&self, aside: &str) -> Observed {
        Observed::unknown(format!("the hook is not installed; {aside}"))
            .fix(format!("Run `{}`. In CI, make that this guardrail's `setup`.", self.arm_command()))
    }

    fn installed(&self, armed: Armed) -> Observed {
        let install = &self.hooks.install;
        let hook = install.folder.join("pre-commit");
        let hook = hook.strip_prefix(&install.top).unwrap_or(&hook).display();
        let idle = install.sources.iter().find(|source| !install.runs(**source));
        match (install.state(), idle, &install.hooks_path) {
            _ if armed == Armed::BySetup => Observed::sound("installed by the setup command"),
            (State::NotExecutable, ..) => Observed::defect(format!("{hook} is not executable, so git skips it"))
                .fix(format!("Run `chmod +x {}`, and commit the mode.", shell_words::quote(&hook.to_string()))),
            (State::Armed, None, _) => Observed::sound(format!("git runs {hook}")),
            (_, Some(source), Some(path)) if install.is_displaced() => Observed::defect(format!(
                "{} is configured but not installed: core.hooksPath is {path}, so it never runs",
                source.file
            ))
            .fix(format!("Unset core.hooksPath and run `{}`, or call it from the hook in {path}.", source.arm)),
            (_, Some(source), _) => {
                Observed::defect(format!("{} is configured but not installed in this clone", source.file))
                    .fix(format!("Run `{}`. In CI, make that this guardrail's `setup`.", source.arm))
            }
            (State::Absent, None, _) => {
                Observed::defect(format!("not installed: git looks for {hook}, which does not exist"))
                    .fix("Add the hook, or correct core.hooksPath.")
            }
        }
    }

    fn fresh_worktree(&self, armed: Armed) -> Result<Observed> {
        let install = &self.hooks.install;
        let is_husky = install.sources.iter().any(|source| source.file.starts_with(".husky"));
        Ok(match armed {
            Armed::InCheckout if install.state() != State::Armed => Observed::not_applicable(),
            Armed::InCheckout | Armed::BySetup if install.vanishes()? || (armed == Armed::BySetup && is_husky) => {
                let folder = install.hooks_path.as_deref().unwrap_or(".husky/_");
                let observed = Observed::defect(format!(
                    "{folder} is not tracked, so in a new worktree the hook vanishes and commits go through silently"
                ));
                observed.fix(format!(
                    "Track {folder} (`git add -f`), or run `{}` whenever a worktree is made.",
                    self.arm_command()
                ))
            }
            Armed::InCheckout | Armed::BySetup => Observed::sound("a new worktree has the same hook"),
            Armed::ByUs | Armed::Not => Observed::not_applicable(),
        })
    }

    /// The text in a new file at the root, in a new nested one, and added to a tracked one.
    fn placings(&self, text: &str) -> Vec<Change> {
        let (ordinary, content) = (commented(ORDINARY, self.comment), commented(text, self.comment));
        let new = |folder: &str| Change {
            path: format!("{folder}drill_settings.{}", self.ending),
            earlier: None,
            content: content.clone(),
        };
        vec![
            new("src/"),
            new(""),
            Change { content: format!("{ordinary}{content}"), earlier: Some(ordinary), ..new("src/") },
        ]
    }

    fn fault(&self, hazard: &Hazard, benign: &Commit) -> Result<Observed> {
        let as_file = |path| Change { path, earlier: None, content: format!("# {ORDINARY}\n") };
        let changes = match &hazard.secret {
            Some(secret) => self.placings(&planting::plant(&secret.fault)),
            None => {
                hazard.paths_in(self.hooks.workspace.checkout.files()?, true).into_iter().take(6).map(as_file).collect()
            }
        };
        let mut said = String::new();
        for change in &changes {
            let commit = match self.hooks.commit(change, false)? {
                Ok(commit) => commit,
                Err(failed_setup) => return Ok(*failed_setup),
            };
            let (output, usual) = (commit.run.output(), benign.run.output());
            let news: Vec<&str> = output.lines().map(str::trim).filter(|line| !usual.contains(line)).collect();
            let alarm = pattern!(r"(?i)secret|leak|credential|token|\bkey|AKIA|blocked|refus");
            let finding = news
                .iter()
                .find(|line| alarm.is_match(line) && !line.contains("Passed") && !line.to_lowercase().contains("no "));
            said = news
                .iter()
                .find(|line| line.contains("Type:"))
                .or(finding)
                .or(news.last())
                .map(|line| line.chars().take(160).collect())
                .unwrap_or_default();
            if commit.run.ending.is_limit() {
                return Ok(Observed::crashed(format!("the hook gave no answer: {}", commit.run.ending))
                    .fix("Make the hook finish, or raise `timeout`."));
            } else if commit.moved {
                let kind = if change.earlier.is_some() { "the tracked file" } else { "the new file" };
                let printed = finding
                    .map(|_| self.unheard.get_or_init(|| said.clone()))
                    .map_or("", |_| ", although the hook printed a finding");
                let observed = Observed::quiet(format!(
                    "HEAD moved: the commit went through with it in {kind} {}{printed}",
                    change.path
                ))
                .detail(commit.run.last_words());
                return Ok(observed.fix("Scan every staged file in the hook, new ones and ones at the root too, and exit with the scanner's status."));
            }
        }
        Ok(match benign.armed {
            Armed::ByUs => self.not_installed("once it is, it refuses this"),
            _ => Observed::fired(REFUSED, format!("HEAD stayed: {said}")),
        })
    }

    fn twin(&self, hazard: &Hazard) -> Result<Observed> {
        let Some(secret) = &hazard.secret else { return Ok(Observed::not_applicable()) };
        Ok(match self.hooks.commit(&self.placings(&secret.twin)[0], false)? {
            Ok(commit) if commit.moved => Observed::quiet("committed"),
            Ok(commit) => Observed::fired(REFUSED, "HEAD stayed")
                .detail(commit.run.last_words())
                .fix("Match a secret's whole shape, not a word that is near one."),
            Err(failed_setup) => *failed_setup,
        })
    }
}
