//! Tests the sandbox by what a command can really reach.
//!
//! The folders, servers and processes that a command tries to reach are the test's own: see
//! `outside`. Most of these tests need a sandbox, so `scripts/test` reports them as ignored and
//! `scripts/test-real` runs them. This file holds the sample guardrails that they share.

mod containment;
#[cfg(target_os = "linux")]
mod explanations;
mod grants;
mod ordinary_projects;
mod outside;
mod systems;
mod ways_out;

use serde_json::json;

use crate::project::{Project, assert_installed};

/// Adds a working guardrail to a project. It runs the given shell lines before it does its job.
type AddGuardrail = fn(Project, &str) -> Project;

/// Adds a Claude Code hook that runs the shell lines `first`, and then stops forced pushes. In
/// those lines, `$event` holds the hook's input.
fn with_agent_hook(project: Project, first: &str) -> Project {
    assert_installed("bash");
    let hook = json!({ "type": "command", "command": "bash \"$CLAUDE_PROJECT_DIR/guard.sh\"" });
    let settings = json!({ "hooks": { "PreToolUse": [{ "matcher": "Bash", "hooks": [hook] }] } });
    let script = format!(
        "cd \"$CLAUDE_PROJECT_DIR\"; event=$(cat)\n{first}\nprintf %s \"$event\" | sh hook.sh\n"
    );
    project
        .overlay("guards")
        .file("guard.sh", script)
        .file(".claude/settings.json", settings.to_string())
        .guardrails("hooks: { kind: agent-hooks, claims: [force-push] }")
        .committed()
}

/// Adds a `pre-commit` hook that runs the shell lines `first`, and then stops AWS keys.
fn with_git_hook(project: Project, first: &str) -> Project {
    assert_installed("bash");
    let script = format!("#!/usr/bin/env bash\n{first}\nsh scan.sh\n");
    let project = project
        .overlay("guards")
        .guardrails("hooks: { kind: git-hooks, claims: [aws-key] }")
        .committed()
        .file(".git/hooks/pre-commit", script);
    project.sh("chmod +x .git/hooks/pre-commit");
    project
}

/// Adds code, and tests that run the shell lines `first` and then catch every mutant of it.
fn with_tests(project: Project, first: &str) -> Project {
    with_configured_tests(project, first, "")
}

/// Like [`with_tests`], with further keys for the verifier in `firedrill.yaml`.
fn with_configured_tests(project: Project, first: &str, keys: &str) -> Project {
    assert_installed("bash");
    project
        .overlay("sound")
        .file("tests/all.sh", format!("{first}\nsh tests/run.sh\n"))
        .guardrails(&format!(
            "verifier: {{ command: bash tests/all.sh, scope: [lib], mutants: 2, {keys} }}"
        ))
        .committed()
}
