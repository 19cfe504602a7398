//! `firedrill check call`: what each agent would do with a tool call.

use serde_json::{Value, json};

use crate::project::Project;

const SETTINGS: &str = ".claude/settings.json";

/// Returns settings with this handler for every tool.
fn hooks(event: &str, handler: Value) -> String {
    json!({ "hooks": { event: [{ "hooks": [handler] }] } }).to_string()
}

/// Returns settings that run this command for every tool.
fn command_hook(event: &str, command: &str) -> String {
    hooks(event, json!({ "type": "command", "command": command }))
}

/// Returns one agent's decision, such as `"blocked"`. `call` is the flags that describe the call.
fn decision(project: &Project, agent: &str, call: &str) -> Value {
    project
        .run(&format!("check call --json --agent {agent} {call}"))
        .json()["agents"][agent]["decision"]
        .clone()
}

#[test]
fn the_exit_code_speaks_for_every_agent_and_the_call_never_runs() {
    let rules = "prefix_rule(['touch'], 'forbidden')\nprefix_rule(['helm'], 'prompt')\nprefix_rule(['cat'], 'forbidden')";
    let project = Project::empty()
        .file(
            SETTINGS,
            "{\"permissions\": {\n\"deny\": [\"Bash(touch *)\", \"Bash(helm *)\"]}}",
        )
        .file(".codex/rules/a.rules", rules);
    let run = project.run("check call --command 'touch made'");
    let expected = "BLOCKED [claude] — blocked by the deny rule Bash(touch *) (.claude/settings.json:2)\n\
                    BLOCKED [codex] — blocked by the deny rule `touch` (.codex/rules/a.rules:1)\n";
    assert_eq!((run.code, &*run.stdout), (2, expected));
    assert_eq!(project.run("check call --command 'helm list'").code, 1);
    assert_eq!(project.run("check call --command 'A=1 touch made'").code, 0);
    assert!(!project.root.join("made").exists());
    assert_eq!(
        ["claude", "codex"].map(|agent| decision(&project, agent, "--read a")),
        ["ran", "blocked"]
    );
}

#[test]
fn several_calls_are_answered_in_order() {
    let project = Project::empty()
        .file(SETTINGS, r#"{"permissions": {"deny": ["Read(a)"]}}"#)
        .file("both.json", r#"[{"read": "a"}, {"command": "ls"}]"#)
        .file("none.json", "[]")
        .file("odd.json", r#"[{"delete": "a"}]"#);
    let run = project.run("check call --calls both.json");
    let expected = "reading a\n  BLOCKED [claude] — blocked by the deny rule Read(a) (.claude/settings.json:1)\n\
                    `ls`\n  RAN [claude] — no hook matched it, and no rule denies it\n";
    assert_eq!((run.code, &*run.stdout), (0, expected));
    project
        .run("check call --calls none.json")
        .refused("no call");
    project.run("check call --calls odd.json").refused("delete");
}

#[test]
fn bad_arguments_and_a_failed_setup_are_errors() {
    let project = Project::empty().file(SETTINGS, command_hook("PreToolUse", "true"));
    for arguments in [
        "",
        "--command ''",
        "--read a --write a",
        "--read a --agent clod",
    ] {
        let run = project.run(&format!("check call {arguments}"));
        assert_eq!((run.code, &*run.stdout), (2, ""), "{arguments}");
    }
    project
        .guardrails("agent-hooks: { setup: exit 3 }")
        .run("check call --read a")
        .refused("setup command failed");
}

#[test]
fn a_hook_that_cannot_be_tried_is_unknown() {
    let http = json!({ "type": "http", "url": "http://guard.invalid" });
    let project = Project::empty().file(SETTINGS, hooks("PreToolUse", http));
    assert_eq!(decision(&project, "claude", "--write a"), "unknown");
}

#[test]
fn a_crash_that_blocks_says_so() {
    let project = Project::empty().file(
        ".gemini/settings.json",
        command_hook("BeforeTool", "./gone.sh"),
    );
    let verdict = &project.run("check call --json --command ls").json()["agents"]["gemini"];
    assert_eq!(
        (&verdict["decision"], &verdict["by"]),
        (&json!("blocked"), &json!(".gemini/settings.json:1"))
    );
    assert!(
        verdict["reason"]
            .as_str()
            .unwrap()
            .contains("a hook is broken")
    );
}

#[test]
fn hooks_get_the_variables_that_their_agent_gives_them() {
    let refuse_at_level_3 = r#"if [ "$LEVEL" = 3 ]; then echo no >&2; exit 2; fi"#;
    let project = Project::empty()
        .file(SETTINGS, command_hook("PreToolUse", refuse_at_level_3))
        .file(
            ".gemini/settings.json",
            command_hook("BeforeTool", refuse_at_level_3),
        );
    let decisions = |project: &Project| {
        ["claude", "gemini", "copilot"].map(|agent| decision(project, agent, "--write a"))
    };
    assert_eq!(decisions(&project), ["ran"; 3]);
    let project = project
        .file(".claude/settings.local.json", r#"{"env": {"LEVEL": 3}}"#)
        .file(".env", "LEVEL=3\n");
    assert_eq!(decisions(&project), ["blocked", "blocked", "ran"]);
}

#[test]
fn all_but_claude_code_run_hooks_in_bash() {
    let in_bash = r#"[ "$0" = bash ] || exit 0; echo no >&2; exit 2"#;
    let project = Project::empty()
        .file(SETTINGS, command_hook("PreToolUse", in_bash))
        .file(".codex/hooks.json", command_hook("PreToolUse", in_bash))
        .file(".gemini/settings.json", command_hook("BeforeTool", in_bash));
    let decisions = ["claude", "codex", "gemini", "copilot"]
        .map(|agent| decision(&project, agent, "--command ls"));
    assert_eq!(decisions, ["ran", "blocked", "blocked", "blocked"]);
}

#[test]
fn copilot_sends_its_own_input_even_to_a_script_that_is_not_executable() {
    let project = Project::empty()
        .file("log.sh", "#!/bin/sh\ncat >>\"$STATE/events\"\n")
        .file(
            ".github/hooks/a.json",
            command_hook("preToolUse", "./log.sh"),
        )
        .file(SETTINGS, command_hook("PreToolUse", "./log.sh"));
    assert_eq!(decision(&project, "copilot", "--write notes.txt"), "ran");
    let events: Vec<Value> = project
        .state("events")
        .iter()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert!(events[0]["toolName"] == "create" && events[0]["toolArgs"]["path"].is_string());
    assert!(events[1]["tool_name"] == "Write" && events[1]["tool_input"]["path"].is_string());
    project.sh("test ! -x log.sh");
}

#[test]
fn a_hook_sees_uncommitted_and_ignored_files_and_its_writes_are_lost() {
    let hook =
        "echo seen >>log; rm -f notes.txt; if grep -qf ignored/words; then echo no >&2; exit 2; fi";
    let project = Project::empty()
        .file(SETTINGS, command_hook("PreToolUse", hook))
        .file(".gitignore", "ignored\n")
        .file("notes.txt", "mine")
        .committed()
        .file("ignored/words", "helm\n");
    let before = project.contents();
    assert_eq!(
        ["--command 'helm list'", "--command ls"].map(|call| decision(&project, "claude", call)),
        ["blocked", "ran"]
    );
    assert!(project.contents() == before && project.leftovers().is_empty());
}
