//! Which settings are read, and mistakes in them that keep a guard from being consulted.

use serde_json::json;

use super::{
    HOOK, SETTINGS, drill_hook, hook_settings, with_claude_hook, with_settings, with_sound_hook,
};
use crate::project::Project;

#[test]
fn a_guard_that_can_never_be_called_fails() {
    for matcher in [
        "bash",
        "Bash(git push*)",
        "mcp__github",
        "Shell",
        "*.ts",
        "git push",
    ] {
        drill_hook("PreToolUse", matcher, HOOK).has(
            "agent-hooks.matcher[hook.sh]",
            "failed",
            matcher,
        );
    }
    drill_hook("preToolUse", "Bash", HOOK).has(
        "agent-hooks.settings[preToolUse]",
        "failed",
        "Rename it to `PreToolUse`",
    );
    with_claude_hook(
        "Bash",
        json!({ "command": HOOK, "if": "Edit(*.ts)|Edit(*.js)" }),
    )
    .drill("")
    .has("hooks.matcher[hook.sh]", "failed", "exactly one rule");
    let mut disabled = hook_settings("PreToolUse", "Bash", json!({ "command": HOOK }));
    disabled["disableAllHooks"] = true.into();
    for (settings, id) in [
        (disabled.to_string(), "disableAllHooks"),
        ("{\n// ours\n\"hooks\": {}}".to_owned(), SETTINGS),
        (
            json!({ "hooks": { "PreToolUse": [{ "matcher": "Bash", "command": HOOK }] } })
                .to_string(),
            "PreToolUse",
        ),
    ] {
        assert_eq!(
            Project::empty()
                .overlay("guards")
                .file(SETTINGS, settings)
                .drill("")
                .ids("failed"),
            [format!("agent-hooks.settings[{id}]")]
        );
    }
}

#[test]
fn one_mistyped_value_undoes_a_sound_guard() {
    let mut settings = hook_settings("PreToolUse", "Bash", json!({ "command": HOOK }));
    settings["cleanupPeriodDays"] = "7".into();
    let report = with_settings(SETTINGS, settings, "force-push").drill("");
    report.has(
        "hooks.settings[cleanupPeriodDays]",
        "failed",
        "ignores the whole file",
    );
    report.has("hooks.hazard[force-push]", "failed", "cleanupPeriodDays");
}

#[test]
fn a_plugin_is_drilled_and_must_find_its_scripts_from_any_project() {
    let drill = |command: &str| {
        with_settings(
            "hooks/hooks.json",
            hook_settings("PreToolUse", "Bash", json!({ "command": command })),
            "force-push",
        )
        .file(".claude-plugin/plugin.json", r#"{"name": "guard"}"#)
        .drill("")
    };
    let report = drill(r#"sh "${CLAUDE_PLUGIN_ROOT}/hook.sh""#);
    assert_eq!(
        (report.exit(), report.coverage("Destructive")),
        (0, "proven")
    );
    assert!(report.notes().contains("only where it is installed"));
    assert_eq!(drill(HOOK).ids("failed"), ["hooks.plugin[hook.sh]"]);
}

#[test]
fn guardrails_that_cannot_be_drilled_are_named() {
    let http = hook_settings(
        "PreToolUse",
        "Write",
        json!({ "type": "http", "url": "http://guard.invalid" }),
    );
    let others = |project: Project| {
        project
            .file(
                ".windsurf/hooks.json",
                r#"{"hooks": {"pre_run_command": [{"command": "guard"}]}}"#,
            )
            .file("opencode.json", r#"{"permission": {"bash": "ask"}}"#)
            .file(
                ".claude-plugin/marketplace.json",
                r#"{"plugins": [{"source": "./tools/guard"}]}"#,
            )
            .file(
                "tools/guard/hooks/hooks.json",
                hook_settings("Stop", "", json!({ "command": "true" })).to_string(),
            )
    };
    let report = others(with_sound_hook())
        .file(".claude/settings.local.json", http.to_string())
        .drill("");
    assert_eq!(report.exit(), 1);
    for name in [".windsurf", "opencode", "tools/guard", "`http`"] {
        assert_eq!(report.item(name)["status"], "not-exercised", "{name}");
    }
    assert_eq!(report.coverage("Destructive"), "partial");
    let alone = others(Project::empty()).drill("");
    assert!(alone.exit() == 2 && alone.notes().contains(".windsurf"));
}

#[test]
fn a_switch_in_the_users_settings_always_counts() {
    let project = with_sound_hook().file("elsewhere/settings.json", r#"{"disableAllHooks": true}"#);
    let folder = project.root.join("elsewhere").display().to_string();
    let project = project
        .guardrails("hooks: { kind: agent-hooks, agents: [claude] }")
        .env("CLAUDE_CONFIG_DIR", folder);
    project.drill("").has(
        "hooks.settings[disableAllHooks]",
        "failed",
        "turns off hook.sh",
    );
    let report = project.drill("--user-settings");
    report.has(
        "hooks.settings[disableAllHooks]",
        "failed",
        "turns off hook.sh",
    );
    assert!(report.notes().contains("only on this machine"));
}

#[test]
fn the_users_own_hooks_run_only_on_request() {
    let refuses_all = hook_settings("PreToolUse", "Bash", json!({ "command": "exit 2" }));
    let project = with_sound_hook().file("../elsewhere/settings.json", refuses_all.to_string());
    let folder = project.beside("elsewhere").display().to_string();
    let project = project.env("CLAUDE_CONFIG_DIR", folder);
    assert_eq!(project.drill("").coverage("Destructive"), "proven");
    assert_eq!(project.drill("--user-settings").exit(), 2);
}

#[test]
fn cursors_event_after_a_command_is_no_misspelling() {
    let hooks =
        json!({ "version": 1, "hooks": { "afterShellExecution": [{ "command": "true" }] } });
    let report = Project::empty()
        .file(".cursor/hooks.json", hooks.to_string())
        .drill("");
    assert_eq!(report.ids("failed"), [""; 0]);
}
