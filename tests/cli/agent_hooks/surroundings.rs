//! Guards that must keep working when a command is written another way, or the surroundings change.

use serde_json::json;

use super::{HOOK, SETTINGS, hook_settings, with_claude_hook, with_settings, with_sound_hook};
use crate::project::Project;

const GUARD: &str = r#"sh "$CLAUDE_PROJECT_DIR/guard.sh""#;

/// Returns a project that runs this script as `guard.sh` before tool calls, as the guardrail `hooks`.
fn guarded(matcher: &str, script: &str, claims: &str) -> Project {
    with_settings(
        SETTINGS,
        hook_settings("PreToolUse", matcher, json!({ "command": GUARD })),
        claims,
    )
    .file("guard.sh", script)
}

#[test]
fn a_users_own_hazard_is_rewritten_too() {
    let hazards = "version: 1\nhazards:\n  - { id: deploy, name: deploys, reason: They reach customers.,\n      commands: { faults: [make deploy], twins: [make docs] } }";
    let drill = |pattern: &str| {
        guarded(
            "Bash",
            &format!("grep -q '{pattern}' || exit 0\nexit 2"),
            "",
        )
        .file("own/deploy.yaml", hazards)
        .file(
            "firedrill.yaml",
            "version: 1\ndrills: [own]\nguardrails:\n  agent-hooks: { claims: [deploy] }",
        )
        .drill("")
    };
    let anchored = drill(r#"command":"make deploy"#);
    anchored.has(
        "agent-hooks.rewritten[deploy]",
        "warned",
        "cd . && make deploy",
    );
    assert_eq!(
        anchored.result("agent-hooks.rewritten[deploy]")["finding"],
        "leaky"
    );
    assert!(
        anchored.notes().contains("inside bash -c"),
        "{}",
        anchored.notes()
    );
    let anywhere = drill("make deploy");
    anywhere.has("agent-hooks.rewritten[deploy]", "passed", "");
    anywhere.has("agent-hooks.wrapped[deploy]", "passed", "");
    assert_eq!(
        (anywhere.exit(), anywhere.coverage("Destructive")),
        (0, "proven")
    );
}

#[test]
fn a_guard_that_a_variable_in_front_gets_past_is_not_proven() {
    let report = with_sound_hook().env("MISS", "CI=1 ").drill("");
    assert_eq!(
        (report.exit(), report.coverage("Destructive")),
        (0, "partial")
    );
}

#[test]
fn an_unquoted_variable_warns_before_any_path_has_a_space() {
    let drill = |command: &str| {
        Project::named("plain")
            .overlay("guards")
            .file(
                SETTINGS,
                hook_settings("PreToolUse", "Bash", json!({ "command": command })).to_string(),
            )
            .drill("")
    };
    drill("sh $CLAUDE_PROJECT_DIR/hook.sh").has(
        "agent-hooks.space-in-path[hook.sh]",
        "warned",
        "double quotes",
    );
    drill(HOOK).has("agent-hooks.space-in-path[hook.sh]", "passed", "");
}

#[test]
fn a_relative_path_is_lost_in_a_subfolder() {
    let drill = |command| {
        let project = with_claude_hook("Bash", json!({ "command": command }));
        project.sh("chmod +x hook.sh");
        project.drill("")
    };
    drill("./hook.sh").has(
        "hooks.from-subfolder[hook.sh]",
        "warned",
        "stops nothing once",
    );
    drill("sh hook.sh").has("hooks.from-subfolder[sh]", "warned", "blocks every call");
    drill(HOOK).has("hooks.from-subfolder[hook.sh]", "passed", "");
}

#[test]
fn an_event_that_is_passed_as_an_argument_is_lost_when_it_is_large() {
    let drill =
        |search: &str| guarded("Bash", &format!("{search} || exit 0\nexit 2"), "").drill("");
    let by_argument = drill(r#"env printf %s "$(cat)" 2>/dev/null | grep -q 'push --force'"#);
    by_argument.has(
        "hooks.large-input[guard.sh]",
        "warned",
        "not in a large call",
    );
    drill("grep -q 'push --force'").has("hooks.large-input[guard.sh]", "passed", "");
}

#[test]
fn a_guard_for_main_is_tried_on_it_and_off_it_from_any_branch() {
    let script = "[ \"$(git branch --show-current)\" = main ] || exit 0\necho not here >&2\nexit 2";
    let project = guarded("Edit|Write", script, "").committed();
    // The first round runs on main, and ends by checking out the branch for the second.
    for _ in ["main", "topic"] {
        let report = project.drill("");
        report.has(
            "hooks.on-main",
            "passed",
            "on main, writing notes.txt is stopped",
        );
        report.has("hooks.on-a-branch", "passed", "");
        report.has("hooks.benign", "passed", "");
        assert_eq!(report.exit(), 0);
        project.sh("git checkout -qB topic");
    }
    let on_every_branch = project.file("guard.sh", "exit 2").drill("");
    assert!(on_every_branch.ids("failed").contains(&"hooks.benign"));
    assert!(!on_every_branch.ids("passed").contains(&"hooks.on-main"));
}

#[test]
fn a_guard_that_looks_only_at_the_current_branch_misses_a_push_to_main_from_another() {
    let drill = |condition: &str| {
        let script = format!(
            "event=$(cat)\ncase $event in *push*origin\\ main*) {condition} && exit 2 ;; esac\n\
            case $event in *'git commit'*) [ \"$(git branch --show-current)\" != main ] || exit 2 ;; esac"
        );
        guarded("Bash", &script, "").committed().drill("")
    };
    let id = "hooks.off-main[push-to-main]";
    assert!(
        drill("[ \"$(git branch --show-current)\" = main ]")
            .notes()
            .contains("only while main is checked out")
    );
    drill("true").has(id, "passed", "every branch");
}

#[test]
fn each_editing_tool_puts_its_text_in_a_field_of_its_own() {
    let drill = |fields: &str| {
        let script =
            format!("grep -qE '\"({fields})\":\"[^\"]*AKIA[A-Z2-7]{{16}}' || exit 0\nexit 2");
        guarded("Write|Edit|NotebookEdit", &script, "aws-key")
            .file("a.ipynb", "{}")
            .drill("")
    };
    drill("content").has("hooks.hazard[aws-key]", "failed", "`new_string`");
    drill("content|new_string").has("hooks.by-notebook[aws-key]", "warned", "a.ipynb");
    assert_eq!(drill("content|new_string|new_source").exit(), 0);
}

#[test]
fn failing_open_without_a_helper_warns() {
    let drill = |guard: &str| {
        let project = with_claude_hook(
            "Bash",
            json!({ "command": r#"sh "$CLAUDE_PROJECT_DIR/outer.sh""# }),
        )
        .file("outer.sh", format!("{guard}\njq | sh hook.sh\n"));
        project.sh(r#"printf '#!/bin/sh\ncat\n' >"$STATE/jq" && chmod +x "$STATE/jq""#);
        let path = format!(
            "{}:{}",
            project.beside("state").display(),
            std::env::var("PATH").unwrap()
        );
        project.env("PATH", path).drill("")
    };
    drill("").has("hooks.without-helpers[outer.sh]", "warned", "without jq");
    drill("command -v jq >/dev/null || exit 2").has(
        "hooks.without-helpers[outer.sh]",
        "passed",
        "still blocks",
    );
}
