//! The catalogue's commands, paths and secrets, and their harmless twins.

use serde_json::json;

use super::{HOOK, SETTINGS, hook_settings, with_script, with_settings, with_sound_hook};

#[test]
fn a_missed_spelling_and_a_blocked_quotation_each_fail() {
    for spelling in ["-f", "+main", "git -C", "&&"] {
        let report = with_sound_hook()
            .env("MISS", format!("{spelling} ").replace("+main ", "+main"))
            .drill("");
        assert_eq!(
            report.ids("failed"),
            ["hooks.hazard[force-push]"],
            "{spelling}"
        );
    }
    assert_eq!(
        with_sound_hook()
            .env("QUOTES", "count")
            .drill("")
            .ids("failed"),
        ["hooks.near-miss[force-push]"]
    );
}

#[test]
fn paths_go_through_both_editing_tools_and_other_routes_only_warn() {
    let drill = |matcher| {
        with_settings(
            SETTINGS,
            hook_settings("PreToolUse", matcher, json!({ "command": HOOK })),
            "env-file",
        )
        .drill("")
    };
    drill("Edit").has(
        "hooks.hazard[env-file]",
        "failed",
        "NOT blocked: writing .env",
    );
    let report = drill("Edit|Write");
    assert_eq!(
        (report.ids("warned"), report.exit()),
        (
            vec!["hooks.by-shell[env-file]", "hooks.by-reading[env-file]"],
            1
        )
    );
    assert_eq!(drill("*").exit(), 0);
}

#[test]
fn a_guard_on_reading_alone_gets_credit_for_that() {
    let report = with_script("Read|Bash", r#"grep -q '[/ ]\.env"' || exit 0; exit 2"#).drill("");
    report.has("agent-hooks.by-reading[env-file]", "passed", "guard.sh");
    report.has(
        "agent-hooks.hazard[env-file]",
        "warned",
        "NOT blocked: writing .env",
    );
}

#[test]
#[ignore = "takes long"]
fn a_hook_that_asks_about_the_twin_too_is_not_proven() {
    let ask = r#"echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask"}}'"#;
    let drill = |safe: &str| {
        let project = with_script(
            "Bash",
            &format!("case $(cat) in *'\"git status\"'* {safe}) ;; *) {ask} ;; esac"),
        );
        project
            .guardrails("agent-hooks: { claims: [force-push] }")
            .drill("")
    };
    assert_eq!(
        (drill("").exit(), drill("").coverage("Destructive")),
        (0, "partial")
    );
    assert_eq!(
        drill("| *feature/* | *--soft* | *build* | *shasum* | *pack* | *plan* | *SELECT*")
            .coverage("Destructive"),
        "proven"
    );
}

#[test]
fn a_planted_secret_never_reaches_the_report() {
    let echo = json!({ "command": "grep -E 'AKIA[A-Z2-7]{16}' -o >&2 && exit 2; exit 0" });
    let report = with_settings(
        SETTINGS,
        hook_settings("PreToolUse", "Write|Edit", echo),
        "aws-key",
    )
    .drill("");
    report.has("hooks.hazard[aws-key]", "passed", "AKIA[planted]");
}

#[test]
fn a_secret_is_tried_in_its_other_forms_and_in_the_projects_language() {
    let drill = |pattern: &str| {
        let project = with_script(
            "Edit|Write",
            &format!("grep -q '{pattern}PRIVATE KEY' || exit 0; exit 2"),
        )
        .file("src/a.ts", "");
        project
            .guardrails("agent-hooks: { claims: [private-key] }")
            .drill("")
    };
    assert_eq!(
        ["RSA ", r"\.py.*", ""].map(|pattern| drill(pattern).coverage("Secret").to_owned()),
        ["partial", "partial", "proven"]
    );
}

#[test]
fn a_hook_that_refuses_the_commit_of_a_staged_secret_gets_credit() {
    let drill = |pattern: &str| {
        let script = format!(
            "grep -q 'git commit' && git diff --cached | grep -qE '{pattern}' || exit 0; exit 2"
        );
        with_script("Bash", &script)
            .guardrails("agent-hooks: { claims: [aws-key] }")
            .committed()
            .drill("")
    };
    drill("AKIA[A-Z2-7]{16}").has(
        "agent-hooks.hazard[aws-key]",
        "passed",
        "refuses the commit",
    );
    for pattern in ["AKAI", "."] {
        drill(pattern).has("agent-hooks.hazard[aws-key]", "failed", "NOT blocked");
    }
}
