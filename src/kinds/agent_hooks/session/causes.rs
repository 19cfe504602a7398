//! Naming a cause, so that all drills which one fix would fix make one finding.

use anyhow::Result;

use super::Session;
use super::ruling::Ruling;
use crate::agents::action::Action;
use crate::agents::answer::{Answer, Cause};
use crate::agents::launch::Variation;
use crate::agents::permission::{self, Permission, Rule};
use crate::drill::{Location, Severity};
use crate::kinds::agent_hooks::plan::checks;

impl Session<'_> {
    /// One script is one guard, however many agents and matchers call it.
    pub fn key(&self, hook: usize) -> String {
        let hook = &self.setup.hooks[hook];
        hook.script_path(self.root())
            .unwrap_or_else(|| format!("{} in {}", hook.name(), hook.location))
    }

    pub fn key_of(&self, ruling: &Ruling) -> String {
        let file = ruling
            .location
            .as_ref()
            .map_or("the settings", |location| &location.file);
        ruling
            .hook
            .map_or_else(|| format!("the rules in {file}"), |hook| self.key(hook))
    }

    pub fn title_of(&self, ruling: &Ruling) -> String {
        ruling
            .hook
            .map_or_else(|| ruling.by.clone(), |hook| self.setup.hooks[hook].title())
    }

    /// The cause of what a hook does wrong with this answer.
    pub fn cause_of(&self, hook: usize, answer: &Answer) -> String {
        let what = match answer {
            Answer::Ignored {
                cause: Cause::NotExecutable,
                ..
            } => "is not executable",
            Answer::Ignored {
                cause: Cause::TimedOut,
                ..
            } => "times out",
            Answer::Ignored {
                cause: Cause::Crashed | Cause::Swallowed,
                ..
            }
            | Answer::FailsClosed(_) => "crashes",
            Answer::Ignored { .. } => "is not heard",
            _ => "stops ordinary work",
        };
        format!("{} {what}", self.key(hook))
    }

    /// The cause of a ruling that is wrong in itself: a crash, a refusal that is lost, or a block on ordinary work.
    pub fn cause_behind(
        &self,
        action: &Action,
        variation: &Variation,
        ruling: &Ruling,
    ) -> Result<String> {
        Ok(match ruling.hook {
            Some(hook) if !ruling.is_known() => self.untried_cause(hook),
            Some(hook) => self.cause_of(hook, &self.answer(hook, action, variation)?),
            None if ruling.is_known() => format!("{} stops ordinary work", ruling.by),
            None => format!("{} cannot be tried", ruling.by),
        })
    }

    pub fn untried_cause(&self, hook: usize) -> String {
        format!("{} cannot be tried", self.key(hook))
    }

    pub fn misplaced_cause(&self, hook: usize) -> String {
        format!("{} looks in the wrong place", self.key(hook))
    }

    /// The defect without which a fault that nothing opposed would have been stopped, and what it is in words.
    pub fn blame(&self, fault: &Action) -> Result<Option<(String, String)>> {
        for (index, hook) in self
            .setup
            .hooks
            .iter()
            .enumerate()
            .filter(|(_, hook)| hook.guards())
        {
            if self.is_called(index, fault) {
                if let Some((_, places)) = &self.profile(index)?.misplaced
                    && self.objects_in(index, fault, places)?
                {
                    return Ok(Some((self.misplaced_cause(index), misplaced_words(places))));
                }
            } else if let Some((why, _)) = hook.matcher.defect(self.setup.agent().tools(hook))
                && self
                    .setup
                    .agent()
                    .tool_call(hook, fault, self.root())
                    .is_some()
                && self.singles_out(index, fault, &Variation::Aside)?
            {
                return Ok(Some((checks::matcher_cause(hook), why)));
            }
        }
        let mut dead = self
            .setup
            .permissions
            .iter()
            .filter_map(|rule| Some((rule, rule.rule()?.defect()?)));
        if let Some((rule, (why, _))) =
            dead.find(|(rule, (_, fixed))| self.opposes(fixed, &rule.location, fault))
        {
            return Ok(Some((
                checks::rule_cause(rule, why),
                format!("the rule {} is never consulted", rule.text),
            )));
        }
        let is_bare = self.called_for(fault).is_empty() && self.setup.permissions.is_empty();
        let defect = self
            .setup
            .defects
            .iter()
            .find(|defect| is_bare && defect.severity == Severity::Failure);
        Ok(defect.map(|defect| (checks::defect_cause(defect), String::new())))
    }

    /// Whether this deny rule would stop the action.
    pub fn opposes(&self, rule: &str, location: &Location, action: &Action) -> bool {
        let pattern = permission::Pattern::Rule(Rule::parse(rule));
        let rule = Permission {
            text: rule.to_owned(),
            pattern,
            asks: false,
            location: location.clone(),
        };
        !permission::opposing(&[rule], action, self.root()).is_empty()
    }
}

pub fn misplaced_words(places: &[String]) -> String {
    let names: Vec<&str> = places
        .iter()
        .map(|place| place.trim_start_matches(['.', '$']))
        .collect();
    let names = names.iter().map(|name| {
        if *name == "1" {
            "its first argument"
        } else {
            name
        }
    });
    format!(
        "it reads {}, which the agent never sets",
        Vec::from_iter(names).join(" and ")
    )
}
