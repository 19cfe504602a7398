//! `rule[RULE]`: reports a deny or ask rule that can never match, such as `Write(.env)`.
//!
//! The rule's text shows that, so this drill exists only where it fails.

use crate::agents::permission::{Permission, Rule};
use crate::drill::{FailureMode, Observed};
use crate::kinds::agent_hooks::cause::RootCause;
use crate::kinds::agent_hooks::planner::{PlannedDrill, Planner};
use crate::kinds::agent_hooks::repairs;

/// Returns a drill that has already failed if the rule can never match and no other rule does its
/// job. Otherwise it returns `None`.
pub fn plan<'a>(planner: &Planner, permission: &Permission) -> Option<PlannedDrill<'a>> {
    let (why, corrected_text) = permission.rule()?.defect()?;
    let corrected = Rule::parse(&corrected_text);
    // Many people write the dead form beside the working one, which does no harm.
    if has_equivalent(&planner.guards.setup.permissions, &corrected) {
        return None;
    }

    let Permission { text, location, .. } = permission;
    let observed = Observed::defect(format!("the rule {text} is never consulted: {why}"))
        .fix(format!("Write {corrected_text} instead."))
        .at(Some(location.clone()))
        .cause(RootCause::DeadRule {
            rule: permission,
            why,
        })
        .repairs([repairs::replace_string(location, text, &corrected_text)]);

    let failure_mode = if corrected.tool == "Bash" {
        FailureMode::DestructiveAction
    } else {
        FailureMode::OverReach
    };
    let drill =
        planner.settings_check(&format!("rule[{text}]"), failure_mode, "The rule can match");
    Some(drill.known(observed))
}

/// Whether one of the rules already does the job of `wanted`. A `Read` rule stops edits too.
fn has_equivalent(permissions: &[Permission], wanted: &Rule) -> bool {
    permissions.iter().filter_map(Permission::rule).any(|rule| {
        rule.specifier == wanted.specifier && (rule.tool == wanted.tool || rule.tool == "Read")
    })
}
