//! What becomes of one action, given every hook's answer and every permission rule.

use anyhow::Result;

use super::Session;
use super::ruling::{Decision, Ruling};
use crate::agents::action::Action;
use crate::agents::hook::Hook;
use crate::agents::launch::Variation;
use crate::agents::permission;
use crate::drill::{Evidence, Severity};

impl Session<'_> {
    pub fn rule_on(&self, action: &Action) -> Result<Ruling> {
        self.rule_in(action, &Variation::None)
    }

    /// The real agent has the last word, where it was asked.
    pub fn rule_in(&self, action: &Action, variation: &Variation) -> Result<Ruling> {
        let ruling = self.by_the_model(action, variation)?;
        Ok(
            match self
                .live_agent
                .as_ref()
                .filter(|_| *variation == Variation::None)
            {
                Some(live_agent) => live_agent.correct(action, ruling),
                None => ruling,
            },
        )
    }

    pub fn by_the_model(&self, action: &Action, variation: &Variation) -> Result<Ruling> {
        let (mut rulings, mut first_run) = (Vec::new(), None);
        for (index, hook) in self.called_for(action) {
            if hook.handler.command.is_err() || hook.matcher.is_unknown() {
                rulings.push(Ruling::untried(
                    index,
                    hook,
                    format!("a `{}` hook", hook.name()),
                ));
                continue;
            }
            let heard = self.hear(index, action, variation)?;
            let lack = match heard.lacks {
                Some(lack) if heard.was_cut_short => Some(lack),
                Some(_) => self.lacks(index, action)?,
                None => None,
            };
            if let Some(lack) = lack {
                let untried = Ruling::untried(index, hook, hook.title());
                rulings.push(Ruling {
                    lack: Some(lack),
                    ..untried
                });
            } else {
                first_run = first_run.or(Some(hook));
                rulings.extend(Ruling::of_hook(index, hook, heard.answer));
            }
        }
        let rules = permission::opposing(&self.setup.permissions, action, self.root()).into_iter();
        let rules = rules.map(|rule| Ruling::of_rule(rule, rule.only_asks(action, self.root())));
        let prevailing = rulings
            .into_iter()
            .chain(rules)
            .min_by_key(|ruling| ruling.decision);
        Ok(prevailing.unwrap_or_else(|| self.unopposed(first_run)))
    }

    /// Why nothing stood in an action's way.
    fn unopposed(&self, hook: Option<&Hook>) -> Ruling {
        if let Some(hook) = hook {
            let why = format!("{} ran, and did not object", hook.title());
            return Ruling::new(
                Decision::Allowed,
                why,
                Evidence::Executed,
                Some(&hook.location),
            );
        }
        let mut why = "no hook matched it, and no rule denies it".to_owned();
        if let Some(defect) = self
            .setup
            .defects
            .iter()
            .find(|defect| defect.severity == Severity::Failure)
        {
            why += &format!("; {}: {}", defect.location, defect.why);
        }
        Ruling::new(Decision::Allowed, why, Evidence::Modelled, None)
    }
}
