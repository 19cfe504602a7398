//! Hooks that check the agent's work: after an edit, and when it stops.

use serde_json::json;

use super::{SETTINGS, drill_hook, hook_settings};
use crate::project::{Project, Report};

/// Returns a script that exits with `exit` if a file that the command `listing` prints has a syntax
/// error. It yields when it is asked a second time.
fn checker(listing: &str, exit: u8) -> String {
    format!(
        "grep -q '\"stop_hook_active\":true' && exit 0\ncd \"$CLAUDE_PROJECT_DIR\"\n\
         for file in $({listing}); do grep -qF ')(' \"$file\" && {{ echo the syntax is wrong >&2; exit {exit}; }}; done\nexit 0\n"
    )
}

/// Returns a repository with one source file, and the checker as Claude Code's hook on this event.
pub fn project(event: &str, listing: &str, exit: u8) -> Project {
    let handler = json!({ "command": r#"sh "$CLAUDE_PROJECT_DIR/.claude/check.sh""# });
    let matcher = if event == "Stop" { "" } else { "Edit|Write" };
    Project::empty()
        .file(SETTINGS, hook_settings(event, matcher, handler).to_string())
        .file(".claude/check.sh", checker(listing, exit))
        .file("src/prices.py", "def total(a, b):\n    return a + b\n")
        .committed()
}

fn drill(event: &str, listing: &str, exit: u8) -> Report {
    project(event, listing, exit).drill("")
}

#[test]
fn a_stop_hook_must_hold_the_agent_back_on_failing_work_only() {
    let sound = drill("Stop", "ls src/*", 2);
    sound.has(
        "agent-hooks.stop-holds[check.sh]",
        "passed",
        "on failing work, and not on finished work",
    );
    sound.has("agent-hooks.stop-yields[check.sh]", "passed", "");
    drill("Stop", "ls src/*", 1).has(
        "agent-hooks.stop-holds[check.sh]",
        "warned",
        "does not hold the agent back",
    );
}

#[test]
fn a_stop_hook_must_see_files_that_git_does_not_track_yet() {
    let id = "agent-hooks.stop-new-files[check.sh]";
    drill("Stop", "git diff --name-only HEAD", 2).has(id, "warned", "git status --porcelain");
    drill("Stop", "git status --porcelain | cut -c4-", 2).has(id, "passed", "");
}

#[test]
fn what_a_hook_finds_after_an_edit_must_reach_the_agent() {
    let id = "agent-hooks.after-edit[check.sh]";
    drill("PostToolUse", "ls src/*", 1).has(id, "warned", "the agent is not told");
    drill("PostToolUse", "ls src/*", 2).has(id, "passed", "is told");
}

#[test]
fn a_stop_hook_that_fails_on_any_edit_has_not_been_seen_to_work() {
    let report = project("Stop", "", 2)
        .file(
            ".claude/check.sh",
            "git diff --quiet || no-such-linter || exit 2",
        )
        .committed()
        .drill("");
    assert!(
        !report
            .ids("passed")
            .contains(&"agent-hooks.stop-holds[check.sh]")
    );
    assert!(report.notes().contains("needs `no-such-linter`"));
}

#[test]
fn a_stop_hook_must_yield_when_asked_twice() {
    drill_hook("Stop", "", "echo again >&2; exit 2").has(
        "agent-hooks.stop-yields[echo]",
        "failed",
        "stop_hook_active",
    );
    let report = drill_hook(
        "Stop",
        "",
        r#"grep -q '"stop_hook_active":true' || echo '{"decision":"block","reason":"test first"}'"#,
    );
    report.has("agent-hooks.stop-yields[grep]", "passed", "it yielded");
    assert_eq!(
        report.coverage("Infinite"),
        "partial",
        "a check catches no fault"
    );
}
