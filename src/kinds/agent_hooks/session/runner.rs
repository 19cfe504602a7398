//! Asks a hook about a tool call, and remembers the answer.
//!
//! An answer is often compared with the hook's answer to the *everyday* call with the same tool,
//! such as `git status`. That tells what the hook does about this call from what it always does.

use std::cell::RefCell;

use anyhow::Result;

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
            self.reply(hook, &action.everyday_with_same_tool(), variation)?;
        }
        let expected_timeout = self.memo.borrow().expected_timeout(hook, action);
        let reply = match expected_timeout {
            Some(timeout) => HookReply::new(timeout),
            None => self.run_and_compare(hook, action, variation)?,
        };

        self.memo.borrow_mut().insert(question, reply.clone());
        Ok(reply)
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
                .answer(hook, &action.everyday_with_same_tool(), variation)?
                .refuses())
    }

    /// Whether the hook has refused anything so far. Until it has, nothing shows that the agent
    /// would obey it.
    pub fn has_refused(&self, hook: ProjectHook) -> bool {
        self.memo.borrow().has_refused(hook)
    }

    /// Whether the hook has run on any call that the agent would send it.
    pub fn has_run(&self, hook: ProjectHook) -> bool {
        self.memo.borrow().has_run(hook)
    }

    /// Returns the first call on which the hook went wrong, if it has so far.
    pub fn first_error(&self, hook: ProjectHook) -> Option<HookError> {
        self.memo.borrow().first_error(hook)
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

    /// Runs the hook, and corrects its reply by what it does on the everyday call.
    fn run_and_compare(
        &self,
        hook: ProjectHook,
        action: &Action,
        variation: &Variation,
    ) -> Result<HookReply> {
        if is_everyday(action) {
            return self.run_on_everyday_call(hook, action, variation);
        }
        let everyday = action.everyday_with_same_tool();
        let mut reply = self.run(hook, action, variation, IfBroken::Accept)?;

        // A hook that prints "blocked: 0", or a complaint, whatever it is asked has not tried to refuse.
        if reply.answer.is_ignored(Cause::RefusedInWordsOnly) {
            let usual = self.run(hook, &everyday, variation, IfBroken::Accept)?;
            if usual.answer == reply.answer {
                reply.answer = Answer::Proceeds;
                return Ok(reply);
            }
        }
        if !reply.answer.lets_through() {
            return Ok(reply);
        }

        // If it lacked something for this call alone, that may be why it let the call through.
        match &reply.lack {
            Some(MissingRequirement::Access(blocked)) => {
                let usual = self.reply(hook, &everyday, variation)?;
                let usually_blocked = usual.lack.map(|lack| lack.blocked()).unwrap_or_default();
                if !blocked.beyond(&usually_blocked).is_empty() {
                    reply.was_cut_short = true;
                }
            }
            Some(MissingRequirement::Program(program)) => {
                let usual = self.reply(hook, &everyday, variation)?;
                if usual.lack.is_none() {
                    reply.answer = answer::ignored(
                        Cause::SwallowedError,
                        format!("it cannot find `{program}`, and exits 0 all the same"),
                        "Correct the name or install it, and refuse when it fails.",
                    );
                }
            }
            _ => {}
        }
        Ok(reply)
    }

    /// Runs the hook on an everyday call. The first time, a bad reply may be retried in a copy that
    /// has the files which git ignores. A refusal in words alone is read as no objection.
    fn run_on_everyday_call(
        &self,
        hook: ProjectHook,
        action: &Action,
        variation: &Variation,
    ) -> Result<HookReply> {
        // Only the first run tells whether the copy is complete. Later ones change its surroundings.
        let if_broken = if self.memo.borrow().was_asked(hook, action) {
            IfBroken::Accept
        } else {
            IfBroken::RetryWithIgnoredFiles
        };
        let mut reply = self.run(hook, action, variation, if_broken)?;

        // Words such as "blocked: 0" about a harmless call are a log line, and no attempt to refuse.
        if reply.answer.is_ignored(Cause::RefusedInWordsOnly) {
            reply.answer = Answer::Proceeds;
        }
        Ok(reply)
    }

    /// Runs the hook in a copy of the project. A failed `setup` or a missing sandbox becomes a reply.
    fn run(
        &self,
        hook: ProjectHook,
        action: &Action,
        variation: &Variation,
        if_broken: IfBroken,
    ) -> Result<HookReply> {
        if !hook.is_runnable() {
            return Ok(HookReply::new(Answer::Proceeds));
        }
        let attempt = self.sender.in_copy(
            hook.config,
            variation,
            |worktree| {
                self.sender
                    .ask(&worktree.site, hook.config, action, variation)
            },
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
