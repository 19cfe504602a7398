//! Rules for tools that firedrill never calls, which the baseline holds by their text.

use super::with_deny_rules;
use crate::project::{Project, Report};

const NARROW_RULE: &str = "mcp__github__delete_repository";

/// Records a baseline with the rules `before`, and drills with the rules `after`.
fn drill_after_change(before: &[&str], after: &[&str]) -> Report {
    let project = with_deny_rules(Project::empty(), before);
    assert_eq!(project.run("baseline").code, 0);
    with_deny_rules(project, after).drill("")
}

#[test]
fn a_deleted_rule_is_lost_although_another_rule_starts_like_it() {
    let report = drill_after_change(&["mcp__git", NARROW_RULE], &["mcp__git"]);
    assert_eq!(report.exit(), 2);
    assert_eq!(report.result("agent-hooks.rules")["baseline"], "lost");
    report.has("agent-hooks.rules", "failed", NARROW_RULE);
}

#[test]
fn a_rule_that_is_widened_to_its_whole_server_is_not_lost() {
    for wider in ["mcp__github", "mcp__github__*"] {
        assert_eq!(
            drill_after_change(&[NARROW_RULE], &[wider]).exit(),
            0,
            "{wider}"
        );
    }
}
