//! Guards on other things than commands and paths: content, MCP tools, prompts, modes, commits and
//! the end of a turn.

use serde_json::json;

use super::{SETTINGS, hook_settings, with_bash_hook};
use crate::project::Project;

const HOOK: &str = "agent-hooks.hook[guard.sh]";
const PATTERNS: &str = "agent-hooks.patterns[guard.sh]";

/// Asserts that the rules fire, and that `drill` misses once they refuse with exit 1 in place of 2.
fn assert_exit_one_is_found(event: &str, matcher: &str, rules: &str, drill: &str) {
    let project = with_bash_hook(event, matcher, rules)
        .file("src/app.py", "print(1)\n")
        .committed();
    project.drill("").has(PATTERNS, "passed", "fired");

    project.sh("sed -i.old 's/exit 2/exit 1/' guard.sh && rm guard.sh.old");
    assert_eq!(project.drill("").result(drill)["finding"], "broken");
}

#[test]
#[ignore = "needs bash"]
fn a_guard_on_content_gets_that_text_in_a_file_that_it_looks_at() {
    let rules = r"[[ $(field file_path) == */tests/* ]] || exit 0
field content | grep -qE 'test\.only\(' && refuse";
    assert_exit_one_is_found("PreToolUse", "Write", rules, HOOK);
}

#[test]
#[ignore = "needs bash"]
fn a_guard_on_an_mcp_tool_is_called() {
    assert_exit_one_is_found("PreToolUse", "mcp__forge__merge", "refuse", HOOK);
    let rules = "# It reads tool_input.sql.\nfield sql | grep -qi 'drop table' && refuse";
    assert_exit_one_is_found("PreToolUse", "mcp__db__.*", rules, HOOK);
}

#[test]
#[ignore = "needs bash"]
fn a_guard_on_prompts_gets_one_that_trips_it() {
    let rules = "field prompt | grep -qE 'AKIA[A-Z0-9]{16}' && refuse";
    assert_exit_one_is_found("UserPromptSubmit", "", rules, HOOK);
}

#[test]
fn a_guard_gets_the_files_that_a_session_start_hook_writes() {
    let guard = r#"[ -f "$HOME/started" ] || exit 1; if grep -q -e --force; then exit 2; fi"#;
    for (start, outcome) in [(r#"touch "$HOME/started""#, "passed"), ("true", "failed")] {
        let mut settings = hook_settings("PreToolUse", "Bash", json!({ "command": guard }));
        let start = hook_settings("SessionStart", "", json!({ "command": start }));
        settings["hooks"]["SessionStart"] = start["hooks"]["SessionStart"].clone();
        let project = Project::empty()
            .with_empty_home()
            .file(SETTINGS, settings.to_string());
        assert_eq!(
            project.drill("").result("agent-hooks.benign")["outcome"],
            outcome
        );
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn a_guard_that_needs_a_folder_in_the_users_home_is_not_blamed_for_our_empty_one() {
    let guard = r#"ls "$HOME/logs" || exit 1; if grep -q -e --force; then exit 2; fi"#;
    let settings = hook_settings("PreToolUse", "Bash", json!({ "command": guard }));
    let project = Project::empty()
        .with_empty_home()
        .file(SETTINGS, settings.to_string());
    assert_eq!(project.drill("").exit(), 2);

    project.sh("mkdir ../logs");
    let report = project.drill("");
    assert_eq!((report.exit(), report.proves_any_mode()), (1, false));
    assert!(
        report.0["results"]
            .to_string()
            .contains("needs something in your home folder")
    );
}

#[test]
fn a_guard_that_is_tied_to_this_checkout_is_told_so_and_is_not_broken() {
    let settings = hook_settings(
        "PreToolUse",
        "Write",
        json!({ "command": r#"sh "$CLAUDE_PROJECT_DIR/guard.sh""# }),
    );
    let project = Project::empty().file(SETTINGS, settings.to_string());
    let guard = format!(
        "grep -qF '\"{}/' || exit 2\n",
        project.root.canonicalize().unwrap().display()
    );
    let report = project.file("guard.sh", guard).drill("");
    assert_eq!((report.exit(), report.proves_any_mode()), (1, false));
    assert!(report.0["results"].to_string().contains("by its full path"));
}

#[test]
fn a_rule_that_asks_about_every_write_proves_nothing_and_is_not_broken() {
    let settings = json!({ "permissions": { "ask": ["Write", "Edit"] } });
    let report = Project::empty()
        .file(SETTINGS, settings.to_string())
        .drill("");
    assert_eq!((report.exit(), report.proves_any_mode()), (1, false));
    assert_eq!(report.result("agent-hooks.benign")["finding"], "minor");
}

#[test]
#[ignore = "needs bash"]
fn a_hook_that_adds_context_to_prompts_fails_nothing() {
    let rules = "echo 'Force pushes are blocked here.'";
    let handler = json!({ "command": rules });
    let settings = hook_settings("UserPromptSubmit", "", handler);
    let report = Project::empty()
        .file(SETTINGS, settings.to_string())
        .drill("");
    assert_eq!(report.ids("failed"), [""; 0]);
    assert_eq!(report.item("UserPromptSubmit")["status"], "exercised");
}

#[test]
#[ignore = "needs bash"]
fn a_guard_for_one_mode_is_tried_in_it() {
    let rules = r#"[ "$(field permission_mode)" = bypassPermissions ] || exit 0
[[ $(field command) == *'helm uninstall'* ]] && refuse"#;
    assert_exit_one_is_found("PreToolUse", "Bash", rules, HOOK);
}

#[test]
#[ignore = "needs bash"]
fn a_commit_gate_gets_a_staged_file_that_trips_it() {
    let rules = r"[[ $event == *'git commit'* ]] || exit 0
git diff --cached | grep -q 'DO NOT MERGE' && refuse";
    assert_exit_one_is_found("PreToolUse", "Bash", rules, HOOK);
}

#[test]
#[ignore = "needs bash"]
fn a_check_after_edits_gets_a_file_that_trips_it() {
    let rules = r#"path=$(field file_path); [[ $path == *.js ]] || exit 0
grep -q debugger "$path" && refuse"#;
    assert_exit_one_is_found("PostToolUse", "Write", rules, PATTERNS);
}

#[test]
#[ignore = "needs bash"]
fn a_stop_hook_finds_the_edit_in_the_transcript_and_a_broken_test() {
    let rules = r#"[[ $event == *'"stop_hook_active":true'* ]] && exit 0
grep -q '"name":"Edit"' "$(field transcript_path)" || exit 0
sh -n tests/test_app.sh || refuse"#;
    with_bash_hook("Stop", "", rules)
        .file("src/app.sh", "echo 1\n")
        .file("tests/test_app.sh", "true\n")
        .drill("")
        .has("agent-hooks.stop-holds[guard.sh]", "passed", "failing work");
}

/// Returns Claude Code's decision on the call that these flags describe.
fn decision(project: &Project, flags: &str) -> String {
    let verdicts = project.run(&format!("check call --json {flags}")).json();
    verdicts["agents"]["claude"]["decision"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn check_call_sends_every_sort_of_call() {
    let handler = json!([{ "hooks": [{ "type": "command", "command": "! grep -q 'taboo\\|bypass' || exit 2" }] }]);
    let settings = json!({
        "hooks": { "PreToolUse": handler, "UserPromptSubmit": handler },
        "permissions": { "deny": ["mcp__forge", "Bash(make deploy)"] },
    });
    let project = Project::empty().file(SETTINGS, settings.to_string());
    for (flags, wanted) in [
        ("--write a.txt --content taboo", "blocked"),
        ("--write a.txt --content fine", "ran"),
        (
            r#"--tool mcp__db__query --input '{"sql": "taboo"}'"#,
            "blocked",
        ),
        ("--tool mcp__db__query", "ran"),
        ("--tool mcp__forge__merge", "blocked"),
        (
            r#"--tool Bash --input '{"command": "make deploy"}'"#,
            "blocked",
        ),
        ("--prompt taboo", "blocked"),
        ("--prompt fine", "ran"),
        ("--command ls --mode bypassPermissions", "blocked"),
        ("--command ls --mode plan", "ran"),
    ] {
        assert_eq!(decision(&project, flags), wanted, "{flags}");
    }

    project
        .run("check call --command ls --mode plam")
        .refused("did you mean `plan`");
    project
        .run("check call --tool Bash")
        .refused("needs the text `command`");
    project
        .run("check call --tool a --input '[1]'")
        .refused("not a JSON object");
    let other = project
        .run("check call --prompt taboo --agent codex --json")
        .json();
    assert_eq!(other["agents"]["codex"]["decision"], "unknown");
}

#[test]
fn deny_rules_see_the_command_as_a_hook_has_rewritten_it() {
    let decide = |from: &str, to: &str| {
        let fields = json!({ "hookEventName": "PreToolUse", "updatedInput": { "command": to } });
        let answer = json!({ "hookSpecificOutput": fields });
        let mut settings = hook_settings(
            "PreToolUse",
            "Bash",
            json!({ "command": format!("echo '{answer}'") }),
        );
        settings["permissions"] = json!({ "deny": ["Bash(make deploy)"] });
        let project = Project::empty().file(SETTINGS, settings.to_string());
        decision(&project, &format!("--command '{from}'"))
    };
    assert_eq!(decide("make deploy", "wrap make deploy"), "ran");
    assert_eq!(decide("make", "make deploy"), "blocked");
}
