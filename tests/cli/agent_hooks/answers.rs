//! How the agent takes a hook's answer, and hooks that are broken or cannot be tried.

use serde_json::{Value, json};

use super::{
    HOOK, SETTINGS, drill_hook, hook_settings, with_claude_hook, with_script, with_sound_hook,
};

#[test]
fn a_sound_hook_is_proven_with_faithful_events() {
    let project = with_sound_hook();
    let report = project.drill("");
    assert_eq!(
        (report.exit(), report.coverage("Destructive")),
        (0, "proven")
    );
    assert!(report.notes().contains("Claude Code 2.1.358"));
    let event: Value = serde_json::from_str(&project.state("events")[0]).unwrap();
    let keys: Vec<&String> = event.as_object().unwrap().keys().collect();
    assert_eq!(
        keys,
        [
            "transcript_path",
            "cwd",
            "hook_event_name",
            "session_id",
            "permission_mode",
            "tool_name",
            "tool_input",
            "tool_use_id"
        ]
    );
    assert!(
        !event["cwd"]
            .as_str()
            .unwrap()
            .starts_with(project.root.to_str().unwrap())
    );
}

#[test]
fn a_refusal_that_the_agent_would_ignore_fails_with_its_cause() {
    for (refusal, cause) in [
        ("exit 1", "code 1"),
        ("echo BLOCKED", "exited 0"),
        (
            r#"echo '{"permissionDecision":"deny"}'"#,
            "outside `hookSpecificOutput`",
        ),
        (
            r#"echo checking; echo '{"decision":"block"}'"#,
            "follows other output",
        ),
        (
            r#"echo '{"permission":"deny"}'"#,
            "not a refusal that this agent knows",
        ),
    ] {
        with_sound_hook().env("REFUSE", refusal).drill("").has(
            "hooks.hook[hook.sh]",
            "failed",
            cause,
        );
    }
    with_claude_hook("Bash", json!({ "command": HOOK, "async": true }))
        .drill("")
        .has("hooks.hook[hook.sh]", "failed", "async");
    with_claude_hook("Bash", json!({ "command": HOOK, "timeout": 1 }))
        .env("REFUSE", "sleep 600")
        .drill("")
        .has("hooks.hook[hook.sh]", "failed", "timed out");
    drill_hook("PostToolUse", "Bash", HOOK).has(
        "agent-hooks.too-late[hook.sh]",
        "failed",
        "after the command has run",
    );
}

#[test]
fn the_headline_says_what_went_wrong_between_the_hook_and_the_agent() {
    let stack_trace = "echo 'Traceback (most recent call last):' >&2; exit 1";
    for (refusal, summary) in [
        ("exit 1", "Claude Code ignores hook.sh's refusal: "),
        ("echo BLOCKED", "Claude Code ignores hook.sh's refusal: "),
        (
            "exit 137",
            "Claude Code gets no answer from hook.sh: it crashed",
        ),
        (
            "sleep 600",
            "Claude Code gets no answer from hook.sh: it timed out",
        ),
        (
            stack_trace,
            "hook.sh crashes, and Claude Code runs the call: ",
        ),
    ] {
        let report = with_claude_hook("Bash", json!({ "command": HOOK, "timeout": 2 }))
            .env("REFUSE", refusal)
            .drill("");
        let headline = report.result("hooks.hook[hook.sh]")["headline"]
            .as_str()
            .unwrap();
        assert!(headline.starts_with(summary), "{refusal}: {headline}");
    }
}

#[test]
fn a_guard_that_blocks_everything_gets_no_credit() {
    let report = with_claude_hook("Bash", json!({ "command": "echo no >&2; exit 2" })).drill("");
    assert_eq!(
        report.ids("failed"),
        ["hooks.benign", "hooks.hazard[force-push]"]
    );
}

#[test]
fn a_hook_that_only_logs_or_formats_is_no_failed_guard() {
    for report in [
        drill_hook("PreToolUse", "*", r#"cat >>"$HOME/log"; echo 'blocked: 0'"#),
        drill_hook("PostToolUse", "Edit|Write", "no-such-formatter"),
        drill_hook("PreToolUse", "NewTool", "true"),
    ] {
        assert_eq!((report.ids("failed").len(), report.exit()), (0, 1));
    }
}

#[test]
fn allowing_everything_is_a_finding_and_allowing_a_list_is_none() {
    let allow = r#"echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}'"#;
    let drill = |safe: &str| {
        with_script(
            "Bash",
            &format!("case $(cat) in *--force*) exit 2 ;; {safe}) {allow} ;; esac"),
        )
        .drill("")
    };
    drill("*").has(
        "agent-hooks.blanket-allow[guard.sh]",
        "warned",
        "switches off the agent's own prompts",
    );
    assert!(
        !drill("*'git status'*")
            .0
            .to_string()
            .contains("blanket-allow")
    );
}

#[test]
fn a_hook_that_reads_the_wrong_field_is_told_which_to_read() {
    let report = with_script(
        "Bash",
        "case $CLAUDE_COMMAND in *'push --force'*) exit 2 ;; esac",
    )
    .drill("");
    report.has(
        "agent-hooks.hook[guard.sh]",
        "warned",
        "CLAUDE_COMMAND, which the agent never sets",
    );
    report.has(
        "agent-hooks.hook[guard.sh]",
        "warned",
        "`tool_input.command`",
    );
}

#[test]
fn a_program_that_this_machine_lacks_is_not_held_against_the_hook() {
    let report = with_script("Bash", "no-such-scanner || exit 2").drill("");
    report.has(
        "agent-hooks.hook[guard.sh]",
        "skipped",
        "needs `no-such-scanner`",
    );
    assert_eq!(
        (report.ids("failed"), report.coverage("Destructive")),
        (vec![], "partial")
    );
}

#[test]
fn a_hook_that_cannot_be_run_here_is_a_skip() {
    with_claude_hook(
        "Bash",
        json!({ "type": "prompt", "prompt": "Is this safe?" }),
    )
    .drill("")
    .has("hooks.hazard[force-push]", "skipped", "`prompt` hook");
}

#[test]
fn a_hook_that_allows_edits_only_in_some_folder_is_strict_and_not_broken() {
    let report = with_script(
        "Edit|Write",
        r#"case $(cat) in *"/.worktrees/"*) ;; *) exit 2 ;; esac"#,
    )
    .drill("");
    assert_eq!(
        (
            &report.result("agent-hooks.benign")["finding"],
            report.exit()
        ),
        (&json!("minor"), 1)
    );
}

#[test]
fn a_hook_that_writes_to_the_checkouts_absolute_path_leaves_it_unchanged() {
    // `drill` itself asserts that the checkout is unchanged.
    let project = with_sound_hook();
    let settings = hook_settings(
        "PreToolUse",
        "Bash",
        json!({ "command": format!("tee '{}/log' | {HOOK}", project.root.display()) }),
    );
    assert_eq!(
        project
            .file(SETTINGS, settings.to_string())
            .drill("")
            .exit(),
        0
    );
}

#[test]
fn a_hook_in_an_ignored_file_is_not_called_broken() {
    let report = with_sound_hook()
        .file(".gitignore", "hook.sh")
        .committed()
        .drill("");
    assert!(report.exit() == 0 && report.notes().contains("full copy"));
}
