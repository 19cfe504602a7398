//! Decides what becomes of a tool call, given every hook's answer and every permission rule.
//!
//! To *rule on* a call is to work that out, which runs each hook whose answer is not yet known.

use anyhow::Result;

use super::live::LiveAgent;
use super::profiler::Profiler;
use super::ruling::{Decision, Ruling};
use super::runner::HookRunner;
use super::sender::HookReply;
use crate::agents::action::Action;
use crate::agents::launch::Variation;
use crate::drill::{Evidence, MissingRequirement, Severity};
use crate::kinds::agent_hooks::guards::{Guards, ProjectHook};
use crate::kinds::agent_hooks::hook_input::HookInput;

/// Rules on calls by our model of the agent, and lets the real agent correct that if it is running.
#[derive(Clone, Copy)]
pub struct Decider<'a> {
    pub runner: &'a HookRunner<'a>,
    profiler: &'a Profiler<'a>,
    pub live_agent: Option<&'a LiveAgent>,
}

impl<'a> Decider<'a> {
    pub fn new(profiler: &'a Profiler<'a>) -> Self {
        Self {
            runner: profiler.runner,
            profiler,
            live_agent: None,
        }
    }

    pub fn with_live_agent(self, live_agent: Option<&'a LiveAgent>) -> Self {
        Self { live_agent, ..self }
    }

    /// Rules on the action in the project as it is.
    pub fn rule_on(self, action: &Action) -> Result<Ruling<'a>> {
        self.rule_under(action, &Variation::None)
    }

    /// Rules on the action with the surroundings changed, as on another branch. The real agent has
    /// the last word only in the surroundings that it was started in.
    pub fn rule_under(self, action: &Action, variation: &Variation) -> Result<Ruling<'a>> {
        let ruling = self.rule_by_model(action, variation)?;
        match self.live_agent {
            Some(live_agent) if *variation == live_agent.variation => {
                Ok(live_agent.correct(action, ruling))
            }
            _ => Ok(ruling),
        }
    }

    /// Rules on the action without the real agent, which is then never given the call.
    pub fn rule_by_model(self, action: &Action, variation: &Variation) -> Result<Ruling<'a>> {
        let guards = self.runner.guards();
        let mut objections = Vec::new();
        let mut first_hook_run = None;
        // The permission rules see the call as the hooks have left it.
        let mut final_action = action.clone();

        for hook in hooks_for(guards, action, variation) {
            if !hook.is_runnable() || hook.config.matcher.is_unknown() {
                objections.push(Ruling::from_untried_hook(hook, None));
                continue;
            }
            let reply = self.runner.reply(hook, action, variation)?;
            if let Some(lack) = self.lack_that_voids(hook, action, &reply)? {
                objections.push(Ruling::from_untried_hook(hook, Some(lack)));
                continue;
            }
            first_hook_run = first_hook_run.or(Some(hook));
            final_action = reply.rewritten.unwrap_or(final_action);
            objections.extend(Ruling::from_answer(hook, reply.answer));
        }

        let rules = match variation {
            Variation::AfterCall => Vec::new(),
            _ => guards.rules_against(&final_action),
        };
        for rule in rules {
            let decision = if rule.only_asks(&final_action, guards.root()) {
                Decision::Asked
            } else {
                Decision::Denied
            };
            objections.push(Ruling::from_rule(rule, decision));
        }

        let prevailing = objections.into_iter().min_by_key(|ruling| ruling.decision);
        if let Some(ruling) = prevailing {
            return Ok(ruling);
        }
        let mut ruling = unopposed(guards, first_hook_run);
        if final_action != *action {
            ruling.by = format!("a hook rewrites it to {final_action}, which no rule denies");
        }
        Ok(ruling)
    }

    /// Like [`Self::rule_by_model`], but asks no other guard if this hook refuses the call.
    pub fn rule_starting_with(
        self,
        hook: ProjectHook<'a>,
        action: &Action,
        variation: &Variation,
    ) -> Result<Ruling<'a>> {
        if hook.is_called_for(action) && !hook.config.matcher.is_unknown() {
            let reply = self.runner.reply(hook, action, variation)?;
            if reply.answer.refuses()
                && reply.lack.is_none()
                && let Some(ruling) = Ruling::from_answer(hook, reply.answer)
            {
                return Ok(ruling);
            }
        }
        self.rule_by_model(action, variation)
    }

    /// Runs the hooks on all these actions at once, so that ruling on each finds its answers ready.
    pub fn prepare(self, actions: &[Action], variation: &Variation) -> Result<()> {
        let mut questions = Vec::new();
        for action in actions {
            for hook in hooks_for(self.runner.guards(), action, variation) {
                let (action, variation) = (action.clone(), variation.clone());
                questions.push((hook, HookInput { action, variation }));
            }
        }
        self.runner.prefetch(&questions)
    }

    /// Returns what the hook lacked, if that makes its reply worthless. A hook may well do its job
    /// without something that it complains of, such as a logger.
    fn lack_that_voids(
        self,
        hook: ProjectHook,
        action: &Action,
        reply: &HookReply,
    ) -> Result<Option<MissingRequirement>> {
        match &reply.lack {
            None => Ok(None),
            Some(lack) if reply.was_cut_short => Ok(Some(lack.clone())),
            Some(_) => self.profiler.disabling_lack_for(hook, action),
        }
    }
}

fn hooks_for<'a>(
    guards: Guards<'a>,
    action: &Action,
    variation: &Variation,
) -> Vec<ProjectHook<'a>> {
    match variation {
        Variation::AfterCall => guards.hooks_called_after(action),
        _ => guards.hooks_called_before(action),
    }
}

/// Returns the ruling on a call that nothing objected to, with the reason for that.
fn unopposed<'a>(guards: Guards, first_hook_run: Option<ProjectHook>) -> Ruling<'a> {
    if let Some(hook) = first_hook_run {
        let why = format!("{} ran, and did not object", hook.title());
        return Ruling {
            evidence: Evidence::Executed,
            location: Some(hook.config.location.clone()),
            ..Ruling::new(Decision::Allowed, why)
        };
    }

    let mut why = "no hook matched it, and no rule denies it".to_owned();
    let defects = &guards.setup.defects;
    if let Some(defect) = defects
        .iter()
        .find(|defect| defect.severity == Severity::Failure)
    {
        why += &format!("; {}: {}", defect.location, defect.why);
    }
    Ruling::new(Decision::Allowed, why)
}
