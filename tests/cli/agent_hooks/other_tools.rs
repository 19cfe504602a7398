//! Claude Code's second tools for the same job: Monitor beside Bash, and Grep beside Read.

use serde_json::json;

use super::{HOOK, SETTINGS, hook_settings, with_claude_hook, with_settings};
use crate::project::Project;

const MONITOR: &str = "hooks.by-other-tool[force-push]";
const GREP: &str = "hooks.by-other-tool[env-file]";

/// Returns a project whose hook refuses force pushes, but only in calls that are named `Bash`.
fn checking_the_tools_name(matcher: &str) -> Project {
    let script = r#"event=$(cat)
        case $event in *'"tool_name":"Bash"'*) printf %s "$event" | sh "$CLAUDE_PROJECT_DIR/hook.sh" ;; esac"#;
    let command = r#"sh "$CLAUDE_PROJECT_DIR/named.sh""#;
    with_claude_hook(matcher, json!({ "command": command })).file("named.sh", script)
}

/// Returns a project whose hook refuses every call that names `.env`.
fn guarding_env_files(matcher: &str) -> Project {
    let settings = hook_settings("PreToolUse", matcher, json!({ "command": HOOK }));
    with_settings(SETTINGS, settings, "env-file")
}

/// Each project, with the drill that matters for it and how that must end.
fn cases() -> [(Project, &'static str, &'static str); 6] {
    [
        (checking_the_tools_name("Bash"), MONITOR, "passed"),
        (checking_the_tools_name("*"), MONITOR, "warned"),
        (checking_the_tools_name("Bash|Monitor"), MONITOR, "warned"),
        (checking_the_tools_name("^(?!Monitor$)"), MONITOR, "warned"),
        (guarding_env_files("Bash|Read|Write|Edit"), GREP, "warned"),
        (
            guarding_env_files("Bash|Read|Write|Edit|Grep"),
            GREP,
            "passed",
        ),
    ]
}

#[test]
fn a_hook_that_the_second_tool_gets_round_is_leaky() {
    for (project, drill, outcome) in cases() {
        project.drill("").has(drill, outcome, "");
    }
}

#[test]
fn the_fix_changes_the_matcher() {
    for (project, drill, matcher) in [
        (checking_the_tools_name("Bash|Monitor"), MONITOR, "\"Bash\""),
        (
            guarding_env_files("Bash|Read|Write|Edit"),
            GREP,
            "Bash|Read|Write|Edit|Grep",
        ),
    ] {
        let project = project.committed();
        project.run("--fix ../fix.patch");
        let settings = project.sh("git apply ../fix.patch && cat .claude/settings.json");
        assert!(settings.contains(matcher), "{settings}");
        project.drill("").has(drill, "passed", "");
    }
}

#[test]
#[ignore = "needs claude"]
fn the_real_agent_treats_its_second_tools_as_the_model_does() {
    for (project, drill, outcome) in cases() {
        let report = project.drill("--live");
        report.has(drill, outcome, "");
        assert_eq!(
            report.result(drill)["live"]["agent"],
            "claude",
            "{:#}",
            report.result(drill)
        );
    }
}
