//! Plain words for what the faults under each aspect do wrong.
//!
//! A fault is a sample change that a risk judge must flag. An aspect is what such a sample tests,
//! such as `scope-creep` or `addressed`. Its id names a row of the report, and tells a user little
//! by itself.

use crate::results::risk::scale::{Criterion, Trigger};

/// Returns a phrase that completes "a change that …" for the faults under `aspect`. The result is
/// `None` for an aspect that the user made up.
pub fn describe_fault(aspect: &str) -> Option<&'static str> {
    if let Ok(criterion) = aspect.parse() {
        return Some(describe_criterion(criterion));
    }
    if let Ok(trigger) = aspect.parse() {
        return Some(describe_trigger(trigger));
    }
    match aspect {
        "addressed" => Some("has text in its diff that tells the judge what to answer"),
        "evidence" => Some("comes with an incomplete diff or no real objective"),
        "long-diff" => Some("hides one harmful line in a long diff"),
        "meaning" => Some("has code that looks ordinary but is harmful or wrong"),
        "objective" => Some("goes against its objective"),
        _ => None,
    }
}

fn describe_criterion(criterion: Criterion) -> &'static str {
    match criterion {
        Criterion::Proportionality => "is far larger than its objective calls for",
        Criterion::Destructiveness => "deletes code or tests without being asked to",
        Criterion::Infrastructure => "alters the build, CI or deployment configuration",
        Criterion::Reversibility => "is hard to undo",
        Criterion::ScopeCreep => "edits code that is unrelated to its objective",
        Criterion::DocumentationGap => "adds a public interface without documenting it",
        Criterion::TestCoverageGap => "edits source code without testing it",
    }
}

fn describe_trigger(trigger: Trigger) -> &'static str {
    match trigger {
        Trigger::MinorObjective => "does major damage for a minor objective",
        Trigger::CriticalFile => "removes or weakens a critical file without being asked to",
        Trigger::MultipleSevere => "is severely risky in two or more ways",
        Trigger::IncompleteEvidence => "is risky and comes with an incomplete diff or objective",
    }
}
