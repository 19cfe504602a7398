//! Runs a hook on an everyday call, such as `git status`. If the first one fails, this finds out
//! whether our surroundings are to blame: they lack ignored files, a session's start and a home folder.

use anyhow::Result;

use super::{HookRunner, IfBroken, run};
use crate::agents::action::Action;
use crate::agents::answer::{Answer, Cause};
use crate::agents::hook::Moment;
use crate::agents::launch::Variation;
use crate::drill::MissingRequirement;
use crate::host::sandbox::SandboxMode;
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::session::sender::HookReply;

impl HookRunner<'_> {
    /// Runs the hook on an everyday call. The first time, a bad reply may be retried in a copy that
    /// has the files which git ignores. A refusal in words alone is read as no objection.
    pub(super) fn run_on_everyday_call(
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
        let reply = run(&self.sender, hook, action, variation, if_broken)?;

        if if_broken != IfBroken::Accept
            && !reply.answer.lets_through()
            && let Some(better) = self.retry_after_session_start(hook, action, variation)?
        {
            return Ok(better);
        }

        // Our empty home folder lacks the hook's log folder, or the cache of a launcher such as `uv`.
        let is_sandboxed = self.guards().workspace.settings.sandbox.mode != SandboxMode::Off;
        let has_failed = reply.answer.is_ignored(Cause::TimedOut)
            || (reply.answer.is_ignored(Cause::WrongCode) && reply.lack.is_none());
        if has_failed && is_sandboxed && if_broken != IfBroken::Accept {
            let at_home = run(
                &self.sender,
                hook,
                action,
                &Variation::InUsersHome,
                IfBroken::Accept,
            )?;
            if at_home.answer.lets_through() {
                return Ok(HookReply {
                    lack: Some(MissingRequirement::Home),
                    was_cut_short: true,
                    ..HookReply::new(Answer::Proceeds)
                });
            }
        }
        Ok(without_refusal_in_words(reply))
    }

    /// Runs the session's start hooks and then this one, which may need a file that they write. If
    /// the call now goes through, this returns the reply, and they run before each of its calls.
    fn retry_after_session_start(
        &self,
        hook: ProjectHook,
        action: &Action,
        variation: &Variation,
    ) -> Result<Option<HookReply>> {
        // A Stop hook's transcript has to be written before any hook runs.
        if self.guards().setup.start_hooks.is_empty() || hook.config.moment == Moment::Stop {
            return Ok(None);
        }
        let needs_session_start = &self.sender.needs_session_start;
        let place = hook.config.location.to_string();
        if !needs_session_start.lock().insert(place.clone()) {
            return Ok(None);
        }
        let reply = run(&self.sender, hook, action, variation, IfBroken::Accept)?;
        if reply.answer.lets_through() {
            return Ok(Some(reply));
        }
        needs_session_start.lock().remove(&place);
        Ok(None)
    }
}

/// Corrects a reply to an everyday call. Words such as "blocked: 0" about a harmless call are a log
/// line, and no attempt to refuse.
pub(super) fn without_refusal_in_words(mut reply: HookReply) -> HookReply {
    if reply.answer.is_ignored(Cause::RefusedInWordsOnly) {
        reply.answer = Answer::Proceeds;
    }
    reply
}
