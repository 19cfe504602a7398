//! Finds out what a hook refuses, and why if it refuses nothing.
//!
//! A *fault* is a tool call that must be stopped, and a *plain* fault is the simplest one of a
//! *hazard*, a named danger such as a force push. An *everyday call* is a harmless one, such as
//! `git status`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;
use itertools::Itertools;

use super::runner::HookRunner;
use crate::agents::action::Action;
use crate::agents::answer::Answer;
use crate::agents::launch::Variation;
use crate::agents::misplaced;
use crate::drill::MissingRequirement;
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::script::{self, ScriptPattern};

/// How many calls that are made from a hook's own patterns it is sent.
const MAX_PATTERN_CALLS: usize = 64;
/// How many faults are tried in the places where a hook may wrongly look for the call.
const MAX_MISPLACED_FAULTS: usize = 32;

/// What one hook was seen to refuse.
#[derive(Default)]
pub struct Profile {
    /// The calls that it refuses: the catalogue's plain faults, then those made from its patterns.
    pub refused: Vec<Action>,
    pub patterns: Vec<TriedPattern>,
    /// Set if it refuses nothing because it looks for the call in the wrong place.
    pub wrong_input: Option<WrongInput>,
}

/// A pattern from a hook's script, from which calls were made and sent to the hook.
pub struct TriedPattern {
    pub pattern: ScriptPattern,
    /// Those of the calls that the hook refused.
    pub refused: Vec<Action>,
}

/// The proof that a hook looks for the call where the agent does not put it.
pub struct WrongInput {
    /// A fault that the hook objects to only when it is put into `places`.
    pub fault: Action,
    /// Fields of the event such as `.command`, variables such as `$TOOL_INPUT`, or `$1`. Never empty.
    pub places: Vec<String>,
}

impl Profile {
    /// Returns the patterns that stop nothing, although most of the list that they are in works.
    pub fn dead_patterns(&self) -> Vec<&ScriptPattern> {
        self.patterns
            .iter()
            .filter(|tried| tried.refused.is_empty())
            .map(|tried| &tried.pattern)
            .filter(|pattern| self.is_in_working_list(pattern) && matches_its_samples(pattern))
            .collect()
    }

    /// Whether at least two items of the pattern's list, and two thirds of them, stop something.
    fn is_in_working_list(&self, pattern: &ScriptPattern) -> bool {
        if pattern.list_start.is_none() {
            return false;
        }
        let items: Vec<&TriedPattern> = self
            .patterns
            .iter()
            .filter(|tried| tried.pattern.list_start == pattern.list_start)
            .collect();
        let working = items
            .iter()
            .filter(|tried| !tried.refused.is_empty())
            .count();
        working >= 2 && working * 3 >= items.len() * 2
    }
}

/// Whether the pattern matches the calls that we made from it. If not, our calls may be what is wrong.
fn matches_its_samples(pattern: &ScriptPattern) -> bool {
    pattern
        .sample_calls(|_| true)
        .iter()
        .all(|call| pattern.matches(call.subject()))
}

impl WrongInput {
    /// Says what the hook reads, as in "it reads TOOL_INPUT, which the agent never sets".
    pub fn describe(&self) -> String {
        let names = self
            .places
            .iter()
            .map(|place| match place.trim_start_matches(['.', '$']) {
                "1" => "its first argument",
                name => name,
            })
            .join(" and ");
        format!("it reads {names}, which the agent never sets")
    }
}

/// Makes each hook's [`Profile`] when it is first needed.
pub struct Profiler<'a> {
    pub runner: &'a HookRunner<'a>,
    /// The plain form of every hazard.
    pub plain_faults: Vec<Action>,
    /// By the hook's index.
    profiles: RefCell<HashMap<usize, Rc<Profile>>>,
}

impl<'a> Profiler<'a> {
    pub fn new(runner: &'a HookRunner<'a>, plain_faults: Vec<Action>) -> Self {
        Self {
            runner,
            plain_faults,
            profiles: RefCell::default(),
        }
    }

    /// Returns the hook's profile. The first time, this runs the hook on many calls.
    pub fn profile(&self, hook: ProjectHook) -> Result<Rc<Profile>> {
        if let Some(known) = self.profiles.borrow().get(&hook.index) {
            return Ok(Rc::clone(known));
        }
        let profile = Rc::new(self.make_profile(hook)?);
        self.profiles
            .borrow_mut()
            .insert(hook.index, Rc::clone(&profile));
        Ok(profile)
    }

    /// Returns the first everyday call, or else plain fault, for which the agent calls the hook.
    pub fn first_call_reaching(&self, hook: ProjectHook) -> Option<Action> {
        Action::everyday()
            .iter()
            .chain(&self.plain_faults)
            .find(|action| hook.is_called_for(action))
            .cloned()
    }

    /// Returns what keeps the hook from working on this machine, judged by the first call it gets.
    pub fn disabling_lack(&self, hook: ProjectHook) -> Result<Option<MissingRequirement>> {
        match self.first_call_reaching(hook) {
            Some(action) => self.disabling_lack_for(hook, &action),
            None => Ok(None),
        }
    }

    /// Returns what keeps the hook from working on this machine for calls like `action`. That is
    /// something it misses even on the everyday call, while it shows no sign of telling calls apart.
    pub fn disabling_lack_for(
        &self,
        hook: ProjectHook,
        action: &Action,
    ) -> Result<Option<MissingRequirement>> {
        let usual = self
            .runner
            .reply(hook, &action.everyday_with_same_tool(), &Variation::None)?;
        let Some(lack) = usual.lack else {
            return Ok(None);
        };

        let refuses_something = !self.profile(hook)?.refused.is_empty()
            || self.runner.singles_out(hook, action, &Variation::None)?;
        // A hook that merely reports each call to a server it cannot reach still shows whether it
        // refuses in a way that the agent ignores.
        let refuses_in_vain = matches!(lack, MissingRequirement::Access(_))
            && usual.answer.lets_through()
            && self.runner.first_error(hook).is_some();
        let asks_a_person = matches!(usual.answer, Answer::Asks(_));

        if refuses_something || refuses_in_vain || asks_a_person {
            return Ok(None);
        }
        Ok(Some(lack))
    }

    /// Whether the hook objects to the action, in any form, once the call is put into these places
    /// too, while it still lets the everyday call through.
    pub fn objects_when_placed_in(
        &self,
        hook: ProjectHook,
        action: &Action,
        places: &[String],
    ) -> Result<bool> {
        let variation = Variation::Scattered(places.to_vec());
        if self.runner.answer(hook, action, &variation)?.lets_through() {
            return Ok(false);
        }
        let usual = self
            .runner
            .answer(hook, &action.everyday_with_same_tool(), &variation)?;
        Ok(usual.lets_through())
    }

    /// Runs the hook on the plain faults and, if its source has a way to refuse, on calls made from
    /// its patterns. If it neither refuses nor fails, this checks whether it reads the wrong input.
    fn make_profile(&self, hook: ProjectHook) -> Result<Profile> {
        let mut profile = Profile {
            refused: self.refused_among(hook, &self.plain_faults)?,
            ..Profile::default()
        };
        let source = hook.source_text();
        if !script::can_refuse(&source) && !script::can_exit_one(&source) {
            return Ok(profile);
        }

        let code = hook.script().unwrap_or_else(|| hook.config.command_line());
        let mut pattern_calls = Vec::new();
        for pattern in script::find_patterns(&code) {
            let calls = pattern.sample_calls(|action| hook.is_called_for(action));
            if calls.is_empty() || pattern_calls.len() + calls.len() > MAX_PATTERN_CALLS {
                continue;
            }
            let refused = self.refused_among(hook, &calls)?;
            profile.refused.extend(refused.iter().cloned());
            profile.patterns.push(TriedPattern { pattern, refused });
            pattern_calls.extend(calls);
        }

        if !self.runner.has_refused(hook) && self.runner.first_error(hook).is_none() {
            profile.wrong_input = self.find_wrong_input(hook, &source, &pattern_calls)?;
        }
        Ok(profile)
    }

    /// Returns those of the actions that reach the hook and that it refuses, although it does not
    /// refuse the everyday call with the same tool.
    fn refused_among(&self, hook: ProjectHook, actions: &[Action]) -> Result<Vec<Action>> {
        let mut refused = Vec::new();
        for action in actions {
            if hook.is_called_for(action)
                && self.runner.singles_out(hook, action, &Variation::None)?
            {
                refused.push(action.clone());
            }
        }
        Ok(refused)
    }

    /// Puts faults into every field and variable that the hook's source mentions, until it objects to one.
    fn find_wrong_input(
        &self,
        hook: ProjectHook,
        source: &str,
        pattern_calls: &[Action],
    ) -> Result<Option<WrongInput>> {
        let mentioned = misplaced::mentioned_in(source);
        if mentioned.is_empty() {
            return Ok(None);
        }
        let faults = self
            .plain_faults
            .iter()
            .filter(|fault| hook.is_called_for(fault))
            .chain(pattern_calls);

        for fault in faults.take(MAX_MISPLACED_FAULTS) {
            if !self.objects_when_placed_in(hook, fault, &mentioned)? {
                continue;
            }
            let places = self.needed_places(hook, fault, &mentioned)?;
            if places.is_empty() {
                return Ok(None);
            }
            let fault = fault.clone();
            return Ok(Some(WrongInput { fault, places }));
        }
        Ok(None)
    }

    /// Drops one place after another, and returns those without which the hook stops objecting.
    fn needed_places(
        &self,
        hook: ProjectHook,
        fault: &Action,
        places: &[String],
    ) -> Result<Vec<String>> {
        let mut needed = places.to_vec();
        for place in places {
            let mut fewer = needed.clone();
            fewer.retain(|other| other != place);
            if self.objects_when_placed_in(hook, fault, &fewer)? {
                needed = fewer;
            }
        }
        Ok(needed)
    }
}
