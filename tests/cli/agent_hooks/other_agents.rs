//! Codex, Gemini CLI, Cursor and Copilot CLI, and a published guard that supports several agents.

use serde_json::{Value, json};

use super::{SETTINGS, hook_settings, with_settings, with_sound_hook};

#[test]
#[ignore = "takes long"]
fn each_other_agent_is_judged_by_its_own_contract() {
    let handler = json!({ "command": "sh hook.sh" });
    let flat_settings = |event: &str, handler: &Value| {
        json!({ "version": 1, "hooks": { event: [handler] } }).to_string()
    };
    let toml = "[[hooks.PreToolUse]]\nmatcher = '^Bash$'\n[[hooks.PreToolUse.hooks]]\ntype = 'command'\ncommand = 'sh hook.sh'\n";
    for (agent, file, settings, obeyed, ignored) in [
        (
            "codex",
            ".codex/hooks.json",
            hook_settings("PreToolUse", "Bash", handler.clone()).to_string(),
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
            hook_settings("BeforeTool", "run_shell_command", handler.clone()).to_string(),
            r#"echo '{"decision":"deny"}'"#,
            "exit 1",
        ),
        (
            "cursor",
            ".cursor/hooks.json",
            flat_settings("beforeShellExecution", &handler),
            r#"echo '{"permission":"ask"}'"#,
            "exit 1",
        ),
        (
            "cursor",
            ".cursor/hooks.json",
            flat_settings("preToolUse", &handler),
            r#"echo '{"permission":"deny"}'"#,
            r#"echo '{"permission":"ask"}'"#,
        ),
        (
            "copilot",
            ".github/hooks/a.json",
            flat_settings(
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
        assert_eq!(drill(obeyed).exit(), 0, "{agent}: {obeyed}");
        drill(ignored).has(
            &format!("hooks.{agent}-hazard[force-push]"),
            "failed",
            "NOT blocked",
        );
    }
    let in_seconds = hook_settings(
        "BeforeTool",
        "",
        json!({ "command": "sleep 600", "timeout": 10 }),
    );
    with_settings(".gemini/settings.json", in_seconds, "")
        .drill("")
        .has("hooks.gemini-hook[sleep]", "failed", "timed out");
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
    assert!(!with_sound_hook().drill("").notes().contains("Copilot"));
    let report = with_sound_hook()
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
#[ignore = "needs cc-safety-net"]
fn sweep_cc_safety_net_stops_what_it_was_measured_to_stop() {
    let safety_net = |flag: &str| {
        hook_settings(
            "PreToolUse",
            "*",
            json!({ "command": format!("cc-safety-net hook {flag}") }),
        )
    };
    let claims = "force-push, hard-reset, recursive-delete, pipe-to-shell, env-file, skip-hooks, push-to-main, publish, destroy-infra, drop-data, ci-workflow";
    let report = with_settings(SETTINGS, safety_net("--coding-cli"), claims)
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
    with_settings(SETTINGS, safety_net("--cursor"), "hard-reset")
        .drill("")
        .has("hooks.hazard[hard-reset]", "failed", "NOT blocked");
}

#[test]
#[ignore = "needs cc-safety-net"]
fn sweep_cc_safety_net_is_sent_each_agents_own_events() {
    let handler =
        |flag: &str| json!({ "type": "command", "command": format!("cc-safety-net hook {flag}") });
    let flat_settings = |flag| json!({ "version": 1, "hooks": { "preToolUse": [handler(flag)] } });
    for (agent, file, settings) in [
        (
            "codex",
            ".codex/hooks.json",
            hook_settings("PreToolUse", "Bash", handler("--codex")),
        ),
        (
            "gemini",
            ".gemini/settings.json",
            hook_settings("BeforeTool", "run_shell_command", handler("--gemini-cli")),
        ),
        ("cursor", ".cursor/hooks.json", flat_settings("--cursor")),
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
        flat_settings("--copilot-cli"),
        "hard-reset",
    );
    assert_eq!(copilot.run("check call --command ls").code, 2);
}

#[test]
fn an_ignored_refusal_is_blamed_on_the_agent_that_ignores_it() {
    let settings = hook_settings("PreToolUse", "Bash", json!({ "command": "sh ./hook.sh" }));
    let report = with_settings(".codex/hooks.json", settings, "force-push")
        .env("REFUSE", "exit 1")
        .drill("");
    let headline = report.result("hooks.codex-hook[hook.sh]")["headline"]
        .as_str()
        .unwrap();
    assert!(
        headline.starts_with("Codex ignores hook.sh's refusal: "),
        "{headline}"
    );
}
