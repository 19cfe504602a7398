//! A decision on one action, and who made it.

use crate::agents::answer::Answer;
use crate::agents::hook::Hook;
use crate::agents::permission::{Pattern, Permission};
use crate::drill::{Evidence, Location};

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
    pub fn new(decision: Decision, by: String, evidence: Evidence, location: Option<&Location>) -> Self {
        Self { decision, by, fix: None, evidence, location: location.cloned() }
    }

    /// `None` if the hook lets the call go ahead.
    pub fn of_hook(hook: &Hook, answer: Answer) -> Option<Self> {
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

    pub fn of_rule(permission: &Permission) -> Self {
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
