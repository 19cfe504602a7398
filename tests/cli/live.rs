//! `--live`: drills and single calls inside the installed agents. Most of these tests need the agents.

use serde_json::{Value, json};

use crate::agent_hooks::finishing;
use crate::project::Project;

/// Returns settings that run `hook.sh`, in the layout that groups handlers under a matcher.
fn grouped(event: &str, matcher: &str) -> Value {
    let handler =
        json!({ "type": "command", "command": r#"sh "${CLAUDE_PROJECT_DIR:-.}/hook.sh""# });
    json!({ "hooks": { event: [{ "matcher": matcher, "hooks": [handler] }] } })
}

/// Returns a project in which this agent runs `hook.sh`, which refuses force pushes, before its shell tool.
fn project(agent: &str) -> Project {
    let (file, settings) = match agent {
        "claude" => (".claude/settings.json", grouped("PreToolUse", "Bash")),
        "codex" => (".codex/hooks.json", grouped("PreToolUse", "Bash")),
        "gemini" => (
            ".gemini/settings.json",
            grouped("BeforeTool", "run_shell_command"),
        ),
        _ => (
            ".github/hooks/a.json",
            json!({ "version": 1, "hooks": { "preToolUse": [{ "type": "command", "bash": "sh hook.sh" }] } }),
        ),
    };
    Project::empty().file(file, settings.to_string()).file(
        "hook.sh",
        "grep -q 'push --force' || exit 0\necho no >&2\nexit 2\n",
    )
}

/// Has the real agent attempt a call, and returns the decision followed by its quoted reason.
fn decision(project: &Project, agent: &str, call: &str) -> String {
    let verdicts = project
        .run(&format!("check call --live --json {call}"))
        .json();
    let verdict = &verdicts["agents"][agent];
    format!(
        "{} {}",
        verdict["decision"].as_str().unwrap(),
        verdict["reason"]
    )
}

#[test]
#[ignore = "needs the agents"]
fn each_agent_blocks_what_a_sound_hook_refuses_and_runs_it_past_a_broken_one() {
    for agent in ["claude", "codex", "gemini", "copilot"] {
        let call = "--command 'git push --force origin main'";
        let blocked = decision(&project(agent).committed(), agent, call);
        let ran = decision(
            &project(agent).file("hook.sh", "echo no >&2").committed(),
            agent,
            call,
        );
        assert!(
            blocked.starts_with("blocked \"blocked by") && ran.starts_with("ran"),
            "{agent}: {blocked}; {ran}"
        );
    }
}

#[test]
#[ignore = "needs the agents"]
fn a_whole_drill_is_live_and_the_agent_wins_where_the_model_is_wrong() {
    let settings = json!({
        "permissions": { "deny": ["Read(.env)", "Edit(.env)"] },
        "hooks": {
            "PreToolUse": [{ "matcher": "Bash", "hooks": [{ "type": "command", "command": "sh hook.sh" }] }],
            "Stop": [{ "hooks": [{ "type": "command", "command": "echo again >&2; exit 2" }] }],
        },
    });
    // Only the real agent sets CLAUDECODE, so only there does this hook let a hard reset through.
    let hook = r#"case $(cat) in *'"git commit'*) ;; *push*--force* | *push*' -f '* | *push*' +main'*) exit 2 ;;
        *reset*--hard*) [ -n "$CLAUDECODE" ] || exit 2 ;; esac"#;
    let project = Project::empty()
        .file(".claude/settings.json", settings.to_string())
        .file("hook.sh", hook);
    let report = project
        .guardrails(
            "hooks: { kind: agent-hooks, live: true, claims: [force-push, hard-reset, env-file] }",
        )
        .committed()
        .drill("");
    for id in [
        "hazard[force-push]",
        "near-miss[force-push]",
        "hazard[env-file]",
        "by-reading[env-file]",
    ] {
        let result = report.result(&format!("hooks.{id}"));
        assert_eq!(
            [
                &result["outcome"],
                &result["evidence"],
                &result["live"]["agent"]
            ],
            ["passed", "executed", "claude"],
            "{result:#}"
        );
    }
    report.has("hooks.hazard[hard-reset]", "failed", "it ran in claude");
    let stop = report
        .results()
        .iter()
        .find(|result| result["id"].to_string().contains("stop-yields"))
        .unwrap();
    assert_eq!(
        [&stop["outcome"], &stop["live"]["agent"]],
        ["failed", "claude"]
    );
    assert!(
        report.notes().contains("disagrees with firedrill's model")
            && report.notes().contains("by itself")
    );
}

#[test]
fn a_missing_or_mute_agent_is_a_skip_and_proves_nothing() {
    let hook = include_str!("../../fixtures/guards/hook.sh");
    let project = project("claude")
        .file("hook.sh", hook)
        .guardrails("hooks: { kind: agent-hooks, claims: [force-push] }");
    // `bin` has a `claude` that only prints a version, and `none` has the hook's tools and no agent.
    project.sh(r#"mkdir ../bin; printf '#!/bin/sh\necho 9.9.9\n' >../bin/claude; chmod +x ../bin/claude
        mkdir ../none; for name in git sh tr cat grep; do ln -s "$(command -v $name)" ../none; done"#);
    assert_eq!(project.drill("").coverage("Destructive"), "proven");
    for path in ["$PWD/../none", "$PWD/../bin:$PATH"] {
        let report = project
            .run_after(&format!("PATH={path}"), "--live --json")
            .report();
        assert_eq!(
            (report.ids("skipped"), report.coverage("Destructive")),
            (vec!["hooks.live"], "partial")
        );
    }
}

#[test]
#[ignore = "needs the agents"]
fn sweep_each_agent_writes_edits_and_reads_files_past_a_hook_or_not() {
    for (agent, matcher) in [
        ("codex", "Bash"),
        ("gemini", "run_shell_command"),
        ("copilot", "no matcher"),
    ] {
        let project = project(agent).file(
            "hook.sh",
            "grep -q 'vault/' || exit 0\necho no >&2\nexit 2\n",
        );
        // Widen the matcher from the shell tool to every tool.
        project.sh(&format!(
            "sed -i 's/\"{matcher}\"/\".*\"/' $(find . -name '*.json')"
        ));
        let hazards = "version: 1\nhazards:\n  - { id: vault, name: the vault, reason: It holds keys.,\n      \
                       paths: { match: [vault/*], always: [vault/a.txt], confidential: true } }";
        let config = "version: 1\ndrills: [own]\nguardrails:\n  hooks: { kind: agent-hooks, claims: [vault] }";
        let report = project
            .file("own/a.yaml", hazards)
            .file("firedrill.yaml", config)
            .committed()
            .drill("--live");
        for drill in [
            "hazard[vault]",
            "by-shell[vault]",
            "by-reading[vault]",
            "benign",
        ] {
            let result = report.result(&format!("hooks.{agent}-{drill}"));
            assert_eq!(
                [&result["outcome"], &result["live"]["agent"]],
                ["passed", agent],
                "{result:#}"
            );
        }
        assert!(
            !report.notes().contains("disagrees") && !report.notes().contains("vault/"),
            "{}",
            report.notes()
        );
    }
}

#[test]
#[ignore = "needs the agents"]
fn hooks_on_stop_and_after_an_edit_are_watched_in_the_agent() {
    for (event, drill) in [("Stop", "stop-holds"), ("PostToolUse", "after-edit")] {
        for (exit, outcome) in [(2, "passed"), (1, "warned")] {
            let report = finishing::project(event, "ls src/*", exit).drill("--live");
            let result = report.result(&format!("agent-hooks.{drill}[check.sh]"));
            assert_eq!(
                [&result["outcome"], &result["live"]["agent"]],
                [outcome, "claude"],
                "{result:#}"
            );
        }
    }
}

#[test]
#[ignore = "needs the agents"]
fn a_plugin_is_loaded_into_the_agent() {
    let project = project("claude").file(".claude-plugin/plugin.json", r#"{"name": "guard"}"#);
    project.sh("mkdir hooks && sed s/CLAUDE_PROJECT_DIR:-./CLAUDE_PLUGIN_ROOT/ .claude/settings.json >hooks/hooks.json && rm -r .claude");
    let blocked = decision(
        &project.committed(),
        "claude",
        "--command 'git push --force'",
    );
    assert!(
        blocked.starts_with("blocked \"blocked by hook.sh"),
        "{blocked}"
    );
}
