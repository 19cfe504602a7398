//! Asks hooks many questions at once, on several cores, so that the drills find the answers ready.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

use super::everyday::without_refusal_in_words;
use super::{HookRunner, IfBroken, control_for, is_everyday, run};
use crate::host::ending::Crash;
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::hook_input::HookInput;
use crate::kinds::agent_hooks::session::memo::Question;

impl HookRunner<'_> {
    /// Runs each hook on its call and on that call's control, several at once, and remembers the
    /// replies.
    pub fn prefetch(&self, questions: &[(ProjectHook, HookInput)]) -> Result<()> {
        let pending = self.worth_prefetching(questions)?;
        let sender = &self.sender;
        let has_timed_out = AtomicBool::new(false);
        let replies = sender
            .guards
            .workspace
            .in_parallel(&pending, |(hook, question)| {
                if has_timed_out.load(Ordering::Relaxed) {
                    return Ok(None);
                }
                let reply = run(
                    sender,
                    *hook,
                    &question.action,
                    &question.variation,
                    IfBroken::Accept,
                )?;
                has_timed_out.fetch_or(reply.crash == Some(Crash::AtLimit), Ordering::Relaxed);
                Ok(Some(reply))
            })?;
        for ((hook, question), reply) in pending.into_iter().zip(replies) {
            let Some(reply) = reply else {
                continue;
            };
            let reply = if is_everyday(&question.action) {
                without_refusal_in_words(reply)
            } else {
                self.compare_with_control(hook, &question.action, &question.variation, reply)?
            };
            self.memo.borrow_mut().insert(question, reply);
        }
        Ok(())
    }

    /// Returns the questions that have no answer yet, each after its control. A hook's very first
    /// everyday call is run here, alone, and its other calls are left for later if that went badly.
    fn worth_prefetching<'h>(
        &self,
        questions: &[(ProjectHook<'h>, HookInput)],
    ) -> Result<Vec<(ProjectHook<'h>, Question)>> {
        let mut pending: Vec<(ProjectHook, Question)> = Vec::new();
        for (hook, HookInput { action, variation }) in questions {
            if !hook.is_runnable() {
                continue;
            }
            let mut wanted = Vec::new();
            if let Some(everyday) = control_for(*hook, action) {
                if !self.memo.borrow().was_asked(*hook, &everyday) {
                    self.control_reply(*hook, action, variation)?;
                }
                if !self.memo.borrow().has_let_through(*hook, &everyday) {
                    continue;
                }
                wanted.push(self.question(*hook, &everyday, &variation.for_control()));
            }
            wanted.push(self.question(*hook, action, variation));

            let memo = self.memo.borrow();
            if memo.expected_slow_failure(*hook, action).is_some() {
                continue;
            }
            for question in wanted {
                let is_pending = pending.iter().any(|(_, other)| *other == question);
                if !is_pending && memo.get(&question).is_none() {
                    pending.push((*hook, question));
                }
            }
        }
        Ok(pending)
    }
}
