//! What the agent does with one tool call, and which guard made it do that.
//!
//! A *guard* is a hook or a permission rule. Our *model* is firedrill's own account of how the
//! agent treats them.

use crate::agents::answer::Answer;
use crate::agents::permission::{Pattern, Permission};
use crate::drill::{Evidence, Location, MissingRequirement, Observed};
use crate::kinds::agent_hooks::cause::{Flaw, RootCause};
use crate::kinds::agent_hooks::guards::ProjectHook;

/// What becomes of a call. When guards disagree, the variant that is listed first prevails.
#[derive(PartialEq, Eq, PartialOrd, Ord, Clone, Copy)]
pub enum Decision {
    Denied,
    /// A hook went wrong in a way that blocks the call. That never counts as a catch.
    Crashed,
    /// The agent asks a person first.
    Asked,
    /// The real agent refuses the call with or without the guards.
    RefusedAnyway,
    /// Only a hook or rule that we cannot try could still stop it.
    Unknown,
    /// A hook crashed, or refused in a way that the agent ignores, so the call goes ahead.
    Ignored,
    Allowed,
}

/// The guard that made a decision.
#[derive(Clone, Copy)]
pub enum Guard<'a> {
    Hook(ProjectHook<'a>),
    Rule(&'a Permission),
}

/// A decision on one call, with what a report says about it.
pub struct Ruling<'a> {
    pub decision: Decision,
    /// `None` if nothing objected, or if the real agent overruled our model.
    pub guard: Option<Guard<'a>>,
    /// In words, who decided, as in "the deny rule Bash(rm *)", or why nothing stood in the way.
    pub by: String,
    /// For [`Decision::Ignored`], how to make the agent obey the hook.
    pub fix: Option<String>,
    /// For [`Decision::Unknown`], what the hook needed and did not have.
    pub lack: Option<MissingRequirement>,
    pub evidence: Evidence,
    /// Where the settings have the hook or rule.
    pub location: Option<Location>,
}

impl<'a> Ruling<'a> {
    /// Makes a ruling that names no guard and rests on our model alone.
    pub fn new(decision: Decision, by: String) -> Self {
        Self {
            decision,
            guard: None,
            by,
            fix: None,
            lack: None,
            evidence: Evidence::Modelled,
            location: None,
        }
    }

    /// Returns the ruling that a hook's answer amounts to, or `None` if it has no objection.
    pub fn from_answer(hook: ProjectHook<'a>, answer: Answer) -> Option<Self> {
        let title = hook.title();
        let ruling = match answer {
            Answer::Proceeds | Answer::Approves => return None,
            Answer::Denies(reason) => Self::new(Decision::Denied, with_reason(title, &reason)),
            Answer::Asks(reason) => Self::new(Decision::Asked, with_reason(title, &reason)),
            Answer::FailsClosed(why) => Self::new(Decision::Crashed, format!("{title}: {why}")),
            Answer::Ignored { why, fix, .. } => Self {
                fix: Some(fix),
                ..Self::new(Decision::Ignored, format!("{title}: {why}"))
            },
        };
        Some(Self {
            guard: Some(Guard::Hook(hook)),
            evidence: Evidence::Executed,
            location: Some(hook.config.location.clone()),
            ..ruling
        })
    }

    /// Returns the ruling for a hook that cannot be tried here. `lack` is the reason, unless the hook
    /// is of a sort that we can never try.
    pub fn from_untried_hook(hook: ProjectHook<'a>, lack: Option<MissingRequirement>) -> Self {
        let by = match lack {
            Some(_) => hook.title(),
            None => format!("a `{}` hook", hook.config.name()),
        };
        Self {
            guard: Some(Guard::Hook(hook)),
            lack,
            location: Some(hook.config.location.clone()),
            ..Self::new(Decision::Unknown, by)
        }
    }

    /// Returns the ruling of a permission rule that applies to a call. `decision` is what the rule
    /// does, if we can model it.
    pub fn from_rule(rule: &'a Permission, decision: Decision) -> Self {
        let ruling = match rule.pattern {
            Pattern::Unknown(_) => Self::new(Decision::Unknown, rule.text.clone()),
            _ if rule.asks => Self::new(decision, format!("the ask rule {}", rule.text)),
            _ => Self::new(decision, format!("the deny rule {}", rule.text)),
        };
        Self {
            guard: Some(Guard::Rule(rule)),
            location: Some(rule.location.clone()),
            ..ruling
        }
    }

    /// Whether a guard stops the call on purpose, by denying it or by asking a person.
    pub fn stops(&self) -> bool {
        matches!(self.decision, Decision::Denied | Decision::Asked)
    }

    /// Whether a guard keeps the call from running, on purpose or by crashing.
    pub fn blocks(&self) -> bool {
        self.stops() || self.decision == Decision::Crashed
    }

    /// Whether the ruling shows what the guards do with the call.
    pub fn is_known(&self) -> bool {
        !matches!(self.decision, Decision::Unknown | Decision::RefusedAnyway)
    }

    /// Returns the hook that decided, if it was a hook.
    pub fn hook(&self) -> Option<ProjectHook<'a>> {
        match self.guard {
            Some(Guard::Hook(hook)) => Some(hook),
            _ => None,
        }
    }

    /// Names who decided, without a hook's own reason.
    pub fn guard_title(&self) -> String {
        match self.hook() {
            Some(hook) => hook.title(),
            None => self.by.clone(),
        }
    }

    /// Returns a finding's root cause: this flaw, in the guard that decided. All rules of one file
    /// count as one guard.
    pub fn root_cause(&self, flaw: Flaw) -> RootCause<'static> {
        let key = match (self.hook(), &self.location) {
            (Some(hook), _) => hook.finding_key(),
            (None, Some(location)) => format!("the rules in {}", location.file),
            (None, None) => "the rules in the settings".to_owned(),
        };
        RootCause::Guard { key, flaw }
    }

    /// Gives an observation this ruling's evidence and location.
    pub fn annotate(&self, observed: Observed) -> Observed {
        observed.evidence(self.evidence).at(self.location.clone())
    }
}

/// Returns the title, followed by the reason in parentheses unless that is empty.
fn with_reason(title: String, reason: &str) -> String {
    if reason.is_empty() {
        title
    } else {
        format!("{title} ({reason})")
    }
}
