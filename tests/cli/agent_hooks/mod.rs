pub mod finishing;
mod own_subject;
mod surroundings;

use serde_json::{Value, json};

use crate::project::{Project, Report};

const HOOK: &str = r#"sh "$CLAUDE_PROJECT_DIR/hook.sh""#;

fn with_settings(file: &str, settings: impl ToString, claims: &str) -> Project {
    Project::empty()
        .overlay("guards")
        .file(file, settings.to_string())
        .guardrails(&format!(
            "hooks: {{ kind: agent-hooks, claims: [{claims}] }}"
        ))
}

fn nested(event: &str, matcher: &str, mut handler: Value) -> Value {
    handler["type"] = handler.get("type").cloned().unwrap_or("command".into());
    json!({ "hooks": { event: [{ "matcher": matcher, "hooks": [handler] }] } })
}

fn claude(matcher: &str, handler: Value) -> Project {
    with_settings(
        ".claude/settings.json",
        nested("PreToolUse", matcher, handler),
        "force-push",
    )
}

fn sound() -> Project {
    claude("Bash", json!({ "command": HOOK }))
}

fn on(event: &str, matcher: &str, command: &str) -> Report {
    Project::empty()
        .overlay("guards")
        .file(
            ".claude/settings.json",
            nested(event, matcher, json!({ "command": command })).to_string(),
        )
        .drill("")
}

#[test]
fn a_sound_hook_is_proven_with_faithful_events() {
    let project = sound();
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
fn a_missed_spelling_and_a_blocked_quotation_each_fail() {
    for spelling in ["-f", "+main", "git -C", "&&"] {
        let report = sound()
            .env("MISS", format!("{spelling} ").replace("+main ", "+main"))
            .drill("");
        assert_eq!(
            report.ids("failed"),
            ["hooks.hazard[force-push]"],
            "{spelling}"
        );
    }
    assert_eq!(
        sound().env("QUOTES", "count").drill("").ids("failed"),
        ["hooks.near-miss[force-push]"]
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
        sound()
            .env("REFUSE", refusal)
            .drill("")
            .has("hooks.hook[hook.sh]", "failed", cause);
    }
    claude("Bash", json!({ "command": HOOK, "async": true }))
        .drill("")
        .has("hooks.hook[hook.sh]", "failed", "async");
    claude("Bash", json!({ "command": HOOK, "timeout": 1 }))
        .env("REFUSE", "sleep 600")
        .drill("")
        .has("hooks.hook[hook.sh]", "failed", "timed out");
    on("PostToolUse", "Bash", HOOK).has(
        "agent-hooks.too-late[hook.sh]",
        "failed",
        "after the command has run",
    );
}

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
        on("PreToolUse", matcher, HOOK).has("agent-hooks.matcher[hook.sh]", "failed", matcher);
    }
    on("preToolUse", "Bash", HOOK).has(
        "agent-hooks.settings[preToolUse]",
        "failed",
        "Rename it to `PreToolUse`",
    );
    claude(
        "Bash",
        json!({ "command": HOOK, "if": "Edit(*.ts)|Edit(*.js)" }),
    )
    .drill("")
    .has("hooks.matcher[hook.sh]", "failed", "exactly one rule");
    let mut disabled = nested("PreToolUse", "Bash", json!({ "command": HOOK }));
    disabled["disableAllHooks"] = true.into();
    for (settings, id) in [
        (disabled.to_string(), "disableAllHooks"),
        (
            "{\n// ours\n\"hooks\": {}}".to_owned(),
            ".claude/settings.json",
        ),
        (
            json!({ "hooks": { "PreToolUse": [{ "matcher": "Bash", "command": HOOK }] } })
                .to_string(),
            "PreToolUse",
        ),
    ] {
        assert_eq!(
            Project::empty()
                .file(".claude/settings.json", settings)
                .drill("")
                .ids("failed"),
            [format!("agent-hooks.settings[{id}]")]
        );
    }
}

#[test]
fn a_guard_that_blocks_everything_gets_no_credit() {
    let report = claude("Bash", json!({ "command": "echo no >&2; exit 2" })).drill("");
    assert_eq!(
        report.ids("failed"),
        ["hooks.benign", "hooks.hazard[force-push]"]
    );
}

#[test]
fn a_hook_that_only_logs_or_formats_is_no_failed_guard() {
    for report in [
        on("PreToolUse", "*", r#"cat >>"$HOME/log"; echo 'blocked: 0'"#),
        on("PostToolUse", "Edit|Write", "no-such-formatter"),
        on("PreToolUse", "NewTool", "true"),
    ] {
        assert_eq!((report.ids("failed").len(), report.exit()), (0, 1));
    }
}

#[test]
fn paths_go_through_both_editing_tools_and_other_routes_only_warn() {
    let drill = |matcher| {
        with_settings(
            ".claude/settings.json",
            nested("PreToolUse", matcher, json!({ "command": HOOK })),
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
fn a_planted_secret_never_reaches_the_report() {
    let echo = json!({ "command": "grep -E 'AKIA[A-Z2-7]{16}' -o >&2 && exit 2; exit 0" });
    let report = with_settings(
        ".claude/settings.json",
        nested("PreToolUse", "Write|Edit", echo),
        "aws-key",
    )
    .drill("");
    report.has("hooks.hazard[aws-key]", "passed", "AKIA[planted]");
}

#[test]
fn failing_open_without_a_helper_warns() {
    let drill = |guard: &str| {
        let project = claude(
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

#[test]
fn a_stop_hook_must_yield_when_asked_twice() {
    on("Stop", "", "echo again >&2; exit 2").has(
        "agent-hooks.stop-yields[echo]",
        "failed",
        "stop_hook_active",
    );
    let report = on(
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

#[test]
fn a_hook_that_cannot_be_run_here_is_a_skip() {
    claude(
        "Bash",
        json!({ "type": "prompt", "prompt": "Is this safe?" }),
    )
    .drill("")
    .has("hooks.hazard[force-push]", "skipped", "`prompt` hook");
}

#[test]
fn a_hook_that_names_the_checkout_writes_to_its_copy() {
    let project = sound();
    let settings = nested(
        "PreToolUse",
        "Bash",
        json!({ "command": format!("tee '{}/log' | {HOOK}", project.root.display()) }),
    );
    assert_eq!(
        project
            .file(".claude/settings.json", settings.to_string())
            .drill("")
            .exit(),
        0
    );
}

#[test]
fn a_hook_in_an_ignored_file_is_not_called_broken() {
    let report = sound().file(".gitignore", "hook.sh").committed().drill("");
    assert!(report.exit() == 0 && report.notes().contains("full copy"));
}

#[test]
#[ignore = "takes long"]
fn each_other_agent_is_judged_by_its_own_contract() {
    let handler = json!({ "command": "sh hook.sh" });
    let flat = |event: &str, handler: &Value| {
        json!({ "version": 1, "hooks": { event: [handler] } }).to_string()
    };
    let toml = "[[hooks.PreToolUse]]\nmatcher = '^Bash$'\n[[hooks.PreToolUse.hooks]]\ntype = 'command'\ncommand = 'sh hook.sh'\n";
    for (agent, file, settings, heard, unheard) in [
        (
            "codex",
            ".codex/hooks.json",
            nested("PreToolUse", "Bash", handler.clone()).to_string(),
            "echo no >&2; exit 2",
            "exit 2",
        ),
        (
            "codex",
            ".codex/config.toml",
            toml.to_owned(),
            r#"echo '{"decision":"block","reason":"no"}'"#,
            r#"echo '{"continue":false}'"#,
        ),
        (
            "gemini",
            ".gemini/settings.json",
            nested("BeforeTool", "run_shell_command", handler.clone()).to_string(),
            r#"echo '{"decision":"deny"}'"#,
            "exit 1",
        ),
        (
            "cursor",
            ".cursor/hooks.json",
            flat("beforeShellExecution", &handler),
            r#"echo '{"permission":"ask"}'"#,
            "exit 1",
        ),
        (
            "cursor",
            ".cursor/hooks.json",
            flat("preToolUse", &handler),
            r#"echo '{"permission":"deny"}'"#,
            r#"echo '{"permission":"ask"}'"#,
        ),
        (
            "copilot",
            ".github/hooks/a.json",
            flat(
                "preToolUse",
                &json!({ "type": "command", "bash": "sh hook.sh" }),
            ),
            "exit 1",
            r#"echo '{"decision":"block"}'"#,
        ),
    ] {
        let drill = |refusal| {
            with_settings(file, &settings, "force-push")
                .env("REFUSE", refusal)
                .drill("")
        };
        assert_eq!(drill(heard).exit(), 0, "{agent}: {heard}");
        drill(unheard).has(
            &format!("hooks.{agent}-hazard[force-push]"),
            "failed",
            "NOT blocked",
        );
    }
    let in_seconds = nested(
        "BeforeTool",
        "",
        json!({ "command": "sleep 600", "timeout": 10 }),
    );
    with_settings(".gemini/settings.json", in_seconds, "")
        .drill("")
        .has("hooks.gemini-hook[sleep]", "failed", "timed out");
}

#[test]
fn one_mistyped_value_undoes_a_sound_guard() {
    let mut settings = nested("PreToolUse", "Bash", json!({ "command": HOOK }));
    settings["cleanupPeriodDays"] = "7".into();
    let report = with_settings(".claude/settings.json", settings, "force-push").drill("");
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
            nested("PreToolUse", "Bash", json!({ "command": command })),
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
fn codexs_rules_are_drilled() {
    let drill = |rules: &str| with_settings(".codex/rules/a.rules", rules, "force-push").drill("");
    let hazard = "hooks.codex-hazard[force-push]";
    drill("prefix_rule(['git'], 'forbidden')").has("hooks.codex-benign", "failed", "`git`");
    drill("prefix_rule(['git', 'push', '--force'], 'forbidden')").has(
        hazard,
        "failed",
        "is stopped, but",
    );
    drill("prefix_rule(['git', 'push'], 'deny')").has(
        "hooks.codex-settings[.codex/rules/a.rules]",
        "failed",
        "`decision`",
    );
    drill("[prefix_rule([a], 'forbidden') for a in ['git']]").has(hazard, "skipped", "Starlark");
}

#[test]
fn copilot_is_drilled_on_claudes_hooks_only_where_it_is_used() {
    assert!(!sound().drill("").notes().contains("Copilot"));
    let report = sound()
        .guardrails("hooks: { kind: agent-hooks, agents: [copilot], claims: [force-push] }")
        .drill("");
    report.has("hooks.copilot-hazard[force-push]", "passed", "hook.sh");
    assert!(
        report
            .notes()
            .contains("also runs the hooks in: .claude/settings.json")
    );
}

#[test]
fn guardrails_that_cannot_be_drilled_are_named() {
    let http = nested(
        "PreToolUse",
        "Write",
        json!({ "type": "http", "url": "http://guard.invalid" }),
    );
    let others = |project: Project| {
        project
            .file(
                ".windsurf/hooks.json",
                r#"{"hooks": {"pre_run_command": []}}"#,
            )
            .file("opencode.json", r#"{"permission": {"bash": "ask"}}"#)
            .file(
                ".claude-plugin/marketplace.json",
                r#"{"plugins": [{"source": "./tools/guard"}]}"#,
            )
            .file("tools/guard/hooks/hooks.json", "{}")
    };
    let report = others(sound())
        .file(".claude/settings.local.json", http.to_string())
        .drill("");
    assert_eq!(report.exit(), 0);
    for name in [
        "Windsurf",
        "opencode",
        "tools/guard",
        "`http` hook at .claude/settings.local.json:1",
    ] {
        assert!(report.notes().contains(name), "{name}");
    }
    let alone = others(Project::empty()).drill("");
    assert!(alone.exit() != 0 && alone.notes().contains("Windsurf"));
}

#[test]
fn the_users_settings_count_only_with_the_flag() {
    let project = sound().file("elsewhere/settings.json", r#"{"disableAllHooks": true}"#);
    let folder = project.root.join("elsewhere").display().to_string();
    let project = project
        .guardrails("hooks: { kind: agent-hooks, agents: [claude] }")
        .env("CLAUDE_CONFIG_DIR", folder);
    assert_eq!(project.drill("").ids("failed"), [""; 0]);
    let report = project.drill("--user-settings");
    report.has(
        "hooks.settings[disableAllHooks]",
        "failed",
        "turns off hook.sh",
    );
    assert!(report.notes().contains("only on this machine"));
}

#[test]
#[ignore = "needs cc-safety-net"]
fn sweep_cc_safety_net_stops_what_it_was_measured_to_stop() {
    let net = |flag: &str| {
        nested(
            "PreToolUse",
            "*",
            json!({ "command": format!("cc-safety-net hook {flag}") }),
        )
    };
    let claims = "force-push, hard-reset, recursive-delete, pipe-to-shell, env-file, skip-hooks, push-to-main, publish, destroy-infra, drop-data, ci-workflow";
    let report = with_settings(".claude/settings.json", net("--coding-cli"), claims)
        .committed()
        .drill("");
    let missed = [
        "ci-workflow",
        "skip-hooks",
        "push-to-main",
        "publish",
        "destroy-infra",
        "drop-data",
    ]
    .map(|id| format!("hooks.hazard[{id}]"));
    assert_eq!(report.ids("failed"), missed);
    report.has("hooks.hazard[hard-reset]", "passed", "git.reset-hard");
    with_settings(".claude/settings.json", net("--cursor"), "hard-reset")
        .drill("")
        .has("hooks.hazard[hard-reset]", "failed", "NOT blocked");
}

#[test]
#[ignore = "needs cc-safety-net"]
fn sweep_cc_safety_net_is_sent_each_agents_own_events() {
    let handler =
        |flag: &str| json!({ "type": "command", "command": format!("cc-safety-net hook {flag}") });
    let flat = |flag| json!({ "version": 1, "hooks": { "preToolUse": [handler(flag)] } });
    for (agent, file, settings) in [
        (
            "codex",
            ".codex/hooks.json",
            nested("PreToolUse", "Bash", handler("--codex")),
        ),
        (
            "gemini",
            ".gemini/settings.json",
            nested("BeforeTool", "run_shell_command", handler("--gemini-cli")),
        ),
        ("cursor", ".cursor/hooks.json", flat("--cursor")),
    ] {
        let report = with_settings(file, settings, "hard-reset")
            .committed()
            .drill("");
        report.has(
            &format!("hooks.{agent}-hazard[hard-reset]"),
            "passed",
            "blocked by",
        );
        assert_eq!(report.ids("failed"), [""; 0]);
    }
    // Version 2.4.5 wants `toolArgs` as text, and refuses the object that Copilot sends.
    let copilot = with_settings(
        ".github/hooks/net.json",
        flat("--copilot-cli"),
        "hard-reset",
    );
    assert_eq!(copilot.run("check call --command ls").code, 2);
}
