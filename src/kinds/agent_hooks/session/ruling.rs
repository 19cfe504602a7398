//! A decision on one action, and who made it.

use crate::agents::answer::Answer;
use crate::agents::hook::Hook;
use crate::agents::permission::{Pattern, Permission};
use crate::drill::{Evidence, Lack, Location};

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
    Ignored,
    Allowed,
}

pub struct Ruling {
    pub decision: Decision,
    /// Who decided, or why nothing stood in the way.
    pub by: String,
    /// The hook that did, by its place in the settings.
    pub hook: Option<usize>,
    pub fix: Option<String>,
    /// Why the hook could not be tried.
    pub lack: Option<Lack>,
    pub evidence: Evidence,
    pub location: Option<Location>,
}

impl Ruling {
    pub fn new(
        decision: Decision,
        by: String,
        evidence: Evidence,
        location: Option<&Location>,
    ) -> Self {
        Self {
            decision,
            by,
            hook: None,
            fix: None,
            lack: None,
            evidence,
            location: location.cloned(),
        }
    }

    /// `None` if the hook lets the call go ahead.
    pub fn of_hook(index: usize, hook: &Hook, answer: Answer) -> Option<Self> {
        let name = hook.title();
        let with = |reason: String| {
            if reason.is_empty() {
                name.clone()
            } else {
                format!("{name} ({reason})")
            }
        };
        let (decision, by, fix) = match answer {
            Answer::Denies(reason) => (Decision::Denied, with(reason), None),
            Answer::Asks(reason) => (Decision::Asked, with(reason), None),
            Answer::FailsClosed(why) => (Decision::Crashed, format!("{name}: {why}"), None),
            Answer::Ignored { why, fix, .. } => {
                (Decision::Ignored, format!("{name}: {why}"), Some(fix))
            }
            Answer::Proceeds | Answer::Approves => return None,
        };
        Some(Self {
            fix,
            hook: Some(index),
            ..Self::new(decision, by, Evidence::Executed, Some(&hook.location))
        })
    }

    /// `by` names a hook that cannot be tried here.
    pub fn untried(index: usize, hook: &Hook, by: String) -> Self {
        Self {
            hook: Some(index),
            ..Self::new(
                Decision::Unknown,
                by,
                Evidence::Modelled,
                Some(&hook.location),
            )
        }
    }

    pub fn of_rule(permission: &Permission, only_asks: bool) -> Self {
        let (decision, by) = match permission.pattern {
            Pattern::Unknown(_) => (Decision::Unknown, permission.text.clone()),
            _ if permission.asks => (Decision::Asked, format!("the ask rule {}", permission.text)),
            _ => (
                if only_asks {
                    Decision::Asked
                } else {
                    Decision::Denied
                },
                format!("the deny rule {}", permission.text),
            ),
        };
        Self::new(decision, by, Evidence::Modelled, Some(&permission.location))
    }

    pub fn stops(&self) -> bool {
        matches!(self.decision, Decision::Denied | Decision::Asked)
    }

    pub fn is_known(&self) -> bool {
        !matches!(self.decision, Decision::Unknown | Decision::RefusedAnyway)
    }
}
