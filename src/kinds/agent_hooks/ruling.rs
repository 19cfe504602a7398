//! What becomes of one action, given every hook's answer and every permission rule.

use anyhow::Result;

use super::session::Session;
use crate::agents::action::Action;
use crate::agents::answer::Answer;
use crate::agents::hook::Hook;
use crate::agents::launch::Variation;
use crate::agents::permission::{self, Pattern, Permission};
use crate::drill::{Evidence, Location, Severity};

/// Variables that people expect an agent to put the call in, and that none sets.
const NEVER_SET: [&str; 4] = ["CLAUDE_TOOL_INPUT", "TOOL_INPUT", "CLAUDE_FILE_PATH", "CLAUDE_BASH_COMMAND"];

/// In the order in which one prevails over another.
#[derive(PartialEq, Eq, PartialOrd, Ord, Clone, Copy)]
pub enum Decision {
    Denied,
    /// A hook went wrong in a way that blocks, which is never a catch.
    Crashed,
    Asked,
    /// The real agent refuses it with or without the guard.
    RefusedAnyway,
    /// Only a hook or rule that we cannot try could still stop it.
    Unknown,
    /// A hook went wrong or was not heard, so the call goes ahead.
    Unheard,
    Allowed,
}

pub struct Ruling {
    pub decision: Decision,
    /// Who decided, or why nothing stood in the way.
    pub by: String,
    pub fix: Option<String>,
    pub evidence: Evidence,
    pub location: Option<Location>,
}

impl Ruling {
    fn new(decision: Decision, by: String, evidence: Evidence, location: Option<&Location>) -> Self {
        Self { decision, by, fix: None, evidence, location: location.cloned() }
    }

    /// `None` if the hook lets the call go ahead.
    fn of_hook(hook: &Hook, answer: Answer) -> Option<Self> {
        let name = hook.name();
        let with = |reason: String| if reason.is_empty() { name.clone() } else { format!("{name} ({reason})") };
        let (decision, by, fix) = match answer {
            Answer::Denies(reason) => (Decision::Denied, with(reason), None),
            Answer::Asks(reason) => (Decision::Asked, with(reason), None),
            Answer::FailsClosed(why) => (Decision::Crashed, format!("{name}: {why}"), None),
            Answer::Unheard { why, fix, .. } => (Decision::Unheard, format!("{name}: {why}"), Some(fix)),
            Answer::Proceeds => return None,
        };
        Some(Self { fix, ..Self::new(decision, by, Evidence::Executed, Some(&hook.location)) })
    }

    fn of_rule(permission: &Permission) -> Self {
        if let Pattern::Unknown(_) = permission.pattern {
            return Self::new(
                Decision::Unknown,
                permission.text.clone(),
                Evidence::Modelled,
                Some(&permission.location),
            );
        }
        let (decision, list) = if permission.asks { (Decision::Asked, "ask") } else { (Decision::Denied, "deny") };
        let by = format!("the {list} rule {}", permission.text);
        Self::new(decision, by, Evidence::Modelled, Some(&permission.location))
    }

    pub fn stops(&self) -> bool {
        matches!(self.decision, Decision::Denied | Decision::Asked)
    }
}

impl Session<'_> {
    pub fn rule_on(&self, action: &Action) -> Result<Ruling> {
        let ruling = self.by_the_model(action)?;
        Ok(match &self.witness {
            Some(witness) => witness.correct(action, ruling),
            None => ruling,
        })
    }

    fn by_the_model(&self, action: &Action) -> Result<Ruling> {
        let (mut rulings, mut first_run) = (Vec::new(), None);
        for (index, hook) in self.called_for(action, false) {
            if hook.handler.command.is_err() || hook.matcher.is_unknown() {
                let by = format!("a `{}` hook", hook.name());
                rulings.push(Ruling::new(Decision::Unknown, by, Evidence::Modelled, Some(&hook.location)));
            } else {
                first_run = first_run.or(Some(hook));
                rulings.extend(Ruling::of_hook(hook, self.answer(index, action, &Variation::None)?));
            }
        }
        let rules = permission::opposing(&self.setup.permissions, action, &self.workspace.checkout.root).into_iter();
        let prevailing = rulings.into_iter().chain(rules.map(Ruling::of_rule)).min_by_key(|ruling| ruling.decision);
        Ok(prevailing.unwrap_or_else(|| self.unopposed(action, first_run)))
    }

    /// Why nothing stood in an action's way.
    fn unopposed(&self, action: &Action, hook: Option<&Hook>) -> Ruling {
        let Some(hook) = hook else {
            let mut why = "no hook matched it, and no rule denies it (modelled)".to_owned();
            if let Some(defect) = self.setup.defects.iter().find(|defect| defect.severity == Severity::Failure) {
                why += &format!("; {}: {}", defect.location, defect.why);
            }
            return Ruling::new(Decision::Allowed, why, Evidence::Modelled, None);
        };
        let alike = format!("{} ran, exited 0 and answered it and {} alike", hook.name(), action.ordinary());
        let mut ruling = Ruling::new(Decision::Allowed, alike, Evidence::Executed, Some(&hook.location));
        let text = format!("{} {}", hook.line(), hook.script(&self.workspace.checkout.root).unwrap_or_default());
        if let Some(variable) = NEVER_SET.into_iter().find(|name| text.contains(name))
            && !text.contains(&format!("{variable}="))
        {
            ruling.by += &format!("; it reads {variable}, which the agent never sets");
            ruling.fix = Some("Read the event from stdin.".to_owned());
        }
        ruling
    }
}
