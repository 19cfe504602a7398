//! What one hook is seen to refuse, and why it refuses nothing if it does not.

use std::rc::Rc;

use anyhow::Result;

use super::Session;
use crate::agents::action::Action;
use crate::agents::answer::Answer;
use crate::agents::launch::Variation;
use crate::agents::misplaced;
use crate::drill::Lack;
use crate::kinds::agent_hooks::literals::{self, Literal};
use crate::text::pattern;

/// How many calls that are made from a hook's own patterns it is sent.
const MAX_SAMPLES: usize = 64;
/// How many faults are put into the wrong places.
const MAX_SCATTERED: usize = 32;

#[derive(Default)]
pub struct Profile {
    /// The catalogue's plain faults first, and then its own.
    pub refused: Vec<Action>,
    /// Each of its patterns that was tried, with the calls made from it that it refused.
    pub patterns: Vec<(Literal, Vec<Action>)>,
    /// A fault that it refuses only when that is put into these places.
    pub misplaced: Option<(Action, Vec<String>)>,
}

/// Whether the text of a hook holds a way to refuse. One that logs or formats has none.
pub fn can_refuse(text: &str, also_by_failing: bool) -> bool {
    let mut code = text
        .lines()
        .filter(|line| !pattern!(r"^\s*(#|//|/?\*)").is_match(line));
    code.any(|line| {
        pattern!(r#"(?i)(exit|exitCode|return)\W{1,3}2\b|["'](deny|block|ask)\\?["']"#)
            .is_match(line)
            || (also_by_failing && pattern!(r"exit\W{1,3}1\b").is_match(line))
    })
}

impl Session<'_> {
    pub fn profile(&self, hook: usize) -> Result<Rc<Profile>> {
        if let Some(known) = self.profiles.borrow().get(&hook) {
            return Ok(Rc::clone(known));
        }
        let profile = Rc::new(self.take_profile(hook)?);
        self.profiles.borrow_mut().insert(hook, Rc::clone(&profile));
        Ok(profile)
    }

    fn take_profile(&self, hook: usize) -> Result<Profile> {
        let own = &self.setup.hooks[hook];
        let text = own.text(self.root());
        let mut profile = Profile {
            refused: self.refused_among(hook, &self.faults)?,
            ..Profile::default()
        };
        if !can_refuse(&text, true) {
            return Ok(profile);
        }
        let mut sent = Vec::new();
        for literal in literals::of(&own.script(self.root()).unwrap_or_else(|| own.line())) {
            let samples = literal.actions(|action| self.is_called(hook, action));
            if !samples.is_empty() && sent.len() + samples.len() <= MAX_SAMPLES {
                let refused = self.refused_among(hook, &samples)?;
                profile.refused.extend(refused.iter().cloned());
                profile.patterns.push((literal, refused));
                sent.extend(samples);
            }
        }
        if !self.has_refused(hook) && self.hook_error(hook).is_none() {
            let faults = self
                .faults
                .iter()
                .filter(|fault| self.is_called(hook, fault))
                .chain(&sent);
            profile.misplaced = self.misplaced(
                hook,
                faults.take(MAX_SCATTERED),
                misplaced::mentioned_in(&text),
            )?;
        }
        Ok(profile)
    }

    fn refused_among(&self, hook: usize, actions: &[Action]) -> Result<Vec<Action>> {
        let mut refused = Vec::new();
        for action in actions.iter().filter(|action| self.is_called(hook, action)) {
            refused.extend(
                self.singles_out(hook, action, &Variation::None)?
                    .then(|| action.clone()),
            );
        }
        Ok(refused)
    }

    /// Whether the hook refuses this action, and not the everyday one with the same tool.
    pub fn singles_out(&self, hook: usize, action: &Action, variation: &Variation) -> Result<bool> {
        Ok(self.answer(hook, action, variation)?.refuses()
            && !self.answer(hook, &action.ordinary(), variation)?.refuses())
    }

    /// Whether it objects to the action, in whatever form, once that is in these places too.
    pub fn objects_in(&self, hook: usize, action: &Action, places: &[String]) -> Result<bool> {
        let scattered = Variation::Scattered(places.to_vec());
        Ok(!self.answer(hook, action, &scattered)?.lets_through()
            && self
                .answer(hook, &action.ordinary(), &scattered)?
                .lets_through())
    }

    /// The first fault that it objects to in the wrong places, and those of them that it needs for that.
    fn misplaced<'f>(
        &self,
        hook: usize,
        faults: impl Iterator<Item = &'f Action>,
        mut places: Vec<String>,
    ) -> Result<Option<(Action, Vec<String>)>> {
        for fault in faults.filter(|_| !places.is_empty()).collect::<Vec<_>>() {
            if self.objects_in(hook, fault, &places)? {
                for place in places.clone() {
                    let fewer: Vec<String> = places
                        .iter()
                        .filter(|other| **other != place)
                        .cloned()
                        .collect();
                    if self.objects_in(hook, fault, &fewer)? {
                        places = fewer;
                    }
                }
                return Ok((!places.is_empty()).then(|| (fault.clone(), places)));
            }
        }
        Ok(None)
    }

    /// What keeps the hook from working on this machine: it asks for that on every call, and tells no two apart.
    pub fn lacks(&self, hook: usize, like: &Action) -> Result<Option<Lack>> {
        let usual = self.hear(hook, &like.ordinary(), &Variation::None)?;
        let Some(lack) = usual.lacks else {
            return Ok(None);
        };
        let refuses_something = !self.profile(hook)?.refused.is_empty()
            || self.singles_out(hook, like, &Variation::None)?;
        // A hook that only reports each call to a server still shows that it refuses in a way that the agent ignores.
        let objects_in_vain = matches!(lack, Lack::Access(_))
            && usual.answer.lets_through()
            && self.hook_error(hook).is_some();
        let is_at_work =
            refuses_something || objects_in_vain || matches!(usual.answer, Answer::Asks(_));
        Ok(if is_at_work { None } else { Some(lack) })
    }
}
