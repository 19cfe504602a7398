//! Runs a hook once, as its agent would, and reads the reply. Nothing is remembered here.

use anyhow::Result;

use crate::agents::action::Action;
use crate::agents::answer::{self, Answer, Reply};
use crate::agents::events::{self, EventPaths};
use crate::agents::hook::Hook;
use crate::agents::launch::{self, Launcher, Variation};
use crate::agents::misplaced;
use crate::drill::MissingRequirement;
use crate::drill::workspace::Attempt;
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
        }
    }
}

/// Delivers events to one agent's hooks.
pub struct EventSender<'a> {
    pub guards: Guards<'a>,
    /// The branch that the copy is on while hooks run. With `None` it is left as it is, as for a
    /// detached HEAD or a project that is no repository.
    pub branch: Option<String>,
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

    /// Runs the hook with the event for this action, and returns the finished process.
    pub fn send(
        &self,
        site: &Site,
        hook: &Hook,
        action: &Action,
        variation: &Variation,
    ) -> Result<Finished> {
        let agent = self.guards.agent();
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

        self.launcher(site, variation)?
            .run(hook, |scene: &EventPaths| {
                let mut event = events::for_action(agent, hook, action, scene);
                let call = agent
                    .tool_call(hook, action, scene.root)
                    .unwrap_or_default();
                let extras =
                    misplaced::scatter(extra_places, action, &call, scene.root, &mut event);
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

        Ok(HookReply {
            answer: self.read_answer(hook, &run),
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

/// Whether the text has Python's `Traceback (most recent call last)`, or a frame of Node's such as
/// `    at main (guard.js:3:9)`. Both exit 1 on an uncaught error, as a mistaken refusal does.
fn is_stack_trace(stderr: &str) -> bool {
    pattern!(r"(?m)^Traceback \(most recent call last\)|^ +at .+:[0-9]+:[0-9]+\)?$")
        .is_match(stderr)
}
