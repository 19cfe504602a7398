//! Remembers what each hook answered, so that no hook is asked the same thing twice.

use std::collections::HashMap;
use std::time::Duration;

use super::sender::HookReply;
use crate::agents::action::Action;
use crate::agents::answer::{Answer, Cause};
use crate::agents::launch::Variation;
use crate::drill::MissingRequirement;
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::hook_input::HookInput;

/// After this many timeouts a hook is assumed to time out again, which saves the wait.
const MAX_TIMEOUTS: usize = 3;
/// A failure that takes this long is treated like a timeout.
const SLOW: Duration = Duration::from_secs(1);

/// One thing that a hook was asked.
#[derive(PartialEq, Eq, Hash)]
pub struct Question {
    /// The hook's position among the agent's hooks.
    pub hook_index: usize,
    pub action: Action,
    pub variation: Variation,
}

/// A call on which a hook crashed, timed out, or refused in a way that the agent ignores.
#[derive(Clone)]
pub struct HookError {
    pub input: HookInput,
    pub reply: HookReply,
}

/// The replies that one agent's hooks have given so far, and the errors among them.
#[derive(Default)]
pub struct Memo {
    replies: HashMap<Question, HookReply>,
    /// Each hook's errors in the project as it is, oldest first, by the hook's index.
    errors: HashMap<usize, Vec<HookError>>,
}

impl Memo {
    pub fn get(&self, question: &Question) -> Option<HookReply> {
        self.replies.get(question).cloned()
    }

    /// Remembers the reply. If the hook went wrong in its normal surroundings, that is also added
    /// to the hook's errors.
    pub fn insert(&mut self, question: Question, reply: HookReply) {
        // An error that a drill provoked by changing the surroundings is that drill's to report.
        let is_error = matches!(
            reply.answer,
            Answer::Ignored { .. } | Answer::FailsClosed(_)
        );
        // A check of the staged files may need a program that only this machine lacks.
        let lacks_checker =
            reply.lack.is_some() && matches!(question.variation, Variation::Staged { .. });
        if is_error && question.variation.is_everyday() && !lacks_checker {
            let errors = self.errors.entry(question.hook_index).or_default();
            errors.push(HookError {
                input: HookInput {
                    action: question.action.clone(),
                    variation: question.variation.clone(),
                },
                reply: reply.clone(),
            });
        }
        self.replies.insert(question, reply);
    }

    /// Whether the hook has been asked about the action, in any surroundings.
    pub fn was_asked(&self, hook: ProjectHook, action: &Action) -> bool {
        self.replies
            .keys()
            .any(|question| question.hook_index == hook.index && question.action == *action)
    }

    /// Whether the hook has let the action through, in any surroundings.
    pub fn has_let_through(&self, hook: ProjectHook, action: &Action) -> bool {
        self.replies.iter().any(|(question, reply)| {
            question.hook_index == hook.index
                && question.action == *action
                && reply.answer.lets_through()
        })
    }

    /// Whether the hook has answered a call that the agent would really send it.
    pub fn has_run(&self, hook: ProjectHook) -> bool {
        self.replies.iter().any(|(question, reply)| {
            question.hook_index == hook.index
                && !matches!(reply.lack, Some(MissingRequirement::Sandbox))
                && hook.is_called_for(&question.action)
        })
    }

    /// Whether the hook has refused a call that the agent would really send it.
    pub fn has_refused(&self, hook: ProjectHook) -> bool {
        self.replies.iter().any(|(question, reply)| {
            question.hook_index == hook.index
                && question.variation.is_everyday()
                && reply.answer.refuses()
                && hook.is_called_for(&question.action)
        })
    }

    /// Whether the sandbox may have decided one of the hook's answers.
    pub fn was_cut_short(&self, hook: ProjectHook) -> bool {
        self.replies
            .iter()
            .any(|(question, reply)| question.hook_index == hook.index && reply.was_cut_short)
    }

    /// Forgets every hook's refusal of the action. Other answers are kept.
    pub fn forget_refusals(&mut self, action: &Action) {
        self.replies
            .retain(|question, reply| question.action != *action || !reply.answer.refuses());
    }

    /// Returns the hook's errors, oldest first.
    pub fn errors(&self, hook: ProjectHook) -> &[HookError] {
        self.errors.get(&hook.index).map_or(&[], Vec::as_slice)
    }

    /// Returns an earlier reply to stand in for this one, if the hook can be expected to take long
    /// and then fail on this action too.
    pub fn expected_slow_failure(&self, hook: ProjectHook, action: &Action) -> Option<HookReply> {
        if let Some(timeout) = self.expected_timeout(hook, action) {
            return Some(HookReply::new(timeout));
        }
        let mut replies = self
            .replies
            .iter()
            .filter(|(question, _)| question.hook_index == hook.index);
        let mut so_far = replies.clone().map(|(_, reply)| reply);
        if let Some(homeless) = so_far.find(|reply| reply.lack == Some(MissingRequirement::Home)) {
            return Some(homeless.clone());
        }
        // It has failed slowly, and in the same way, on every call so far.
        let (_, first) = replies.next()?;
        let mut count = 1;
        for (_, reply) in replies {
            if reply.answer != first.answer || reply.elapsed < SLOW {
                return None;
            }
            count += 1;
        }
        // A refusal for which it lacked nothing is its answer, and another call may get another.
        let is_own_answer =
            first.answer.lets_through() || (first.answer.refuses() && first.lack.is_none());
        let has_failed = !is_own_answer && first.elapsed >= SLOW;
        (has_failed && count >= MAX_TIMEOUTS).then(|| first.clone())
    }

    /// Returns an earlier timeout to stand in for the answer, if the hook can be expected to time
    /// out on this action too: it did on the harmless everyday call with the same tool, such as
    /// `git status`, or on several calls.
    fn expected_timeout(&self, hook: ProjectHook, action: &Action) -> Option<Answer> {
        let timeouts: Vec<&HookError> = self
            .errors
            .get(&hook.index)?
            .iter()
            .filter(|error| error.reply.answer.is_ignored(Cause::TimedOut))
            .collect();

        let everyday = action.everyday_with_same_tool();
        if let Some(timeout) = timeouts.iter().find(|error| error.input.action == everyday) {
            return Some(timeout.reply.answer.clone());
        }
        // A hook that hangs only on faults may well answer an everyday call.
        if *action == everyday {
            return None;
        }
        let timeout = timeouts.get(MAX_TIMEOUTS - 1)?;
        Some(timeout.reply.answer.clone())
    }
}
