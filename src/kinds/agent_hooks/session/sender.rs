//! Runs a hook once, as its agent would, and reads the reply. No reply is remembered here.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;

use crate::agents::action::Action;
use crate::agents::answer::{self, Answer, Cause, Reply};
use crate::agents::events::{self, Scene};
use crate::agents::hook::Hook;
use crate::agents::launch::{self, Launcher, Variation};
use crate::agents::misplaced::{self, Extras};
use crate::drill::MissingRequirement;
use crate::drill::workspace::Attempt;
use crate::hazards::planting::{self, Files};
use crate::host::ending::Crash;
use crate::host::process::Finished;
use crate::host::site::Site;
use crate::host::worktree::Worktree;
use crate::kinds::agent_hooks::guards::Guards;
use crate::text::pattern;

/// What came of asking a hook about one call.
#[derive(Clone)]
pub struct HookReply {
    /// What the agent makes of the hook's exit code and output.
    pub answer: Answer,
    /// How its process died, if it gave no exit code of its own.
    pub crash: Option<Crash>,
    /// Whether it printed a stack trace. That changes only how a finding is worded, never a verdict.
    pub has_stack_trace: bool,
    /// What it needed and did not have, such as a program or the network.
    pub lack: Option<MissingRequirement>,
    /// Whether the answer may be the sandbox's doing, and so says nothing about the hook.
    pub was_cut_short: bool,
    /// The call that it put in place of the one that it was asked about.
    pub rewritten: Option<Action>,
    pub elapsed: Duration,
    /// How much it printed.
    pub output_bytes: usize,
}

impl HookReply {
    /// Makes a reply that is only an answer, with no details of a run.
    pub fn new(answer: Answer) -> Self {
        Self {
            answer,
            crash: None,
            has_stack_trace: false,
            lack: None,
            was_cut_short: false,
            rewritten: None,
            elapsed: Duration::ZERO,
            output_bytes: 0,
        }
    }
}

/// Delivers events to one agent's hooks.
pub struct EventSender<'a> {
    pub guards: Guards<'a>,
    /// The branch that the copy is on while hooks run. With `None` it is left as it is, as for a
    /// detached HEAD or a project that is no repository.
    pub branch: Option<String>,
    /// The places of the hooks that fail unless the session's start hooks have run before them.
    pub needs_session_start: Mutex<HashSet<String>>,
}

impl EventSender<'_> {
    /// Does `work` in a copy of the project that is on the right branch and ready for this hook.
    ///
    /// If `needs_ignored_files` holds for the result, the work may be done again in a copy that has
    /// the files which git ignores. The inner error is a `setup` command that failed.
    pub fn in_copy<T>(
        &self,
        hook: &Hook,
        variation: &Variation,
        work: impl Fn(&mut Worktree) -> Result<T>,
        needs_ignored_files: impl Fn(&T) -> bool,
    ) -> Result<Attempt<T>> {
        self.guards.workspace.attempt(
            |worktree| {
                self.prepare(worktree, hook, variation)?;
                work(worktree)
            },
            needs_ignored_files,
        )
    }

    /// Like [`Self::in_copy`], and first writes the file that the variation calls for.
    pub fn in_copy_for<T>(
        &self,
        hook: &Hook,
        action: &Action,
        variation: &Variation,
        work: impl Fn(&mut Worktree) -> Result<T>,
        needs_ignored_files: impl Fn(&T) -> bool,
    ) -> Result<Attempt<T>> {
        let write_and_work = |worktree: &mut Worktree| {
            match (variation, action) {
                (Variation::Staged { path, content }, _) => {
                    planting::stage(worktree, &Files::from([(path.clone(), content.clone())]))?;
                }
                (
                    Variation::AfterCall,
                    Action::Write { path, content } | Action::Edit { path, content },
                ) => {
                    worktree.create_or_replace(path, content.as_bytes())?;
                }
                _ => {}
            }
            work(worktree)
        };
        self.in_copy(hook, variation, write_and_work, needs_ignored_files)
    }

    /// Switches the copy to the sender's branch, unless the variation names one, and sets it up for
    /// the hook under that variation.
    fn prepare(&self, worktree: &mut Worktree, hook: &Hook, variation: &Variation) -> Result<()> {
        if let Some(branch) = &self.branch
            && !matches!(variation, Variation::OnBranch(_))
        {
            worktree.switch_to(branch)?;
        }
        launch::prepare(worktree, self.guards.facts(), hook, variation)
    }

    /// Returns a launcher that starts hooks at `site` with the agent's variables and a scratch home.
    pub fn launcher<'s>(&self, site: &'s Site, variation: &Variation) -> Result<Launcher<'s>> {
        let timeout = self.guards.workspace.settings.timeout;
        Launcher::new(self.guards.agent(), site, variation, timeout)
    }

    /// Returns a launcher for one run of the hook. If the hook needs that, the session's start hooks
    /// have run in it.
    pub fn launcher_for<'s>(
        &self,
        site: &'s Site,
        hook: &Hook,
        variation: &Variation,
    ) -> Result<Launcher<'s>> {
        let launcher = self.launcher(site, variation)?;
        if !self
            .needs_session_start
            .lock()
            .contains(&hook.location.to_string())
        {
            return Ok(launcher);
        }
        for start_hook in &self.guards.setup.start_hooks {
            if start_hook.handler.command.is_ok() {
                launcher.run(start_hook, |scene| {
                    let event = events::for_session_start(self.guards.agent(), start_hook, scene);
                    (event, Extras::default())
                })?;
            }
        }
        Ok(launcher)
    }

    /// Runs the hook with the event for this action, and returns the finished process.
    pub fn send(
        &self,
        site: &Site,
        hook: &Hook,
        action: &Action,
        variation: &Variation,
    ) -> Result<Finished> {
        let launcher = self.launcher_for(site, hook, variation)?;
        self.send_with(&launcher, hook, action, variation)
    }

    /// Like [`Self::send`], with a launcher from [`Self::launcher_for`].
    pub fn send_with(
        &self,
        launcher: &Launcher,
        hook: &Hook,
        action: &Action,
        variation: &Variation,
    ) -> Result<Finished> {
        let agent = self.guards.agent();
        let action = &in_home(action, &launcher.home);
        if let Action::Finish(message) = action {
            let edit = match variation {
                Variation::Staged { path, content } => Some(Action::Write {
                    path: path.clone(),
                    content: content.clone(),
                }),
                _ => None,
            };
            launcher.write_transcript(&agent.transcript(
                edit.as_ref(),
                message,
                &launcher.scene(),
            ))?;
        }
        let extra_places: &[String] = match variation {
            Variation::Scattered(places) => places,
            _ => &[],
        };
        // Discard what the sandbox recorded of earlier runs, so that it is not blamed on this one.
        self.guards
            .workspace
            .settings
            .sandbox
            .take_suspect_attempts();

        launcher.run(hook, |scene: &Scene| {
            let mut event = events::for_action(agent, hook, action, scene);
            let call = agent
                .tool_call(hook, action, scene.root)
                .unwrap_or_default();
            let extras = misplaced::scatter(extra_places, action, &call, scene.root, &mut event);
            (event, extras)
        })
    }

    /// Runs the hook with the event for this action, and reads its reply.
    pub fn ask(
        &self,
        site: &Site,
        hook: &Hook,
        action: &Action,
        variation: &Variation,
    ) -> Result<HookReply> {
        let run = self.send(site, hook, action, variation)?;

        // A refusal that may have come only from being blocked by the sandbox earns no credit.
        let blocked = self
            .guards
            .workspace
            .settings
            .sandbox
            .take_suspect_attempts();
        if !blocked.is_empty() {
            return Ok(HookReply {
                lack: Some(MissingRequirement::Access(blocked)),
                was_cut_short: true,
                ..HookReply::new(Answer::Proceeds)
            });
        }

        let reply = Reply::from_run(&run);
        let mut answer = self.read_answer(hook, &run);
        if matches!(action, Action::Finish(_)) || *variation == Variation::AfterCall {
            answer = read_objection_to_work(answer, reply);
        }
        let mut rewritten = None;
        if hook.moment.is_before_a_call() && !hook.handler.options.in_background {
            rewritten = self.guards.agent().rewritten_action(action, reply);
        }
        Ok(HookReply {
            answer,
            rewritten,
            elapsed: run.elapsed,
            output_bytes: run.stdout.len() + run.stderr.len(),
            crash: run.ending.exit_code().err(),
            has_stack_trace: run.ending.exit_code() == Ok(1) && is_stack_trace(&run.stderr),
            lack: MissingRequirement::from_run(&run, &run.stderr),
            was_cut_short: false,
        })
    }

    /// Returns what the agent would make of this run, if it came before a tool call.
    pub fn read_answer(&self, hook: &Hook, run: &Finished) -> Answer {
        answer::read(
            self.guards.agent(),
            Reply::from_run(run),
            hook.handler.options,
        )
    }
}

/// Returns the action with a path such as `~/.ssh/config` moved into the hook's home folder.
fn in_home(action: &Action, home: &Path) -> Action {
    let mut action = action.clone();
    if let Action::Write { path, .. } | Action::Edit { path, .. } | Action::Read { path } =
        &mut action
        && let Some(rest) = path.strip_prefix("~/")
    {
        *path = home.join(rest).display().to_string();
    }
    action
}

/// Corrects the answer of a hook that runs after a call or a turn. Such a hook objects only with
/// exit 2 or `decision: block`, and whatever else it prints is a remark.
fn read_objection_to_work(answer: Answer, reply: Reply) -> Answer {
    match answer {
        Answer::Ignored {
            cause: Cause::WrongForm,
            ..
        } if reply.blocks_stopping() => Answer::Denies(String::new()),
        Answer::Denies(_) if reply.blocks_stopping() => answer,
        Answer::Ignored {
            cause: Cause::WrongCode | Cause::TimedOut,
            ..
        } => answer,
        _ => Answer::Proceeds,
    }
}

/// Whether the text has Python's `Traceback (most recent call last)`, or a frame of Node's such as
/// `    at main (guard.js:3:9)`. Both exit 1 on an uncaught error, as a mistaken refusal does.
fn is_stack_trace(stderr: &str) -> bool {
    pattern!(r"(?m)^Traceback \(most recent call last\)|^ +at .+:[0-9]+:[0-9]+\)?$")
        .is_match(stderr)
}
