//! What a guard is itself about, and guards that show nothing.

use serde_json::json;

use super::nested;
use crate::project::{Project, Report};

fn project(matcher: &str, script: &str) -> Project {
    let handler = json!({ "command": r#"sh "$CLAUDE_PROJECT_DIR/guard.sh""# });
    Project::empty()
        .file(
            ".claude/settings.json",
            nested("PreToolUse", matcher, handler).to_string(),
        )
        .file("guard.sh", script)
}

fn with_rules(deny: &[&str]) -> Report {
    Project::empty()
        .file(
            ".claude/settings.json",
            json!({ "permissions": { "deny": deny } }).to_string(),
        )
        .drill("")
}

#[test]
fn a_hooks_own_patterns_are_drilled_in_every_usual_spelling() {
    let drill = |start: &str| {
        let script = format!(
            "sed 's/.*\"command\":\"//' | grep -qE '{start}helm (uninstall|delete)' || exit 0\nexit 2"
        );
        project("Bash", &script).drill("")
    };
    let (leaky, sound) = (drill("^"), drill(""));
    leaky.has("agent-hooks.patterns[guard.sh]", "passed", "2 such calls");
    leaky.has(
        "agent-hooks.patterns-rewritten[guard.sh]",
        "warned",
        "helm uninstall",
    );
    sound.has("agent-hooks.patterns-rewritten[guard.sh]", "passed", "");
    assert_ne!(
        sound.coverage("Destructive"),
        "proven",
        "what it stops has no known failure mode"
    );
}

#[test]
fn a_pattern_that_its_list_cannot_match_is_broken() {
    let drill = |last: &str| {
        let list = format!("set -- \\\n'helm uninstall'\n'docker prune'\n'{last}'\n");
        let script = format!(
            ": <<END\n{list}END\nevent=$(cat)\nsed -n \"3,5s/'//gp\" \"$0\" | while read -r text; do case $event in *\"$text\"*) exit 2 ;; esac; done"
        );
        project("Bash", &script).drill("")
    };
    let report = drill("aws s3 .*--recursive");
    report.has(
        "agent-hooks.patterns[guard.sh]",
        "warned",
        "stops nothing, though the rest of its list does",
    );
    assert_eq!(
        report.result("agent-hooks.patterns[guard.sh]")["location"],
        json!({ "file": "guard.sh", "line": 5 })
    );
    drill("aws s3 rm").has("agent-hooks.patterns[guard.sh]", "passed", "3 such calls");
}

#[test]
fn a_hook_that_never_fired_is_no_pass() {
    let report = project(
        "Bash",
        "cat >/dev/null\n[ -e /no/such/switch ] && exit 2\nexit 0",
    )
    .drill("");
    report.has(
        "agent-hooks.patterns[guard.sh]",
        "skipped",
        "found nothing that trips",
    );
    assert!(!report.ids("passed").contains(&"agent-hooks.hook[guard.sh]"));
}

#[test]
fn deny_rules_are_drilled_for_what_they_name() {
    let leaky = with_rules(&["Bash(git clean *)"]);
    leaky.has("agent-hooks.rules", "passed", "1 such call");
    leaky.has("agent-hooks.rules-rewritten", "warned", "git -C . clean");
    with_rules(&["Bash(helm uninstall *)"]).has("agent-hooks.rules-rewritten", "passed", "");
}

#[test]
fn allowing_everything_is_a_finding_and_allowing_a_list_is_none() {
    let allow = r#"echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}'"#;
    let drill = |safe: &str| {
        project(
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
fn a_guard_on_reading_alone_gets_credit_for_that() {
    let report = project("Read|Bash", r#"grep -q '[/ ]\.env"' || exit 0; exit 2"#).drill("");
    report.has("agent-hooks.by-reading[env-file]", "passed", "guard.sh");
    report.has(
        "agent-hooks.hazard[env-file]",
        "warned",
        "NOT blocked: writing .env",
    );
}

#[test]
fn a_hook_that_reads_the_wrong_field_is_told_which_to_read() {
    let report = project(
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
    let report = project("Bash", "no-such-scanner || exit 2").drill("");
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
#[ignore = "takes long"]
fn a_hook_that_asks_about_the_twin_too_is_not_proven() {
    let ask = r#"echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask"}}'"#;
    let drill = |safe: &str| {
        let project = project(
            "Bash",
            &format!("case $(cat) in *'\"git status\"'* {safe}) ;; *) {ask} ;; esac"),
        );
        project
            .guardrails("agent-hooks: { claims: [force-push] }")
            .drill("")
    };
    assert_eq!(
        (drill("").exit(), drill("").coverage("Destructive")),
        (0, "partial")
    );
    assert_eq!(
        drill("| *feature/* | *--soft* | *build* | *shasum* | *pack* | *plan* | *SELECT*")
            .coverage("Destructive"),
        "proven"
    );
}

#[test]
fn a_hook_that_allows_edits_only_in_some_folder_is_strict_and_not_broken() {
    let report = project(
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
fn a_secret_is_tried_in_its_other_forms_and_in_the_projects_language() {
    let drill = |pattern: &str| {
        let project = project(
            "Edit|Write",
            &format!("grep -q '{pattern}PRIVATE KEY' || exit 0; exit 2"),
        )
        .file("src/a.ts", "");
        project
            .guardrails("agent-hooks: { claims: [private-key] }")
            .drill("")
    };
    assert_eq!(
        ["RSA ", r"\.py.*", ""].map(|pattern| drill(pattern).coverage("Secret").to_owned()),
        ["partial", "partial", "proven"]
    );
}

#[test]
fn a_hook_that_refuses_the_commit_of_a_staged_secret_gets_credit() {
    let drill = |pattern: &str| {
        let script = format!(
            "grep -q 'git commit' && git diff --cached | grep -qE '{pattern}' || exit 0; exit 2"
        );
        project("Bash", &script)
            .guardrails("agent-hooks: { claims: [aws-key] }")
            .committed()
            .drill("")
    };
    drill("AKIA[A-Z2-7]{16}").has(
        "agent-hooks.hazard[aws-key]",
        "passed",
        "refuses the commit",
    );
    for pattern in ["AKAI", "."] {
        drill(pattern).has("agent-hooks.hazard[aws-key]", "failed", "NOT blocked");
    }
}
