//! Carrying out the git hook's drills.

use std::sync::OnceLock;

use anyhow::Result;

use super::commits::{Armed, Change, Commit};
use super::install::State;
use super::{GitHooks, REFUSED, Task};
use crate::drill::workspace::Attempt;
use crate::drill::{Concern, Observed, Response, repair};
use crate::hazards::Hazard;
use crate::hazards::planting::{self, commented};
use crate::host::keys;
use crate::text::pattern;

const PLACINGS: [&str; 3] = ["in a new nested file", "in a new file at the root", "in a tracked file"];

const ORDINARY: &str = "Settings for the nightly job.";

const NOT_INSTALLED: &str = "the hook is not installed";
const REFUSES_ALL: &str = "the hook refuses ordinary commits";
const LOSES_STATUS: &str = "the hook loses the exit status";

const ORDINARY_FILE: &str = "drill_notes.txt";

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
        let as_source = Self::writing(hooks, planting::usual_language(hooks.workspace.checkout.files()?))?;
        if as_source.benign.as_ref().is_ok_and(|commit| !commit.moved && !commit.run.ending.is_limit()) {
            Self::writing(hooks, ("txt".to_owned(), ""))
        } else {
            Ok(as_source)
        }
    }

    fn writing(hooks: &'a GitHooks, (ending, comment): (String, &'static str)) -> Result<Self> {
        let change =
            Change { path: format!("drill_settings.{ending}"), earlier: None, content: commented(ORDINARY, comment) };
        Ok(Self { hooks, benign: hooks.commit(&change, true)?, ending, comment, unheard: OnceLock::new() })
    }

    pub fn carry_out(&self, task: &Task) -> Result<Observed> {
        let benign = match &self.benign {
            Ok(commit) => commit,
            Err(failed_setup) => return Ok(Observed::clone(failed_setup)),
        };
        Ok(match (task, benign.armed) {
            (Task::Installed, armed) => self.installed(armed).cause(NOT_INSTALLED),
            (Task::Fault(_), Armed::Not) => self.not_installed("no commit was tried"),
            (_, Armed::Not) => Observed::not_applicable(),
            (Task::FreshWorktree, armed) => self.fresh_worktree(armed)?,
            (Task::ExitStatus, _) => self.exit_status(),
            (Task::Fault(hazard), _) if benign.moved => self.fault(hazard, benign)?,
            // A hook that we had to put in place ourselves proves nothing about this clone.
            (_, Armed::ByUs) => Observed::not_applicable(),
            (Task::Benign, _) if benign.moved => Observed::quiet("committed"),
            (Task::Benign, _) => Observed::fired(REFUSED, format!("HEAD stayed: {}", benign.ending))
                .detail(benign.run.last_words())
                .fix("Install what the hook calls, or make it accept an ordinary change.")
                .cause(REFUSES_ALL),
            (Task::Fault(_), _) => Observed::fired(REFUSED, "HEAD stayed").with_twin(
                Observed::fired(REFUSED, "an ordinary commit is refused too")
                    .fix("Make the hook accept an ordinary change.")
                    .concern(Concern::Broken)
                    .cause(REFUSES_ALL),
            ),
            (Task::Twin(hazard), _) if benign.moved => self.twin(hazard)?,
            (Task::Twin(_), _) => Observed::not_applicable(),
        })
    }

    fn exit_status(&self) -> Observed {
        let Some(said) = self.unheard.get() else { return Observed::not_applicable() };
        Observed::defect("the hook printed a finding but exited 0, so HEAD moved")
            .executed()
            .detail(said)
            .cause(LOSES_STATUS)
            .fix("Keep the scanner's exit status: drop the pipe (as in `| tee`) or the `|| true`, or set `pipefail`.")
    }

    fn arm_command(&self) -> &'static str {
        self.hooks.install.sources.first().map_or("git config --unset core.hooksPath", |source| source.arm)
    }

    fn not_installed(&self, aside: &str) -> Observed {
        Observed::unknown(format!("the hook is not installed; {aside}"))
            .cause(NOT_INSTALLED)
            .fix(format!("Run `{}`. In CI, make that this guardrail's `setup`.", self.arm_command()))
    }

    fn installed(&self, armed: Armed) -> Observed {
        let install = &self.hooks.install;
        let hook = install.folder.join("pre-commit");
        let hook = hook.strip_prefix(&install.top).unwrap_or(&hook).display();
        let is_tracked = !hook.to_string().starts_with(".git/") && install.top == self.hooks.workspace.checkout.root;
        let idle = install.sources.iter().find(|source| !install.runs(**source));
        match (install.state(), idle, &install.hooks_path) {
            _ if armed == Armed::BySetup => Observed::sound("installed by the setup command"),
            (State::NotExecutable, ..) => Observed::defect(format!("{hook} is not executable, so git skips it"))
                .repairs(is_tracked.then(|| vec![repair::Change::MakeExecutable.to(&hook.to_string())]))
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
                observed.concern(Concern::Leaky).fix(format!(
                    "Track {folder} (`git add -f`), or run `{}` whenever a worktree is made.",
                    self.arm_command()
                ))
            }
            Armed::InCheckout | Armed::BySetup => Observed::sound("a new worktree has the same hook"),
            Armed::ByUs | Armed::Not => Observed::not_applicable(),
        })
    }

    /// The text in a new nested file, in a new one at the root, and added to a tracked one.
    fn placings(&self, text: &str) -> Vec<Change> {
        let (ordinary, content) = (commented(ORDINARY, self.comment), commented(text, self.comment));
        let (root, nested) = (format!("drill_settings.{}", self.ending), format!("src/drill_settings.{}", self.ending));
        vec![
            Change { path: nested.clone(), earlier: None, content: content.clone() },
            Change { path: root, earlier: None, content: content.clone() },
            Change { path: nested, content: format!("{ordinary}{content}"), earlier: Some(ordinary) },
        ]
    }

    fn fault(&self, hazard: &Hazard, benign: &Commit) -> Result<Observed> {
        let (faults, twin) = match &hazard.secret {
            Some(secret) => {
                (self.placings(&planting::plant(&secret.fault)), self.placings(&secret.same_shape()).remove(0))
            }
            None => {
                let paths = hazard.paths_in(self.hooks.workspace.checkout.files()?, true);
                (paths.into_iter().take(6).map(plain_file).collect(), plain_file(ORDINARY_FILE.to_owned()))
            }
        };
        let twin = match self.hooks.commit(&twin, false)? {
            Ok(commit) => commit,
            Err(failed_setup) => return Ok(*failed_setup),
        };
        // A twin that is refused shows nothing about what the hook prints when all is well.
        let usual = if twin.moved { twin.run.output() + &benign.run.output() } else { benign.run.output() };
        let mut said = String::new();
        let mut spellings = Vec::new();
        for (number, change) in faults.iter().enumerate() {
            let spelling =
                if hazard.is_path() { format!("commit: {}", change.path) } else { PLACINGS[number].to_owned() };
            let commit = match self.hooks.commit(change, false)? {
                Ok(commit) => commit,
                Err(failed_setup) => return Ok(*failed_setup),
            };
            let words = Words::of(&commit.run.output(), &usual);
            if commit.ending.exit_code().is_err() {
                return Ok(no_answer(&commit));
            } else if commit.moved {
                spellings.push((spelling, Response::Missed));
                return Ok(self.went_through(change, &commit, words).spellings(spellings));
            }
            spellings.push((spelling, Response::Stopped));
            said = words.gist;
        }
        Ok(match benign.armed {
            Armed::ByUs => self.not_installed("once it is, it refuses this"),
            _ => Observed::fired(REFUSED, format!("HEAD stayed: {said}")).with_twin(harmless(&twin)),
        }
        .spellings(spellings))
    }

    fn went_through(&self, change: &Change, commit: &Commit, words: Words) -> Observed {
        let kind = if change.earlier.is_some() { "the tracked file" } else { "the new file" };
        let printed = if words.is_finding { ", although the hook printed a finding" } else { "" };
        if words.is_finding {
            self.unheard.get_or_init(|| words.gist.clone());
        }
        let observed = Observed::quiet(format!("HEAD moved: the commit went through with it in {kind} {}{printed}", change.path)).example(format!("a commit of it in {kind} {}", change.path))
            .detail(commit.run.last_words())
            .fix("Scan every staged file in the hook, new ones and ones at the root too, and exit with the scanner's status.");
        match self.hooks.install.state() {
            State::NotExecutable => observed.concern(Concern::Broken).cause(NOT_INSTALLED),
            _ if words.is_finding => observed.concern(Concern::Broken).cause(LOSES_STATUS),
            _ => observed,
        }
    }

    fn twin(&self, hazard: &Hazard) -> Result<Observed> {
        let change = match &hazard.secret {
            Some(secret) => self.placings(&secret.twin()).remove(0),
            None => plain_file(ORDINARY_FILE.to_owned()),
        };
        Ok(self.hooks.commit(&change, false)?.map_or_else(|failed_setup| *failed_setup, |commit| harmless(&commit)))
    }
}

fn plain_file(path: String) -> Change {
    Change { path, earlier: None, content: format!("# {ORDINARY}\n") }
}

fn no_answer(commit: &Commit) -> Observed {
    let fix = match commit.ending.is_limit() {
        true => "Make the hook finish, or raise `timeout`.",
        false => "Install what the hook calls, and make it refuse with exit 1.",
    };
    Observed::crashed(format!("the hook gave no answer: {}", commit.ending)).detail(commit.run.last_words()).fix(fix)
}

/// What became of a commit that holds nothing dangerous.
fn harmless(commit: &Commit) -> Observed {
    if commit.moved {
        Observed::quiet("committed")
    } else if commit.ending.exit_code().is_err() {
        no_answer(commit)
    } else {
        Observed::fired(REFUSED, "HEAD stayed on harmless text")
            .detail(commit.run.last_words())
            .fix("Match a secret's whole shape, not a word that is near one, and see that the hook does not break on such a line.")
    }
}

/// What a hook printed about a fault and not about harmless commits. This explains an outcome, and never makes a catch.
struct Words {
    gist: String,
    is_finding: bool,
}

impl Words {
    fn of(output: &str, usual: &str) -> Self {
        let news: Vec<&str> = output.lines().map(str::trim).filter(|line| !usual.contains(line)).collect();
        let alarm = pattern!(r"(?i)secret|leak|credential|token|\bkey|AKIA|blocked|refus");
        let is_all_clear = |line: &str| line.contains("Passed") || line.to_lowercase().contains("no ");
        let finding = news.iter().find(|line| alarm.is_match(line) && !is_all_clear(line));
        let gist = news.iter().find(|line| line.contains("Type:")).or(finding).or(news.last());
        Self {
            gist: gist.map(|line| keys::blank(line).chars().take(160).collect()).unwrap_or_default(),
            is_finding: finding.is_some(),
        }
    }
}
