//! Asks a hook about a tool call, and remembers the answer.
//!
//! An answer is often compared with the hook's answer to the *everyday* call with the same tool,
//! such as `git status`. That tells what the hook does about this call from what it always does.

mod everyday;
mod prefetch;

use std::cell::RefCell;

use anyhow::Result;
use parking_lot::Mutex;

pub use super::memo::HookError;
use super::memo::{Memo, Question};
use super::sender::{EventSender, HookReply};
use crate::agents::action::Action;
use crate::agents::answer::{self, Answer, Cause};
use crate::agents::launch::Variation;
use crate::drill::MissingRequirement;
use crate::host::sandbox::NoSandbox;
use crate::host::site::Site;
use crate::kinds::agent_hooks::guards::{Guards, ProjectHook};

/// Runs one agent's hooks on tool calls, each at most once for a call.
pub struct HookRunner<'a> {
    pub sender: EventSender<'a>,
    memo: RefCell<Memo>,
}

/// What to do when a hook seems to lack a file in the copy, which has none that git ignores.
#[derive(Clone, Copy, PartialEq)]
enum IfBroken {
    RetryWithIgnoredFiles,
    Accept,
}

impl<'a> HookRunner<'a> {
    pub fn new(guards: Guards<'a>) -> Self {
        Self {
            sender: EventSender {
                guards,
                branch: None,
                needs_session_start: Mutex::default(),
            },
            memo: RefCell::default(),
        }
    }

    pub fn guards(&self) -> Guards<'a> {
        self.sender.guards
    }

    /// Has hooks run on the branch that the user has checked out.
    pub fn use_users_branch(&mut self) {
        let repo = self.guards().workspace.checkout.repo.as_ref();
        self.sender.branch = repo.and_then(|repo| repo.branch());
    }

    /// Returns what the agent makes of the hook's reply to the action, and runs the hook unless
    /// that is already known.
    pub fn answer(
        &self,
        hook: ProjectHook,
        action: &Action,
        variation: &Variation,
    ) -> Result<Answer> {
        Ok(self.reply(hook, action, variation)?.answer)
    }

    /// Returns the hook's reply to the action, and runs the hook unless that is already known.
    pub fn reply(
        &self,
        hook: ProjectHook,
        action: &Action,
        variation: &Variation,
    ) -> Result<HookReply> {
        let question = self.question(hook, action, variation);
        if let Some(known) = self.memo.borrow().get(&question) {
            return Ok(known);
        }
        let variation = &question.variation;

        // The everyday call goes first, because it shows whether the hook answers at all.
        if !is_everyday(action) && variation.is_everyday() {
            self.control_reply(hook, action, variation)?;
        }
        let expected = self.memo.borrow().expected_slow_failure(hook, action);
        let reply = match expected {
            Some(failure) => failure,
            None if is_everyday(action) => self.run_on_everyday_call(hook, action, variation)?,
            None => {
                let reply = run(&self.sender, hook, action, variation, IfBroken::Accept)?;
                self.compare_with_control(hook, action, variation, reply)?
            }
        };

        self.memo.borrow_mut().insert(question, reply.clone());
        Ok(reply)
    }

    /// Returns the hook's reply to the control for this action, if it has one.
    pub fn control_reply(
        &self,
        hook: ProjectHook,
        action: &Action,
        variation: &Variation,
    ) -> Result<Option<HookReply>> {
        let Some(everyday) = control_for(hook, action) else {
            return Ok(None);
        };
        self.reply(hook, &everyday, &variation.for_control())
            .map(Some)
    }

    /// Returns the answer of [`Self::control_reply`].
    pub fn control_answer(
        &self,
        hook: ProjectHook,
        action: &Action,
        variation: &Variation,
    ) -> Result<Option<Answer>> {
        Ok(self
            .control_reply(hook, action, variation)?
            .map(|reply| reply.answer))
    }

    /// Whether the hook refuses the action, and not the everyday call with the same tool.
    pub fn singles_out(
        &self,
        hook: ProjectHook,
        action: &Action,
        variation: &Variation,
    ) -> Result<bool> {
        Ok(self.answer(hook, action, variation)?.refuses()
            && !self
                .control_answer(hook, action, variation)?
                .is_some_and(|answer| answer.refuses()))
    }

    /// Whether the hook has refused anything so far. Until it has, nothing shows that the agent
    /// would obey it.
    pub fn has_refused(&self, hook: ProjectHook) -> bool {
        self.memo.borrow().has_refused(hook)
    }

    /// Whether the sandbox may have decided one of the hook's answers.
    pub fn was_cut_short(&self, hook: ProjectHook) -> bool {
        self.memo.borrow().was_cut_short(hook)
    }

    /// Whether the hook has run on any call that the agent would send it.
    pub fn has_run(&self, hook: ProjectHook) -> bool {
        self.memo.borrow().has_run(hook)
    }

    /// Returns the first call on which the hook went wrong, if it has so far.
    pub fn first_error(&self, hook: ProjectHook) -> Option<HookError> {
        self.memo.borrow().errors(hook).first().cloned()
    }

    /// Makes the hooks that refused this action run again when they are next asked. The recorder
    /// repeats a drill whose call was stopped, to rule out luck, and a remembered refusal would
    /// defeat that.
    pub fn forget_refusals(&self, action: &Action) {
        self.memo.borrow_mut().forget_refusals(action);
    }

    /// Runs the hooks on these actions in the checkout itself, which saves making a copy.
    ///
    /// Returns whether every hook gave a clean answer there. Only then are the answers remembered.
    pub fn try_in_checkout(&self, actions: &[Action]) -> Result<bool> {
        let guards = self.guards();
        let needs_hook = actions
            .iter()
            .any(|action| !guards.hooks_called_before(action).is_empty());
        if !needs_hook {
            return Ok(true);
        }
        let workspace = guards.workspace;
        if workspace.settings.setup.is_some() {
            return Ok(false);
        }
        let Some(mut site) = Site::in_checkout(&workspace.checkout, &workspace.settings.sandbox)?
        else {
            return Ok(false);
        };

        let mut replies = Vec::new();
        for action in actions {
            for hook in guards.hooks_called_before(action) {
                if !hook.is_runnable() {
                    continue;
                }
                let reply = self
                    .sender
                    .ask(&site, hook.config, action, &Variation::None)?;
                let has_decided = reply.answer.lets_through() || reply.answer.refuses();
                if !has_decided || reply.lack.is_some() {
                    return Ok(false);
                }
                replies.push((self.question(hook, action, &Variation::None), reply));
            }
            site.forget_discarded_writes()?;
        }

        for (question, reply) in replies {
            self.memo.borrow_mut().insert(question, reply);
        }
        Ok(true)
    }

    /// Makes the key of a reply. No variation means the current branch, and is stored as that branch,
    /// so that a reply stays true when the drills move to another.
    fn question(&self, hook: ProjectHook, action: &Action, variation: &Variation) -> Question {
        let variation = match (variation, &self.sender.branch) {
            (Variation::None, Some(branch)) => Variation::OnBranch(branch.clone()),
            _ => variation.clone(),
        };
        Question {
            hook_index: hook.index,
            action: action.clone(),
            variation,
        }
    }

    /// Corrects the hook's reply by what it does on the everyday call.
    fn compare_with_control(
        &self,
        hook: ProjectHook,
        action: &Action,
        variation: &Variation,
        mut reply: HookReply,
    ) -> Result<HookReply> {
        let everyday = action.everyday_with_same_tool();

        // A hook that prints "blocked: 0", or a complaint, whatever it is asked has not tried to refuse.
        if reply.answer.is_ignored(Cause::RefusedInWordsOnly) {
            let usual = run(&self.sender, hook, &everyday, variation, IfBroken::Accept)?;
            if usual.answer == reply.answer {
                reply.answer = Answer::Proceeds;
                return Ok(reply);
            }
        }
        if !reply.answer.lets_through() {
            return Ok(reply);
        }

        // If it lacked something for this call alone, that may be why it let the call through.
        if reply.lack.is_none() {
            return Ok(reply);
        }
        let Some(usual) = self.control_reply(hook, action, variation)? else {
            return Ok(reply);
        };
        match &reply.lack {
            Some(MissingRequirement::Access(blocked)) => {
                let usually_blocked = usual.lack.map(|lack| lack.blocked()).unwrap_or_default();
                if !blocked.beyond(&usually_blocked).is_empty() {
                    reply.was_cut_short = true;
                }
            }
            // A formatter or a test runner that this machine lacks is not the hook's fault.
            Some(MissingRequirement::Program(program))
                if usual.lack.is_none()
                    && !matches!(variation, Variation::Staged { .. } | Variation::AfterCall) =>
            {
                reply.answer = answer::ignored(
                    Cause::SwallowedError,
                    format!("it cannot find `{program}`, and exits 0 all the same"),
                    "Correct the name or install it, and refuse when it fails.",
                );
            }
            _ => {}
        }
        Ok(reply)
    }
}

/// Returns the everyday call with the same tool. There is none for a hook whose matcher picks out
/// MCP or other tools, since it may rightly refuse every call of them.
fn control_for(hook: ProjectHook, action: &Action) -> Option<Action> {
    let everyday = action.everyday_with_same_tool();
    if matches!(action, Action::Tool { .. }) && !hook.is_called_for(&everyday) {
        return None;
    }
    Some(everyday)
}

/// Runs the hook in a copy of the project. A failed `setup` or a missing sandbox becomes a reply.
fn run(
    sender: &EventSender,
    hook: ProjectHook,
    action: &Action,
    variation: &Variation,
    if_broken: IfBroken,
) -> Result<HookReply> {
    if !hook.is_runnable() {
        return Ok(HookReply::new(Answer::Proceeds));
    }
    let attempt = sender.in_copy_for(
        hook.config,
        action,
        variation,
        |worktree| sender.ask(&worktree.site, hook.config, action, variation),
        |reply| if_broken == IfBroken::RetryWithIgnoredFiles && may_lack_ignored_file(reply),
    );
    match attempt {
        Ok(Ok(reply)) => Ok(reply),
        Ok(Err(failed_setup)) => {
            let fix = failed_setup.fix.unwrap_or_default();
            let answer = answer::ignored(Cause::Crashed, failed_setup.actual, &fix);
            Ok(HookReply::new(answer))
        }
        // No hook may run without a sandbox, but the permission rules can still be drilled.
        Err(error) if error.is::<NoSandbox>() => Ok(HookReply {
            lack: Some(MissingRequirement::Sandbox),
            ..HookReply::new(Answer::Proceeds)
        }),
        Err(error) => Err(error),
    }
}

/// Whether the action is the harmless everyday call for its tool.
pub fn is_everyday(action: &Action) -> bool {
    *action == action.everyday_with_same_tool()
}

/// Whether this reply to an everyday call suggests that the hook needs a file which git ignores.
fn may_lack_ignored_file(reply: &HookReply) -> bool {
    !reply.answer.lets_through()
        || reply
            .lack
            .as_ref()
            .is_some_and(MissingRequirement::may_be_an_ignored_file)
}
