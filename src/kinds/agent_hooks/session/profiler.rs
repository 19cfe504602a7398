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
use crate::kinds::agent_hooks::hook_input::HookInput;
use crate::kinds::agent_hooks::session::learning::{self, CountedRule, Learned, refusals};

/// How many faults are tried in the places where a hook may wrongly look for the call.
const MAX_MISPLACED_FAULTS: usize = 32;

/// What one hook was seen to refuse.
#[derive(Default)]
pub struct Profile {
    /// The calls that it refuses: the catalogue's plain faults, then those made from its patterns.
    pub refused: Vec<Action>,
    pub learned: Learned,
    /// Set if it refuses nothing because it looks for the call in the wrong place.
    pub wrong_input: Option<WrongInput>,
}

/// The proof that a hook looks for the call where the agent does not put it.
pub struct WrongInput {
    /// A fault that the hook objects to only when it is put into `places`.
    pub fault: Action,
    /// Fields of the event such as `.command`, variables such as `$TOOL_INPUT`, or `$1`. Never empty.
    pub places: Vec<String>,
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
        if let Some(known) = self.known_profile(hook) {
            return Ok(known);
        }
        let profile = Rc::new(self.make_profile(hook)?);
        self.profiles
            .borrow_mut()
            .insert(hook.index, Rc::clone(&profile));
        Ok(profile)
    }

    /// Returns the hook's profile if some drill has needed it.
    pub fn known_profile(&self, hook: ProjectHook) -> Option<Rc<Profile>> {
        self.profiles.borrow().get(&hook.index).cloned()
    }

    /// Returns the rules that were learned of the hook's script. One script may be listed under
    /// several matchers, and a rule has fired if it did under any of them.
    pub fn rules_of_script(&self, hook: ProjectHook) -> Vec<CountedRule> {
        let mut all = Vec::new();
        for other in self.runner.guards().hooks() {
            if let Some(profile) = self.known_profile(other)
                && other.finding_key() == hook.finding_key()
            {
                all.push(profile);
            }
        }
        let learned: Vec<&Learned> = all.iter().map(|profile| &profile.learned).collect();
        learning::count_rules(&learned)
    }

    /// Returns the first everyday call, or else plain fault or made-up call, for which the agent calls the hook.
    pub fn first_call_reaching(&self, hook: ProjectHook) -> Option<Action> {
        Action::everyday()
            .iter()
            .chain(&self.plain_faults)
            .find(|action| hook.is_called_for(action))
            .cloned()
            .or_else(|| learning::first_call(hook))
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
        let usual = match self.runner.control_reply(hook, action, &Variation::None)? {
            Some(reply) => reply,
            None => self.runner.reply(hook, action, &Variation::None)?,
        };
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

    /// Runs the hook on the plain faults, and learns its own rules. If it neither refuses nor fails,
    /// this checks whether it reads the wrong input.
    fn make_profile(&self, hook: ProjectHook) -> Result<Profile> {
        let mut profile = Profile::default();
        if hook.config.moment.is_before_a_call() {
            profile.refused = self.refused_among(hook, &self.plain_faults)?;
        }
        profile.learned = learning::learn(self.runner, hook)?;
        for input in profile.learned.real_refusals() {
            if input.variation == Variation::None {
                profile.refused.push(input.action.clone());
            }
        }

        let source = hook.source_text();
        if hook.config.moment.is_before_a_call()
            && (refusals::can_refuse(&source) || refusals::can_exit_one(&source))
            && !self.runner.has_refused(hook)
            && self.runner.first_error(hook).is_none()
        {
            let patterns = profile.learned.patterns.iter();
            let sent = patterns.flat_map(|rule| &rule.sent);
            let pattern_calls: Vec<Action> = sent.map(|input| input.action.clone()).collect();
            profile.wrong_input = self.find_wrong_input(hook, &source, &pattern_calls)?;
        }
        Ok(profile)
    }

    /// Returns those of the actions that reach the hook and that it refuses, although it does not
    /// refuse the everyday call with the same tool.
    fn refused_among(&self, hook: ProjectHook, actions: &[Action]) -> Result<Vec<Action>> {
        let reaching = actions.iter().filter(|action| hook.is_called_for(action));
        let questions: Vec<_> = reaching
            .clone()
            .map(|action| (hook, HookInput::from(action.clone())))
            .collect();
        self.runner.prefetch(&questions)?;

        let mut refused = Vec::new();
        for action in reaching {
            if self.runner.singles_out(hook, action, &Variation::None)? {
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
