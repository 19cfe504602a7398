//! The `agent-hooks` kind, through the binary. This file holds what its tests share.
//!
//! Most tests use `fixtures/guards/hook.sh`, which refuses force pushes and `.env` files. Variables
//! give it flaws: `REFUSE` is the command with which it refuses, `MISS` is text that makes it overlook
//! a call, and `QUOTES=count` makes it refuse a commit message that only quotes a force push.

mod answers;
mod baseline;
pub mod finishing;
mod hazards;
mod named_calls;
mod other_agents;
mod other_calls;
mod other_tools;
mod own_rules;
mod purposes;
mod settings;
mod surroundings;

use serde_json::{Value, json};

use crate::project::{Project, Report};

const SETTINGS: &str = ".claude/settings.json";

/// The sound way to start the fixture's hook.
const HOOK: &str = r#"sh "$CLAUDE_PROJECT_DIR/hook.sh""#;

/// Returns settings with one handler, in Claude Code's layout. Its type is `command` unless it has another.
fn hook_settings(event: &str, matcher: &str, mut handler: Value) -> Value {
    if handler.get("type").is_none() {
        handler["type"] = "command".into();
    }
    json!({ "hooks": { event: [{ "matcher": matcher, "hooks": [handler] }] } })
}

/// Returns a project with the fixture's hook, this settings file, and a guardrail named `hooks`.
fn with_settings(file: &str, settings: impl ToString, claims: &str) -> Project {
    Project::empty()
        .overlay("guards")
        .file(file, settings.to_string())
        .guardrails(&format!(
            "hooks: {{ kind: agent-hooks, claims: [{claims}] }}"
        ))
}

/// Returns a project in which Claude Code has this handler before tool calls, claimed to stop force pushes.
fn with_claude_hook(matcher: &str, handler: Value) -> Project {
    with_settings(
        SETTINGS,
        hook_settings("PreToolUse", matcher, handler),
        "force-push",
    )
}

/// Returns a project whose hook stops force pushes and has no flaw.
fn with_sound_hook() -> Project {
    with_claude_hook("Bash", json!({ "command": HOOK }))
}

/// Drills one hook of Claude Code's in a project with no config, where ids start with `agent-hooks`.
fn drill_hook(event: &str, matcher: &str, command: &str) -> Report {
    let settings = hook_settings(event, matcher, json!({ "command": command }));
    Project::empty()
        .overlay("guards")
        .file(SETTINGS, settings.to_string())
        .drill("")
}

/// Returns a project with no config, in which Claude Code runs this script as `guard.sh` before tool calls.
fn with_script(matcher: &str, script: &str) -> Project {
    let handler = json!({ "command": r#"sh "$CLAUDE_PROJECT_DIR/guard.sh""# });
    Project::empty()
        .file(
            SETTINGS,
            hook_settings("PreToolUse", matcher, handler).to_string(),
        )
        .file("guard.sh", script)
}

/// Returns a project with no config, in which Claude Code runs this bash script as `guard.sh` on an
/// event. The script finds the event's text in `$event`, and may call `field NAME` and `refuse`.
fn with_bash_hook(event: &str, matcher: &str, rules: &str) -> Project {
    let handler = json!({ "command": r#"bash "$CLAUDE_PROJECT_DIR/guard.sh""# });
    let start = r#"event=$(cat); field() { sed -n "s/.*\"$1\":\"\([^\"]*\)\".*/\1/p" <<<"$event"; }
refuse() { echo "not here" >&2; exit 2; }"#;
    Project::empty()
        .file(SETTINGS, hook_settings(event, matcher, handler).to_string())
        .file("guard.sh", format!("{start}\n{rules}\nexit 0\n"))
}

/// Returns the project with these deny rules as Claude Code's only settings.
fn with_deny_rules(project: Project, rules: &[&str]) -> Project {
    project.file(
        SETTINGS,
        json!({ "permissions": { "deny": rules } }).to_string(),
    )
}
