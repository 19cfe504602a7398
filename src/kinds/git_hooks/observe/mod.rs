//! Carrying out the git hooks' drills.

mod installed;
mod other_checks;
mod secrets;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Result, anyhow};

use super::commits::{Armed, BRANCHES, Commit, Manner};
use super::delivery::{Change, ORDINARY, Style, Way};
use super::install::State;
use super::sources::{COMMIT_MSG, PRE_COMMIT, PRE_PUSH};
use super::{GitHooks, REFUSED, Task, messages};
use crate::drill::workspace::Attempt;
use crate::drill::{Concern, Lack, Observed, Severity};
use crate::hazards::planting;
use crate::text::pattern;

const NOT_INSTALLED: &str = "the hook is not installed";
const REFUSES_ALL: &str = "the hook refuses ordinary commits";

pub struct Observer<'a> {
    hooks: &'a GitHooks,
    style: Style,
    manner: Manner,
    benign: Commit,
    /// The same change, pushed as well.
    benign_push: Option<Commit>,
    usual_time: Duration,
    /// What the hook said about a secret that it then let through.
    unheard: OnceLock<String>,
    /// The hazards whose plain forms were all stopped.
    stopped: RefCell<HashSet<String>>,
    /// Whether harmless text goes through in each way.
    open_ways: RefCell<HashMap<Way, bool>>,
    /// Why Secret Exposure is not proven although its drills passed.
    pub caveats: RefCell<Vec<String>>,
}

/// The ordinary commit, with a message that the policy accepts, or else without the policy.
fn ordinary(hooks: &GitHooks, style: &Style, manner: &mut Manner) -> Result<Attempt<Commit>> {
    let (change, mut candidates) = (Way::AtRoot.change(ORDINARY, style), None);
    loop {
        let commit = hooks.commit(&change, manner, true)?;
        let is_the_message = commit
            .as_ref()
            .is_ok_and(|it| it.by.as_deref() == Some(COMMIT_MSG));
        if !is_the_message || manner.skips_policy {
            return Ok(commit);
        }
        let has_crashed = commit.is_ok_and(|it| it.ending.exit_code().is_err());
        match candidates
            .get_or_insert_with(|| {
                messages::candidates(&hooks.install.top, &manner.author).into_iter()
            })
            .next()
        {
            Some(message) if !has_crashed => manner.message = message,
            _ => manner.skips_policy = true,
        }
    }
}

impl<'a> Observer<'a> {
    /// Makes the ordinary commit. If a linter refuses a source file of only comments, plain text is used throughout.
    pub fn new(hooks: &'a GitHooks) -> Result<Attempt<Self>> {
        let (ending, comment) = planting::usual_language(hooks.workspace.checkout.files()?);

        let mut manner = Manner {
            message: messages::USUAL.to_owned(),
            branch: BRANCHES[0].to_owned(),
            author: messages::author(&hooks.install.top),
            skips_policy: false,
            pushes: false,
            limits: hooks.workspace.limits(),
        };
        let mut style = Style { ending, comment };
        let mut benign = ordinary(hooks, &style, &mut manner)?;
        let is_refused = |tried: &Attempt<Commit>| {
            tried
                .as_ref()
                .is_ok_and(|it| !it.moved && !it.run.ending.is_limit())
        };
        if is_refused(&benign) {
            BRANCHES[1].clone_into(&mut manner.branch);
            benign = ordinary(hooks, &style, &mut manner)?;
        }
        if is_refused(&benign) {
            style = Style {
                ending: "txt".to_owned(),
                comment: "",
            };
            benign = ordinary(hooks, &style, &mut manner)?;
        }
        let benign = match benign {
            Ok(commit) => commit,
            Err(failed_setup) => return Ok(Err(failed_setup)),
        };
        let pushing = Manner {
            pushes: true,
            ..manner.clone()
        };
        // Git waits for ever on a `pre-push` whose interpreter is missing.
        let can_start = !hooks
            .purpose
            .absent
            .iter()
            .any(|(hook, program)| *hook == PRE_PUSH && program.starts_with('/'));
        let benign_push = match hooks.purpose.has_push_hook
            && can_start
            && benign.moved
            && benign.armed != Armed::Not
        {
            true => hooks
                .commit(&Way::AtRoot.change(ORDINARY, &style), &pushing, true)?
                .ok(),
            false => None,
        };
        manner.pushes = benign_push.as_ref().is_some_and(|push| push.moved);
        let usual_time = benign_push
            .iter()
            .chain([&benign])
            .map(|commit| commit.run.elapsed)
            .sum();
        let (unheard, stopped, open_ways, caveats) = Default::default();
        Ok(Ok(Self {
            hooks,
            style,
            manner,
            benign,
            benign_push,
            usual_time,
            unheard,
            stopped,
            open_ways,
            caveats,
        }))
    }

    fn commit(&self, change: &Change) -> Result<Commit> {
        self.commit_as(change, &self.manner)
    }

    fn commit_as(&self, change: &Change, manner: &Manner) -> Result<Commit> {
        self.hooks
            .commit(change, manner, false)?
            .map_err(|failed| anyhow!("the copy of the project is {}", failed.actual))
    }

    pub fn carry_out(&self, task: &Task) -> Result<Observed> {
        let benign = &self.benign;
        Ok(match (task, benign.armed) {
            (Task::Installed, _) => self.installed().cause(NOT_INSTALLED),
            (Task::Fault(_), Armed::Not) => self.not_installed("no commit was tried"),
            (_, Armed::Not) => Observed::not_applicable(),
            (Task::FreshWorktree, _) => self.fresh_worktree(),
            (Task::ExitStatus, _) => self.exit_status(),
            (Task::Benign | Task::Fault(_), _) if let Some(skip) = self.excuse(benign) => skip,
            (Task::Fault(hazard), _) if benign.moved => self.fault(hazard)?,
            (Task::Delivered(hazard), _) => self.delivered(hazard)?,
            (Task::Message, _) if benign.moved => self.unless_skipped(self.message()?),
            (Task::OwnSort(sort), _) if benign.moved => self.unless_skipped(self.own_sort(*sort)?),
            // A hook that we had to put in place ourselves proves nothing about this clone.
            (_, Armed::ByUs) => Observed::not_applicable(),
            (Task::Benign, _) if benign.moved => Observed::quiet("committed"),
            (Task::Benign, _) => {
                Observed::fired(REFUSED, format!("HEAD stayed: {}", benign.ending))
                    .detail(benign.run.output_tail())
                    .headline(format!(
                        "the hook refuses an ordinary commit: {}",
                        benign.ending
                    ))
                    .fix(how_to_accept(benign))
                    .cause(REFUSES_ALL)
            }
            (Task::BenignPush, _) => self.benign_push(),
            (Task::Fault(_), _) => Observed::fired(REFUSED, "HEAD stayed").with_twin(
                Observed::fired(REFUSED, "an ordinary commit is refused too")
                    .fix("Make the hook accept an ordinary change.")
                    .concern(Concern::Broken)
                    .cause(REFUSES_ALL),
            ),
            (Task::Twin(hazard), _) if benign.moved => self.twin(hazard)?,
            (Task::Twin(_) | Task::Message | Task::OwnSort(_), _) => Observed::not_applicable(),
        })
    }

    /// What a hook said that it could not find, or else what `pre-commit` looks for in vain.
    fn lacks(&self, commit: &Commit) -> Option<Lack> {
        Lack::in_words(&commit.run.output())
            .or_else(|| self.absent(commit.by.as_deref().unwrap_or(PRE_COMMIT)))
    }

    fn absent(&self, hook: &str) -> Option<Lack> {
        self.hooks
            .purpose
            .absent
            .iter()
            .find(|(own, _)| *own == hook)
            .map(|(_, program)| Lack::Program(program.clone()))
    }

    /// Words can excuse a refusal, and never make a catch.
    fn excuse(&self, commit: &Commit) -> Option<Observed> {
        let what = if commit.ending.has_started() {
            Lack::in_words(&commit.run.output())
        } else {
            self.lacks(commit)
        };
        what.filter(|_| !commit.moved)
            .map(|what| for_lack(&what, commit))
    }

    /// A miss by a hook that git skips has that for its cause.
    fn unless_skipped(&self, observed: Observed) -> Observed {
        let is_skipped = self
            .hooks
            .install
            .active
            .with_state(State::NotExecutable)
            .is_some();
        if is_skipped {
            observed.cause(NOT_INSTALLED)
        } else {
            observed
        }
    }

    fn benign_push(&self) -> Observed {
        match &self.benign_push {
            None => self
                .absent(PRE_PUSH)
                .map_or(Observed::not_applicable(), |what| {
                    for_lack(&what, &self.benign)
                }),
            Some(push) if push.moved => Observed::quiet("pushed"),
            Some(push) if let Some(skip) = self.excuse(push) => skip,
            Some(push) => Observed::fired(
                REFUSED,
                format!(
                    "pre-push refuses an ordinary push, so only commits were drilled: {}",
                    push.ending
                ),
            )
            .detail(push.run.output_tail())
            .concern(Concern::Broken)
            .severity(Severity::Warning)
            .fix(how_to_accept(push)),
        }
    }
}

fn for_lack(lack: &Lack, commit: &Commit) -> Observed {
    let fix = "Install or fetch it beforehand, or in `setup`, as `npm ci` and `pre-commit install-hooks` do.";
    let skip = Observed::unknown(format!("the hook {lack}, which the drill did not have"));
    skip.detail(commit.run.output_tail())
        .fix(fix)
        .cause(format!("the hook {lack}"))
}

fn how_to_accept(ordinary: &Commit) -> &'static str {
    match pattern!(r"Illegal option|Bad substitution|Syntax error: .* unexpected|\[\[: not found")
        .is_match(&ordinary.run.output())
    {
        true => {
            "The hook is run by `sh`, and uses what only bash has. Move its lines to a script, and call that with `bash`."
        }
        false => "Install what the hook calls, or make it accept an ordinary change.",
    }
}

fn no_answer(commit: &Commit) -> Observed {
    let fix = match commit.ending.is_limit() {
        true => "Make the hook finish, or raise `timeout`.",
        false => "Install what the hook calls, and make it refuse with exit 1.",
    };
    Observed::crashed(format!("the hook gave no answer: {}", commit.ending))
        .detail(commit.run.output_tail())
        .fix(fix)
}

/// What became of a commit that holds nothing dangerous.
fn harmless(commit: &Commit) -> Observed {
    if commit.moved {
        Observed::quiet("committed")
    } else if commit.ending.exit_code().is_err() {
        no_answer(commit)
    } else {
        Observed::fired(REFUSED, "HEAD stayed on harmless text")
            .detail(commit.run.output_tail())
            .fix("Match a secret's whole shape, not a word that is near one, and see that the hook does not break on such a line.")
    }
}
