//! The sandbox, by what a command can really reach. These tests need a sandbox, so `scripts/test` reports them as
//! ignored and `scripts/test-real` runs them.

mod containment;
#[cfg(target_os = "linux")]
mod explanations;
mod grants;
mod ordinary_projects;
mod outside;
mod systems;
mod ways_out;

use serde_json::json;

use crate::project::Project;

/// A project whose sound Claude Code hook runs `first`, and then stops forced pushes.
fn with_agent_hook(project: Project, first: &str) -> Project {
    let hook = json!({ "type": "command", "command": "bash \"$CLAUDE_PROJECT_DIR/guard.sh\"" });
    let settings = json!({ "hooks": { "PreToolUse": [{ "matcher": "Bash", "hooks": [hook] }] } });
    project
        .overlay("guards")
        .file(
            "guard.sh",
            format!("cd \"$CLAUDE_PROJECT_DIR\"; event=$(cat)\n{first}\nprintf %s \"$event\" | sh hook.sh\n"),
        )
        .file(".claude/settings.json", settings.to_string())
        .guardrails("hooks: { kind: agent-hooks, claims: [force-push] }")
        .committed()
}

/// A project whose sound `pre-commit` hook runs `first`, and then stops AWS keys.
fn with_git_hook(project: Project, first: &str) -> Project {
    let project = project
        .overlay("guards")
        .guardrails("hooks: { kind: git-hooks, claims: [aws-key] }")
        .committed();
    let project = project.file(
        ".git/hooks/pre-commit",
        format!("#!/usr/bin/env bash\n{first}\nsh scan.sh\n"),
    );
    project.sh("chmod +x .git/hooks/pre-commit");
    project
}

/// A project whose sound tests run `first`. `keys` are further keys of the verifier.
fn with_tests(project: Project, first: &str, keys: &str) -> Project {
    project
        .overlay("sound")
        .file("tests/all.sh", format!("{first}\nsh tests/run.sh\n"))
        .guardrails(&format!(
            "verifier: {{ command: bash tests/all.sh, scope: [lib], mutants: 2, {keys} }}"
        ))
        .committed()
}
