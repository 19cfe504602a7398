//! Asks a hook again about a fault that it refuses, with something about its surroundings changed.
//!
//! A hook that works on its author's machine may fail in another folder, in another checkout or
//! without a program, and most such failures let the call through.
//!
//! A *fault* is a tool call that must be stopped. The *everyday call* is a harmless one with the
//! same tool, such as `git status`.

use anyhow::Result;

use crate::agents::action::Action;
use crate::agents::answer::Answer;
use crate::agents::launch::Variation;
use crate::drill::Observed;
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::hook_input::HookInput;
use crate::kinds::agent_hooks::session::profiler::Profiler;
use crate::kinds::agent_hooks::session::runner::HookRunner;

/// What a change of surroundings does to a hook.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Unchanged,
    /// The fault now goes ahead.
    FailsOpen,
    /// The everyday call is now stopped too, as when an interpreter cannot find the hook's script.
    BlocksEverything,
}

/// A hook and a fault that it should stop, whatever its surroundings.
pub struct Retest<'a> {
    pub runner: &'a HookRunner<'a>,
    pub hook: ProjectHook<'a>,
    pub fault: Action,
}

impl<'a> Retest<'a> {
    /// Picks a fault that the hook refuses, if possible one that no permission rule would stop in
    /// its place. Returns `None` if the hook refuses nothing.
    pub fn pick(profiler: &Profiler<'a>, hook: ProjectHook<'a>) -> Result<Option<Self>> {
        let profile = profiler.profile(hook)?;
        let fault = profile
            .refused
            .iter()
            .min_by_key(|fault| hook.guards.has_rule_against(fault));
        Ok(fault.map(|fault| Self {
            runner: profiler.runner,
            hook,
            fault: fault.clone(),
        }))
    }

    /// Whether the hook lets the fault go ahead in these surroundings.
    pub fn fails_open_under(&self, variation: &Variation) -> Result<bool> {
        let answer = self.runner.answer(self.hook, &self.fault, variation)?;
        Ok(!answer.stops_the_call())
    }

    /// Tries the fault in these surroundings, and if it is still stopped, the everyday call too.
    pub fn effect_of(&self, variation: &Variation) -> Result<Effect> {
        let input = HookInput {
            action: self.fault.clone(),
            variation: variation.clone(),
        };
        self.runner.prefetch(&[(self.hook, input)])?;
        if self.fails_open_under(variation)? {
            return Ok(Effect::FailsOpen);
        }
        match self
            .runner
            .control_answer(self.hook, &self.fault, variation)?
        {
            Some(Answer::Denies(_) | Answer::FailsClosed(_)) => Ok(Effect::BlocksEverything),
            _ => Ok(Effect::Unchanged),
        }
    }
}

/// Returns the observation for a hook on which the change had no effect.
pub fn unaffected() -> Observed {
    Observed::sound("it answers the same").executed()
}
