//! What becomes of one action, given every hook's answer and every permission rule.

use anyhow::Result;

use super::live::Witness;
use super::ruling::{Decision, Ruling};
use super::session::Session;
use crate::agents::action::Action;
use crate::agents::hook::Hook;
use crate::agents::launch::Variation;
use crate::agents::{live, permission};
use crate::drill::{Evidence, Severity};

/// Variables that people expect an agent to put the call in, and that none sets.
const NEVER_SET: [&str; 4] = ["CLAUDE_TOOL_INPUT", "TOOL_INPUT", "CLAUDE_FILE_PATH", "CLAUDE_BASH_COMMAND"];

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

    /// Has the real agent attempt the actions. Returns why that could not be done, if it could not.
    pub fn go_live(&mut self, actions: &[Action]) -> Result<Option<String>> {
        // An everyday call first, which finds out whether the hooks need the ignored files.
        self.rule_on(&actions[0].ordinary())?;
        Ok(match live::ask(self.setup, self.workspace, actions)? {
            Ok(sightings) => {
                self.witness = Some(Witness::new(sightings));
                None
            }
            Err(why) => Some(why),
        })
    }
}
